#include "vecmath/vecmath.h"

#include <string.h>

static const FrSymbol *const tables[] = {
    fr_vecmath_f32x4,
    fr_vecmath_f64x2,
#if defined(__x86_64__)
    fr_vecmath_f32x8,
    fr_vecmath_f64x4,
#endif
};

const FrSymbol *fr_vecmath_symbol(const char *name)
{
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const FrSymbol *symbol = tables[i]; symbol->name; symbol++)
            if (!strcmp(symbol->name, name))
                return symbol;
    return NULL;
}
