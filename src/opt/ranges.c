/* Walks the dominator tree with the conditions on the way in force, until the phis settle. Each
 * loop settles before what follows it is walked, or a row of loops would take a walk for each. */
#include "opt/float_bounds.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

/* How far into AND, OR and NOT a condition is followed. */
enum { MAX_CONDITION_DEPTH = 4 };

typedef struct {
    FrRef ref;
    FrInterval before;
    FrBlockId block; /* the narrower interval holds where this block dominates */
} Assumption;

typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrCfg cfg;
    FrBlockIds order;
    FrInterval *here;      /* by ref, at the point of the walk */
    FrInterval *joined;    /* by phi: all that has reached it */
    FrFloatBounds *floats; /* by ref */
    bool *is_reached;      /* by phi */
    FR_VEC(Assumption) assumptions;
    FrBlockId block;
    bool changed;
    uint32_t next; /* in `order` */
} Walk;

static bool is_tracked(const Walk *w, FrRef ref)
{
    return fr_is_integral(fr_type_of(w->fn, ref));
}

static void assume_within(Walk *w, FrRef ref, FrWide low, FrWide high)
{
    if (fr_inst(w->fn, ref)->op == FR_OP_CONST)
        return;
    FR_PUSH(w->scratch, w->assumptions, (Assumption){ref, w->here[ref], w->block});
    w->here[ref] = fr_narrow(w->here[ref], low, high);
}

static void forget_since(Walk *w, uint32_t count)
{
    while (w->assumptions.n > count) {
        const Assumption *last = &w->assumptions.at[--w->assumptions.n];
        w->here[last->ref] = last->before;
    }
}

/* x + gap <= y */
static void assume_ordered(Walk *w, FrRef x, FrRef y, int gap)
{
    FrInterval whole = fr_whole_interval(fr_type_of(w->fn, x));
    assume_within(w, x, whole.low, w->here[y].high - gap);
    assume_within(w, y, w->here[x].low + gap, whole.high);
}

static void assume_differs(Walk *w, FrRef ref, FrInterval other)
{
    FrInterval own = w->here[ref], whole = fr_whole_interval(fr_type_of(w->fn, ref));
    if (other.low != other.high)
        return;
    if (own.low == other.low && own.low < whole.high)
        assume_within(w, ref, own.low + 1, whole.high);
    else if (own.high == other.low)
        assume_within(w, ref, whole.low, own.high - 1);
}

static void assume_comparison(Walk *w, FrOp op, FrRef x, FrRef y, bool holds)
{
    if (op == FR_OP_LT || op == FR_OP_LE) {
        assume_ordered(w, holds ? x : y, holds ? y : x, (op == FR_OP_LT) == holds);
    } else if ((op == FR_OP_EQ) == holds) {
        assume_ordered(w, x, y, 0);
        assume_ordered(w, y, x, 0);
    } else {
        assume_differs(w, x, w->here[y]);
        assume_differs(w, y, w->here[x]);
    }
}

static void assume(Walk *w, FrRef condition, bool holds, unsigned depth)
{
    const FrInst *inst = fr_inst(w->fn, condition);
    if (depth > MAX_CONDITION_DEPTH || inst->nargs == 0 || !is_tracked(w, inst->args[0]))
        return;
    switch (inst->op) {
    case FR_OP_EQ:
    case FR_OP_NE:
    case FR_OP_LT:
    case FR_OP_LE:
        assume_comparison(w, inst->op, inst->args[0], inst->args[1], holds);
        break;
    case FR_OP_CONVERT:
        if (holds)
            assume_differs(w, inst->args[0], (FrInterval){0});
        break;
    case FR_OP_XOR:
        if (fr_equals_int(w->fn, inst->args[1], 1))
            assume(w, inst->args[0], !holds, depth + 1);
        break;
    case FR_OP_AND:
    case FR_OP_OR:
        if ((inst->op == FR_OP_AND) == holds) {
            assume(w, inst->args[0], holds, depth + 1);
            assume(w, inst->args[1], holds, depth + 1);
        }
        break;
    default:
        break;
    }
}

static void assume_edge(Walk *w, FrBlockId from, FrBlockId to)
{
    const FrInst *last = fr_terminator(w->fn, from);
    if (last->op == FR_OP_BRANCH)
        assume(w, last->args[0], fr_block(w->fn, from)->succs[0] == to, 0);
}

