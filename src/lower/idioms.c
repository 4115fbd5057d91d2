#include "lower/idioms.h"

#include "lower/call.h"
#include "lower/shape.h"

#include <string.h>

/* The instructions that follow `ref` in its block. */
static FrRefs following(const FrFunc *fn, FrRef ref)
{
    FrRefs rest = fr_block(fn, fr_inst(fn, ref)->block)->insts;
    for (bool is_past = false; !is_past && rest.n > 0; rest.n--)
        is_past = *rest.at++ == ref;
    return rest;
}

/* Is it the index of an object such as np.mgrid, or an item of that index? */
static bool indexes_object(const FrTyped *typed, FrRef ref)
{
    FrRefs rest = following(typed->fn, ref);
    FR_EACH (later, rest) {
        const FrInst *inst = fr_inst(typed->fn, *later);
        if (!fr_has_operand(inst, ref))
            continue;
        if (inst->op == FR_OP_PY_TUPLE)
            return indexes_object(typed, *later);
        const FrType *indexed = typed->types[inst->args[0]];
        return fr_is_builtin(inst, "operator.getitem") && indexed && indexed->kind == FR_OBJECT;
    }
    return false;
}

/* A slice holds integers, so np.mgrid[0:1:50j] gets the tuple (..., start, stop, step). */
static bool make_wide_slice(FrLowering *l, FrRef ref, const FrValue *args, FrValue *result)
{
    uint32_t count = fr_inst(l->typed->fn, ref)->nargs;
    FrValue items[] = {fr_partless(fr_ellipsis), args[0], args[1], fr_partless(fr_none)};
    bool is_wide = false;
    for (uint32_t i = 0; i < count; i++) {
        items[1 + i] = args[i];
        is_wide |= fr_is_number(args[i].type) && !fr_is_integral(args[i].type);
    }
    if (!is_wide || !indexes_object(l->typed, ref))
        return false;
    *result = fr_tuple(l, items, FR_COUNT(items));
    return true;
}

/* These cost little and cannot fail for an item, so they may be applied to unselected ones too. */
static bool is_cheap_update(const FrInst *inst)
{
    static const char *const names[] = {"operator.iadd",     "operator.isub", "operator.imul",
                                        "operator.itruediv", "operator.iand", "operator.ior",
                                        "operator.ixor"};
    for (size_t i = 0; i < FR_COUNT(names); i++)
        if (fr_is_builtin(inst, names[i]))
            return true;
    return false;
}

static bool has_kind(const FrTyped *typed, FrRef ref, FrKind kind)
{
    return typed->types[ref] && typed->types[ref]->kind == kind;
}

static bool is_number(const FrTyped *typed, FrRef ref)
{
    return typed->types[ref] && fr_is_number(typed->types[ref]);
}

static bool is_masked_load(const FrTyped *typed, const FrInst *inst)
{
    if (!fr_is_builtin(inst, "operator.getitem") || !has_kind(typed, inst->args[0], FR_ARRAY) ||
        !has_kind(typed, inst->args[1], FR_ARRAY))
        return false;
    const FrType *array = typed->types[inst->args[0]], *mask = typed->types[inst->args[1]];
    return fr_is_number(array->item) && mask->item == fr_bool && mask->ndim == array->ndim;
}

static bool changes_nothing(const FrTyped *typed, FrRef ref)
{
    const FrInst *inst = fr_inst(typed->fn, ref);
    return inst->op == FR_OP_PY_CONST || inst->op == FR_OP_PY_GETATTR ||
           (inst->op == FR_OP_PY_BUILTIN && is_number(typed, ref));
}

/* If `load` begins the statement `a[mask] op= number`, gives its operation. */
static FrRef update_of(const FrTyped *typed, FrRef load)
{
    const FrInst *get = fr_inst(typed->fn, load);
    if (!is_masked_load(typed, get))
        return 0;
    FrRefs rest = following(typed->fn, load);
    uint32_t at = 0;
    while (at + 2 < rest.n && changes_nothing(typed, rest.at[at]))
        at++;
    if (at + 2 > rest.n)
        return 0;
    const FrInst *op = fr_inst(typed->fn, rest.at[at]), *set = fr_inst(typed->fn, rest.at[at + 1]);
    bool is_update = is_cheap_update(op) && op->args[0] == load && is_number(typed, op->args[1]) &&
                     fr_is_builtin(set, "operator.setitem") && set->args[0] == get->args[0] &&
                     set->args[1] == get->args[1] && set->args[2] == rest.at[at];
    return is_update ? rest.at[at] : 0;
}

static bool is_masked_update(const FrTyped *typed, FrRef ref)
{
    const FrInst *inst = fr_inst(typed->fn, ref);
    return is_cheap_update(inst) && update_of(typed, inst->args[0]) == ref;
}

static bool runs_alone(const FrLowering *l)
{
    return l->is_alone && !l->in_task;
}

/* `a[mask] op= number` becomes `a[mask] = (a op number)[mask]`, in one loop at its store. */
static bool update_in_place(FrLowering *l, FrRef ref, const FrValue *args, const FrValue *operands,
                            FrValue *result)
{
    const FrTyped *typed = l->typed;
    const FrInst *inst = fr_inst(typed->fn, ref);
    if (l->typing || !runs_alone(l) || typed->options.weak_scalars)
        return false;
    if (update_of(typed, ref) || is_masked_update(typed, ref)) {
        *result = fr_zeros(l, typed->types[ref]);
        return true;
    }
    if (!fr_is_builtin(inst, "operator.setitem") || !is_masked_update(typed, inst->args[2]))
        return false;
    const FrInst *op = fr_inst(typed->fn, inst->args[2]);
    FrValue number = fr_with_literals(l, operands[op->args[1]]);
    FrValue updated = FR_BUILTIN(l, fr_plain_operator(op->imm.text), args[0], number);
    *result = FR_BUILTIN(l, "ferrule._intrinsics.blend", args[0], args[1], updated);
    return true;
}

bool fr_apply_idiom(FrLowering *l, FrRef ref, const FrValue *args, const FrValue *operands,
                    FrValue *result)
{
    const FrInst *inst = fr_inst(l->typed->fn, ref);
    *result = FR_NO_VALUE;
    if (fr_is_builtin(inst, "builtins.slice"))
        return make_wide_slice(l, ref, args, result);
    if (fr_is_builtin(inst, "ferrule._intrinsics.with_shape"))
        return fr_assign_shape(l, ref, args, result);
    return update_in_place(l, ref, args, operands, result);
}

static FrValue is_alone(FrLowering *l, const FrCall *call)
{
    (void)call;
    return fr_scalar(l, fr_int(l->b.fn, fr_bool, runs_alone(l)));
}

/* The prelude has checked the modes, and compiled code never warns: there is nothing to do. */
static FrValue enter(FrLowering *l, const FrCall *call)
{
    const FrType *manager = call->args[0].type;
    if (manager->kind != FR_TUPLE || !manager->text || strcmp(manager->text, "errstate") != 0)
        return fr_refuse(l, "'with' statements are not supported, except for np.errstate");
    return fr_partless(fr_none);
}

const FrRule fr_idiom_rules[] = {
    {"ferrule._intrinsics.is_alone", is_alone, 0, 0, 0, 0},
    {"ferrule._intrinsics.enter", enter, 1, 1, 0, 0},
    {0},
};
