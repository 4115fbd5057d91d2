/* Selection: moving the item of a given rank to its sorted place, with no greater one before it and
 * no lesser one after. NaN and NaT are greatest. Each gives false if memory ran out. */
#pragma once

#include "routines/loops.h"

/* A lane this short is sorted sooner than it is selected from. */
enum { FR_SORTED_SOONER = 64 };
/* NumPy's selection is quicker than ours, but for so few items not worth taking the GIL for. */
enum { FR_MOST_WITHOUT_GIL = 4096 };

/* In each lane of an array. It takes the GIL for a moment. */
bool fr_select_along(const FrLoops *loops, char *data, const int64_t *layout, int64_t ndim,
                     int64_t axis, int64_t rank);
/* Among adjacent items. */
bool fr_select_item(const FrLoops *loops, char *items, int64_t count, int64_t rank);
/* Arranges `count` positions of the items. */
bool fr_select_position(const FrLoops *loops, char *items, int64_t *order, int64_t count,
                        int64_t rank);
