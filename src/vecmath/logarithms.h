/* With x = 2^k (1 + f) and s = f / (2 + f), log(x) = k log(2) + 2 atanh(s). */
#pragma once

#include "vecmath/constants.h"

typedef struct {
    Vector k, f; /* 1 + f is within a factor of sqrt(2) of 1 */
} Factors;

typedef enum { BASE_E, BASE_2, BASE_10 } Base;

INLINE Mask is_positive_normal(Vector x)
{
    return (x >= least_normal) & (x <= greatest);
}

INLINE Factors factorise(Vector x)
{
    /* This subnormal's bits carry into the exponent of a fraction of sqrt(2) or more. */
    Bits moved = (Bits)x + bits_of((2 - 2 * root_half) * least_normal);
    Vector k = (Vector)((moved >> FRACTION_BITS) | bits_of(rounder)) - (rounder + BIAS);
    Bits fraction = ~bits_of(-INFINITY) & moved;
    return (Factors){k, (Vector)(fraction + bits_of(root_half)) - 1};
}

/* As 2 s = f - f^2/2 + s f^2/2, the rounding of s touches only a small term. */
INLINE Pair log_near_one(Vector f)
{
    Vector s = f / (2 + f), z = s * s, half = f * (Real)0.5;
    Pair y = plus_product(f, -half, f);
    y.low = fused(s, fused(z, POLYNOMIAL(z, log_series), half * f), y.low);
    return y;
}

INLINE Pair times_constant(Pair y, const Real factor[2])
{
    Pair product = exact_product(y.high, all(factor[0]));
    product.low = fused(y.low, all(factor[0]), fused(y.high, all(factor[1]), product.low));
    return product;
}

/* k unit + y */
INLINE Vector add_multiple(Vector k, const Real unit[2], Pair y)
{
    Vector high = fused(k, all(unit[0]), y.high);
    Vector low = fused(k, all(unit[0]), -high) + y.high;
    return high + (fused(k, all(unit[1]), low) + y.low);
}

INLINE Vector log_of_factors(Factors x, Base base)
{
    Pair y = log_near_one(x.f);
    if (base == BASE_E)
        return add_multiple(x.k, ln_2, y);
    if (base == BASE_10)
        return add_multiple(x.k, log10_2, times_constant(y, log10_e));
    y = times_constant(y, log2_e);
    Pair sum = exact_sum(x.k, y.high);
    return sum.high + (sum.low + y.low);
}

/* Keeps y where x is positive and finite. Dividing by zero raises the flags that libm would. */
INLINE Vector with_log_limits(Vector x, Vector y)
{
    Mask is_outside = x <= 0;
    y = choose(is_outside, choose(x == 0, all(-1), all(0)), choose(x <= greatest, y, x));
    return y / choose(is_outside, all(0), all(1));
}

RARE Vector log_of_anything(Vector x, Base base)
{
    Mask is_small = x < least_normal;
    Factors factors = factorise(x * choose(is_small, all((Word)1 << FRACTION_BITS), all(1)));
    factors.k -= choose(is_small, all(FRACTION_BITS), all(0));
    return with_log_limits(x, log_of_factors(factors, base));
}

INLINE Vector logarithm(Vector x, Base base)
{
    if (every(is_positive_normal(x)))
        return log_of_factors(factorise(x), base);
    return log_of_anything(x, base);
}

static Vector vector_log(Vector x)
{
    return logarithm(x, BASE_E);
}

static Vector vector_log2(Vector x)
{
    return logarithm(x, BASE_2);
}

static Vector vector_log10(Vector x)
{
    return logarithm(x, BASE_10);
}

static Vector vector_log1p(Vector x)
{
    Vector sum = 1 + x;
    Factors factors = factorise(sum);
    Mask is_near = factors.k == 0;
    Pair y = log_near_one(choose(is_near, x, factors.f));
    y.low += choose(is_near, all(0), (x - (sum - 1)) / sum); /* what rounding the sum lost */
    Vector result = signed_like(add_multiple(factors.k, ln_2, y), x);
    return every(is_positive_normal(sum)) ? result : with_log_limits(sum, result);
}

/* A dozen bits more than the type has, since a power multiplies the error by its own logarithm.
 * 2 atanh(s) = 2 s + s^3 (2/3 + z P(z)), and all but P is carried in pairs. */
INLINE Pair precise_log(Vector x)
{
    Factors factors = factorise(x);
    Vector f = factors.f, s = f / (2 + f), twice = s + s;
    Pair z = exact_product(s, s), cube = exact_product(z.high, s);
    cube.low = fused(z.low, s, cube.low);

    Vector p = POLYNOMIAL(z.high, pow_series);
    Pair series = plus_product(all(two_thirds[0]), z.high, p);
    series.low += fused(z.low, p, all(two_thirds[1]));

    /* The division's remainder adds remainder / (1 + s). */
    Vector remainder = fused(-s, f, f - twice), lost = fused(-s, remainder, remainder);
    lost = fused(lost, fused(z.high, z.high, z.high), lost);

    Pair head = exact_sum(factors.k * ln_2[0], twice);
    Pair y = plus_product(head.high, cube.high, series.high);
    Vector low = fused(factors.k, all(ln_2[1]), head.low + lost);
    y.low += fused(cube.high, series.low, fused(cube.low, series.high, low));
    return y;
}
