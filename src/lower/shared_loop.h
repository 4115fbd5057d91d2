/* A prange loop, while it is decided whether threads can share it. */
#pragma once

#include "lower/carried.h"

typedef struct {
    FrArena *arena;
    const FrTyped *typed;
    const FrFunc *fn;
    FrBlockId header, top;
    FrRefs insts; /* of the body, in order */
    FrLoopPlan plan;
} FrSharedLoop;

/* carried.c */

bool fr_is_in_iteration(const FrSharedLoop *loop, FrBlockId block);
/* Records why the loop must run on one thread, and gives false. */
bool fr_obstruct(FrSharedLoop *loop, FrSpan where, const char *obstacle);
bool fr_has_marked_operand(const FrInst *inst, const bool *marks);
/* Marks whatever in the body is computed from a marked value. */
void fr_spread_marks(const FrSharedLoop *loop, bool *marks);
/* The value itself, behind any assignments to variables. */
FrRef fr_origin_of(const FrFunc *fn, FrRef ref);

/* races.c */

bool fr_find_races(FrSharedLoop *loop, FrRef cursor);