static FrInterval chosen(Walk *w, const FrInst *select, bool holds)
{
    uint32_t mark = w->assumptions.n;
    assume(w, select->args[0], holds, 0);
    FrInterval interval = w->here[select->args[holds ? 1 : 2]];
    forget_since(w, mark);
    return interval;
}

static bool is_truncation_that_fits(const Walk *w, const FrInst *inst, FrInterval *interval)
{
    return inst->op == FR_OP_CONVERT && inst->type->kind == FR_INT &&
           fr_truncate_bounds(w->floats[inst->args[0]], inst->type, interval);
}

static FrInterval evaluate(Walk *w, FrRef ref)
{
    const FrInst *inst = fr_inst(w->fn, ref);
    FrInterval truncated;
    if (is_truncation_that_fits(w, inst, &truncated))
        return truncated;
    if (inst->op == FR_OP_LT && fr_is_below(w->floats[inst->args[0]], w->floats[inst->args[1]]))
        return (FrInterval){1, 1, true};
    if (inst->op == FR_OP_PHI)
        return w->joined[ref];
    if (inst->op != FR_OP_SELECT)
        return fr_interval_of(w->fn, inst, w->here);
    FrInterval condition = w->here[inst->args[0]];
    if (condition.low == condition.high)
        return chosen(w, inst, condition.low != 0);
    FrInterval if_true = chosen(w, inst, true);
    return fr_hull(if_true, chosen(w, inst, false));
}

/* Says whether it widened. */
static bool feed_phi(Walk *w, FrRef phi, FrInterval input, bool goes_back)
{
    FrInterval old = w->is_reached[phi] ? w->joined[phi] : input, new = fr_hull(old, input);
    bool widens =
        goes_back && (new.low != old.low || new.high != old.high || new.counts != old.counts);
    w->joined[phi] = widens ? fr_widen(old, new, fr_type_of(w->fn, phi)) : new;
    w->is_reached[phi] = true;
    return widens;
}

static void feed_successor(Walk *w, FrBlockId succ)
{
    uint32_t nphis = fr_count_phis(w->fn, succ), mark = w->assumptions.n;
    if (nphis == 0)
        return;
    uint32_t index = fr_pred_index(w->fn, succ, w->block);
    bool goes_back = w->cfg.enter[succ] <= w->cfg.enter[w->block], has_widened = false;
    assume_edge(w, w->block, succ);
    for (uint32_t i = 0; i < nphis; i++) {
        FrRef phi = fr_block(w->fn, succ)->insts.at[i];
        if (is_tracked(w, phi))
            has_widened |= feed_phi(w, phi, w->here[fr_inst(w->fn, phi)->args[index]], goes_back);
    }
    forget_since(w, mark);
    if (has_widened && !fr_dominates(&w->cfg, succ, w->block))
        w->changed = true;
    else if (has_widened && w->cfg.enter[succ] < w->next)
        w->next = w->cfg.enter[succ];
}

static void enter_block(Walk *w, FrBlockId id)
{
    uint32_t kept = w->assumptions.n;
    while (kept > 0 && (w->assumptions.at[kept - 1].block == id ||
                        !fr_dominates(&w->cfg, w->assumptions.at[kept - 1].block, id)))
        kept--;
    forget_since(w, kept);
    w->block = id;
    const FrBlockIds *preds = &fr_block(w->fn, id)->preds;
    if (preds->n == 1)
        assume_edge(w, preds->at[0], id);
}

