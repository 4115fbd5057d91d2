/* Two forms of one loop, chosen as it runs: one keeps its branches, and one is to select. */
#pragma once

#include "loops/counted.h"

typedef struct {
    FrBlockId branching, selecting; /* the headers */
    FrRef history;                  /* a stack slot */
} FrLoopForms;

/* Which loop to copy for a branch in this one: itself, the one around it, or NULL. */
const FrCounted *fr_loop_to_adapt(const FrNests *n, const FrCounted *loop);
FrLoopForms fr_make_forms(const FrNests *n, const FrCounted *loop);

/* A trace holds, as its last operand, an int64 that tells which way the selecting form would have
 * branched. It stands for nothing else until it is expanded, so it may be moved or dropped. */
void fr_emit_trace(FrBuilder *b, const FrLoopForms *forms, FrRef way);
bool fr_is_trace(const FrInst *inst);
/* Makes each trace add its way to the history. */
void fr_expand_traces(FrFunc *fn);
