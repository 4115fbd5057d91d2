#include "opt/interval.h"

#include "ir/kernel.h"

/* Beyond every type, and far from the end of FrWide. */
#define HUGE_BOUND ((FrWide)1 << 100)

static FrWide least(FrWide x, FrWide y)
{
    return x < y ? x : y;
}

static FrWide most(FrWide x, FrWide y)
{
    return x < y ? y : x;
}

static FrInterval between(FrWide low, FrWide high)
{
    return (FrInterval){low, high, low >= 0};
}

static FrInterval unbounded(void)
{
    return between(-HUGE_BOUND, HUGE_BOUND);
}

FrInterval fr_whole_interval(const FrType *type)
{
    FrWide count = (FrWide)1 << (type->kind == FR_BOOL ? 1 : type->bits);
    return type->is_signed ? between(-count / 2, count / 2 - 1) : between(0, count - 1);
}

bool fr_fits(FrInterval x, const FrType *type)
{
    FrInterval whole = fr_whole_interval(type);
    return whole.low <= x.low && x.high <= whole.high;
}

FrInterval fr_hull(FrInterval x, FrInterval y)
{
    return (FrInterval){least(x.low, y.low), most(x.high, y.high), x.counts && y.counts};
}

FrInterval fr_narrow(FrInterval x, FrWide low, FrWide high)
{
    if (low > high)
        return x;
    FrInterval part = between(least(most(x.low, low), high), most(least(x.high, high), low));
    part.counts |= x.counts && part.high >= 0;
    return part;
}

/* A search that runs off either end of an array stops at -1 or at its length. */
FrInterval fr_widen(FrInterval old, FrInterval grown, const FrType *type)
{
    FrInterval whole = fr_whole_interval(type);
    if (grown.low < old.low)
        grown.low = grown.low >= 0 ? 0 : most(grown.low == -1 ? -1 : -HUGE_BOUND, whole.low);
    if (grown.high > old.high)
        grown.high = least(grown.high <= FR_MAX_EXTENT ? FR_MAX_EXTENT : HUGE_BOUND, whole.high);
    return grown;
}

static FrInterval product(FrWide x, FrWide y)
{
    FrWide result = 0;
    return __builtin_mul_overflow(x, y, &result) ? unbounded() : between(result, result);
}

FrInterval fr_exact_interval(FrOp op, FrInterval x, FrInterval y)
{
    if (op == FR_OP_SUB)
        return between(x.low - y.high, x.high - y.low);
    FrInterval result = op == FR_OP_ADD
                            ? between(x.low + y.low, x.high + y.high)
                            : fr_hull(fr_hull(product(x.low, y.low), product(x.low, y.high)),
                                      fr_hull(product(x.high, y.low), product(x.high, y.high)));
    result.counts |= x.counts && y.counts;
    return result;
}

static FrInterval square(FrInterval x)
{
    FrInterval result = fr_exact_interval(FR_OP_MUL, x, x);
    result.low = most(result.low, 0);
    return result;
}

static FrWide floor_divide(FrWide x, FrWide y)
{
    return x / y - (x % y < 0);
}

static FrInterval quotient(FrInterval x, FrInterval y)
{
    if (y.low < 0)
        return unbounded();
    FrWide smallest = most(y.low, 1), largest = most(y.high, 1);
    return between(floor_divide(x.low, x.low < 0 ? smallest : largest),
                   floor_divide(x.high, x.high < 0 ? largest : smallest));
}

static FrInterval remainder_of(FrInterval x, FrInterval y)
{
    FrWide high = most(y.high - 1, 0);
    return between(least(y.low + 1, 0), x.low >= 0 ? least(x.high, high) : high);
}

static FrInterval shifted(FrOp op, FrInterval x, FrInterval count)
{
    count = fr_narrow(count, 0, 63);
    FrInterval scale = between((FrWide)1 << (count.low & 63), (FrWide)1 << (count.high & 63));
    return op == FR_OP_SHR ? quotient(x, scale) : fr_exact_interval(FR_OP_MUL, x, scale);
}

static FrInterval bitwise(FrOp op, FrInterval x, FrInterval y)
{
    if (op == FR_OP_AND && (x.low >= 0 || y.low >= 0))
        return between(0, least(x.low >= 0 ? x.high : y.high, y.low >= 0 ? y.high : x.high));
    if (x.low < 0 || y.low < 0)
        return unbounded();
    FrWide ones = 0;
    while (ones < most(x.high, y.high))
        ones = 2 * ones + 1;
    return between(0, ones);
}

static FrInterval comparison(FrOp op, FrInterval x, FrInterval y)
{
    if (op == FR_OP_LT)
        return between(x.high < y.low, x.low < y.high);
    if (op == FR_OP_LE)
        return between(x.high <= y.low, x.low <= y.high);
    bool may_be_equal = x.low <= y.high && y.low <= x.high;
    bool must_be_equal = x.low == y.high && x.high == y.low;
    return op == FR_OP_EQ ? between(must_be_equal, may_be_equal)
                          : between(!may_be_equal, !must_be_equal);
}

