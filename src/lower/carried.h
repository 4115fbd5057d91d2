/* Whether threads can share a prange loop. */
#pragma once

#include "lower/typed.h"

typedef enum {
    FR_SUM,
    FR_PRODUCT,
    FR_LEAST,
    FR_GREATEST,
    FR_ALL_BITS,
    FR_ANY_BITS,
    FR_ODD_BITS
} FrFolding;

typedef struct {
    FrRef phi;
    FrFolding folding;
    bool is_in_place; /* of an array that other names may see */
} FrReduction;

typedef struct {
    FR_VEC(FrReduction) reductions;
    const char *obstacle; /* why it must run on one thread, or NULL */
    FrSpan where;
    FrBlockId landing; /* one that stands for all that lead to a handler around the loop, or 0 */
} FrLoopPlan;

FrLoopPlan fr_plan_loop(FrArena *arena, const FrTyped *typed, FrBlockId header, FrRef cursor);
