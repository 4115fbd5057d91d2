#include "gpu/closure.h"

#include "opt/clone.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/streams.h"

typedef enum { UNDECIDED, CAPTURED, REDONE } Source;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrBlockIds region;
    bool *is_inside;  /* by block */
    uint8_t *sources; /* by ref */
    FrCloner cloner;
    FrRefs captures;
} Cutter;

bool fr_is_movable(const FrInst *inst)
{
    return fr_is_pure(inst) && inst->op != FR_OP_PART;
}

static void add_param(FrOpenClosure *body, const FrType *type)
{
    FrFunc *fn = body->b->fn;
    FR_PUSH(fn->arena, body->params, fr_new_inst(fn, &(FrInst){.op = FR_OP_PARAM, .type = type}));
}

FrOpenClosure fr_open_closure(FrBuilder *b, uint32_t nindices, const FrType *item)
{
    FrOpenClosure body = {.b = b, .outside = b->block, .entry = fr_new_block(b->fn)};
    for (uint32_t i = 0; i < nindices; i++)
        add_param(&body, fr_int64);
    for (uint32_t i = 0; i < item->nparts; i++)
        add_param(&body, item->parts[i]);
    b->block = body.entry;
    return body;
}

static bool is_redone(Cutter *c, FrRef ref)
{
    if (c->sources[ref] == UNDECIDED) {
        const FrInst *inst = fr_inst(c->fn, ref);
        bool redone = inst->op == FR_OP_FETCH || fr_is_stream(inst);
        for (uint32_t i = 0; i < inst->nargs && !redone && fr_is_movable(inst); i++)
            redone = is_redone(c, inst->args[i]);
        c->sources[ref] = redone ? REDONE : CAPTURED;
    }
    return c->sources[ref] == REDONE;
}

static bool is_used_outside(const Cutter *c, FrRef used)
{
    for (FrBlockId id = 0; id < c->fn->blocks.n; id++) {
        FR_EACH (ref, fr_block(c->fn, id)->insts) {
            const FrInst *inst = fr_inst(c->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs && !c->is_inside[id]; i++)
                if (inst->args[i] == used)
                    return true;
        }
    }
    return false;
}

static FrRef made_again(FrFunc *fn, const FrInst *floating)
{
    if (floating->op != FR_OP_CONST)
        return fr_new_inst(fn, floating);
    return floating->type->kind == FR_FLOAT ? fr_float(fn, floating->type, floating->imm.f)
                                            : fr_int(fn, floating->type, floating->imm.i);
}

/* Gives a value from outside the region its counterpart in the body. */
static FrRef bring_in(Cutter *c, FrRef ref)
{
    FrRef *value = &c->cloner.values[ref];
    FrInst inst = *fr_inst(c->fn, ref);
    FrBuilder *to = c->cloner.to;
    if (*value)
        return *value;
    if ((fr_op_info[inst.op].effects & FR_FLOATS) && inst.op != FR_OP_PARAM &&
        !(inst.op == FR_OP_STACK && is_used_outside(c, ref)))
        return *value = made_again(to->fn, &inst);
    if (!is_redone(c, ref)) {
        FR_PUSH(c->fn->arena, c->captures, ref);
        *value = fr_add_param(to->fn, inst.type);
        fr_inst(to->fn, *value)->flags = inst.flags & FR_EXTENT;
        return *value;
    }
    inst.args = fr_copy(c->scratch, inst.args, inst.nargs * sizeof(FrRef));
    for (uint32_t i = 0; i < inst.nargs; i++)
        inst.args[i] = bring_in(c, inst.args[i]);
    inst.op = inst.op == FR_OP_FETCH ? FR_OP_LOAD : inst.op;
    return *value = fr_emit(to, inst);
}

