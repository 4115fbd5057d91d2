/* Runs both arms of a small `if` in a loop, and selects, where its condition comes from data. A
 * select costs a little every time, and makes what follows wait for the condition; a branch costs
 * much, but only when it is mispredicted. Three shapes gain far more on random data than they lose
 * on ordered data:
 *
 *   if keeps(a[i]): out[k] = a[i]; k += 1      no later condition waits for k
 *   if keeps(a[i]): total += b[i]              nor for total; a float one otherwise adds -0.0
 *   if a[c] < a[c + 1]: c += 1                 on the way down a heap, whose next levels are
 *                                              prefetched in place of the processor's guess
 *
 * An arm holds only operations that cannot fail. Its accesses go to a spare slot on the stack when
 * it is not taken, so the program's memory sees exactly the accesses that it did before. */
#include "opt/blocks.h"
#include "opt/passes.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

enum { MOST_ARM_SIZE = 16, MOST_ACCESSES = 4, MOST_SEARCHED = 64, MOST_ROUNDS = 4 };

typedef struct {
    FrFunc *fn;
    const FrLoopNode *loop;
    FrBlockId above; /* the loop */
    FrBlockId top, arms[2], join;
    FrRef condition;
} Diamond;

typedef struct {
    FrRef at[MOST_SEARCHED];
    uint32_t n;
    bool is_partial;
} Sources;

static bool is_access(const FrInst *inst)
{
    return inst->op == FR_OP_LOAD || inst->op == FR_OP_STORE;
}

static bool varies(const Diamond *d, FrRef ref)
{
    FrBlockId block = fr_inst(d->fn, ref)->block;
    return block != FR_NO_BLOCK && fr_is_in_loop(d->loop, block);
}

static bool includes(const Sources *sources, FrRef ref)
{
    for (uint32_t i = 0; i < sources->n; i++)
        if (sources->at[i] == ref)
            return true;
    return false;
}

/* The value, and what the loop makes it from in this iteration and earlier ones. */
static Sources sources_of(const Diamond *d, FrRef ref)
{
    Sources sources = {.at = {ref}, .n = varies(d, ref)};
    for (uint32_t i = 0; i < sources.n; i++) {
        const FrInst *inst = fr_inst(d->fn, sources.at[i]);
        for (uint32_t k = 0; k < inst->nargs; k++) {
            if (!varies(d, inst->args[k]) || includes(&sources, inst->args[k]))
                continue;
            sources.is_partial |= sources.n == MOST_SEARCHED;
            if (!sources.is_partial)
                sources.at[sources.n++] = inst->args[k];
        }
    }
    return sources;
}

static FrRef incoming(const Diamond *d, FrRef phi, int side)
{
    return fr_inst(d->fn, phi)->args[fr_pred_index(d->fn, d->join, d->arms[side])];
}

static bool is_chosen(const Diamond *d, FrRef ref)
{
    const FrInst *inst = fr_inst(d->fn, ref);
    return inst->op == FR_OP_PHI && inst->block == d->join &&
           incoming(d, ref, 0) != incoming(d, ref, 1);
}

static bool waits_for_choice(const Diamond *d, FrRef ref)
{
    Sources sources = sources_of(d, ref);
    FR_EACH (source, sources)
        if (is_chosen(d, *source))
            return true;
    return sources.is_partial;
}

/* The side that gives the phi a sum, difference or product of what the other gives it; or -1. */
static int updating_side(const Diamond *d, FrRef phi)
{
    for (int side = 0; side < 2; side++) {
        const FrInst *update = fr_inst(d->fn, incoming(d, phi, side));
        FrRef before = incoming(d, phi, !side);
        bool commutes = update->op == FR_OP_ADD || update->op == FR_OP_MUL;
        if ((commutes || update->op == FR_OP_SUB) && !(update->flags & FR_REASSOC) &&
            varies(d, before) &&
            (update->args[0] == before || (commutes && update->args[1] == before)))
            return side;
    }
    return -1;
}

static bool is_float_total(const Diamond *d, FrRef phi)
{
    return fr_type_of(d->fn, phi)->kind == FR_FLOAT && updating_side(d, phi) >= 0;
}

/* Recognising */

