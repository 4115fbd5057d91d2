/* Converting a value to another type. */
#include "lower/array.h"
#include "lower/call.h"
#include "lower/fixed_text.h"
#include "lower/foreign.h"
#include "lower/open.h"
#include "types/unify.h"

#include <string.h>

FrRef fr_as(FrLowering *l, FrValue real, const FrType *type)
{
    return fr_convert(&l->b, real.parts[0], type);
}

FrValue fr_payload(FrValue optional)
{
    return (FrValue){optional.type->item, optional.parts + 1};
}

FrValue fr_unwrap(FrLowering *l, FrValue value)
{
    if (value.type->kind != FR_OPTIONAL)
        return value;
    const char *name = value.type->item->plain->name;
    FrValue expected = fr_partless(fr_string_literal(name, strlen(name)));
    fr_require_with(l, value.parts[0], "TypeError", "expected {}, got None", &expected, 1);
    return fr_payload(value);
}

FrValue fr_decay(FrLowering *l, FrValue value)
{
    if (value.type->decays && fr_is_fixed_text(value.type))
        return fr_string_in(l, value);
    return (FrValue){fr_decayed(value.type), value.parts};
}

const FrType *fr_named_number(const FrType *type)
{
    if (type->kind == FR_DTYPE || type->kind == FR_NUMBER_CLASS)
        return type->item;
    if (type->kind != FR_OBJECT)
        return NULL;
    const struct {
        const char *name;
        const FrType *type;
    } classes[] = {{"builtins.bool", fr_bool},
                   {"builtins.int", fr_int64},
                   {"builtins.float", fr_float64},
                   {"builtins.complex", fr_complex128}};
    for (size_t i = 0; i < FR_COUNT(classes); i++)
        if (strcmp(type->text, classes[i].name) == 0)
            return classes[i].type;
    return NULL;
}

static FrValue cast_number(FrLowering *l, FrValue value, const FrType *type)
{
    bool is_complex = value.type->kind == FR_COMPLEX;
    if (type->kind == FR_COMPLEX) {
        FrRef imaginary = is_complex ? fr_convert(&l->b, value.parts[1], type->item)
                                     : fr_zero(l->b.fn, type->item);
        return fr_value(l, type, (FrRef[]){fr_as(l, value, type->item), imaginary});
    }
    if (!is_complex)
        return fr_scalar(l, fr_as(l, value, type));
    if (type->kind != FR_BOOL)
        return FR_NO_VALUE;
    FrRef has_imaginary = fr_convert(&l->b, value.parts[1], fr_bool);
    return fr_scalar(l, fr_binary(&l->b, FR_OP_OR, fr_as(l, value, fr_bool), has_imaginary));
}

static FrValue string_of_literal(FrLowering *l, const FrType *literal)
{
    /* The string has no owner, and may be stored where it outlives the code. */
    if (!l->typing)
        fr_retain_type(literal);
    int64_t length = literal->npoints;
    FrRef data =
        fr_link_data(l->unit, l->b.fn, literal->points, (size_t)(length + 1) * sizeof(uint32_t));
    FrRef parts[] = {fr_zero(l->b.fn, fr_owner), data, fr_i64(&l->b, length)};
    return fr_value(l, fr_string, parts);
}

static FrValue convert(FrLowering *l, FrValue value, const FrType *type);

static FrValue make_optional(FrLowering *l, FrValue value, const FrType *type)
{
    if (value.type == fr_none)
        return fr_zeros(l, type);
    bool is_optional = value.type->kind == FR_OPTIONAL;
    FrValue payload = convert(l, is_optional ? fr_payload(value) : value, type->item);
    if (!payload.type)
        return FR_NO_VALUE;
    FrValue present = fr_scalar(l, is_optional ? value.parts[0] : fr_int(l->b.fn, fr_bool, true));
    return (FrValue){type, fr_tuple(l, (FrValue[]){present, payload}, 2).parts};
}