static void bring_in_operands(Cutter *c)
{
    FR_EACH (id, c->region) {
        FR_EACH (ref, fr_block(c->fn, *id)->insts) {
            const FrInst *inst = fr_inst(c->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++) {
                FrBlockId home = fr_inst(c->fn, inst->args[i])->block;
                if (home == FR_NO_BLOCK || !c->is_inside[home])
                    bring_in(c, inst->args[i]);
            }
        }
    }
}

bool *fr_find_used(const FrFunc *fn, FrArena *scratch)
{
    bool *is_used = FR_NEW(scratch, bool, fn->insts.n);
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            for (uint32_t i = 0; i < fr_inst(fn, *ref)->nargs; i++)
                is_used[fr_inst(fn, *ref)->args[i]] = true;
    return is_used;
}

static void drop_unused_captures(FrClosure *closure, FrArena *scratch)
{
    FrFunc *fn = closure->fn;
    const bool *is_used = fr_find_used(fn, scratch);
    uint32_t first = fn->params.n - closure->captures.n, kept = 0;
    for (uint32_t i = 0; i < closure->captures.n; i++) {
        FrRef param = fn->params.at[first + i];
        if (!is_used[param])
            continue;
        fr_inst(fn, param)->imm.i = first + kept;
        fn->params.at[first + kept] = param;
        closure->captures.at[kept++] = closure->captures.at[i];
    }
    fn->params.n = first + kept;
    closure->captures.n = kept;
}

FrClosure fr_cut_closure(FrOpenClosure *body, const char *name, const FrRef *results,
                         uint32_t nresults, FrArena *scratch)
{
    FrFunc *fn = body->b->fn, *made = fr_new_func(fn->arena, name, fn->source);
    FR_EMIT(body->b, RETURN, fr_void, .args = (FrRef *)results, .nargs = nresults);
    body->b->block = body->outside;

    FrBuilder *to = FR_NEW(scratch, FrBuilder, 1);
    *to = (FrBuilder){made, fr_new_block(made), body->b->span, 0};
    Cutter c = {
        .fn = fn,
        .scratch = scratch,
        .region = fr_blocks_from(fn, body->entry, scratch),
        .is_inside = FR_NEW(scratch, bool, fn->blocks.n),
        .sources = FR_NEW(scratch, uint8_t, fn->insts.n),
        .cloner = {.from = fn, .to = to, .values = FR_NEW(scratch, FrRef, fn->insts.n)},
    };
    FR_EACH (id, c.region)
        c.is_inside[*id] = true;
    FR_EACH (param, body->params)
        c.cloner.values[*param] = fr_add_param(made, fr_type_of(fn, *param));
    bring_in_operands(&c);
    fr_clone_blocks(&c.cloner, &c.region, scratch);
    FR_EACH (exit, c.cloner.exits) {
        FrRef *values = FR_NEW(scratch, FrRef, nresults);
        for (uint32_t i = 0; i < nresults; i++)
            values[i] = c.cloner.values[results[i]];
        to->block = exit->block;
        FR_EMIT(to, RETURN, fr_void, .args = values, .nargs = nresults);
    }
    FR_EACH (id, c.region)
        *fr_block(fn, *id) = (FrBlock){0};

    fr_simplify(made, scratch);
    fr_remove_dead(made, scratch);
    FrClosure closure = {made, c.captures};
    drop_unused_captures(&closure, scratch);
    return closure;
}

FrRef *fr_run_closure(FrBuilder *b, const FrClosure *closure, FrBodyArguments arguments,
                      const FrType *result, FrArena *scratch)
{
    uint32_t count = closure->fn->params.n, first_capture = count - closure->captures.n;
    FrRef *args = FR_NEW(scratch, FrRef, count), *parts = FR_NEW(scratch, FrRef, result->nparts);
    for (uint32_t i = 0; i < count; i++)
        args[i] = i >= first_capture       ? closure->captures.at[i - first_capture]
                  : i < arguments.nindices ? arguments.indices[i]
                                           : arguments.item[i - arguments.nindices];
    fr_inline(b, closure->fn, args, result, parts, scratch);
    return parts;
}

