/* What a test against None tells about an optional. */
#pragma once

#include "lower/lowering.h"

/* The type of `ref` as it leaves `block` for a phi or a return: its item's where it was found not
 * to be None, and none where it was found to be. NULL if it has no type. */
const FrType *fr_narrowed_type(const FrTyped *typed, FrRef ref, FrBlockId block);
FrValue fr_narrow_value(FrLowering *l, FrRef ref, FrBlockId block, FrValue value);

/* As an operand in `block`. It never becomes none, for which the operation might not compile. */
FrValue fr_narrow_operand(FrLowering *l, FrRef ref, FrBlockId block, FrValue value);
