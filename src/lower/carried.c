/* Finds what a prange loop carries from one iteration to the next. */
#include "lower/carried.h"

#include "lower/body.h"
#include "lower/call.h"
#include "types/tables.h"

#include <string.h>

typedef struct {
    FrArena *arena;
    const FrTyped *typed;
    const FrFunc *fn;
    FrBlockId header, top;
    FrRefs insts; /* of the body, in order */
    FrLoopPlan plan;
} Loop;

static bool is_inside(const Loop *loop, FrBlockId block)
{
    return block != FR_NO_BLOCK && loop->typed->live_blocks[block] &&
           fr_dominates(&loop->typed->cfg, loop->top, block);
}

static bool obstruct(Loop *loop, FrSpan where, const char *obstacle)
{
    loop->plan.obstacle = obstacle;
    loop->plan.where = where;
    return false;
}

/* No iteration is "the one that failed" to the others, so the handler may see none's variables. */
static bool share_landing(Loop *loop, FrBlockId landing, FrBlockId handler)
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
            is_inside(loop, value->block))
            return obstruct(loop, value->span,
                            fr_format(loop->arena, "it changes '%s', which a handler needs",
                                      phi->name ? phi->name : "a variable"));
    }
    return true;
}

static bool is_landing(const Loop *loop, FrBlockId id)
{
    const FrBlock *block = fr_block(loop->fn, id);
    return block->nsuccs == 1 && fr_inst(loop->fn, block->insts.at[0])->op == FR_OP_PY_CAUGHT &&
           fr_inst(loop->fn, block->insts.at[1])->op == FR_OP_JUMP &&
           (!loop->plan.landing ||
            fr_block(loop->fn, loop->plan.landing)->succs[0] == block->succs[0]);
}

static bool collect_body(Loop *loop)
{
    FR_EACH (id, loop->typed->cfg.order) {
        if (!is_inside(loop, *id))
            continue;
        const FrBlock *block = fr_block(loop->fn, *id);
        const FrInst *end = fr_terminator(loop->fn, *id);
        bool leaves = end->op == FR_OP_RETURN;
        for (uint32_t i = 0; i < block->nsuccs; i++)
            leaves |= fr_is_live_edge(loop->typed, *id, block->succs[i]) &&
                      block->succs[i] != loop->header && !is_inside(loop, block->succs[i]);
        FR_EACH (ref, block->insts)
            if (fr_inst(loop->fn, *ref)->op == FR_OP_PY_YIELD)
                return obstruct(loop, fr_inst(loop->fn, *ref)->span, "it yields");
        if (leaves && !is_landing(loop, *id))
            return obstruct(loop, end->span, "it can be left by 'break' or 'return'");
        if (leaves && !share_landing(loop, *id, block->succs[0]))
            return false;
        FR_EACH (ref, block->insts)
            FR_PUSH(loop->arena, loop->insts, *ref);
    }
    return true;
}

