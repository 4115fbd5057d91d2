/* Intervals of integers and bools. */
#pragma once

#include "ir/ir.h"

/* Holds both int64 and uint64 by value. */
__extension__ typedef __int128 FrWide __attribute__((aligned(8)));

typedef struct {
    FrWide low, high;
    /* Made by adding and multiplying values that are not negative. It is negative only after an
     * overflow, where Python's exact result would be out of any array's bounds. */
    bool counts;
} FrInterval;

FrInterval fr_whole_interval(const FrType *type);
bool fr_fits(FrInterval x, const FrType *type);
FrInterval fr_hull(FrInterval x, FrInterval y);
/* The part of x in [low, high]. If there is none the code is dead, and gets the nearer bound. */
FrInterval fr_narrow(FrInterval x, FrWide low, FrWide high);
/* Takes each bound that grew on to one of a few stops, so that loops settle. */
FrInterval fr_widen(FrInterval old, FrInterval grown, const FrType *type);

/* ADD, SUB or MUL without wrapping. */
FrInterval fr_exact_interval(FrOp op, FrInterval x, FrInterval y);
/* Of an integral result, given those of the operands by ref. */
FrInterval fr_interval_of(const FrFunc *fn, const FrInst *inst, const FrInterval *known);
