/* How the values of a counted loop move from one iteration to the next. */
#pragma once

#include "loops/counted.h"

/* What a value adds in each iteration, modulo 2^64. */
typedef enum { FR_IRREGULAR, FR_LEVEL, FR_RISING, FR_FALLING } FrSlope;

typedef struct {
    const FrNests *n;
    const FrCounted *loop;
    FrMap of; /* by ref */
} FrSlopes;

/* The caller sets each of the loop's values, after its operands. */
void fr_set_slope(FrSlopes *s, FrRef ref, FrSlope slope);
FrSlope fr_slope(const FrSlopes *s, FrRef ref);
/* From its operands', for harmless arithmetic. An index is taken not to wrap at another place. */
FrSlope fr_derive_slope(const FrSlopes *s, FrRef ref);
/* For an address that moves along one axis, the OFFSET that moves it; otherwise NULL. */
const FrInst *fr_moving_offset(const FrSlopes *s, FrRef address);

static inline bool fr_is_sloped(FrSlope slope)
{
    return slope == FR_RISING || slope == FR_FALLING;
}
