#include "arrays/checks.h"

#include "opt/clone.h"
#include "opt/uses.h"

/* The first pass repeats whatever the checks depend on, so that must be little. */
static bool is_simple(const FrFunc *body)
{
    FR_EACH (ref, fr_block(body, 0)->insts) {
        const FrInst *inst = fr_inst(body, *ref);
        bool is_usual = inst->op == FR_OP_CHECK || inst->op == FR_OP_RETURN;
        if (!is_usual && (inst->op == FR_OP_MATH ||
                          (fr_effects(body, inst) & (FR_RAISES | FR_WRITES | FR_JUMPS))))
            return false;
    }
    return true;
}

bool fr_can_check_first(const FrFunc *fn, const FrInst *fill, const FrStream *stream)
{
    FR_EACH (node, stream->nodes)
        if (fr_inst(fn, *node)->op == FR_OP_MAP && !is_simple(fr_inst(fn, *node)->imm.func))
            return false;
    return fr_is_number(fr_type_of(fn, fill->args[1]));
}

static FrFunc *unchecked_body(const FrFunc *fn, const FrInst *map, FrArena *scratch)
{
    const FrFunc *body = map->imm.func;
    FrBuilder b = fr_new_body(fn, map->span);
    FR_EACH (param, body->params)
        fr_add_param(b.fn, fr_type_of(body, *param));
    b.fn->arrays = body->arrays;
    FrRef *parts = FR_NEW(scratch, FrRef, map->type->nparts);
    fr_inline(&b, body, b.fn->params.at, map->type, parts, scratch);
    FR_EMIT(&b, RETURN, fr_void, .args = parts, .nargs = map->type->nparts);
    bool *is_kept = FR_NEW(scratch, bool, b.fn->insts.n);
    FR_EACH (ref, fr_block(b.fn, 0)->insts)
        is_kept[*ref] = fr_inst(b.fn, *ref)->op != FR_OP_CHECK;
    fr_keep_only(b.fn, is_kept);
    return b.fn;
}

typedef struct {
    FrFunc *fn;
    FrRef fill;
    FrArena *scratch;
} Unchecking;

static FrRef unchecked(const void *context, FrRef node, FrInst copy)
{
    const Unchecking *u = context;
    if (copy.op != FR_OP_MAP)
        return node;
    copy.imm.func = unchecked_body(u->fn, &copy, u->scratch);
    return fr_insert_before(u->fn, u->fill, copy);
}

/* A reduction that ignores every item. */
static void add_dry_run(FrFunc *fn, FrRef ref)
{
    const FrInst *fill = fr_inst(fn, ref);
    const FrType *item = fr_type_of(fn, fill->args[1]);
    FrBuilder b = fr_new_body(fn, fill->span);
    for (uint32_t i = 0; i < 2 * item->nparts; i++)
        fr_add_param(b.fn, item->parts[i % item->nparts]);
    FR_EMIT(&b, RETURN, fr_void, .args = b.fn->params.at, .nargs = item->nparts);
    FrFlags flags = (fill->flags & FR_THREADED) | (fr_is_reversed(fn, fill) ? FR_MEMORY_ORDER : 0);
    FrRef run = fr_insert_before(fn, ref,
                                 (FrInst){.op = FR_OP_REDUCE,
                                          .type = item,
                                          .flags = flags,
                                          .imm.func = b.fn,
                                          .span = fill->span,
                                          FR_ARGS(fill->args[1])});
    for (uint32_t i = 0; i < item->nparts; i++)
        fr_add_operand(fn, run, fr_zero(fn, item->parts[i]));
    FrSpace space = fr_sink_space(fn, fill);
    for (uint32_t axis = 0; axis < space.rank; axis++)
        fr_add_operand(fn, run, space.shape[axis]);
}

void fr_check_first(FrFunc *fn, FrRef fill, FrArena *scratch)
{
    FrRef *stream = &fr_inst(fn, fill)->args[1];
    add_dry_run(fn, fill);
    *stream = fr_rewrite_stream(fn, *stream, unchecked, &(Unchecking){fn, fill, scratch}, scratch);
}
