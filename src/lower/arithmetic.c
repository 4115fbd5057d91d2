/* Arithmetic and bitwise operators on numbers. */
#include "lower/call.h"
#include "types/unify.h"

static bool is_unsigned(const FrType *type)
{
    return type->kind == FR_INT && !type->is_signed;
}

static const FrType *widened(const FrType *type)
{
    if (!fr_is_integral(type))
        return type;
    return is_unsigned(type) ? fr_uint64 : fr_int64;
}

/* In Numba's arithmetic a uint16 widens a float32, though it does not where the two unify. */
static const FrType *beside_float(const FrType *type)
{
    return type == fr_uint16 ? fr_uint32 : type->plain;
}

/* Integers are computed in 64 bits. */
static const FrType *common_type(const FrType *a, const FrType *b)
{
    if (!fr_is_integral(a) || !fr_is_integral(b))
        return fr_promote(beside_float(a), beside_float(b));
    if (is_unsigned(a) && is_unsigned(b))
        return fr_uint64;
    bool has_int_literal =
        (a->is_literal && a->kind == FR_INT) || (b->is_literal && b->kind == FR_INT);
    return has_int_literal && fr_promote(a, b) == fr_uint64 ? fr_uint64 : fr_int64;
}

static bool both(const FrCall *call, bool (*test)(const FrType *))
{
    return test(call->args[0].type) && test(call->args[1].type);
}

static FrValue partwise(FrLowering *l, const FrCall *call, const FrType *type)
{
    FrValue x = fr_cast(l, call->args[0], type), y = fr_cast(l, call->args[1], type);
    FrRef parts[2];
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = fr_binary(&l->b, (FrOp)call->variant, x.parts[i], y.parts[i]);
    return fr_value(l, type, parts);
}

static FrValue add_or_multiply(FrLowering *l, const FrCall *call)
{
    if (!both(call, call->variant == FR_OP_MUL ? fr_is_real : fr_is_number))
        return FR_NO_VALUE;
    return partwise(l, call, common_type(call->args[0].type, call->args[1].type));
}

static FrValue bitwise(FrLowering *l, const FrCall *call)
{
    const FrType *x = call->args[0].type, *y = call->args[1].type;
    if (!both(call, fr_is_integral))
        return FR_NO_VALUE;
    return partwise(l, call,
                    x->kind == FR_BOOL && y->kind == FR_BOOL ? fr_bool : common_type(x, y));
}

/* Also serves the divisions that the prelude defines, which cannot see the caller's error model.
 * So it always declines. */
static FrValue check_divisor(FrLowering *l, const FrCall *call)
{
    if (both(call, fr_is_number) && fr_checks_division(l))
        fr_require(l, fr_cast(l, call->args[1], fr_bool).parts[0], "ZeroDivisionError",
                   "division by zero");
    return FR_NO_VALUE;
}

/* A negative power divides. Like check_divisor, it always declines. */
static FrValue check_power(FrLowering *l, const FrCall *call)
{
    FrValue base = call->args[0], exponent = call->args[1];
    if (!both(call, fr_is_number) || !fr_checks_division(l))
        return FR_NO_VALUE;
    FrBuilder *b = &l->b;
    exponent = fr_cast(l, exponent, fr_complex128);
    FrRef is_negative = fr_binary(b, FR_OP_LT, exponent.parts[0], fr_zero(b->fn, fr_float64));
    FrRef divides = fr_binary(b, FR_OP_OR, is_negative, fr_convert(b, exponent.parts[1], fr_bool));
    if (!fr_equals_int(b->fn, divides, 0))
        fr_require(l,
                   fr_binary(b, FR_OP_OR, fr_cast(l, base, fr_bool).parts[0], fr_not(b, divides)),
                   "ZeroDivisionError", "zero cannot be raised to a negative or complex power");
    return FR_NO_VALUE;
}

static FrValue true_divide(FrLowering *l, const FrCall *call)
{
    if (!both(call, fr_is_real))
        return FR_NO_VALUE;
    const FrType *type = common_type(call->args[0].type, call->args[1].type);
    return partwise(l, call, type->kind == FR_FLOAT ? type : fr_float64);
}

typedef struct {
    FrRef is_negative, magnitude;
} Signed;

