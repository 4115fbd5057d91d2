/* Vector forms of the commonest math functions, within 1 ULP.
 *
 * A lane's result depends on neither the other lanes nor the width. They need fused multiply-add,
 * and on x86-64 AVX2, which the caller checks. */
#pragma once

#include "runtime/runtime.h"

extern const FrSymbol fr_vecmath_f32x4[], fr_vecmath_f32x8[];
extern const FrSymbol fr_vecmath_f64x2[], fr_vecmath_f64x4[];

/* By a name such as "fr_log_f64x4", or "fr_log_f64x1" for the scalar. NULL if there is none. */
const FrSymbol *fr_vecmath_symbol(const char *name);
