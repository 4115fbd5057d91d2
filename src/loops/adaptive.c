/* A branch is quicker than a select while it is predicted, and only the data can say whether it
 * will be. So the loop runs in strips, each in one of two forms. The form that selects keeps a
 * history of its conditions, a bit for each. The form that branches is the loop as it was.
 *
 * The runtime plans each strip from that history and a score, which both last through the loops
 * around this one. Even reading the score would slow a short row, so the strips of a loop over rows
 * are whole rows.
 *
 * Both forms do the same, and the strips cover the iterations once and in order. An innermost loop
 * is taken only if it is one pass over memory, so it needed no poll and its strips need none. */
#include "loops/adaptive.h"

#include "loops/dependence.h"
#include "runtime/strips.h"

enum {
    UNSAMPLED_RECURSIVE_ITEMS = 32,
    GUESSED_ROW_LENGTH = 8,
    MOST_UNROLLED_TRIPS = 16,
    MOST_COPIED_SIZE = 160,
    MOST_DEPTH = 7,
};

/* Choosing */

static bool can_copy(const FrNests *n, const FrCounted *loop)
{
    return loop->is_plain && loop->size <= MOST_COPIED_SIZE &&
           !(loop->node->flags & (FR_UNROLLED | FR_BATCHED)) &&
           fr_most_trips(n->fn, loop->node, &loop->counter) > MOST_UNROLLED_TRIPS;
}

static bool is_made_from(const FrFunc *fn, FrRef ref, FrRef phi, int depth)
{
    const FrInst *inst = fr_inst(fn, ref);
    for (uint32_t i = 0; i < inst->nargs && inst->op != FR_OP_PHI && depth < MOST_DEPTH; i++)
        if (is_made_from(fn, inst->args[i], phi, depth + 1))
            return true;
    return ref == phi;
}

/* Is it the only loop in another, which moves it from row to row? */
static bool is_row(const FrNests *n, const FrCounted *loop)
{
    const FrCounted *rows = loop->parent;
    if (!rows || !can_copy(n, rows))
        return false;
    FR_EACH (id, rows->blocks)
        if (n->tree.innermost[*id] != rows->node && n->tree.innermost[*id] != loop->node)
            return false;
    FR_EACH (access, loop->accesses)
        if (is_made_from(n->fn, fr_inst(n->fn, *access)->args[1], rows->counter.phi, 0))
            return true;
    return false;
}

const FrCounted *fr_loop_to_adapt(const FrNests *n, const FrCounted *loop)
{
    if (loop->inner)
        return NULL;
    if (is_row(n, loop))
        return loop->parent;
    return can_copy(n, loop) && fr_is_one_pass(n, loop) ? loop : NULL;
}

/* The state */

/* Might its blocks run on several threads, or in several calls? */
static bool is_divided(const FrFunc *fn, const FrLoopNode *loop)
{
    FR_EACH (id, loop->stretch)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            if (fr_inst(fn, *ref)->op == FR_OP_FORK || fr_inst(fn, *ref)->op == FR_OP_SUSPEND)
                return true;
    return false;
}

/* Most loops of a recursion are short, and their calls cost more than a sample does. */
static int64_t first_score(const FrFunc *fn)
{
    FR_EACH (block, fn->blocks)
        FR_EACH (ref, (*block)->insts)
            if (fr_inst(fn, *ref)->op == FR_OP_CALL && fr_inst(fn, *ref)->imm.func == fn)
                return UNSAMPLED_RECURSIVE_ITEMS;
    return FR_UNSAMPLED_ITEMS;
}

static FrRef make_slot(const FrNests *n, const FrLoopNode *loop, int64_t first)
{
    FrBuilder b = {.fn = n->fn, .span = loop->span};
    while (loop->parent && !is_divided(n->fn, loop->parent))
        loop = loop->parent;
    FrRef last = fr_reopen(&b, n->cfg.idom[loop->header]), slot = fr_stack(&b, 1);
    fr_store_slot(&b, slot, 0, fr_i64(&b, first));
    fr_append_inst(n->fn, b.block, last);
    return slot;
}

/* Strips */

typedef struct {
    FrRef score, history;   /* slots */
    FrRef weight;           /* how many items an iteration counts as */
    FrRef start, end, last; /* of the counter's phi: the strip's ends, and the loop's */
    FrRef branches;
} Strip;

static FrRef find_weight(const FrNests *n, const FrCounted *loop, FrBuilder *b)
{
    if (!loop->inner)
        return fr_i64(b, 1);
    if (!fr_emit_most_trips(n, loop->inner, loop, NULL))
        return fr_i64(b, GUESSED_ROW_LENGTH);
    FrRef length = fr_binary_int(b, FR_OP_MAX, fr_emit_most_trips(n, loop->inner, loop, b), 1);
    return fr_binary_int(b, FR_OP_MIN, length, FR_SAMPLED_ITEMS);
}

