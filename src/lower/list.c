/* Lists. Their records are laid out by FrType.record_slots. */
#include "lower/call.h"
#include "lower/sequence.h"
#include "types/unify.h"

bool fr_has_open_list(const FrType *type)
{
    if (type->kind == FR_LIST && !type->item)
        return true;
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (fr_has_open_list(type->items[i]))
            return true;
    return type->item && fr_has_open_list(type->item);
}

FrValue fr_refuse_open_list(FrLowering *l)
{
    fr_refuse(l, "the item type of an empty list is not known here");
    fr_help(l->error, "append an item to it in this function");
    return FR_NO_VALUE;
}

static FrRef load_field(FrLowering *l, FrValue list, size_t offset, const FrType *type,
                        uint32_t flags)
{
    FrRef address = fr_offset_bytes(&l->b, list.parts[0], (int64_t)offset);
    return FR_EMIT(&l->b, LOAD, type, .flags = flags, FR_ARGS(list.parts[0], address));
}

FrRef fr_list_length(FrLowering *l, FrValue list)
{
    return load_field(l, list, offsetof(FrList, length), fr_int64, FR_EXTENT);
}

static FrRef record_at(FrLowering *l, FrValue list, FrRef position)
{
    FrRef records = load_field(l, list, offsetof(FrList, records), fr_pointer, 0);
    int64_t size = list.type->item->nparts * (int64_t)sizeof(FrSlot);
    return fr_offset(&l->b, records, position, fr_i64(&l->b, size));
}

static FrValue load_record(FrLowering *l, FrValue list, FrRef position, uint32_t flags)
{
    const FrType *item = list.type->item;
    return fr_load_value(l, item, list.parts[0], record_at(l, list, position), item->record_slots,
                         flags);
}

FrValue fr_list_item(FrLowering *l, FrValue list, FrRef position)
{
    if (!list.type->item)
        return fr_refuse_open_list(l);
    FrValue item = load_record(l, list, position, 0);
    /* The item must outlive its place in the list. */
    FrRef *parts = fr_copy(l->arena, item.parts, item.type->nparts * sizeof *parts);
    for (uint32_t i = 0; i < item.type->nparts; i++)
        if (item.type->parts[i] == fr_owner)
            parts[i] = FR_EMIT(&l->b, HOLD, fr_owner, FR_ARGS(parts[i]));
    if (item.type->nowners > 0)
        fr_for_owners(l, FR_OP_KEEP, list);
    return (FrValue){item.type, parts};
}

static void require_memory(FrLowering *l, FrRef outcome)
{
    FrRef succeeded = fr_convert(&l->b, fr_convert(&l->b, outcome, fr_int64), fr_bool);
    fr_require(l, succeeded, "MemoryError", "out of memory for a list");
}

FrValue fr_new_list(FrLowering *l, const FrType *type, FrRef length)
{
    const FrType *item = type->item ? type->item : fr_none;
    FrRef list =
        FR_EMIT(&l->b, CALL_C, fr_owner, .flags = FR_OWNED, .imm.text = "fr_rt_list_new",
                FR_ARGS(fr_i64(&l->b, item->nparts), fr_i64(&l->b, item->nowners), length));
    require_memory(l, list);
    return fr_value(l, type, &list);
}

void fr_list_initialise(FrLowering *l, FrValue list, FrRef position, FrValue item)
{
    fr_for_owners(l, FR_OP_RETAIN, item);
    fr_store_value(l, item, list.parts[0], record_at(l, list, position), item.type->record_slots);
}

FrValue fr_list_of(FrLowering *l, const FrType *type, const FrValue *items, uint32_t count)
{
    const FrType *item = count > 0 ? items[0].type->plain : type->item;
    for (uint32_t i = 1; i < count; i++) {
        const FrType *common = fr_unify(item, items[i].type->plain);
        if (!common)
            return fr_refuse(l, "a list cannot hold both %s and %s", item->name,
                             items[i].type->plain->name);
        item = common;
    }
    if (item && fr_has_open_list(item))
        return fr_refuse_open_list(l);
    FrValue list = fr_new_list(l, item ? fr_list_type(item) : type, fr_i64(&l->b, count));
    for (uint32_t i = 0; i < count; i++)
        fr_list_initialise(l, list, fr_i64(&l->b, i), fr_cast(l, items[i], item));
    return list;
}

/* Dropping a fraction or an imaginary part would silently differ from Python's list. */
static FrValue as_item(FrLowering *l, FrValue list, FrValue value)
{
    const FrType *item = list.type->item;
    if (fr_is_number(item) && fr_is_number(value.type) && value.type->kind > item->kind)
        return fr_refuse(l, "%s cannot be stored in %s", value.type->plain->name, list.type->name);
    return fr_cast(l, value, item);
}

static FrValue append(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0], item = call->args[1];
    if (list.type->kind != FR_LIST)
        return FR_NO_VALUE;
    if (!list.type->item && (!l->typing || fr_has_open_list(item.type)))
        return fr_refuse_open_list(l);
    if (!list.type->item) {
        l->typing->feed_list(l, list.type, item.type->plain);
        return fr_partless(fr_none);
    }
    item = as_item(l, list, item);
    if (!item.type)
        return FR_NO_VALUE;
    FrRef position = fr_list_length(l, list);
    require_memory(
        l, FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_rt_list_grow", FR_ARGS(list.parts[0])));
    fr_list_initialise(l, list, position, item);
    return fr_partless(fr_none);
}

static FrRef checked_position(FrLowering *l, FrValue list, FrValue index)
{
    FrRef length = fr_list_length(l, list), position = fr_position(l, index, length);
    fr_require(l, fr_is_within(l, position, length), "IndexError", "list index out of range");
    return position;
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    return fr_list_item(l, list, checked_position(l, list, call->args[1]));
}

static FrValue setitem(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    FrValue item = list.type->item ? as_item(l, list, call->args[2]) : fr_refuse_open_list(l);
    if (!item.type)
        return FR_NO_VALUE;
    FrRef position = checked_position(l, list, call->args[1]);
    FrValue replaced = load_record(l, list, position, 0);
    fr_list_initialise(l, list, position, item);
    fr_for_owners(l, FR_OP_RELEASE, replaced);
    return fr_partless(fr_none);
}

/* The append that gives the list its type often depends on this very test. */
static FrValue open_list_contains(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    return type->kind == FR_LIST && !type->item ? fr_zeros(l, fr_bool) : FR_NO_VALUE;
}

const FrRule fr_list_rules[] = {
    {"operator.contains", open_list_contains, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"list.append", append, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".append", append, 2, 2, 0, FR_TAKES_OPTIONALS},
    {"operator.getitem", getitem, 2, 2, 0, 0},
    {"operator.setitem", setitem, 3, 3, 0, FR_TAKES_OPTIONALS},
    {0},
};
