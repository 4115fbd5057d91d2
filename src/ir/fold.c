/* Constant folding and the identities that need no new instruction. */
#include "ir/builder.h"
#include "ir/lanes.h"

static bool is_less(const FrType *type, int64_t x, int64_t y)
{
    return type->is_signed ? x < y : (uint64_t)x < (uint64_t)y;
}

static FrRef fold_division(FrFunc *fn, FrOp op, const FrType *type, int64_t x, int64_t y)
{
    bool wants_quotient = op == FR_OP_DIV || op == FR_OP_FLOOR_DIV;
    if (y == 0 || (type->is_signed && y == -1))
        return 0;
    if (!type->is_signed) {
        uint64_t ux = (uint64_t)x, uy = (uint64_t)y;
        return fr_int(fn, type, (int64_t)(wants_quotient ? ux / uy : ux % uy));
    }
    bool rounds_down = x % y != 0 && (x < 0) != (y < 0);
    return fr_int(fn, type, wants_quotient ? x / y - rounds_down : x % y + (rounds_down ? y : 0));
}

static FrRef fold_integers(FrFunc *fn, FrOp op, const FrType *type, int64_t x, int64_t y)
{
    uint64_t ux = (uint64_t)x, uy = (uint64_t)y;
    int64_t product = 0;
    switch (op) {
    case FR_OP_ADD:
        return fr_int(fn, type, (int64_t)(ux + uy));
    case FR_OP_SUB:
        return fr_int(fn, type, (int64_t)(ux - uy));
    case FR_OP_MUL:
        return fr_int(fn, type, (int64_t)(ux * uy));
    case FR_OP_MUL_SATURATE:
        return fr_int(fn, type, __builtin_mul_overflow(x, y, &product) ? INT64_MAX : product);
    case FR_OP_DIV:
    case FR_OP_REM:
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        return fold_division(fn, op, type, x, y);
    case FR_OP_MIN:
        return fr_int(fn, type, is_less(type, x, y) ? x : y);
    case FR_OP_MAX:
        return fr_int(fn, type, is_less(type, x, y) ? y : x);
    case FR_OP_AND:
        return fr_int(fn, type, x & y);
    case FR_OP_OR:
        return fr_int(fn, type, x | y);
    case FR_OP_XOR:
        return fr_int(fn, type, x ^ y);
    case FR_OP_SHL:
        return fr_int(fn, type, (int64_t)(ux << (y & 63)));
    case FR_OP_SHR:
        return fr_int(fn, type, type->is_signed ? x >> (y & 63) : (int64_t)(ux >> (y & 63)));
    case FR_OP_EQ:
        return fr_int(fn, fr_bool, x == y);
    case FR_OP_NE:
        return fr_int(fn, fr_bool, x != y);
    case FR_OP_LT:
        return fr_int(fn, fr_bool, is_less(type, x, y));
    case FR_OP_LE:
        return fr_int(fn, fr_bool, !is_less(type, y, x));
    case FR_OP_WRAP_INDEX:
        return fr_int(fn, type, x < 0 ? (int64_t)(ux + uy) : x);
    default:
        return 0;
    }
}

/* Rounding a double result to float32 is exact for these operations. */
static FrRef fold_floats(FrFunc *fn, FrOp op, const FrType *type, double x, double y)
{
    switch (op) {
    case FR_OP_ADD:
        return fr_float(fn, type, x + y);
    case FR_OP_SUB:
        return fr_float(fn, type, x - y);
    case FR_OP_MUL:
        return fr_float(fn, type, x * y);
    case FR_OP_DIV:
        return fr_float(fn, type, x / y);
    case FR_OP_EQ:
        return fr_int(fn, fr_bool, x == y);
    case FR_OP_NE:
        return fr_int(fn, fr_bool, x != y);
    case FR_OP_LT:
        return fr_int(fn, fr_bool, x < y);
    case FR_OP_LE:
        return fr_int(fn, fr_bool, x <= y);
    default:
        return 0;
    }
}

static FrRef fold_with_constant(FrFunc *fn, FrOp op, FrRef x, FrRef constant, int64_t y)
{
    const FrType *type = fr_type_of(fn, x);
    bool is_all_ones = type->kind == FR_BOOL ? y == 1 : y == -1;
    switch (op) {
    case FR_OP_ADD:
    case FR_OP_SUB:
    case FR_OP_SHL:
    case FR_OP_SHR:
        return y == 0 ? x : 0;
    case FR_OP_XOR: {
        const FrInst *inner = fr_inst(fn, x);
        if (inner->op == FR_OP_XOR && inner->args[1] == constant)
            return inner->args[0];
        return y == 0 ? x : 0;
    }
    case FR_OP_MUL:
    case FR_OP_MUL_SATURATE:
        return y == 1 ? x : y == 0 ? constant : 0;
    case FR_OP_DIV:
    case FR_OP_FLOOR_DIV:
        return y == 1 ? x : 0;
    case FR_OP_REM:
    case FR_OP_FLOOR_MOD:
        return y == 1 ? fr_zero(fn, type) : 0;
    case FR_OP_AND:
        return is_all_ones ? x : y == 0 ? constant : 0;
    case FR_OP_OR:
        return y == 0 ? x : is_all_ones ? constant : 0;
    default:
        return 0;
    }
}

