#include "lower/open.h"

#include "lower/call.h"
#include "lower/sequence.h"
#include "types/unify.h"

#include <string.h>

const FrType *fr_late_type(FrLowering *l, uint32_t index)
{
    if (l->typing)
        return l->typing->type_at_site(l, index);
    FrSite site = {l->evaluating, index};
    const FrType *closed = fr_map_get(&l->typed->closed_types, &site, sizeof site).constant;
    return closed ? closed : fr_none;
}

FrValue fr_refuse_open_type(FrLowering *l)
{
    fr_refuse(l, "the item type of an empty container is not known here");
    fr_help(l->error, "store an item in it, here or in a function that it is passed to");
    return FR_NO_VALUE;
}

static void tell(FrLowering *l, const FrType *open, const FrType *other)
{
    bool is_exact = other->kind != FR_OPEN;
    const FrType *type = is_exact ? other : l->typing->stored_so_far(l, other);
    if (open->kind == FR_OPEN && type)
        l->typing->store_in_open(l, open, type->plain, is_exact);
}

void fr_match_open(FrLowering *l, const FrType *a, const FrType *b)
{
    if (a == b || !(a->is_open || b->is_open))
        return;
    if (a->kind == FR_OPEN || b->kind == FR_OPEN) {
        tell(l, a, b);
        tell(l, b, a);
    } else if ((a->kind == FR_OPTIONAL) != (b->kind == FR_OPTIONAL)) {
        fr_match_open(l, a->kind == FR_OPTIONAL ? a->item : a,
                      b->kind == FR_OPTIONAL ? b->item : b);
    } else if (a->kind == b->kind && a->count == b->count) {
        for (uint32_t i = 0; a->items && i < a->count; i++)
            fr_match_open(l, a->items[i], b->items[i]);
        if (a->item && b->item)
            fr_match_open(l, a->item, b->item);
    }
}

FrValue fr_cast_open(FrLowering *l, FrValue value, const FrType *type)
{
    if (type->kind == FR_OPEN && value.type->kind != FR_OPEN)
        l->typing->store_in_open(l, type, value.type->plain, false);
    else if (fr_may_become(value.type, type))
        fr_match_open(l, value.type, type);
    else
        return FR_NO_VALUE;
    return fr_placeholder(l, type);
}

/* Containers inside it stay open, so that what is stored in them is still seen. */
static const FrType *as_read(FrLowering *l, const FrType *type)
{
    if (type->kind == FR_OPEN)
        return l->typing->stored_so_far(l, type);
    if (type->is_open && type->kind == FR_OPTIONAL) {
        const FrType *item = as_read(l, type->item);
        return item ? fr_optional_type(item) : NULL;
    }
    if (!type->is_open || type->kind != FR_TUPLE)
        return type;
    const FrType **items = FR_NEW(l->arena, const FrType *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        if (!(items[i] = as_read(l, type->items[i])))
            return NULL;
    return fr_tuple_like(type, items);
}

FrValue fr_read_open(FrLowering *l, const FrType *item)
{
    const FrType *type = as_read(l, item);
    return type ? fr_placeholder(l, type) : fr_refuse_open_type(l);
}

/* A constructor's body is typed once for all its callers, so it leaves the work to each of them. */
static const char later_use[] = "from later use";

static FrValue from_later_use(FrLowering *l, const FrCall *call)
{
    const FrType *count = call->args[1].type;
    if (count->kind != FR_INT || !count->is_literal || count->value < 0 || count->value > UINT8_MAX)
        return FR_NO_VALUE;
    FrValue request = fr_tuple(l, call->args, call->nargs);
    return (FrValue){fr_method_type(request.type, later_use), request.parts};
}

FrValue fr_honour_later_use(FrLowering *l, FrValue result)
{
    if (!result.type || result.type->kind != FR_METHOD || strcmp(result.type->text, later_use) != 0)
        return result;
    const FrValue *request = fr_items(l, (FrValue){result.type->item, result.parts});
    uint32_t count = (uint32_t)request[1].type->value, nmore = result.type->item->count - 2;
    FrValue *args = FR_NEW(l->arena, FrValue, count + nmore);
    for (uint32_t i = 0; i < count + nmore; i++)
        args[i] =
            i < count ? fr_partless(fr_dtype_type(fr_late_type(l, i))) : request[2 + i - count];
    return fr_call(l, request[0], (FrCall){.args = args, .nargs = count + nmore});
}

/* The type that a dtype, a class or one of our type objects stands for, or NULL. */
static const FrType *named_type(const FrType *name)
{
    return name->kind == FR_OBJECT && name->item ? name->item : fr_named_number(name);
}

static FrValue empty_list_of(FrLowering *l, const FrCall *call)
{
    const FrType *item = named_type(call->args[0].type);
    return item ? fr_new_list(l, fr_list_type(item), fr_i64(&l->b, 0)) : FR_NO_VALUE;
}

static FrValue suggest(FrLowering *l, const FrCall *call)
{
    const FrType *type = named_type(call->args[0].type);
    if (type && type->is_open && !fr_cast(l, call->args[1], type).type)
        return FR_NO_VALUE;
    return type ? fr_partless(fr_none) : FR_NO_VALUE;
}

const FrRule fr_open_rules[] = {
    {"ferrule._intrinsics.from_later_use", from_later_use, 2, FR_ANY_COUNT, 0, FR_TAKES_OPTIONALS},
    {"ferrule._intrinsics.empty_list_of", empty_list_of, 1, 1, 0, 0},
    {"ferrule._intrinsics.suggest", suggest, 2, 2, 0, FR_TAKES_OPTIONALS},
    {0},
};
