#include "base/map.h"

#include <string.h>

struct FrMapEntry {
    const void *key;
    uint32_t size, hash;
    FrMapValue value;
};
typedef struct FrMapEntry Entry;

static uint32_t hash_of(const char *key, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, key + at, size - at < 8 ? size - at : 8);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    /* Round floats differ only in their highest bits, which must reach the lowest. */
    return (uint32_t)(hash * 0x9e3779b97f4a7c15U >> 32);
}

static Entry *probe(const FrMap *map, const void *key, size_t size, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        Entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

static void grow(FrArena *arena, FrMap *map)
{
    uint32_t capacity = map->capacity ? map->capacity * 2 : 16;
    FrMap larger = {FR_NEW(arena, Entry, capacity), map->count, capacity};
    for (uint32_t i = 0; i < map->capacity; i++) {
        const Entry *entry = &map->entries[i];
        if (entry->key)
            *probe(&larger, entry->key, entry->size, entry->hash) = *entry;
    }
    *map = larger;
}

FrMapValue *fr_map_slot(FrArena *arena, FrMap *map, const void *key, size_t size)
{
    if (map->count * 2 >= map->capacity)
        grow(arena, map);
    uint32_t hash = hash_of(key, size);
    Entry *entry = probe(map, key, size, hash);
    if (!entry->key) {
        *entry = (Entry){fr_copy(arena, key, size), (uint32_t)size, hash, {0}};
        map->count++;
    }
    return &entry->value;
}

FrMapValue fr_map_get(const FrMap *map, const void *key, size_t size)
{
    return map->count ? probe(map, key, size, hash_of(key, size))->value : (FrMapValue){0};
}