static FrValue cast_tuple(FrLowering *l, FrValue value, const FrType *type)
{
    if (value.type->count != type->count || (type->object && type->object != value.type->object))
        return FR_NO_VALUE;
    FrValue *items = fr_items(l, value);
    for (uint32_t i = 0; i < type->count; i++) {
        items[i] = convert(l, items[i], type->items[i]);
        if (!items[i].type)
            return FR_NO_VALUE;
    }
    return (FrValue){type, fr_tuple(l, items, type->count).parts};
}

static FrValue convert_within_kind(FrLowering *l, FrValue value, const FrType *type)
{
    const FrType *from = value.type;
    switch (type->kind) {
    case FR_DATETIME:
    case FR_TIMEDELTA:
        if (!*from->text)
            return (FrValue){type, value.parts};
        return FR_BUILTIN(l, "ferrule._intrinsics.rescale", value,
                          fr_partless(fr_dtype_type(type)));
    case FR_RECORD:
        return fr_unify(from, type) == type ? (FrValue){type, value.parts} : FR_NO_VALUE;
    case FR_STRING:
        return string_of_literal(l, from);
    case FR_TUPLE:
        return cast_tuple(l, value, type);
    case FR_ARRAY: {
        FrArray array = fr_array(l, value);
        array.type = type;
        bool fits = fr_conversion(from, type) != FR_NO_CONVERSION;
        return fits ? fr_array_value(l, &array) : FR_NO_VALUE;
    }
    case FR_LIST:
    case FR_DICT:
    case FR_SET:
    case FR_DEFINED:
        return from->is_open || type->is_open ? fr_cast_open(l, value, type) : FR_NO_VALUE;
    case FR_SLICE:
        return from->has_step ? FR_NO_VALUE : (FrValue){type, value.parts};
    case FR_RANGE:
        return (FrValue){type, value.parts};
    default:
        return FR_NO_VALUE;
    }
}

static FrValue convert(FrLowering *l, FrValue value, const FrType *type)
{
    const FrType *from = value.type;
    if (from == type)
        return value;
    if (type->kind == FR_OPEN || from->kind == FR_OPEN)
        return fr_cast_open(l, value, type);
    if (type->kind == FR_OPTIONAL)
        return make_optional(l, value, type);
    if (from->kind == FR_OPTIONAL)
        return convert(l, fr_unwrap(l, value), type);
    if (fr_fits_as_text(from, type))
        return fr_fit_text(l, value, type);
    if (from->decays)
        return convert(l, fr_decay(l, value), type);
    if (type->is_literal)
        return FR_NO_VALUE;
    if (type->is_weak) {
        value = convert(l, value, type->plain);
        return value.type ? (FrValue){type, value.parts} : value;
    }
    if (fr_is_number(type) && from->kind == FR_ARRAY && from->ndim == 0)
        return convert(l, fr_only_item(l, value), type);
    if (fr_is_number(type) && fr_is_number(from))
        return cast_number(l, value, type);
    if (type == fr_bool && from->kind == FR_TIMEDELTA)
        return fr_scalar(l, fr_as(l, value, fr_bool));
    if (type->kind == FR_TIMEDELTA && fr_is_integral(from))
        return fr_value(l, type, (FrRef[]){fr_as(l, value, fr_int64)});
    if (type->kind == FR_ADDRESS)
        return fr_as_pointer(l, value, type);
    if (fr_is_known_function(from))
        return fr_convert_function(l, value, type);
    return from->kind == type->kind ? convert_within_kind(l, value, type) : FR_NO_VALUE;
}

FrValue fr_cast(FrLowering *l, FrValue value, const FrType *type)
{
    if (!value.type)
        return value;
    FrValue result = convert(l, value, type);
    if (result.type || l->error)
        return result;
    return fr_refuse(l, "cannot convert %s to %s", value.type->plain->name, type->name);
}

bool fr_can_box(const FrType *type)
{
    if (type->kind == FR_OBJECT || type->is_shared)
        return true;
    if (type->kind == FR_METHOD || type->kind == FR_ITERATOR || type->kind == FR_EXCEPTION ||
        type->kind == FR_GENERATOR)
        return false;
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (!fr_can_box(type->items[i]))
            return false;
    return !type->item || fr_can_box(type->item);
}
