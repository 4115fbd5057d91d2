/* A function's loops as the user sees them: how they nest, and where each was written. */
#pragma once

#include "ir/cfg.h"

typedef struct FrLoopNode FrLoopNode;
struct FrLoopNode {
    FrBlockId header;
    FrLoopNode *parent;     /* or NULL */
    FrLoopNode **innermost; /* the tree's */
    uint32_t nblocks;       /* that it covers */
    uint32_t depth;         /* 1 if it has no parent */
    uint32_t index;         /* in the tree's list */
    FrFlags flags;          /* of its back edges */
    FrSpan span;
    FrBlockIds stretch; /* of the CFG's order, from its header to its last block */
};

typedef struct {
    FR_VEC(FrLoopNode *) loops; /* each before those inside it */
    FrLoopNode **innermost;     /* by block, or NULL */
} FrLoopTree;

FrLoopTree fr_find_loop_tree(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch);

/* Is the block in the loop, or in one inside it? FR_NO_BLOCK is not, nor one newer than the tree.
 */
bool fr_is_in_loop(const FrLoopNode *loop, FrBlockId id);

static inline bool fr_is_made_in(const FrFunc *fn, const FrLoopNode *loop, FrRef ref)
{
    return fr_is_in_loop(loop, fr_inst(fn, ref)->block);
}

/* Does the block end with a branch that may leave the loop? */
bool fr_may_leave(const FrFunc *fn, const FrLoopNode *loop, FrBlockId id);
