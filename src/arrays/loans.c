/* Before fusion, answers what the prelude asks about aliasing. After it, evaluates a lent stream
 * wherever an item of it is taken. */
#include "arrays/passes.h"
#include "opt/alias.h"
#include "opt/clone.h"
#include "opt/passes.h"
#include "opt/streams.h"

typedef struct {
    FrBuilder b;
    FrArena *scratch;
    FrAliases aliases;
    const FrRef **items; /* by ITEM, and by each stream of the one that is being evaluated */
    FrRef length, index;
} Expander;

static FrRef position_along(Expander *e, FrRef extent)
{
    if (extent == e->length)
        return e->index;
    return fr_select(&e->b, fr_binary_int(&e->b, FR_OP_EQ, extent, 1), fr_i64(&e->b, 0), e->index);
}

static const FrRef *apply_body(Expander *e, const FrInst *map, FrRef *item)
{
    FrRefs args = {0};
    for (uint32_t i = 0; i < map->nargs; i++) {
        const FrInst *operand = fr_inst(e->b.fn, map->args[i]);
        const FrRef *parts = fr_is_stream(operand) ? e->items[map->args[i]] : &map->args[i];
        for (uint32_t part = 0; part < operand->type->nparts; part++)
            FR_PUSH(e->scratch, args, parts[part]);
    }
    fr_inline(&e->b, map->imm.func, args.at, map->type, item, e->scratch);
    return item;
}

static const FrRef *evaluate(Expander *e, FrRef ref)
{
    const FrInst *node = fr_inst(e->b.fn, ref);
    FrRef *item = FR_NEW(e->scratch, FrRef, node->type->nparts);
    if (node->op == FR_OP_MAP)
        return apply_body(e, node, item);
    if (node->op == FR_OP_IOTA) {
        *item = node->imm.i == 0 ? position_along(e, node->args[0]) : fr_i64(&e->b, 0);
        return item;
    }
    FrView view = fr_view(e->b.fn, ref);
    FrRef pointer = fr_offset(&e->b, view.data, position_along(e, view.shape[0]), view.strides[0]);
    fr_load_item(&e->b, node->type, view.owner, pointer, view.type->is_unaligned ? FR_UNALIGNED : 0,
                 item);
    return item;
}

static const FrRef *take_item(Expander *e, const FrInst *loan, FrRef index)
{
    FrStream stream = fr_sink_stream(e->b.fn, loan, e->scratch);
    e->length = loan->args[1];
    e->index = index;
    FR_EACH (node, stream.nodes)
        e->items[*node] = evaluate(e, *node);
    return e->items[loan->args[0]];
}

static void describe_memory(FrBuilder *b, FrView view, FrRef *args)
{
    FrRef layout = fr_stack(b, 2);
    fr_store_slot(b, layout, 0, view.shape[0]);
    fr_store_slot(b, layout, 1, view.strides[0]);
    args[0] = view.data;
    args[1] = layout;
    args[2] = fr_i64(b, 1);
    args[3] = fr_i64(b, fr_size_of(view.type->item));
}

static FrRef reads_from(Expander *e, const FrInst *loan, FrView target)
{
    FrBuilder *b = &e->b;
    FrStream stream = fr_sink_stream(b->fn, loan, e->scratch);
    FrRef any = fr_i64(b, 0), args[8];
    FR_EACH (node, stream.nodes) {
        if (fr_inst(b->fn, *node)->op != FR_OP_VIEW ||
            !fr_may_alias(&e->aliases, fr_view(b->fn, *node).owner, target.owner))
            continue;
        describe_memory(b, fr_view(b->fn, *node), args);
        describe_memory(b, target, args + FR_COUNT(args) / 2);
        FrRef overlaps = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_overlap", .args = args,
                                 .nargs = FR_COUNT(args));
        any = fr_binary(b, FR_OP_OR, any, overlaps);
    }
    return fr_binary_int(b, FR_OP_NE, any, 0);
}

static void expand_inst(Expander *e, FrRef ref, FrRef *by)
{
    FrFunc *fn = e->b.fn;
    const FrInst *inst = fr_inst(fn, ref);
    e->b.span = inst->span;
    if (inst->op == FR_OP_ITEM)
        e->items[ref] = take_item(e, fr_inst(fn, inst->args[0]), inst->args[1]);
    else if (inst->op == FR_OP_READS)
        by[ref] = reads_from(e, fr_inst(fn, inst->args[0]), fr_view(fn, inst->args[1]));
    else if (inst->op == FR_OP_PART && e->items[inst->args[0]])
        by[ref] = e->items[inst->args[0]][inst->imm.i];
    else if (inst->op != FR_OP_LEND)
        fr_append_inst(fn, e->b.block, ref);
}

static void run_on_bodies(const FrFunc *fn, void (*pass)(FrFunc *, FrArena *), FrArena *scratch)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_has_body(fr_inst(fn, *ref)))
                pass(fr_inst(fn, *ref)->imm.func, scratch);
}

static void apply_and_tidy(const FrReplacements *replacements, FrArena *scratch)
{
    fr_apply_replacements(replacements);
    fr_simplify(replacements->fn, scratch);
    fr_remove_dead(replacements->fn, scratch);
}

void fr_settle_apart(FrFunc *fn, FrArena *scratch)
{
    run_on_bodies(fn, fr_settle_apart, scratch);
    if (!fr_contains_op(fn, FR_OP_APART))
        return;
    fr_simplify(fn, scratch);
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrAliases aliases = fr_analyse_aliases(fn, &cfg, scratch);
    FrReplacements answers = fr_new_replacements(fn, scratch);
    FR_EACH (id, cfg.order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (inst->op == FR_OP_APART)
                answers.by[*ref] =
                    fr_int(fn, fr_bool, !fr_may_alias(&aliases, inst->args[0], inst->args[1]));
        }
    }
    apply_and_tidy(&answers, scratch);
}

void fr_expand_loans(FrFunc *fn, FrArena *scratch)
{
    run_on_bodies(fn, fr_expand_loans, scratch);
    if (!fr_contains_op(fn, FR_OP_LEND))
        return;
    fr_simplify(fn, scratch); /* A body may still have phis of one value. */
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    Expander e = {{.fn = fn},
                  scratch,
                  fr_analyse_aliases(fn, &cfg, scratch),
                  .items = FR_NEW(scratch, const FrRef *, fn->insts.n)};
    FrReplacements replacements = fr_new_replacements(fn, scratch);
    FR_EACH (id, cfg.order) {
        FrOpenBlock open = fr_open_block(fn, *id);
        e.b.block = *id;
        for (uint32_t at = 0; at + 1 < open.old.insts.n; at++)
            expand_inst(&e, open.old.insts.at[at], replacements.by);
        fr_close_block(fn, &open, e.b.block);
    }
    apply_and_tidy(&replacements, scratch);
}
