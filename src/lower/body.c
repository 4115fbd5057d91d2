#include "lower/body.h"

#include "lower/evaluate.h"
#include "lower/exceptions.h"
#include "lower/generators.h"
#include "lower/limits.h"
#include "lower/narrow.h"
#include "lower/widening.h"

static void set_span(FrBody *body, const FrInst *inst)
{
    /* Faults in the prelude are shown at the user's call. */
    if (!body->typed->fn->source->is_library || !body->l->b.span.source)
        body->l->b.span = inst->span;
}

FrBlockId fr_target_of(FrBody *body, FrBlockId block)
{
    if (body->targets[block])
        return body->targets[block];
    const FrFunc *source = body->typed->fn;
    FrBlockId target = fr_new_block(body->l->b.fn);
    FR_EACH (ref, fr_block(source, block)->insts)
        if (fr_inst(source, *ref)->op == FR_OP_PHI && body->typed->types[*ref])
            body->values[*ref] = fr_phi(body->l, target, body->typed->types[*ref]);
    body->targets[block] = target;
    return target;
}

/* Gives the phis of `to` their operands; the caller adds the edge next. */
static FrBlockId prepare_edge(FrBody *body, FrBlockId from, FrBlockId to)
{
    const FrFunc *source = body->typed->fn;
    FrBlockId target = fr_target_of(body, to);
    uint32_t index = fr_pred_index(source, to, from);
    FR_EACH (ref, fr_block(source, to)->insts) {
        const FrInst *phi = fr_inst(source, *ref);
        const FrType *type = body->typed->types[*ref];
        if (phi->op != FR_OP_PHI)
            break;
        if (!type)
            continue;
        FrRef operand = phi->args[index];
        FrValue incoming = fr_narrow_value(body->l, operand, from, body->values[operand]);
        incoming = incoming.type ? fr_cast(body->l, incoming, type) : fr_zeros(body->l, type);
        if (incoming.type)
            fr_add_incoming(body->l, body->values[*ref], incoming);
    }
    return target;
}

void fr_take_edge(FrBody *body, FrBlockId from, FrBlockId to)
{
    if (fr_lower_prange(body, from, to))
        return;
    FrRef jump = fr_jump(&body->l->b, prepare_edge(body, from, to));
    if (body->typed->fn->source->is_library && fr_dominates(&body->typed->cfg, to, from))
        fr_inst(body->l->b.fn, jump)->flags |= FR_BUILT_IN;
}

static void lower_branch(FrBody *body, FrBlockId id, FrRef condition)
{
    FrBuilder *b = &body->l->b;
    const FrBlockId *succs = fr_block(body->typed->fn, id)->succs;
    uint8_t live = body->typed->live_edges[id];
    if (fr_terminator(body->typed->fn, id)->imm.i && !fr_equals_int(b->fn, condition, live == 1)) {
        body->l->error = fr_copy(&body->l->typed->arena, body->typed->conflict, sizeof(FrDiag));
        return;
    }
    if (live != 3) {
        fr_take_edge(body, id, succs[live == 2]);
        return;
    }
    /* A conversion for a phi may read memory, so each edge gets a block. */
    FrBlockId arms[2];
    for (int i = 0; i < 2; i++)
        arms[i] = fr_new_block(b->fn);
    fr_branch(b, condition, arms[0], arms[1]);
    for (int i = 0; i < 2; i++) {
        b->block = arms[i];
        fr_take_edge(body, id, succs[i]);
    }
}

/* Such a TRY is left out: the fault ends the task, and is caught around the whole loop. */
static bool leaves_task(const FrBody *body, FrBlockId guard)
{
    const FrFunc *source = body->typed->fn;
    const FrBlock *landing = fr_block(source, fr_block(source, guard)->succs[1]);
    return landing->nsuccs == 1 && landing->succs[0] == body->outer_handler;
}

static void lower_try(FrBody *body, FrBlockId id)
{
    const FrBlockId *succs = fr_block(body->typed->fn, id)->succs;
    if (!leaves_task(body, id)) {
        FrBuilder before = body->l->b;
        body->targets[succs[1]] = fr_begin_try(body->l);
        fr_terminator(before.fn, before.block)->imm = fr_terminator(body->typed->fn, id)->imm;
    }
    fr_take_edge(body, id, succs[0]);
}

static void lower_return(FrBody *body, FrValue value)
{
    value = fr_cast(body->l, value, body->result.type);
    if (!value.type)
        return;
    fr_add_incoming(body->l, body->result, value);
    fr_jump(&body->l->b, body->exit);
}

