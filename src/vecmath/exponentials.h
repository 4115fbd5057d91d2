/* With x = k log(2) + r, exp(x) = 2^k (1 + r + r^2 P(r)); and the functions built on that. */
#pragma once

#include "vecmath/logarithms.h"

typedef struct {
    Pair r;
    Vector k; /* plus the rounder */
} Reduced;

/* Up to this magnitude, exp is a normal number. */
static const Real exp_normal = BY_TYPE(708, 87);

INLINE Reduced reduce(Pair x)
{
    Vector shifted = fused(x.high, all(log2_e[0]), all(rounder)), k = shifted - rounder;
    return (Reduced){{fused(k, all(-ln_2[0]), x.high), fused(k, all(-ln_2[1]), x.low)}, shifted};
}

/* first + r + r^2 P(r), which is exp(r) if the first term is 1. */
INLINE Pair sum_exp_series(Vector first, Pair r)
{
    Vector x = total(r);
    Pair y = exact_sum(first, r.high);
    y.low = fused(x * x, POLYNOMIAL(x, exp_series), y.low + r.low);
    return y;
}

/* y 2^k, where both are normal. */
INLINE Vector scale(Vector y, Vector shifted_k)
{
    return (Vector)((Bits)y + ((Bits)shifted_k << FRACTION_BITS));
}

#if REAL_BITS == 64 /* SLEEF's float32 exp is about as fast */
/* One rounding more than sum_exp_series, of at most a quarter of an ULP. */
INLINE Vector quick_exp_series(Pair r)
{
    Vector x = total(r);
    return 1 + (r.high + fused(x * x, POLYNOMIAL(x, exp_series), r.low));
}

/* Scales in two steps, of which only the second can round or overflow. */
RARE Vector exp_of_anything(Vector x)
{
    const Real end = 746;
    Mask is_zero = x < -end; /* set apart, since to underflow is slow */
    Reduced reduced = reduce((Pair){choose(is_zero, all(0), at_most(x, end)), all(0)});
    Vector first = fused(reduced.k - rounder, all(0.5), all(rounder));
    Vector y = quick_exp_series(reduced.r) * scale(all(1), first);
    return choose(is_zero, all(0), y * scale(all(1), reduced.k - first + rounder));
}

static Vector vector_exp(Vector x)
{
    if (!every(magnitude(x) <= exp_normal))
        return exp_of_anything(x);
    Reduced reduced = reduce((Pair){x, all(0)});
    return scale(quick_exp_series(reduced.r), reduced.k);
}
#endif

/* `result` is right for |x|^y in the `usual` lanes. */
RARE Vector pow_of_anything(Vector x, Vector y, Vector result, Mask usual)
{
    Vector shifted = magnitude(y) + rounder;
    Mask is_whole = (shifted - rounder == magnitude(y)) & (magnitude(y) < rounder / 3);
    result = signed_like(result, (Vector)((Bits)x & ((Bits)shifted << (REAL_BITS - 1))));
    usual &= is_whole | (x > 0);
    Mask is_zero = ((Bits)x == 0) & (y > 0);
    result = choose(is_zero, all(0), result);
    usual |= is_zero;
    if (!every(usual))
        for (int i = 0; i < LANES; i++)
            if (!usual[i])
                result[i] = BY_TYPE(pow, powf)(x[i], y[i]);
    return result;
}

static Vector vector_pow(Vector x, Vector y)
{
    Pair log = precise_log(magnitude(x)), product = exact_product(y, log.high);
    product.low = fused(y, log.low, product.low);
    Reduced reduced = reduce(product);
    Vector result = scale(total(sum_exp_series(all(1), reduced.r)), reduced.k);
    Mask usual = is_positive_normal(magnitude(x)) & (magnitude(product.high) <= exp_normal);
    return every(usual & (x > 0)) ? result : pow_of_anything(x, y, result, usual);
}

/* 1 - 2 / (exp(2 x) + 1) = 1 - 2^(1-k) / (exp(r) + 2^-k). The remainder corrects the quotient. */
INLINE Vector tanh_of_large(Vector x)
{
    Reduced reduced = reduce((Pair){x + x, all(0)});
    Bits shift = (Bits)reduced.k << FRACTION_BITS;
    Vector dividend = (Vector)(bits_of(2) - shift);
    Pair divisor = sum_exp_series(fused(dividend, all((Real)0.5), all(1)), reduced.r);
    Vector inverse = 1 / total(divisor), q = dividend * inverse;
    Vector remainder = fused(-q, divisor.low, fused(-q, divisor.high, dividend));
    Pair y = exact_sum(all(1), -q);
    return y.high + fused(-remainder, inverse, y.low);
}

static Vector vector_tanh(Vector x)
{
    Vector a = at_most(magnitude(x), BY_TYPE(20, 10)), z = a * a;
    Vector small = fused(a, z * POLYNOMIAL(z, tanh_series), a);
    return signed_like(choose(a >= tanh_split, tanh_of_large(a), small), x);
}

/* A polynomial gives the logarithm of erfc, less closely as erfc matters less. */
INLINE Vector erf_of_large(Vector x)
{
    Reduced reduced = reduce((Pair){CAREFUL_POLYNOMIAL(x - erf_split, erf_tail_series), all(0)});
    Pair decay = sum_exp_series(all(1), reduced.r);
    Vector factor = scale((Vector)bits_of(-erfc_at_split), reduced.k);
    Pair y = plus_product(all(1), factor, decay.high);
    return y.high + fused(factor, decay.low, y.low);
}

static Vector vector_erf(Vector x)
{
    Vector a = at_most(magnitude(x), erf_end);
    Vector small = fused(a, CAREFUL_POLYNOMIAL(a * a, erf_series), a);
    return signed_like(choose(a >= erf_split, erf_of_large(a), small), x);
}
