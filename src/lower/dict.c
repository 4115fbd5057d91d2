/* The operations on one item of a dict. The prelude has those on many. */
#include <string.h>

#include "lower/open.h"
#include "lower/table.h"
#include "types/unify.h"

static bool is_dict(const FrCall *call)
{
    return call->args[0].type->kind == FR_DICT;
}

static FrValue argument_or_none(const FrCall *call, uint32_t index)
{
    return index < call->nargs ? call->args[index] : fr_partless(fr_none);
}

/* Dropping a fraction or an imaginary part would silently differ from Python's dict. */
static FrValue as_value(FrLowering *l, FrValue dict, FrValue value)
{
    const FrType *type = fr_value_type(dict.type);
    if (fr_is_number(type) && fr_is_number(value.type) && value.type->kind > type->kind &&
        !fr_is_integral(value.type)) {
        fr_refuse(l, "%s cannot be stored in %s", value.type->plain->name, dict.type->name);
        fr_help(l->error, "convert the value, or make the dict with values of the wider type");
        return FR_NO_VALUE;
    }
    return fr_cast(l, value, type);
}

static FrValue store(FrLowering *l, FrValue dict, FrValue key, FrValue value)
{
    value = as_value(l, dict, value);
    FrRef record = value.type ? fr_insert_key(l, dict, key) : 0;
    if (!record)
        return FR_NO_VALUE;
    fr_set_record_value(l, dict, record, value);
    return fr_partless(fr_none);
}

/* Values of no common type can still be told apart by constant keys. Otherwise the error stands. */
static FrValue mixed_display(FrLowering *l, const FrCall *call)
{
    uint32_t count = call->nargs / 2;
    FrValue *keys = FR_NEW(l->arena, FrValue, count), *values = FR_NEW(l->arena, FrValue, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = call->args[2 * i];
        values[i] = call->args[2 * i + 1];
        if (keys[i].type->kind != FR_STRING || !keys[i].type->is_literal)
            return FR_NO_VALUE;
    }
    l->error = NULL;
    return FR_BUILTIN(l, "ferrule._intrinsics.mixed_dict", fr_tuple(l, keys, count),
                      fr_tuple(l, values, count));
}

/* Its operands are keys and values in turn. */
static FrValue display(FrLowering *l, const FrCall *call)
{
    if (call->nargs == 0)
        return fr_new_table(l, fr_dict_type(fr_late_type(l, 0), fr_late_type(l, 1)));
    const FrValue *args = call->args;
    const FrType *key = fr_common_type(l, args, call->nargs, 2, "a dict's keys");
    const FrType *value =
        key ? fr_common_type(l, args + 1, call->nargs - 1, 2, "a dict's values") : NULL;
    if (!value)
        return key ? mixed_display(l, call) : FR_NO_VALUE;
    FrValue dict = fr_new_table(l, fr_dict_type(key, value));
    for (uint32_t i = 0; dict.type && i < call->nargs; i += 2)
        if (!store(l, dict, args[i], args[i + 1]).type)
            return FR_NO_VALUE;
    return dict;
}

static FrValue from_keywords(FrLowering *l, const FrCall *call)
{
    if (call->nargs != call->nkeywords)
        return FR_NO_VALUE;
    FR_VEC(FrValue) args = {0};
    for (uint32_t i = 0; i < call->nargs; i++) {
        const char *name = call->keywords[i];
        FR_PUSH(l->arena, args, fr_partless(fr_string_literal(name, strlen(name))));
        FR_PUSH(l->arena, args, call->args[i]);
    }
    return display(l, &(FrCall){.args = args.at, .nargs = args.n});
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    FrRef record = is_dict(call) ? fr_require_key(l, call->args[0], call->args[1]) : 0;
    return record ? fr_record_value(l, call->args[0], record) : FR_NO_VALUE;
}

static FrValue setitem(FrLowering *l, const FrCall *call)
{
    return is_dict(call) ? store(l, call->args[0], call->args[1], call->args[2]) : FR_NO_VALUE;
}

static FrValue delitem(FrLowering *l, const FrCall *call)
{
    FrRef record = is_dict(call) ? fr_require_key(l, call->args[0], call->args[1]) : 0;
    if (!record)
        return FR_NO_VALUE;
    fr_remove_record(l, call->args[0], record);
    return fr_partless(fr_none);
}

