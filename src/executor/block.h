/* What a kernel's code for the CPU shares with its runtime. The code runs one block of threads. */
#pragma once

#include "executor/cpu.h"

typedef enum {
    FR_WAITS_FOR_NOTHING,
    FR_WAITS_FOR_TURN, /* it spins, so the others go first */
    FR_WAITS_FOR_WARP,
    FR_WAITS_FOR_BLOCK,
    FR_WAITS_FOR_GRID,
} FrWaitsFor;

/* What stands before a piece of the kernel. */
typedef struct {
    FrWaitsFor whom;
    int64_t kind; /* an FrWarp or an FrBarrier */
    FrSpan span;
    bool looks_outside; /* the piece may read what another block writes */
} FrWait;

struct FrCpuKernel {
    const FrWait *waits; /* by piece */
    int64_t dynamic_shared_offset;
    int64_t thread_bytes; /* of all columns */
    int64_t race_granule; /* no access to shared memory is smaller; 0 if none is watched */
    bool has_states, syncs_grid, is_debug;
};

/* A thread's state is the piece that it runs next, plus FR_WAITING until it may. Where all threads
 * keep in step, a live thread's stays 0. */
enum { FR_WAITING = 1 << 30, FR_EXITED = INT32_MAX };

/* What threads keep between pieces is stored in columns, so that vectors can read it. A column is
 * named by the bytes per thread that come before it. These are the first ones. */
enum {
    FR_STATE_COLUMN = 0,   /* int32 */
    FR_MASK_COLUMN = 4,    /* uint32 */
    FR_LANE_COLUMN = 8,    /* int32: a shuffle's lane or distance */
    FR_SENT_COLUMN = 12,   /* uint64 */
    FR_RESULT_COLUMN = 20, /* uint64 */
    /* bool: in step, the thread got through a piece where it might have exited. */
    FR_SURVIVED_COLUMN = 28,
    FR_FIRST_FREE_COLUMN = 29,
};

/* Neighbours in one row of the block. A piece runs the threads of each run, and so needs no mask.
 */
typedef struct {
    int32_t start, stop; /* of x */
    int32_t y, z;
    int32_t row_start; /* the thread at x = 0 */
} FrRun;

typedef enum { FR_BLOCK_DONE, FR_BLOCK_PAUSED, FR_BLOCK_AT_GRID } FrBlockStatus;
typedef struct FrRaces FrRaces;

/* The code gets this in place of an FrEntry's results. */
typedef struct {
    int32_t coordinates[FR_DYNAMIC_SHARED_BYTES + 1]; /* those that its threads share */
    char *shared, *columns;                           /* one after the other */
    int64_t capacity;                                 /* threads that a column has room for */
    FrRun *runs;
    int64_t nruns;
    int64_t thread; /* the one that runs, if the kernel is for debugging */

    const FrCpuKernel *kernel;
    int64_t nthreads, turns;
    const _Atomic bool *is_cancelled;
    FrBlockStatus status;
    FrFault *deadlock;
    char *memory_before; /* a turn ago, or NULL if other blocks may have had a say since */
    FrRaces *races;
} FrThreadBlock;

static inline void *fr_column(const FrThreadBlock *block, int64_t column)
{
    return block->columns + column * block->capacity;
}

/* schedule.c. Makes every thread live, and part of a run. */
void fr_start_threads(FrThreadBlock *block);
/* Where threads go their own ways, this lets those go on that can, and gives the piece to run next.
 * At -1 the code returns, and `status` says why. */
int64_t fr_cpu_next_piece(FrThreadBlock *block);
void fr_cpu_leave_grid_barrier(FrThreadBlock *block);
/* Where they keep in step, the code calls these. */
int64_t fr_cpu_keep_survivors(FrThreadBlock *block); /* gives 0 if there are none */
int32_t fr_cpu_vote(const FrThreadBlock *block, int64_t barrier);
int64_t fr_cpu_least(const FrThreadBlock *block);
void fr_cpu_exchange_in_warps(const FrThreadBlock *block, int64_t kind);

/* warp.c. Gives the result to `takers`, from what `senders` sent. Both are masks of the lanes of
 * the warp that starts at thread `base`. */
void fr_exchange_in_warp(const FrThreadBlock *block, FrWarp kind, int64_t base, uint32_t senders,
                         uint32_t takers);

/* races.c */
typedef enum { FR_ACCESS_READS, FR_ACCESS_WRITES, FR_ACCESS_ATOMIC } FrAccessKind;

typedef struct {
    FrAccessKind kind;
    int64_t size;
    FrSpan span;
} FrWatchedAccess;

FrRaces *fr_new_races(const FrThreadBlock *block, int64_t shared_bytes); /* NULL without memory */
void fr_free_races(FrRaces *races);
/* These do nothing unless races are watched. */
void fr_note_barrier(const FrThreadBlock *block);
void fr_note_warp_sync(const FrThreadBlock *block, int64_t base, uint32_t lanes);
/* The code calls these. The address may lie outside shared memory. */
FrFault *fr_cpu_note_access(const FrThreadBlock *block, const FrWatchedAccess *access,
                            const char *address);
void fr_cpu_note_handover(const FrThreadBlock *block, int64_t releases, int64_t acquires);

/* report.c. These give faults to be discarded. */
FrFault *fr_deadlock_fault(const FrThreadBlock *block);
FrFault *fr_race_fault(const FrThreadBlock *block, const FrWatchedAccess *access,
                       int64_t other_thread, const FrWatchedAccess *other);
/* Adds the line, block and thread. */
FrFault *fr_locate_fault(const FrThreadBlock *block, FrFault *fault);
