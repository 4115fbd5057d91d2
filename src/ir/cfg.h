/* Facts about a function's control flow. They are stale once an edge changes. */
#pragma once

#include "ir/ir.h"

typedef struct {
    FrBlockIds order;   /* reachable blocks in reverse postorder */
    uint32_t *position; /* in `order`, or FR_NO_BLOCK */
    FrBlockId *idom;
    uint32_t *enter, *leave; /* times in a walk of the dominator tree */
} FrCfg;

/* What can be reached from `start`, in reverse postorder. */
FrBlockIds fr_blocks_from(const FrFunc *fn, FrBlockId start, FrArena *scratch);

FrCfg fr_analyse_cfg(const FrFunc *fn, FrArena *scratch);

static inline bool fr_is_reachable(const FrCfg *cfg, FrBlockId block)
{
    return cfg->position[block] != FR_NO_BLOCK;
}

/* For reachable blocks. A block dominates itself. */
static inline bool fr_dominates(const FrCfg *cfg, FrBlockId a, FrBlockId b)
{
    return cfg->enter[a] <= cfg->enter[b] && cfg->leave[b] <= cfg->leave[a];
}

/* For each block, whether it is in the natural loop of `header`. */
bool *fr_loop_blocks(const FrFunc *fn, const FrCfg *cfg, FrBlockId header, FrArena *scratch);