/* False once the block has ended. */
static bool lower_instruction(FrBody *body, FrBlockId id, FrRef ref)
{
    FrLowering *l = body->l;
    const FrInst *inst = fr_inst(body->typed->fn, ref);
    switch (inst->op) {
    case FR_OP_PHI:
    case FR_OP_PY_UNSET:
        return true;
    case FR_OP_JUMP:
        fr_take_edge(body, id, fr_block(body->typed->fn, id)->succs[0]);
        return false;
    case FR_OP_BRANCH:
        lower_branch(body, id, body->values[inst->args[0]].parts[0]);
        return false;
    case FR_OP_TRY:
        lower_try(body, id);
        return false;
    case FR_OP_END_TRY:
        if (!leaves_task(body, fr_block(body->typed->fn, id)->preds.at[0]))
            FR_EMIT(&l->b, END_TRY, fr_void);
        return true;
    case FR_OP_RETURN:
        lower_return(body, fr_narrow_value(l, inst->args[0], id, body->values[inst->args[0]]));
        return false;
    case FR_OP_PY_YIELD:
        fr_yield(l, fr_narrow_value(l, inst->args[0], id, body->values[inst->args[0]]));
        return true;
    case FR_OP_PY_RAISE:
        fr_raise(l, body->values[inst->args[0]]);
        break;
    case FR_OP_UNREACHABLE:
        break;
    default:
        if (inst->op == FR_OP_PY_NEXT)
            l->pulled = body->pulled[inst->args[1]];
        body->values[ref] = fr_evaluate(l, ref, body->values);
        if (inst->op == FR_OP_PY_MORE)
            body->pulled[inst->args[1]] = l->pulled;
        if (body->values[ref].type)
            return true;
    }
    FR_EMIT(&l->b, UNREACHABLE, fr_void);
    return false;
}

static void lower_block(FrBody *body, FrBlockId id)
{
    body->is_lowered[id] = true;
    FR_EACH (ref, fr_block(body->typed->fn, id)->insts) {
        set_span(body, fr_inst(body->typed->fn, *ref));
        FrRef first = body->l->b.fn->insts.n;
        bool goes_on = lower_instruction(body, id, *ref);
        if (body->l->unit->notes)
            fr_note_widening(body, *ref, first);
        if (!goes_on)
            break;
    }
}

void fr_lower_dominated(FrBody *body, FrBlockId top)
{
    const FrCfg *cfg = &body->typed->cfg;
    for (uint32_t i = cfg->position[top]; i < cfg->order.n && !body->l->error; i++) {
        FrBlockId id = cfg->order.at[i];
        if (body->targets[id] && !body->is_lowered[id] && fr_dominates(cfg, top, id)) {
            body->l->b.block = body->targets[id];
            lower_block(body, id);
        }
    }
}

/* With one return there is no need for phis, and constants stay in sight of the caller's rules. */
static FrValue returned(FrLowering *l, const FrBody *body)
{
    FrValue result = body->result;
    if (fr_block(l->b.fn, body->exit)->preds.n != 1)
        return result;
    FrRef *parts = FR_NEW(l->arena, FrRef, result.type->nparts);
    for (uint32_t i = 0; i < result.type->nparts; i++)
        parts[i] = fr_inst(l->b.fn, result.parts[i])->args[0];
    return (FrValue){result.type, parts};
}

FrValue fr_lower_statements(FrLowering *l, FrTyped *typed, const FrValue *args)
{
    const FrFunc *source = typed->fn;
    if (!fr_check_inlining_depth(l))
        return FR_NO_VALUE;
    FrLowering caller = *l;
    l->depth++;
    l->typed = typed;
    /* The prelude works on its caller's behalf. */
    bool inherits = source->source->is_library || typed->options.inlining == FR_INLINE_AS_PART;
    l->b.fastmath = typed->options.fastmath | (inherits ? l->b.fastmath : 0);
    if (!source->source->is_library || typed->options.parallel)
        l->is_threaded = typed->options.parallel;
    if (!typed->options.parallel)
        fr_remember(l->unit->notes, source->source, "not threaded: it lacks `parallel=True`");

    FrBody body = {
        .l = l,
        .typed = typed,
        .values = FR_NEW(l->arena, FrValue, source->insts.n),
        .pulled = FR_NEW(l->arena, FrValue, source->insts.n),
        .targets = FR_NEW(l->arena, FrBlockId, source->blocks.n),
        .is_lowered = FR_NEW(l->arena, bool, source->blocks.n),
        .exit = fr_new_block(l->b.fn),
    };
    body.result = fr_phi(l, body.exit, source->is_generator ? fr_none : typed->result);
    for (uint32_t i = 0; i < source->params.n; i++) {
        FrRef param = source->params.at[i];
        body.values[param] = fr_as_variable(l, fr_inst(source, param)->name, args[i]);
    }
    lower_block(&body, 0);
    fr_lower_dominated(&body, 0);

    caller.error = l->error;
    caller.b.block = body.exit;
    if (l->error && l->error->labels.n == 0)
        fr_label(l->error, l->b.span, NULL);
    *l = caller;
    return l->error ? FR_NO_VALUE : fr_with_literals(l, returned(l, &body));
}

FrValue fr_lower_body(FrLowering *l, FrTyped *typed, const FrValue *args)
{
    return (typed->fn->is_generator ? fr_new_generator : fr_lower_statements)(l, typed, args);
}