static FrInterval binary(FrOp op, FrInterval x, FrInterval y)
{
    switch (op) {
    case FR_OP_ADD:
    case FR_OP_SUB:
    case FR_OP_MUL:
        return fr_exact_interval(op, x, y);
    case FR_OP_MUL_SATURATE:
        return fr_narrow(fr_exact_interval(FR_OP_MUL, x, y), 0, INT64_MAX);
    case FR_OP_DIV:
        return quotient(fr_narrow(x, 0, HUGE_BOUND), fr_narrow(y, 1, HUGE_BOUND));
    case FR_OP_REM:
        return remainder_of(x, fr_narrow(y, 1, HUGE_BOUND));
    case FR_OP_FLOOR_DIV:
        return quotient(x, y);
    case FR_OP_FLOOR_MOD:
        return remainder_of(x, y);
    case FR_OP_MIN:
        return between(least(x.low, y.low), least(x.high, y.high));
    case FR_OP_MAX:
        return (FrInterval){most(x.low, y.low), most(x.high, y.high), x.counts || y.counts};
    case FR_OP_AND:
    case FR_OP_OR:
    case FR_OP_XOR:
        return bitwise(op, x, y);
    case FR_OP_SHL:
    case FR_OP_SHR:
        return shifted(op, x, y);
    case FR_OP_EQ:
    case FR_OP_NE:
    case FR_OP_LT:
    case FR_OP_LE:
        return comparison(op, x, y);
    case FR_OP_WRAP_INDEX:
        return x.counts ? x : unbounded();
    default:
        return unbounded();
    }
}

static FrInterval bounded(FrInterval x, FrInterval low, FrInterval high)
{
    FrInterval result = fr_narrow(x, low.low, most(low.low, high.high));
    result.counts |= low.counts;
    return result;
}

/* Every launch is within CUDA's limits. */
static FrInterval coordinate(int64_t which)
{
    static const int32_t bounds[][2] = {
        [FR_THREAD_X] = {0, 1023},         [FR_THREAD_Y] = {0, 1023},
        [FR_THREAD_Z] = {0, 63},           [FR_BLOCK_X] = {0, INT32_MAX - 1},
        [FR_BLOCK_Y] = {0, 65534},         [FR_BLOCK_Z] = {0, 65534},
        [FR_BLOCK_SIZE_X] = {1, 1024},     [FR_BLOCK_SIZE_Y] = {1, 1024},
        [FR_BLOCK_SIZE_Z] = {1, 64},       [FR_GRID_SIZE_X] = {1, INT32_MAX},
        [FR_GRID_SIZE_Y] = {1, 65535},     [FR_GRID_SIZE_Z] = {1, 65535},
        [FR_LANE] = {0, FR_WARP_SIZE - 1}, [FR_DYNAMIC_SHARED_BYTES] = {0, INT32_MAX},
    };
    return between(bounds[which][0], bounds[which][1]);
}

static FrInterval unwrapped(const FrFunc *fn, const FrInst *inst, const FrInterval *known)
{
    if (inst->op == FR_OP_CONST) {
        FrWide value = inst->type->is_signed ? (FrWide)inst->imm.i : (FrWide)(uint64_t)inst->imm.i;
        return between(value, value);
    }
    if (inst->op == FR_OP_COORDINATE)
        return coordinate(inst->imm.i);
    if (inst->nargs == 0 || !fr_is_integral(fr_type_of(fn, inst->args[0])))
        return unbounded();
    FrInterval x = known[inst->args[0]];
    if (inst->op == FR_OP_MUL && inst->args[0] == inst->args[1])
        return square(x);
    switch (inst->op) {
    case FR_OP_NEG:
        return between(-x.high, -x.low);
    case FR_OP_CONVERT:
    case FR_OP_BITCAST:
        return inst->type->kind == FR_BOOL ? comparison(FR_OP_NE, x, between(0, 0))
                                           : between(x.low, x.high);
    case FR_OP_MATH: /* on integers, a count of bits */
        return between(0, inst->type->bits);
    case FR_OP_BOUNDED:
        return bounded(x, known[inst->args[1]], known[inst->args[2]]);
    default:
        return fr_op_info[inst->op].nargs == 2 ? binary(inst->op, x, known[inst->args[1]])
                                               : unbounded();
    }
}

FrInterval fr_interval_of(const FrFunc *fn, const FrInst *inst, const FrInterval *known)
{
    FrInterval result = unwrapped(fn, inst, known), whole = fr_whole_interval(inst->type);
    if (inst->flags & FR_NO_WRAP) {
        result = fr_narrow(result, whole.low, whole.high);
    } else if (!fr_fits(result, inst->type)) {
        /* Narrow types and changes of sign wrap in earnest. */
        whole.counts |= result.counts && inst->type == fr_int64 && inst->nargs > 1;
        result = whole;
    }
    return inst->flags & FR_EXTENT ? fr_narrow(result, 0, FR_MAX_EXTENT) : result;
}
