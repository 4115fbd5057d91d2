/* Finds what a prange loop carries from one iteration to the next. */
#include "lower/carried.h"

#include "lower/body.h"
#include "lower/call.h"
#include "lower/shared_loop.h"

#include <string.h>

bool fr_is_in_iteration(const FrSharedLoop *loop, FrBlockId block)
{
    return block != FR_NO_BLOCK && loop->typed->live_blocks[block] &&
           fr_dominates(&loop->typed->cfg, loop->top, block);
}

bool fr_obstruct(FrSharedLoop *loop, FrSpan where, const char *obstacle)
{
    loop->plan.obstacle = obstacle;
    loop->plan.where = where;
    return false;
}

/* No iteration is "the one that failed" to the others, so the handler may see none's variables. */
static bool share_landing(FrSharedLoop *loop, FrBlockId landing, FrBlockId handler)
{
    if (!loop->plan.landing)
        loop->plan.landing = landing;
    uint32_t index = fr_pred_index(loop->fn, handler, landing);
    uint32_t model = fr_pred_index(loop->fn, handler, loop->plan.landing);
    FR_EACH (ref, fr_block(loop->fn, handler)->insts) {
        const FrInst *phi = fr_inst(loop->fn, *ref);
        if (phi->op != FR_OP_PHI)
            break;
        const FrInst *value = fr_inst(loop->fn, phi->args[index]);
        if (value->op == FR_OP_PY_CAUGHT && value->block == landing)
            continue;
        if (phi->args[index] != phi->args[model] || value->block == loop->header ||
            fr_is_in_iteration(loop, value->block))
            return fr_obstruct(loop, value->span,
                               fr_format(loop->arena, "it changes '%s', which a handler needs",
                                         phi->name ? phi->name : "a variable"));
    }
    return true;
}

static bool is_landing(const FrSharedLoop *loop, FrBlockId id)
{
    const FrBlock *block = fr_block(loop->fn, id);
    return block->nsuccs == 1 && fr_inst(loop->fn, block->insts.at[0])->op == FR_OP_PY_CAUGHT &&
           fr_inst(loop->fn, block->insts.at[1])->op == FR_OP_JUMP &&
           (!loop->plan.landing ||
            fr_block(loop->fn, loop->plan.landing)->succs[0] == block->succs[0]);
}

static bool collect_body(FrSharedLoop *loop)
{
    FR_EACH (id, loop->typed->cfg.order) {
        if (!fr_is_in_iteration(loop, *id))
            continue;
        const FrBlock *block = fr_block(loop->fn, *id);
        const FrInst *end = fr_terminator(loop->fn, *id);
        bool leaves = end->op == FR_OP_RETURN;
        for (uint32_t i = 0; i < block->nsuccs; i++)
            leaves |= fr_is_live_edge(loop->typed, *id, block->succs[i]) &&
                      block->succs[i] != loop->header && !fr_is_in_iteration(loop, block->succs[i]);
        FR_EACH (ref, block->insts)
            if (fr_inst(loop->fn, *ref)->op == FR_OP_PY_YIELD)
                return fr_obstruct(loop, fr_inst(loop->fn, *ref)->span, "it yields");
        if (leaves && !is_landing(loop, *id))
            return fr_obstruct(loop, end->span, "it can be left by 'break' or 'return'");
        if (leaves && !share_landing(loop, *id, block->succs[0]))
            return false;
        FR_EACH (ref, block->insts)
            FR_PUSH(loop->arena, loop->insts, *ref);
    }
    return true;
}

static const struct Step {
    const char *name;
    FrFolding folding;
    bool commutes;
} steps[] = {
    {"operator.add", FR_SUM, true},       {"operator.sub", FR_SUM, false},
    {"operator.mul", FR_PRODUCT, true},   {"operator.truediv", FR_PRODUCT, false},
    {"builtins.min", FR_LEAST, true},     {"builtins.max", FR_GREATEST, true},
    {"operator.and_", FR_ALL_BITS, true}, {"operator.or_", FR_ANY_BITS, true},
    {"operator.xor", FR_ODD_BITS, true},
};

/* How the instruction folds one more value into the chain, or NULL if it does something else. */
static const struct Step *step_of(const FrSharedLoop *loop, const FrInst *inst,
                                  const bool *in_chain, bool *is_in_place)
{
    const char *name = NULL;
    const FrRef *args = inst->args;
    if (inst->op == FR_OP_PY_BUILTIN && inst->nargs == 2) {
        const char *plain = fr_plain_operator(inst->imm.text);
        *is_in_place = plain && in_chain[args[0]];
        name = plain ? plain : inst->imm.text;
    } else if (inst->op == FR_OP_PY_CALL && inst->nargs == 3 &&
               loop->typed->types[args[0]]->kind == FR_OBJECT) {
        name = loop->typed->types[*args++]->text;
    }
    for (size_t i = 0; name && i < FR_COUNT(steps); i++)
        if (strcmp(steps[i].name, name) == 0 && in_chain[args[0]] != in_chain[args[1]] &&
            (steps[i].commutes || in_chain[args[0]]))
            return &steps[i];
    return NULL;
}

