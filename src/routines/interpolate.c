#include <math.h>

#include "routines/routines.h"

/* The last point at or before `x`, which lies before the final one. */
static int64_t interval_of(double x, const double *xp, int64_t n, int64_t guess)
{
    if (guess + 1 < n && ((xp[guess] <= x) & (x < xp[guess + 1])))
        return guess;
    int64_t at = 0;
    for (int64_t left = n - 1; left > 1; left -= left / 2)
        at += xp[at + left / 2] <= x ? left / 2 : 0;
    return at;
}

/* An infinite end makes NaN from one side; the other side may still give the answer. */
static double on_line(double x, const double *xp, const double *fp, double slope)
{
    double value = slope * (x - xp[0]) + fp[0];
    if (x == xp[0])
        return fp[0];
    if (!isnan(value))
        return value;
    value = slope * (x - xp[1]) + fp[1];
    return isnan(value) && fp[0] == fp[1] ? fp[0] : value;
}

void fr_host_interpolate(const double *x, int64_t count, const double *xp, const double *fp,
                         int64_t n, double left, double right, double *out)
{
    for (int64_t i = 0, at = -1; i < count;) {
        if (x[i] >= xp[0] && x[i] < xp[n - 1]) {
            at = interval_of(x[i], xp, n, at + 1);
            double slope = (fp[at + 1] - fp[at]) / (xp[at + 1] - xp[at]);
            do {
                out[i] = on_line(x[i], xp + at, fp + at, slope);
                i++;
            } while (i < count && ((xp[at] <= x[i]) & (x[i] < xp[at + 1])));
        } else {
            double beyond = x[i] > xp[n - 1] ? right : x[i] < xp[0] ? left : fp[n - 1];
            out[i] = isnan(x[i]) && n > 1 ? x[i] : beyond;
            i++;
        }
    }
}

double fr_host_interpolate_one(double x, const double *xp, const double *fp, int64_t n, double left,
                               double right)
{
    double value;
    fr_host_interpolate(&x, 1, xp, fp, n, left, right, &value);
    return value;
}
