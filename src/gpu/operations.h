/* What the files that infer residence share. */
#pragma once

#include "gpu/uploads.h"
#include "ir/loop_tree.h"

typedef struct {
    FrRef pointer;
    bool is_write;
    FrSpan span;
} FrTouch;

typedef struct {
    FrHostWork work;
    FR_VEC(FrTouch) accesses;
    const FrInst *call; /* the first thing in it that needs the host */
    bool is_on_device;
} FrOperation;

typedef struct {
    FrFunc *fn;
    FrArena *lasting, *scratch;
    const char *device;
    FrCfg cfg;
    FrLoopTree loops;
    FrMemories memories;
    FR_VEC(FrOperation *) operations;
    FrRefs scalars; /* loads, stores and calls in host code */
    FrDiag *error;
} FrResidence;

static inline FrMemory *fr_memory_at(const FrResidence *r, FrRef ref)
{
    return fr_memory_of(&r->memories, ref);
}

static inline bool fr_is_access(const FrInst *inst)
{
    return inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE || inst->op == FR_OP_ATOMIC;
}

static inline bool fr_is_call(const FrInst *inst)
{
    return inst->op == FR_OP_CALL || inst->op == FR_OP_CALL_C;
}

/* operations.c. Fills in `operations` and `scalars`. */
void fr_find_operations(FrResidence *r);

/* refusals.c. The first refusal goes in `error`. */
void fr_check_operation(FrResidence *r, const FrOperation *op);
void fr_check_merges(FrResidence *r);
void fr_refuse_host_call(FrResidence *r, const FrInst *call);
void fr_refuse_sequence(FrResidence *r, const FrInst *access);