bool fr_has_marked_operand(const FrInst *inst, const bool *marks)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (marks[inst->args[i]])
            return true;
    return false;
}

void fr_spread_marks(const FrSharedLoop *loop, bool *marks)
{
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (ref, loop->insts)
            if (!marks[*ref] && fr_has_marked_operand(fr_inst(loop->fn, *ref), marks))
                changed = marks[*ref] = true;
    }
}

static bool merges_only_chain(const FrSharedLoop *loop, const FrInst *phi, const bool *in_chain)
{
    const FrBlockIds *preds = &fr_block(loop->fn, phi->block)->preds;
    for (uint32_t i = 0; i < preds->n; i++)
        if (fr_is_in_iteration(loop, preds->at[i]) &&
            fr_is_live_edge(loop->typed, preds->at[i], phi->block) && !in_chain[phi->args[i]])
            return false;
    return true;
}

static bool find_reduction(const FrSharedLoop *loop, FrRef phi, FrReduction *reduction)
{
    const FrType *type = loop->typed->types[phi];
    bool *in_chain = FR_NEW(loop->arena, bool, loop->fn->insts.n), is_known = false;
    in_chain[phi] = true;
    fr_spread_marks(loop, in_chain);
    *reduction = (FrReduction){.phi = phi};
    FR_EACH (ref, loop->insts) {
        const FrInst *inst = fr_inst(loop->fn, *ref);
        if (!in_chain[*ref] || inst->op == FR_OP_PY_ASSIGN ||
            (inst->op == FR_OP_PHI && merges_only_chain(loop, inst, in_chain)))
            continue;
        bool is_in_place = false;
        const struct Step *step = step_of(loop, inst, in_chain, &is_in_place);
        is_in_place &= type->kind == FR_ARRAY;
        if (!step || (is_known && (step->folding != reduction->folding ||
                                   is_in_place != reduction->is_in_place)))
            return false;
        /* Rounding to an integer after each step, as `locals` can ask, is not associative. */
        if (fr_is_integral(type) && !fr_is_integral(loop->typed->types[*ref]))
            return false;
        *reduction = (FrReduction){phi, step->folding, is_in_place};
        is_known = true;
    }
    return (fr_is_number(type) || type->kind == FR_ARRAY) &&
           merges_only_chain(loop, fr_inst(loop->fn, phi), in_chain);
}

FrRef fr_origin_of(const FrFunc *fn, FrRef ref)
{
    while (fr_inst(fn, ref)->op == FR_OP_PY_ASSIGN)
        ref = fr_inst(fn, ref)->args[0];
    return ref;
}

static FrRef initial_value(const FrSharedLoop *loop, FrRef phi)
{
    FrBlockId before = loop->typed->cfg.idom[loop->header];
    return fr_origin_of(
        loop->fn, fr_inst(loop->fn, phi)->args[fr_pred_index(loop->fn, loop->header, before)]);
}

/* An array that is reduced in place changes only after the loop, which another name would show. */
static bool has_other_name(const FrSharedLoop *loop, FrRef phi)
{
    FrRef array = initial_value(loop, phi);
    FR_EACH (earlier, loop->plan.reductions)
        if (initial_value(loop, earlier->phi) == array)
            return true;
    FR_EACH (ref, loop->insts) {
        const FrInst *inst = fr_inst(loop->fn, *ref);
        for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PY_GETATTR; i++)
            if (fr_origin_of(loop->fn, inst->args[i]) == array)
                return true;
    }
    return false;
}

static bool find_reductions(FrSharedLoop *loop, FrRef cursor)
{
    FR_EACH (ref, fr_block(loop->fn, loop->header)->insts) {
        const FrInst *phi = fr_inst(loop->fn, *ref);
        if (phi->op != FR_OP_PHI || *ref == cursor || !loop->typed->types[*ref])
            continue;
        FrReduction reduction;
        if (!find_reduction(loop, *ref, &reduction) ||
            (reduction.is_in_place && has_other_name(loop, *ref)))
            return fr_obstruct(
                loop, phi->span,
                fr_format(loop->arena,
                          "'%s' is carried out of an iteration, and is not a reduction",
                          phi->name ? phi->name : "a variable"));
        FR_PUSH(loop->arena, loop->plan.reductions, reduction);
    }
    return true;
}

FrLoopPlan fr_plan_loop(FrArena *arena, const FrTyped *typed, FrBlockId header, FrRef cursor)
{
    FrSharedLoop loop = {
        .arena = arena,
        .typed = typed,
        .fn = typed->fn,
        .header = header,
        .top = fr_block(typed->fn, header)->succs[0],
    };
    if (collect_body(&loop) && find_reductions(&loop, cursor))
        fr_find_races(&loop, cursor);
    return loop.plan;
}
