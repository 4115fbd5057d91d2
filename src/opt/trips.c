#include "opt/trips.h"

#include "opt/rewrite.h"

enum { MAX_DEPTH = 6, MOST_PLAIN_TRIPS = 1 << 24, MOST_HOISTED = 64 };

static bool is_invariant(const FrFunc *fn, const FrLoopNode *loop, FrRef ref)
{
    return !fr_is_made_in(fn, loop, ref);
}

static bool can_hoist(const FrFunc *fn, const FrLoopNode *loop, FrRef ref, int *steps_left)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (is_invariant(fn, loop, ref))
        return true;
    if (--*steps_left < 0 || !fr_is_harmless(fn, inst))
        return false;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!can_hoist(fn, loop, inst->args[i], steps_left))
            return false;
    return true;
}

bool fr_can_hoist(const FrFunc *fn, const FrLoopNode *loop, FrRef ref)
{
    return can_hoist(fn, loop, ref, &(int){MOST_HOISTED});
}

int fr_only_entry(const FrFunc *fn, const FrLoopNode *loop)
{
    const FrBlockIds *preds = &fr_block(fn, loop->header)->preds;
    int entry = -1, count = 0;
    for (uint32_t i = 0; i < preds->n; i++) {
        if (!fr_is_in_loop(loop, preds->at[i])) {
            entry = (int)i;
            count++;
        }
    }
    return count == 1 ? entry : -1;
}

/* 1 or -1 if `next` is the phi moved by a constant, and otherwise 0. */
static int direction_of_step(const FrFunc *fn, FrRef phi, FrRef next)
{
    const FrInst *inst = fr_inst(fn, next);
    int64_t step = 0;
    if ((inst->op != FR_OP_ADD && inst->op != FR_OP_SUB) || inst->args[0] != phi ||
        !fr_is_int(fn, inst->args[1], &step) || step == 0)
        return 0;
    return (step > 0) == (inst->op == FR_OP_ADD) ? 1 : -1;
}

/* The same for a phi of the header, over all its back edges. */
static int direction_of(const FrFunc *fn, const FrLoopNode *loop, FrRef ref)
{
    const FrInst *phi = fr_inst(fn, ref);
    if (phi->op != FR_OP_PHI || phi->block != loop->header || phi->type->bits != 64)
        return 0;
    int direction = 0;
    for (uint32_t i = 0; i < phi->nargs; i++) {
        if (!fr_is_in_loop(loop, fr_block(fn, loop->header)->preds.at[i]))
            continue;
        int own = direction_of_step(fn, ref, phi->args[i]);
        if (own == 0 || own == -direction)
            return 0;
        direction = own;
    }
    return direction;
}

/* Sets counter->phi, and gives the direction in which `moving` goes, or 0. */
static int follow(const FrFunc *fn, const FrLoopNode *loop, FrCounter *counter)
{
    const FrInst *inst = fr_inst(fn, counter->moving);
    counter->phi = counter->moving;
    if (inst->op != FR_OP_ADD && inst->op != FR_OP_SUB)
        return direction_of(fn, loop, counter->phi);
    bool is_second = is_invariant(fn, loop, inst->args[0]);
    if (!is_second && !is_invariant(fn, loop, inst->args[1]))
        return 0;
    counter->phi = inst->args[is_second];
    return direction_of(fn, loop, counter->phi) * (is_second && inst->op == FR_OP_SUB ? -1 : 1);
}

static bool counts_at(const FrFunc *fn, const FrLoopNode *loop, FrBlockId id, FrCounter *counter)
{
    const FrInst *branch = fr_terminator(fn, id);
    if (branch->op != FR_OP_BRANCH || fr_is_in_loop(loop, fr_block(fn, id)->succs[1]))
        return false;
    const FrInst *comparison = fr_inst(fn, branch->args[0]);
    if ((comparison->op != FR_OP_LT && comparison->op != FR_OP_LE) ||
        fr_type_of(fn, comparison->args[0]) != fr_int64)
        return false;
    bool rises = is_invariant(fn, loop, comparison->args[1]);
    *counter = (FrCounter){.test = id, .comparison = branch->args[0], .rises = rises};
    counter->moving = comparison->args[!rises];
    counter->bound = comparison->args[rises];
    return is_invariant(fn, loop, counter->bound) && follow(fn, loop, counter) == (rises ? 1 : -1);
}

static bool has_effects(const FrFunc *fn, FrBlockId id)
{
    FR_EACH (ref, fr_block(fn, id)->insts)
        if (fr_effects(fn, fr_inst(fn, *ref)) & (FR_WRITES | FR_RAISES))
            return true;
    return false;
}

