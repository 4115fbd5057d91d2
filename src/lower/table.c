/* Keys and records, and the operations that dicts and sets have alike. */
#include "lower/table.h"

#include <string.h>

#include "lower/open.h"
#include "lower/sequence.h"
#include "runtime/table.h"
#include "types/unify.h"

static bool is_hashable(FrLowering *l, const FrType *key)
{
    const FrType *part = fr_unhashable_part(key);
    if (part) {
        fr_refuse(l, "%s cannot be hashed", part->plain->name);
        fr_help(l->error, "use numbers, strings, datetimes or tuples of those");
    }
    return !part;
}

FrRef fr_is_found(FrLowering *l, FrRef record)
{
    return fr_convert(&l->b, fr_convert(&l->b, record, fr_int64), fr_bool);
}

static FrRef unless_out_of_memory(FrLowering *l, FrRef outcome)
{
    fr_require(l, fr_is_found(l, outcome), "MemoryError", "out of memory for a dict or a set");
    return outcome;
}

static FrRef link_layout(FrLowering *l, const FrType *key, const FrType *value)
{
    const char *layout = fr_table_layout(l->unit->lasting, key, value);
    return fr_link_data(l->unit, l->b.fn, layout, strlen(layout) + 1);
}

static FrValue made_by(FrLowering *l, const FrType *type, const char *symbol, FrRef *args,
                       uint32_t nargs)
{
    FrRef table = FR_EMIT(&l->b, CALL_C, fr_owner, .flags = FR_OWNED, .imm.text = symbol,
                          .args = args, .nargs = nargs);
    unless_out_of_memory(l, table);
    return fr_value(l, type, &table);
}

FrValue fr_new_table(FrLowering *l, const FrType *type)
{
    if (!is_hashable(l, fr_key_type(type)))
        return FR_NO_VALUE;
    FrRef args[] = {link_layout(l, fr_key_type(type), fr_value_type(type)),
                    fr_i64(&l->b, type->kind == FR_SET)};
    return made_by(l, type, "fr_rt_table_new", args, FR_COUNT(args));
}

FrRef fr_table_field(FrLowering *l, FrValue table, size_t offset)
{
    bool is_pointer = offset == offsetof(FrTable, records);
    FrRef address = fr_offset_bytes(&l->b, table.parts[0], (int64_t)offset);
    return FR_EMIT(&l->b, LOAD, is_pointer ? fr_pointer : fr_int64,
                   .flags = is_pointer ? 0 : FR_EXTENT, FR_ARGS(table.parts[0], address));
}

FrRef fr_table_count(FrLowering *l, FrValue table)
{
    return fr_table_field(l, table, offsetof(FrTable, count));
}

const FrType *fr_common_type(FrLowering *l, const FrValue *items, uint32_t count, uint32_t step,
                             const char *what)
{
    const FrType *common = items[0].type->plain;
    for (uint32_t i = step; i < count; i += step) {
        const FrType *wider = fr_unify(common, items[i].type->plain);
        if (!wider)
            return fr_refuse(l, "%s cannot be both %s and %s", what, common->name,
                             items[i].type->plain->name)
                .type;
        common = wider;
    }
    return common;
}

/* Keys */

/* Values of different families are never equal. FR_VOID stands for the rest. */
static FrKind family_of(const FrType *type)
{
    if (fr_is_number(type))
        return FR_INT;
    bool is_apart = type->kind == FR_STRING || type->kind == FR_TUPLE || type->kind == FR_NONE ||
                    type->kind == FR_DATETIME;
    return is_apart ? type->kind : FR_VOID;
}

static bool are_never_equal(const FrType *a, const FrType *b)
{
    if (family_of(a) == FR_VOID || family_of(b) == FR_VOID)
        return false;
    if (family_of(a) != family_of(b) || a->count != b->count)
        return true;
    for (uint32_t i = 0; i < a->count; i++)
        if (are_never_equal(a->items[i], b->items[i]))
            return true;
    return false;
}