static FrRef lift(FrBuilder *b, const FrFunc *fn, FrRef ref, FrRef *lifted, FrArena *scratch)
{
    FrInst inst = *fr_inst(fn, ref);
    if (lifted[ref])
        return lifted[ref];
    if (inst.op == FR_OP_CONST)
        return made_again(b->fn, &inst);
    if (inst.op == FR_OP_BOUNDED)
        return lift(b, fn, inst.args[0], lifted, scratch);
    /* Outside the body, no check or branch guards a divisor. */
    if (!fr_is_movable(&inst) || inst.op == FR_OP_COORDINATE || fr_may_trap(fn, &inst))
        return 0;
    inst.flags = 0;
    inst.args = fr_copy(scratch, inst.args, inst.nargs * sizeof(FrRef));
    for (uint32_t i = 0; i < inst.nargs; i++) {
        inst.args[i] = lift(b, fn, inst.args[i], lifted, scratch);
        if (!inst.args[i])
            return 0;
    }
    return lifted[ref] = fr_emit(b, inst);
}

FrRef fr_lift(FrBuilder *b, const FrClosure *closure, FrRef ref, FrArena *scratch)
{
    const FrFunc *fn = closure->fn;
    FrRef *lifted = FR_NEW(scratch, FrRef, fn->insts.n);
    for (uint32_t i = 0, first = fn->params.n - closure->captures.n; i < closure->captures.n; i++)
        lifted[fn->params.at[first + i]] = closure->captures.at[i];
    return lift(b, fn, ref, lifted, scratch);
}

static FrRef at_least_zero(FrBuilder *b, FrRef bound)
{
    return bound ? fr_binary_int(b, FR_OP_MAX, bound, 0) : 0;
}

static bool is_extent(const FrFunc *fn, FrRef ref)
{
    const FrInst *inst = fr_inst(fn, ref);
    return (inst->flags & FR_EXTENT) || inst->op == FR_OP_MUL_SATURATE ||
           (inst->op == FR_OP_BOUNDED && fr_equals_int(fn, inst->args[1], 0));
}

static FrRef bound_of(FrBuilder *b, const FrClosure *closure, FrRef ref, int depth,
                      FrArena *scratch)
{
    const FrInst *inst = fr_inst(closure->fn, ref);
    if (inst->op == FR_OP_CONST && inst->imm.i >= FR_MAX_EXTENT)
        return 0;
    FrRef exact = fr_lift(b, closure, ref, scratch);
    if (exact || depth == 0 || inst->nargs < 2 || !fr_is_movable(inst))
        return exact;
    FrRef x = bound_of(b, closure, inst->args[inst->op == FR_OP_SELECT], depth - 1, scratch);
    FrRef y = bound_of(b, closure, inst->args[inst->nargs - 1], depth - 1, scratch);
    switch (inst->op) {
    case FR_OP_MIN:
    case FR_OP_BOUNDED:
        return x && y ? fr_binary(b, FR_OP_MIN, x, y) : x ? x : y;
    case FR_OP_MAX:
    case FR_OP_SELECT:
        return x && y ? fr_binary(b, FR_OP_MAX, x, y) : 0;
    case FR_OP_MUL:
    case FR_OP_MUL_SATURATE:
        if (inst->op == FR_OP_MUL && !is_extent(closure->fn, inst->args[0]) &&
            !is_extent(closure->fn, inst->args[1]))
            return 0;
        return x && y ? fr_binary(b, FR_OP_MUL_SATURATE, at_least_zero(b, x), at_least_zero(b, y))
                      : 0;
    default:
        return 0;
    }
}

FrRef fr_lift_bound(FrBuilder *b, const FrClosure *closure, FrRef count, FrArena *scratch)
{
    return bound_of(b, closure, count, 8, scratch);
}