bool fr_find_counter(const FrFunc *fn, const FrLoopNode *loop, FrCounter *counter)
{
    const FrBlockIds *preds = &fr_block(fn, loop->header)->preds;
    int entry = fr_only_entry(fn, loop);
    if (entry < 0)
        return false;
    const FrBlock *latch = fr_block(fn, preds->at[entry == 0]);
    bool only_jumps = latch->insts.n == 1 && latch->preds.n == 1 && latch->nsuccs == 1;
    if (preds->n == 2 && only_jumps && counts_at(fn, loop, latch->preds.at[0], counter)) {
        counter->tests_last = true;
        return true;
    }
    return !has_effects(fn, loop->header) && counts_at(fn, loop, loop->header, counter);
}

static FrRef first_value(const FrFunc *fn, const FrLoopNode *loop, const FrCounter *counter)
{
    return fr_inst(fn, counter->phi)->args[fr_only_entry(fn, loop)];
}

/* What `moving` adds to the phi or takes it from; 0 if it is the phi. */
static FrRef offset_of(const FrFunc *fn, const FrCounter *counter)
{
    const FrRef *args = fr_inst(fn, counter->moving)->args;
    return counter->moving == counter->phi ? 0 : args[args[0] == counter->phi];
}

int64_t fr_most_trips(const FrFunc *fn, const FrLoopNode *loop, const FrCounter *counter)
{
    FrRef ends[] = {first_value(fn, loop, counter), counter->bound, offset_of(fn, counter)};
    int64_t total = 1;
    for (size_t i = 0; i < FR_COUNT(ends) && ends[i]; i++) {
        int64_t value = 0;
        if (!fr_is_int(fn, ends[i], &value) || value > INT32_MAX || value < INT32_MIN)
            return INT64_MAX;
        total += value < 0 ? -value : value;
    }
    return total;
}

/* Is it within a few extents of zero? */
static bool is_modest(const FrFunc *fn, FrRef ref, unsigned depth)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op == FR_OP_CONST)
        return -MOST_PLAIN_TRIPS <= inst->imm.i && inst->imm.i <= MOST_PLAIN_TRIPS;
    if (inst->flags & FR_EXTENT)
        return true;
    bool combines = inst->op == FR_OP_ADD || inst->op == FR_OP_SUB || inst->op == FR_OP_MIN ||
                    inst->op == FR_OP_MAX;
    return combines && depth < MAX_DEPTH && is_modest(fn, inst->args[0], depth + 1) &&
           is_modest(fn, inst->args[1], depth + 1);
}

/* Is the index or the address another one in each iteration? */
static bool advances(const FrFunc *fn, const FrLoopNode *loop, FrRef ref, unsigned depth)
{
    const FrInst *inst = fr_inst(fn, ref);
    if (depth > MAX_DEPTH || is_invariant(fn, loop, ref))
        return false;
    switch (inst->op) {
    case FR_OP_WRAP_INDEX:
        return advances(fn, loop, inst->args[0], depth + 1);
    case FR_OP_CONVERT:
        return inst->type->kind == FR_INT && inst->type->bits >= 32 &&
               advances(fn, loop, inst->args[0], depth + 1);
    case FR_OP_OFFSET:
        return advances(fn, loop, inst->args[0], depth + 1) ||
               advances(fn, loop, inst->args[1], depth + 1);
    case FR_OP_MUL: /* any other factor may be 0 */
        return fr_inst(fn, inst->args[1])->op == FR_OP_CONST &&
               !fr_equals_int(fn, inst->args[1], 0) && advances(fn, loop, inst->args[0], depth + 1);
    case FR_OP_ADD:
    case FR_OP_SUB: {
        bool is_second = fr_can_hoist(fn, loop, inst->args[0]);
        return fr_can_hoist(fn, loop, inst->args[!is_second]) &&
               advances(fn, loop, inst->args[is_second], depth + 1);
    }
    default:
        return direction_of(fn, loop, ref) != 0;
    }
}

FrBlockId fr_above_latches(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop)
{
    FrBlockId common = FR_NO_BLOCK;
    FR_EACH (pred, fr_block(fn, loop->header)->preds) {
        if (!fr_is_in_loop(loop, *pred))
            continue;
        common = common == FR_NO_BLOCK ? *pred : common;
        while (!fr_dominates(cfg, common, *pred))
            common = cfg->idom[common];
    }
    return common;
}

bool fr_is_bounded_by_memory(const FrFunc *fn, const FrCfg *cfg, const FrLoopNode *loop,
                             const FrCounter *counter)
{
    if (counter && is_modest(fn, first_value(fn, loop, counter), 0) &&
        is_modest(fn, counter->bound, 0) &&
        (!offset_of(fn, counter) || is_modest(fn, offset_of(fn, counter), 0)))
        return true;
    for (FrBlockId id = fr_above_latches(fn, cfg, loop); fr_is_in_loop(loop, id);
         id = cfg->idom[id]) {
        FR_EACH (ref, fr_block(fn, id)->insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            bool accesses = inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE;
            if (accesses && advances(fn, loop, inst->args[1], 0))
                return true;
        }
    }
    return false;
}
