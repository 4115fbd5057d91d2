#include "routines/radix_loops.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum { INSERTED_SOONER = 24, DIGIT_BITS = 11, BATCH = 256, CACHE_LINE = 64 };

/* All but `flip` are constants wherever a loop is compiled. */
typedef struct {
    int64_t size;
    bool is_float, has_order;
    uint64_t flip;
} Kind;

SPECIALISED uint64_t key_at(Kind k, const char *keys, int64_t i)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t key;
    const char *at = keys + i * k.size;
    switch (k.size) {
    case 1:
        return memcpy(&byte, at, 1), byte;
    case 2:
        return memcpy(&half, at, 2), half;
    case 4:
        return memcpy(&word, at, 4), word;
    default:
        return memcpy(&key, at, 8), key;
    }
}

/* The two zeros tie, and so do all NaNs, which come last in either direction. */
SPECIALISED uint64_t ordinal_of(Kind k, uint64_t key)
{
    if (!k.is_float)
        return key ^ k.flip;
    uint64_t sign = UINT64_C(1) << (8 * k.size - 1), magnitude = key & (sign - 1);
    uint64_t infinity = k.size == 4 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
    uint64_t negation = -(key >> (8 * k.size - 1));
    uint64_t ordinal = (sign + ((magnitude ^ negation) - negation)) ^ k.flip;
    return magnitude > infinity ? sign + infinity + 1 : ordinal;
}

SPECIALISED uint64_t ordinal_at(Kind k, const char *keys, int64_t i)
{
    return ordinal_of(k, key_at(k, keys, i));
}

SPECIALISED int64_t position_at(Kind k, FrItems items, int64_t i)
{
    return k.has_order && items.order ? items.order[i] : i;
}

SPECIALISED void put(Kind k, FrItems to, int64_t at, uint64_t key, int64_t position)
{
    memcpy(to.keys + at * k.size, &key, (size_t)k.size);
    if (k.has_order)
        to.order[at] = position;
}

SPECIALISED FrOrdinals range(Kind k, const char *keys, int64_t count)
{
    FrOrdinals found = {UINT64_MAX, 0};
    for (int64_t i = 0; i < count; i++) {
        uint64_t ordinal = ordinal_at(k, keys, i);
        found.low = ordinal < found.low ? ordinal : found.low;
        found.high = ordinal > found.high ? ordinal : found.high;
    }
    return found;
}

SPECIALISED bool is_sorted(Kind k, const char *keys, int64_t count)
{
    if (count < 2 || memcmp(keys, keys + k.size, (size_t)((count - 1) * k.size)) == 0)
        return true;
    for (int64_t i = 1; i < count; i++)
        if (ordinal_at(k, keys, i) < ordinal_at(k, keys, i - 1))
            return false;
    return true;
}

static int64_t batch_size(int64_t start, int64_t stop)
{
    return stop - start < BATCH ? stop - start : BATCH;
}

/* Arithmetic of 32 bits is vectorised on every machine. */
#define DEFINE_BUCKET_OF(name, type) \
    SPECIALISED uint32_t name(FrBuckets buckets, type ordinal) \
    { \
        type low = (type)buckets.low, most = (type)buckets.last - 1; \
        type step = (ordinal - low) >> buckets.shift; \
        return ((uint32_t)(step < most ? step : most) + 1) & -(uint32_t)(ordinal >= low); \
    }

DEFINE_BUCKET_OF(narrow_bucket_of, uint32_t)
DEFINE_BUCKET_OF(wide_bucket_of, uint64_t)

SPECIALISED void find_buckets(Kind k, const char *keys, int64_t count, FrBuckets buckets,
                              uint32_t *restrict found)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t ordinal = ordinal_at(k, keys, i);
        found[i] = k.size <= 4 ? narrow_bucket_of(buckets, (uint32_t)ordinal)
                               : wide_bucket_of(buckets, ordinal);
    }
}

/* With several tallies, a run of keys in one bucket does not wait on one counter. */
SPECIALISED void tally(Kind k, const char *keys, int64_t count, FrBuckets buckets, int64_t *counts)
{
    int64_t tallies[2][FR_MOST_BUCKETS] = {0};
    uint32_t found[BATCH];
    for (int64_t start = 0; start < count; start += BATCH) {
        int64_t size = batch_size(start, count);
        find_buckets(k, keys + start * k.size, size, buckets, found);
        for (int64_t i = 0; i + 1 < size; i += 2) {
            uint32_t first = found[i], second = found[i + 1];
            tallies[0][first]++;
            tallies[1][second]++;
        }
        tallies[0][found[size - 1]] += size % 2;
    }
    for (uint64_t bucket = 0; bucket <= buckets.last; bucket++)
        counts[bucket] = tallies[0][bucket] + tallies[1][bucket];
}

