/* C's pointers. One that came from an array has its owner, and so keeps it alive. */
#include "lower/foreign.h"
#include "types/unify.h"

enum { LONGEST_SUM = 6 };

/* The owner of the array from whose address the integer was plainly computed, or 0. */
static FrRef lender_of(const FrFunc *fn, FrRef integer, int depth)
{
    FrRef owner = (FrRef)fr_map_get(&fn->lenders, &integer, sizeof integer).number;
    const FrInst *inst = fr_inst(fn, integer);
    bool is_derived = inst->op == FR_OP_CONVERT || inst->op == FR_OP_ADD || inst->op == FR_OP_SUB;
    for (uint32_t i = 0; is_derived && depth < LONGEST_SUM && !owner && i < inst->nargs; i++)
        owner = lender_of(fn, inst->args[i], depth + 1);
    return owner;
}

FrValue fr_as_pointer(FrLowering *l, FrValue value, const FrType *type)
{
    if (fr_conversion(value.type, type) == FR_NO_CONVERSION)
        return FR_NO_VALUE;
    if (value.type == fr_none)
        return fr_zeros(l, type);
    if (value.type->kind == FR_ADDRESS)
        return (FrValue){type, value.parts};
    FrRef owner = lender_of(l->b.fn, value.parts[0], 0);
    FrRef parts[] = {owner ? owner : fr_zero(l->b.fn, fr_owner),
                     fr_convert(&l->b, fr_as(l, value, fr_int64), fr_pointer)};
    return fr_value(l, type, parts);
}

static FrValue of_array(FrLowering *l, const FrCall *call)
{
    const FrType *array = call->args[0].type;
    if (array->kind != FR_ARRAY)
        return FR_NO_VALUE;
    return fr_value(l, fr_address_type(array->item, true), call->args[0].parts);
}

static FrValue as_integer(FrLowering *l, const FrCall *call)
{
    FrValue pointer = call->args[0];
    if (pointer.type->kind != FR_ADDRESS || !pointer.type->text)
        return FR_NO_VALUE;
    /* This tells the passes that other code may now reach the memory. */
    fr_for_owners(l, FR_OP_KEEP, pointer);
    FrRef address = fr_convert(&l->b, pointer.parts[1], fr_int64);
    FrFunc *fn = l->b.fn;
    if (fr_inst(fn, address)->op == FR_OP_CONVERT)
        fr_map_slot(fn->arena, &fn->lenders, &address, sizeof address)->number = pointer.parts[0];
    return fr_scalar(l, fr_convert(&l->b, address, fr_uint64));
}

/* 0 unless the call indexes a typed pointer. A negative index counts backwards, as in C. */
static FrRef item_address(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ADDRESS || !type->item || type->text ||
        !fr_is_integral(call->args[1].type))
        return 0;
    return fr_offset(&l->b, call->args[0].parts[1], fr_as(l, call->args[1], fr_int64),
                     fr_i64(&l->b, fr_size_of(type->item)));
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    FrRef address = item_address(l, call);
    if (!address)
        return FR_NO_VALUE;
    const FrType *item = call->args[0].type->item;
    FrRef owner = call->args[0].parts[0], parts[2] = {fr_zero(l->b.fn, fr_owner)};
    if (item->kind == FR_ADDRESS)
        parts[1] = FR_EMIT(&l->b, LOAD, fr_pointer, FR_ARGS(owner, address));
    else
        fr_load_item(&l->b, item, owner, address, 0, parts);
    return fr_value(l, item, parts);
}

static FrValue setitem(FrLowering *l, const FrCall *call)
{
    FrRef address = item_address(l, call);
    const FrType *item = call->args[0].type->item;
    FrValue value = address ? fr_cast(l, call->args[2], item) : FR_NO_VALUE;
    if (!value.type)
        return FR_NO_VALUE;
    FrRef owner = call->args[0].parts[0];
    if (item->kind == FR_ADDRESS) {
        FR_EMIT(&l->b, STORE, fr_void, FR_ARGS(owner, address, value.parts[1]));
        fr_for_owners(l, FR_OP_KEEP, value);
    } else {
        fr_store_item(&l->b, item, owner, address, 0, value.parts);
    }
    return fr_partless(fr_none);
}

static FrValue array_at(FrLowering *l, const FrCall *call)
{
    const FrType *item = fr_named_number(call->args[1].type);
    FrValue pointer = fr_as_pointer(l, call->args[0], fr_address_type(NULL, false));
    if (!item || !pointer.type)
        return FR_NO_VALUE;
    return (FrValue){fr_array_type(item, 0, FR_LAYOUT_C, false, false), pointer.parts};
}

const FrRule fr_pointer_rules[] = {
    {"@ctypes", of_array, 1, 1, 0, 0},
    {"@data", as_integer, 1, 1, 0, 0},
    {"operator.getitem", getitem, 2, 2, 0, 0},
    {"operator.setitem", setitem, 3, 3, 0, 0},
    {"ferrule._intrinsics.array_at", array_at, 2, 2, 0, 0},
    {0},
};
