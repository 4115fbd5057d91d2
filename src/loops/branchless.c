/* Runs both arms of a small `if` in a loop, and selects, where its condition comes from data. A
 * select costs a little every time, and makes what follows wait for the condition; a branch costs
 * much, but only when it is mispredicted. Three shapes gain on random data:
 *
 *   if keeps(a[i]): out[k] = a[i]; k += 1      no later condition waits for k
 *   if keeps(a[i]): total += b[i]              nor for total; a float one otherwise adds -0.0
 *   if a[c] < a[c + 1]: c += 1                 on the way down a heap, whose next levels are
 *                                              prefetched in place of the processor's guess
 *
 * The first two lose where the condition seldom changes, unless they are very small. So they select
 * in one of two forms of their loop (see adaptive.c), and not at all where it cannot have two.
 *
 * An arm holds only operations that cannot fail. Its accesses go to a spare slot on the stack when
 * it is not taken, so the program's memory sees exactly the accesses that it did before. */
#include "loops/adaptive.h"
#include "loops/passes.h"
#include "opt/blocks.h"
#include "opt/passes.h"

enum { MOST_ARM_SIZE = 16, MOST_ACCESSES = 4, MOST_SEARCHED = 64, MOST_ROUNDS = 4 };
enum { MOST_ADAPTED = 8, TRACE_SIZE = 3 };

typedef enum { NEVER, IF_ERRATIC, ALWAYS } Gain;

typedef struct {
    FrLoopForms at[MOST_ADAPTED];
    uint32_t n;
    uint32_t nturned; /* `while` loops that were given a test at the top */
} Adapted;

typedef struct {
    FrFunc *fn;
    const FrLoopNode *loop;
    const FrCfg *cfg;
    FrBlockId top, arms[2], join;
    FrRef condition;
    const FrLoopForms *forms; /* if the loop has two */
} Diamond;

typedef struct {
    FrRef at[MOST_SEARCHED];
    uint32_t n;
    bool is_partial;
} Sources;