/* The largest 64-bit integers equal the next power of two once they are floats. */
static FrRef is_below_limit(FrLowering *l, FrValue number, const FrType *type)
{
    const FrType *real = number.type->parts[0];
    if (real->kind != FR_FLOAT || type->kind != FR_INT || type->bits < 64)
        return fr_int(l->b.fn, fr_bool, true);
    FrRef limit = fr_float(l->b.fn, real, type->is_signed ? 0x1p63 : 0x1p64);
    return fr_binary(&l->b, FR_OP_LT, number.parts[0], limit);
}

/* Floats round to the key's precision. Otherwise *is_same is cleared if the value changes. */
static FrValue converted(FrLowering *l, FrValue key, const FrType *type, FrRef *is_same)
{
    if (key.type->kind == FR_OPTIONAL && type != fr_none) {
        *is_same = fr_binary(&l->b, FR_OP_AND, *is_same, key.parts[0]);
        key = fr_payload(key);
    }
    if (key.type->kind == FR_TUPLE && type->kind == FR_TUPLE && key.type->count == type->count) {
        FrValue *items = fr_items(l, key);
        for (uint32_t i = 0; i < type->count; i++)
            if (!(items[i] = converted(l, items[i], type->items[i], is_same)).type)
                return FR_NO_VALUE;
        return (FrValue){type, fr_tuple(l, items, type->count).parts};
    }
    bool are_numbers = fr_is_number(key.type) && fr_is_number(type);
    bool is_lossy = are_numbers ? key.type->kind > type->kind || fr_is_integral(type)
                                : fr_is_time(type) && key.type->kind == type->kind;
    if (!is_lossy || key.type->plain == type)
        return fr_cast(l, key, type);
    FrValue result =
        FR_BUILTIN(l, "ferrule._intrinsics.cast", key, fr_partless(fr_dtype_type(type)));
    FrValue is_equal = FR_BUILTIN(l, "operator.eq", key, result);
    if (!is_equal.type)
        return FR_NO_VALUE;
    *is_same = fr_binary(&l->b, FR_OP_AND, *is_same, is_equal.parts[0]);
    *is_same = fr_binary(&l->b, FR_OP_AND, *is_same, is_below_limit(l, key, type));
    return result;
}

static FrValue as_key(FrLowering *l, FrValue table, FrValue key, FrRef *is_same)
{
    *is_same = fr_int(l->b.fn, fr_bool, true);
    FrValue result = converted(l, key, fr_key_type(table.type), is_same);
    if (!result.type && l->error && l->error->kind == FR_TYPING_ERROR)
        fr_refuse(l, "%s cannot be a key of %s", key.type->plain->name, table.type->name);
    return result;
}

static FrRef in_slots(FrLowering *l, FrValue key)
{
    FrRef slots = fr_stack(&l->b, key.type->nparts);
    for (uint32_t i = 0; i < key.type->nparts; i++) {
        const FrType *part = key.type->parts[i];
        bool is_narrow = fr_is_integral(part) && part->bits < 64;
        fr_store_slot(&l->b, slots, i,
                      is_narrow ? fr_convert(&l->b, key.parts[i], fr_int64) : key.parts[i]);
    }
    return slots;
}

/* An int, or a pair of them, goes in registers to a routine of its own. */
static FrRef search(FrLowering *l, FrValue table, FrValue key, bool inserts)
{
    enum { ANY, DICT_INT, SET_INT, PAIR };
    static const char *const symbols[][2] = {
        [ANY] = {"fr_rt_table_find", "fr_rt_table_insert"},
        [DICT_INT] = {"fr_rt_dict_find_int", "fr_rt_dict_insert_int"},
        [SET_INT] = {"fr_rt_set_find_int", "fr_rt_set_insert_int"},
        [PAIR] = {"fr_rt_table_find_pair", "fr_rt_table_insert_pair"},
    };
    const char *layout = fr_table_layout(l->arena, key.type, fr_none);
    int form = strcmp(layout, "(ii):") == 0 ? PAIR : ANY;
    if (strcmp(layout, "i:") == 0)
        form = table.type->kind == FR_SET ? SET_INT : DICT_INT;
    FrRefs args = {0};
    FR_PUSH(l->arena, args, table.parts[0]);
    if (form == ANY)
        FR_PUSH(l->arena, args, in_slots(l, key));
    for (uint32_t i = 0; form != ANY && i < key.type->nparts; i++)
        FR_PUSH(l->arena, args, fr_convert(&l->b, key.parts[i], fr_int64));
    FrRef record = FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = symbols[form][inserts],
                           .args = args.at, .nargs = args.n);
    fr_for_owners(l, FR_OP_KEEP, key);
    return record;
}

