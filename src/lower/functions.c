/* Functions that are chosen at run time. A call of a choice is a branch among direct calls, so each
 * function is specialised and inlined as usual. Only a function type calls through an address. */
#include "lower/foreign.h"
#include "types/unify.h"

static FrValue convert_one(FrLowering *l, const FrType *function, const FrType *type)
{
    if (type->kind == FR_CHOICE)
        return fr_value(l, type, (FrRef[]){fr_i64(&l->b, fr_position_among(type->item, function))});
    FrRef entry = fr_adapter_of(l, function, type);
    if (!entry)
        return FR_NO_VALUE;
    l->unit->escapes |= FR_HOLDS_FROZEN;
    FrFunc *fn = l->b.fn;
    FrRef parts[] = {fr_zero(fn, fr_owner), fr_link(l->unit, fn, function->object), entry,
                     fr_zero(fn, fr_pointer)};
    return fr_value(l, type, parts);
}

FrValue fr_convert_function(FrLowering *l, FrValue value, const FrType *type)
{
    if (fr_conversion(value.type, type) == FR_NO_CONVERSION)
        return FR_NO_VALUE;
    const FrType *functions = fr_functions_in(value.type);
    FrValue chosen = convert_one(l, functions->items[0], type);
    for (uint32_t i = 1; chosen.type && i < functions->count; i++) {
        FrValue other = convert_one(l, functions->items[i], type);
        FrRef is_it = fr_binary_int(&l->b, FR_OP_EQ, value.parts[0], i);
        chosen = other.type ? fr_select_value(l, is_it, other, chosen) : other;
    }
    return chosen;
}

static bool is_function(const FrType *type)
{
    return type->kind == FR_FUNCTION || fr_is_known_function(type);
}

bool fr_are_function_values(const FrType *a, const FrType *b)
{
    return is_function(a) && is_function(b) && a->nparts + b->nparts > 0;
}

static FrRef identity_of(FrLowering *l, FrValue function)
{
    if (function.type->kind == FR_FUNCTION)
        return fr_convert(&l->b, function.parts[FR_FUNCTION_OBJECT], fr_int64);
    const FrType *functions = fr_functions_in(function.type);
    FrRef object = fr_link(l->unit, l->b.fn, functions->items[0]->object);
    for (uint32_t i = 1; i < functions->count; i++)
        object = fr_select(&l->b, fr_binary_int(&l->b, FR_OP_EQ, function.parts[0], i),
                           fr_link(l->unit, l->b.fn, functions->items[i]->object), object);
    return fr_convert(&l->b, object, fr_int64);
}

FrRef fr_is_same_function(FrLowering *l, FrValue x, FrValue y)
{
    FrRef first = identity_of(l, x);
    return fr_binary(&l->b, FR_OP_EQ, first, identity_of(l, y));
}

static FrValue equal(FrLowering *l, const FrCall *call)
{
    if (!fr_are_function_values(call->args[0].type, call->args[1].type))
        return FR_NO_VALUE;
    FrRef is_same = fr_is_same_function(l, call->args[0], call->args[1]);
    return fr_scalar(l, call->variant ? is_same : fr_not(&l->b, is_same));
}

/* One of several ways to make a call, which has yet to jump to where they meet. */
typedef struct {
    FrValue result;
    FrBlockId block;
} Arm;

static FrValue join(FrLowering *l, const Arm *arms, uint32_t count, const FrType *type)
{
    FrBlockId after = fr_new_block(l->b.fn);
    FrValue result = fr_phi(l, after, type);
    for (uint32_t i = 0; i < count; i++) {
        l->b.block = arms[i].block;
        FrValue incoming = fr_cast(l, arms[i].result, type);
        if (!incoming.type)
            return FR_NO_VALUE;
        fr_jump(&l->b, after);
        fr_add_incoming(l, result, incoming);
    }
    l->b.block = after;
    return fr_with_literals(l, result);
}

FrValue fr_call_choice(FrLowering *l, FrValue choice, const FrCall *call)
{
    const FrType *functions = choice.type->item, *type = NULL;
    Arm *arms = FR_NEW(l->arena, Arm, functions->count);
    for (uint32_t i = 0; i < functions->count; i++) {
        bool is_last = i + 1 == functions->count;
        FrBlockId next =
            is_last ? 0 : fr_begin_if(&l->b, fr_binary_int(&l->b, FR_OP_EQ, choice.parts[0], i));
        FrValue result = fr_call(l, fr_partless(functions->items[i]), *call);
        if (!result.type)
            return FR_NO_VALUE;
        const FrType *joint = type ? fr_unify(type, result.type) : result.type;
        if (!joint)
            return fr_refuse(l, "this call has no single type: %s gives %s, and %s gives %s",
                             functions->items[0]->name, arms[0].result.type->plain->name,
                             functions->items[i]->name, result.type->plain->name);
        type = joint;
        arms[i] = (Arm){result, l->b.block};
        l->b.block = next;
    }
    return join(l, arms, functions->count, type);
}

/* The tuple of the arguments, as the signature's parameters. */
static FrValue arguments_for(FrLowering *l, const FrType *type, const FrValue *args, uint32_t nargs)
{
    const FrType *signature = type->item;
    if (nargs + 1 != signature->count)
        return fr_refuse(l, "%s takes %u argument(s), not %u", type->name, signature->count - 1,
                         nargs);
    FrValue *items = FR_NEW(l->arena, FrValue, nargs);
    for (uint32_t i = 0; i < nargs; i++) {
        items[i] = fr_cast(l, args[i], signature->items[i + 1]);
        if (!items[i].type)
            return FR_NO_VALUE;
    }
    return fr_tuple(l, items, nargs);
}

