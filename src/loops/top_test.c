/* A `while` loop tests at its bottom, so it is not plain. One that counts up in ones goes round
 * once for each number from its first to its bound, and at least once, which its header can test as
 * well. What is used after the loop is then carried to the header. */
#include "loops/counted.h"

/* The loop would then not be plain, whatever its test. */
static bool calls_or_makes_owner(const FrFunc *fn, FrBlockId id)
{
    FR_EACH (ref, fr_block(fn, id)->insts) {
        const FrInst *inst = fr_inst(fn, *ref);
        if (inst->type == fr_owner || inst->op == FR_OP_CALL || inst->op == FR_OP_CALL_C ||
            inst->op == FR_OP_SUSPEND || inst->op == FR_OP_TRY)
            return true;
    }
    return false;
}

/* Does it go on while its counter plus one is less than the bound, and end in no other way? */
static bool counts_at_bottom(const FrFunc *fn, const FrLoopNode *loop, FrCounter *counter)
{
    if (!fr_find_counter(fn, loop, counter) || !counter->tests_last || !counter->rises ||
        fr_inst(fn, counter->comparison)->op != FR_OP_LT)
        return false;
    const FrInst *next = fr_inst(fn, counter->moving);
    if (fr_inst(fn, counter->phi)->args[!fr_only_entry(fn, loop)] != counter->moving ||
        next->op != FR_OP_ADD || !fr_equals_int(fn, next->args[1], 1) ||
        !(next->flags & FR_NO_WRAP))
        return false;
    FR_EACH (id, loop->stretch)
        if ((*id != counter->test && fr_may_leave(fn, loop, *id)) ||
            (fr_is_in_loop(loop, *id) && calls_or_makes_owner(fn, *id)))
            return false;
    return true;
}

/* Is the value known, on the way to this block, to be less than some other? */
static bool is_below_another(const FrNests *n, FrRef value, FrBlockId id)
{
    int64_t known = 0;
    if (fr_is_int(n->fn, value, &known))
        return known < INT64_MAX;
    for (; id != 0; id = n->cfg.idom[id]) {
        FrBlockId above = n->cfg.idom[id];
        const FrInst *branch = fr_terminator(n->fn, above);
        if (branch->op != FR_OP_BRANCH || fr_block(n->fn, above)->succs[0] != id ||
            fr_block(n->fn, id)->preds.n != 1)
            continue;
        const FrInst *test = fr_inst(n->fn, branch->args[0]);
        if (test->op == FR_OP_LT && test->args[0] == value)
            return true;
    }
    return false;
}

/* The new bound must exceed the first count. That the step does not wrap may be due only to a
 * check, which a first count of INT64_MAX would have to reach and fail. */
static bool has_second_count(const FrNests *n, const FrLoopNode *loop, const FrCounter *counter)
{
    int entry = fr_only_entry(n->fn, loop);
    FR_EACH (id, loop->stretch)
        FR_EACH (ref, fr_block(n->fn, *id)->insts)
            if (fr_inst(n->fn, *ref)->op == FR_OP_CHECK && fr_is_in_loop(loop, *id))
                return is_below_another(n, fr_inst(n->fn, counter->phi)->args[entry], loop->header);
    return true;
}

/* A phi of the header that has what the value was in the iteration before. */
static FrRef carry(FrFunc *fn, const FrLoopNode *loop, uint32_t entry, FrRef value)
{
    for (uint32_t i = 0, count = fr_count_phis(fn, loop->header); i < count; i++)
        if (fr_inst(fn, fr_block(fn, loop->header)->insts.at[i])->args[!entry] == value)
            return fr_block(fn, loop->header)->insts.at[i];
    const FrType *type = fr_type_of(fn, value);
    FrRef phi = fr_add_phi(fn, loop->header, type);
    for (uint32_t i = 0; i < 2; i++)
        fr_add_operand(fn, phi, i == entry ? fr_zero(fn, type) : value);
    return phi;
}

static void carry_results(const FrNests *n, const FrCounted *loop, uint32_t entry)
{
    FR_EACH (id, n->cfg.order) {
        if (fr_is_in_loop(loop->node, *id))
            continue;
        FR_EACH (ref, fr_block(n->fn, *id)->insts) {
            const FrInst *inst = fr_inst(n->fn, *ref);
            for (FrRef *arg = inst->args; arg < inst->args + inst->nargs; arg++)
                if (fr_loop_defines(n, loop, *arg))
                    *arg = carry(n->fn, loop->node, entry, *arg);
        }
    }
}

/* The header ends after its phis, with a branch to the rest of it or out of the loop. A block of
 * deferred checks must stay right at the exit, where the loop's strips look for it. */
static void move_exit(FrBuilder *b, const FrLoopNode *loop, const FrCounter *counter, FrRef bound)
{
    FrFunc *fn = b->fn;
    FrBlockId exit = fr_block(fn, counter->test)->succs[1];
    if (fr_block(fn, exit)->preds.n > 1 || fr_count_phis(fn, exit) > 0)
        exit = fr_split_edge(fn, counter->test, exit);
    fr_reopen(b, counter->test);
    fr_remove_edge(fn, counter->test, exit);
    FR_EMIT(b, JUMP, fr_void);
    FrBlockId body = fr_split_block(fn, loop->header, fr_count_phis(fn, loop->header));
    b->block = loop->header;
    fr_branch(b, fr_binary(b, FR_OP_LT, counter->phi, bound), body, exit);
}

bool fr_test_at_top(const FrNests *n, const FrCounted *loop)
{
    FrFunc *fn = n->fn;
    FrCounter counter;
    if (!counts_at_bottom(fn, loop->node, &counter) || !has_second_count(n, loop->node, &counter))
        return false;
    uint32_t entry = (uint32_t)fr_only_entry(fn, loop->node);
    carry_results(n, loop, entry);

    FrBlockId header = loop->node->header;
    FrBuilder b = {.fn = fn, .span = loop->node->span};
    FrOpenBlock before = fr_open_edge(&b, fr_block(fn, header)->preds.at[entry], header);
    FrRef second = fr_binary_int(&b, FR_OP_ADD, fr_inst(fn, counter.phi)->args[entry], 1);
    FrRef bound = fr_binary(&b, FR_OP_MAX, counter.bound, second);
    fr_close_block(fn, &before, b.block);
    move_exit(&b, loop->node, &counter, bound);
    return true;
}
