/* A shape is part of an array's value here, so `a.shape = ...` can only rebind the variable, and
 * tell the object that Python passed in. */
#include "lower/shape.h"

#include "lower/call.h"

static const char with_shape[] = "ferrule._intrinsics.with_shape";

static bool is_kept_elsewhere(const FrFunc *fn, FrRef variable, FrRef value, FrRef now)
{
    for (FrRef other = value + 1; other < now; other++) {
        const FrInst *inst = fr_inst(fn, other);
        bool keeps = inst->op == FR_OP_PY_ASSIGN || inst->op == FR_OP_PY_LIST ||
                     inst->op == FR_OP_PY_TUPLE || inst->op == FR_OP_PHI;
        if (keeps && other != variable &&
            (fr_has_operand(inst, variable) || fr_has_operand(inst, value)))
            return true;
    }
    return false;
}

/* The parameter or the operation that gave the array, or 0 if it may have another name. */
static FrRef origin_of(const FrFunc *fn, FrRef assignment)
{
    FrRef variable = fr_inst(fn, assignment)->args[1];
    const FrInst *named = fr_inst(fn, variable);
    if (named->op != FR_OP_PY_ASSIGN && named->op != FR_OP_PARAM)
        return 0;
    FrRef value = named->op == FR_OP_PARAM ? variable : named->args[0];
    const FrInst *maker = fr_inst(fn, value);
    if ((maker->op == FR_OP_PARAM && value != variable) || maker->op == FR_OP_PHI ||
        maker->op == FR_OP_PY_ASSIGN || maker->op == FR_OP_PY_CONST || maker->op == FR_OP_PY_NEXT ||
        is_kept_elsewhere(fn, variable, value, assignment))
        return 0;
    bool is_repeated = fr_is_builtin(maker, with_shape);
    return is_repeated ? origin_of(fn, value) : value;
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
    FrRef origin = origin_of(l->typed->fn, ref);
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