static bool is_access(const FrInst *inst)
{
    return inst->op == FR_OP_LOAD || (inst->op == FR_OP_STORE && !fr_is_trace(inst));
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
    if (arm->preds.n != 1 || arm->nsuccs != 1)
        return false;
    uint32_t accesses = 0, most_size = MOST_ARM_SIZE;
    for (uint32_t at = 0; at + 1 < arm->insts.n; at++) {
        const FrInst *inst = fr_inst(fn, arm->insts.at[at]);
        if (fr_is_trace(inst)) {
            most_size += TRACE_SIZE;
            continue;
        }
        FrRef item = inst->op == FR_OP_STORE ? inst->args[2] : arm->insts.at[at];
        if (is_access(inst) ? !fr_is_real(fr_type_of(fn, item)) : !fr_can_speculate(inst))
            return false;
        accesses += is_access(inst);
    }
    return accesses <= MOST_ACCESSES && arm->insts.n <= most_size;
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
            if (fr_inst(d->fn, *ref)->op == op && !fr_is_trace(fr_inst(d->fn, *ref)))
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

/* Selects among integers alone cost next to nothing, and are often vectorised. */
static bool only_counts(const Diamond *d)
{
    for (uint32_t i = 0, count = fr_count_phis(d->fn, d->join); i < count; i++) {
        FrRef phi = fr_block(d->fn, d->join)->insts.at[i];
        if (is_chosen(d, phi) && is_float_total(d, phi))
            return false;
    }
    return !arms_contain(d, FR_OP_LOAD) && !arms_contain(d, FR_OP_STORE);
}

/* Does every iteration compare floats, to add one at hand to a total? LLVM would not branch there
 * either, but its select would hold up the total. */
static bool is_one_masked_term(const Diamond *d)
{
    const FrInst *test = fr_inst(d->fn, d->condition);
    if (test->op == FR_OP_XOR)
        test = fr_inst(d->fn, test->args[0]);
    if (test->nargs == 0 || fr_type_of(d->fn, test->args[0])->kind != FR_FLOAT ||
        !fr_dominates(d->cfg, d->top, fr_above_latches(d->fn, d->cfg, d->loop)))
        return false;
    uint32_t count = 0;
    for (int side = 0; side < 2; side++) {
        FR_EACH (ref, fr_block(d->fn, d->arms[side])->insts) {
            const FrInst *inst = fr_inst(d->fn, *ref);
            if (inst->op == FR_OP_JUMP)
                continue;
            if (inst->type != fr_type_of(d->fn, test->args[0]))
                return false;
            count++;
        }
    }
    return count == 1;
}

/* The cost of selecting is then lost in that of the call. */
static bool waits_for_routine(const Diamond *d)
{
    Sources sources = sources_of(d, d->condition);
    FR_EACH (source, sources)
        if (fr_inst(d->fn, *source)->op == FR_OP_CALL_C)
            return true;
    return false;
}

static Gain find_gain(Diamond *d)
{
    if (!d->loop || d->loop->flags & FR_BATCHED || !find_diamond(d) || !comes_from_data(d))
        return NEVER;
    if (find_child(d))
        return ALWAYS;
    if (!(compacts(d) || accumulates(d)) || seeks_match(d) || waits_for_choice(d, d->condition))
        return NEVER;
    return only_counts(d) || is_one_masked_term(d) || waits_for_routine(d) ? ALWAYS : IF_ERRATIC;
}

/* Changing */

static FrRef if_taken(const Diamond *d, FrBuilder *b, int side, FrRef value, FrRef otherwise)
{
    FrRef chosen = fr_select(b, d->condition, side ? otherwise : value, side ? value : otherwise);
    if (fr_inst(b->fn, chosen)->op == FR_OP_SELECT)
        fr_inst(b->fn, chosen)->flags |= FR_BRANCHLESS;
    return chosen;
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
    FrRef last = fr_reopen(&b, d->cfg->idom[d->loop->header]);
    FrRef spare = fr_stack(&b, 1);
    fr_store_slot(&b, spare, 0, fr_i64(&b, 0));
    fr_append_inst(d->fn, b.block, last);
    return spare;
}

/* Gives the way that the last trace in the arm held, or 0. */
static FrRef hoist_arm(const Diamond *d, FrBuilder *b, int side)
{
    FrRefs *insts = &fr_block(d->fn, d->arms[side])->insts;
    FrRef way = 0, zero = 0, sink = fr_stack(b, 1); /* apart, so that no load waits for a store */
    for (uint32_t at = 0; at + 1 < insts->n; at++) {
        FrRef ref = insts->at[at];
        FrInst *inst = fr_inst(d->fn, ref);
        if (fr_is_trace(inst)) {
            way = inst->args[2];
            continue;
        }
        /* What held under the condition may not hold without it. */
        inst->flags &= ~(FR_NO_WRAP | FR_EXTENT | FR_INDEPENDENT | FR_NNAN | FR_NINF);
        if (inst->op == FR_OP_LOAD && !zero)
            zero = zeroed_slot(d);
        if (is_access(inst))
            inst->args[1] = divert(d, b, side, inst->args[1], inst->op == FR_OP_LOAD ? zero : sink);
        fr_append_inst(d->fn, b->block, ref);
    }
    insts->at[0] = insts->at[insts->n - 1];
    insts->n = 1;
    return way;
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

/* All ways that do nothing count as one, since `p and q` may well be compiled to one branch. */
static void hoist_arms(const Diamond *d, FrBuilder *b, Gain gain)
{
    FrRef ways[2];
    bool is_traced = gain == IF_ERRATIC;
    int64_t nbusy = 0;
    for (int side = 0; side < 2; side++) {
        bool is_busy = fr_block(d->fn, d->arms[side])->insts.n > 1;
        nbusy += is_busy;
        FrRef inner = hoist_arm(d, b, side);
        is_traced |= inner != 0;
        ways[side] = inner ? inner : fr_i64(b, is_busy ? nbusy : 0);
    }
    if (is_traced)
        fr_emit_trace(b, d->forms, if_taken(d, b, 0, ways[0], ways[1]));
}

/* Leaves a branch that is always taken, for simplifying to remove. */
static void flatten(const Diamond *d, Gain gain)
{
    FrFunc *fn = d->fn;
    const FrInst *child = find_child(d);
    FrBuilder b = {.fn = fn, .span = fr_terminator(fn, d->top)->span};
    fr_reopen(&b, d->top);
    if (child)
        prefetch_below(&b, child);
    hoist_arms(d, &b, gain);
    choose_values(d, &b);
    FR_EMIT(&b, BRANCH, fr_void, FR_ARGS(fr_int(fn, fr_bool, true)));
}

static bool lies_in(const FrLoopNode *loop, FrBlockId header)
{
    return loop->header == header || (loop->parent && loop->parent->header == header);
}

static const FrLoopForms *forms_of(const Adapted *adapted, const FrLoopNode *loop)
{
    FR_EACH (forms, *adapted)
        if (lies_in(loop, forms->branching) || lies_in(loop, forms->selecting))
            return forms;
    return NULL;
}

/* Sets `wants_forms` if it leaves a branch in a loop that has only one. */
static bool flatten_innermost(FrFunc *fn, const Adapted *adapted, bool *wants_forms,
                              FrArena *scratch)
{
    FrCfg cfg = fr_analyse_cfg(fn, scratch);
    FrLoopTree tree = fr_find_loop_tree(fn, &cfg, scratch);
    bool changed = false;
    FR_EACH (id, cfg.order) {
        Diamond d = {.fn = fn, .cfg = &cfg, .loop = tree.innermost[*id], .top = *id};
        Gain gain = find_gain(&d);
        if (gain == NEVER)
            continue;
        d.forms = forms_of(adapted, d.loop);
        *wants_forms |= gain == IF_ERRATIC && !d.forms;
        if (gain == ALWAYS || (d.forms && lies_in(d.loop, d.forms->selecting))) {
            flatten(&d, gain);
            changed = true;
        }
    }
    return changed;
}

/* Says whether it changed one. */
static bool adapt_one_loop(FrFunc *fn, Adapted *adapted, FrArena *scratch)
{
    FrNests n = {.fn = fn, .scratch = scratch};
    if (adapted->n == MOST_ADAPTED || !fr_analyse_nests(&n))
        return false;
    FR_EACH (id, n.cfg.order) {
        Diamond d = {.fn = fn, .cfg = &n.cfg, .loop = n.tree.innermost[*id], .top = *id};
        if (find_gain(&d) != IF_ERRATIC || forms_of(adapted, d.loop))
            continue;
        const FrCounted *own = &n.loops[d.loop->index], *loop = fr_loop_to_adapt(&n, own);
        if (!loop && !own->inner && adapted->nturned < MOST_ADAPTED && fr_test_at_top(&n, own)) {
            adapted->nturned++;
            return true;
        }
        if (loop) {
            adapted->at[adapted->n++] = fr_make_forms(&n, loop);
            return true;
        }
    }
    return false;
}

/* Each round takes one more test of `if p and q`, or of a row of `elif`s. */
void fr_remove_branches(FrFunc *fn, FrArena *scratch)
{
    Adapted adapted = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        uint32_t before = adapted.n;
        bool wants_forms = false, changed = flatten_innermost(fn, &adapted, &wants_forms, scratch);
        while (wants_forms)
            wants_forms = adapt_one_loop(fn, &adapted, scratch);
        if (adapted.n > before)
            flatten_innermost(fn, &adapted, &wants_forms, scratch);
        else if (!changed)
            break;
        fr_simplify(fn, scratch);
        fr_remove_dead(fn, scratch);
    }
    if (adapted.n > 0)
        fr_expand_traces(fn);
}
