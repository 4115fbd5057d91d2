/* Bounds of floats that are worked out from integers and constants. */
#pragma once

#include "opt/interval.h"

typedef struct {
    bool are_known; /* and then it is no NaN, and finite even as a float32 */
    double low, high;
} FrFloatBounds;

/* Of a float result, given what is known of the operands by ref. */
FrFloatBounds fr_float_bounds_of(const FrFunc *fn, const FrInst *inst, const FrFloatBounds *floats,
                                 const FrInterval *integers);
/* Rounded towards zero. False if that may not fit the type. */
bool fr_truncate_bounds(FrFloatBounds x, const FrType *type, FrInterval *interval);

static inline bool fr_is_below(FrFloatBounds x, FrFloatBounds y)
{
    return x.are_known && y.are_known && x.high < y.low;
}
