#pragma once

#include "lower/lowering.h"

/* `a.shape = ...`, as an idiom: false if the prelude's form is all that is needed. */
bool fr_assign_shape(FrLowering *l, FrRef ref, const FrValue *args, FrValue *result);