SPECIALISED void prefetch(const void *start, int64_t size)
{
    for (int64_t offset = 0; offset <= size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset, 1, 2);
}

SPECIALISED void flush(Kind k, FrItems buffers, uint64_t bucket, int64_t count, int64_t *next,
                       FrItems to)
{
    int64_t first = (int64_t)bucket * FR_BUFFERED_ITEMS, at = next[bucket];
    memcpy(to.keys + at * k.size, buffers.keys + first * k.size, (size_t)(count * k.size));
    if (k.has_order)
        memcpy(to.order + at, buffers.order + first, (size_t)count * sizeof *to.order);
    next[bucket] = at + count;
    prefetch(to.keys + next[bucket] * k.size, FR_BUFFERED_ITEMS * k.size);
    if (k.has_order)
        prefetch(to.order + next[bucket], FR_BUFFERED_ITEMS * sizeof *to.order);
}

/* Buffers turn stores all over memory into whole cache lines. */
SPECIALISED void distribute(Kind k, FrItems from, int64_t start, int64_t stop, FrBuckets buckets,
                            int64_t *next, FrItems buffers, FrItems to)
{
    uint32_t filled[FR_MOST_BUCKETS] = {0}, places[BATCH];
    for (; start < stop; start += BATCH) {
        int64_t count = batch_size(start, stop);
        find_buckets(k, from.keys + start * k.size, count, buckets, places);
        prefetch(from.keys + (start + count) * k.size, BATCH * k.size);
        for (int64_t i = 0; i < count; i++)
            places[i] = places[i] * FR_BUFFERED_ITEMS + filled[places[i]]++ % FR_BUFFERED_ITEMS;
        for (int64_t i = 0; i < count; i++) {
            uint32_t at = places[i];
            put(k, buffers, at, key_at(k, from.keys, start + i), position_at(k, from, start + i));
            if (at % FR_BUFFERED_ITEMS == FR_BUFFERED_ITEMS - 1)
                flush(k, buffers, at / FR_BUFFERED_ITEMS, FR_BUFFERED_ITEMS, next, to);
        }
    }
    for (uint64_t bucket = 0; bucket <= buckets.last; bucket++)
        flush(k, buffers, bucket, filled[bucket] % FR_BUFFERED_ITEMS, next, to);
}

SPECIALISED void insert_each(Kind k, FrItems from, int64_t count, FrItems to)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = key_at(k, from.keys, i), ordinal = ordinal_of(k, key);
        int64_t position = position_at(k, from, i), at = i;
        for (; at > 0 && ordinal_at(k, to.keys, at - 1) > ordinal; at--)
            put(k, to, at, key_at(k, to.keys, at - 1), position_at(k, to, at - 1));
        put(k, to, at, key, position);
    }
}

typedef struct {
    uint64_t low, mask;
    unsigned shift;
} Digit;

SPECIALISED uint64_t digit_of(Digit digit, uint64_t ordinal)
{
    return ((ordinal - digit.low) >> digit.shift) & digit.mask;
}

SPECIALISED void move_by_digit(Kind k, FrItems from, int64_t count, Digit digit, uint32_t *next,
                               FrItems to)
{
    uint32_t total = 0;
    for (uint64_t value = 0; value <= digit.mask; value++) {
        total += next[value];
        next[value] = total - next[value];
    }
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = key_at(k, from.keys, i);
        put(k, to, next[digit_of(digit, ordinal_of(k, key))]++, key, position_at(k, from, i));
    }
}

