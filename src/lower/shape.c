/* A shape is part of an array's value here, so `a.shape = ...` can only rebind the variable, and
 * tell the object that Python passed in. */
#include "lower/shape.h"

#include "lower/call.h"
#include "types/tables.h"

static const char with_shape[] = "ferrule._intrinsics.with_shape";

static bool is_container(const FrType *type)
{
    return type->kind == FR_LIST || fr_is_table(type);
}

static bool may_store_operands(const FrTyped *typed, const FrInst *inst)
{
    const FrType *first = inst->nargs > 0 ? typed->types[inst->args[0]] : NULL;
    if (first && (is_container(first) || (first->kind == FR_METHOD && is_container(first->item))))
        return true;
    return inst->op == FR_OP_PY_ASSIGN || inst->op == FR_OP_PY_LIST || inst->op == FR_OP_PY_TUPLE ||
           inst->op == FR_OP_PHI || fr_is_builtin(inst, "dict.display") ||
           (fr_is_builtin(inst, "builtins.setattr") && first && first->kind == FR_DEFINED);
}

/* Is it an item or a field of something that may still be there? What a call gives is new. */
static bool is_taken_out(const FrTyped *typed, const FrInst *maker)
{
    if (maker->op == FR_OP_PY_ITEM)
        maker = fr_inst(typed->fn, maker->args[0]);
    if (maker->op != FR_OP_PY_UNPACK && maker->op != FR_OP_PY_GETATTR &&
        !fr_is_builtin(maker, "operator.getitem"))
        return false;
    FrKind kind = typed->types[maker->args[0]]->kind;
    bool is_view = kind == FR_ARRAY || kind == FR_RECORD, is_made = kind == FR_OBJECT;
    return !is_view && !is_made && fr_inst(typed->fn, maker->args[0])->op != FR_OP_PY_CALL;
}

static bool is_kept_elsewhere(const FrTyped *typed, FrRef variable, FrRef value, FrRef now)
{
    const FrFunc *fn = typed->fn;
    for (FrRef other = value + 1; other < now; other++) {
        const FrInst *inst = fr_inst(fn, other);
        if (other != variable && may_store_operands(typed, inst) &&
            (fr_has_operand(inst, variable) || fr_has_operand(inst, value)))
            return true;
    }
    return false;
}

/* The parameter or the operation that gave the array, or 0 if it may have another name. */
static FrRef origin_of(const FrTyped *typed, FrRef assignment)
{
    const FrFunc *fn = typed->fn;
    FrRef variable = fr_inst(fn, assignment)->args[1];
    const FrInst *named = fr_inst(fn, variable);
    if (named->op != FR_OP_PY_ASSIGN && named->op != FR_OP_PARAM)
        return 0;
    FrRef value = named->op == FR_OP_PARAM ? variable : named->args[0];
    const FrInst *maker = fr_inst(fn, value);
    if ((maker->op == FR_OP_PARAM && value != variable) || maker->op == FR_OP_PHI ||
        maker->op == FR_OP_PY_ASSIGN || maker->op == FR_OP_PY_CONST || maker->op == FR_OP_PY_NEXT ||
        is_taken_out(typed, maker) || is_kept_elsewhere(typed, variable, value, assignment))
        return 0;
    return fr_is_builtin(maker, with_shape) ? origin_of(typed, value) : value;
}

static FrValue other_arguments(FrLowering *l, int64_t place)
{
    FrValue *others = FR_NEW(l->arena, FrValue, l->typed->fn->params.n);
    uint32_t count = 0;
    for (uint32_t i = 0; i < l->typed->fn->params.n; i++)
        if (i != place && l->arguments[i].type->nowners && fr_can_box(l->arguments[i].type))
            others[count++] = l->arguments[i];
    return fr_tuple(l, others, count);
}

static bool refuse(FrLowering *l, const char *message)
{
    fr_refuse(l, "%s", message);
    fr_help(l->error, "write 'a = a.reshape(...)'");
    return true;
}

bool fr_assign_shape(FrLowering *l, FrRef ref, const FrValue *args, FrValue *result)
{
    FrRef origin = origin_of(l->typed, ref);
    if (!origin)
        return refuse(l, "only the shape of an array with a single name can be assigned");
    const FrInst *maker = fr_inst(l->typed->fn, origin);
    if (maker->op != FR_OP_PARAM || l->typing)
        return false;
    bool is_entry = l->typed == l->entry && l->b.fn == l->unit->funcs.at[0];
    if (!is_entry || l->in_task || l->is_offloaded || args[1].type->is_readonly)
        return refuse(l, "the shape of a parameter can be assigned only if it is a writable array "
                         "on the host, in a call from Python");
    *result = FR_BUILTIN(l, with_shape, args[0], args[1]);
    if (result->type &&
        !FR_BUILTIN(l, "ferrule._intrinsics.reshape_argument", args[1],
                    FR_BUILTIN(l, "numpy.shape", *result), other_arguments(l, maker->imm.i))
             .type)
        *result = FR_NO_VALUE;
    return true;
}
