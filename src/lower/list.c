/* Lists. Their records are laid out by FrType.record_slots. */
#include "lower/call.h"
#include "lower/open.h"
#include "lower/sequence.h"
#include "types/unify.h"

static FrRef load_field(FrLowering *l, FrValue list, size_t offset, const FrType *type,
                        FrFlags flags)
{
    FrRef address = fr_offset_bytes(&l->b, list.parts[0], (int64_t)offset);
    return FR_EMIT(&l->b, LOAD, type, .flags = flags, .imm.i = FR_IN_HEADER,
                   FR_ARGS(list.parts[0], address));
}

FrRef fr_list_length(FrLowering *l, FrValue list)
{
    return load_field(l, list, offsetof(FrList, length), fr_int64, FR_EXTENT);
}

FrRef fr_list_records(FrLowering *l, FrValue list)
{
    return load_field(l, list, offsetof(FrList, records), fr_pointer, 0);
}

static FrRef record_at(FrLowering *l, FrValue list, FrRef position)
{
    FrRef records = fr_list_records(l, list);
    int64_t size = list.type->item->nparts * (int64_t)sizeof(FrSlot);
    return fr_offset(&l->b, records, position, fr_i64(&l->b, size));
}

void fr_mark_accesses(FrLowering *l, FrRef first, int64_t area)
{
    for (FrRef ref = first; ref < l->b.fn->insts.n; ref++) {
        FrInst *inst = fr_inst(l->b.fn, ref);
        if (inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE)
            inst->imm.i = area;
    }
}

static FrValue load_record(FrLowering *l, FrValue list, FrRef position)
{
    const FrType *type = list.type->item;
    FrRef record = record_at(l, list, position), first = l->b.fn->insts.n;
    FrValue item = fr_load_value(l, type, list.parts[0], record, type->record_slots, 0);
    fr_mark_accesses(l, first, FR_IN_RECORDS);
    return item;
}

FrValue fr_list_item(FrLowering *l, FrValue list, FrRef position)
{
    if (list.type->is_open)
        return fr_read_open(l, list.type->item);
    return fr_held(l, load_record(l, list, position), list);
}

FrValue fr_held(FrLowering *l, FrValue item, FrValue list)
{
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
    const FrType *item = type->item;
    FrRef list =
        FR_EMIT(&l->b, CALL_C, fr_owner, .flags = FR_OWNED, .imm.text = "fr_rt_list_new",
                FR_ARGS(fr_i64(&l->b, item->nparts), fr_i64(&l->b, item->nowners), length));
    require_memory(l, list);
    return fr_value(l, type, &list);
}

void fr_list_initialise(FrLowering *l, FrValue list, FrRef position, FrValue item)
{
    fr_for_owners(l, FR_OP_RETAIN, item);
    FrRef record = record_at(l, list, position), first = l->b.fn->insts.n;
    fr_store_value(l, item, list.parts[0], record, item.type->record_slots);
    fr_mark_accesses(l, first, FR_IN_RECORDS);
}

FrValue fr_list_of(FrLowering *l, const FrValue *items, uint32_t count)
{
    const FrType *item = count > 0 ? items[0].type->plain : fr_late_type(l, 0);
    for (uint32_t i = 1; i < count; i++) {
        const FrType *common = fr_unify(item, items[i].type->plain);
        if (!common)
            return fr_refuse(l, "a list cannot hold both %s and %s", item->name,
                             items[i].type->plain->name);
        item = common;
    }
    if (l->typed->has_open_displays && fr_inst(l->typed->fn, l->evaluating)->op == FR_OP_PY_LIST)
        item = fr_late_type(l, 0);
    FrValue list = fr_new_list(l, fr_list_type(item), fr_i64(&l->b, count));
    for (uint32_t i = 0; i < count; i++) {
        FrValue converted = fr_cast(l, items[i], item);
        if (!converted.type)
            return FR_NO_VALUE;
        fr_list_initialise(l, list, fr_i64(&l->b, i), converted);
    }
    return list;
}

static FrValue empty_list(FrLowering *l, const FrCall *call)
{
    return fr_list_of(l, call->args, 0);
}

static FrValue as_item(FrLowering *l, FrValue list, FrValue value)
{
    const FrType *item = list.type->item;
    if (fr_loses_kind(value.type, item))
        return fr_refuse(l, "%s cannot be stored in %s", value.type->plain->name, list.type->name);
    return fr_cast(l, value, item);
}

static void set_length(FrLowering *l, FrValue list, FrRef length)
{
    FrRef address = fr_offset_bytes(&l->b, list.parts[0], offsetof(FrList, length));
    FR_EMIT(&l->b, STORE, fr_void, .imm.i = FR_IN_HEADER, FR_ARGS(list.parts[0], address, length));
}

/* Gives the position of the new record, which is not initialised. */
static FrRef add_record(FrLowering *l, FrValue list)
{
    FrBuilder *b = &l->b;
    FrRef position = fr_list_length(l, list);
    FrRef length = fr_exact(b, FR_OP_ADD, position, fr_i64(b, 1));
    FrRef capacity = load_field(l, list, offsetof(FrList, capacity), fr_int64, 0);
    FrRef fits = fr_binary(b, FR_OP_LT, position, capacity);
    FrBlockId after = fr_begin_rare(b, fits);
    require_memory(l, FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_list_grow",
                              FR_ARGS(list.parts[0], length)));
    fr_end_if(b, after);
    set_length(l, list, length);
    return position;
}