FrRef fr_find_key(FrLowering *l, FrValue table, FrValue key)
{
    const FrType *type = fr_key_type(table.type);
    const FrType *given =
        key.type->kind == FR_OPTIONAL && type != fr_none ? key.type->item : key.type;
    FrRef is_same = 0;
    if (type->is_open || are_never_equal(given, type))
        return fr_zero(l->b.fn, fr_pointer);
    key = as_key(l, table, key, &is_same);
    if (!key.type)
        return 0;
    return fr_select(&l->b, is_same, search(l, table, key, false), fr_zero(l->b.fn, fr_pointer));
}

FrRef fr_insert_key(FrLowering *l, FrValue table, FrValue key)
{
    FrRef is_same = 0;
    key = fr_unwrap(l, key);
    FrValue stored = is_hashable(l, key.type) ? as_key(l, table, key, &is_same) : FR_NO_VALUE;
    if (!stored.type)
        return 0;
    FrValue values[] = {key,
                        fr_partless(fr_string_literal(table.type->name, strlen(table.type->name)))};
    fr_require_with(l, is_same, "ValueError", "{} cannot be a key of {}", values, 2);
    return unless_out_of_memory(l, search(l, table, stored, true));
}

FrRef fr_require_key(FrLowering *l, FrValue table, FrValue key)
{
    FrRef record = fr_find_key(l, table, key);
    if (record)
        fr_require_with(l, fr_is_found(l, record), "KeyError", NULL, &key, 1);
    return record;
}

/* Records */

FrRef fr_record_to_pop(FrLowering *l, FrValue table, const char *if_empty)
{
    fr_require(l, fr_convert(&l->b, fr_table_count(l, table), fr_bool), "KeyError", if_empty);
    return FR_EMIT(&l->b, CALL_C, fr_pointer, .imm.text = "fr_rt_table_next_to_pop",
                   FR_ARGS(table.parts[0]));
}

void fr_remove_record(FrLowering *l, FrValue table, FrRef record)
{
    FR_EMIT(&l->b, CALL_C, fr_void, .imm.text = "fr_rt_table_remove",
            FR_ARGS(table.parts[0], record));
}

static FrRef value_slots(FrLowering *l, FrValue table, FrRef record)
{
    int64_t position = 1 + fr_key_type(table.type)->nparts;
    return fr_offset_bytes(&l->b, record, position * (int64_t)sizeof(FrSlot));
}

static FrValue load_held(FrLowering *l, FrValue table, const FrType *type, FrRef slots)
{
    if (type->is_open)
        return fr_read_open(l, type);
    return fr_held(l, fr_load_value(l, type, table.parts[0], slots, NULL, 0), table);
}

FrValue fr_record_key(FrLowering *l, FrValue table, FrRef record)
{
    FrRef slots = fr_offset_bytes(&l->b, record, sizeof(FrSlot));
    return load_held(l, table, fr_key_type(table.type), slots);
}

FrValue fr_record_value(FrLowering *l, FrValue table, FrRef record)
{
    return load_held(l, table, fr_value_type(table.type), value_slots(l, table, record));
}

FrValue fr_record_item(FrLowering *l, FrValue table, FrRef record)
{
    return load_held(l, table, table.type->item, fr_offset_bytes(&l->b, record, sizeof(FrSlot)));
}