static bool is_builtin(const FrInst *inst, const char *name)
{
    return inst->op == FR_OP_PY_BUILTIN && strcmp(inst->imm.text, name) == 0;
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
static const struct Step *step_of(const Loop *loop, const FrInst *inst, const bool *in_chain,
                                  bool *is_in_place)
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

static bool has_marked_operand(const FrInst *inst, const bool *marks)
{
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (marks[inst->args[i]])
            return true;
    return false;
}

/* Marks whatever in the body is computed from a marked value. */
static void spread_marks(const Loop *loop, bool *marks)
{
    for (bool changed = true; changed;) {
        changed = false;
        FR_EACH (ref, loop->insts)
            if (!marks[*ref] && has_marked_operand(fr_inst(loop->fn, *ref), marks))
                changed = marks[*ref] = true;
    }
}

static bool merges_only_chain(const Loop *loop, const FrInst *phi, const bool *in_chain)
{
    const FrBlockIds *preds = &fr_block(loop->fn, phi->block)->preds;
    for (uint32_t i = 0; i < preds->n; i++)
        if (is_inside(loop, preds->at[i]) &&
            fr_is_live_edge(loop->typed, preds->at[i], phi->block) && !in_chain[phi->args[i]])
            return false;
    return true;
}

static bool find_reduction(const Loop *loop, FrRef phi, FrReduction *reduction)
{
    const FrType *type = loop->typed->types[phi];
    bool *in_chain = FR_NEW(loop->arena, bool, loop->fn->insts.n), is_known = false;
    in_chain[phi] = true;
    spread_marks(loop, in_chain);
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

static FrRef origin_of(const FrFunc *fn, FrRef ref)
{
    while (fr_inst(fn, ref)->op == FR_OP_PY_ASSIGN)
        ref = fr_inst(fn, ref)->args[0];
    return ref;
}

static FrRef initial_value(const Loop *loop, FrRef phi)
{
    FrBlockId before = loop->typed->cfg.idom[loop->header];
    return origin_of(loop->fn,
                     fr_inst(loop->fn, phi)->args[fr_pred_index(loop->fn, loop->header, before)]);
}

/* An array that is reduced in place changes only after the loop, which another name would show. */
static bool has_other_name(const Loop *loop, FrRef phi)
{
    FrRef array = initial_value(loop, phi);
    FR_EACH (earlier, loop->plan.reductions)
        if (initial_value(loop, earlier->phi) == array)
            return true;
    FR_EACH (ref, loop->insts) {
        const FrInst *inst = fr_inst(loop->fn, *ref);
        for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PY_GETATTR; i++)
            if (origin_of(loop->fn, inst->args[i]) == array)
                return true;
    }
    return false;
}

static bool find_reductions(Loop *loop, FrRef cursor)
{
    FR_EACH (ref, fr_block(loop->fn, loop->header)->insts) {
        const FrInst *phi = fr_inst(loop->fn, *ref);
        if (phi->op != FR_OP_PHI || *ref == cursor || !loop->typed->types[*ref])
            continue;
        FrReduction reduction;
        if (!find_reduction(loop, *ref, &reduction) ||
            (reduction.is_in_place && has_other_name(loop, *ref)))
            return obstruct(loop, phi->span,
                            fr_format(loop->arena,
                                      "'%s' is carried out of an iteration, and is not a reduction",
                                      phi->name ? phi->name : "a variable"));
        FR_PUSH(loop->arena, loop->plan.reductions, reduction);
    }
    return true;
}

/* A new array or list, or a call such as get_thread_id(), may differ between iterations. */
static bool is_fresh(const Loop *loop, FrRef ref)
{
    const FrInst *inst = fr_inst(loop->fn, ref);
    const FrType *type = loop->typed->types[ref];
    if (inst->op == FR_OP_PY_CALL && inst->nargs == 1)
        return true;
    if (inst->op == FR_OP_PY_BUILTIN &&
        (is_builtin(inst, "operator.getitem") || fr_plain_operator(inst->imm.text)))
        return false;
    return type && type->nowners > 0 &&
           (inst->op == FR_OP_PY_CALL || inst->op == FR_OP_PY_BUILTIN || inst->op == FR_OP_PY_LIST);
}

static bool reads_from(const Loop *loop, FrRef value, FrRef array, int depth)
{
    const FrInst *inst = fr_inst(loop->fn, value);
    if (is_builtin(inst, "operator.getitem") && inst->args[0] == array)
        return true;
    for (uint32_t i = 0; depth > 0 && is_inside(loop, inst->block) && i < inst->nargs; i++)
        if (reads_from(loop, inst->args[i], array, depth - 1))
            return true;
    return false;
}

static bool changes_table(const char *method)
{
    static const char *const names[] = {"add", "clear",   "discard",   "remove",
                                        "pop", "popitem", "setdefault"};
    for (size_t i = 0; i < FR_COUNT(names); i++)
        if (strcmp(method, names[i]) == 0)
            return true;
    return strstr(method, "update");
}

static bool changes_list(const FrType *method)
{
    if (method->kind == FR_METHOD && fr_is_table(method->item))
        return changes_table(method->text);
    return method->kind == FR_METHOD && method->item->kind == FR_LIST &&
           strcmp(method->text, "index") != 0 && strcmp(method->text, "count") != 0 &&
           strcmp(method->text, "copy") != 0 && strcmp(method->text, "getitem_unchecked") != 0;
}

/* The list that a function of heapq rearranges, or 0. */
static FrRef changed_heap(const FrTyped *typed, const FrInst *inst)
{
    const FrType *callee = inst->op == FR_OP_PY_CALL ? typed->types[inst->args[0]] : NULL;
    bool is_heapq = callee && callee->kind == FR_OBJECT &&
                    strncmp(callee->text, "heapq.heap", strlen("heapq.heap")) == 0;
    return is_heapq && inst->nargs > 1 ? inst->args[1] : 0;
}

static bool holds_kind(const FrType *type, FrKind kind)
{
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (holds_kind(type->items[i], kind))
            return true;
    return type->kind == kind || (type->item && holds_kind(type->item, kind));
}

static bool holds_list(const FrType *type)
{
    return holds_kind(type, FR_LIST) || holds_kind(type, FR_DICT) || holds_kind(type, FR_SET);
}

static bool resizes_list(const FrTyped *typed, const FrInst *inst)
{
    const FrType *first = inst->nargs > 0 ? typed->types[inst->args[0]] : NULL;
    if (first && inst->op == FR_OP_PY_BUILTIN && fr_plain_operator(inst->imm.text))
        return first->kind == FR_LIST || fr_is_table(first);
    if (first && is_builtin(inst, "operator.setitem"))
        return first->kind == FR_DICT;
    return is_builtin(inst, "list.append") || is_builtin(inst, "operator.delitem") ||
           (first && inst->op == FR_OP_PY_CALL && changes_list(first));
}

/* Does the function change the length of a list that it is given, or of one inside that? */
static bool resizes_argument(FrArena *arena, const FrTyped *typed, int depth)
{
    if (!typed || depth == 0 || typed->fn->source->is_library)
        return false;
    const FrFunc *fn = typed->fn;
    bool *is_given = FR_NEW(arena, bool, fn->insts.n);
    FR_EACH (param, fn->params)
        is_given[*param] = holds_list(typed->types[*param]);
    FR_EACH (id, typed->cfg.order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (!typed->types[*ref] || !has_marked_operand(inst, is_given))
                continue;
            if ((is_given[inst->args[0]] && resizes_list(typed, inst)) ||
                is_given[changed_heap(typed, inst)] ||
                resizes_argument(arena, typed->callees[*ref], depth - 1))
                return true;
            is_given[*ref] = inst->op != FR_OP_PY_CALL && holds_list(typed->types[*ref]);
        }
    }
    return false;
}

