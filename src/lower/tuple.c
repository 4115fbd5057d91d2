/* Tuples and namedtuples. */
#include "lower/call.h"
#include "lower/limits.h"
#include "lower/sequence.h"
#include "types/unify.h"

#include <string.h>

enum { LONGEST_SELECT_CHAIN = 4 };

static bool is_all_constant(const FrFunc *fn, FrValue value)
{
    for (uint32_t i = 0; i < value.type->nparts; i++)
        if (fr_inst(fn, value.parts[i])->op != FR_OP_CONST)
            return false;
    return true;
}

static FrValue look_up(FrLowering *l, FrValue table, FrRef position)
{
    const FrType *item = table.type->items[0];
    FrSlot *slots = FR_NEW(l->unit->lasting, FrSlot, table.type->nparts);
    for (uint32_t i = 0; i < table.type->nparts; i++) {
        const FrInst *constant = fr_inst(l->b.fn, table.parts[i]);
        if (constant->type == fr_float32)
            slots[i].f32 = (float)constant->imm.f;
        else
            slots[i].i64 = constant->imm.i;
    }
    FrRef first = fr_link_data(l->unit, l->b.fn, slots, table.type->nparts * sizeof *slots);
    FrRef record =
        fr_offset(&l->b, first, position, fr_i64(&l->b, item->nparts * (int64_t)sizeof(FrSlot)));
    return fr_load_value(l, item, fr_zero(l->b.fn, fr_owner), record, NULL, 0);
}

/* NULL if there is none. The tuple is not empty. */
static const FrType *common_item(const FrType *tuple)
{
    const FrType *item = tuple->items[0]->plain;
    for (uint32_t i = 1; item && i < tuple->count; i++)
        item = fr_unify(item, tuple->items[i]->plain);
    return item;
}

FrValue fr_tuple_item_at(FrLowering *l, FrValue tuple, FrRef position)
{
    uint32_t count = tuple.type->count;
    if (count == 0)
        return fr_zeros(l, fr_int64); /* never reached */
    const FrType *item = common_item(tuple.type);
    if (!item)
        return fr_refuse(l, "the items of %s differ in type, so only a constant can index it",
                         tuple.type->plain->name);

    FrValue uniform = fr_cast(l, tuple, fr_unituple_type(item, count));
    if (count > LONGEST_SELECT_CHAIN && is_all_constant(l->b.fn, uniform))
        return look_up(l, uniform, position);
    FrValue *items = fr_items(l, uniform), chosen = items[count - 1];
    for (uint32_t i = count - 1; i-- > 0;)
        chosen = fr_select_value(l, fr_binary_int(&l->b, FR_OP_EQ, position, i), items[i], chosen);
    return chosen;
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    FrValue tuple = call->args[0], index = call->args[1];
    if (tuple.type->kind != FR_TUPLE || !fr_is_integral(index.type))
        return FR_NO_VALUE;
    int64_t count = tuple.type->count, known = index.type->value;
    if (index.type->is_literal && known >= -count && known < count)
        return fr_item(tuple, (uint32_t)(known < 0 ? known + count : known));
    FrRef extent = fr_i64(&l->b, count), position = fr_position(l, index, extent);
    fr_require(l, fr_is_within(l, position, extent), "IndexError", "tuple index out of range");
    FrValue item = fr_tuple_item_at(l, tuple, position);
    if (!item.type && index.type->is_literal)
        return fr_refuse(l, "index %lld is out of range for %s", (long long)known,
                         tuple.type->plain->name);
    return item;
}

static FrValue replace_item(FrLowering *l, const FrCall *call)
{
    FrValue tuple = call->args[0], index = call->args[1], value = call->args[2];
    if (tuple.type->kind != FR_TUPLE || tuple.type->count == 0 || !fr_is_integral(index.type))
        return FR_NO_VALUE;
    uint32_t count = tuple.type->count;
    const FrType *item = common_item(tuple.type);
    if (item && !(fr_is_real(item) && fr_is_real(value.type)))
        item = fr_unify(item, value.type->plain);
    if (!item)
        return fr_refuse(l, "%s and the items of %s have no common type", value.type->plain->name,
                         tuple.type->plain->name);
    FrRef extent = fr_i64(&l->b, count), position = fr_position(l, index, extent);
    fr_require(l, fr_is_within(l, position, extent), "IndexError", "tuple index out of range");
    FrValue *items = fr_items(l, fr_cast(l, tuple, fr_unituple_type(item, count)));
    value = fr_cast(l, value, item);
    for (uint32_t i = 0; i < count; i++)
        items[i] = fr_select_value(l, fr_binary_int(&l->b, FR_OP_EQ, position, i), value, items[i]);
    return fr_tuple(l, items, count);
}

