/* A vector of LANES floats of REAL_BITS each, both of which the including file defines. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if REAL_BITS == 64
typedef double Real;
typedef uint64_t Word;
enum { FRACTION_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
#define BY_TYPE(for_f64, for_f32) for_f64
#else
typedef float Real;
typedef uint32_t Word;
enum { FRACTION_BITS = FLT_MANT_DIG - 1, BIAS = FLT_MAX_EXP - 1 };
#define BY_TYPE(for_f64, for_f32) for_f32
#endif

#if defined(__aarch64__)
#include <arm_neon.h>
#define IN_REGISTER "+w"
#define FUSED(a, b, c) BY_TYPE(vfmaq_f64, vfmaq_f32)(c, a, b)
#define LESSER BY_TYPE(vminq_f64, vminq_f32)
#define EVERY(mask) vminvq_u32((uint32x4_t)(mask))
#else
#include <immintrin.h>
#define IN_REGISTER "+x"
#if REAL_BITS * LANES == 256
#define INSTRUCTION(name) BY_TYPE(_mm256_##name##_pd, _mm256_##name##_ps)
#else
#define INSTRUCTION(name) BY_TYPE(_mm_##name##_pd, _mm_##name##_ps)
#endif
#define FUSED INSTRUCTION(fmadd)
#define LESSER INSTRUCTION(min)
#define EVERY(mask) (INSTRUCTION(movemask)((Vector)(mask)) == (1 << LANES) - 1)
#endif

#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline))

typedef Real Vector __attribute__((vector_size(LANES * sizeof(Real))));
typedef Word Bits __attribute__((vector_size(LANES * sizeof(Real))));
typedef __typeof__((Vector){0} < 0) Mask;

/* The number high + low. */
typedef struct {
    Vector high, low;
} Pair;

static const Real least_normal = BY_TYPE(DBL_MIN, FLT_MIN), greatest = BY_TYPE(DBL_MAX, FLT_MAX);
/* Adding this rounds to an integer, which then stands in the lowest bits. */
static const Real rounder = (Word)3 << (FRACTION_BITS - 1);

INLINE Vector all(Real x)
{
    return x - (Vector){0};
}

/* a b + c, rounded once. The compiler is told to fuse nothing else. */
INLINE Vector fused(Vector a, Vector b, Vector c)
{
    return FUSED(a, b, c);
}

INLINE bool every(Mask mask)
{
    return __builtin_expect(EVERY(mask) != 0, 1);
}

/* Hides the value, since GCC loads a float constant but builds an integer one in three steps. */
INLINE Bits bits_of(Real constant)
{
    Vector x = all(constant);
    __asm__("" : IN_REGISTER(x));
    return (Bits)x;
}

INLINE Vector choose(Mask mask, Vector yes, Vector no)
{
    return (Vector)((mask & (Mask)yes) | (~mask & (Mask)no));
}

INLINE Vector magnitude(Vector x)
{
    return (Vector)(~bits_of(-(Real)0) & (Bits)x);
}

/* Makes y negative where x is. */
INLINE Vector signed_like(Vector y, Vector x)
{
    return (Vector)((Bits)y | ((Bits)x & bits_of(-(Real)0)));
}

/* Keeps NaN. */
INLINE Vector at_most(Vector x, Real limit)
{
    return LESSER(all(limit), x);
}

INLINE Vector total(Pair x)
{
    return x.high + x.low;
}

INLINE Pair exact_product(Vector a, Vector b)
{
    Vector high = a * b;
    return (Pair){high, fused(a, b, -high)};
}

/* Needs |large| >= |small|, or large = 0. */
INLINE Pair exact_sum(Vector large, Vector small)
{
    Vector high = large + small;
    return (Pair){high, (large - high) + small};
}

/* c + a b, where the sum is close enough to c for their difference to be exact. */
INLINE Pair plus_product(Vector c, Vector a, Vector b)
{
    Vector high = fused(a, b, c);
    return (Pair){high, fused(a, b, c - high)};
}

/* Estrin's scheme, whose steps overlap, and a last step of Horner's, which rounds less. */
INLINE Vector polynomial(Vector x, const Real *coefficients, int count)
{
    enum { LEVELS = 5 };
    Vector terms[1 << LEVELS], power = x;
#pragma GCC unroll 32
    for (int i = 1; i < count; i++)
        terms[i] = all(coefficients[i]);
#pragma GCC unroll 8
    for (int level = 0; level < LEVELS; level++) {
        int step = 1 << level;
#pragma GCC unroll 16
        for (int i = 1; i + step < count; i += 2 * step)
            terms[i] = fused(terms[i + step], power, terms[i]);
        power *= power;
    }
    return fused(terms[1], x, all(coefficients[0]));
}

#define TERMS(series) (sizeof(series) / sizeof *(series))
#define POLYNOMIAL(x, series) polynomial(x, series, TERMS(series))
/* With a second step of Horner's, for where the linear term is large. */
#define CAREFUL_POLYNOMIAL(x, series) \
    fused(polynomial(x, (series) + 1, TERMS(series) - 1), x, all((series)[0]))
