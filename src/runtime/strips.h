/* Chooses between the two forms of a loop; see loops/adaptive.c. */
#pragma once

#include <stdint.h>

/* No longer a loop would repay a sample that says to branch. A first score is from 1 to this. */
enum { FR_UNSAMPLED_ITEMS = 512 };
/* Enough to fill the history. A row counts as no more. */
enum { FR_SAMPLED_ITEMS = 64 };

/* How many of the `rest` iterations, of `weight` >= 1 items each, are to branch; or ~count of those
 * that are to select. `history` has a bit for each of the last conditions that selected.
 *
 * A positive score is how many items may branch before the next sample, and the caller may itself
 * spend all but 1 of it. A negative one is how many are yet to select. At 0 the history decides. */
int64_t fr_rt_plan_strip(int64_t *score, uint64_t history, int64_t rest, int64_t weight);
