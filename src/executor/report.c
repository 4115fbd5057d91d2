/* Words for what went wrong in a block. */
#include <stdio.h>
#include <stdlib.h>

#include "executor/block.h"

typedef struct {
    FILE *out; /* NULL if memory ran out */
    char *text;
    size_t size;
} Report;

static bool begin(Report *report)
{
    report->out = open_memstream(&report->text, &report->size);
    return report->out;
}

static FrFault *finish(Report *report, FrFault *fault)
{
    fclose(report->out);
    return fr_rt_add_detail(fault, report->text);
}

static void write_line(const Report *report, FrSpan span)
{
    fprintf(report->out, "%s:%u", span.source ? span.source->file : "?", span.line);
}

static void write_block(const Report *report, const FrThreadBlock *block)
{
    const int32_t *at = block->coordinates;
    fprintf(report->out, "block (%d, %d, %d)", at[FR_BLOCK_X], at[FR_BLOCK_Y], at[FR_BLOCK_Z]);
}

static void write_thread(const Report *report, const FrThreadBlock *block, int64_t thread)
{
    int index = (int)thread, width = block->coordinates[FR_BLOCK_SIZE_X];
    int height = block->coordinates[FR_BLOCK_SIZE_Y];
    fprintf(report->out, "thread (%d, %d, %d)", index % width, index / width % height,
            index / width / height);
}

static const char *const awaited[] = {
    [FR_WAITS_FOR_TURN] = "a change to shared memory",
    [FR_WAITS_FOR_WARP] = "the warp",
    [FR_WAITS_FOR_BLOCK] = "the block",
    [FR_WAITS_FOR_GRID] = "the grid",
};

static int count_in_state(const int32_t *states, int64_t nthreads, int32_t state)
{
    int count = 0;
    for (int64_t t = 0; t < nthreads; t++)
        count += states[t] == state;
    return count;
}

FrFault *fr_deadlock_fault(const FrThreadBlock *block)
{
    const int32_t *states = fr_column(block, FR_STATE_COLUMN);
    FrFault site = {.builtin = "RuntimeError"};
    Report report;
    if (!begin(&report))
        return fr_rt_out_of_memory();
    fputs("deadlock in ", report.out);
    write_block(&report, block);
    fputc(':', report.out);
    for (int64_t t = 0; t < block->nthreads; t++) {
        if (states[t] == FR_EXITED || count_in_state(states, t, states[t]))
            continue;
        const FrWait *wait = &block->kernel->waits[states[t] - FR_WAITING];
        int others = count_in_state(states, block->nthreads, states[t]) - 1;
        fputs("\n  ", report.out);
        write_thread(&report, block, t);
        if (others)
            fprintf(report.out, " and %d more", others);
        fprintf(report.out, " %s for %s at ", others ? "wait" : "waits", awaited[wait->whom]);
        write_line(&report, wait->span);
        site.span = wait->span;
    }
    return finish(&report, &site);
}

static void write_access(const Report *report, const FrThreadBlock *block, int64_t thread,
                         const FrWatchedAccess *access)
{
    static const char *const verbs[] = {
        [FR_ACCESS_READS] = "reads",
        [FR_ACCESS_WRITES] = "writes",
        [FR_ACCESS_ATOMIC] = "updates atomically",
    };
    fputs("\n  ", report->out);
    write_thread(report, block, thread);
    fprintf(report->out, " %s at ", verbs[access->kind]);
    write_line(report, access->span);
}

FrFault *fr_race_fault(const FrThreadBlock *block, const FrWatchedAccess *access,
                       int64_t other_thread, const FrWatchedAccess *other)
{
    Report report;
    if (!begin(&report))
        return fr_rt_out_of_memory();
    fputs("race on shared memory in ", report.out);
    write_block(&report, block);
    fputs(", with no barrier between:", report.out);
    write_access(&report, block, other_thread, other);
    write_access(&report, block, block->thread, access);
    return finish(&report, &(FrFault){.builtin = "RuntimeError", .span = access->span});
}

FrFault *fr_locate_fault(const FrThreadBlock *block, FrFault *fault)
{
    Report report;
    if (fault->detail || !fault->span.source || !begin(&report))
        return fault;
    fputs("at ", report.out);
    write_line(&report, fault->span);
    fputs(", in ", report.out);
    write_block(&report, block);
    fputs(", ", report.out);
    write_thread(&report, block, block->thread);
    return finish(&report, fault);
}
