/* A function's error paths. Failures that hold the same owners share the code that releases them.
 */
#pragma once

#include "ir/builder.h"

/* A block whose phi takes a fault. It releases `owner` and goes on to the rest of its chain. */
typedef struct FrCleanup {
    FrBlockId block;
    FrRef owner;
    FrRefs faults;          /* by predecessor */
    struct FrCleanup *rest; /* NULL in the block that returns */
} FrCleanup;

typedef struct {
    uint32_t end;   /* roughly how far through the function it is last used */
    uint32_t place; /* in the latest long chain, from 1; or 0 */
    bool is_held, is_changed;
} FrOwnerState;

/* Starts zeroed but for the first two, and the third if it is to release anything. */
typedef struct {
    FrUnit *unit;
    FrArena *scratch;
    FrOwnerState *owners;       /* by ref */
    FR_VEC(FrCleanup *) latest; /* the last long chain, from its end */
    FrRefs changed;             /* taken or let go since then */
    FrMap chains, sites;
    FR_VEC(FrCleanup *) cleanups; /* each after its rest */
    FrRef record;                 /* stack slots for a fault's values */
} FrFailures;

/* A block without a terminator that is reached on failure, and the fault there. */
typedef struct {
    FrBlockId block;
    FrRef fault;
} FrFailure;

static inline bool fr_can_fail(const FrInst *inst)
{
    return inst->op == FR_OP_CHECK || inst->op == FR_OP_PROPAGATE || inst->op == FR_OP_ALLOCATE;
}

/* Puts an instruction that can fail in its explicit form. Building goes on where it did not. */
FrFailure fr_branch_off(FrFailures *f, FrBuilder *b, FrRef ref);

/* Appends an ALLOCATE as a call, which may give null. */
void fr_call_allocator(FrBuilder *b, FrRef ref);

/* For each change to `held` below, so that a long chain costs only as much as has changed. */
void fr_note_held(FrFailures *f, FrRef owner, bool is_held);

/* These branch off to release `held` and return the fault. Building goes on where nothing failed;
 * b->block is FR_NO_BLOCK if there is no such place. `inst` is a CHECK or a PROPAGATE. */
void fr_lower_failure(FrFailures *f, FrBuilder *b, const FrInst *inst, const FrRefs *held);
void fr_fail_if_null(FrFailures *f, FrBuilder *b, FrRef allocated, const FrRefs *held);

void fr_finish_failures(FrFailures *f, FrFunc *fn);