/* Changes the operation in place, or gives an operand that it equals. */
static FrRef improve_binary(const Walk *w, FrInst *inst)
{
    FrInterval x = w->here[inst->args[0]], y = w->here[inst->args[1]];
    switch (inst->op) {
    case FR_OP_MUL_SATURATE:
        if (x.low >= 0 && y.low >= 0 && fr_fits(fr_exact_interval(FR_OP_MUL, x, y), inst->type)) {
            inst->op = FR_OP_MUL;
            inst->flags |= FR_NO_WRAP;
        }
        return 0;
    case FR_OP_ADD:
    case FR_OP_SUB:
    case FR_OP_MUL:
        if (inst->type->is_signed && fr_fits(fr_exact_interval(inst->op, x, y), inst->type))
            inst->flags |= FR_NO_WRAP;
        return 0;
    case FR_OP_FLOOR_DIV:
    case FR_OP_FLOOR_MOD:
        if (x.low >= 0 && y.low > 0)
            inst->op = inst->op == FR_OP_FLOOR_DIV ? FR_OP_DIV : FR_OP_REM;
        return 0;
    case FR_OP_MIN:
    case FR_OP_MAX:
        if (x.high > y.low && y.high > x.low)
            return 0;
        return inst->args[(x.high <= y.low) == (inst->op == FR_OP_MIN) ? 0 : 1];
    case FR_OP_WRAP_INDEX:
        if (x.counts)
            return inst->args[0];
        if (x.high < 0)
            inst->op = FR_OP_ADD;
        return 0;
    default:
        return 0;
    }
}

static void improve_conversion(const Walk *w, FrInst *inst)
{
    const FrType *from = fr_type_of(w->fn, inst->args[0]);
    FrInterval integer;
    if (inst->type->kind == FR_FLOAT && from->kind == FR_INT && from->bits == 64)
        integer = w->here[inst->args[0]];
    else if (!is_truncation_that_fits(w, inst, &integer))
        return;
    if (fr_fits(integer, fr_int32))
        inst->flags |= FR_FITS_INT32;
}

static FrRef improve(const Walk *w, FrRef ref)
{
    FrInst *inst = fr_inst(w->fn, ref);
    FrInterval interval = w->here[ref];
    if (inst->op != FR_OP_PHI && !fr_is_pure(inst))
        return 0;
    if (interval.low == interval.high)
        return fr_int(w->fn, inst->type, (int64_t)interval.low);
    if (inst->op == FR_OP_BOUNDED)
        return inst->args[0];
    return fr_op_info[inst->op].nargs == 2 && is_tracked(w, inst->args[0]) ? improve_binary(w, inst)
                                                                           : 0;
}

static void learn(Walk *w, FrRef ref)
{
    const FrInst *inst = fr_inst(w->fn, ref);
    if (is_tracked(w, ref))
        w->here[ref] = evaluate(w, ref);
    else if (inst->type->kind == FR_FLOAT)
        w->floats[ref] = fr_float_bounds_of(w->fn, inst, w->floats, w->here);
}

/* With `replacements`, the intervals have settled and are put to use. */
static void walk(Walk *w, FrReplacements *replacements)
{
    w->changed = false;
    for (w->next = 0; w->next < w->order.n;) {
        enter_block(w, w->order.at[w->next++]);
        const FrBlock *block = fr_block(w->fn, w->block);
        FR_EACH (ref, block->insts) {
            FrInst *inst = fr_inst(w->fn, *ref);
            if (inst->op == FR_OP_CHECK)
                assume(w, inst->args[0], true, 0);
            learn(w, *ref);
            if (replacements && inst->op == FR_OP_CONVERT)
                improve_conversion(w, inst);
            if (replacements && is_tracked(w, *ref))
                replacements->by[*ref] = improve(w, *ref);
        }
        for (uint32_t i = 0; i < block->nsuccs; i++)
            feed_successor(w, block->succs[i]);
    }
    forget_since(w, 0);
}

void fr_apply_ranges(FrFunc *fn, FrArena *scratch)
{
    Walk w = {
        .fn = fn,
        .scratch = scratch,
        .cfg = fr_analyse_cfg(fn, scratch),
        .here = FR_NEW(scratch, FrInterval, fn->insts.n),
        .joined = FR_NEW(scratch, FrInterval, fn->insts.n),
        .floats = FR_NEW(scratch, FrFloatBounds, fn->insts.n),
        .is_reached = FR_NEW(scratch, bool, fn->insts.n),
    };
    w.order = fr_dominator_order(&w.cfg, scratch);
    for (FrRef ref = 1; ref < fn->insts.n; ref++)
        if (fr_op_info[fr_inst(fn, ref)->op].effects & FR_FLOATS)
            learn(&w, ref);
    do
        walk(&w, NULL);
    while (w.changed);

    FrReplacements replacements = fr_new_replacements(fn, scratch);
    walk(&w, &replacements);
    fr_apply_replacements(&replacements);
}
