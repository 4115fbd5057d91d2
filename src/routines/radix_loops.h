/* The loops of the radix sort, compiled for each kind of key. An item's ordinal is an unsigned
 * number that is in the order asked for, and equal for keys that tie. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    FR_BUCKET_BITS = 10,
    FR_MOST_BUCKETS = (1 << FR_BUCKET_BITS) + 2,
    FR_BUFFERED_ITEMS = 32, /* for each bucket */
};

/* As a source, a null `order` stands for 0, 1, ... */
typedef struct {
    char *keys;
    int64_t *order;
} FrItems;

/* Bucket 0 is for ordinals below `low`. Each of the next spans 2^shift ordinals, and bucket `last`
 * takes the rest. */
typedef struct {
    uint64_t low, last;
    unsigned shift;
} FrBuckets;

typedef struct {
    uint64_t low, high;
} FrOrdinals;

/* The bits of `flip` are inverted in each ordinal. */
typedef struct {
    FrOrdinals (*range)(const char *keys, int64_t count, uint64_t flip);
    bool (*is_sorted)(const char *keys, int64_t count, uint64_t flip);
    void (*count)(const char *keys, int64_t count, uint64_t flip, FrBuckets buckets,
                  int64_t *counts);
    /* Moves the items in [start, stop) to the `next` places of their buckets. */
    void (*distribute)(FrItems from, int64_t start, int64_t stop, uint64_t flip, FrBuckets buckets,
                       int64_t *next, FrItems buffers, FrItems to);
    /* For as many items as fit the cache. `to` may be `from`, and `bounds` NULL. */
    void (*sort)(FrItems from, int64_t count, uint64_t flip, const FrOrdinals *bounds,
                 FrItems scratch, FrItems to);
} FrRadixLoops;

const FrRadixLoops *fr_radix_loops(int64_t size, bool is_float, bool has_order);

static inline unsigned fr_bit_length(uint64_t x)
{
    return x ? 64 - (unsigned)__builtin_clzll(x) : 0;
}

static inline FrItems fr_items_from(FrItems items, int64_t start, int64_t size)
{
    return (FrItems){items.keys + start * size, items.order ? items.order + start : items.order};
}
