/* Decides which of a block's threads go on. */
#include <stdlib.h>
#include <string.h>

#include "executor/block.h"

/* How long a block spins before it is checked for progress, and other resident blocks get to run.
 */
enum { TURNS_IN_A_SPELL = 64 };

static int32_t *states_of(const FrThreadBlock *block)
{
    return fr_column(block, FR_STATE_COLUMN);
}

/* For a thread that waits. */
static const FrWait *wait_of(const FrThreadBlock *block, int64_t thread)
{
    return &block->kernel->waits[states_of(block)[thread] - FR_WAITING];
}

static bool is_waiting(int32_t state)
{
    return state >= FR_WAITING && state != FR_EXITED;
}

static bool waits_for(const FrThreadBlock *block, int64_t thread, FrWaitsFor whom)
{
    return is_waiting(states_of(block)[thread]) && wait_of(block, thread)->whom == whom;
}

static bool release(const FrThreadBlock *block, FrWaitsFor whom)
{
    bool has_released = false;
    for (int64_t t = 0; t < block->nthreads; t++) {
        if (waits_for(block, t, whom)) {
            states_of(block)[t] -= FR_WAITING;
            has_released = true;
        }
    }
    return has_released;
}

static void forget_memory(FrThreadBlock *block)
{
    free(block->memory_before);
    block->memory_before = NULL;
}

/* Runs */

static void add_runs(FrThreadBlock *block, FrRun row, int32_t state)
{
    const int32_t *states = states_of(block) + row.row_start;
    for (int32_t x = 0; x < row.stop; x++) {
        if (states[x] != state)
            continue;
        FrRun *run = &block->runs[block->nruns++];
        *run = row;
        for (run->start = x; x < row.stop && states[x] == state;)
            x++;
        run->stop = x;
    }
}

/* Of the threads in that state, or of all. */
static void find_runs(FrThreadBlock *block, const int32_t *state)
{
    const int32_t *size = block->coordinates + FR_BLOCK_SIZE_X;
    FrRun row = {.stop = size[0]};
    block->nruns = 0;
    for (row.z = 0; row.z < size[2]; row.z++) {
        for (row.y = 0; row.y < size[1]; row.y++, row.row_start += size[0]) {
            if (state)
                add_runs(block, row, *state);
            else
                block->runs[block->nruns++] = row;
        }
    }
}

void fr_start_threads(FrThreadBlock *block)
{
    if (block->kernel->has_states)
        memset(states_of(block), 0, (size_t)block->nthreads * sizeof(int32_t));
    if (block->kernel->has_states || !block->nruns)
        find_runs(block, NULL);
    if (block->memory_before)
        forget_memory(block);
    fr_note_barrier(block);
}

int64_t fr_cpu_keep_survivors(FrThreadBlock *block)
{
    char *survived = fr_column(block, FR_SURVIVED_COLUMN);
    bool has_lost = false;
    for (const FrRun *run = block->runs; run < block->runs + block->nruns && !has_lost; run++)
        has_lost = memchr(survived + run->row_start + run->start, 0, run->stop - run->start);
    if (has_lost) {
        int32_t *states = states_of(block);
        for (int64_t t = 0; t < block->nthreads; t++)
            states[t] = survived[t] ? 0 : FR_EXITED;
        find_runs(block, &(int32_t){0});
    }
    memset(survived, 0, (size_t)block->nthreads);
    return block->nruns;
}

/* Warps */

static uint32_t live_lanes(const FrThreadBlock *block, int64_t base)
{
    const int32_t *states = states_of(block) + base;
    int64_t count = block->nthreads - base < FR_WARP_SIZE ? block->nthreads - base : FR_WARP_SIZE;
    uint32_t lanes = 0;
    for (int64_t lane = 0; lane < count; lane++)
        lanes |= (uint32_t)(states[lane] != FR_EXITED) << lane;
    return lanes;
}

