/* Periodic boundaries and ring buffers take (i + 1) % n of a number that is nearly always in range,
 * and modular sums of one that is at most n away. A test is several times quicker than dividing.
 *
 * If x, x + n or x - n is in [0, n), it is the remainder. Any other case, as where n is negative,
 * divides as before. A sum that is the same throughout its loop is left whole: the remainder can be
 * hoisted, or else the loop tries many divisors, and most are far smaller.
 */
#include "loops/passes.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

enum { MOST_DEPTH = 6, MOST_UNROLLED_TRIPS = 8 };

static bool varies(const FrFunc *fn, const FrLoopNode *loop, FrRef ref, unsigned depth)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (!fr_is_made_in(fn, loop, ref))
        return false;
    if (inst->op == FR_OP_PHI || inst->op == FR_OP_CALL_C)
        return true;
    for (uint32_t i = 0; i < inst->nargs && depth < MOST_DEPTH; i++)
        if (varies(fn, loop, inst->args[i], depth + 1))
            return true;
    return false;
}

static bool is_op(const FrFunc *fn, FrRef ref, FrOp op)
{
    return fr_inst(fn, ref)->op == op;
}

static bool is_likely_near(const FrFunc *fn, const FrInst *inst)
{
    if ((inst->op != FR_OP_FLOOR_MOD && inst->op != FR_OP_REM) || inst->type != fr_int64 ||
        is_op(fn, inst->args[1], FR_OP_CONST))
        return false;
    const FrInst *sum = fr_inst(fn, inst->args[0]);
    return (sum->op == FR_OP_ADD || sum->op == FR_OP_SUB) && !is_op(fn, sum->args[0], FR_OP_MUL) &&
           !is_op(fn, sum->args[1], FR_OP_MUL);
}

/* A sum of two variables may be out of range too often for a branch. */
static FrRef guess(FrBuilder *b, FrRef x, FrRef n)
{
    const FrInst *sum = fr_inst(b->fn, x);
    if (is_op(b->fn, sum->args[1], FR_OP_CONST) && !fr_has_operand(fr_inst(b->fn, sum->args[0]), n))
        return x;
    FrRef raised = fr_select(b, fr_binary_int(b, FR_OP_LT, x, 0), fr_binary(b, FR_OP_ADD, x, n), x);
    return FR_EMIT(b, SELECT, fr_int64, .flags = FR_BRANCHLESS,
                   FR_ARGS(fr_binary(b, FR_OP_LT, x, n), raised, fr_binary(b, FR_OP_SUB, x, n)));
}

/* Gives what replaces the instruction at that position. */
static FrRef test_first(FrFunc *fn, FrBlockId id, uint32_t position)
{
    FrInst whole = *fr_inst(fn, fr_block(fn, id)->insts.at[position]);
    FrBlockId after = fr_split_block(fn, id, position), far = fr_new_block(fn);
    FrBuilder b = {.fn = fn, .block = id, .span = whole.span};
    FrRef near = guess(&b, whole.args[0], whole.args[1]);
    FrRef limit = fr_convert(&b, fr_binary_int(&b, FR_OP_MAX, whole.args[1], 0), fr_uint64);
    FrRef is_right = fr_binary(&b, FR_OP_LT, fr_convert(&b, near, fr_uint64), limit);
    fr_inst(fn, fr_branch(&b, is_right, after, far))->flags |= FR_LIKELY;
    b.block = far;
    FrRef divided = fr_emit(&b, whole);
    fr_jump(&b, after);
    b.block = after;
    return fr_merge(&b, near, divided);
}

/* Once it is unrolled, its copies share their divisions. */
static bool is_short(const FrFunc *fn, const FrLoopNode *loop)
{
    FrCounter counter;
    return fr_find_counter(fn, loop, &counter) &&
           fr_most_trips(fn, loop, &counter) <= MOST_UNROLLED_TRIPS;
}

static bool has_candidate(const FrFunc *fn)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (is_likely_near(fn, fr_inst(fn, *ref)))
                return true;
    return false;
}

void fr_guess_remainders(FrFunc *fn, FrArena *scratch)
{
    if (!has_candidate(fn))
        return;
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    /* All are chosen first, since the analyses do not know the new blocks. */
    bool *is_chosen = FR_NEW(scratch, bool, fn->insts.n);
    FR_EACH (id, cfg.order)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            is_chosen[*ref] = tree.innermost[*id] && is_likely_near(fn, fr_inst(fn, *ref)) &&
                              varies(fn, tree.innermost[*id], fr_inst(fn, *ref)->args[0], 0) &&
                              !is_short(fn, tree.innermost[*id]);
    FrReplacements guessed = fr_new_replacements(fn, scratch);
    FR_EACH (id, cfg.order) {
        for (uint32_t at = fr_block(fn, *id)->insts.n; at-- > 0;) {
            FrRef ref = fr_block(fn, *id)->insts.at[at];
            if (is_chosen[ref])
                guessed.by[ref] = test_first(fn, *id, at);
        }
    }
    fr_apply_replacements(&guessed);
}
