/* Lowering the control flow of one typed function into the builder. */
#pragma once

#include "lower/lowering.h"

/* Inlines the function, and goes on building after it. */
FrValue fr_lower_body(FrLowering *l, FrTyped *typed, const FrValue *args);
/* The same, but a generator's statements are run in place of making one. */
FrValue fr_lower_statements(FrLowering *l, FrTyped *typed, const FrValue *args);

/* The rest is shared with prange.c. Blocks and refs are those of the typed function. */
typedef struct {
    FrLowering *l;
    const FrTyped *typed;
    FrValue *values;    /* by ref */
    FrValue *pulled;    /* by the ref of a loop's cursor: its generator's item */
    FrBlockId *targets; /* by block: where it begins in the output, or 0 */
    bool *is_lowered;   /* by block */
    FrBlockId exit;
    FrValue result;
    FrBlockId outer_handler; /* of the prange loop that is being lowered, or 0 */
} FrBody;

static inline bool fr_is_live_edge(const FrTyped *typed, FrBlockId from, FrBlockId to)
{
    const FrBlock *block = fr_block(typed->fn, from);
    return typed->live_edges[from] & (block->succs[0] == to ? 1 : 2);
}

/* Makes the block and its phis, unless they exist. */
FrBlockId fr_target_of(FrBody *body, FrBlockId block);
/* Ends the current block with a jump that stands for this edge. */
void fr_take_edge(FrBody *body, FrBlockId from, FrBlockId to);
/* Lowers the blocks that `top` dominates, and that are not lowered yet. */
void fr_lower_dominated(FrBody *body, FrBlockId top);

/* If this edge enters a prange loop that threads can share, lowers the loop and gives true. */
bool fr_lower_prange(FrBody *body, FrBlockId from, FrBlockId header);
