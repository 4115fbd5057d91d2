/* np.random's distributions. NumPy has frozen RandomState's streams, so each uses the published
 * method that gives that stream. Those that Generator still uses come from npyrandom. */
#include <numpy/random/distributions.h>

#include "random/random.h"
#include "random/twister.h"

static uint32_t next_word(void *state)
{
    return fr_twister_word(state);
}

static uint64_t next_two_words(void *state)
{
    uint64_t high = fr_twister_word(state);
    return high << 32U | fr_twister_word(state);
}

static double next_real(void *state)
{
    return fr_twister_real(state);
}

bitgen_t *fr_legacy_source(void)
{
    static _Thread_local bitgen_t source = {
        .next_uint64 = next_two_words, .next_uint32 = next_word, .next_double = next_real};
    source.state = &fr_twisters[FR_NUMPY_TWISTER];
    return &source;
}

static void seed(bitgen_t *source, uint64_t value)
{
    fr_twister_seed(source->state, (uint32_t)value);
}

static void seed_by_key(bitgen_t *source, const uint32_t *key, int64_t length)
{
    fr_twister_seed_by_key(source->state, key, length);
}

static void unseed(bitgen_t *source)
{
    fr_twister_unseed(source->state);
}

/* Apart, so that its caller saves no registers. */
__attribute__((noinline)) static uint64_t up_to_slowly(FrTwister *own, uint64_t last, uint64_t mask)
{
    uint64_t value;
    do
        value = (last > UINT32_MAX ? next_two_words(own) : fr_twister_word(own)) & mask;
    while (value > last);
    return value;
}

static uint64_t up_to(bitgen_t *source, uint64_t last)
{
    if (last == 0)
        return 0;
    FrTwister *own = source->state;
    uint64_t mask = UINT64_MAX >> (unsigned)__builtin_clzll(last), value;
    if (last > UINT32_MAX || own->nunread == 0)
        return up_to_slowly(own, last, mask);
    if (last == mask)
        return fr_twister_word(own) & mask;
    return fr_twister_accept(own, 0, (uint32_t)mask, (uint32_t)last, &value)
               ? value
               : up_to_slowly(own, last, mask);
}

static double random_sample(bitgen_t *source)
{
    return fr_twister_real(source->state);
}

static double uniform(bitgen_t *source, double low, double high)
{
    return low + (high - low) * random_sample(source);
}

/* Marsaglia's polar method, which makes two at a time. */
static double standard_normal(bitgen_t *source)
{
    FrTwister *own = source->state;
    if (own->has_spare_normal) {
        own->has_spare_normal = false;
        return own->spare_normal;
    }
    double x, y, square;
    do {
        x = 2 * fr_twister_real(own) - 1;
        y = 2 * fr_twister_real(own) - 1;
        square = x * x + y * y;
    } while (square >= 1 || square == 0);
    double factor = sqrt(-2 * log(square) / square);
    own->has_spare_normal = true;
    own->spare_normal = factor * x;
    return factor * y;
}

static double normal(bitgen_t *source, double loc, double scale)
{
    return loc + scale * standard_normal(source);
}

static double lognormal(bitgen_t *source, double mean, double sigma)
{
    return exp(normal(source, mean, sigma));
}

static double standard_cauchy(bitgen_t *source)
{
    double numerator = standard_normal(source);
    return numerator / standard_normal(source);
}

static double standard_exponential(bitgen_t *source)
{
    return -log(1 - random_sample(source));
}

static double exponential(bitgen_t *source, double scale)
{
    return scale * standard_exponential(source);
}

static double pareto(bitgen_t *source, double a)
{
    return exp(standard_exponential(source) / a) - 1;
}

static double weibull(bitgen_t *source, double a)
{
    return a == 0 ? 0 : pow(standard_exponential(source), 1 / a);
}

static double power(bitgen_t *source, double a)
{
    return pow(1 - exp(-standard_exponential(source)), 1 / a);
}

static double rayleigh(bitgen_t *source, double scale)
{
    return scale * sqrt(-2 * log1p(-random_sample(source)));
}

/* Rejection from an exponential-power envelope. */
static double gamma_of_small_shape(bitgen_t *source, double shape)
{
    for (;;) {
        double u = random_sample(source);
        double bound = standard_exponential(source);
        if (u > 1 - shape) {
            double tail = -log((1 - u) / shape);
            u = 1 - shape + shape * tail;
            bound += tail;
        }
        double x = pow(u, 1 / shape);
        if (x <= bound)
            return x;
    }
}