void fr_cpu_exchange_in_warps(const FrThreadBlock *block, int64_t kind)
{
    const uint32_t *masks = fr_column(block, FR_MASK_COLUMN);
    int64_t first = block->runs->row_start + block->runs->start;
    uint32_t mask = kind == FR_WARP_ACTIVE ? UINT32_MAX : masks[first];
    for (int64_t base = 0; base < block->nthreads; base += FR_WARP_SIZE) {
        uint32_t live = live_lanes(block, base);
        if (live)
            fr_exchange_in_warp(block, (FrWarp)kind, base, live & mask, live);
    }
}

/* Lanes meet at the same operation with the same mask, wherever in the code they are. Those that
 * ask which lanes are active meet only at the same place. */
static uint32_t lanes_meeting(const FrThreadBlock *block, int64_t base, uint32_t candidates)
{
    const uint32_t *masks = fr_column(block, FR_MASK_COLUMN);
    const int32_t *states = states_of(block);
    int64_t leader = base + __builtin_ctz(candidates), kind = wait_of(block, leader)->kind;
    uint32_t lanes = 0;
    for (; candidates; candidates &= candidates - 1) {
        int lane = __builtin_ctz(candidates);
        int64_t t = base + lane;
        bool meets = kind == FR_WARP_ACTIVE
                         ? states[t] == states[leader]
                         : wait_of(block, t)->kind == kind && masks[t] == masks[leader];
        lanes |= (uint32_t)meets << lane;
    }
    return lanes;
}

static bool release_lanes(const FrThreadBlock *block, int64_t base, uint32_t waiting, uint32_t live)
{
    const uint32_t *masks = fr_column(block, FR_MASK_COLUMN);
    bool has_released = false;
    while (waiting) {
        int64_t leader = base + __builtin_ctz(waiting);
        FrWarp kind = (FrWarp)wait_of(block, leader)->kind;
        uint32_t met = lanes_meeting(block, base, waiting);
        uint32_t awaited = kind == FR_WARP_ACTIVE ? met : masks[leader] & live;
        waiting &= ~met;
        if (awaited & ~met)
            continue;
        fr_exchange_in_warp(block, kind, base, awaited, met);
        for (; met; met &= met - 1)
            states_of(block)[base + __builtin_ctz(met)] -= FR_WAITING;
        has_released = true;
    }
    return has_released;
}

/* Lanes that ask which are active go last, since the others may yet join them. */
static bool release_warp(const FrThreadBlock *block, int64_t base)
{
    uint32_t live = live_lanes(block, base), masked = 0, asking = 0;
    for (uint32_t rest = live; rest; rest &= rest - 1) {
        int lane = __builtin_ctz(rest);
        const FrWait *wait = wait_of(block, base + lane);
        if (wait->whom == FR_WAITS_FOR_WARP)
            *(wait->kind == FR_WARP_ACTIVE ? &asking : &masked) |= 1U << lane;
    }
    return release_lanes(block, base, masked, live) || release_lanes(block, base, asking, live);
}

/* Barriers */

typedef struct {
    int32_t voters, ayes;
} Tally;

static int32_t outcome(Tally tally, int64_t barrier)
{
    if (barrier == FR_BARRIER_COUNT)
        return tally.ayes;
    return barrier == FR_BARRIER_ALL ? tally.ayes == tally.voters : tally.ayes > 0;
}

static Tally count_votes(const FrThreadBlock *block)
{
    const uint64_t *sent = fr_column(block, FR_SENT_COLUMN);
    const int32_t *states = states_of(block);
    Tally tally = {0};
    for (int64_t t = 0; t < block->nthreads; t++) {
        if (states[t] == FR_EXITED || (states[t] && wait_of(block, t)->kind == FR_BARRIER_BLOCK))
            continue;
        tally.voters++;
        tally.ayes += sent[t] != 0;
    }
    return tally;
}

int32_t fr_cpu_vote(const FrThreadBlock *block, int64_t barrier)
{
    return outcome(count_votes(block), barrier);
}

