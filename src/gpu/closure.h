/* Bodies are built in the function around them, where they may use any of its values, and are then
 * cut out with what they capture. */
#pragma once

#include "ir/levels.h"

typedef struct {
    FrBuilder *b;
    FrBlockId outside, entry;
    FrRefs params; /* any value may be listed, even an instruction of the body */
} FrOpenClosure;

/* Building goes on in a body that takes int64 indices, and then the parts of `item`. */
FrOpenClosure fr_open_closure(FrBuilder *b, uint32_t nindices, const FrType *item);
/* Building goes on outside. A value that comes from a FETCH is worked out again in the body, so
 * that the host need not read it. */
FrClosure fr_cut_closure(FrOpenClosure *body, const char *name, const FrRef *results,
                         uint32_t nresults, FrArena *scratch);

/* Runs it in place on indices, then `item`'s parts if it is given. Gives the parts of `result`. */
typedef struct {
    const FrRef *indices;
    uint32_t nindices;
    const FrRef *item;
} FrBodyArguments;

FrRef *fr_run_closure(FrBuilder *b, const FrClosure *closure, FrBodyArguments arguments,
                      const FrType *result, FrArena *scratch);

/* Works out a value of the closure outside it, or gives 0 if it needs more than the captures. */
FrRef fr_lift(FrBuilder *b, const FrClosure *closure, FrRef ref, FrArena *scratch);

/* The same for the most that a count of items can be. */
FrRef fr_lift_bound(FrBuilder *b, const FrClosure *closure, FrRef count, FrArena *scratch);

/* By ref. */
bool *fr_find_used(const FrFunc *fn, FrArena *scratch);
/* Has no effect, and may be worked out anywhere that its operands are known. */
bool fr_is_movable(const FrInst *inst);
