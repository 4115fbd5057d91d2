/* Plain counted loops, for the passes that reorder their loads and stores. */
#pragma once

#include "opt/alias.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

/* A loop is plain if an int64 counts its iterations in steps of 1, only the test of that in its
 * header leaves it, and it holds nothing but arithmetic, loads, stores, checks and plain loops. */
typedef struct FrCounted {
    const FrLoopNode *node;
    struct FrCounted *parent; /* or NULL */
    struct FrCounted *inner;  /* one of those just inside it, or NULL */
    bool is_plain;
    bool counts; /* as a plain loop does, but it may hold anything and have other ways out */
    /* These are known of a loop that counts. */
    FrCounter counter;
    FrRef first;    /* of the counter's phi */
    FrRef origin;   /* what the test adds the phi to or takes it from, or 0 */
    uint32_t entry; /* among the header's two predecessors */
    FrBlockId latch;
    /* The rest is known only of a plain loop. Lists include what is in inner loops. */
    bool has_checks;
    FrBlockIds blocks; /* in dominator order */
    FrRefs accesses;
    uint32_t size;
} FrCounted;

/* It knows nothing of the blocks and instructions that are added later. */
typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    FrLoopTree tree;
    FrAliases aliases;
    FrCounted *loops; /* by the node's index */
    uint32_t nblocks;
} FrNests;

/* Fills in the rest from `fn` and `scratch`. False if there is no loop. */
bool fr_analyse_nests(FrNests *n);

typedef bool FrLoopChange(FrNests *n, const FrCounted *loop);

/* Offers each of the user's plain loops once, outer ones first, and analyses the function again
 * whenever `change` says that it did. Says whether it ever did. */
bool fr_change_loops(FrFunc *fn, FrArena *scratch, FrLoopChange *change);
/* The same for all that count. */
bool fr_change_counted_loops(FrFunc *fn, FrArena *scratch, FrLoopChange *change);

bool fr_loop_defines(const FrNests *n, const FrCounted *loop, FrRef ref);
/* The plain loop whose iterations this phi counts, if the block is in its body; otherwise NULL. */
const FrCounted *fr_counted_by(const FrNests *n, FrRef phi, FrBlockId user);

/* Is it an innermost loop that is so short and light that it needs no poll? */
bool fr_is_one_pass(const FrNests *n, const FrCounted *loop);

/* See fr_can_hoist. */
bool fr_is_invariant(const FrNests *n, const FrCounted *loop, FrRef ref);
/* Works out an invariant value in the builder's block. */
FrRef fr_hoist(const FrNests *n, const FrCounted *loop, FrBuilder *b, FrRef ref);
/* The same for any value. `values`, by ref, gives the phis that it comes of and keeps each copy. */
FrRef fr_copy_value(const FrNests *n, const FrCounted *loop, FrBuilder *b, FrRef *values,
                    FrRef ref);
/* How often `loop` goes round, or 2^62 - 1 if more. Its ends must be invariant in `around`. */
FrRef fr_emit_trips(const FrNests *n, const FrCounted *loop, const FrCounted *around, FrBuilder *b);
bool fr_has_invariant_ends(const FrNests *n, const FrCounted *loop, const FrCounted *around);

/* Builds on an edge, in a new block. Whichever block is then given to fr_close_block goes on to
 * the edge's target. */
FrOpenBlock fr_open_edge(FrBuilder *b, FrBlockId from, FrBlockId to);
FrOpenBlock fr_open_entry(FrBuilder *b, const FrCounted *loop);
FrOpenBlock fr_open_exit(FrBuilder *b, const FrCounted *loop);
/* Goes on in the header of a loop around this one, which has a phi for each of this one's. */
FrBlockId fr_begin_strips(FrBuilder *b, const FrCounted *loop);
/* Stops the counter's phi at `end`. Building goes on where it has done so short of `last`. */
void fr_end_strip(FrBuilder *b, const FrCounted *loop, FrRef end, FrRef last);
void fr_repeat_strips(FrBuilder *b, FrBlockId header, FrFlags flags);
/* The counter's phi when the loop is over. Its distance from the first fits an int64. */
FrRef fr_emit_last_count(const FrNests *n, const FrCounted *loop, FrBuilder *b);

/* Moves the test of a `while` loop that counts to its header, and says whether it could. */
bool fr_test_at_top(const FrNests *n, const FrCounted *loop);

/* Unless `condition` holds, a copy of the loop as it is now runs in its place, and is left scalar.
 * Takes the builder and the open block of fr_open_entry, and closes that. */
void fr_keep_fallback(const FrNests *n, const FrCounted *loop, FrBuilder *b,
                      const FrOpenBlock *entry, FrRef condition);
