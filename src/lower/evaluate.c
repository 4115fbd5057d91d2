#include "lower/evaluate.h"

#include "lower/call.h"
#include "lower/device.h"
#include "lower/exceptions.h"
#include "lower/generators.h"
#include "lower/idioms.h"
#include "lower/limits.h"
#include "lower/narrow.h"
#include "lower/points.h"
#include "lower/promotion.h"
#include "lower/sequence.h"

#include <string.h>

FrValue fr_as_variable(FrLowering *l, const char *name, FrValue value)
{
    const FrOptions *options = &l->typed->options;
    for (uint32_t i = 0; name && i < options->nlocals; i++)
        if (strcmp(options->locals[i].name, name) == 0)
            return fr_cast(l, value, options->locals[i].type);
    return value;
}

/* The host is asked once, so that the value is frozen when the function is typed. */
static FrValue frozen(FrLowering *l, FrRef ref, const FrType *owner)
{
    FrTyped *typed = l->typed;
    const FrInst *inst = fr_inst(typed->fn, ref);
    FrConstant constant = typed->constants[ref];
    if (!constant.type &&
        !(owner ? typed->host->attribute(typed, owner, inst->imm.text, &constant, &l->error)
                : typed->host->constant(typed, inst->imm.object, inst->name, &constant, &l->error)))
        return FR_NO_VALUE;
    typed->constants[ref] = constant;
    return fr_read_coordinate(l, fr_constant(l, constant));
}

static FrValue *gather(FrLowering *l, const FrInst *inst, const FrValue *operands)
{
    FrValue *args = FR_NEW(l->arena, FrValue, inst->nargs);
    for (uint32_t i = 0; i < inst->nargs; i++) {
        FrRef ref = inst->args[i];
        args[i] = fr_with_literals(l, fr_narrow_operand(l, ref, inst->block, operands[ref]));
    }
    return args;
}

static FrValue call(FrLowering *l, const FrInst *inst, const FrValue *args)
{
    static const FrCallShape positional = {0};
    const FrCallShape *shape = inst->imm.call ? inst->imm.call : &positional;
    FR_VEC(FrValue) spread = {0};
    for (uint32_t i = 1; i < inst->nargs; i++) {
        if (!shape->spreads || i != inst->nargs - shape->nkeywords - 1) {
            FR_PUSH(l->arena, spread, args[i]);
            continue;
        }
        FrValue rest = fr_unwrap(l, args[i]);
        if (rest.type->kind != FR_TUPLE)
            return fr_refuse(l, "only a tuple can be spread with *, not %s",
                             rest.type->plain->name);
        for (uint32_t j = 0; j < rest.type->count; j++)
            FR_PUSH(l->arena, spread, fr_item(rest, j));
    }
    return fr_call(l, args[0], (FrCall){spread.at, spread.n, shape->nkeywords, shape->keywords, 0});
}

static bool is_frozen_number(const FrLowering *l, FrRef ref)
{
    const FrType *type = l->typed->constants[ref].type;
    return type && fr_is_number(type);
}

/* Floats are not literals, but a test of constant ones can still prune a branch. */
static FrValue test_of_constants(FrLowering *l, const FrInst *inst, FrValue *args, FrValue answer)
{
    if (answer.type != fr_bool)
        return answer;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!args[i].type->is_literal && !is_frozen_number(l, inst->args[i]))
            return answer;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!args[i].type->is_literal)
            args[i] = fr_cast(l, fr_constant(l, l->typed->constants[inst->args[i]]), args[i].type);
    FrValue again = fr_call_builtin(l, inst->imm.text, args, inst->nargs);
    int64_t known = 0;
    bool is_known = again.type && fr_is_int(l->b.fn, again.parts[0], &known);
    return is_known ? fr_literal(l, fr_bool_literal(known)) : answer;
}

static bool is_unsigned_counter(const FrTyped *typed, FrRef ref)
{
    const FrInst *inst = fr_inst(typed->fn, ref);
    if (typed->types[ref] != fr_uint64)
        return false;
    if (inst->op == FR_OP_PY_ASSIGN)
        return is_unsigned_counter(typed, inst->args[0]);
    return inst->op == FR_OP_PY_NEXT &&
           typed->types[inst->args[0]]->item->items[0]->kind == FR_RANGE;
}

/* A range's items are Python's integers whatever its bounds are, so `i - 1` can be negative. */
static void sign_counters(FrLowering *l, const FrInst *inst, FrValue *args)
{
    if (!fr_operator_symbol(inst->imm.text))
        return;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!args[i].type->is_literal && !is_unsigned_counter(l->typed, inst->args[i]))
            return;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!args[i].type->is_literal)
            args[i] = fr_cast(l, args[i], fr_int64);
}

