/* `abs(z) < 2` and `hypot(x, y) <= r` compare squares instead. Only where those are too close to
 * tell, or are NaN or out of range, is the length itself worked out. So the answer is the same. */
#include "loops/passes.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/trips.h"
#include "opt/uses.h"

#include <float.h>

/* Relative to the limit's square: more than all the roundings, and the routine's error. */
enum { MARGIN_IN_EPSILONS = 16 };

/* The comparison that is the only use of a length, or 0. */
static FrRef only_comparison(const FrFunc *fn, const FrRefs *users, FrRef ref)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op != FR_OP_MATH || inst->imm.i != FR_MATH_HYPOT || users[ref].n != 1)
        return 0;
    const FrInst *test = fr_inst(fn, users[ref].at[0]);
    return (test->op == FR_OP_LT || test->op == FR_OP_LE) && test->block == inst->block &&
                   test->args[0] != test->args[1]
               ? users[ref].at[0]
               : 0;
}

static FrRef magnitude(FrBuilder *b, FrRef x)
{
    return FR_EMIT(b, MATH, fr_type_of(b->fn, x), .imm.i = FR_MATH_FABS, FR_ARGS(x));
}

/* The least normal number covers what underflow loses. */
static FrRef margin_of(FrBuilder *b, FrRef square)
{
    const FrType *type = fr_type_of(b->fn, square);
    double epsilon = type->bits == 32 ? FLT_EPSILON : DBL_EPSILON;
    FrRef part = fr_binary(b, FR_OP_MUL, magnitude(b, square),
                           fr_float(b->fn, type, MARGIN_IN_EPSILONS * epsilon));
    return fr_binary(b, FR_OP_ADD, part,
                     fr_float(b->fn, type, type->bits == 32 ? FLT_MIN : DBL_MIN));
}

/* Gives what replaces the comparison at that position. */
static FrRef compare_squares(FrFunc *fn, FrBlockId id, uint32_t position, FrRef length)
{
    FrInst test = *fr_inst(fn, fr_block(fn, id)->insts.at[position]);
    const FrRef *sides = fr_inst(fn, length)->args;
    bool is_first = test.args[0] == length;
    FrRef limit = test.args[is_first];
    FrBlockId after = fr_split_block(fn, id, position), close = fr_new_block(fn);
    FrBuilder b = {.fn = fn, .block = id, .span = test.span};
    FrRef across = fr_binary(&b, FR_OP_MUL, sides[0], sides[0]);
    FrRef sum = fr_binary(&b, FR_OP_ADD, across, fr_binary(&b, FR_OP_MUL, sides[1], sides[1]));
    FrRef square = fr_binary(&b, FR_OP_MUL, limit, magnitude(&b, limit));
    FrRef margin = margin_of(&b, square);
    FrRef is_less = fr_binary(&b, FR_OP_LT, sum, fr_binary(&b, FR_OP_SUB, square, margin));
    FrRef is_more = fr_binary(&b, FR_OP_LT, fr_binary(&b, FR_OP_ADD, square, margin), sum);
    FrRef is_clear = fr_binary(&b, FR_OP_OR, is_less, is_more);
    fr_inst(fn, fr_branch(&b, is_clear, after, close))->flags |= FR_LIKELY;

    b.block = close;
    FrRef exact = fr_emit(&b, *fr_inst(fn, length));
    FrRef answer = fr_binary(&b, test.op, is_first ? exact : limit, is_first ? limit : exact);
    fr_end_if(&b, after);
    return fr_merge(&b, is_first ? is_less : is_more, answer);
}

static bool has_length(const FrFunc *fn)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_inst(fn, *ref)->op == FR_OP_MATH && fr_inst(fn, *ref)->imm.i == FR_MATH_HYPOT)
                return true;
    return false;
}

/* A loop that counts to its end may be vectorised, routine and all. */
static bool stays_scalar(const FrFunc *fn, const FrLoopNode *loop)
{
    FrCounter counter;
    if (!fr_find_counter(fn, loop, &counter))
        return true;
    FR_EACH (id, loop->stretch)
        if (*id != counter.test && fr_is_in_loop(loop, *id) && fr_may_leave(fn, loop, *id))
            return true;
    return false;
}

void fr_compare_squares(FrFunc *fn, FrArena *scratch)
{
    if (!has_length(fn))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    const FrRefs *users = fr_find_users(fn, scratch);
    /* All are chosen first, since the analyses do not know the new blocks. */
    FrRef *length_in = FR_NEW(scratch, FrRef, fn->insts.n);
    FR_EACH (id, cfg.order) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            FrRef test = tree.innermost[*id] ? only_comparison(fn, users, *ref) : 0;
            if (test && stays_scalar(fn, tree.innermost[*id]))
                length_in[test] = *ref;
        }
    }
    FrReplacements tests = fr_new_replacements(fn, scratch);
    FR_EACH (id, cfg.order) {
        for (uint32_t at = fr_block(fn, *id)->insts.n; at-- > 0;) {
            FrRef ref = fr_block(fn, *id)->insts.at[at];
            if (length_in[ref])
                tests.by[ref] = compare_squares(fn, *id, at, length_in[ref]);
        }
    }
    fr_apply_replacements(&tests);
    fr_remove_dead(fn, scratch);
}
