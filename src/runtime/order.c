/* Choosing the order of a nest's loops from the strides of its arrays. */
#include "runtime/items.h"

#include <stdlib.h>

enum { CACHE_LINE = 64, FEW_POINTS = 64 };

typedef struct {
    int64_t *table;
    int64_t rank, narrays, nwritten;
} Nest;

/* What a step along an axis costs: first in new bytes of cache, and then in distance. */
typedef struct {
    uint64_t fetched, distance;
} Cost;

static int64_t *stride_of(const Nest *n, int64_t array, int64_t axis)
{
    return &n->table[(1 + array) * n->rank + axis];
}

static Cost cost_of(const Nest *n, int64_t axis)
{
    if (n->table[axis] == 1)
        return (Cost){UINT64_MAX, 0};
    Cost cost = {0};
    for (int64_t i = 0; i < n->narrays; i++) {
        uint64_t step = (uint64_t)llabs(*stride_of(n, i, axis));
        cost.fetched += (step < CACHE_LINE ? step : CACHE_LINE) * (i < n->nwritten ? 2 : 1);
        cost.distance += step;
    }
    return cost;
}

static bool is_cheaper(Cost x, Cost y)
{
    return x.fetched != y.fetched ? x.fetched < y.fetched : x.distance < y.distance;
}

static void swap_axes(const Nest *n, int64_t x, int64_t y)
{
    for (int64_t *row = n->table; row <= stride_of(n, n->narrays - 1, 0); row += n->rank) {
        int64_t held = row[x];
        row[x] = row[y];
        row[y] = held;
    }
}

static void sort_axes(const Nest *n, int64_t group)
{
    for (int64_t inner = n->rank - 1; inner > 0; inner--)
        for (int64_t outer = inner - 1; outer >= 0; outer--)
            if ((group >> inner & 1) == (group >> outer & 1) &&
                is_cheaper(cost_of(n, outer), cost_of(n, inner)))
                swap_axes(n, outer, inner);
}

static bool continues_row(const Nest *n, int64_t axis)
{
    int64_t last = n->rank - 1;
    for (int64_t i = 0; i < n->narrays && n->table[axis] != 1; i++)
        if (*stride_of(n, i, axis) != n->table[last] * *stride_of(n, i, last))
            return false;
    return true;
}

static void lengthen_row(const Nest *n)
{
    int64_t *extents = n->table, last = n->rank - 1;
    for (int64_t axis = last - 1; axis >= 0 && continues_row(n, axis); axis--) {
        extents[last] *= extents[axis];
        extents[axis] = 1;
    }
    /* Threads share out the outermost loop. */
    int64_t first = 0;
    while (first < last && extents[first] == 1)
        first++;
    if (first < last)
        swap_axes(n, 0, first);
}

void fr_rt_order_loops(int64_t *table, int64_t rank, int64_t narrays, int64_t nwritten,
                       int64_t group, int64_t may_join)
{
    uint64_t points = 1;
    for (int64_t axis = 0; axis < rank; axis++)
        points *= (uint64_t)table[axis];
    if (points <= FEW_POINTS)
        return;
    Nest n = {table, rank, narrays, nwritten};
    sort_axes(&n, group);
    if (may_join)
        lengthen_row(&n);
}