FrValue fr_slice_tuple(FrLowering *l, FrValue tuple, const FrValue *bounds, uint32_t nbounds)
{
    for (uint32_t i = 0; i < nbounds; i++)
        if (bounds[i].type != fr_none && !bounds[i].type->is_literal)
            return fr_refuse(l, "only constants can slice a tuple, as its length is in its type");
    FrValue slice = fr_call_builtin(l, "builtins.slice", bounds, nbounds);
    if (!slice.type)
        return FR_NO_VALUE;
    FrSelection selection = fr_apply_slice(l, slice, fr_i64(&l->b, tuple.type->count));
    int64_t start = 0, length = 0, step = 0;
    if (!fr_is_int(l->b.fn, selection.step, &step) || step == 0)
        return fr_refuse(l, "slice step cannot be zero");
    fr_is_int(l->b.fn, selection.start, &start);
    fr_is_int(l->b.fn, selection.length, &length);
    FrValue *all = fr_items(l, tuple), *items = FR_NEW(l->arena, FrValue, length);
    for (int64_t i = 0; i < length; i++)
        items[i] = all[start + i * step];
    return fr_tuple(l, items, (uint32_t)length);
}

static FrValue concatenate(FrLowering *l, const FrCall *call)
{
    FR_VEC(FrValue) items = {0};
    for (uint32_t i = 0; i < call->nargs; i++) {
        FrValue tuple = call->args[i];
        if (tuple.type->kind != FR_TUPLE)
            return FR_NO_VALUE;
        const FrValue *more = fr_items(l, tuple);
        for (uint32_t j = 0; j < tuple.type->count; j++)
            FR_PUSH(l->arena, items, more[j]);
    }
    return fr_checked_tuple(l, items.at, items.n);
}

static FrValue repeat(FrLowering *l, const FrCall *call)
{
    bool tuple_is_last = call->args[1].type->kind == FR_TUPLE;
    FrValue tuple = call->args[tuple_is_last];
    const FrType *times = call->args[!tuple_is_last].type;
    if (tuple.type->kind != FR_TUPLE || !times->is_literal || !fr_is_integral(times))
        return FR_NO_VALUE;
    if (times->value > FR_MAX_TUPLE_LENGTH ||
        times->value * tuple.type->count > FR_MAX_TUPLE_LENGTH)
        return fr_refuse(l, "a repeated tuple may have at most %d items", FR_MAX_TUPLE_LENGTH);
    uint32_t count = times->value > 0 ? (uint32_t)times->value : 0;
    FrValue *copies = FR_NEW(l->arena, FrValue, count);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = tuple;
    return concatenate(l, &(FrCall){.args = copies, .nargs = count});
}

static FrValue field_defaults(FrLowering *l, const FrType *tuple_class)
{
    const FrHost *host = l->typed->host;
    FrConstant constructor = {0}, defaults = {0};
    if (!host->attribute(l->typed, tuple_class, "__new__", &constructor, &l->error) ||
        !host->attribute(l->typed, constructor.type, "__defaults__", &defaults, &l->error))
        return FR_NO_VALUE;
    return defaults.type->kind == FR_TUPLE ? fr_constant(l, defaults) : fr_tuple(l, NULL, 0);
}

static bool bind_fields(FrLowering *l, const FrType *tuple_class, const FrCall *call,
                        FrValue *items)
{
    uint32_t count = tuple_class->count, npositional = call->nargs - call->nkeywords;
    for (uint32_t i = 0; i < call->nargs; i++) {
        uint32_t field = i;
        if (i >= npositional)
            for (field = 0; field < count; field++)
                if (strcmp(tuple_class->fields[field], call->keywords[i - npositional]) == 0)
                    break;
        if (field >= count || items[field].type) {
            fr_refuse(l, "these arguments do not match the fields of %s", tuple_class->text);
            return false;
        }
        items[field] = call->args[i];
    }
    return true;
}

FrValue fr_make_namedtuple(FrLowering *l, const FrType *tuple_class, const FrCall *call)
{
    uint32_t count = tuple_class->count;
    FrValue *items = FR_NEW(l->arena, FrValue, count);
    if (!bind_fields(l, tuple_class, call, items))
        return FR_NO_VALUE;
    FrValue defaults = call->nargs < count ? field_defaults(l, tuple_class) : fr_tuple(l, NULL, 0);
    if (!defaults.type)
        return FR_NO_VALUE;
    for (uint32_t i = 0; i < count; i++) {
        if (items[i].type)
            continue;
        if (count - i > defaults.type->count)
            return fr_refuse(l, "%s needs its field '%s'", tuple_class->text,
                             tuple_class->fields[i]);
        items[i] = fr_item(defaults, defaults.type->count - (count - i));
    }
    FrValue tuple = fr_tuple(l, items, count);
    return (FrValue){fr_namedtuple_type(tuple_class, tuple.type->items), tuple.parts};
}

const FrRule fr_tuple_rules[] = {
    {"operator.getitem", getitem, 2, 2, 0, 0},
    {"ferrule._intrinsics.replace_item", replace_item, 3, 3, 0, FR_TAKES_OPTIONALS},
    {"operator.add", concatenate, 2, 2, 0, 0},
    {"builtins.tuple", concatenate, 0, 1, 0, 0},
    {"operator.mul", repeat, 2, 2, 0, 0},
    {0},
};
