/* Finds accesses to shared memory that nothing orders. Time counts a block's accesses. */
#include <stdlib.h>

#include "executor/block.h"

typedef struct {
    const FrWatchedAccess *access; /* NULL for none */
    int64_t time, thread;
} Visit;

/* The latest visits of two threads, from different warps if there were such. A later access by any
 * thread can then be held against one that is not its own. */
typedef struct {
    Visit latest, other;
} Visitors;

typedef struct {
    Visit write;
    Visitors reads, atomics;
} Cell;

typedef struct {
    int64_t lanes[FR_WARP_SIZE]; /* what each lane did up to this time comes first */
    int64_t released, acquired;  /* when it last could have given up a lock, and taken one */
} Clock;

struct FrRaces {
    int64_t now, barrier, shared_bytes;
    Cell *cells;
    Clock clocks[];
};

FrRaces *fr_new_races(const FrThreadBlock *block, int64_t shared_bytes)
{
    FrRaces *races = calloc(1, sizeof *races + (size_t)block->nthreads * sizeof(Clock));
    Cell *cells = calloc((size_t)(shared_bytes / block->kernel->race_granule) + 1, sizeof *cells);
    if (!races || !cells) {
        free(races);
        free(cells);
        return NULL;
    }
    races->shared_bytes = shared_bytes;
    races->cells = cells;
    return races;
}

void fr_free_races(FrRaces *races)
{
    if (races)
        free(races->cells);
    free(races);
}

void fr_note_barrier(const FrThreadBlock *block)
{
    if (block->races)
        block->races->barrier = block->races->now;
}

void fr_note_warp_sync(const FrThreadBlock *block, int64_t base, uint32_t lanes)
{
    if (!block->races)
        return;
    Clock *clocks = block->races->clocks + base;
    for (int other = 0; other < FR_WARP_SIZE; other++) {
        int64_t known = lanes >> other & 1 ? block->races->now : 0;
        for (uint32_t rest = lanes; rest; rest &= rest - 1) {
            int64_t time = clocks[__builtin_ctz(rest)].lanes[other];
            known = time > known ? time : known;
        }
        for (uint32_t rest = lanes; rest; rest &= rest - 1)
            clocks[__builtin_ctz(rest)].lanes[other] = known;
    }
}

void fr_cpu_note_handover(const FrThreadBlock *block, int64_t releases, int64_t acquires)
{
    FrRaces *races = block->races;
    if (races && releases)
        races->clocks[block->thread].released = races->now;
    if (races && acquires)
        races->clocks[block->thread].acquired = races->now;
}

static bool share_warp(int64_t thread, int64_t other)
{
    return thread / FR_WARP_SIZE == other / FR_WARP_SIZE;
}

static bool comes_first(const FrRaces *races, const Visit *visit, int64_t thread)
{
    const Clock *own = &races->clocks[thread];
    if (visit->time <= races->barrier || visit->thread == thread)
        return true;
    if (share_warp(visit->thread, thread) &&
        visit->time <= own->lanes[visit->thread % FR_WARP_SIZE])
        return true;
    return visit->time <= races->clocks[visit->thread].released && visit->time <= own->acquired;
}

static const Visit *find_conflict(const FrRaces *races, const Cell *cell, Visit visit)
{
    const Visit *visits[] = {&cell->write, &cell->reads.latest, &cell->reads.other,
                             &cell->atomics.latest, &cell->atomics.other};
    FrAccessKind kind = visit.access->kind;
    for (size_t i = 0; i < FR_COUNT(visits); i++)
        if (!comes_first(races, visits[i], visit.thread) &&
            (kind == FR_ACCESS_WRITES || visits[i]->access->kind != kind))
            return visits[i];
    return NULL;
}

static void remember(const FrRaces *races, Visitors *visitors, Visit visit)
{
    bool has_other_warp =
        visitors->other.time > races->barrier && !share_warp(visitors->other.thread, visit.thread);
    if (visitors->latest.thread != visit.thread &&
        !(has_other_warp && share_warp(visitors->latest.thread, visit.thread)))
        visitors->other = visitors->latest;
    visitors->latest = visit;
}

FrFault *fr_cpu_note_access(const FrThreadBlock *block, const FrWatchedAccess *access,
                            const char *address)
{
    FrRaces *races = block->races;
    int64_t start = (int64_t)((uintptr_t)address - (uintptr_t)block->shared);
    if (start < 0 || start > races->shared_bytes - access->size)
        return NULL;
    Visit visit = {access, ++races->now, block->thread};
    int64_t granule = block->kernel->race_granule;
    for (int64_t at = start; at < start + access->size; at += granule) {
        Cell *cell = &races->cells[at / granule];
        const Visit *other = find_conflict(races, cell, visit);
        if (other)
            return fr_race_fault(block, access, other->thread, other->access);
        if (access->kind == FR_ACCESS_WRITES)
            cell->write = visit;
        else
            remember(races, access->kind == FR_ACCESS_READS ? &cell->reads : &cell->atomics, visit);
    }
    return NULL;
}
