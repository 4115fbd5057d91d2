/* Chooses what a call means. */
#include "lower/call.h"

#include "lower/foreign.h"
#include "lower/table.h"

#include <string.h>

static const FrRule *const rule_tables[] = {
    fr_exception_rules,  fr_arithmetic_rules, fr_comparison_rules,  fr_index_rules,
    fr_builtin_rules,    fr_array_rules,      fr_number_rules,      fr_tuple_rules,
    fr_range_rules,      fr_iteration_rules,  fr_elementwise_rules, fr_reduction_rules,
    fr_intrinsic_rules,  fr_defined_rules,    fr_list_rules,        fr_device_rules,
    fr_collective_rules, fr_unrolled_rules,   fr_point_rules,       fr_idiom_rules,
    fr_open_rules,       fr_pointer_rules,    fr_function_rules,    fr_table_rules,
    fr_dict_rules,       fr_set_rules,        fr_loan_rules,        fr_generator_rules,
    fr_feeding_rules,
};

const FrRule *fr_rule_table(size_t index)
{
    return index < FR_COUNT(rule_tables) ? rule_tables[index] : NULL;
}

typedef FR_VEC(const FrRule *) Rules;

/* In the order of the tables. As with the table of types, the GIL stands for a lock. */
static const Rules *rules_named(const char *name)
{
    static const Rules none;
    static FrArena store;
    static FrMap by_name;
    if (by_name.count == 0) {
        FrMap all = {0}; /* so that running out of memory leaves nothing half made */
        for (size_t i = 0; i < FR_COUNT(rule_tables); i++) {
            for (const FrRule *rule = rule_tables[i]; rule->name; rule++) {
                FrMapValue *slot = fr_map_slot(&store, &all, rule->name, strlen(rule->name));
                slot->pointer = slot->pointer ? slot->pointer : FR_NEW(&store, Rules, 1);
                FR_PUSH(&store, *(Rules *)slot->pointer, rule);
            }
        }
        by_name = all;
    }
    const Rules *rules = fr_map_get(&by_name, name, strlen(name)).constant;
    return rules ? rules : &none;
}

static bool is_settled(const FrLowering *l, FrValue result)
{
    return result.type || l->error || l->is_pending;
}

static bool has_optional(const FrCall *call)
{
    for (uint32_t i = 0; i < call->nargs; i++)
        if (call->args[i].type->kind == FR_OPTIONAL)
            return true;
    return false;
}

static FrCall unwrapped(FrLowering *l, FrCall call)
{
    FrValue *args = FR_NEW(l->arena, FrValue, call.nargs);
    for (uint32_t i = 0; i < call.nargs; i++)
        args[i] = fr_unwrap(l, call.args[i]);
    call.args = args;
    return call;
}

static FrValue fold_literals(FrLowering *l, const FrCall *call, FrValue result)
{
    int64_t known = 0;
    for (uint32_t i = 0; i < call->nargs; i++)
        if (!call->args[i].type->is_literal)
            return result;
    if ((result.type != fr_int64 && result.type != fr_bool) ||
        !fr_is_int(l->b.fn, result.parts[0], &known))
        return result;
    result.type = result.type == fr_bool ? fr_bool_literal(known) : fr_int_literal(known);
    return result;
}

static FrValue apply_rules(FrLowering *l, const char *name, FrCall call)
{
    unsigned needed =
        (has_optional(&call) ? FR_TAKES_OPTIONALS : 0) | (call.nkeywords ? FR_TAKES_KEYWORDS : 0);
    const Rules *rules = rules_named(name);
    FR_EACH (each, *rules) {
        const FrRule *rule = *each;
        if (call.nargs < rule->min_args || call.nargs > rule->max_args || (needed & ~rule->flags))
            continue;
        call.variant = rule->variant;
        FrValue result = rule->apply(l, &call);
        if (is_settled(l, result))
            return rule->flags & FR_FOLDS_LITERALS ? fold_literals(l, &call, result) : result;
    }
    return FR_NO_VALUE;
}