/* Marsaglia and Tsang, 2000. */
static double standard_gamma(bitgen_t *source, double shape)
{
    if (shape <= 1)
        return shape == 1   ? standard_exponential(source)
               : shape == 0 ? 0
                            : gamma_of_small_shape(source, shape);
    double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double x = standard_normal(source), v = 1 + c * x;
        if (v <= 0)
            continue;
        v = v * v * v;
        double u = random_sample(source);
        if (u < 1 - 0.0331 * (x * x) * (x * x) || log(u) < 0.5 * x * x + d * (1 - v + log(v)))
            return d * v;
    }
}

static double scaled_gamma(bitgen_t *source, double shape, double scale)
{
    return scale * standard_gamma(source, shape);
}

static double chisquare(bitgen_t *source, double df)
{
    return 2 * standard_gamma(source, df / 2);
}

static double noncentral_chisquare(bitgen_t *source, double df, double nonc)
{
    if (nonc == 0 || isnan(nonc))
        return chisquare(source, df) + nonc;
    if (!(df > 1))
        return chisquare(source, df + 2 * (double)random_poisson(source, nonc / 2));
    double central = chisquare(source, df - 1);
    double shifted = standard_normal(source) + sqrt(nonc);
    return central + shifted * shifted;
}

static double noncentral_f(bitgen_t *source, double dfnum, double dfden, double nonc)
{
    double numerator = noncentral_chisquare(source, dfnum, nonc) * dfden;
    return numerator / (chisquare(source, dfden) * dfnum);
}

static double f(bitgen_t *source, double dfnum, double dfden)
{
    return noncentral_f(source, dfnum, dfden, 0);
}

static double standard_t(bitgen_t *source, double df)
{
    double numerator = sqrt(df / 2) * standard_normal(source);
    return numerator / sqrt(standard_gamma(source, df / 2));
}

/* Johnk's method, in logarithms where both powers underflow. */
static double beta_of_small_shapes(bitgen_t *source, double a, double b)
{
    double u, v, x, y;
    do {
        u = random_sample(source);
        v = random_sample(source);
        x = pow(u, 1 / a);
        y = pow(v, 1 / b);
    } while (x + y > 1);
    if (x + y > 0)
        return x / (x + y);
    double log_x = log(u) / a, log_y = log(v) / b, larger = fmax(log_x, log_y);
    return exp(log_x - larger - log(exp(log_x - larger) + exp(log_y - larger)));
}

static double beta(bitgen_t *source, double a, double b)
{
    if (a <= 1 && b <= 1)
        return beta_of_small_shapes(source, a, b);
    double x = standard_gamma(source, a);
    return x / (x + standard_gamma(source, b));
}

/* Michael, Schucany and Haas, 1976. */
static double wald(bitgen_t *source, double mean, double scale)
{
    double z = standard_normal(source), y = mean * z * z;
    double root = mean + mean / (2 * scale) * (y - sqrt(4 * scale * y + y * y));
    return random_sample(source) <= mean / (mean + root) ? root : mean * mean / root;
}

static void dirichlet(bitgen_t *source, const double *alpha, int64_t count, double *out)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += out[i] = standard_gamma(source, alpha[i]);
    for (int64_t i = 0; i < count; i++)
        out[i] *= 1 / total;
}

static int64_t negative_binomial(bitgen_t *source, double n, double p)
{
    return random_poisson(source, scaled_gamma(source, n, (1 - p) / p));
}

/* Unlike Generator, it uses up a number even when the result is certain. */
static int64_t binomial(bitgen_t *source, int64_t n, double p)
{
    static _Thread_local binomial_t constants;
    if (n > 0 && p > 0)
        return random_binomial(source, p, n, &constants);
    random_sample(source);
    return 0;
}

static int64_t saturated(double whole)
{
    return whole < 0x1p63 ? (int64_t)whole : INT64_MAX;
}

static int64_t geometric(bitgen_t *source, double p)
{
    if (p >= 1.0 / 3)
        return random_geometric_search(source, p);
    return saturated(ceil(log1p(-random_sample(source)) / log1p(-p)));
}

/* Devroye, 1986, chapter X.6. Beyond the cut, 2 has no chance that a double can show. */
static int64_t zipf(bitgen_t *source, double a)
{
    double b = pow(2, a - 1);
    while (a < 1025) {
        double x = floor(pow(1 - random_sample(source), -1 / (a - 1)));
        double v = random_sample(source), t = pow(1 + 1 / x, a - 1);
        if (x >= 1 && x < 0x1p63 && v * x * (t - 1) / (b - 1) <= t / b)
            return (int64_t)x;
    }
    return 1;
}

