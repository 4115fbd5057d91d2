#include "arrays/selections.h"

#include "arrays/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"
#include "opt/uses.h"

#include <string.h>

bool fr_can_skip_items(const FrFunc *fn, const FrInst *sink, FrRef view, FrArena *scratch)
{
    if (sink->op != FR_OP_REDUCE)
        return false;
    FrSpace space = fr_sink_space(fn, sink);
    FrStream stream = fr_sink_stream(fn, sink, scratch);
    FR_EACH (node, stream.nodes)
        if (*node != view && fr_inst(fn, *node)->op != FR_OP_MAP)
            return false;
    /* The bodies will see every item, and costly ones would lose where few are selected. */
    return space.rank == 1 && space.shape[0] == fr_view(fn, view).shape[0] && !stream.may_raise &&
           !stream.touches_memory && stream.cost < FR_CALL_COST;
}

/* From a bool and two items, to one of them. */
static FrFunc *choosing_body(const FrFunc *fn, const FrType *item, FrSpan span)
{
    FrBuilder b = fr_new_body(fn, span);
    FrRef condition = fr_add_param(b.fn, fr_bool), *parts = FR_NEW(fn->arena, FrRef, item->nparts);
    for (uint32_t i = 0; i < item->nparts; i++)
        parts[i] = fr_add_param(b.fn, item->parts[i]);
    for (uint32_t i = 0; i < item->nparts; i++)
        parts[i] = fr_select(&b, condition, parts[i], fr_add_param(b.fn, item->parts[i]));
    FR_EMIT(&b, RETURN, fr_void, .args = parts, .nargs = item->nparts);
    return b.fn;
}

void fr_skip_items(FrFunc *fn, FrRef ref, const FrInst *selected, FrArena *scratch)
{
    FrInst *sink = fr_inst(fn, ref);
    FrView values = fr_view(fn, selected->args[0]);
    FrInst choice = {.op = FR_OP_MAP, .type = sink->type, .span = selected->span};
    choice.imm.func = choosing_body(fn, sink->type, selected->span);
    choice.nargs = 2 + sink->type->nparts;
    choice.args = FR_NEW(scratch, FrRef, choice.nargs);
    choice.args[0] = selected->args[1];
    memcpy(choice.args + 1, sink->args, (choice.nargs - 1) * sizeof(FrRef));
    sink->args[0] = fr_insert_before(fn, ref, choice);
    sink->flags &= ~FR_COUNTS;
    sink->nargs = 1 + sink->type->nparts;
    for (uint32_t axis = 0; axis < values.type->ndim; axis++)
        fr_add_operand(fn, ref, values.shape[axis]);
    if (values.type->layout == FR_LAYOUT_F && !(sink->flags & FR_ORDERED))
        sink->flags |= FR_MEMORY_ORDER;
}

/* Slots with the mask's shape and strides, and then room for more strides. */
static FrRef describe_mask(FrBuilder *b, FrView mask)
{
    int64_t ndim = mask.type->ndim;
    FrRef layout = fr_stack(b, 3 * ndim);
    for (int64_t i = 0; i < 2 * ndim; i++)
        fr_store_slot(b, layout, i, mask.shape[i]);
    return layout;
}

static FrRef threading_of(FrBuilder *b, const FrInst *sink)
{
    return fr_i64(b, (sink->flags & FR_THREADED) != 0);
}

static void emit_compaction(FrBuilder *b, const FrInst *fill)
{
    const FrInst *selected = fr_inst(b->fn, fill->args[1]);
    FrView to = fr_view(b->fn, fill->args[0]), from = fr_view(b->fn, selected->args[0]);
    FrView mask = fr_view(b->fn, selected->args[1]);
    int64_t ndim = mask.type->ndim;
    FrRef layout = describe_mask(b, mask), size = fr_i64(b, fr_size_of(to.type->item));
    for (int64_t axis = 0; axis < ndim; axis++)
        fr_store_slot(b, layout, 2 * ndim + axis, from.strides[axis]);
    FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_rt_move_selected",
            FR_ARGS(mask.data, from.data, layout, fr_i64(b, ndim), size, to.data, size,
                    fr_i64(b, false), threading_of(b, fill)));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(mask.owner));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(from.owner));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(to.owner));
}

/* 0 unless it counts a mask that is in memory. */
static FrRef emit_count(FrBuilder *b, const FrInst *reduce)
{
    FrRef input = reduce->flags & FR_COUNTS ? fr_inst(b->fn, reduce->args[0])->args[0] : 0;
    if (!input || fr_inst(b->fn, input)->op != FR_OP_VIEW)
        return 0;
    FrView mask = fr_view(b->fn, input);
    FrSpace space = fr_sink_space(b->fn, reduce);
    if (space.rank != mask.type->ndim ||
        memcmp(space.shape, mask.shape, space.rank * sizeof(FrRef)) != 0)
        return 0;
    FrRef layout = describe_mask(b, mask);
    FrRef count =
        FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_count_true",
                FR_ARGS(mask.data, layout, fr_i64(b, mask.type->ndim), threading_of(b, reduce)));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(mask.owner));
    return count;
}

static void expand_inst(FrBuilder *b, FrRef ref, FrRef *counts, FrReplacements *parts)
{
    const FrInst *inst = fr_inst(b->fn, ref);
    b->span = inst->span;
    counts[ref] = inst->op == FR_OP_REDUCE ? emit_count(b, inst) : 0;
    if (inst->op == FR_OP_FILL && fr_inst(b->fn, inst->args[1])->op == FR_OP_SELECTED)
        emit_compaction(b, inst);
    else if (inst->op == FR_OP_PART && counts[inst->args[0]])
        parts->by[ref] = counts[inst->args[0]];
    else if (!counts[ref] && inst->op != FR_OP_SELECTED)
        fr_append_inst(b->fn, b->block, ref);
}

void fr_expand_selections(FrFunc *fn, FrArena *scratch)
{
    if (!fr_contains_op(fn, FR_OP_REDUCE))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrReplacements parts = fr_new_replacements(fn, scratch);
    FrRef *counts = FR_NEW(scratch, FrRef, fn->insts.n);
    FR_EACH (id, cfg.order) {
        FrOpenBlock open = fr_open_block(fn, *id);
        FrBuilder b = {.fn = fn, .block = *id};
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++)
            expand_inst(&b, open.old.insts.at[at], counts, &parts);
        fr_close_block(fn, &open, *id);
    }
    fr_apply_replacements(&parts);
}
