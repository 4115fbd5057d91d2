/* The layout of one file of the cache: a header, a label and the code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its last character is the version of the layout. */
#define FR_ENTRY_MAGIC "FERRULE1"

typedef struct {
    uint8_t bytes[32];
} FrDigest;

typedef struct {
    char magic[8];
    FrDigest checksum; /* of the key, the label and the code */
    uint32_t label_size, code_size;
} FrEntryHeader;

typedef struct {
    FrDigest checksum;
    const char *label, *code; /* neither ends with NUL */
    uint32_t label_size, code_size;
} FrCacheEntry;

/* Points `entry` into any bytes that have the layout. The caller compares the checksum. */
bool fr_read_entry(const char *bytes, size_t size, FrCacheEntry *entry);