/* False if no argument decays. */
static bool decay(FrLowering *l, FrCall *call)
{
    FrValue *args = FR_NEW(l->arena, FrValue, call->nargs);
    bool has_changed = false;
    for (uint32_t i = 0; i < call->nargs; i++) {
        has_changed |= call->args[i].type->decays;
        args[i] = fr_decay(l, call->args[i]);
    }
    call->args = args;
    return has_changed;
}

/* Declines if nothing takes the call. */
static FrValue try_named(FrLowering *l, const char *rule_name, FrRequest request, FrCall *call)
{
    FrValue result = apply_rules(l, rule_name, *call);
    /* The members of a defined type may store an optional, so they see it as it is first. */
    if (!is_settled(l, result) && (!has_optional(call) || call->args[0].type->kind == FR_DEFINED))
        result = fr_call_host(l, request, call);
    if (!is_settled(l, result) && has_optional(call)) {
        *call = unwrapped(l, *call);
        return try_named(l, rule_name, request, call);
    }
    if (result.type || l->is_pending || !decay(l, call))
        return result;
    l->error = NULL;
    return try_named(l, rule_name, request, call);
}

static FrValue call_named(FrLowering *l, const char *rule_name, FrRequest request, FrCall call)
{
    FrValue result = try_named(l, rule_name, request, &call);
    return is_settled(l, result) ? result : fr_refuse_call(l, &request, &call);
}

static bool is_mutable(const FrType *type)
{
    if (type->kind == FR_OPTIONAL)
        type = type->item;
    return type->kind == FR_ARRAY || type->kind == FR_LIST || fr_is_table(type) ||
           (type->kind == FR_DEFINED && type->holds_shared);
}

static FrValue call_canonical(FrLowering *l, const char *name, FrCall call)
{
    const char *plain = call.nargs == 2 ? fr_plain_operator(name) : NULL;
    if (plain && !is_mutable(call.args[0].type))
        name = plain;
    return call_named(l, name, (FrRequest){.kind = FR_CALL_BUILTIN, .name = name}, call);
}

FrValue fr_call_builtin(FrLowering *l, const char *name, const FrValue *args, uint32_t nargs)
{
    for (uint32_t i = 0; i < nargs; i++)
        if (!args[i].type)
            return FR_NO_VALUE;
    return call_canonical(l, name, (FrCall){.args = args, .nargs = nargs});
}

static FrValue call_method(FrLowering *l, FrValue method, FrCall call)
{
    FrValue *args = FR_NEW(l->arena, FrValue, call.nargs + 1);
    args[0] = (FrValue){method.type->item, method.parts};
    for (uint32_t i = 0; i < call.nargs; i++)
        args[i + 1] = call.args[i];
    call.args = args;
    call.nargs++;
    const char *name = method.type->text;
    return call_named(l, fr_format(l->arena, ".%s", name),
                      (FrRequest){.kind = FR_CALL_METHOD, .name = name}, call);
}

static FrValue call_number_class(FrLowering *l, const FrType *number, FrCall call)
{
    call = unwrapped(l, call);
    decay(l, &call);
    FrValue result = fr_make_number(l, number, &call);
    if (is_settled(l, result))
        return result;
    return call_canonical(l, fr_format(l->arena, "numpy.%s", number->name), call);
}

static FrValue make_exception(FrLowering *l, const FrType *exception_class, const FrCall *call)
{
    if (call->nkeywords > 0)
        return fr_refuse(l, "an exception takes no keyword arguments in compiled code");
    FrValue arguments = fr_tuple(l, call->args, call->nargs);
    return (FrValue){fr_exception_type(exception_class, arguments.type), arguments.parts};
}

static FrValue make_instance(FrLowering *l, const FrType *compiled_class, FrCall call)
{
    FrValue made = FR_BUILTIN(l, "ferrule._intrinsics.new_instance", fr_partless(compiled_class));
    if (!made.type)
        return made;
    FrValue initialiser = {fr_method_type(made.type, "__init__"), made.parts};
    return call_method(l, initialiser, call).type ? made : FR_NO_VALUE;
}