static FrRef negate_if(FrBuilder *b, FrRef condition, FrRef x)
{
    return fr_select(b, condition, FR_EMIT(b, NEG, fr_type_of(b->fn, x), FR_ARGS(x)), x);
}

static Signed split_sign(FrBuilder *b, FrRef x)
{
    FrRef is_negative = fr_type_of(b->fn, x)->is_signed ? fr_binary_int(b, FR_OP_LT, x, 0)
                                                        : fr_zero(b->fn, fr_bool);
    return (Signed){is_negative, fr_convert(b, negate_if(b, is_negative, x), fr_uint64)};
}

/* Neither int64 nor uint64 holds both operands, so this works on magnitudes. */
static FrRef divide_across_signs(FrBuilder *b, FrOp op, FrRef dividend, FrRef divisor)
{
    Signed x = split_sign(b, dividend), y = split_sign(b, divisor);
    FrRef rest = fr_binary(b, FR_OP_REM, x.magnitude, y.magnitude);
    FrRef differ = fr_binary(b, FR_OP_XOR, x.is_negative, y.is_negative);
    FrRef rounds = fr_binary(b, FR_OP_AND, differ, fr_convert(b, rest, fr_bool));
    FrRef result = 0;
    if (op == FR_OP_FLOOR_DIV) {
        FrRef quotient = fr_binary(b, FR_OP_DIV, x.magnitude, y.magnitude);
        result = negate_if(b, differ,
                           fr_binary(b, FR_OP_ADD, quotient, fr_convert(b, rounds, fr_uint64)));
    } else {
        FrRef complement = fr_binary(b, FR_OP_SUB, y.magnitude, rest);
        result = negate_if(b, y.is_negative, fr_select(b, rounds, complement, rest));
    }
    return fr_convert(b, result, fr_int64);
}

static FrValue floor_divide(FrLowering *l, const FrCall *call)
{
    if (!both(call, fr_is_integral))
        return FR_NO_VALUE;
    FrBuilder *b = &l->b;
    FrOp op = (FrOp)call->variant;
    const FrType *type = common_type(call->args[0].type, call->args[1].type);
    FrRef x = fr_as(l, call->args[0], call->args[0].type == fr_uint64 ? fr_uint64 : type);
    FrRef y = fr_as(l, call->args[1], call->args[1].type == fr_uint64 ? fr_uint64 : type);

    /* NumPy gives 0 for a zero divisor. */
    FrRef is_defined =
        fr_checks_division(l) ? fr_int(b->fn, fr_bool, true) : fr_convert(b, y, fr_bool);
    y = fr_select(b, is_defined, y, fr_int(b->fn, fr_type_of(b->fn, y), 1));
    FrRef result = 0;
    if (fr_type_of(b->fn, x) != fr_type_of(b->fn, y))
        result = divide_across_signs(b, op, x, y);
    else if (type->is_signed)
        result = fr_binary(b, op, x, y);
    else
        result = fr_binary(b, op == FR_OP_FLOOR_DIV ? FR_OP_DIV : FR_OP_REM, x, y);
    return fr_scalar(l, fr_select(b, is_defined, result, fr_zero(b->fn, type)));
}

static FrValue shift(FrLowering *l, const FrCall *call)
{
    if (!both(call, fr_is_integral))
        return FR_NO_VALUE;
    FrBuilder *b = &l->b;
    FrOp op = (FrOp)call->variant;
    const FrType *type = widened(call->args[0].type);
    if (call->args[1].type->is_signed && fr_checks_division(l)) {
        FrRef count = fr_as(l, call->args[1], fr_int64);
        fr_require(l, fr_binary(b, FR_OP_LE, fr_i64(b, 0), count), "ValueError",
                   "negative shift count");
    }
    FrRef x = fr_as(l, call->args[0], type), count = fr_as(l, call->args[1], fr_uint64);
    if (op == FR_OP_SHR && type->is_signed)
        return fr_scalar(
            l, fr_binary(b, op, x, fr_convert(b, fr_binary_int(b, FR_OP_MIN, count, 63), type)));
    FrRef shifted =
        fr_binary(b, op, x, fr_convert(b, fr_binary_int(b, FR_OP_AND, count, 63), type));
    FrRef is_in_range = fr_binary_int(b, FR_OP_LT, count, 64);
    return fr_scalar(l, fr_select(b, is_in_range, shifted, fr_zero(b->fn, type)));
}