/* Sets `end` and `branches`. A short loop that branches to its end makes no call. */
static void plan_strip(FrBuilder *b, Strip *strip)
{
    FrRef rest = fr_binary(b, FR_OP_SUB, strip->last, strip->start), items = rest;
    if (!fr_equals_int(b->fn, strip->weight, 1))
        items =
            fr_binary(b, FR_OP_MUL, fr_binary_int(b, FR_OP_MIN, rest, INT32_MAX), strip->weight);
    FrRef score = fr_load_slot(b, strip->score, 0, fr_int64, 0);
    FrBlockId spend = fr_new_block(b->fn), ask = fr_new_block(b->fn), after = fr_new_block(b->fn);
    /* Not marked as likely, or the form that selects would get the worse registers. */
    fr_branch(b, fr_binary(b, FR_OP_LT, items, score), spend, ask);

    b->block = spend;
    fr_store_slot(b, strip->score, 0, fr_binary(b, FR_OP_SUB, score, items));
    fr_jump(b, after);

    b->block = ask;
    FrRef history = fr_load_slot(b, strip->history, 0, fr_int64, 0);
    FrRef plan = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_plan_strip",
                         FR_ARGS(strip->score, history, rest, strip->weight));
    FrRef branches = fr_binary(b, FR_OP_LE, fr_i64(b, 0), plan);
    FrRef count = fr_binary(b, FR_OP_XOR, plan, fr_binary_int(b, FR_OP_SHR, plan, 63));
    FrRef end = fr_binary(b, FR_OP_ADD, strip->start, count);
    fr_end_if(b, after);
    strip->end = fr_merge(b, strip->last, end);
    strip->branches = fr_merge(b, fr_int(b->fn, fr_bool, true), branches);
}

static void end_strips(FrBuilder b, const FrCounted *loop, FrBlockId outer, const Strip *strip)
{
    FrInst *back = fr_terminator(b.fn, loop->latch);
    if (!loop->inner)
        back->flags |= FR_UNPOLLED;
    fr_end_strip(&b, loop, strip->end, strip->last);
    fr_repeat_strips(&b, outer, back->flags & (FR_UNPOLLED | FR_BUILT_IN));
}

/* The places where a rising counter of unknown sign is an index, as in `for i in range(lo, hi)`. */
static FrRefs find_wraps(const FrNests *n, const FrCounted *loop)
{
    FrRefs wraps = {0};
    FR_EACH (id, loop->blocks) {
        FR_EACH (ref, fr_block(n->fn, *id)->insts) {
            const FrInst *inst = fr_inst(n->fn, *ref);
            if (inst->op == FR_OP_WRAP_INDEX && loop->counter.rises &&
                inst->args[0] == loop->counter.moving)
                FR_PUSH(n->scratch, wraps, *ref);
        }
    }
    return wraps;
}

/* The form that selects takes the strips that start below zero, so the other need not wrap. */
static void copy_loop(const FrNests *n, const FrCounted *loop, FrBuilder *b,
                      const FrOpenBlock *entry, const Strip *strip)
{
    FrRefs wraps = find_wraps(n, loop);
    if (wraps.n == 0) {
        fr_keep_fallback(n, loop, b, entry, strip->branches);
        return;
    }
    FrRef index = loop->origin ? fr_binary(b, FR_OP_ADD, loop->origin, strip->start) : strip->start;
    FrRef is_natural = fr_binary(b, FR_OP_LE, fr_i64(b, 0), index);
    fr_keep_fallback(n, loop, b, entry, fr_binary(b, FR_OP_AND, strip->branches, is_natural));
    FrReplacements unwrapped = fr_new_replacements(n->fn, n->scratch);
    FR_EACH (wrap, wraps)
        unwrapped.by[*wrap] = loop->counter.moving;
    fr_apply_replacements(&unwrapped);
}

FrLoopForms fr_make_forms(const FrNests *n, const FrCounted *loop)
{
    Strip strip = {.score = make_slot(n, loop->node, first_score(n->fn))};
    strip.history = make_slot(n, loop->node, 0);
    FrBuilder b = {.fn = n->fn, .span = loop->node->span};
    FrOpenBlock entry = fr_open_entry(&b, loop);
    strip.last = fr_emit_last_count(n, loop, &b);
    strip.weight = find_weight(n, loop, &b);
    FrBlockId outer = fr_begin_strips(&b, loop);
    strip.start = fr_inst(n->fn, loop->counter.phi)->args[loop->entry];
    plan_strip(&b, &strip);
    end_strips(b, loop, outer, &strip);
    copy_loop(n, loop, &b, &entry, &strip);
    return (FrLoopForms){loop->node->header, fr_block(n->fn, b.block)->preds.at[1], strip.history};
}

/* Traces */

void fr_emit_trace(FrBuilder *b, const FrLoopForms *forms, FrRef way)
{
    FR_EMIT(b, STORE, fr_void, .flags = FR_BRANCHLESS,
            FR_ARGS(fr_zero(b->fn, fr_owner), forms->history, way));
}

bool fr_is_trace(const FrInst *inst)
{
    return inst->op == FR_OP_STORE && inst->flags & FR_BRANCHLESS;
}

static void extend_history(FrBuilder *b, FrRef slot, FrRef way)
{
    FrRef shifted = fr_binary_int(b, FR_OP_SHL, fr_load_slot(b, slot, 0, fr_int64, 0), 1);
    fr_store_slot(b, slot, 0, fr_binary(b, FR_OP_ADD, shifted, way));
}

void fr_expand_traces(FrFunc *fn)
{
    for (FrBlockId id = 0; id < fn->blocks.n; id++) {
        FrRefs insts = fr_block(fn, id)->insts;
        fr_block(fn, id)->insts = (FrRefs){0};
        FR_EACH (ref, insts) {
            const FrInst *inst = fr_inst(fn, *ref);
            if (fr_is_trace(inst))
                extend_history(&(FrBuilder){fn, id, inst->span, 0}, inst->args[1], inst->args[2]);
            else
                fr_append_inst(fn, id, *ref);
        }
    }
}