static bool is_plain_arm(const FrFunc *fn, const FrBlock *arm)
{
    if (arm->preds.n != 1 || arm->nsuccs != 1 || arm->insts.n > MOST_ARM_SIZE)
        return false;
    uint32_t accesses = 0;
    for (uint32_t at = 0; at + 1 < arm->insts.n; at++) {
        const FrInst *inst = fr_inst(fn, arm->insts.at[at]);
        FrRef item = inst->op == FR_OP_STORE ? inst->args[2] : arm->insts.at[at];
        if (is_access(inst) ? !fr_is_real(fr_type_of(fn, item)) : !fr_can_speculate(inst))
            return false;
        accesses += is_access(inst);
    }
    return accesses <= MOST_ACCESSES;
}

static bool find_diamond(Diamond *d)
{
    const FrInst *branch = fr_terminator(d->fn, d->top);
    if (branch->op != FR_OP_BRANCH || branch->flags & FR_LIKELY)
        return false;
    d->condition = branch->args[0];
    for (int side = 0; side < 2; side++) {
        d->arms[side] = fr_block(d->fn, d->top)->succs[side];
        if (!is_plain_arm(d->fn, fr_block(d->fn, d->arms[side])))
            return false;
    }
    d->join = fr_block(d->fn, d->arms[0])->succs[0];
    if (d->join != fr_block(d->fn, d->arms[1])->succs[0])
        return false;
    /* A select of bools would be folded to logic, which reads the arm that is not taken. */
    for (uint32_t i = 0, count = fr_count_phis(d->fn, d->join); i < count; i++) {
        FrRef phi = fr_block(d->fn, d->join)->insts.at[i];
        if (is_chosen(d, phi) && fr_type_of(d->fn, phi)->kind != FR_INT && !is_float_total(d, phi))
            return false;
    }
    return true;
}

/* From an array, or from a routine such as a random generator. */
static bool comes_from_data(const Diamond *d)
{
    Sources sources = sources_of(d, d->condition);
    FR_EACH (source, sources) {
        const FrInst *inst = fr_inst(d->fn, *source);
        if (inst->op == FR_OP_CALL_C || (inst->op == FR_OP_LOAD && varies(d, inst->args[1])))
            return true;
    }
    return false;
}

/* An item seldom equals the one value sought, so that branch is predicted well enough. */
static bool seeks_match(const Diamond *d)
{
    const FrInst *test = fr_inst(d->fn, d->condition);
    return (test->op == FR_OP_EQ || test->op == FR_OP_NE) &&
           !(varies(d, test->args[0]) && varies(d, test->args[1])) &&
           fr_inst(d->fn, test->args[1])->op != FR_OP_CONST;
}

static bool arms_contain(const Diamond *d, FrOp op)
{
    for (int side = 0; side < 2; side++)
        FR_EACH (ref, fr_block(d->fn, d->arms[side])->insts)
            if (fr_inst(d->fn, *ref)->op == op)
                return true;
    return false;
}

/* Do the arms write nothing, and change a total? A load that is diverted cannot be vectorised, but
 * nor can a sum of floats in order. */
static bool accumulates(const Diamond *d)
{
    if (arms_contain(d, FR_OP_STORE))
        return false;
    bool loads = arms_contain(d, FR_OP_LOAD);
    for (uint32_t i = 0, count = fr_count_phis(d->fn, d->join); i < count; i++) {
        FrRef phi = fr_block(d->fn, d->join)->insts.at[i];
        if (is_chosen(d, phi) && (!loads || is_float_total(d, phi)) &&
            waits_for_choice(d, incoming(d, phi, 0)) && waits_for_choice(d, incoming(d, phi, 1)))
            return true;
    }
    return false;
}

/* Does an arm store at a place that the choice moves on? Such a loop is never vectorised. */
static bool compacts(const Diamond *d)
{
    for (int side = 0; side < 2; side++) {
        FR_EACH (ref, fr_block(d->fn, d->arms[side])->insts) {
            const FrInst *inst = fr_inst(d->fn, *ref);
            if (inst->op == FR_OP_STORE && waits_for_choice(d, inst->args[1]))
                return true;
        }
    }
    return false;
}

