#include "codegen/sleef.h"

#include <dlfcn.h>
#include <string.h>

#include "vecmath/vecmath.h"

enum { F32 = 1, F64 = 2, BOTH = F32 | F64 };

/* Where a vector beats glibc's scalar function by a quarter or more: one of 128 bits without fused
 * multiply-add (plain), one of 128 bits with it (narrow), and anything larger (wide). */
typedef enum { PLAIN, NARROW, WIDE } Power;

/* Left out: sinh, cosh, asinh, acosh and log1p, which give infinity for large arguments whose
 * results are finite, and those that miss 1 ULP or gain little. */
static const uint8_t gains[FR_MATH_COUNT][WIDE + 1] = {
    [FR_MATH_SIN] = {BOTH, BOTH, BOTH},  [FR_MATH_COS] = {F64, BOTH, BOTH},
    [FR_MATH_TAN] = {F32, BOTH, BOTH},   [FR_MATH_ASIN] = {0, F32, BOTH},
    [FR_MATH_ACOS] = {0, F32, BOTH},     [FR_MATH_ATAN] = {0, BOTH, BOTH},
    [FR_MATH_ATAN2] = {F32, BOTH, BOTH}, [FR_MATH_TANH] = {F32, BOTH, BOTH},
    [FR_MATH_ATANH] = {F32, F32, BOTH},  [FR_MATH_EXP] = {BOTH, BOTH, BOTH},
    [FR_MATH_EXP2] = {F32, BOTH, BOTH},  [FR_MATH_EXPM1] = {F32, BOTH, BOTH},
    [FR_MATH_LOG] = {0, F32, F32},       [FR_MATH_LOG2] = {0, 0, F32},
    [FR_MATH_LOG10] = {F32, BOTH, BOTH}, [FR_MATH_CBRT] = {F32, F32, BOTH},
};

/* Where the routine in src/vecmath is half as fast again as the better of SLEEF's and glibc's. */
static const uint8_t own_gains[FR_MATH_COUNT][WIDE + 1] = {
    [FR_MATH_LOG] = {0, F32, BOTH},   [FR_MATH_LOG2] = {0, F32, BOTH},
    [FR_MATH_LOG10] = {0, F32, BOTH}, [FR_MATH_LOG1P] = {0, F32, BOTH},
    [FR_MATH_EXP] = {0, 0, F64},      [FR_MATH_POW] = {0, 0, BOTH},
    [FR_MATH_TANH] = {0, F32, BOTH},  [FR_MATH_ERF] = {0, F32, BOTH},
};

typedef struct {
    const char *suffix;
    unsigned bits;
    Power power;
} InstructionSet;

/* Ends with a NULL suffix. */
static const InstructionSet *instruction_sets(const FrMachine *machine)
{
#if defined(__x86_64__)
    static const InstructionSet plain[] = {{"sse2", 128, PLAIN}, {0}};
    static const InstructionSet fused[] = {
        {"avx512f", 512, WIDE}, {"avx2", 256, WIDE}, {"avx2128", 128, NARROW}, {0}};
    if (!fr_has_feature(machine, "avx2") || !fr_has_feature(machine, "fma"))
        return plain;
    return fr_has_feature(machine, "avx512f") ? fused : fused + 1;
#else
    static const InstructionSet fused[] = {{"advsimd", 128, NARROW}, {0}};
    (void)machine;
    return fused;
#endif
}

void *fr_sleef_symbol(const char *name)
{
    static void *library;
    if (strncmp(name, "Sleef_", strlen("Sleef_")) != 0)
        return NULL;
    /* An installed package has its own copy; a checkout uses the system's. */
    if (!library)
        library = dlopen("$ORIGIN/_bundled/libferrule-sleef.so", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        library = dlopen("libsleef.so.3", RTLD_LAZY | RTLD_LOCAL);
    return library ? dlsym(library, name) : NULL;
}

/* The "finz" and "cinz" families are SLEEF's reproducible ones, with and without fused
 * multiply-add. NULL if the library lacks the function. */
static const char *find(FrArena *arena, FrMath math, unsigned bits, const InstructionSet *set)
{
    const char *name =
        fr_format(arena, "Sleef_%s_%s%c%u_u10%s", set->power == PLAIN ? "cinz" : "finz",
                  fr_math_info[math].text, bits == 32 ? 'f' : 'd', set->bits / bits, set->suffix);
    return fr_sleef_symbol(name) ? name : NULL;
}

static FrVectorForms own_forms(FrArena *arena, FrMath math, unsigned bits,
                               const InstructionSet *set)
{
    const char *stem = fr_format(arena, "fr_%s_f%ux", fr_math_info[math].text, bits);
    FrVectorForms forms = {.scalar = fr_format(arena, "%s1", stem)};
    for (; set->suffix; set++) {
        forms.lanes[forms.count] = set->bits / bits;
        forms.vectors[forms.count] = fr_format(arena, "%s%u", stem, set->bits / bits);
        if (fr_vecmath_symbol(forms.vectors[forms.count]))
            forms.count++;
    }
    return forms;
}

FrVectorForms fr_vector_forms(const FrMachine *machine, FrMath math, unsigned bits, FrArena *arena)
{
    const InstructionSet *widest = instruction_sets(machine);
    if (own_gains[math][widest->power] & (bits == 32 ? F32 : F64))
        return own_forms(arena, math, bits, widest);
    FrVectorForms forms = {0};
    for (const InstructionSet *set = widest; set->suffix; set++) {
        if (!(gains[math][set->power] & (bits == 32 ? F32 : F64)))
            continue;
        InstructionSet scalar = {set->power == PLAIN ? "purec" : "purecfma", bits, set->power};
        forms.scalar = find(arena, math, bits, &scalar);
        forms.vectors[forms.count] = find(arena, math, bits, set);
        forms.lanes[forms.count] = set->bits / bits;
        if (forms.scalar && forms.vectors[forms.count])
            forms.count++;
    }
    return forms;
}