static FrValue take_value(FrLowering *l, FrValue dict, FrRef record, bool removes)
{
    FrValue value = fr_record_value(l, dict, record);
    if (removes)
        fr_remove_record(l, dict, record);
    return value;
}

static FrValue pop(FrLowering *l, const FrCall *call)
{
    FrRef record = is_dict(call) ? fr_require_key(l, call->args[0], call->args[1]) : 0;
    return record ? take_value(l, call->args[0], record, true) : FR_NO_VALUE;
}

/* get(), and pop() with a default. The store that gives an open dict its type may need this. */
static FrValue value_or_default(FrLowering *l, const FrCall *call)
{
    FrValue dict = call->args[0], fallback = argument_or_none(call, 2);
    if (!is_dict(call) || call->nkeywords > call->nargs - 2 ||
        (call->nkeywords && strcmp(call->keywords[0], "default") != 0))
        return FR_NO_VALUE;
    const FrType *held = fr_value_type(dict.type);
    if (held->kind == FR_OPEN && !(held = l->typing->stored_so_far(l, held)))
        return fr_cast(l, fallback, fallback.type->plain);
    const FrType *type = fr_unify(held, fallback.type);
    if (!type)
        return fr_refuse(l, "the default is %s, but the dict's values are %s",
                         fallback.type->plain->name, held->name);
    fallback = fr_cast(l, fallback, type);
    FrRef record = fallback.type ? fr_find_key(l, dict, call->args[1]) : 0;
    if (!record)
        return FR_NO_VALUE;
    FrBlockId present = fr_new_block(l->b.fn), after = fr_new_block(l->b.fn);
    FrValue result = fr_phi(l, after, type);
    fr_add_incoming(l, result, fallback);
    fr_branch(&l->b, fr_is_found(l, record), present, after);
    l->b.block = present;
    FrValue value = fr_cast(l, take_value(l, dict, record, call->variant), type);
    if (!value.type)
        return FR_NO_VALUE;
    fr_add_incoming(l, result, value);
    fr_end_if(&l->b, after);
    return result;
}

static FrValue setdefault(FrLowering *l, const FrCall *call)
{
    FrValue dict = call->args[0], fallback = argument_or_none(call, 2);
    if (!is_dict(call))
        return FR_NO_VALUE;
    fallback = as_value(l, dict, fallback);
    FrRef before = fr_table_count(l, dict);
    FrRef record = fallback.type ? fr_insert_key(l, dict, call->args[1]) : 0;
    if (!record)
        return FR_NO_VALUE;
    FrBlockId after =
        fr_begin_if(&l->b, fr_binary(&l->b, FR_OP_NE, before, fr_table_count(l, dict)));
    fr_set_record_value(l, dict, record, fallback);
    fr_end_if(&l->b, after);
    return fr_record_value(l, dict, record);
}

static FrValue popitem(FrLowering *l, const FrCall *call)
{
    FrValue dict = call->args[0];
    if (!is_dict(call))
        return FR_NO_VALUE;
    FrRef record = fr_record_to_pop(l, dict, "popitem(): dictionary is empty");
    FrValue item = fr_record_item(l, dict, record);
    fr_remove_record(l, dict, record);
    return item;
}

static FrValue view(FrLowering *l, const FrCall *call)
{
    static const char *const names[] = {"dict_keys", "dict_values", "dict_items"};
    if (!is_dict(call))
        return FR_NO_VALUE;
    FrValue sources = fr_tuple(l, call->args, 1);
    return (FrValue){fr_iterator_type(names[call->variant], sources.type), sources.parts};
}

const FrRule fr_dict_rules[] = {
    {"dict.display", display, 0, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS},
    {"builtins.dict", from_keywords, 0, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS | FR_TAKES_KEYWORDS},
    {"operator.getitem", getitem, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"operator.setitem", setitem, 3, 3, 0, FR_TAKES_OPTIONALS},
    {"operator.delitem", delitem, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".get", value_or_default, 2, 3, false, FR_TAKES_OPTIONALS | FR_TAKES_KEYWORDS},
    {".pop", value_or_default, 3, 3, true, FR_TAKES_OPTIONALS | FR_TAKES_KEYWORDS},
    {".pop", pop, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".setdefault", setdefault, 2, 3, 0, FR_TAKES_OPTIONALS},
    {".popitem", popitem, 1, 1, 0, 0},
    {".keys", view, 1, 1, 0, 0},
    {".values", view, 1, 1, 1, 0},
    {".items", view, 1, 1, 2, 0},
    {0},
};
