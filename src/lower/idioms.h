/* NumPy's idioms whose meaning depends on the operations around them. */
#pragma once

#include "lower/lowering.h"

/* True if `ref`, a PY_BUILTIN, is part of one; `result` is then its value, or none on failure. */
bool fr_apply_idiom(FrLowering *l, FrRef ref, const FrValue *args, const FrValue *operands,
                    FrValue *result);
