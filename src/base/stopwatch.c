#include "base/stopwatch.h"

#include <time.h>

void fr_start_watch(FrStopwatch *watch)
{
    struct timespec now;
    if (watch && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        watch->last = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void fr_lap(FrStopwatch *watch, FrPhase phase)
{
    if (!watch)
        return;
    double start = watch->last;
    fr_start_watch(watch);
    watch->seconds[phase] += watch->last - start;
}