/* The index without wraparound, and without the constants that it adds to `added`. */
static FrRef stem_of(const FrFunc *fn, FrRef ref, int64_t *added)
{
    const FrInst *inst = fr_inst(fn, ref);
    int64_t constant = 0;
    bool adds = inst->op == FR_OP_ADD && fr_is_int(fn, inst->args[1], &constant);
    if (!adds && inst->op != FR_OP_WRAP_INDEX)
        return ref;
    *added = (int64_t)((uint64_t)*added + (uint64_t)constant);
    return stem_of(fn, inst->args[0], added);
}

static bool is_doubled(const FrFunc *fn, FrRef ref)
{
    const FrInst *inst = fr_inst(fn, ref);
    return (inst->op == FR_OP_MUL && fr_equals_int(fn, inst->args[1], 2)) ||
           (inst->op == FR_OP_SHL && fr_equals_int(fn, inst->args[1], 1));
}

/* The OFFSET of the first child in a heap, if the arms only choose which the loop goes on from. */
static const FrInst *find_child(const Diamond *d)
{
    for (int side = 0; side < 2; side++)
        if (fr_block(d->fn, d->arms[side])->insts.n > 2)
            return NULL;
    const FrInst *first = NULL;
    int64_t least = INT64_MAX;
    Sources sources = sources_of(d, d->condition);
    FR_EACH (source, sources) {
        const FrInst *inst = fr_inst(d->fn, *source);
        if (inst->op != FR_OP_OFFSET || inst->block != d->top || varies(d, inst->args[0]))
            continue;
        int64_t added = 0;
        FrRef stem = stem_of(d->fn, inst->args[1], &added);
        if (added < least && is_doubled(d->fn, stem) && waits_for_choice(d, stem)) {
            first = inst;
            least = added;
        }
    }
    return first;
}

/* Changing */

static FrRef if_taken(const Diamond *d, FrBuilder *b, int side, FrRef value, FrRef otherwise)
{
    FrRef chosen = fr_select(b, d->condition, side ? otherwise : value, side ? value : otherwise);
    if (fr_inst(b->fn, chosen)->op == FR_OP_SELECT)
        fr_inst(b->fn, chosen)->flags |= FR_BRANCHLESS;
    return chosen;
}

/* A load of the same item in the builder's block, with no write since; or 0. */
static FrRef earlier_load(const FrBuilder *b, const FrInst *load)
{
    const FrRefs *insts = &fr_block(b->fn, b->block)->insts;
    for (uint32_t back = 1; back <= insts->n && back <= MOST_SEARCHED; back++) {
        FrRef ref = insts->at[insts->n - back];
        const FrInst *inst = fr_inst(b->fn, ref);
        if (fr_effects(b->fn, inst) & FR_WRITES)
            break;
        if (inst->op == FR_OP_LOAD && inst->args[1] == load->args[1] && inst->type == load->type)
            return ref;
    }
    return 0;
}

/* As integers, or LLVM would see the slot for what it is and bring the branch back. */
static FrRef divert(const Diamond *d, FrBuilder *b, int side, FrRef pointer, FrRef spare)
{
    FrRef wanted = fr_convert(b, pointer, fr_int64);
    return fr_convert(b, if_taken(d, b, side, wanted, fr_convert(b, spare, fr_int64)), fr_pointer);
}

/* Some processors are slow to work on what else a slot might hold. */
static FrRef zeroed_slot(const Diamond *d)
{
    FrBuilder b = {.fn = d->fn, .span = d->loop->span};
    FrRef last = fr_reopen(&b, d->above);
    FrRef spare = fr_stack(&b, 1);
    fr_store_slot(&b, spare, 0, fr_i64(&b, 0));
    fr_append_inst(d->fn, d->above, last);
    return spare;
}

static void hoist_arm(const Diamond *d, FrBuilder *b, int side, FrReplacements *reloads)
{
    FrRefs *insts = &fr_block(d->fn, d->arms[side])->insts;
    FrRef zero = 0, sink = fr_stack(b, 1); /* apart, so that no load waits for a store */
    for (uint32_t at = 0; at + 1 < insts->n; at++) {
        FrRef ref = insts->at[at];
        FrInst *inst = fr_inst(d->fn, ref);
        /* What held under the condition may not hold without it. */
        inst->flags &= ~(FR_NO_WRAP | FR_EXTENT | FR_INDEPENDENT | FR_NNAN | FR_NINF);
        if (inst->op == FR_OP_LOAD && (reloads->by[ref] = earlier_load(b, inst)))
            continue;
        if (inst->op == FR_OP_LOAD && !zero)
            zero = zeroed_slot(d);
        if (is_access(inst))
            inst->args[1] = divert(d, b, side, inst->args[1], inst->op == FR_OP_LOAD ? zero : sink);
        fr_append_inst(d->fn, b->block, ref);
    }
    insts->at[0] = insts->at[insts->n - 1];
    insts->n = 1;
}

