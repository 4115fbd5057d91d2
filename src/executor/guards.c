/* `if i < n` at the top of a loop over threads becomes the loop's bound. That spares the masks,
 * and the threads that would do nothing. */
#include "executor/emit.h"
#include "opt/rewrite.h"

enum { MAX_DEPTH = 12, MAX_ROW = 1024 };

typedef struct {
    FrBuilder *b;
    FrThreadRange *range;
} Narrower;

/* at_zero + slope * x. Without `at_zero`, the value is not of that form. */
typedef struct {
    FrRef at_zero;
    int slope;
} Line;

static Line line_of(const Narrower *n, FrRef ref, int depth)
{
    FrFunc *fn = n->b->fn;
    const FrInst *inst = fr_inst(fn, ref);
    if (ref == n->range->x)
        return (Line){fr_i64(n->b, 0), 1};
    if (ref < n->range->x || inst->op == FR_OP_CONST)
        return (Line){ref, 0};
    FrRef args[3];
    int slopes[3] = {0};
    if (depth == MAX_DEPTH || inst->nargs > FR_COUNT(args) || !fr_is_harmless(fn, inst))
        return (Line){0};
    for (uint32_t i = 0; i < inst->nargs; i++) {
        Line operand = line_of(n, inst->args[i], depth + 1);
        if (!operand.at_zero)
            return operand;
        args[i] = operand.at_zero;
        slopes[i] = operand.slope;
    }
    bool is_linear = inst->flags & FR_NO_WRAP && (inst->op == FR_OP_ADD || inst->op == FR_OP_SUB);
    if (!is_linear && (slopes[0] || slopes[1] || slopes[2]))
        return (Line){0};
    FrInst copy = *inst;
    copy.args = args;
    copy.flags &= ~FR_NO_WRAP;
    return (Line){fr_emit(n->b, copy), slopes[0] + (inst->op == FR_OP_SUB ? -1 : 1) * slopes[1]};
}

/* How many x >= 0 have low + x < high, or <= if `is_inclusive`. It stops counting past a row. */
static FrRef count_below(FrBuilder *b, FrRef low, FrRef high, bool is_inclusive)
{
    FrRef gap = fr_convert(b, fr_binary(b, FR_OP_SUB, high, low), fr_uint64);
    FrRef count = fr_convert(b, fr_binary_int(b, FR_OP_MIN, gap, MAX_ROW), fr_int64);
    count = fr_binary_int(b, FR_OP_ADD, count, is_inclusive);
    return fr_select(b, fr_binary(b, FR_OP_LE, low, high), count, fr_i64(b, 0));
}

static void require_below(const Narrower *n, Line low, Line high, bool is_inclusive)
{
    FrBuilder *b = n->b;
    FrThreadRange *range = n->range;
    if (low.slope > high.slope)
        range->stop = fr_binary(b, FR_OP_MIN, range->stop,
                                count_below(b, low.at_zero, high.at_zero, is_inclusive));
    else
        range->start = fr_binary(b, FR_OP_MAX, range->start,
                                 count_below(b, high.at_zero, low.at_zero, !is_inclusive));
}

/* An int32 counts as the int64 that it was narrowed from, or is widened to. */
static Line compared(const Narrower *n, FrRef ref)
{
    const FrInst *inst = fr_inst(n->b->fn, ref);
    if (inst->op == FR_OP_CONVERT && inst->flags & FR_NO_WRAP && inst->args[0] == n->range->x)
        ref = n->range->x;
    Line line = line_of(n, ref, 0);
    return (Line){line.at_zero ? fr_convert(n->b, line.at_zero, fr_int64) : 0, line.slope};
}

static bool narrow_by_comparison(const Narrower *n, const FrInst *test, bool holds)
{
    const FrType *type = fr_type_of(n->b->fn, test->args[0]);
    if (type->kind != FR_INT || !type->is_signed)
        return false;
    Line left = compared(n, test->args[0]), right = compared(n, test->args[1]);
    int slope = left.slope - right.slope;
    if (!left.at_zero || !right.at_zero || (slope != 1 && slope != -1))
        return false;
    if (test->op == FR_OP_LT || test->op == FR_OP_LE) {
        require_below(n, holds ? left : right, holds ? right : left,
                      (test->op == FR_OP_LE) == holds);
        return true;
    }
    if ((test->op == FR_OP_EQ) != holds)
        return false;
    require_below(n, left, right, true);
    require_below(n, right, left, true);
    return true;
}

/* Says whether the condition is as wanted for every x that is left. */
static bool narrow_by(const Narrower *n, FrRef condition, bool holds, int depth)
{
    FrBuilder *b = n->b;
    const FrInst *inst = fr_inst(b->fn, condition);
    Line whole = line_of(n, condition, 0);
    if (whole.at_zero) {
        FrRef stop = n->range->stop, none = fr_i64(b, 0);
        n->range->stop = fr_select(b, whole.at_zero, holds ? stop : none, holds ? none : stop);
        return true;
    }
    switch (depth < MAX_DEPTH ? inst->op : FR_OP_COUNT) {
    case FR_OP_EQ:
    case FR_OP_NE:
    case FR_OP_LT:
    case FR_OP_LE:
        return narrow_by_comparison(n, inst, holds);
    case FR_OP_XOR:
        return fr_equals_int(b->fn, inst->args[1], 1) &&
               narrow_by(n, inst->args[0], !holds, depth + 1);
    case FR_OP_AND:
    case FR_OP_OR: {
        if ((inst->op == FR_OP_AND) != holds)
            return false;
        bool has_first = narrow_by(n, inst->args[0], holds, depth + 1);
        return narrow_by(n, inst->args[1], holds, depth + 1) && has_first;
    }
    default:
        return false;
    }
}

static bool has_effects(const FrFunc *fn, const FrBlock *block)
{
    FR_EACH (ref, block->insts)
        if (fr_op_info[fr_inst(fn, *ref)->op].effects & (FR_WRITES | FR_RAISES))
            return true;
    return false;
}

/* Blocks are numbered in the order of the code, so a jump to a lower one is a loop's. */
static bool does_nothing(const FrFunc *fn, FrBlockId id, const FrThreadRange *range)
{
    FrBlockId latch = range->latch;
    while (id != latch) {
        const FrBlock *block = fr_block(fn, id);
        if (block->nsuccs != 1 || has_effects(fn, block) || fr_is_listed(&range->survivors, id) ||
            (block->succs[0] <= id && block->succs[0] != latch))
            return false;
        id = block->succs[0];
    }
    return true;
}

void fr_narrow_to_guards(FrBuilder *before, FrThreadRange *range)
{
    FrFunc *fn = before->fn;
    Narrower n = {before, range};
    for (FrBlockId id = range->body; id != range->latch;) {
        const FrBlock *block = fr_block(fn, id);
        if (block->preds.n > 1 || block->nsuccs == 0 || has_effects(fn, block))
            return;
        if (block->nsuccs == 1) {
            id = block->succs[0];
            continue;
        }
        bool holds = does_nothing(fn, block->succs[1], range);
        if (!holds && !does_nothing(fn, block->succs[0], range))
            return;
        FrRef *condition = &fr_terminator(fn, id)->args[0];
        if (narrow_by(&n, *condition, holds, 0))
            *condition = fr_int(fn, fr_bool, holds);
        id = block->succs[!holds];
    }
}
