/* Compiles every routine for one type and width, and lists them in a table named SYMBOLS. */
#pragma once

#include "vecmath/exponentials.h"
#include "vecmath/vecmath.h"

#define UNARY(X) X(log) X(log2) X(log10) X(log1p) X(tanh) X(erf) BY_TYPE(X(exp), )

#define SPELL(name, bits, lanes) "fr_" #name "_f" #bits "x" #lanes
#define ENTRY(name, bits, lanes, function) {SPELL(name, bits, lanes), (void (*)(void))(function)},
#define VECTOR_ENTRY(name) ENTRY(name, REAL_BITS, LANES, vector_##name)

#if REAL_BITS * LANES == 128
/* One lane of the narrowest vector, so that a loop's remainder gets the same bits. */
#define SCALAR(name) \
    static Real scalar_##name(Real x) \
    { \
        return vector_##name(all(x))[0]; \
    }
UNARY(SCALAR)

static Real scalar_pow(Real x, Real y)
{
    return vector_pow(all(x), all(y))[0];
}

#define ENTRIES(name) VECTOR_ENTRY(name) ENTRY(name, REAL_BITS, 1, scalar_##name)
#else
#define ENTRIES VECTOR_ENTRY
#endif

const FrSymbol SYMBOLS[] = {UNARY(ENTRIES) ENTRIES(pow){NULL, NULL}};