/* The total does not pass through the select. What it takes in place of a term leaves every float
 * as it is, -0.0 too. */
static FrRef update_total(const Diamond *d, FrBuilder *b, FrRef phi, int side)
{
    const FrInst *update = fr_inst(d->fn, incoming(d, phi, side));
    FrRef before = incoming(d, phi, !side), term = update->args[update->args[0] == before];
    double neutral = update->op == FR_OP_MUL ? 1.0 : update->op == FR_OP_ADD ? -0.0 : 0.0;
    term = if_taken(d, b, side, term, fr_float(d->fn, update->type, neutral));
    return fr_binary(b, update->op, before, term);
}

static void choose_values(const Diamond *d, FrBuilder *b)
{
    uint32_t kept = fr_pred_index(d->fn, d->join, d->arms[0]);
    for (uint32_t i = 0, count = fr_count_phis(d->fn, d->join); i < count; i++) {
        FrRef phi = fr_block(d->fn, d->join)->insts.at[i];
        FrRef chosen = is_float_total(d, phi)
                           ? update_total(d, b, phi, updating_side(d, phi))
                           : if_taken(d, b, 0, incoming(d, phi, 0), incoming(d, phi, 1));
        fr_inst(d->fn, phi)->args[kept] = chosen;
    }
}

/* Two levels below the siblings c and c + 1 lie the eight nodes from 4c + 3; those of a heap whose
 * root is at 1 start three sooner. They may straddle a line of the cache. */
static void prefetch_below(FrBuilder *b, const FrInst *child)
{
    FrRef scaled = fr_binary_int(b, FR_OP_MUL, child->args[1], 4);
    FrRef place = fr_offset(b, child->args[0], scaled, child->args[2]);
    for (int64_t distance = 3; distance <= 10; distance += 7)
        FR_EMIT(b, PREFETCH, fr_void,
                FR_ARGS(fr_offset(b, place, fr_i64(b, distance), child->args[2])));
}

/* Leaves a branch that is always taken, for simplifying to remove. */
static void flatten(const Diamond *d, const FrInst *child, FrReplacements *reloads)
{
    FrFunc *fn = d->fn;
    FrBuilder b = {.fn = fn, .span = fr_terminator(fn, d->top)->span};
    fr_reopen(&b, d->top);
    if (child)
        prefetch_below(&b, child);
    for (int side = 0; side < 2; side++)
        hoist_arm(d, &b, side, reloads);
    choose_values(d, &b);
    FR_EMIT(&b, BRANCH, fr_void, FR_ARGS(fr_int(fn, fr_bool, true)));
}

static bool flatten_innermost(FrFunc *fn, FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    FrReplacements reloads = fr_new_replacements(fn, scratch);
    bool changed = false;
    FR_EACH (id, cfg.order) {
        Diamond d = {.fn = fn, .loop = tree.innermost[*id], .top = *id};
        if (!d.loop || d.loop->flags & FR_BATCHED || !find_diamond(&d) || !comes_from_data(&d))
            continue;
        d.above = cfg.idom[d.loop->header];
        const FrInst *child = find_child(&d);
        if (child || ((compacts(&d) || accumulates(&d)) && !seeks_match(&d) &&
                      !waits_for_choice(&d, d.condition))) {
            flatten(&d, child, &reloads);
            changed = true;
        }
    }
    if (changed)
        fr_apply_replacements(&reloads);
    return changed;
}

/* Each round takes one more test of `if p and q`, or of a row of `elif`s. */
void fr_remove_branches(FrFunc *fn, FrArena *scratch)
{
    for (int round = 0; round < MOST_ROUNDS && flatten_innermost(fn, scratch); round++) {
        fr_simplify(fn, scratch);
        fr_remove_dead(fn, scratch);
    }
}