static FrValue builtin(FrLowering *l, const FrInst *inst, FrValue *args, const FrValue *operands)
{
    /* A slice's type does not tell its bounds, which the type of a tuple's slice depends on. */
    if (inst->nargs == 2 && args[0].type->kind == FR_TUPLE && args[1].type->kind == FR_SLICE &&
        strcmp(inst->imm.text, "operator.getitem") == 0) {
        const FrInst *slice = fr_inst(l->typed->fn, inst->args[1]);
        if (fr_is_builtin(slice, "builtins.slice"))
            return fr_slice_tuple(l, args[0], gather(l, slice, operands), slice->nargs);
    }
    sign_counters(l, inst, args);
    return test_of_constants(l, inst, args, fr_call_builtin(l, inst->imm.text, args, inst->nargs));
}

static FrValue require_set(FrLowering *l, const char *name, FrValue is_set)
{
    if (l->device && !is_set.type->is_literal)
        return fr_partless(fr_none);
    fr_require(
        l, is_set.parts[0], "UnboundLocalError",
        fr_format(l->arena,
                  "cannot access local variable '%s' where it is not associated with a value",
                  name));
    return is_set.type == fr_bool_literal(false) ? FR_NO_VALUE : fr_partless(fr_none);
}

static FrValue pull(FrLowering *l, FrValue iterable, FrValue cursor)
{
    if (iterable.type->item == fr_void)
        return fr_literal(l, fr_bool_literal(false));
    FrPulled pulled = fr_pull(l, iterable, cursor.parts[0]);
    l->pulled = pulled.item;
    return pulled.item.type ? fr_scalar(l, pulled.is_there) : FR_NO_VALUE;
}

static FrValue has_more(FrLowering *l, FrValue iterator, FrValue cursor)
{
    FrValue iterable = fr_iterable_of(iterator);
    if (fr_is_lazy(iterable.type))
        return pull(l, iterable, cursor);
    if (iterable.type == fr_tuple_type(NULL, 0))
        return fr_literal(l, fr_bool_literal(false));
    return fr_scalar(l, fr_has_more(l, iterator, cursor.parts[0]));
}

static FrValue next_item(FrLowering *l, FrValue iterable, FrValue cursor)
{
    bool was_pulled = !l->typing && fr_is_lazy(iterable.type);
    return was_pulled ? l->pulled : fr_item_at_cursor(l, iterable, cursor);
}

static FrValue apply(FrLowering *l, FrRef ref, FrValue *args, const FrValue *operands)
{
    const FrInst *inst = fr_inst(l->typed->fn, ref);
    l->evaluating = ref;
    switch (inst->op) {
    case FR_OP_PY_CONST:
        return frozen(l, ref, NULL);
    case FR_OP_PY_ASSIGN:
        return fr_as_variable(l, inst->name, args[0]);
    case FR_OP_PY_REQUIRE_SET:
        return require_set(l, inst->name, args[0]);
    case FR_OP_PY_GETATTR:
        if (args[0].type->kind == FR_OBJECT)
            return frozen(l, ref, args[0].type);
        return fr_attribute(l, args[0], inst->imm.text);
    case FR_OP_PY_CALL:
        return call(l, inst, args);
    case FR_OP_PY_BUILTIN: {
        FrValue result;
        bool is_idiom = fr_apply_idiom(l, ref, args, operands, &result);
        return is_idiom ? result : builtin(l, inst, args, operands);
    }
    case FR_OP_PY_TUPLE:
        return fr_checked_tuple(l, args, inst->nargs);
    case FR_OP_PY_LIST:
        return fr_list_of(l, args, inst->nargs);
    case FR_OP_PY_UNPACK:
        return fr_unpack(l, args[0], (uint32_t)inst->imm.i);
    case FR_OP_PY_ITEM:
        return fr_item(args[0], (uint32_t)inst->imm.i);
    case FR_OP_PY_CAUGHT:
        return fr_catch(l);
    case FR_OP_PY_RESUMED:
        return fr_resumed(l);
    case FR_OP_END_TRY:
        return fr_partless(fr_none);
    case FR_OP_PY_ITER:
        return fr_iterate(l, args[0]);
    case FR_OP_PY_START:
        return fr_first_cursor(l, fr_iterable_of(args[0]));
    case FR_OP_PY_MORE:
        return has_more(l, args[0], args[1]);
    case FR_OP_PY_NEXT:
        return next_item(l, fr_iterable_of(args[0]), args[1]);
    case FR_OP_PY_ADVANCE:
        return fr_next_cursor(l, fr_iterable_of(args[0]), args[1]);
    default:
        l->error = fr_diag(&l->typed->arena, FR_INTERNAL_ERROR,
                           "'%s' is not one of Python's operations", fr_op_info[inst->op].text);
        return FR_NO_VALUE;
    }
}

FrValue fr_evaluate(FrLowering *l, FrRef ref, const FrValue *operands)
{
    const FrInst *inst = fr_inst(l->typed->fn, ref);
    if (!fr_check_code_size(l))
        return FR_NO_VALUE;
    FrValue *args = gather(l, inst, operands);
    if (!l->typed->options.weak_scalars)
        return apply(l, ref, args, operands);
    FrPromotion promotion = fr_promote_operands(l, inst, args);
    return l->error ? FR_NO_VALUE : fr_promote_result(l, promotion, apply(l, ref, args, operands));
}
