/* The random module's distributions, by the methods that give CPython's streams. */
#include <math.h>

#include "random/random.h"
#include "random/twister.h"

FrTwister *fr_stdlib_source(void)
{
    return &fr_twisters[FR_PYTHON_TWISTER];
}

static void seed(FrTwister *own, uint64_t magnitude)
{
    uint32_t key[] = {(uint32_t)magnitude, (uint32_t)(magnitude >> 32U)};
    fr_twister_seed_by_key(own, key, key[1] ? 2 : 1);
}

static void unseed(FrTwister *own)
{
    fr_twister_unseed(own);
}

/* From 1 to 64 bits. The first word is the least significant. */
static inline uint64_t bits_from(FrTwister *own, uint64_t count)
{
    uint64_t low = fr_twister_word(own);
    if (count <= 32)
        return low >> (32 - count);
    return (uint64_t)fr_twister_word(own) >> (64 - count) << 32U | low;
}

static uint64_t getrandbits(FrTwister *own, uint64_t count)
{
    return count ? bits_from(own, count) : 0;
}

/* It draws as many bits as `last` + 1 has, which may be 65. */
__attribute__((noinline)) static uint64_t up_to_slowly(FrTwister *own, uint64_t last)
{
    bool is_wide = last == UINT64_MAX;
    uint64_t count = is_wide ? 64 : 64 - (uint64_t)__builtin_clzll(last + 1), value;
    do
        value = bits_from(own, count);
    while (is_wide ? bits_from(own, 1) : value > last);
    return value;
}

uint64_t fr_stdlib_up_to(FrTwister *own, uint64_t last)
{
    uint64_t value;
    if (last < UINT32_MAX && fr_twister_accept(own, (unsigned)__builtin_clz((uint32_t)last + 1),
                                               UINT32_MAX, (uint32_t)last, &value))
        return value;
    return up_to_slowly(own, last);
}

static double real(FrTwister *own)
{
    return fr_twister_real(own);
}

static double uniform(FrTwister *own, double a, double b)
{
    return a + (b - a) * real(own);
}

/* `peak` is the mode's place between the ends, from 0 to 1. */
static double triangular(FrTwister *own, double low, double high, double peak)
{
    double u = real(own);
    if (u > peak)
        return high + (low - high) * sqrt((1 - u) * (1 - peak));
    return low + (high - low) * sqrt(u * peak);
}

/* Box and Muller's method, which makes two at a time. */
static double gauss(FrTwister *own, double mu, double sigma)
{
    if (own->has_spare_normal) {
        own->has_spare_normal = false;
        return mu + own->spare_normal * sigma;
    }
    double angle = fr_twister_real(own) * (2 * M_PI);
    double radius = sqrt(-2 * log(1 - fr_twister_real(own)));
    own->has_spare_normal = true;
    own->spare_normal = sin(angle) * radius;
    return mu + cos(angle) * radius * sigma;
}

/* Kinderman and Monahan's ratio of uniforms, 1977. */
static double normalvariate(FrTwister *own, double mu, double sigma)
{
    for (;;) {
        double v = real(own) - 0.5;
        double u = 1 - real(own), z = 4 * exp(-0.5) / sqrt(2) * v / u;
        if (z * z / 4 <= -log(u))
            return mu + z * sigma;
    }
}

static double lognormvariate(FrTwister *own, double mu, double sigma)
{
    return exp(normalvariate(own, mu, sigma));
}

static double expovariate(FrTwister *own, double lambd)
{
    return -log(1 - real(own)) / lambd;
}

static double paretovariate(FrTwister *own, double alpha)
{
    return pow(1 - real(own), -1 / alpha);
}

static double weibullvariate(FrTwister *own, double alpha, double beta)
{
    return alpha * pow(expovariate(own, 1), 1 / beta);
}

/* Best and Fisher, 1979. */
static double vonmisesvariate(FrTwister *own, double mu, double kappa)
{
    if (kappa <= 1e-6)
        return 2 * M_PI * real(own);
    double s = 0.5 / kappa, r = s + sqrt(1 + s * s), z, d, u;
    do {
        z = cos(M_PI * real(own));
        d = z / (r + z);
        u = real(own);
    } while (u >= 1 - d * d && u > (1 - d) * exp(d));
    double q = 1 / r, offset = acos((q + z) / (1 + q * z));
    double angle = fmod(real(own) > 0.5 ? mu + offset : mu - offset, 2 * M_PI);
    return angle < 0 ? angle + 2 * M_PI : angle;
}

/* Cheng's algorithm GB, 1977. */
static double gamma_of_large_shape(FrTwister *own, double alpha)
{
    double root = sqrt(2 * alpha - 1);
    for (;;) {
        double u = real(own);
        if (u <= 1e-7 || u >= 0.9999999)
            continue;
        double v = log(u / (1 - u)) / root, x = alpha * exp(v), z = u * u * (1 - real(own));
        double r = alpha - log(4) + (alpha + root) * v - x;
        if (isnan(r) || r + (1 + log(4.5)) - 4.5 * z >= 0 || r >= log(z))
            return x;
    }
}

/* Ahrens and Dieter's algorithm GS, 1974. */
static double gamma_of_small_shape(FrTwister *own, double alpha)
{
    double b = (M_E + alpha) / M_E;
    for (;;) {
        double p = b * real(own);
        double x = p <= 1 ? pow(p, 1 / alpha) : -log((b - p) / alpha);
        if (real(own) <= (p <= 1 ? exp(-x) : pow(x, alpha - 1)))
            return x;
    }
}

static double gammavariate(FrTwister *own, double alpha, double beta)
{
    if (alpha == 1)
        return expovariate(own, 1) * beta;
    return (alpha < 1 ? gamma_of_small_shape(own, alpha) : gamma_of_large_shape(own, alpha)) * beta;
}

static double betavariate(FrTwister *own, double alpha, double beta)
{
    double x = gammavariate(own, alpha, 1);
    return x == 0 ? 0 : x / (x + gammavariate(own, beta, 1));
}

#define OWN(name) FR_RANDOM_SYMBOL("fr_stdlib_" #name, name)

// clang-format off
const FrSymbol fr_stdlib_symbols[] = {
    OWN(seed), OWN(unseed), OWN(getrandbits), OWN(uniform), OWN(triangular), OWN(gauss),
    OWN(normalvariate), OWN(lognormvariate), OWN(expovariate), OWN(paretovariate),
    OWN(weibullvariate), OWN(vonmisesvariate), OWN(gammavariate), OWN(betavariate),
    FR_RANDOM_SYMBOL("fr_stdlib_random", real),
    FR_RANDOM_SYMBOL("fr_stdlib_source", fr_stdlib_source),
    FR_RANDOM_SYMBOL("fr_stdlib_up_to", fr_stdlib_up_to),
    {0},
};
// clang-format on
