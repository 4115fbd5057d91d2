/* Types, constants, arithmetic and math in OpenCL C. */
#include <inttypes.h>
#include <string.h>

#include "codegen/opencl_emit.h"

const char *fr_cl_unsigned(const FrType *type)
{
    static const char *const names[] = {"uchar", "ushort", "uint", "ulong"};
    return names[__builtin_ctz(type->bits / 8U)];
}

const char *fr_cl_type(FrClEmitter *e, const FrType *type)
{
    if (type->kind == FR_BOOL)
        return "bool";
    if (type->kind != FR_FLOAT)
        return fr_cl_unsigned(type) + type->is_signed;
    if (type->bits == 32)
        return "float";
    e->uses_float64 = true;
    if (!e->device->has_float64)
        fr_cl_refuse(e, "float64");
    return "double";
}

/* Floats go by their bits, which no locale and no compiler can change. */
static const char *constant(FrClEmitter *e, const FrInst *inst)
{
    const FrType *type = inst->type;
    FrSlot slot = {.i64 = inst->imm.i};
    if (type == fr_float32) {
        slot.f32 = (float)inst->imm.f;
        return FR_CL_TEXT(e, "as_float(0x%" PRIx32 "u)", (uint32_t)slot.i32);
    }
    if (type->kind == FR_FLOAT)
        return FR_CL_TEXT(e, "as_%s(0x%" PRIx64 "ul)", fr_cl_type(e, type), slot.u64);
    if (type->kind == FR_BOOL)
        return slot.i64 ? "true" : "false";
    if (type->kind != FR_INT && slot.i64)
        fr_cl_refuse(e, "an address of the host");
    if (type->kind != FR_INT)
        return "0";
    if (slot.i64 == INT64_MIN)
        return FR_CL_TEXT(e, "((%s)LONG_MIN)", fr_cl_type(e, type));
    return FR_CL_TEXT(e, "((%s)%" PRId64 ")", fr_cl_type(e, type), slot.i64);
}

const char *fr_cl_value(FrClEmitter *e, FrRef ref)
{
    const FrInst *inst = fr_inst(e->fn, ref);
    if (inst->op == FR_OP_CONST)
        return constant(e, inst);
    if (inst->op == FR_OP_FUNCTION)
        fr_cl_refuse(e, "the address of a function");
    fr_cl_type(e, inst->type);
    e->is_used[ref] = true;
    return FR_CL_TEXT(e, "v%u", ref);
}

const char *fr_cl_operand(FrClEmitter *e, uint32_t index)
{
    return fr_cl_value(e, e->inst->args[index]);
}

/* Integers */

/* The operand in an unsigned type that C does not promote to a signed one. */
static const char *wrapping(FrClEmitter *e, const char *operand)
{
    return FR_CL_TEXT(e, "(%s)%s", e->inst->type->bits == 64 ? "ulong" : "uint", operand);
}

static const char *binary(FrClEmitter *e, const char *const *x, const char *sign)
{
    const FrType *type = e->inst->type;
    if (type->kind != FR_INT || (type->is_signed && e->inst->flags & FR_NO_WRAP))
        return FR_CL_TEXT(e, "%s %s %s", x[0], sign, x[1]);
    return FR_CL_TEXT(e, "(%s)(%s %s %s)", fr_cl_type(e, type), wrapping(e, x[0]), sign,
                      wrapping(e, x[1]));
}

static const char *negate(FrClEmitter *e, const char *x)
{
    if (e->inst->type->kind == FR_FLOAT)
        return FR_CL_TEXT(e, "-%s", x);
    return FR_CL_TEXT(e, "(%s)-%s", fr_cl_type(e, e->inst->type), wrapping(e, x));
}

/* The least integer over -1 traps, and 1 leaves the same remainder. */
static const char *floor_divide(FrClEmitter *e, const char *const *x)
{
    const char *divisor = FR_CL_TEXT(e, "(%s == -1 ? 1 : %s)", x[1], x[1]);
    const char *rest = FR_CL_TEXT(e, "(%s %% %s)", x[0], divisor);
    const char *rounded_up = FR_CL_TEXT(e, "((%s != 0) & ((%s ^ %s) < 0))", rest, rest, x[1]);
    if (e->inst->op == FR_OP_FLOOR_MOD)
        return FR_CL_TEXT(e, "%s + (%s ? %s : 0)", rest, rounded_up, x[1]);
    return FR_CL_TEXT(e, "%s == -1 ? %s : %s / %s - %s", x[1], negate(e, x[0]), x[0], divisor,
                      rounded_up);
}

static const char *multiply_saturating(FrClEmitter *e, const char *const *x)
{
    const char *low = FR_CL_TEXT(e, "(long)((ulong)%s * (ulong)%s)", x[0], x[1]);
    return FR_CL_TEXT(e, "mul_hi((ulong)%s, (ulong)%s) != 0 || %s < 0 ? LONG_MAX : %s", x[0], x[1],
                      low, low);
}

/* Conversions */

