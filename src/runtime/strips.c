#include "runtime/strips.h"

#include <stdbool.h>

enum { BRANCHING_ITEMS = 8192, SELECTING_ITEMS = 2048 };

/* A misprediction costs as much as about ten items that select where they could have branched. */
enum { MOST_CHANGES = 6, LONGEST_PERIOD = 24 };

/* Is it mostly runs, or does it repeat? Its lowest bits may yet get a carry, so are left out. */
static bool is_predictable(uint64_t history)
{
    history >>= 1;
    if (__builtin_popcountll((history ^ history >> 1) << 2) <= MOST_CHANGES)
        return true;
    /* Each shorter period divides one of these. */
    for (int period = LONGEST_PERIOD; period > LONGEST_PERIOD / 2; period--)
        if ((history ^ history >> period) << (period + 1) == 0)
            return true;
    return false;
}

int64_t fr_rt_plan_strip(int64_t *score, uint64_t history, int64_t rest, int64_t weight)
{
    if (*score == 0)
        *score = is_predictable(history) ? BRANCHING_ITEMS : -SELECTING_ITEMS;
    else if (*score > 0 && *score <= FR_UNSAMPLED_ITEMS)
        *score = -FR_SAMPLED_ITEMS;
    bool branches = *score > 0;
    int64_t items = branches ? *score : -*score;
    int64_t count = weight == 1 ? items : (items + weight - 1) / weight;
    count = count < rest ? count : rest;
    int64_t left = items - count * weight;
    if (branches) {
        *score = left > 1 ? left : 1;
        return count;
    }
    *score = left > 0 ? -left : 0;
    return ~count;
}