static FrValue call_object(FrLowering *l, const FrType *object, FrCall call)
{
    if (object->item && fr_has_method(l, object->item, "__init__"))
        return make_instance(l, object, call);
    if (l->error)
        return FR_NO_VALUE;
    if (object->object_kind == FR_OBJECT_EXCEPTION_CLASS)
        return make_exception(l, object, &call);
    if (object->object_kind == FR_OBJECT_TUPLE_CLASS)
        return fr_make_namedtuple(l, object, &call);
    FrRequest request = {.kind = FR_CALL_OBJECT, .callee = object, .name = object->text};
    if (strncmp(object->text, "operator.", strlen("operator.")) == 0)
        return call_canonical(l, object->text, call);
    if (strchr(object->text, '.'))
        return call_named(l, object->text, request, call);
    FrValue result = fr_call_host(l, request, &call);
    if (!is_settled(l, result) && has_optional(&call)) {
        call = unwrapped(l, call);
        result = fr_call_host(l, request, &call);
    }
    return is_settled(l, result) ? result : fr_refuse_call(l, &request, &call);
}

static FrValue call_value(FrLowering *l, FrValue callee, FrCall call)
{
    if (fr_is_closure(callee.type))
        return fr_call_closure(l, callee, &call);
    switch (callee.type->kind) {
    case FR_OBJECT:
        return call_object(l, callee.type, call);
    case FR_FUNCTION:
        return fr_call_function(l, callee, &call);
    case FR_CHOICE:
        return fr_call_choice(l, callee, &call);
    case FR_METHOD:
        return call_method(l, callee, call);
    case FR_NUMBER_CLASS:
        return call_number_class(l, callee.type->item, call);
    default:
        if (fr_has_method(l, callee.type, "__call__"))
            return call_method(l, (FrValue){fr_method_type(callee.type, "__call__"), callee.parts},
                               call);
        return l->error ? FR_NO_VALUE
                        : fr_refuse(l, "%s cannot be called", callee.type->plain->name);
    }
}

FrValue fr_call(FrLowering *l, FrValue callee, FrCall call)
{
    callee = fr_unwrap(l, callee);
    FrValue result = call_value(l, callee, call);
    return result.type ? fr_unless_closure_escapes(l, callee.type, &call, result) : result;
}

static bool names_method(const FrRule *rules, const char *name)
{
    for (const FrRule *rule = rules; rule->name; rule++)
        if (rule->name[0] == '.' && strcmp(rule->name + 1, name) == 0)
            return true;
    return false;
}

bool fr_has_method(FrLowering *l, const FrType *receiver, const char *name)
{
    if ((receiver->kind == FR_LIST && names_method(fr_list_rules, name)) ||
        (receiver->kind == FR_DICT && names_method(fr_dict_rules, name)) ||
        (receiver->kind == FR_SET && names_method(fr_set_rules, name)) ||
        (fr_is_table(receiver) && names_method(fr_table_rules, name)))
        return true;
    return l->typed->host->has_method(l->typed, receiver, name, &l->error);
}

FrValue fr_attribute(FrLowering *l, FrValue receiver, const char *name)
{
    receiver = fr_unwrap(l, receiver);
    const FrType *type = receiver.type;
    for (uint32_t i = 0; type->kind == FR_TUPLE && type->fields && i < type->count; i++)
        if (strcmp(type->fields[i], name) == 0)
            return fr_item(receiver, i);

    FrCall call = {.args = &receiver, .nargs = 1};
    FrValue result = apply_rules(l, fr_format(l->arena, "@%s", name), call);
    if (is_settled(l, result))
        return result;
    if (fr_has_method(l, type, name))
        return (FrValue){fr_method_type(type, name), receiver.parts};
    if (l->error)
        return FR_NO_VALUE;
    FrRequest request = {.kind = FR_CALL_ATTRIBUTE, .name = name};
    result = fr_call_host(l, request, &call);
    if (!is_settled(l, result) && type->decays && fr_has_method(l, fr_decayed(type), name))
        return fr_attribute(l, fr_decay(l, receiver), name);
    return is_settled(l, result) ? result : fr_refuse_call(l, &request, &call);
}
