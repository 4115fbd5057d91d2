/* How each value of a region differs between lanes, and where lanes part ways.
 *
 * Some shapes are guesses that the batch checks as it runs: that a linear index is not negative,
 * that it is on one side of a uniform bound in all lanes, and that it does not overflow. */
#include "loops/batch.h"

enum { MOST_DEPTH = 5, MOST_STEP = 1 << 30 };

static const FrShape uniform = {FR_UNIFORM, 0}, varying = {FR_VARYING, 0};

bool fr_has_left_loop(const FrBatch *batch, FrRef ref, FrBlockId user)
{
    FrBlockId home = fr_inst(batch->fn, ref)->block;
    if (!fr_is_in_region(batch, ref))
        return false;
    const FrLoopNode *loop = batch->all->tree.innermost[home];
    return fr_is_masked(batch, loop->header) && !fr_is_in_loop(loop, user);
}

FrShape fr_shape_at(const FrBatch *batch, FrRef ref, FrBlockId user)
{
    if (fr_is_outside_loop(batch, ref))
        return uniform;
    return fr_has_left_loop(batch, ref, user) ? varying : batch->all->shapes[ref];
}

static bool is_fixed(const FrBatch *batch, FrRef ref, unsigned depth)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    if (!fr_is_in_region(batch, ref))
        return true;
    bool is_so = inst->op != FR_OP_PHI && depth < MOST_DEPTH;
    for (uint32_t i = 0; i < inst->nargs && is_so; i++)
        is_so = is_fixed(batch, inst->args[i], depth + 1);
    return is_so;
}

bool fr_is_loaded_once(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    return inst->op == FR_OP_LOAD && fr_is_masked(batch, inst->block) &&
           batch->all->tree.innermost[inst->block] != batch->loop &&
           batch->all->shapes[ref].spread == FR_VARYING && is_fixed(batch, inst->args[1], 0);
}

static bool are_same(FrShape x, FrShape y)
{
    return x.spread == y.spread && x.step == y.step;
}

static bool has_known_step(FrShape shape)
{
    return shape.spread == FR_LINEAR && shape.step;
}

static FrShape join(FrShape x, FrShape y)
{
    if (x.spread == FR_UNSHAPED || y.spread == FR_UNSHAPED)
        return x.spread == FR_UNSHAPED ? y : x;
    return are_same(x, y) ? x : varying;
}

/* For shapes that do not vary. */
static FrShape add(FrShape x, FrShape y, int64_t sign)
{
    if ((x.spread == FR_LINEAR && !x.step) || (y.spread == FR_LINEAR && !y.step))
        return (FrShape){FR_LINEAR, 0};
    int64_t step = x.step + sign * y.step;
    if (step == 0)
        return uniform;
    return (FrShape){FR_LINEAR, step > MOST_STEP || step < -MOST_STEP ? 0 : step};
}

static FrShape scale(const FrFunc *fn, FrShape x, FrRef factor)
{
    int64_t known = 0;
    if (x.spread == FR_UNIFORM)
        return x;
    if (!x.step || !fr_is_int(fn, factor, &known) || known > MOST_STEP || known < -MOST_STEP)
        return (FrShape){FR_LINEAR, 0};
    return add(uniform, (FrShape){FR_LINEAR, x.step}, known);
}

static bool ends_a_loop(const FrBatch *batch, FrRef condition)
{
    FR_EACH (id, batch->blocks)
        if (fr_may_leave(batch->fn, batch->all->tree.innermost[*id], *id) &&
            fr_terminator(batch->fn, *id)->args[0] == condition)
            return true;
    return false;
}

/* Some operand is linear, and none varies. */
static FrShape of_linear(const FrBatch *batch, FrRef ref, const FrShape *x)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    bool move_together = has_known_step(x[0]) && are_same(x[0], x[1]);
    bool has_bound = (has_known_step(x[0]) && x[1].spread == FR_UNIFORM) ||
                     (has_known_step(x[1]) && x[0].spread == FR_UNIFORM);
    bool second_moves = x[0].spread == FR_UNIFORM;
    if (inst->nargs == 0 || fr_type_of(batch->fn, inst->args[inst->nargs - 1]) != fr_int64)
        return varying;
    switch (inst->op) {
    case FR_OP_ADD:
    case FR_OP_SUB:
        return add(x[0], x[1], inst->op == FR_OP_ADD ? 1 : -1);
    case FR_OP_MUL:
        return x[!second_moves].spread == FR_UNIFORM
                   ? scale(batch->fn, x[second_moves], inst->args[!second_moves])
                   : varying;
    case FR_OP_OFFSET:
        return x[2].spread == FR_UNIFORM ? add(x[0], scale(batch->fn, x[1], inst->args[2]), 1)
                                         : varying;
    case FR_OP_WRAP_INDEX:
        return x[1].spread == FR_UNIFORM ? x[0] : varying;
    case FR_OP_MIN:
    case FR_OP_MAX:
        return move_together || has_bound ? x[second_moves] : varying;
    case FR_OP_EQ:
    case FR_OP_NE:
        return move_together ? uniform : varying;
    case FR_OP_LT:
    case FR_OP_LE:
        return move_together || (has_bound && !ends_a_loop(batch, ref)) ? uniform : varying;
    default:
        return varying;
    }
}