enum { EXPRESSION_DEPTH = 4, CALL_DEPTH = 6, METHOD_DEPTH = 3 };

static bool reads_field(const FrFunc *fn, FrRef value, FrRef instance, const char *field, int depth)
{
    const FrInst *inst = fr_inst(fn, origin_of(fn, value));
    if (inst->op == FR_OP_PY_GETATTR && origin_of(fn, inst->args[0]) == instance)
        return strcmp(inst->imm.text, field) == 0;
    for (uint32_t i = 0; depth > 0 && inst->op != FR_OP_PHI && i < inst->nargs; i++)
        if (reads_field(fn, inst->args[i], instance, field, depth - 1))
            return true;
    return false;
}

/* The instance with a field that this reads and replaces, itself or in a method; or 0. */
static FrRef updated_instance(const FrTyped *typed, FrRef ref, int depth)
{
    const FrFunc *fn = typed->fn;
    const FrInst *inst = fr_inst(fn, ref);
    if (!typed->types[ref])
        return 0;
    if (is_builtin(inst, "builtins.setattr") && typed->types[inst->args[0]]->kind == FR_DEFINED) {
        FrRef instance = origin_of(fn, inst->args[0]);
        const FrType *value = typed->types[inst->args[2]];
        const char *field = typed->types[inst->args[1]]->text;
        bool frees = value->plain->nowners > 0;
        return frees || reads_field(fn, inst->args[2], instance, field, EXPRESSION_DEPTH) ? instance
                                                                                          : 0;
    }
    const FrTyped *method = inst->op == FR_OP_PY_CALL && depth > 0 ? typed->callees[ref] : NULL;
    const FrInst *bound = method ? fr_inst(fn, origin_of(fn, inst->args[0])) : NULL;
    if (!bound || bound->op != FR_OP_PY_GETATTR || method->fn->source->is_library ||
        typed->types[inst->args[0]]->kind != FR_METHOD)
        return 0;
    FR_EACH (id, method->cfg.order)
        FR_EACH (each, fr_block(method->fn, *id)->insts)
            if (updated_instance(method, *each, depth - 1) == method->fn->params.at[0])
                return origin_of(fn, bound->args[0]);
    return 0;
}

