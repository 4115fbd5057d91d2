/* What is known of how often a loop goes round. */
#pragma once

#include "ir/loop_tree.h"

/* A loop that goes on while an int64 that moves by a constant step has not passed a bound. */
typedef struct {
    FrBlockId test;
    FrRef comparison; /* LT or LE */
    FrRef phi;
    FrRef moving; /* the phi, or its sum with or difference from something invariant */
    FrRef bound;
    bool rises;
    bool tests_last; /* `test` leads straight back to the header; otherwise it is the header */
} FrCounter;

bool fr_find_counter(const FrFunc *fn, const FrLoopNode *loop, FrCounter *counter);

/* An upper bound if the counter's ends are constants; otherwise INT64_MAX. */
int64_t fr_most_trips(const FrFunc *fn, const FrLoopNode *loop, const FrCounter *counter);

enum { FR_MOST_DWINDLING_TRIPS = 65 };

/* Does it end once it has used up the bits of an integer? It may add constants to the function. */
bool fr_dwindles(FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop);

/* Does it count over an extent, or touch a new item of memory in every iteration? `counter` may be
 * NULL. */
bool fr_is_bounded_by_memory(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop,
                             const FrCounter *counter);

/* Is it the same in all iterations, and can it be worked out before the loop? */
bool fr_can_hoist(const FrFunc *fn, const FrLoopNode *loop, FrRef ref);

/* The position among the header's predecessors of the only one outside the loop, or -1. */
int fr_only_entry(const FrFunc *fn, const FrLoopNode *loop);

/* The last block that every iteration passes. */
FrBlockId fr_above_latches(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop);
