/* Entries in a folder that only its owner can change. No failure here is an error: the code is then
 * compiled as if there were no cache. */
#pragma once

#include "cache/entry.h"

/* Where one specialisation's code is kept. */
typedef struct FrCache {
    const char *folder;
    uint64_t limit;      /* on the folder's bytes */
    const char *label;   /* for people */
    const char *context; /* versions and options, which go into each key */
    uint32_t hits, misses;
} FrCache;

/* Gives the memory that `entry` points into, to be freed, or NULL if there is no sound entry. */
void *fr_load_entry(const char *path, FrDigest key, bool marks_as_used, FrCacheEntry *entry);
void fr_store_entry(const FrCache *cache, FrDigest key, const char *code, size_t size);

/* Why nothing can be stored in a folder that exists, or NULL. */
const char *fr_cache_problem(const char *path);