static FrValue append(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST)
        return FR_NO_VALUE;
    FrValue item = as_item(l, list, call->args[1]);
    if (!item.type)
        return FR_NO_VALUE;
    const FrType *joint = fr_unify(item.type, call->args[1].type->plain);
    l->has_narrowed_item |= joint && joint != item.type && !item.type->is_open;
    fr_list_initialise(l, list, add_record(l, list), item);
    return fr_partless(fr_none);
}

static FrValue pop_last(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST)
        return FR_NO_VALUE;
    FrRef length = fr_list_length(l, list);
    fr_require(l, fr_convert(&l->b, length, fr_bool), "IndexError", "pop from empty list");
    FrRef last = fr_exact(&l->b, FR_OP_SUB, length, fr_i64(&l->b, 1));
    FrValue item = fr_list_item(l, list, last), removed = load_record(l, list, last);
    set_length(l, list, last);
    fr_for_owners(l, FR_OP_RELEASE, removed);
    return item;
}

enum { NOPERANDS = 4 };

/* Of a routine that takes a list and three integers. */
static bool read_operands(FrLowering *l, const FrCall *call, FrRef operands[NOPERANDS])
{
    for (uint32_t i = 0; i < NOPERANDS; i++) {
        FrValue arg = call->args[i];
        if (i == 0 ? arg.type->kind != FR_LIST : !fr_is_integral(arg.type))
            return false;
        operands[i] = i == 0 ? arg.parts[0] : fr_as(l, arg, fr_int64);
    }
    return true;
}

static FrValue splice(FrLowering *l, const FrCall *call)
{
    FrRef args[NOPERANDS];
    if (!read_operands(l, call, args))
        return FR_NO_VALUE;
    require_memory(l, FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_rt_list_splice",
                              .args = args, .nargs = NOPERANDS));
    return fr_partless(fr_none);
}

static FrValue gather(FrLowering *l, const FrCall *call)
{
    FrRef args[NOPERANDS];
    if (!read_operands(l, call, args))
        return FR_NO_VALUE;
    FrRef list = FR_EMIT(&l->b, CALL_C, fr_owner, .flags = FR_OWNED,
                         .imm.text = "fr_rt_list_gather", .args = args, .nargs = NOPERANDS);
    require_memory(l, list);
    return fr_value(l, call->args[0].type, &list);
}

enum { CHECKED, UNCHECKED };

static FrRef position_of(FrLowering *l, const FrCall *call)
{
    FrValue index = call->args[1];
    if (call->variant == UNCHECKED)
        return fr_as(l, index, fr_int64);
    FrRef length = fr_list_length(l, call->args[0]), position = fr_position(l, index, length);
    fr_require(l, fr_is_within(l, position, length), "IndexError", "list index out of range");
    return position;
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    return fr_list_item(l, list, position_of(l, call));
}

/* Replacing an item widens an open type only where the value could not be stored otherwise. */
static bool fits_already(FrLowering *l, const FrType *item, const FrType *value)
{
    const FrType *stored = item->kind == FR_OPEN ? l->typing->stored_so_far(l, item) : NULL;
    return stored && !stored->is_open && !value->is_open && value->kind != FR_OPTIONAL &&
           fr_conversion(value, stored) != FR_NO_CONVERSION && !fr_loses_kind(value, stored);
}

static FrValue setitem(FrLowering *l, const FrCall *call)
{
    FrValue list = call->args[0];
    if (list.type->kind != FR_LIST || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    if (fits_already(l, list.type->item, call->args[2].type))
        return fr_partless(fr_none);
    FrValue item = as_item(l, list, call->args[2]);
    if (!item.type)
        return FR_NO_VALUE;
    FrRef position = position_of(l, call);
    FrValue replaced = load_record(l, list, position);
    fr_list_initialise(l, list, position, item);
    fr_for_owners(l, FR_OP_RELEASE, replaced);
    return fr_partless(fr_none);
}

/* `items = items + [x]` stores nothing in the empty list, but does tell what it is for. */
static FrValue join_open_list(FrLowering *l, const FrCall *call)
{
    for (uint32_t i = 0; i < 2; i++) {
        const FrType *open = call->args[i].type, *other = call->args[1 - i].type;
        if (open->kind != FR_LIST || other->kind != FR_LIST || open->item->kind != FR_OPEN ||
            l->typing->stored_so_far(l, open->item))
            continue;
        FrValue item = fr_list_item(l, call->args[1 - i], fr_i64(&l->b, 0));
        if (!fr_cast(l, item, open->item).type)
            break;
    }
    return FR_NO_VALUE;
}

const FrRule fr_list_rules[] = {
    {"operator.add", join_open_list, 2, 2, 0, 0},
    {"builtins.list", empty_list, 0, 0, 0, 0},
    {"list.append", append, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".append", append, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".pop", pop_last, 1, 1, 0, 0},
    {"ferrule._intrinsics.splice", splice, 4, 4, 0, 0},
    {"ferrule._intrinsics.gather", gather, 4, 4, 0, 0},
    {"operator.getitem", getitem, 2, 2, CHECKED, 0},
    {".getitem_unchecked", getitem, 2, 2, UNCHECKED, 0},
    {"operator.setitem", setitem, 3, 3, CHECKED, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.set_unchecked", setitem, 3, 3, UNCHECKED, FR_TAKES_OPTIONALS},
    {0},
};
