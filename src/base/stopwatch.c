#include "base/stopwatch.h"

#include <time.h>

double fr_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void fr_start_watch(FrStopwatch *watch)
{
    if (watch)
        watch->last = fr_now();
}

void fr_lap(FrStopwatch *watch, FrPhase phase)
{
    if (!watch)
        return;
    double start = watch->last;
    fr_start_watch(watch);
    watch->seconds[phase] += watch->last - start;
}
