/* A hash map from byte strings to words, in an arena. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"

typedef union {
    void *pointer;
    const void *constant;
    uint64_t number;
} FrMapValue;

typedef struct {
    struct FrMapEntry *entries;
    uint32_t count, capacity;
} FrMap;

/* The key's value, added as zero if it is new; valid until the next call. The key is copied, and
 * must hold no uninitialised padding. */
FrMapValue *fr_map_slot(FrArena *arena, FrMap *map, const void *key, size_t size);

/* Zero if the key is absent. */
FrMapValue fr_map_get(const FrMap *map, const void *key, size_t size);
