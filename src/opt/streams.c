#include "opt/streams.h"

enum { DIVISION_COST = 8 };

FrView fr_view_of_parts(const FrType *array, const FrRef *parts)
{
    return (FrView){array, parts[0], parts[1], parts + 2, parts + 2 + array->ndim};
}

FrView fr_view(const FrFunc *fn, FrRef view)
{
    return fr_view_of_parts(fr_inst(fn, view)->imm.type, fr_inst(fn, view)->args);
}

static uint32_t cost_of_math(FrMath function)
{
    switch (function) {
    case FR_MATH_FABS:
    case FR_MATH_COPYSIGN:
    case FR_MATH_FMA:
    case FR_MATH_FMIN:
    case FR_MATH_FMAX:
    case FR_MATH_MINIMUM:
    case FR_MATH_MAXIMUM:
        return 1;
    case FR_MATH_SQRT:
        return DIVISION_COST;
    default:
        return FR_CALL_COST;
    }
}

static uint32_t cost_of(const FrInst *inst)
{
    switch (inst->op) {
    case FR_OP_RETURN:
        return 0;
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return DIVISION_COST;
    case FR_OP_MATH:
        return cost_of_math((FrMath)inst->imm.i);
    case FR_OP_BRANCH: /* perhaps a loop */
        return FR_CALL_COST;
    default:
        return fr_op_info[inst->op].effects & (FR_READS | FR_WRITES) ? FR_CALL_COST : 1;
    }
}

static void add_body(FrStream *stream, const FrFunc *body)
{
    unsigned effects = 0;
    FR_EACH (block, body->blocks) {
        FR_EACH (ref, (*block)->insts) {
            effects |= fr_effects(body, fr_inst(body, *ref));
            stream->cost += cost_of(fr_inst(body, *ref));
        }
    }
    stream->may_raise |= (effects & FR_RAISES) != 0;
    stream->touches_memory |= (effects & (FR_READS | FR_WRITES)) != 0;
    /* A record that the body picks is read when it is stored. */
    FR_EACH (block, body->blocks) {
        const FrInst *end =
            (*block)->insts.n ? fr_inst(body, (*block)->insts.at[(*block)->insts.n - 1]) : NULL;
        if (end && end->op == FR_OP_RETURN && fr_type_of(body, end->args[0]) == fr_owner)
            effects |= FR_READS;
    }
    FR_EACH (param, body->params) {
        FrKind kind = fr_type_of(body, *param)->kind;
        stream->reads_anything |= (effects & FR_READS) && (kind == FR_OWNER || kind == FR_POINTER);
    }
}

static void add_node(FrStream *stream, const FrFunc *fn, FrRef ref, FrMap *seen, FrArena *scratch)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (!fr_is_stream(inst) || fr_map_slot(scratch, seen, &ref, sizeof ref)->number++)
        return;
    for (uint32_t i = 0; i < inst->nargs; i++)
        add_node(stream, fn, inst->args[i], seen, scratch);
    if (inst->op == FR_OP_MAP)
        add_body(stream, inst->imm.func);
    stream->nviews += inst->op == FR_OP_VIEW;
    FR_PUSH(scratch, stream->nodes, ref);
}

FrStream fr_sink_stream(const FrFunc *fn, const FrInst *sink, FrArena *scratch)
{
    FrStream stream = {0};
    add_node(&stream, fn, fr_sink_input(sink), &(FrMap){0}, scratch);
    if (fr_has_body(sink))
        add_body(&stream, sink->imm.func);
    return stream;
}

FrSpace fr_sink_space(const FrFunc *fn, const FrInst *sink)
{
    if (sink->op == FR_OP_FILL) {
        FrView view = fr_view(fn, sink->args[0]);
        return (FrSpace){view.shape, view.type->ndim};
    }
    uint32_t first = 1 + fr_type_of(fn, sink->args[0])->nparts;
    if (sink->op != FR_OP_REDUCE)
        first += 1 + fr_sink_outputs(fn, sink).n;
    return (FrSpace){sink->args + first, sink->nargs - first};
}

FrRefs fr_sink_outputs(const FrFunc *fn, const FrInst *sink)
{
    if (sink->op == FR_OP_FILL || sink->op == FR_OP_REDUCE)
        return (FrRefs){.at = sink->args, .n = sink->op == FR_OP_FILL};
    const FrType *item = fr_type_of(fn, sink->args[0]);
    return (FrRefs){.at = sink->args + 2 + item->nparts,
                    .n = item->kind == FR_TUPLE ? item->count : 1};
}

uint64_t fr_sink_axes(const FrFunc *fn, const FrInst *sink)
{
    return (uint64_t)fr_inst(fn, sink->args[1 + fr_type_of(fn, sink->args[0])->nparts])->imm.i;
}

bool fr_is_reversed(const FrFunc *fn, const FrInst *sink)
{
    if (sink->op == FR_OP_FILL)
        return fr_view(fn, sink->args[0]).type->layout == FR_LAYOUT_F;
    return sink->flags & FR_MEMORY_ORDER;
}

bool fr_starts_allocation(const FrFunc *fn, FrView view)
{
    const FrInst *data = fr_inst(fn, view.data);
    return fr_inst(fn, view.owner)->op == FR_OP_ALLOCATE && data->op == FR_OP_OFFSET &&
           data->args[0] == view.owner;
}

FrBuilder fr_new_body(const FrFunc *fn, FrSpan span)
{
    FrBuilder b = {.fn = fr_new_func(fn->arena, "body", fn->source), .span = span};
    b.block = fr_new_block(b.fn);
    return b;
}

typedef struct {
    const FrFunc *fn;
    FrNodeRewriter *rewrite;
    const void *context;
    FrArena *scratch;
    FrMap done; /* by ref */
} Rewriting;

static FrRef rewritten(Rewriting *r, FrRef ref)
{
    FrInst node = *fr_inst(r->fn, ref);
    FrRef result = (FrRef)fr_map_get(&r->done, &ref, sizeof ref).number;
    if (result || !fr_is_stream(&node))
        return result ? result : ref;
    node.args = fr_copy(r->scratch, node.args, node.nargs * sizeof(FrRef));
    for (uint32_t i = 0; i < node.nargs; i++)
        node.args[i] = rewritten(r, node.args[i]);
    result = r->rewrite(r->context, ref, node);
    fr_map_slot(r->scratch, &r->done, &ref, sizeof ref)->number = result;
    return result;
}

FrRef fr_rewrite_stream(const FrFunc *fn, FrRef stream, FrNodeRewriter *rewrite,
                        const void *context, FrArena *scratch)
{
    return rewritten(&(Rewriting){fn, rewrite, context, scratch, {0}}, stream);
}