int64_t fr_cpu_least(const FrThreadBlock *block)
{
    const int64_t *sent = fr_column(block, FR_SENT_COLUMN);
    int64_t least = INT64_MAX;
    for (const FrRun *run = block->runs; run < block->runs + block->nruns; run++)
        for (int64_t t = run->row_start + run->start; t < run->row_start + run->stop; t++)
            least = sent[t] < least ? sent[t] : least;
    return least;
}

static void release_barrier(const FrThreadBlock *block)
{
    uint64_t *results = fr_column(block, FR_RESULT_COLUMN);
    Tally tally = count_votes(block);
    for (int64_t t = 0; tally.voters && t < block->nthreads; t++)
        if (is_waiting(states_of(block)[t]))
            results[t] = (uint64_t)outcome(tally, wait_of(block, t)->kind);
    release(block, FR_WAITS_FOR_BLOCK);
    fr_note_barrier(block);
}

void fr_cpu_leave_grid_barrier(FrThreadBlock *block)
{
    release(block, FR_WAITS_FOR_GRID);
    fr_note_barrier(block);
    block->status = FR_BLOCK_PAUSED;
}

/* Spinning */

/* A turn that saw nothing but the block's own memory, and left that as it was, repeats for ever. */
static bool is_stuck(FrThreadBlock *block)
{
    size_t size = (size_t)((char *)fr_column(block, block->kernel->thread_bytes) - block->shared);
    bool repeats = block->memory_before && memcmp(block->memory_before, block->shared, size) == 0;
    forget_memory(block);
    if (block->turns % TURNS_IN_A_SPELL == 0 && (block->memory_before = malloc(size)))
        memcpy(block->memory_before, block->shared, size);
    return repeats;
}

static bool take_turn(FrThreadBlock *block)
{
    block->turns++;
    if (is_stuck(block)) {
        block->deadlock = fr_deadlock_fault(block);
        return false;
    }
    release(block, FR_WAITS_FOR_TURN);
    if (!block->kernel->syncs_grid || block->turns % TURNS_IN_A_SPELL != 0)
        return true;
    block->status = FR_BLOCK_PAUSED;
    return false;
}

/* Every live thread waits. Says whether the block goes on now. */
static bool wake_threads(FrThreadBlock *block)
{
    unsigned awaited = 0;
    for (int64_t t = 0; t < block->nthreads; t++)
        if (states_of(block)[t] != FR_EXITED)
            awaited |= 1U << wait_of(block, t)->whom;
    if (awaited == 1U << FR_WAITS_FOR_BLOCK) {
        release_barrier(block);
        return true;
    }
    if (awaited == 1U << FR_WAITS_FOR_GRID) {
        block->status = FR_BLOCK_AT_GRID;
        return false;
    }
    bool has_released = false;
    if (awaited & 1U << FR_WAITS_FOR_WARP)
        for (int64_t base = 0; base < block->nthreads; base += FR_WARP_SIZE)
            has_released |= release_warp(block, base);
    if (awaited & 1U << FR_WAITS_FOR_TURN)
        return take_turn(block);
    if (!has_released)
        block->deadlock = fr_deadlock_fault(block);
    return has_released;
}

static int32_t lowest_state(const FrThreadBlock *block)
{
    const int32_t *states = states_of(block);
    int32_t lowest = FR_EXITED;
    for (int64_t t = 0; t < block->nthreads; t++)
        lowest = states[t] < lowest ? states[t] : lowest;
    return lowest;
}

/* Pieces are numbered in the order of the code, so threads that parted meet again if they can. */
int64_t fr_cpu_next_piece(FrThreadBlock *block)
{
    int32_t state = lowest_state(block);
    if (is_waiting(state) && !atomic_load(block->is_cancelled) && wake_threads(block))
        state = lowest_state(block);
    if (state >= FR_WAITING)
        return -1;
    if (block->memory_before && block->kernel->waits[state].looks_outside)
        forget_memory(block);
    find_runs(block, &state);
    return state;
}
