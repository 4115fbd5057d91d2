/* Which owners may stand for the same memory. */
#pragma once

#include "ir/cfg.h"

/* It describes the function as it was, and stays true while instructions are only taken away. */
typedef struct {
    const FrFunc *fn;
    const FrCfg *cfg;
    uint32_t nrefs;      /* that it knows of */
    uint64_t *roots;     /* by ref: a set of allocations, several of which may share a bit */
    uint64_t escaped;    /* those that memory or a callee may know of */
    uint32_t *time;      /* by ref: rises through a block */
    FrBlockId *block;    /* by ref */
    FrRef *first_writer; /* by ALLOCATE: what next writes to any memory in its block */
} FrAliases;

FrAliases fr_analyse_aliases(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch);

/* Whether `first` has run whenever `second` runs. */
bool fr_precedes(const FrAliases *a, FrRef first, FrRef second);

bool fr_may_alias(const FrAliases *a, FrRef x, FrRef y);

/* Whether the owner was allocated for this writer, so that nothing else can have a copy of it. */
bool fr_is_fresh(const FrAliases *a, FrRef owner, FrRef writer);