static FrRef fold_same_operands(FrFunc *fn, FrOp op, FrRef x)
{
    switch (op) {
    case FR_OP_MIN:
    case FR_OP_MAX:
    case FR_OP_AND:
    case FR_OP_OR:
        return x;
    case FR_OP_SUB:
    case FR_OP_XOR:
        return fr_zero(fn, fr_type_of(fn, x));
    case FR_OP_EQ:
    case FR_OP_LE:
        return fr_int(fn, fr_bool, true);
    case FR_OP_NE:
    case FR_OP_LT:
        return fr_int(fn, fr_bool, false);
    default:
        return 0;
    }
}

static FrRef fold_binary(FrFunc *fn, FrOp op, FrRef x, FrRef y)
{
    const FrInst *left = fr_inst(fn, x), *right = fr_inst(fn, y);
    bool knows_left = left->op == FR_OP_CONST, knows_right = right->op == FR_OP_CONST;
    if (left->type->kind == FR_FLOAT)
        return knows_left && knows_right
                   ? fold_floats(fn, op, left->type, left->imm.f, right->imm.f)
                   : 0;
    if (knows_left && knows_right)
        return fold_integers(fn, op, left->type, left->imm.i, right->imm.i);
    if (knows_right)
        return fold_with_constant(fn, op, x, y, right->imm.i);
    if (knows_left && op == FR_OP_WRAP_INDEX)
        return left->imm.i >= 0 ? x : 0;
    if (knows_left && (fr_op_info[op].effects & FR_COMMUTES))
        return fold_with_constant(fn, op, y, x, left->imm.i);
    return x == y ? fold_same_operands(fn, op, x) : 0;
}

static FrRef convert_constant(FrFunc *fn, const FrInst *constant, const FrType *to)
{
    if (constant->type->kind == FR_FLOAT) {
        double value = constant->imm.f;
        if (to->kind == FR_FLOAT)
            return fr_float(fn, to, value);
        if (to->kind == FR_BOOL)
            return fr_int(fn, to, value != 0);
        return value > -0x1p63 && value < 0x1p63 ? fr_int(fn, to, (int64_t)value) : 0;
    }
    int64_t value = constant->imm.i;
    if (to->kind != FR_FLOAT)
        return fr_int(fn, to, value);
    /* Going by way of double would round twice. */
    if (constant->type->is_signed)
        return fr_float(fn, to, to->bits == 32 ? (float)value : (double)value);
    return fr_float(fn, to, to->bits == 32 ? (float)(uint64_t)value : (double)(uint64_t)value);
}

static FrRef fold_conversion(FrFunc *fn, FrRef x, const FrType *to)
{
    const FrInst *inner = fr_inst(fn, x);
    if (inner->type == to)
        return x;
    if (inner->op == FR_OP_CONST)
        return convert_constant(fn, inner, to);
    if (inner->op != FR_OP_CONVERT || fr_type_of(fn, inner->args[0]) != to)
        return 0;
    bool came_back_whole = to->kind == FR_BOOL || (inner->flags & FR_NO_WRAP) ||
                           (inner->type->kind == to->kind && inner->type->bits >= to->bits);
    return came_back_whole ? inner->args[0] : 0;
}

static FrRef fold_select(FrFunc *fn, FrRef condition, FrRef if_true, FrRef if_false)
{
    int64_t known = 0;
    if (fr_is_int(fn, condition, &known))
        return known ? if_true : if_false;
    if (if_true == if_false)
        return if_true;
    bool is_condition = fr_type_of(fn, if_true) == fr_bool && fr_equals_int(fn, if_true, 1) &&
                        fr_equals_int(fn, if_false, 0);
    return is_condition ? condition : 0;
}

static FrRef fold_negation(FrFunc *fn, const FrInst *x)
{
    if (x->op == FR_OP_NEG)
        return x->args[0];
    if (x->op != FR_OP_CONST)
        return 0;
    if (x->type->kind == FR_FLOAT)
        return fr_float(fn, x->type, -x->imm.f);
    return fr_int(fn, x->type, (int64_t)(0 - (uint64_t)x->imm.i));
}

FrRef fr_fold(FrFunc *fn, const FrInst *inst)
{
    const FrRef *args = inst->args;
    if (fr_has_lanes(inst->type))
        return 0;
    switch (inst->op) {
    case FR_OP_CONVERT:
        return fold_conversion(fn, args[0], inst->type);
    case FR_OP_BITCAST:
        return fr_type_of(fn, args[0]) == inst->type ? args[0] : 0;
    case FR_OP_NEG:
        return fold_negation(fn, fr_inst(fn, args[0]));
    case FR_OP_MATH:
        return inst->imm.i == FR_MATH_FABS && fr_inst(fn, args[0])->op == FR_OP_CONST
                   ? fr_float(fn, inst->type, __builtin_fabs(fr_inst(fn, args[0])->imm.f))
                   : 0;
    case FR_OP_SELECT:
        return fold_select(fn, args[0], args[1], args[2]);
    case FR_OP_BOUNDED:
        return fr_inst(fn, args[0])->op == FR_OP_CONST ? args[0] : 0;
    case FR_OP_OFFSET:
        return fr_type_of(fn, args[0]) == fr_pointer &&
                       (fr_equals_int(fn, args[1], 0) || fr_equals_int(fn, args[2], 0))
                   ? args[0]
                   : 0;
    default:
        break;
    }
    bool is_pure_binary = fr_op_info[inst->op].nargs == 2 && fr_is_pure(inst);
    return is_pure_binary ? fold_binary(fn, inst->op, args[0], args[1]) : 0;
}
