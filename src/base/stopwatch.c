#include "base/stopwatch.h"

#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double fr_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void fr_start_watch(FrStopwatch *watch)
{
    if (watch)
        watch->last = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void fr_lap(FrStopwatch *watch, FrPhase phase)
{
    if (!watch)
        return;
    double start = watch->last;
    fr_start_watch(watch);
    watch->seconds[phase] += watch->last - start;
}
