/* Integers, shuffles and choices. A source is a Generator's bitgen_t or fr_legacy_source(). */
#include <numpy/random/distributions.h>

#include "random/random.h"

static bool is_legacy(const bitgen_t *source)
{
    return source == fr_legacy_source();
}

/* Integers from `low` to `low + span`, of `bits` each; a bool has 1. */
static void integers(bitgen_t *source, uint64_t low, uint64_t span, int64_t bits, int64_t count,
                     void *out)
{
    bool masks = is_legacy(source);
    if (bits == 64)
        random_bounded_uint64_fill(source, low, span, count, masks, out);
    else if (bits == 32)
        random_bounded_uint32_fill(source, (uint32_t)low, (uint32_t)span, count, masks, out);
    else if (bits == 16)
        random_bounded_uint16_fill(source, (uint16_t)low, (uint16_t)span, count, masks, out);
    else if (bits == 8)
        random_bounded_uint8_fill(source, (uint8_t)low, (uint8_t)span, count, masks, out);
    else
        random_bounded_bool_fill(source, (npy_bool)low, (npy_bool)span, count, masks, out);
}

static uint64_t integer(bitgen_t *source, uint64_t low, uint64_t span, int64_t bits)
{
    uint64_t value = 0;
    integers(source, low, span, bits, 1, &value);
    return value;
}

/* Shuffling, where a null source is the random module's. */

static int64_t partner(bitgen_t *source, int64_t last)
{
    return (int64_t)(source ? random_interval(source, (uint64_t)last)
                            : fr_stdlib_up_to(fr_stdlib_source(), (uint64_t)last));
}

static inline void swap_bytes(char *a, char *b, int64_t size)
{
    uint64_t held;
    for (; size >= 8; size -= 8, a += 8, b += 8) {
        memcpy(&held, a, 8);
        memmove(a, b, 8);
        memcpy(b, &held, 8);
    }
    for (; size > 0; size--, a++, b++) {
        char byte = *a;
        *a = *b;
        *b = byte;
    }
}

static void swap_parts(char *a, char *b, const int64_t *shape, const int64_t *strides, int64_t ndim,
                       int64_t size)
{
    if (ndim == 1 && *strides == size)
        swap_bytes(a, b, *shape * size);
    else if (ndim == 0)
        swap_bytes(a, b, size);
    else
        for (int64_t i = 0; i < *shape; i++)
            swap_parts(a + i * *strides, b + i * *strides, shape + 1, strides + 1, ndim - 1, size);
}

/* Along the first axis. `layout` is the shape, then the strides. */
static void shuffle(bitgen_t *source, char *data, const int64_t *layout, int64_t ndim, int64_t size)
{
    int64_t stride = layout[ndim];
    for (int64_t i = layout[0] - 1; i > 0; i--) {
        char *own = data + i * stride, *other = data + partner(source, i) * stride;
        if (ndim == 1)
            swap_bytes(own, other, size);
        else
            swap_parts(own, other, layout + 1, layout + ndim + 1, ndim - 1, size);
    }
}

/* Choosing `count` of the positions below `n`. Each gives 0 if memory ran out. */

static int64_t up_to(bitgen_t *source, int64_t last)
{
    return (int64_t)random_bounded_uint64(source, 0, (uint64_t)last, 0, false);
}

static void shuffle_tail(bitgen_t *source, int64_t *items, int64_t count, int64_t first)
{
    for (int64_t i = count - 1; i >= first && i > 0; i--)
        swap_bytes((char *)&items[i], (char *)&items[up_to(source, i)], sizeof *items);
}

static int64_t choose_by_shuffling(bitgen_t *source, int64_t n, int64_t count, int64_t *out)
{
    int64_t *all = calloc((size_t)n + 1, sizeof *all);
    if (!all)
        return 0;
    for (int64_t i = 0; i < n; i++)
        all[i] = i;
    int64_t first = is_legacy(source) ? 0 : n - count;
    if (is_legacy(source))
        shuffle(source, (char *)all, (int64_t[]){n, sizeof *all}, 1, sizeof *all);
    else
        shuffle_tail(source, all, n, first);
    memcpy(out, all + first, (size_t)count * sizeof *all);
    free(all);
    return 1;
}

/* False if it was there. A slot holds its position plus one. */
static bool insert(int64_t *slots, int64_t mask, int64_t position)
{
    int64_t at = position & mask;
    while (slots[at] && slots[at] != position + 1)
        at = (at + 1) & mask;
    bool is_new = !slots[at];
    slots[at] = position + 1;
    return is_new;
}

/* Floyd's algorithm, unless much of a large population is wanted. */
static int64_t choose_distinct(bitgen_t *source, int64_t n, int64_t count, int64_t shuffles,
                               int64_t *out)
{
    if (is_legacy(source) || (n > 10000 && count > n / (shuffles ? 50 : 20)))
        return choose_by_shuffling(source, n, count, out);
    int64_t capacity = 2;
    while (capacity <= count + count / 5)
        capacity *= 2;
    int64_t *chosen = calloc((size_t)capacity, sizeof *chosen);
    if (!chosen)
        return 0;
    for (int64_t i = 0, last = n - count; i < count; i++, last++) {
        out[i] = up_to(source, last);
        if (!insert(chosen, capacity - 1, out[i]))
            insert(chosen, capacity - 1, out[i] = last);
    }
    free(chosen);
    if (shuffles)
        shuffle_tail(source, out, count, 1);
    return 1;
}

static void accumulate(double *shares, const double *p, const bool *is_taken, int64_t n)
{
    double total = 0;
    for (int64_t i = 0; i < n; i++)
        shares[i] = total += is_taken[i] ? 0 : p[i];
    for (int64_t i = 0; i < n; i++)
        shares[i] /= total;
}

static int64_t first_above(const double *shares, int64_t n, double u)
{
    int64_t at = 0;
    for (; n > 1; n -= n / 2)
        at += shares[at + n / 2 - 1] <= u ? n / 2 : 0;
    return at;
}

/* Without replacement, each round draws as many as are missing and drops the repeats. */
static int64_t choose_weighted(bitgen_t *source, const double *p, int64_t n, int64_t count,
                               int64_t replaces, int64_t *out)
{
    double *shares = calloc((size_t)n, sizeof *shares + sizeof(bool));
    if (!shares)
        return 0;
    bool *is_taken = (bool *)(shares + n);
    for (int64_t found = 0; found < count;) {
        accumulate(shares, p, is_taken, n);
        for (int64_t missing = count - found; missing > 0; missing--) {
            int64_t at = first_above(shares, n, next_double(source));
            if (!is_taken[at])
                out[found++] = at;
            is_taken[at] = !replaces;
        }
    }
    free(shares);
    return 1;
}

static void multinomial(bitgen_t *source, int64_t n, double *pvals, int64_t count, int64_t *out)
{
    random_multinomial(source, n, out, pvals, count, &(binomial_t){0});
}

#define OWN(name) FR_RANDOM_SYMBOL("fr_random_" #name, name)

const FrSymbol fr_sampling_symbols[] = {
    OWN(integers), OWN(multinomial),     OWN(integer),         OWN(partner),
    OWN(shuffle),  OWN(choose_distinct), OWN(choose_weighted), {0},
};