/* Sorts by the two highest digits in which the items differ, and gives those digits as one. */
SPECIALISED Digit sort_roughly(Kind k, FrItems from, int64_t count, FrOrdinals ordinals,
                               FrItems scratch, FrItems to)
{
    unsigned bits = fr_bit_length(ordinals.high - ordinals.low), width = (bits + 1) / 2;
    unsigned widest = fr_bit_length((uint64_t)count);
    widest = widest < DIGIT_BITS ? widest : DIGIT_BITS;
    width = width < widest ? width : widest;
    Digit lower = {ordinals.low, (1U << width) - 1, bits > 2 * width ? bits - 2 * width : 0};
    Digit upper = {lower.low, lower.mask, lower.shift + width};

    uint32_t counts[2][1 << DIGIT_BITS];
    for (int i = 0; i < 2; i++)
        memset(counts[i], 0, sizeof(uint32_t) << width);
    for (int64_t i = 0; i < count; i++) {
        uint64_t ordinal = ordinal_at(k, from.keys, i);
        counts[0][digit_of(lower, ordinal)]++;
        counts[1][digit_of(upper, ordinal)]++;
    }
    move_by_digit(k, from, count, lower, counts[0], scratch);
    move_by_digit(k, scratch, count, upper, counts[1], to);
    return (Digit){lower.low, UINT64_MAX, lower.shift};
}

SPECIALISED void sort(Kind k, FrItems from, int64_t count, const FrOrdinals *bounds,
                      FrItems scratch, FrItems to, const FrRadixLoops *loops)
{
    if (count <= INSERTED_SOONER) {
        insert_each(k, from, count, to);
        return;
    }
    Digit done =
        sort_roughly(k, from, count, bounds ? *bounds : range(k, from.keys, count), scratch, to);
    for (int64_t start = 0, stop = 1; done.shift > 0 && start < count; start = stop++) {
        uint64_t shared = digit_of(done, ordinal_at(k, to.keys, start));
        while (stop < count && digit_of(done, ordinal_at(k, to.keys, stop)) == shared)
            stop++;
        FrItems run = fr_items_from(to, start, k.size);
        if (stop - start > 1 && !loops->is_sorted(run.keys, stop - start, k.flip))
            loops->sort(run, stop - start, k.flip, NULL, scratch, run);
    }
}

#define KIND(...) ((Kind){__VA_ARGS__, flip})

#define DEFINE_MOVES(name, reads, ...) \
    static const FrRadixLoops name; \
    static void name##_distribute(FrItems from, int64_t start, int64_t stop, uint64_t flip, \
                                  FrBuckets buckets, int64_t *next, FrItems buffers, FrItems to) \
    { \
        distribute(KIND(__VA_ARGS__), from, start, stop, buckets, next, buffers, to); \
    } \
    static void name##_sort(FrItems from, int64_t count, uint64_t flip, const FrOrdinals *bounds, \
                            FrItems scratch, FrItems to) \
    { \
        sort(KIND(__VA_ARGS__), from, count, bounds, scratch, to, &(name)); \
    } \
    static const FrRadixLoops name = {reads##_range, reads##_is_sorted, reads##_count, \
                                      name##_distribute, name##_sort};

#define DEFINE_LOOPS(name, ...) \
    static FrOrdinals name##_range(const char *keys, int64_t count, uint64_t flip) \
    { \
        return range(KIND(__VA_ARGS__, false), keys, count); \
    } \
    static bool name##_is_sorted(const char *keys, int64_t count, uint64_t flip) \
    { \
        return is_sorted(KIND(__VA_ARGS__, false), keys, count); \
    } \
    static void name##_count(const char *keys, int64_t count, uint64_t flip, FrBuckets buckets, \
                             int64_t *counts) \
    { \
        tally(KIND(__VA_ARGS__, false), keys, count, buckets, counts); \
    } \
    DEFINE_MOVES(name##_alone, name, __VA_ARGS__, false) \
    DEFINE_MOVES(name##_with_order, name, __VA_ARGS__, true)

DEFINE_LOOPS(int8, 1, false)
DEFINE_LOOPS(int16, 2, false)
DEFINE_LOOPS(int32, 4, false)
DEFINE_LOOPS(int64, 8, false)
DEFINE_LOOPS(float32, 4, true)
DEFINE_LOOPS(float64, 8, true)

const FrRadixLoops *fr_radix_loops(int64_t size, bool is_float, bool has_order)
{
    static const FrRadixLoops *const loops[][2] = {
        {&int8_alone, &int8_with_order},       {&int16_alone, &int16_with_order},
        {&int32_alone, &int32_with_order},     {&int64_alone, &int64_with_order},
        {&float32_alone, &float32_with_order}, {&float64_alone, &float64_with_order},
    };
    return loops[(size > 1) + (size > 2) + (size > 4) + (is_float ? 2 : 0)][has_order];
}
