/* Constructors and attributes of numbers and dtypes. */
#include "lower/array.h"
#include "lower/call.h"

static FrValue as_number(FrLowering *l, FrValue value)
{
    return value.type->kind == FR_ARRAY && value.type->ndim == 0 ? fr_only_item(l, value) : value;
}

FrValue fr_make_number(FrLowering *l, const FrType *type, const FrCall *call)
{
    if (call->nkeywords > 0)
        return FR_NO_VALUE;
    if (call->nargs == 0)
        return fr_zeros(l, type);
    if (call->nargs == 2 && type->kind == FR_COMPLEX)
        return fr_cast(l, fr_call_builtin(l, "builtins.complex", call->args, 2), type);
    FrValue x = as_number(l, call->args[0]);
    if (fr_is_time(x.type))
        x.type = fr_int64;
    return call->nargs == 1 && fr_is_number(x.type) ? fr_cast(l, x, type) : FR_NO_VALUE;
}

/* One comparison on the usual path; which error it is gets sorted out behind it. */
static void require_fits_int64(FrLowering *l, FrRef x)
{
    FrBuilder *b = &l->b;
    const FrType *type = fr_type_of(b->fn, x);
    FrRef size = FR_EMIT(b, MATH, type, FR_ARGS(x), .imm.i = FR_MATH_FABS);
    FrRef fits = fr_binary(b, FR_OP_LT, size, fr_float(b->fn, type, 0x1p63));
    FrBlockId after = fr_begin_rare(b, fits);
    fr_require(l, fr_binary(b, FR_OP_EQ, x, x), "ValueError",
               "cannot convert float NaN to integer");
    fr_require(l, fr_binary(b, FR_OP_EQ, x, fr_float(b->fn, type, -0x1p63)), "OverflowError",
               "cannot convert float infinity, or a float beyond int64, to integer");
    fr_end_if(b, after);
}

static FrValue to_int(FrLowering *l, const FrCall *call)
{
    if (call->nargs == 0)
        return fr_zeros(l, fr_int64);
    FrValue x = as_number(l, call->args[0]);
    if (!fr_is_real(x.type))
        return FR_NO_VALUE;
    if (x.type->kind == FR_INT)
        return x;
    if (x.type->kind == FR_FLOAT && fr_checks_conversion(l))
        require_fits_int64(l, x.parts[0]);
    return fr_cast(l, x, fr_int64);
}

static FrValue to_index(FrLowering *l, const FrCall *call)
{
    return fr_is_integral(call->args[0].type) ? to_int(l, call) : FR_NO_VALUE;
}

static FrValue to_float(FrLowering *l, const FrCall *call)
{
    if (call->nargs == 0)
        return fr_zeros(l, fr_float64);
    FrValue x = as_number(l, call->args[0]);
    if (!fr_is_real(x.type))
        return FR_NO_VALUE;
    return x.type == fr_float32 ? x : fr_cast(l, x, fr_float64);
}

static FrValue to_complex(FrLowering *l, const FrCall *call)
{
    if (call->nargs == 1 && call->args[0].type->kind == FR_COMPLEX)
        return call->args[0];
    const FrType *real = call->nargs > 0 ? fr_float32 : fr_float64;
    for (uint32_t i = 0; i < call->nargs; i++) {
        if (!fr_is_real(call->args[i].type))
            return FR_NO_VALUE;
        if (call->args[i].type != fr_float32)
            real = fr_float64;
    }
    FrRef parts[2];
    for (uint32_t i = 0; i < 2; i++)
        parts[i] = i < call->nargs ? fr_as(l, call->args[i], real) : fr_zero(l->b.fn, real);
    return fr_value(l, fr_complex_type(real), parts);
}

static FrValue component(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0];
    if (x.type->kind == FR_COMPLEX)
        return fr_scalar(l, x.parts[call->variant]);
    if (!fr_is_real(x.type))
        return FR_NO_VALUE;
    return call->variant == 0 ? x : fr_zeros(l, x.type->plain);
}

static FrValue to_dtype(FrLowering *l, const FrCall *call)
{
    (void)l;
    const FrType *number = fr_named_number(call->args[0].type);
    return number ? fr_partless(fr_dtype_type(number)) : FR_NO_VALUE;
}

enum { DTYPE_TYPE, DTYPE_ITEMSIZE, DTYPE_KIND };

static const char *kind_code(const FrType *number)
{
    switch (number->kind) {
    case FR_BOOL:
        return "b";
    case FR_DATETIME:
        return "M";
    case FR_TIMEDELTA:
        return "m";
    case FR_RECORD:
        return !fr_is_fixed_text(number) ? "V" : number->decays ? "U" : "S";
    case FR_INT:
        return number->is_signed ? "i" : "u";
    default:
        return number->kind == FR_FLOAT ? "f" : "c";
    }
}

static FrValue dtype_attribute(FrLowering *l, const FrCall *call)
{
    const FrType *dtype = call->args[0].type;
    if (dtype->kind != FR_DTYPE)
        return FR_NO_VALUE;
    if (call->variant == DTYPE_TYPE)
        return fr_is_number(dtype->item) ? fr_partless(fr_number_class_type(dtype->item))
                                         : FR_NO_VALUE;
    if (call->variant == DTYPE_ITEMSIZE)
        return fr_literal(l, fr_int_literal(fr_size_of(dtype->item)));
    return fr_partless(fr_string_literal(kind_code(dtype->item), 1));
}

static FrValue dtype_of_number(FrLowering *l, const FrCall *call)
{
    (void)l;
    const FrType *type = call->args[0].type;
    if (type->kind == FR_RECORD)
        type = fr_record_with(type, false, false);
    return fr_is_item(type) ? fr_partless(fr_dtype_type(type->plain)) : FR_NO_VALUE;
}

const FrRule fr_number_rules[] = {
    {"builtins.int", to_int, 0, 1, 0, 0},
    {"operator.index", to_index, 1, 1, 0, 0},
    {"builtins.float", to_float, 0, 1, 0, 0},
    {"builtins.complex", to_complex, 0, 2, 0, 0},
    {"@real", component, 1, 1, 0, 0},
    {"@imag", component, 1, 1, 1, 0},
    {"@dtype", dtype_of_number, 1, 1, 0, 0},
    {"numpy.dtype", to_dtype, 1, 1, 0, 0},
    {"@type", dtype_attribute, 1, 1, DTYPE_TYPE, 0},
    {"@itemsize", dtype_attribute, 1, 1, DTYPE_ITEMSIZE, 0},
    {"@kind", dtype_attribute, 1, 1, DTYPE_KIND, 0},
    {0},
};