static FrValue take_result(FrLowering *l, FrRef fault, const FrType *signature, FrRef results)
{
    FR_EMIT(&l->b, PROPAGATE, fr_void, FR_ARGS(fault));
    return fr_load_value(l, signature->items[0], fr_zero(l->b.fn, fr_owner), results, NULL,
                         FR_OWNED);
}

static FrValue call_entry(FrLowering *l, FrRef entry, const FrType *signature, FrValue arguments)
{
    FrRef results = fr_stack(&l->b, signature->items[0]->nparts);
    FrRefs operands = {0};
    FR_PUSH(l->arena, operands, entry);
    FR_PUSH(l->arena, operands, results);
    for (uint32_t i = 0; i < arguments.type->nparts; i++)
        FR_PUSH(l->arena, operands, arguments.parts[i]);
    FrRef fault = FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = FR_INDIRECT, .args = operands.at,
                          .nargs = operands.n);
    return take_result(l, fault, signature, results);
}

static FrValue call_either_entry(FrLowering *l, FrValue function, FrValue arguments)
{
    const FrType *signature = function.type->item;
    FrRef entry = function.parts[FR_FUNCTION_ENTRY], c_entry = function.parts[FR_FUNCTION_C_ENTRY];
    if (!fr_suits_c(signature) || fr_equals_int(l->b.fn, c_entry, 0))
        return call_entry(l, entry, signature, arguments);
    if (fr_equals_int(l->b.fn, entry, 0))
        return fr_call_as_c(l, c_entry, signature, arguments);
    Arm arms[2];
    FrBlockId foreign =
        fr_begin_if(&l->b, fr_binary_int(&l->b, FR_OP_NE, fr_convert(&l->b, entry, fr_int64), 0));
    arms[0].result = call_entry(l, entry, signature, arguments);
    arms[0].block = l->b.block;
    arms[1].block = l->b.block = foreign;
    arms[1].result = fr_call_as_c(l, c_entry, signature, arguments);
    return join(l, arms, FR_COUNT(arms), signature->items[0]);
}

FrValue fr_call_function(FrLowering *l, FrValue function, const FrCall *call)
{
    if (call->nkeywords)
        return fr_refuse(l, "%s takes no keyword arguments", function.type->name);
    FrValue arguments = arguments_for(l, function.type, call->args, call->nargs);
    if (!arguments.type)
        return FR_NO_VALUE;
    FrValue result = call_either_entry(l, function, arguments);
    fr_for_owners(l, FR_OP_KEEP, arguments);
    fr_for_owners(l, FR_OP_KEEP, function);
    return result;
}

static const FrType *referred_function_type(FrValue reference)
{
    const FrType *type = reference.type->kind == FR_OBJECT ? reference.type->item : NULL;
    return type && type->kind == FR_FUNCTION ? type : NULL;
}

static FrValue entries_of(FrLowering *l, const FrCall *call)
{
    const FrType *function = call->args[0].type, *type = referred_function_type(call->args[1]);
    const FrType *reporter = call->args[2].type;
    FrRef entry = type && function->kind == FR_OBJECT ? fr_adapter_of(l, function, type) : 0;
    if (!entry)
        return FR_NO_VALUE;
    /* Code that is compiled apart calls it, and may store what it gives. */
    if (type->item->holds_shared || type->item->items[0]->nowners)
        l->unit->escapes |= FR_SHOWS_CONTAINER;
    FrRef c_entry = fr_zero(l->b.fn, fr_pointer);
    if (!l->typing && reporter->kind == FR_OBJECT && fr_suits_c(type->item))
        c_entry = fr_wrap_for_c(l, fr_inst(l->b.fn, entry)->imm.func, type->item, reporter->object);
    FrRef both[] = {fr_convert(&l->b, entry, fr_int64), fr_convert(&l->b, c_entry, fr_int64)};
    return fr_int_tuple(l, both, FR_COUNT(both));
}

static FrValue call_llvm(FrLowering *l, const FrCall *call)
{
    const FrType *symbol = call->args[0].type, *text = call->args[1].type;
    const FrType *type = referred_function_type(call->args[2]);
    if (!type || !symbol->is_literal || !symbol->text || !text->is_literal || !text->text)
        return FR_NO_VALUE;
    FrValue arguments = arguments_for(l, type, call->args + 3, call->nargs - 3);
    if (!arguments.type)
        return FR_NO_VALUE;
    FR_PUSH(l->unit->arena, l->unit->snippets, (FrSnippet){symbol->text, text->text});
    FrRef slots = fr_stack(&l->b, arguments.type->nparts);
    FrRef results = fr_stack(&l->b, type->item->items[0]->nparts);
    fr_store_value(l, arguments, fr_zero(l->b.fn, fr_owner), slots, NULL);
    FrRef fault =
        FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = symbol->text, FR_ARGS(slots, results));
    FrValue result = take_result(l, fault, type->item, results);
    fr_for_owners(l, FR_OP_KEEP, arguments);
    return result;
}

const FrRule fr_function_rules[] = {
    {"operator.eq", equal, 2, 2, true, 0},
    {"operator.ne", equal, 2, 2, false, 0},
    {"ferrule._intrinsics.entries_of", entries_of, 3, 3, 0, 0},
    {"ferrule._intrinsics.call_llvm", call_llvm, 3, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS},
    {0},
};