static bool leaves_under_mask(const FrBatch *batch, FrBlockId id)
{
    return fr_is_masked(batch, id) || batch->parts[fr_place_of(batch, id)].join;
}

/* Masks choose among what comes round a loop, and among what comes from elsewhere. */
static FrShape of_phi(const FrBatch *batch, const FrInst *phi)
{
    const FrBlockIds *preds = &fr_block(batch->fn, phi->block)->preds;
    FrShape shape = {FR_UNSHAPED, 0};
    FrRef chosen[2] = {0, 0};
    for (uint32_t i = 0; i < phi->nargs; i++) {
        shape = join(shape, fr_shape_at(batch, phi->args[i], phi->block));
        if (!leaves_under_mask(batch, preds->at[i]))
            continue;
        FrRef *other = &chosen[fr_dominates(&batch->all->cfg, phi->block, preds->at[i])];
        if (*other && *other != phi->args[i])
            return varying;
        *other = phi->args[i];
    }
    return shape.spread == FR_LINEAR && !shape.step ? varying : shape;
}

static FrShape shape_of(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    if (inst->op == FR_OP_PHI)
        return inst->block == batch->loop->header
                   ? (FrShape){FR_LINEAR, fr_step_of(batch->fn, batch->loop, ref)}
                   : of_phi(batch, inst);
    FrShape x[3] = {uniform, uniform, uniform};
    FrSpread widest = FR_UNIFORM;
    for (uint32_t i = 0; i < (inst->op == FR_OP_CHECK ? 1 : inst->nargs); i++) {
        FrShape shape = fr_shape_at(batch, inst->args[i], inst->block);
        widest = shape.spread > widest ? shape.spread : widest;
        if (i < FR_COUNT(x))
            x[i] = shape;
    }
    return widest == FR_LINEAR ? of_linear(batch, ref, x) : (FrShape){widest, 0};
}

/* Masked parts */

FrBlockSet fr_reach(const FrBatch *batch, FrBlockId from, FrBlockId stop)
{
    FrBlockSet reached = 0, pending = fr_block_bit(batch, from);
    FrBlockSet last = fr_block_bit(batch, batch->end), avoided = fr_block_bit(batch, stop);
    for (; pending & ~last; pending &= ~last) {
        const FrBlock *block = fr_block(batch->fn, batch->blocks.at[__builtin_ctzll(pending)]);
        pending &= pending - 1;
        for (uint32_t i = 0; i < block->nsuccs; i++) {
            FrBlockSet fresh = fr_block_bit(batch, block->succs[i]) & ~reached & ~avoided;
            reached |= fresh;
            pending |= fresh;
        }
    }
    return reached;
}

static bool has_one_way_in_and_out(const FrBatch *batch, FrBlockId entry, FrBlockSet blocks)
{
    if (blocks & (fr_block_bit(batch, entry) | fr_block_bit(batch, batch->end)))
        return false;
    FR_EACH (id, batch->blocks) {
        FR_EACH (pred, fr_block(batch->fn, *id)->preds)
            if (blocks & fr_block_bit(batch, *id) && *pred != entry &&
                !(blocks & fr_block_bit(batch, *pred)))
                return false;
    }
    return true;
}

/* Masks the least part that holds the branch. The whole region would do. */
static void mask_around(FrBatch *batch, FrBlockId branch)
{
    for (FrBlockId entry = branch;; entry = batch->all->cfg.idom[entry]) {
        FrMaskedPart best = {0};
        for (uint32_t i = 1; i <= batch->blocks.n; i++) {
            FrBlockId stop = i < batch->blocks.n ? batch->blocks.at[i] : batch->end;
            FrBlockSet blocks = fr_reach(batch, entry, stop);
            if ((entry == branch || blocks & fr_block_bit(batch, branch)) &&
                has_one_way_in_and_out(batch, entry, blocks) &&
                (!best.join || __builtin_popcountll(blocks) < __builtin_popcountll(best.blocks)))
                best = (FrMaskedPart){blocks, stop};
        }
        if (best.join) {
            batch->parts[fr_place_of(batch, entry)] = best;
            batch->masked |= best.blocks;
            return;
        }
    }
}

static bool parts_nest(const FrBatch *batch)
{
    FrBlockSet covered = 0;
    FR_EACH (id, batch->blocks) {
        const FrMaskedPart *part = &batch->parts[fr_place_of(batch, *id)];
        if (fr_is_masked(batch, *id) || !part->join)
            continue;
        if (covered & part->blocks || fr_is_masked(batch, part->join))
            return false;
        covered |= part->blocks;
    }
    return covered == batch->masked;
}