void fr_set_record_value(FrLowering *l, FrValue table, FrRef record, FrValue value)
{
    FrRef slots = value_slots(l, table, record);
    FrValue replaced = fr_load_value(l, value.type, table.parts[0], slots, NULL, 0);
    fr_for_owners(l, FR_OP_RETAIN, value);
    fr_store_value(l, value, table.parts[0], slots, NULL);
    fr_for_owners(l, FR_OP_RELEASE, replaced);
}

/* Rules */

static FrValue contains(FrLowering *l, const FrCall *call)
{
    FrValue table = call->args[0];
    if (table.type->kind == FR_ITERATOR && strcmp(table.type->text, "dict_keys") == 0)
        table = fr_viewed_table(table);
    if (!fr_is_table(table.type))
        return FR_NO_VALUE;
    FrRef record = fr_find_key(l, table, call->args[1]);
    return record ? fr_scalar(l, fr_is_found(l, record)) : FR_NO_VALUE;
}

static FrValue clear(FrLowering *l, const FrCall *call)
{
    if (!fr_is_table(call->args[0].type))
        return FR_NO_VALUE;
    FR_EMIT(&l->b, CALL_C, fr_void, .imm.text = "fr_rt_table_clear",
            FR_ARGS(call->args[0].parts[0]));
    return fr_partless(fr_none);
}

static FrValue copy(FrLowering *l, const FrCall *call)
{
    FrValue table = call->args[0];
    if (!fr_is_table(table.type))
        return FR_NO_VALUE;
    return made_by(l, table.type, "fr_rt_table_copy", (FrRef[]){table.parts[0]}, 1);
}

/* `seen = seen | {x}` stores nothing in the empty table, but does tell what it is for. */
static FrValue join_open_table(FrLowering *l, const FrCall *call)
{
    for (uint32_t i = 0; i < 2 && !l->error; i++) {
        const FrType *open = call->args[i].type, *other = call->args[1 - i].type;
        if (fr_is_table(open) && other->kind == open->kind && fr_key_type(open)->kind == FR_OPEN &&
            !l->typing->stored_so_far(l, fr_key_type(open)))
            fr_cast(l, fr_read_open(l, other->item), open->item);
    }
    return FR_NO_VALUE;
}

static FrValue hash(FrLowering *l, const FrCall *call)
{
    FrValue key = fr_cast(l, call->args[0], call->args[0].type->plain);
    if (fr_unhashable_part(key.type))
        return FR_NO_VALUE;
    FrRef result = FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_rt_hash",
                           FR_ARGS(link_layout(l, key.type, fr_none), in_slots(l, key)));
    fr_for_owners(l, FR_OP_KEEP, key);
    return fr_scalar(l, result);
}

static FrValue empty_table(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    type = type->kind == FR_OBJECT && type->item ? type->item : type;
    return fr_is_table(type) ? fr_new_table(l, type) : FR_NO_VALUE;
}

static FrValue combine_tables(FrLowering *l, const FrCall *call)
{
    const FrType *symbol = call->args[0].type, *type = call->args[1].type;
    if (!symbol->is_literal || !fr_is_table(type) || call->args[2].type != type)
        return FR_NO_VALUE;
    FrRef args[] = {call->args[1].parts[0], call->args[2].parts[0]};
    return made_by(l, type, symbol->text, args, FR_COUNT(args));
}

const FrRule fr_table_rules[] = {
    {"operator.contains", contains, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".clear", clear, 1, 1, 0, 0},
    {".copy", copy, 1, 1, 0, 0},
    {"operator.or_", join_open_table, 2, 2, 0, 0},
    {"operator.xor", join_open_table, 2, 2, 0, 0},
    {"builtins.hash", hash, 1, 1, 0, 0},
    {"ferrule._intrinsics.empty_table", empty_table, 1, 1, 0, 0},
    {"ferrule._intrinsics.combine_tables", combine_tables, 3, 3, 0, 0},
    {0},
};
