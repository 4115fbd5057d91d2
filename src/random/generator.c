/* A Generator's distributions: NumPy's own routines, with the parameters of its methods. */
#include <numpy/random/distributions.h>

#include "random/random.h"

static int64_t binomial(bitgen_t *source, int64_t n, double p)
{
    static _Thread_local binomial_t constants;
    return random_binomial(source, p, n, &constants);
}

/* Gamma variates of small shapes may all be zero, so these break a stick instead. `out` first holds
 * the sum of the shapes from each place on. */
static void dirichlet_of_small_shapes(bitgen_t *source, const double *alpha, int64_t count,
                                      double *out)
{
    double total = 0, left = 1;
    for (int64_t i = count - 1; i >= 0; i--)
        out[i] = total += alpha[i];
    for (int64_t i = 0; total > 0 && i < count; i++) {
        if (i == count - 1) {
            out[i] = left;
            return;
        }
        double share = random_beta(source, alpha[i], out[i + 1]);
        out[i] = left * share;
        left *= 1 - share;
        if (out[i + 1] == 0)
            return;
    }
}

static void dirichlet(bitgen_t *source, const double *alpha, int64_t count, double *out)
{
    bool are_small = true;
    for (int64_t i = 0; i < count; i++)
        are_small &= alpha[i] < 0.1;
    if (are_small) {
        dirichlet_of_small_shapes(source, alpha, count, out);
        return;
    }
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += out[i] = random_standard_gamma(source, alpha[i]);
    for (int64_t i = 0; i < count; i++)
        out[i] *= 1 / total;
}

static double standard_exponential_inv(bitgen_t *source)
{
    double value;
    random_standard_exponential_inv_fill(source, 1, &value);
    return value;
}

static float standard_exponential_inv_f(bitgen_t *source)
{
    float value;
    random_standard_exponential_inv_fill_f(source, 1, &value);
    return value;
}

#define OWN(name) FR_RANDOM_SYMBOL("fr_generator_" #name, name)
#define NUMPY(name) FR_RANDOM_SYMBOL("fr_generator_" #name, random_##name)
#define IN_BOTH_WIDTHS(name) NUMPY(name), NUMPY(name##_f)

// clang-format off
const FrSymbol fr_generator_symbols[] = {
    OWN(binomial), OWN(dirichlet), OWN(standard_exponential_inv),
    OWN(standard_exponential_inv_f),
    IN_BOTH_WIDTHS(standard_uniform), IN_BOTH_WIDTHS(standard_uniform_fill),
    IN_BOTH_WIDTHS(standard_normal), IN_BOTH_WIDTHS(standard_normal_fill),
    IN_BOTH_WIDTHS(standard_exponential), IN_BOTH_WIDTHS(standard_exponential_fill),
    IN_BOTH_WIDTHS(standard_exponential_inv_fill), IN_BOTH_WIDTHS(standard_gamma),
    NUMPY(lognormal), NUMPY(standard_cauchy), NUMPY(pareto),
    NUMPY(weibull), NUMPY(power), NUMPY(rayleigh), NUMPY(gamma), NUMPY(chisquare),
    NUMPY(noncentral_chisquare), NUMPY(noncentral_f), NUMPY(f), NUMPY(standard_t), NUMPY(beta),
    NUMPY(wald), NUMPY(poisson), NUMPY(negative_binomial), NUMPY(geometric), NUMPY(zipf),
    NUMPY(logseries), NUMPY(hypergeometric), NUMPY(laplace), NUMPY(gumbel), NUMPY(logistic),
    NUMPY(vonmises), NUMPY(triangular), NUMPY(bounded_uint64),
    {0},
};
// clang-format on
