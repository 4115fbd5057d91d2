/* Iterators over the points of a shape, in C order, on which the prelude builds np.ndindex and its
 * kin. Their sources are a function, the shape, and further arguments for the function. */
#pragma once

#include "lower/lowering.h"

bool fr_is_points(const FrType *type);
/* prange, or pndindex. */
bool fr_is_parallel(const FrType *iterable);
FrRef fr_count_points(FrLowering *l, FrValue points);
/* Divides to find the point, as zip and enumerate need. */
FrValue fr_item_at_position(FrLowering *l, FrValue points, FrRef position);

/* A loop's cursor is its count of iterations. Over points, the point follows it. */
FrValue fr_first_cursor(FrLowering *l, FrValue iterable);
FrValue fr_next_cursor(FrLowering *l, FrValue iterable, FrValue cursor);
FrValue fr_item_at_cursor(FrLowering *l, FrValue iterable, FrValue cursor);
