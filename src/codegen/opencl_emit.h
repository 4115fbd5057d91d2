/* What the files of the OpenCL C emitter share. Each value is a variable named for its ref, and
 * each block a label. */
#pragma once

#include "codegen/opencl.h"
#include "ir/cfg.h"

typedef enum {
    FR_NO_SPACE, /* not a pointer, or null */
    FR_GLOBAL,   /* constant data too: it may be large, and mix with arguments */
    FR_LOCAL,
    FR_PRIVATE,
} FrClSpace;

typedef struct {
    const FrFunc *fn;
    FrCfg cfg;
    const FrDeviceFacts *device;
    FrArena *scratch, *lasting;
    FrOpenClKernel *made;
    FrText body;
    const FrInst *inst; /* being emitted */
    const char *problem;

    FrClSpace *spaces; /* by ref */
    bool *is_used;     /* by ref */
    bool uses_float64, uses_atomics64, counts_votes;
    bool takes_turns;  /* see opencl_barriers.c */
    bool *has_barrier; /* by block */
    FR_VEC(const char *) resumptions;
} FrClEmitter;

#define FR_CL_TEXT(e, ...) fr_format((e)->scratch, __VA_ARGS__)
#define FR_CL_LINE(e, format, ...) \
    fr_append((e)->scratch, &(e)->body, "    " format "\n", __VA_ARGS__)

/* opencl.c. Keeps the first thing that the kernel needs and the device lacks. */
void fr_cl_refuse(FrClEmitter *e, const char *need);

/* opencl_values.c. An expression may stand on the right of an assignment; a value, anywhere. */
const char *fr_cl_type(FrClEmitter *e, const FrType *type);
const char *fr_cl_unsigned(const FrType *type);
const char *fr_cl_value(FrClEmitter *e, FrRef ref);
const char *fr_cl_operand(FrClEmitter *e, uint32_t index);
/* NULL if e->inst is not arithmetic. */
const char *fr_cl_arithmetic(FrClEmitter *e);

/* opencl_memory.c */
void fr_cl_infer_spaces(FrClEmitter *e);
const char *fr_cl_type_of(FrClEmitter *e, FrRef ref);
const char *fr_cl_load(FrClEmitter *e);
void fr_cl_store(FrClEmitter *e, FrClSpace space, const char *pointer, FrRef value, FrFlags flags);
void fr_cl_atomic(FrClEmitter *e, FrRef result);

/* opencl_barriers.c */
void fr_cl_plan_barriers(FrClEmitter *e);
const char *fr_cl_goto(FrClEmitter *e, FrBlockId from, FrBlockId to);
void fr_cl_barrier(FrClEmitter *e, FrRef result);
const char *fr_cl_exit(const FrClEmitter *e);
/* Appends the body, with what its barriers need around it. */
void fr_cl_append_body(FrClEmitter *e, FrText *text);