/* What does not fit gives what it does on x86-64. */
static const char *float_to_int(FrClEmitter *e, const char *x, const FrType *to)
{
    const char *wide =
        FR_CL_TEXT(e, "(%s >= -0x1p63f && %s < 0x1p63f ? (long)%s : LONG_MIN)", x, x, x);
    if (to != fr_uint64)
        return FR_CL_TEXT(e, "(%s)%s", fr_cl_type(e, to), wide);
    return FR_CL_TEXT(e, "%s >= 0x1p63f && %s < 0x1p64f ? (ulong)%s : (ulong)%s", x, x, x, wide);
}

static const char *convert(FrClEmitter *e, const char *x)
{
    FrRef operand = e->inst->args[0];
    const FrType *from = fr_type_of(e->fn, operand), *to = e->inst->type;
    if (to->kind == FR_BOOL)
        return FR_CL_TEXT(e, "%s != 0", x);
    if (from->kind == FR_FLOAT && to->kind == FR_INT)
        return float_to_int(e, x, to);
    /* Each space may count from 0, and arrays in two of them must not seem to overlap. */
    if (from == fr_pointer && to->kind == FR_INT)
        return FR_CL_TEXT(e, "(long)((ulong)(size_t)%s + (%dul << 60))", x, e->spaces[operand]);
    return FR_CL_TEXT(e, "(%s)%s", fr_cl_type(e, to), x);
}

/* Math */

static const char *math(FrClEmitter *e, const char *const *x)
{
    FrMath which = (FrMath)e->inst->imm.i;
    const char *bits = fr_cl_unsigned(e->inst->type);
    switch (which) {
    case FR_MATH_MINIMUM:
    case FR_MATH_MAXIMUM:
        return FR_CL_TEXT(e, "%s %c %s || isnan(%s) ? %s : %s", x[0],
                          which == FR_MATH_MINIMUM ? '<' : '>', x[1], x[0], x[0], x[1]);
    case FR_MATH_POPCOUNT:
        return FR_CL_TEXT(e, "popcount((%s)%s)", bits, x[0]);
    case FR_MATH_LEADING_ZEROS:
        return FR_CL_TEXT(e, "clz((%s)%s)", bits, x[0]);
    case FR_MATH_TRAILING_ZEROS:
        return FR_CL_TEXT(e, "popcount((%s)(~%s & (%s - 1)))", bits, wrapping(e, x[0]),
                          wrapping(e, x[0]));
    default:
        break;
    }
    FrText call = {0};
    for (uint32_t i = 0; i < e->inst->nargs; i++)
        fr_append(e->scratch, &call, "%s%s", i ? ", " : "", x[i]);
    return FR_CL_TEXT(e, "%s(%s)", fr_math_info[which].text, call.at);
}

const char *fr_cl_arithmetic(FrClEmitter *e)
{
    /* Those that wrap or are unsigned, and those that mean what they do in C. */
    static const char *const wrapping_signs[FR_OP_COUNT] = {
        [FR_OP_ADD] = "+", [FR_OP_SUB] = "-", [FR_OP_MUL] = "*",
        [FR_OP_DIV] = "/", [FR_OP_REM] = "%", [FR_OP_SHL] = "<<",
    };
    static const char *const plain_signs[FR_OP_COUNT] = {
        [FR_OP_AND] = "&", [FR_OP_OR] = "|",  [FR_OP_XOR] = "^", [FR_OP_SHR] = ">>",
        [FR_OP_EQ] = "==", [FR_OP_NE] = "!=", [FR_OP_LT] = "<",  [FR_OP_LE] = "<=",
    };
    const FrInst *inst = e->inst;
    const char *x[3] = {0};
    for (uint32_t i = 0; i < inst->nargs && i < FR_COUNT(x); i++)
        x[i] = fr_cl_operand(e, i);
    if (wrapping_signs[inst->op])
        return binary(e, x, wrapping_signs[inst->op]);
    if (plain_signs[inst->op])
        return FR_CL_TEXT(e, "%s %s %s", x[0], plain_signs[inst->op], x[1]);
    switch (inst->op) {
    case FR_OP_MUL_SATURATE:
        return multiply_saturating(e, x);
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return floor_divide(e, x);
    case FR_OP_NEG:
        return negate(e, x[0]);
    case FR_OP_MIN:
    case FR_OP_MAX:
        return FR_CL_TEXT(e, "%s %c %s ? %s : %s", x[0], inst->op == FR_OP_MIN ? '<' : '>', x[1],
                          x[0], x[1]);
    case FR_OP_SELECT:
        return FR_CL_TEXT(e, "%s ? %s : %s", x[0], x[1], x[2]);
    case FR_OP_CONVERT:
        return convert(e, x[0]);
    case FR_OP_BITCAST:
        return FR_CL_TEXT(e, "as_%s(%s)", fr_cl_type(e, inst->type), x[0]);
    case FR_OP_MATH:
        return math(e, x);
    case FR_OP_BOUNDED:
        return x[0];
    case FR_OP_WRAP_INDEX:
        return FR_CL_TEXT(e, "%s + (%s < 0 ? %s : 0)", x[0], x[0], x[1]);
    case FR_OP_OFFSET:
        return FR_CL_TEXT(e, "%s + %s * %s", x[0], x[1], x[2]);
    default:
        return NULL;
    }
}