/* Kemp's algorithm LK, 1981. */
static int64_t logseries(bitgen_t *source, double p)
{
    for (;;) {
        double v = random_sample(source);
        if (v >= p)
            return 1;
        double q = 1 - exp(log(1 - p) * random_sample(source));
        if (v > q * q)
            return v >= q ? 1 : 2;
        if (v > 0)
            return saturated(floor(1 + log(v) / log(q)));
    }
}

/* These two count the scarcer kind among the items drawn. */
static int64_t scarce_one_by_one(bitgen_t *source, int64_t scarce, int64_t total, int64_t nsample)
{
    double left = (double)scarce;
    for (int64_t i = 0; i < nsample && left > 0; i++)
        left -= floor(random_sample(source) + left / (double)(total - i));
    return scarce - (int64_t)left;
}

static double log_weight(double k, double scarce, double common, double n)
{
    return random_loggam(k + 1) + random_loggam(scarce - k + 1) + random_loggam(n - k + 1) +
           random_loggam(common - n + k + 1);
}

/* Stadlober's ratio of uniforms, 1989. It draws `n`, the fewer of those taken and those left. */
static int64_t scarce_by_ratio(bitgen_t *source, double scarce, double total, double n,
                               double nsample)
{
    double p = scarce / total, common = total - scarce, centre = n * p + 0.5;
    double spread = sqrt((total - n) * nsample * p * (1 - p) / (total - 1) + 0.5);
    double width = sqrt(8 / M_E) * spread + (3 - 2 * sqrt(3 / M_E));
    double at_mode = log_weight(floor((n + 1) * (scarce + 1) / (total + 2)), scarce, common, n);
    double end = fmin(fmin(n, scarce) + 1, floor(centre + 16 * spread));
    for (;;) {
        double u = random_sample(source);
        double x = centre + width * (random_sample(source) - 0.5) / u;
        if (!(x >= 0 && x < end))
            continue;
        double t = at_mode - log_weight(floor(x), scarce, common, n);
        if (u * (4 - u) - 3 <= t || (u * (u - t) < 1 && 2 * log(u) <= t))
            return (int64_t)x;
    }
}

static int64_t hypergeometric(bitgen_t *source, int64_t ngood, int64_t nbad, int64_t nsample)
{
    int64_t total = ngood + nbad, scarce = MIN(ngood, nbad);
    int64_t n = nsample > 10 ? MIN(nsample, total - nsample) : nsample;
    int64_t found = nsample > 10 ? scarce_by_ratio(source, (double)scarce, (double)total, (double)n,
                                                   (double)nsample)
                                 : scarce_one_by_one(source, scarce, total, n);
    int64_t good = ngood > nbad ? n - found : found;
    return n < nsample ? ngood - good : good;
}

#define OWN(name) FR_RANDOM_SYMBOL("fr_legacy_" #name, name)
#define NUMPY(name) FR_RANDOM_SYMBOL("fr_legacy_" #name, random_##name)

// clang-format off
const FrSymbol fr_legacy_symbols[] = {
    OWN(seed), OWN(seed_by_key), OWN(unseed), OWN(up_to), OWN(uniform), OWN(standard_normal),
    OWN(normal), OWN(lognormal), OWN(standard_cauchy), OWN(standard_exponential), OWN(exponential),
    OWN(pareto), OWN(weibull), OWN(power), OWN(rayleigh), OWN(standard_gamma), OWN(chisquare),
    OWN(noncentral_chisquare), OWN(noncentral_f), OWN(f), OWN(standard_t), OWN(beta), OWN(wald),
    OWN(dirichlet), NUMPY(poisson), OWN(negative_binomial), OWN(binomial),
    OWN(geometric), OWN(zipf), OWN(logseries), OWN(hypergeometric), NUMPY(laplace),
    NUMPY(gumbel), NUMPY(logistic), NUMPY(vonmises), NUMPY(triangular),
    FR_RANDOM_SYMBOL("fr_legacy_random", random_sample),
    FR_RANDOM_SYMBOL("fr_legacy_gamma", scaled_gamma),
    FR_RANDOM_SYMBOL("fr_legacy_source", fr_legacy_source),
    {0},
};
// clang-format on
