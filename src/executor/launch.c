/* Shares a grid's blocks among the thread pool. */
#include <stdlib.h>
#include <string.h>

#include "executor/block.h"
#include "runtime/signals.h"

enum {
    CHUNKS_PER_WORKER = 16,
    CACHE_LINE = 64,
    /* Keeps columns from lying a power of two apart, where they would share sets of the cache. */
    SPARE_THREADS = 16,
};

typedef struct {
    const FrCpuKernel *kernel;
    FrEntry *entry;
    const FrLaunch *launch;
    const FrSlot *arguments;
    int64_t nblocks, nthreads, nchunks;
    FrThreadBlock *resident; /* every block, if the grid synchronises */
    _Atomic bool is_cancelled;
} Grid;

static int64_t round_up(int64_t size, int64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static void close_block(FrThreadBlock *block)
{
    free(block->shared);
    free(block->memory_before);
    fr_free_races(block->races);
}

/* False if memory ran out. The block must be closed either way. */
static bool open_block(Grid *grid, FrThreadBlock *block)
{
    const FrCpuKernel *kernel = grid->kernel;
    const FrLaunch *launch = grid->launch;
    *block = (FrThreadBlock){
        .coordinates[FR_DYNAMIC_SHARED_BYTES] = (int32_t)launch->dynamic_shared_bytes,
        .capacity = round_up(grid->nthreads, FR_WARP_SIZE) + SPARE_THREADS,
        .kernel = kernel,
        .nthreads = grid->nthreads,
        .is_cancelled = &grid->is_cancelled,
    };
    for (int axis = 0; axis < 3; axis++) {
        block->coordinates[FR_BLOCK_SIZE_X + axis] = (int32_t)launch->block[axis];
        block->coordinates[FR_GRID_SIZE_X + axis] = (int32_t)launch->grid[axis];
    }
    int64_t shared_bytes =
        round_up(kernel->dynamic_shared_offset + launch->dynamic_shared_bytes, CACHE_LINE);
    int64_t column_bytes = round_up(kernel->thread_bytes * block->capacity, CACHE_LINE);
    int64_t run_bytes = round_up(grid->nthreads * (int64_t)sizeof(FrRun), CACHE_LINE);
    block->shared = aligned_alloc(CACHE_LINE, (size_t)(shared_bytes + column_bytes + run_bytes));
    if (!block->shared)
        return false;
    block->columns = block->shared + shared_bytes;
    block->runs = (FrRun *)(block->columns + column_bytes);
    memset(block->shared, 0, (size_t)shared_bytes);
    memset(fr_column(block, FR_SURVIVED_COLUMN), 0, (size_t)grid->nthreads);
    if (kernel->race_granule)
        block->races = fr_new_races(block, shared_bytes);
    return block->races || !kernel->race_granule;
}

static void place_block(const Grid *grid, FrThreadBlock *block, int64_t index)
{
    for (int axis = 0; axis < 3; axis++) {
        block->coordinates[FR_BLOCK_X + axis] = (int32_t)(index % grid->launch->grid[axis]);
        index /= grid->launch->grid[axis];
    }
}

static void move_to_next_block(FrThreadBlock *block)
{
    int32_t *at = block->coordinates;
    for (int axis = 0; axis < 3 && ++at[FR_BLOCK_X + axis] == at[FR_GRID_SIZE_X + axis]; axis++)
        at[FR_BLOCK_X + axis] = 0;
}

static FrFault *run_block(Grid *grid, FrThreadBlock *block)
{
    block->status = FR_BLOCK_DONE;
    FrFault *fault = grid->entry(grid->arguments, (FrSlot *)block);
    if (!fault && !block->deadlock)
        fault = fr_poll_signals();
    if (!fault && !block->deadlock)
        return NULL;
    atomic_store(&grid->is_cancelled, true);
    if (block->deadlock)
        return block->deadlock;
    return grid->kernel->is_debug ? fr_locate_fault(block, fault) : fault;
}

static int64_t first_block_of(const Grid *grid, int64_t chunk)
{
    int64_t longer = grid->nblocks % grid->nchunks;
    return grid->nblocks / grid->nchunks * chunk + (chunk < longer ? chunk : longer);
}

/* The calling thread takes the chunks in order, so a block may wait for an earlier one. */
static FrFault *run_chunk(const FrSlot *captures, int64_t chunk)
{
    Grid *grid = captures->pointer;
    int64_t index = first_block_of(grid, chunk), stop = first_block_of(grid, chunk + 1);
    FrThreadBlock block;
    FrFault *fault = NULL;
    if (!open_block(grid, &block)) {
        atomic_store(&grid->is_cancelled, true);
        fault = fr_rt_out_of_memory();
    }
    place_block(grid, &block, index);
    for (; index < stop && !atomic_load(&grid->is_cancelled); index++) {
        fr_start_threads(&block);
        fault = run_block(grid, &block);
        move_to_next_block(&block);
    }
    close_block(&block);
    return fault;
}

static FrFault *resume_chunk(const FrSlot *captures, int64_t chunk)
{
    Grid *grid = captures->pointer;
    int64_t stop = first_block_of(grid, chunk + 1);
    FrFault *fault = NULL;
    for (int64_t index = first_block_of(grid, chunk); index < stop && !fault; index++)
        if (grid->resident[index].status == FR_BLOCK_PAUSED)
            fault = run_block(grid, &grid->resident[index]);
    return fault;
}

/* Opens the grid's barrier if every block has reached it or is done. */
static bool can_go_on(const Grid *grid)
{
    bool has_waited = false;
    for (int64_t i = 0; i < grid->nblocks; i++)
        if (grid->resident[i].status == FR_BLOCK_PAUSED)
            return true;
    for (int64_t i = 0; i < grid->nblocks; i++) {
        if (grid->resident[i].status == FR_BLOCK_AT_GRID) {
            fr_cpu_leave_grid_barrier(&grid->resident[i]);
            has_waited = true;
        }
    }
    return has_waited;
}

static FrFault *run_resident(Grid *grid)
{
    static FrFault too_large = {
        .builtin = "ValueError",
        .format = "on the CPU, a grid that synchronises has at most 1048576 threads",
    };
    if (grid->nblocks > FR_MAX_RESIDENT_THREADS / grid->nthreads)
        return &too_large;
    grid->resident = calloc((size_t)grid->nblocks, sizeof *grid->resident);
    if (!grid->resident)
        return fr_rt_out_of_memory();
    FrFault *fault = NULL;
    for (int64_t i = 0; i < grid->nblocks && !fault; i++) {
        FrThreadBlock *block = &grid->resident[i];
        if (!open_block(grid, block)) {
            fault = fr_rt_out_of_memory();
            break;
        }
        place_block(grid, block, i);
        fr_start_threads(block);
        block->status = FR_BLOCK_PAUSED;
    }
    while (!fault && can_go_on(grid))
        fault = fr_rt_parallel(resume_chunk, &(FrSlot){.pointer = grid}, grid->nchunks);
    for (int64_t i = 0; i < grid->nblocks; i++)
        close_block(&grid->resident[i]);
    free(grid->resident);
    return fault;
}

FrFault *fr_launch_on_cpu(const FrCpuKernel *kernel, FrEntry *entry, const FrLaunch *launch,
                          const FrSlot *arguments)
{
    Grid grid = {
        .kernel = kernel,
        .entry = entry,
        .launch = launch,
        .arguments = arguments,
        .nblocks = (int64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
        .nthreads = (int64_t)launch->block[0] * launch->block[1] * launch->block[2],
    };
    grid.nchunks = fr_rt_chunks(grid.nblocks, 1, CHUNKS_PER_WORKER, INT64_MAX);
    if (kernel->syncs_grid)
        return run_resident(&grid);
    return fr_rt_parallel(run_chunk, &(FrSlot){.pointer = &grid}, grid.nchunks);
}

const FrSymbol fr_cpu_kernel_symbols[] = {
    FR_SYMBOL(fr_cpu_next_piece),
    FR_SYMBOL(fr_cpu_keep_survivors),
    FR_SYMBOL(fr_cpu_least),
    FR_SYMBOL(fr_cpu_vote),
    FR_SYMBOL(fr_cpu_exchange_in_warps),
    FR_SYMBOL(fr_cpu_note_access),
    FR_SYMBOL(fr_cpu_note_handover),
    {NULL, NULL},
};
