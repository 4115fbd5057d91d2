/* Library routines that need no specialisation, most of them built on NumPy's own loops. The
 * prelude checks their arguments and calls them, with or without the GIL.
 *
 * A `dtype` is NumPy's number for a supported number or time. A `layout` is a shape, then strides.
 * Each routine that gives a status gives 0 if memory ran out. */
#pragma once

#include "runtime/runtime.h"

extern const FrSymbol fr_routine_symbols[];

/* Sorts or partitions along `axis` in place. With no `ranks` it sorts; they are in order. */
int64_t fr_host_sort(char *data, const int64_t *layout, int64_t ndim, int64_t axis, int64_t dtype,
                     int64_t is_stable, const int64_t *ranks, int64_t nranks);
/* The same, but arranges the positions in the C-ordered `order`, and leaves the items alone. If it
 * `refines`, ties keep the order that is already there. */
int64_t fr_host_argsort(char *data, const int64_t *layout, int64_t ndim, int64_t axis,
                        int64_t dtype, int64_t is_stable, const int64_t *ranks, int64_t nranks,
                        int64_t *order, int64_t refines);

/* Sorts dense keys of `size` bytes stably, on threads. They are in the order of their bits, or if
 * floats of their values, once `flip` has inverted some bits. `spare` may be `keys`. If it
 * `has_order`, each key's position goes with it. */
int64_t fr_host_radix_sort(char *keys, int64_t count, int64_t size, int64_t is_float, uint64_t flip,
                           char *sorted, char *spare, int64_t has_order, int64_t *order,
                           int64_t *spare_order);

/* The place of the first NaN, or else of the first least or greatest, of `count` > 0 dense items.
 * `kind` is the letter of a dtype's: b, i, u or f. */
int64_t fr_host_find_extreme(char *items, int64_t count, int64_t kind, int64_t size,
                             int64_t is_greatest);

/* As the prelude's table has them. The first three choose an item. */
typedef enum {
    FR_LOWER,
    FR_HIGHER,
    FR_NEAREST,
    FR_MIDPOINT,
    FR_LINEAR,
    FR_MEDIAN
} FrQuantileMethod;

/* Over the axes whose bits are set. The dense `out` has an axis for `q`, then the others. It has
 * the items' dtype if the method chooses an item, and is otherwise float64. */
int64_t fr_host_quantiles(char *data, const int64_t *layout, int64_t ndim, int64_t axes,
                          int64_t dtype, const double *q, int64_t nq, int64_t method,
                          int64_t skips_nan, char *out);

/* out[i] is the sum over j of a[lag + i + j] * v[j], where both exist. All three are dense. */
void fr_host_correlate(char *a, int64_t n, char *v, int64_t m, int64_t dtype, int64_t lag,
                       char *out, int64_t count);

/* np.interp for a dense `x`, and `n` > 0 points whose coordinates are dense. */
void fr_host_interpolate(const double *x, int64_t count, const double *xp, const double *fp,
                         int64_t n, double left, double right, double *out);
double fr_host_interpolate_one(double x, const double *xp, const double *fp, int64_t n, double left,
                               double right);
