/* Finds updates that every iteration of a prange loop makes to the same place. */
#include "lower/call.h"
#include "lower/shared_loop.h"
#include "types/tables.h"

#include <string.h>

/* A new array or list, or a call such as get_thread_id(), may differ between iterations. */
static bool is_fresh(const FrSharedLoop *loop, FrRef ref)
{
    const FrInst *inst = fr_inst(loop->fn, ref);
    const FrType *type = loop->typed->types[ref];
    if (inst->op == FR_OP_PY_CALL && inst->nargs == 1)
        return true;
    if (inst->op == FR_OP_PY_BUILTIN &&
        (fr_is_builtin(inst, "operator.getitem") || fr_plain_operator(inst->imm.text)))
        return false;
    return type && type->nowners > 0 &&
           (inst->op == FR_OP_PY_CALL || inst->op == FR_OP_PY_BUILTIN || inst->op == FR_OP_PY_LIST);
}

static bool reads_from(const FrSharedLoop *loop, FrRef value, FrRef array, int depth)
{
    const FrInst *inst = fr_inst(loop->fn, value);
    if (fr_is_builtin(inst, "operator.getitem") && inst->args[0] == array)
        return true;
    for (uint32_t i = 0; depth > 0 && fr_is_in_iteration(loop, inst->block) && i < inst->nargs; i++)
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
    if (first && fr_is_builtin(inst, "operator.setitem"))
        return first->kind == FR_DICT;
    return fr_is_builtin(inst, "list.append") || fr_is_builtin(inst, "operator.delitem") ||
           (first &&
            (inst->op == FR_OP_PY_CALL || fr_is_builtin(inst, "ferrule._intrinsics.end_feeding")) &&
            changes_list(first));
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
            if (!typed->types[*ref] || !fr_has_marked_operand(inst, is_given))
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
    const FrInst *inst = fr_inst(fn, fr_origin_of(fn, value));
    if (inst->op == FR_OP_PY_GETATTR && fr_origin_of(fn, inst->args[0]) == instance)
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
    if (fr_is_builtin(inst, "builtins.setattr") &&
        typed->types[inst->args[0]]->kind == FR_DEFINED) {
        FrRef instance = fr_origin_of(fn, inst->args[0]);
        const FrType *value = typed->types[inst->args[2]];
        const char *field = typed->types[inst->args[1]]->text;
        bool frees = value->plain->nowners > 0;
        return frees || reads_field(fn, inst->args[2], instance, field, EXPRESSION_DEPTH) ? instance
                                                                                          : 0;
    }
    const FrTyped *method = inst->op == FR_OP_PY_CALL && depth > 0 ? typed->callees[ref] : NULL;
    const FrInst *bound = method ? fr_inst(fn, fr_origin_of(fn, inst->args[0])) : NULL;
    if (!bound || bound->op != FR_OP_PY_GETATTR || method->fn->source->is_library ||
        typed->types[inst->args[0]]->kind != FR_METHOD)
        return 0;
    FR_EACH (id, method->cfg.order)
        FR_EACH (each, fr_block(method->fn, *id)->insts)
            if (updated_instance(method, *each, depth - 1) == method->fn->params.at[0])
                return fr_origin_of(fn, bound->args[0]);
    return 0;
}

static bool is_race(const FrSharedLoop *loop, FrRef ref, const bool *varies)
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
    if (fr_is_builtin(inst, "operator.setitem") && first->kind != FR_DICT)
        return !varies[inst->args[1]] &&
               (frees || reads_from(loop, inst->args[2], inst->args[0], EXPRESSION_DEPTH));
    bool is_in_place = inst->op == FR_OP_PY_BUILTIN && fr_plain_operator(inst->imm.text);
    return (is_in_place && first->kind == FR_ARRAY) || resizes_list(loop->typed, inst);
}

static bool shares_generator(const FrSharedLoop *loop, const FrInst *inst)
{
    for (uint32_t i = 0; i < inst->nargs; i++) {
        const FrType *type = loop->typed->types[inst->args[i]];
        if (type && holds_kind(type, FR_GENERATOR) &&
            !fr_is_in_iteration(loop, fr_inst(loop->fn, inst->args[i])->block))
            return true;
    }
    return false;
}

bool fr_find_races(FrSharedLoop *loop, FrRef cursor)
{
    bool *varies = FR_NEW(loop->arena, bool, loop->fn->insts.n);
    varies[cursor] = true;
    FR_EACH (reduction, loop->plan.reductions)
        varies[reduction->phi] = true;
    FR_EACH (ref, loop->insts)
        varies[*ref] = is_fresh(loop, *ref);
    fr_spread_marks(loop, varies);
    FR_EACH (ref, loop->insts) {
        const FrInst *inst = fr_inst(loop->fn, *ref);
        if (shares_generator(loop, inst))
            return fr_obstruct(loop, inst->span, "its iterations would share a generator");
        if (is_race(loop, *ref, varies))
            return fr_obstruct(loop, inst->span,
                               "its iterations would race to update the same items");
    }
    return true;
}