static FrValue sign(FrLowering *l, const FrCall *call)
{
    if (!fr_is_number(call->args[0].type))
        return FR_NO_VALUE;
    FrValue x = fr_cast(l, call->args[0], widened(call->args[0].type));
    if (call->variant != FR_OP_NEG)
        return x;
    FrRef parts[2];
    for (uint32_t i = 0; i < x.type->nparts; i++)
        parts[i] = FR_EMIT(&l->b, NEG, x.type->parts[i], FR_ARGS(x.parts[i]));
    return fr_value(l, x.type, parts);
}

static FrValue invert(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    if (!fr_is_integral(type))
        return FR_NO_VALUE;
    /* Widening an unsigned number first would set bits that NumPy's result lacks. */
    FrRef inverted = fr_binary_int(&l->b, FR_OP_XOR, call->args[0].parts[0], -1);
    return fr_scalar(l,
                     type->kind == FR_BOOL ? inverted : fr_convert(&l->b, inverted, widened(type)));
}

static FrValue absolute(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type->plain;
    if (!fr_is_real(type))
        return FR_NO_VALUE;
    FrRef x = call->args[0].parts[0];
    if (type->kind == FR_FLOAT)
        return fr_scalar(l, FR_EMIT(&l->b, MATH, type, FR_ARGS(x), .imm.i = FR_MATH_FABS));
    if (type->kind == FR_BOOL)
        return fr_scalar(l, fr_convert(&l->b, x, fr_int8));
    if (!type->is_signed)
        return call->args[0];
    return fr_scalar(l, fr_binary(&l->b, FR_OP_MAX, x, FR_EMIT(&l->b, NEG, type, FR_ARGS(x))));
}

const FrRule fr_arithmetic_rules[] = {
    {"operator.add", add_or_multiply, 2, 2, FR_OP_ADD, FR_FOLDS_LITERALS},
    {"operator.sub", add_or_multiply, 2, 2, FR_OP_SUB, FR_FOLDS_LITERALS},
    {"operator.mul", add_or_multiply, 2, 2, FR_OP_MUL, FR_FOLDS_LITERALS},
    {"operator.truediv", check_divisor, 2, 2, 0, 0},
    {"operator.truediv", true_divide, 2, 2, FR_OP_DIV, 0},
    {"operator.floordiv", check_divisor, 2, 2, 0, 0},
    {"operator.floordiv", floor_divide, 2, 2, FR_OP_FLOOR_DIV, FR_FOLDS_LITERALS},
    {"operator.mod", check_divisor, 2, 2, 0, 0},
    {"operator.mod", floor_divide, 2, 2, FR_OP_FLOOR_MOD, FR_FOLDS_LITERALS},
    {"builtins.divmod", check_divisor, 2, 2, 0, 0},
    {"operator.pow", check_power, 2, 2, 0, 0},
    {"builtins.pow", check_power, 2, 2, 0, 0},
    {"operator.and_", bitwise, 2, 2, FR_OP_AND, FR_FOLDS_LITERALS},
    {"operator.or_", bitwise, 2, 2, FR_OP_OR, FR_FOLDS_LITERALS},
    {"operator.xor", bitwise, 2, 2, FR_OP_XOR, FR_FOLDS_LITERALS},
    {"operator.lshift", shift, 2, 2, FR_OP_SHL, FR_FOLDS_LITERALS},
    {"operator.rshift", shift, 2, 2, FR_OP_SHR, FR_FOLDS_LITERALS},
    {"operator.neg", sign, 1, 1, FR_OP_NEG, FR_FOLDS_LITERALS},
    {"operator.pos", sign, 1, 1, 0, FR_FOLDS_LITERALS},
    {"operator.invert", invert, 1, 1, 0, FR_FOLDS_LITERALS},
    {"builtins.abs", absolute, 1, 1, 0, FR_FOLDS_LITERALS},
    {"operator.abs", absolute, 1, 1, 0, FR_FOLDS_LITERALS},
    {0},
};
