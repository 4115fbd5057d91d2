/* Arrays as SSA scalars. */
#pragma once

#include "lower/lowering.h"

typedef struct {
    const FrType *type;
    FrRef owner, data;
    FrRef shape[FR_MAX_RANK], strides[FR_MAX_RANK];
} FrArray;

/* A contiguous array's innermost stride comes out as a constant. */
FrArray fr_array(FrLowering *l, FrValue value);
FrValue fr_array_value(FrLowering *l, const FrArray *array);
/* An array of the same items and access. */
const FrType *fr_reshaped_type(const FrType *array, unsigned ndim, FrLayout layout);

/* Sets the strides from the shape and the type's layout. */
void fr_make_dense(FrLowering *l, FrArray *array);
/* These take a shape that is not negative. A count stops at INT64_MAX. */
FrRef fr_count_items(FrLowering *l, const FrRef *shape, uint32_t rank);
FrArray fr_allocate(FrLowering *l, const FrType *type, const FrRef *shape, FrFlags flags);

FrValue fr_load_array_item(FrLowering *l, const FrArray *array);
FrValue fr_only_item(FrLowering *l, FrValue rank_zero);
/* array[position], for a position that is in range. */
FrValue fr_array_row(FrLowering *l, FrValue array, FrRef position);

/* The one path for array stores: destination[...] = source. */
FrValue fr_store_array(FrLowering *l, const FrArray *destination, FrValue source);