static bool is_race(const Loop *loop, FrRef ref, const bool *varies)
{
    const FrInst *inst = fr_inst(loop->fn, ref);
    for (uint32_t i = 0; i < inst->nargs && loop->typed->callees[ref]; i++)
        if (!varies[inst->args[i]] && holds_list(loop->typed->types[inst->args[i]]) &&
            resizes_argument(loop->arena, loop->typed->callees[ref], CALL_DEPTH))
            return true;
    FrRef heap = changed_heap(loop->typed, inst);
    FrRef instance = updated_instance(loop->typed, ref, METHOD_DEPTH);
    if ((heap && !varies[heap]) || (instance && !varies[instance]))
        return true;
    const FrType *first = inst->nargs > 0 ? loop->typed->types[inst->args[0]] : NULL;
    if (!first || varies[inst->args[0]])
        return false;
    /* Replacing an item that owns memory reads it, to free it. */
    bool frees = first->kind == FR_LIST && first->item->nowners > 0;
    if (is_builtin(inst, "operator.setitem") && first->kind != FR_DICT)
        return !varies[inst->args[1]] &&
               (frees || reads_from(loop, inst->args[2], inst->args[0], EXPRESSION_DEPTH));
    bool is_in_place = inst->op == FR_OP_PY_BUILTIN && fr_plain_operator(inst->imm.text);
    return (is_in_place && first->kind == FR_ARRAY) || resizes_list(loop->typed, inst);
}

static bool shares_generator(const Loop *loop, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrType *type = loop->typed->types[inst->args[i]];
        if (type && holds_kind(type, FR_GENERATOR) &&
            !is_inside(loop, fr_inst(loop->fn, inst->args[i])->block))
            return true;
    }
    return false;
}

/* Finds updates that every iteration makes to the same place. */
static bool find_races(Loop *loop, FrRef cursor)
{
    bool *varies = FR_NEW(loop->arena, bool, loop->fn->insts.n);
    varies[cursor] = true;
    FR_EACH (reduction, loop->plan.reductions)
        varies[reduction->phi] = true;
    FR_EACH (ref, loop->insts)
        varies[*ref] = is_fresh(loop, *ref);
    spread_marks(loop, varies);
    FR_EACH (ref, loop->insts) {
        const FrInst *inst = fr_inst(loop->fn, *ref);
        if (shares_generator(loop, inst))
            return obstruct(loop, inst->span, "its iterations would share a generator");
        if (is_race(loop, *ref, varies))
            return obstruct(loop, inst->span, "its iterations would race to update the same items");
    }
    return true;
}

FrLoopPlan fr_plan_loop(FrArena *arena, const FrTyped *typed, FrBlockId header, FrRef cursor)
{
    Loop loop = {
        .arena = arena,
        .typed = typed,
        .fn = typed->fn,
        .header = header,
        .top = fr_block(typed->fn, header)->succs[0],
    };
    if (collect_body(&loop) && find_reductions(&loop, cursor))
        find_races(&loop, cursor);
    return loop.plan;
}
