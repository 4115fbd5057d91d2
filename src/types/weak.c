#include "types/weak.h"

#include "base/hold.h"
#include "types/unify.h"

bool fr_is_weak(const FrType *type)
{
    if (type->kind != FR_TUPLE)
        return type->is_weak || (type->is_literal && fr_is_number(type));
    for (uint32_t i = 0; i < type->count; i++)
        if (!fr_is_weak(type->items[i]))
            return false;
    return true;
}

static const FrType *map_items(const FrType *tuple, const FrType *(*change)(const FrType *))
{
    FR_LOCAL_ARENA(scratch);
    const FrType **items = FR_NEW(&scratch, const FrType *, tuple->count);
    for (uint32_t i = 0; i < tuple->count; i++)
        items[i] = change(tuple->items[i]);
    return fr_tuple_like(tuple, items);
}

const FrType *fr_weak_type(const FrType *type)
{
    const FrType *all[] = {fr_weak_bool, fr_weak_int64, fr_weak_float64, fr_weak_complex128};
    for (size_t i = 0; i < FR_COUNT(all); i++)
        if (all[i]->plain == type->plain)
            return all[i];
    return type;
}

const FrType *fr_weak_parameter(const FrType *type)
{
    if (type->kind == FR_TUPLE)
        return map_items(type, fr_weak_parameter);
    return fr_is_weak(type) ? fr_weak_type(type) : type->plain;
}

const FrType *fr_strong_type(const FrType *type)
{
    if (type->kind == FR_TUPLE && type != type->plain)
        return map_items(type, fr_strong_type);
    return type->is_weak ? type->plain : type;
}

_Static_assert(FR_BOOL < FR_INT && FR_INT < FR_FLOAT && FR_FLOAT < FR_COMPLEX, "kinds are ranked");

const FrType *fr_promote_weakly(const FrType *a, const FrType *b)
{
    if (fr_is_weak(a) == fr_is_weak(b))
        return fr_is_weak(a) ? fr_weak_type(fr_promote(a, b)) : fr_promote(a, b);
    const FrType *weak = fr_is_weak(a) ? a : b, *strong = fr_is_weak(a) ? b : a;
    if (weak->kind <= strong->kind)
        return strong;
    return strong->kind == FR_FLOAT ? fr_complex_type(strong) : weak->plain;
}

static bool may_not_fit(const FrType *weak, const FrType *strong)
{
    if (weak->kind != FR_INT || strong->kind != FR_INT || !fr_is_weak(weak) || fr_is_weak(strong))
        return false;
    if (!weak->is_literal || strong->bits == 64)
        return true;
    int64_t limit = (int64_t)1 << (strong->bits - strong->is_signed);
    return weak->value >= limit || weak->value < (strong->is_signed ? -limit : 0);
}

const FrType *fr_unify_weakly(const FrType *a, const FrType *b)
{
    const FrType *strong = fr_unify(a, b);
    if (!strong || a == b || a == fr_none || b == fr_none)
        return strong;
    if (fr_is_number(strong))
        return may_not_fit(a, b) || may_not_fit(b, a) ? strong : fr_promote_weakly(a, b);
    if (strong->kind == FR_OPTIONAL)
        return fr_optional_type(fr_unify_weakly(a->kind == FR_OPTIONAL ? a->item : a,
                                                b->kind == FR_OPTIONAL ? b->item : b));
    return strong->kind == FR_TUPLE ? fr_unify_items(a, b, fr_unify_weakly) : strong;
}
