/* Types of the scalar IR that hold a number for each of several iterations; see loops/batch.h.
 * They have their item's kind, width and sign, so arithmetic takes them as it does the item. A
 * constant is the same in every lane, and a CONVERT from the item's type repeats it. */
#pragma once

#include "ir/ops.h"
#include "types/type.h"

enum { FR_LANES = 8 };

/* `item` is a bool, an integer or a float. */
const FrType *fr_lanes_type(const FrType *item);

static inline bool fr_has_lanes(const FrType *type)
{
    return type && fr_is_real(type) && type->count == FR_LANES;
}

/* The type of one lane; any other type stays as it is. */
const FrType *fr_lane_type(const FrType *type);

/* What the processor can do to several lanes at once. */
typedef struct {
    unsigned bits;
    bool (*has_math)(FrMath math, const FrType *type, FrArena *scratch);
} FrVectorUnit;
