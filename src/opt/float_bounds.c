/* These show that int(x) needs no check, or no more than 32 bits, as is usual for pixels.
 *
 * Each operation has its extremes at its operands' bounds. They are then moved apart by far more
 * than rounding, fast-math or a device's arithmetic could add, but never across zero by an
 * operation that cannot give a negative number. */
#include "opt/float_bounds.h"

#include <float.h>
#include <math.h>

#define MARGIN 0x1p-12

static FrFloatBounds between(double low, double high)
{
    return (FrFloatBounds){low > -FLT_MAX && high < FLT_MAX, low, high};
}

static FrFloatBounds hull(FrFloatBounds x, FrFloatBounds y)
{
    return (FrFloatBounds){x.are_known && y.are_known, fmin(x.low, y.low), fmax(x.high, y.high)};
}

static double magnitude(FrFloatBounds x)
{
    return fmax(-x.low, x.high);
}

/* `scale` is the largest number involved. */
static FrFloatBounds around(double low, double high, double scale)
{
    double margin = scale * MARGIN + FLT_MIN;
    return between(low - margin, high + margin);
}

static FrFloatBounds near(double low, double high)
{
    FrFloatBounds x = around(low, high, fmax(-low, high));
    x.low = low < 0 ? x.low : fmax(x.low, 0);
    return x;
}

static FrFloatBounds sum(FrFloatBounds x, double low, double high)
{
    if (x.low >= 0 && low >= 0)
        return near(x.low + low, x.high + high);
    return around(x.low + low, x.high + high, magnitude(x) + fmax(-low, high));
}

static FrFloatBounds product(FrFloatBounds x, double low, double high)
{
    return near(fmin(fmin(x.low * low, x.low * high), fmin(x.high * low, x.high * high)),
                fmax(fmax(x.low * low, x.low * high), fmax(x.high * low, x.high * high)));
}

static FrFloatBounds of_math(FrMath math, FrFloatBounds x)
{
    switch (math) {
    case FR_MATH_SQRT:
        return x.low >= 0 ? near(sqrt(x.low), sqrt(x.high)) : (FrFloatBounds){0};
    case FR_MATH_FABS:
        return between(0, magnitude(x));
    case FR_MATH_FLOOR:
    case FR_MATH_CEIL:
    case FR_MATH_TRUNC:
    case FR_MATH_RINT:
        return between(floor(x.low), ceil(x.high));
    default:
        return (FrFloatBounds){0};
    }
}

static FrFloatBounds of_binary(const FrInst *inst, FrFloatBounds x, FrFloatBounds y)
{
    switch (inst->op) {
    case FR_OP_ADD:
        return sum(x, y.low, y.high);
    case FR_OP_SUB:
        return sum(x, -y.high, -y.low);
    case FR_OP_MUL:
        return inst->args[0] == inst->args[1] ? near(0, magnitude(x) * magnitude(x))
                                              : product(x, y.low, y.high);
    case FR_OP_DIV:
        return y.low >= FLT_MIN ? product(x, 1 / y.high, 1 / y.low) : (FrFloatBounds){0};
    default:
        return (FrFloatBounds){0};
    }
}

static FrFloatBounds of_floats(const FrInst *inst, const FrFloatBounds *floats)
{
    FrFloatBounds x = floats[inst->args[0]];
    if (!x.are_known)
        return x;
    switch (inst->op) {
    case FR_OP_CONVERT:
        return near(x.low, x.high);
    case FR_OP_NEG:
        return between(-x.high, -x.low);
    case FR_OP_MATH:
        return of_math((FrMath)inst->imm.i, x);
    default:
        return inst->nargs == 2 && floats[inst->args[1]].are_known
                   ? of_binary(inst, x, floats[inst->args[1]])
                   : (FrFloatBounds){0};
    }
}

FrFloatBounds fr_float_bounds_of(const FrFunc *fn, const FrInst *inst, const FrFloatBounds *floats,
                                 const FrInterval *integers)
{
    if (inst->op == FR_OP_CONST)
        return (FrFloatBounds){fabs(inst->imm.f) < FLT_MAX, inst->imm.f, inst->imm.f};
    if (inst->op == FR_OP_PHI || inst->nargs == 0)
        return (FrFloatBounds){0};
    if (inst->op == FR_OP_SELECT)
        return hull(floats[inst->args[1]], floats[inst->args[2]]);
    if (inst->op == FR_OP_CONVERT && fr_is_integral(fr_type_of(fn, inst->args[0])))
        return near((double)integers[inst->args[0]].low, (double)integers[inst->args[0]].high);
    return of_floats(inst, floats);
}

bool fr_truncate_bounds(FrFloatBounds x, const FrType *type, FrInterval *interval)
{
    if (!x.are_known || magnitude(x) >= 0x1p63)
        return false;
    *interval = (FrInterval){(int64_t)x.low, (int64_t)x.high, x.low > -1};
    return fr_fits(*interval, type);
}
