#include "runtime/keys.h"

#include <math.h>
#include <string.h>

enum { HASH_OF_INFINITY = 314159, IMAGINARY_WEIGHT = 1000003, FRACTION_BITS = 52 };
#define HASH_OF_NONE 0xfca86420

typedef struct {
    const char *code;
    const FrSlot *slot;
    int64_t of_nan;
} Reader;

/* A float is an integer times a power of two, and doubling modulo the prime is a rotation. */
static int64_t hash_float(double value, int64_t of_nan)
{
    if (!isfinite(value))
        return isnan(value) ? of_nan : fr_signed_hash(HASH_OF_INFINITY, value < 0);
    uint64_t bits = (FrSlot){.f64 = fabs(value)}.u64, one = (uint64_t)1 << FRACTION_BITS;
    unsigned biased = (unsigned)(bits >> FRACTION_BITS);
    uint64_t whole = biased ? (bits & (one - 1)) | one : bits << 1;
    unsigned turn = (biased + 18 * FR_HASH_BITS - (1023 + FRACTION_BITS)) % FR_HASH_BITS;
    uint64_t size = ((whole << turn) & FR_HASH_PRIME) | whole >> (FR_HASH_BITS - turn);
    return fr_signed_hash(size, value < 0);
}

static int64_t hash_string(const uint32_t *points, int64_t length)
{
    uint64_t state = FR_FIRST_STATE + (uint64_t)length;
    int64_t i = 0;
    for (; i + 2 <= length; i += 2)
        state = fr_stir(state, points[i] | (uint64_t)points[i + 1] << 32);
    if (i < length)
        state = fr_stir(state, points[i]);
    return fr_signed_hash((state ^ state >> 32) >> 1, false);
}

static int64_t hash_next(Reader *r);

static int64_t hash_tuple(Reader *r)
{
    uint64_t state = FR_FIRST_STATE, count = 0;
    for (; *r->code != FR_KEY_CLOSE; count++) {
        bool is_int = *r->code == FR_KEY_SIGNED; /* the commonest item needs no call */
        r->code += is_int;
        state = fr_stir(state, (uint64_t)(is_int ? fr_hash_int(r->slot++->i64) : hash_next(r)));
    }
    r->code++;
    return fr_end_tuple_hash(state, count);
}

static int64_t hash_next(Reader *r)
{
    char code = *r->code++;
    const FrSlot *slot = r->slot;
    r->slot += fr_slots_of_code(code);
    switch (code) {
    case FR_KEY_SIGNED:
        return fr_hash_int(slot->i64);
    case FR_KEY_UNSIGNED:
        return (int64_t)(slot->u64 % FR_HASH_PRIME);
    case FR_KEY_TICKS:
        return slot->i64 == INT64_MIN ? r->of_nan : fr_hash_int(slot->i64);
    case FR_KEY_FLOAT32:
        return hash_float(slot->f32, r->of_nan);
    case FR_KEY_FLOAT64:
        return hash_float(slot->f64, r->of_nan);
    case FR_KEY_COMPLEX: {
        uint64_t real = (uint64_t)hash_next(r);
        return fr_signed_hash(real + IMAGINARY_WEIGHT * (uint64_t)hash_next(r), false);
    }
    case FR_KEY_STRING:
        return hash_string(slot[1].pointer, slot[2].i64);
    case FR_KEY_OPEN:
        return hash_tuple(r);
    default:
        return HASH_OF_NONE;
    }
}

int64_t fr_hash_key(const char *layout, const FrSlot *key, int64_t of_nan)
{
    return hash_next(&(Reader){layout, key, of_nan});
}

int64_t fr_rt_hash(const char *layout, const FrSlot *key)
{
    return fr_hash_key(layout, key, 0);
}

static bool items_equal(char code, const FrSlot *a, const FrSlot *b)
{
    switch (code) {
    case FR_KEY_SIGNED:
    case FR_KEY_UNSIGNED:
        return a->i64 == b->i64;
    case FR_KEY_TICKS:
        return a->i64 == b->i64 && a->i64 != INT64_MIN;
    case FR_KEY_FLOAT32:
        return a->f32 == b->f32;
    case FR_KEY_FLOAT64:
        return a->f64 == b->f64;
    case FR_KEY_STRING:
        return a[2].i64 == b[2].i64 && (a[2].i64 == 0 || memcmp(a[1].pointer, b[1].pointer,
                                                                a[2].u64 * sizeof(uint32_t)) == 0);
    default:
        return true;
    }
}

bool fr_keys_equal(const char *layout, const FrSlot *a, const FrSlot *b)
{
    for (int64_t at = 0; *layout != FR_KEY_END; at += fr_slots_of_code(*layout++))
        if (!items_equal(*layout, a + at, b + at))
            return false;
    return true;
}
