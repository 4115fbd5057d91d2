/* Hashing and comparing the keys of a table, as its layout describes them. */
#pragma once

#include "runtime/table.h"

/* Python hashes a number as its value modulo this prime, so that equal numbers hash alike. */
enum { FR_HASH_BITS = 61 };
#define FR_HASH_PRIME (((uint64_t)1 << FR_HASH_BITS) - 1)

static inline int64_t fr_signed_hash(uint64_t size, bool is_negative)
{
    int64_t hash = is_negative ? -(int64_t)size : (int64_t)size;
    return hash == -1 ? -2 : hash;
}

static inline int64_t fr_hash_int(int64_t value)
{
    if (__builtin_expect((uint64_t)value < FR_HASH_PRIME, 1))
        return value;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return fr_signed_hash(size % FR_HASH_PRIME, value < 0);
}

/* Python stirs the hashes of a tuple's items together as xxHash does. */
#define FR_FIRST_STATE 2870177450012600261U

static inline uint64_t fr_stir(uint64_t state, uint64_t word)
{
    state += word * 14029467366897019727U;
    return (state << 31 | state >> 33) * 11400714785074694791U;
}

static inline int64_t fr_end_tuple_hash(uint64_t state, uint64_t count)
{
    state += count ^ FR_FIRST_STATE ^ 3527539U;
    return state == UINT64_MAX ? 1546275796 : (int64_t)state;
}

/* A NaN or a NaT equals nothing, so its hash may be any: it is `of_nan`. */
int64_t fr_hash_key(const char *layout, const FrSlot *key, int64_t of_nan);
bool fr_keys_equal(const char *layout, const FrSlot *a, const FrSlot *b);

/* How many slots belong to the code itself. */
static inline int64_t fr_slots_of_code(char code)
{
    switch (code) {
    case FR_KEY_STRING:
        return 3;
    case FR_KEY_COMPLEX:
    case FR_KEY_NONE:
    case FR_KEY_OPEN:
    case FR_KEY_CLOSE:
    case FR_KEY_END:
        return 0;
    default:
        return 1;
    }
}
