/* Sorts a function's owners and pointers into sets that may stand for the same memory. */
#pragma once

#include "gpu/residence.h"
#include "ir/cfg.h"

typedef struct FrMemory FrMemory;
struct FrMemory {
    FrMemory *merged_into;
    FrMemory *contents;          /* what the pointers that are stored in it lead to */
    const char *device_argument; /* a parameter that it comes from, or NULL */
    const char *host_argument;
    bool is_on_device;
    bool is_fixed_on_host; /* the function did not allocate it as an array */
    bool is_merged;        /* it has several roots, so nothing says which one to copy */
    bool is_stack;
    bool carries_partials; /* the list of a prange's reductions */
    bool is_used_by_host;
    uint8_t origins; /* for results.c */
};

typedef struct {
    const FrFunc *fn;
    FrArena *scratch;
    FrMemory **of; /* by ref */
    uint32_t count;
} FrMemories;

/* `fn` is a unit's entry. */
FrMemories fr_find_memories(const FrFunc *fn, const FrCfg *cfg, const FrArgumentPart *arguments,
                            FrArena *scratch);

/* NULL unless it is an owner or a pointer that is not null, and was there when they were found. */
FrMemory *fr_memory_of(const FrMemories *m, FrRef ref);
FrMemory *fr_contents_of(const FrMemory *memory); /* may be NULL */

/* For a pointer into an entry's arguments or results. */
int64_t fr_slot_at(const FrFunc *fn, FrRef pointer);
