/* Through how many blocks each value lives. LLVM's register allocator works for each of them. */
#pragma once

#include "ir/cfg.h"

typedef struct {
    const FrFunc *fn;
    const FrCfg *cfg;
    FrBlockIds *uses; /* by ref: the other blocks that use it; a phi does so in a predecessor */
    FrRef *visitor;   /* by block: the value that was last found to be live into it */
    FrBlockId *found;
} FrLives;

/* The entry for a parameter, and FR_NO_BLOCK for all else that floats. */
static inline FrBlockId fr_defining_block(const FrFunc *fn, FrRef ref)
{
    const FrInst *inst = fr_inst(fn, ref);
    return inst->op == FR_OP_PARAM ? 0 : inst->block;
}

FrLives fr_find_lives(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch);

/* Counts the blocks that the value is live into, up to `most`. Ask only once for each value. */
uint32_t fr_measure_life(FrLives *lives, FrRef ref, uint32_t most);