/* Solving */

static bool update(FrBatch *batch, FrRef ref)
{
    FrShape *known = &batch->all->shapes[ref];
    FrShape shape = shape_of(batch, ref);
    if (fr_inst(batch->fn, ref)->op == FR_OP_PHI)
        shape = join(*known, shape);
    bool changed = !are_same(*known, shape);
    *known = shape;
    return changed;
}

static bool sweep(FrBatch *batch)
{
    bool changed = false;
    for (uint32_t i = 0; i <= batch->blocks.n; i++) {
        FrBlockId id = i < batch->blocks.n ? batch->blocks.at[i] : batch->end;
        FR_EACH (ref, fr_block(batch->fn, id)->insts)
            if (fr_is_in_region(batch, *ref))
                changed |= update(batch, *ref);
        const FrInst *last = fr_terminator(batch->fn, id);
        if (id != batch->end && last->op == FR_OP_BRANCH && !leaves_under_mask(batch, id) &&
            fr_shape_at(batch, last->args[0], id).spread != FR_UNIFORM) {
            mask_around(batch, id);
            changed = true;
        }
    }
    return changed;
}

static bool has_form_with_lanes(const FrBatch *batch, FrRef ref)
{
    const FrInst *inst = fr_inst(batch->fn, ref);
    int64_t divisor = 0;
    if (inst->type == fr_owner && batch->all->shapes[ref].spread != FR_UNIFORM)
        return false;
    FR_EACH (store, batch->stores)
        if (inst->op == FR_OP_LOAD && batch->all->shapes[ref].spread == FR_UNIFORM &&
            fr_separation(batch, inst, fr_inst(batch->fn, *store)) == FR_IN_OWN_ROW)
            return false;
    if (batch->all->shapes[ref].spread != FR_VARYING || inst->type == fr_void)
        return true;
    if (!fr_is_real(inst->type))
        return false;
    if (inst->op == FR_OP_LOAD)
        return fr_shape_at(batch, inst->args[1], inst->block).spread == FR_LINEAR;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (!fr_is_real(fr_type_of(batch->fn, inst->args[i])))
            return false;
    if (fr_divides_integers(inst))
        return fr_is_int(batch->fn, inst->args[1], &divisor) && divisor > 0;
    return inst->op != FR_OP_MUL_SATURATE && inst->op != FR_OP_WRAP_INDEX;
}

static bool all_have_forms(const FrBatch *batch)
{
    FR_EACH (ref, batch->slice)
        if (!has_form_with_lanes(batch, *ref))
            return false;
    FR_EACH (id, batch->all->blocks_of[batch->loop->index]) {
        FR_EACH (ref, fr_block(batch->fn, *id)->insts) {
            if (!fr_is_in_region(batch, *ref))
                continue;
            const FrInst *inst = fr_inst(batch->fn, *ref);
            if (!has_form_with_lanes(batch, *ref))
                return false;
            for (uint32_t i = 0; i < inst->nargs; i++)
                if (fr_has_left_loop(batch, inst->args[i], *id) &&
                    !fr_is_real(fr_type_of(batch->fn, inst->args[i])))
                    return false;
        }
    }
    return true;
}

/* An error in one iteration, as of a list's index, may be what keeps later ones within an array.
 * Only one of division is taken not to be. A list's own items are always checked. */
static bool may_read_past_failure(const FrBatch *batch)
{
    bool may_fail = false, reads_ahead = false;
    FR_EACH (id, batch->all->blocks_of[batch->loop->index]) {
        FR_EACH (ref, fr_block(batch->fn, *id)->insts) {
            if (!fr_is_in_region(batch, *ref) && !batch->all->is_sliced[*ref])
                continue;
            const FrInst *inst = fr_inst(batch->fn, *ref);
            bool differs = batch->all->shapes[*ref].spread != FR_UNIFORM;
            reads_ahead |= inst->op == FR_OP_LOAD && differs && inst->imm.i != FR_IN_RECORDS;
            may_fail |= inst->op == FR_OP_CHECK && !fr_is_division_check(inst) &&
                        (differs || fr_is_masked(batch, *id));
        }
    }
    return may_fail && reads_ahead;
}

bool fr_find_shapes(FrBatch *batch)
{
    FR_EACH (id, batch->all->blocks_of[batch->loop->index])
        FR_EACH (ref, fr_block(batch->fn, *id)->insts)
            batch->all->shapes[*ref] = (FrShape){FR_UNSHAPED, 0};
    FR_EACH (ref, batch->slice)
        update(batch, *ref);
    while (sweep(batch))
        continue;
    return parts_nest(batch) && all_have_forms(batch) && !may_read_past_failure(batch);
}
