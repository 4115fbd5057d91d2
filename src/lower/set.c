/* The operations on one item of a set. The prelude has those on many. */
#include "lower/open.h"
#include "lower/table.h"

static bool is_set(const FrCall *call)
{
    return call->args[0].type->kind == FR_SET;
}

static FrValue set_of(FrLowering *l, const FrValue *items, uint32_t count, bool reserves)
{
    const FrType *key =
        count > 0 ? fr_common_type(l, items, count, 1, "a set's items") : fr_late_type(l, 0);
    FrValue set = key ? fr_new_table(l, fr_table_type(FR_SET, key)) : FR_NO_VALUE;
    /* Should this fail, so will an insertion. */
    if (set.type && reserves)
        FR_EMIT(&l->b, CALL_C, fr_int64, .imm.text = "fr_rt_set_reserve",
                FR_ARGS(set.parts[0], fr_i64(&l->b, count)));
    for (uint32_t i = 0; set.type && i < count; i++)
        if (!fr_insert_key(l, set, items[i]))
            return FR_NO_VALUE;
    return set;
}

static FrValue display(FrLowering *l, const FrCall *call)
{
    return set_of(l, call->args, call->nargs, false);
}

/* A display of constants is a tuple here, and in Python an update with a frozenset. */
static FrValue from_tuple(FrLowering *l, const FrCall *call)
{
    FrValue items = call->args[0];
    if (items.type->kind != FR_TUPLE)
        return FR_NO_VALUE;
    return set_of(l, fr_items(l, items), items.type->count, call->variant);
}

static FrValue add(FrLowering *l, const FrCall *call)
{
    bool is_added = is_set(call) && fr_insert_key(l, call->args[0], call->args[1]);
    return is_added ? fr_partless(fr_none) : FR_NO_VALUE;
}

static FrValue discard(FrLowering *l, const FrCall *call)
{
    FrValue set = call->args[0];
    FrRef record = is_set(call) ? fr_find_key(l, set, call->args[1]) : 0;
    if (!record)
        return FR_NO_VALUE;
    FrBlockId after = fr_begin_if(&l->b, fr_is_found(l, record));
    fr_remove_record(l, set, record);
    fr_end_if(&l->b, after);
    return fr_partless(fr_none);
}

static FrValue remove_key(FrLowering *l, const FrCall *call)
{
    FrRef record = is_set(call) ? fr_require_key(l, call->args[0], call->args[1]) : 0;
    if (!record)
        return FR_NO_VALUE;
    fr_remove_record(l, call->args[0], record);
    return fr_partless(fr_none);
}

static FrValue pop(FrLowering *l, const FrCall *call)
{
    FrValue set = call->args[0];
    FrRef record = is_set(call) ? fr_record_to_pop(l, set, "pop from an empty set") : 0;
    if (!record)
        return FR_NO_VALUE;
    FrValue key = fr_record_key(l, set, record);
    fr_remove_record(l, set, record);
    return key;
}

const FrRule fr_set_rules[] = {
    {"set.display", display, 0, FR_ANY_COUNT, 0, 0},
    {"set.constant", from_tuple, 1, 1, true, 0},
    {"set.add", add, 2, 2, 0, 0},
    {"builtins.set", display, 0, 0, 0, 0},
    {"builtins.set", from_tuple, 1, 1, false, 0},
    {".add", add, 2, 2, 0, 0},
    {".discard", discard, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".remove", remove_key, 2, 2, 0, FR_TAKES_OPTIONALS},
    {".pop", pop, 1, 1, 0, 0},
    {0},
};
