/* What a sink evaluates. */
#pragma once

#include "ir/builder.h"

typedef struct {
    const FrType *type;
    FrRef owner, data;
    const FrRef *shape, *strides;
} FrView;

enum { FR_CALL_COST = 24 };

typedef struct {
    FrRefs nodes; /* each VIEW, IOTA and MAP once, after its operands */
    uint32_t nviews;
    uint32_t cost; /* of the bodies for one item, roughly in simple instructions */
    bool may_raise;
    bool touches_memory; /* some body does */
    bool reads_anything; /* such a body is handed an array or a list whole */
} FrStream;

static inline bool fr_is_stream(const FrInst *inst)
{
    return inst->op == FR_OP_VIEW || inst->op == FR_OP_IOTA || inst->op == FR_OP_MAP ||
           inst->op == FR_OP_SELECTED || inst->op == FR_OP_ALSO;
}

static inline bool fr_is_sink(const FrInst *inst)
{
    return fr_op_info[inst->op].effects & FR_AS_BODY;
}

static inline bool fr_has_body(const FrInst *inst)
{
    return inst->op == FR_OP_MAP || (fr_is_sink(inst) && inst->op != FR_OP_FILL);
}

/* The operand that a sink, or a LEND, reads. */
static inline FrRef fr_sink_input(const FrInst *sink)
{
    return sink->args[sink->op == FR_OP_FILL ? 1 : 0];
}

FrView fr_view_of_parts(const FrType *array, const FrRef *parts);
FrView fr_view(const FrFunc *fn, FrRef view);

/* Counts a sink's own body with those of its stream. */
FrStream fr_sink_stream(const FrFunc *fn, const FrInst *sink, FrArena *scratch);

typedef struct {
    const FrRef *shape;
    uint32_t rank;
} FrSpace;

FrSpace fr_sink_space(const FrFunc *fn, const FrInst *sink);

/* The VIEWs that it writes. */
FrRefs fr_sink_outputs(const FrFunc *fn, const FrInst *sink);
/* Of a FOLD or a SCAN: a bit for each axis that it works along. */
uint64_t fr_sink_axes(const FrFunc *fn, const FrInst *sink);
/* Whether its loops take the space's first axis innermost. */
bool fr_is_reversed(const FrFunc *fn, const FrInst *sink);

/* Whether its data is an OFFSET from its owner, which is an ALLOCATE. */
bool fr_starts_allocation(const FrFunc *fn, FrView view);
/* Begins a body for an operation of `fn`. It has no parameters yet. */
FrBuilder fr_new_body(const FrFunc *fn, FrSpan span);

/* Gives what is to stand for a node. `copy` has the rewritten operands, and is in no block. */
typedef FrRef FrNodeRewriter(const void *context, FrRef node, FrInst copy);
/* Asks once for each node, after its operands. The old stream stays, since others may share it. */
FrRef fr_rewrite_stream(const FrFunc *fn, FrRef stream, FrNodeRewriter *rewrite,
                        const void *context, FrArena *scratch);
