/* Copies code from one function into another, folding on the way. */
#pragma once

#include "opt/rewrite.h"

typedef struct {
    FrBlockId block;    /* in the copy, left without a terminator */
    const FrInst *last; /* the original's RETURN or JOIN */
} FrExit;

typedef struct {
    const FrFunc *from;
    FrBuilder *to;
    FrRef *values; /* by the original's ref; the caller gives parameters and what lies outside */
    FrBlockId *blocks; /* by the original's; made when needed, unless the caller gives room */
    FR_VEC(FrExit) exits;
} FrCloner;

/* Copies `region`, which is in dominator order, starting in the builder's block. An instruction
 * that already has a value is left out. */
void fr_clone_blocks(FrCloner *c, const FrBlockIds *region, FrArena *scratch);

/* Runs the callee's code in place of a call, and goes on building after it. `results` has room for
 * the parts of `result`. */
void fr_inline(FrBuilder *b, const FrFunc *callee, const FrRef *args, const FrType *result,
               FrRef *results, FrArena *scratch);
