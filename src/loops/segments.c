/* An index that may wrap, a periodic one, and a test of the counter each keep a loop scalar, though
 * they change their behaviour at only one or two iterations. So the loop runs in segments that end
 * at those. Each such *bend* is then a plain sum or a constant, worked out at the segment's start.
 *
 * A segment also ends on both sides of an item that the loop reads throughout and writes once, as
 * Floyd and Warshall's does. LLVM's own test for overlap then passes in the others.
 *
 * The iterations keep their order. A copy of the loop takes the runs that are too short to gain. */
#include "loops/dependence.h"
#include "loops/passes.h"
#include "loops/slopes.h"
#include "opt/passes.h"

enum { FEWEST_TRIPS = 32, MOST_BENDS = 12, MOST_SIZE = 160 };

/* A sloped index, and a level one that it passes. */
typedef struct {
    FrRef moving, level;
} Crossing;

typedef struct {
    FrSlopes slopes;
    FrNests *n;
    const FrCounted *loop;
    FrRefs bends;
    FrRefs hoisted; /* level loads and divisions, which cannot be copied as they are */
    FR_VEC(Crossing) crossings;
    FrDoubts doubts;
    bool needs_no_poll, can_hoist_loads;
    bool is_costly; /* vectors then pay despite strides and ordered sums */
} Cutter;

/* Choosing */

static FrSlope slope(const Cutter *c, FrRef ref)
{
    return fr_slope(&c->slopes, ref);
}

/* Does every iteration load the same number, so that a segment can load it first? */
static bool is_level_load(Cutter *c, FrRef ref)
{
    const FrInst *load = fr_inst(c->n->fn, ref);
    if (!c->can_hoist_loads || load->type->kind != FR_INT || slope(c, load->args[0]) != FR_LEVEL ||
        !fr_dominates(&c->n->cfg, load->block, c->loop->latch) ||
        !fr_is_invariant(c->n, c->loop, load->args[1]) ||
        fr_comes_of_division(c->n, c->loop, load->args[1]))
        return false;
    FrDoubts doubts = c->doubts;
    if (!fr_is_unwritten(c->n, c->loop, ref, &doubts))
        return false;
    c->doubts = doubts;
    return true;
}

static bool is_level_division(const Cutter *c, const FrInst *inst)
{
    return fr_divides_integers(inst) && inst->type == fr_int64 &&
           slope(c, inst->args[0]) == FR_LEVEL && slope(c, inst->args[1]) == FR_LEVEL;
}

/* A shorter period would make many segments. */
static bool is_periodic(const Cutter *c, const FrInst *inst)
{
    return (inst->op == FR_OP_FLOOR_MOD || inst->op == FR_OP_REM) &&
           inst->args[1] == c->loop->counter.bound && fr_is_sloped(slope(c, inst->args[0]));
}

static bool tests_counter(const Cutter *c, const FrInst *inst)
{
    if (inst->op != FR_OP_LT && inst->op != FR_OP_LE && inst->op != FR_OP_EQ &&
        inst->op != FR_OP_NE)
        return false;
    FrSlope x = slope(c, inst->args[0]), y = slope(c, inst->args[1]);
    return (fr_is_sloped(x) && y == FR_LEVEL) || (x == FR_LEVEL && fr_is_sloped(y));
}

/* An index that bends counts as sloped. What is level is so all through the loop. */
static void classify(Cutter *c, FrRef ref)
{
    const FrInst *inst = fr_inst(c->n->fn, ref);
    FrSlope own = fr_derive_slope(&c->slopes, ref);
    if (inst->block == c->loop->node->header) {
        /* Its values may be used after the loop, where no segment's plan holds. */
        own = inst->op == FR_OP_WRAP_INDEX && own != FR_LEVEL ? FR_IRREGULAR : own;
    } else if (inst->op == FR_OP_LOAD ? is_level_load(c, ref) : is_level_division(c, inst)) {
        FR_PUSH(c->n->scratch, c->hoisted, ref);
        own = FR_LEVEL;
    } else if (is_periodic(c, inst)) {
        FR_PUSH(c->n->scratch, c->bends, ref);
        own = slope(c, inst->args[0]);
    } else if ((inst->op == FR_OP_WRAP_INDEX && fr_is_sloped(own)) || tests_counter(c, inst)) {
        FR_PUSH(c->n->scratch, c->bends, ref);
    }
    fr_set_slope(&c->slopes, ref, own);
}

static bool keeps_scalar(const Cutter *c, FrRef ref)
{
    const FrFunc *fn = c->n->fn;
    const FrInst *inst = fr_inst(fn, ref);
    if (inst->op == FR_OP_PHI)
        return !c->is_costly && inst->block == c->loop->node->header &&
               inst->type->kind == FR_FLOAT &&
               !(fr_inst(fn, inst->args[!c->loop->entry])->flags & FR_REASSOC);
    if (inst->op == FR_OP_CHECK)
        return slope(c, inst->args[0]) != FR_LEVEL && !fr_is_division_check(inst);
    if (inst->op != FR_OP_LOAD && inst->op != FR_OP_STORE)
        return false;
    const FrInst *offset = fr_moving_offset(&c->slopes, inst->args[1]);
    if (!offset)
        return inst->op == FR_OP_STORE || slope(c, inst->args[1]) != FR_LEVEL;
    return !c->is_costly && fr_inst(fn, offset->args[2])->op != FR_OP_CONST;
}

static void find_crossings(Cutter *c, FrRef store)
{
    const FrInst *written = fr_moving_offset(&c->slopes, fr_inst(c->n->fn, store)->args[1]);
    FR_EACH (ref, c->loop->accesses) {
        FrRef address = fr_inst(c->n->fn, *ref)->args[1];
        const FrInst *read = fr_inst(c->n->fn, address);
        if (read->op == FR_OP_OFFSET && read->args[0] == written->args[0] &&
            slope(c, address) == FR_LEVEL &&
            !fr_are_apart(c->n, c->loop, *ref, store, &(FrDoubts){0}))
            FR_PUSH(c->n->scratch, c->crossings, (Crossing){written->args[1], read->args[1]});
    }
}

static bool is_costly(const FrInst *inst)
{
    return fr_calls_math(inst) || (inst->op == FR_OP_MATH && inst->imm.i == FR_MATH_SQRT);
}

static bool should_cut(Cutter *c)
{
    const FrCounted *loop = c->loop;
    const FrFunc *fn = c->n->fn;
    if (loop->inner || loop->size > MOST_SIZE ||
        loop->node->flags & (FR_SHORT_LOOP | FR_UNROLLED) ||
        fr_most_trips(fn, loop->node, &loop->counter) < FEWEST_TRIPS)
        return false;
    c->needs_no_poll = loop->node->flags & FR_UNPOLLED || fr_is_one_pass(c->n, loop);
    c->can_hoist_loads = c->needs_no_poll && !fr_has_guard(c->n, loop);
    FR_EACH (id, loop->blocks)
        FR_EACH (ref, fr_block(fn, *id)->insts)
            c->is_costly |= is_costly(fr_inst(fn, *ref));
    FR_EACH (id, loop->blocks) {
        FR_EACH (ref, fr_block(fn, *id)->insts) {
            classify(c, *ref);
            if (keeps_scalar(c, *ref))
                return false;
        }
    }
    FR_EACH (ref, loop->accesses)
        if (fr_inst(fn, *ref)->op == FR_OP_STORE)
            find_crossings(c, *ref);
    uint32_t count = c->bends.n + c->crossings.n;
    return count > 0 && count <= MOST_BENDS;
}

/* Planning a segment */

typedef struct {
    const Cutter *c;
    FrBuilder *b;
    FrRef *at_start; /* by ref: its value in the segment's first iteration */
    FrRef more;      /* a uint64: how many iterations may follow that one */
} Plan;

static FrRef at_start(const Plan *p, FrRef ref)
{
    return fr_copy_value(p->c->n, p->c->loop, p->b, p->at_start, ref);
}

/* The segment ends when the value has reached `last`, or sooner. */
static void stop_at(Plan *p, FrRef ref, FrRef last)
{
    FrRef first = at_start(p, ref);
    FrRef distance = slope(p->c, ref) == FR_RISING ? fr_binary(p->b, FR_OP_SUB, last, first)
                                                   : fr_binary(p->b, FR_OP_SUB, first, last);
    p->more = fr_binary(p->b, FR_OP_MIN, p->more, fr_convert(p->b, distance, fr_uint64));
}

static FrRef one_before(const Plan *p, FrRef ref, FrRef value)
{
    return fr_binary_int(p->b, FR_OP_ADD, value, slope(p->c, ref) == FR_RISING ? -1 : 1);
}

/* Keeps the value from moving between `edge` and the number below. */
static void keep_side(Plan *p, FrRef ref, FrRef edge)
{
    stop_at(p, ref, slope(p->c, ref) == FR_RISING ? one_before(p, ref, edge) : edge);
}

static void keep_from_overflowing(Plan *p, FrRef ref)
{
    if (ref != p->c->loop->counter.moving && ref != p->c->loop->counter.phi)
        keep_side(p, ref, fr_i64(p->b, INT64_MIN));
}

static void keep_equality(Plan *p, FrRef ref, FrRef other)
{
    stop_at(p, ref, one_before(p, ref, other));
    stop_at(p, ref, other);
}

static FrRef plan_test(Plan *p, FrRef ref)
{
    const FrInst *inst = fr_inst(p->b->fn, ref);
    bool is_second = slope(p->c, inst->args[0]) == FR_LEVEL;
    FrRef moving = inst->args[is_second], level = at_start(p, inst->args[!is_second]);
    if (inst->op == FR_OP_EQ || inst->op == FR_OP_NE) {
        keep_equality(p, moving, level);
    } else {
        keep_side(p, moving,
                  fr_binary_int(p->b, FR_OP_ADD, level, (inst->op == FR_OP_LE) != is_second));
        keep_from_overflowing(p, moving);
    }
    return at_start(p, ref);
}

/* The loop does not use a result that a divisor of 0 would give. Gives the divisor. */
static FrRef divide_at_start(Plan *p, FrRef ref)
{
    FrBuilder *b = p->b;
    const FrInst *inst = fr_inst(b->fn, ref);
    bool is_quotient = inst->op == FR_OP_DIV || inst->op == FR_OP_FLOOR_DIV;
    FrRef x = at_start(p, inst->args[0]), n = at_start(p, inst->args[1]);
    n = fr_select(b, fr_binary_int(b, FR_OP_EQ, n, 0), fr_i64(b, 1), n);
    p->at_start[ref] = fr_binary(b, is_quotient ? FR_OP_FLOOR_DIV : FR_OP_FLOOR_MOD, x, n);
    return n;
}

static void plan_period(Plan *p, FrRef ref)
{
    FrBuilder *b = p->b;
    const FrInst *inst = fr_inst(b->fn, ref);
    FrRef n = divide_at_start(p, ref);
    bool rises = slope(p->c, ref) == FR_RISING;
    stop_at(p, ref, fr_binary_int(b, rises ? FR_OP_MAX : FR_OP_MIN, one_before(p, ref, n), 0));
    keep_from_overflowing(p, inst->args[0]);
}

/* Gives a test's outcome, or what an index adds to its first operand. An index that overflows is
 * far outside its array, whether it wraps or not. */
static FrRef plan_bend(Plan *p, FrRef ref)
{
    const FrInst *inst = fr_inst(p->b->fn, ref);
    if (inst->type == fr_bool)
        return plan_test(p, ref);
    if (inst->op == FR_OP_WRAP_INDEX)
        keep_side(p, inst->args[0], fr_i64(p->b, 0));
    else
        plan_period(p, ref);
    FrRef bent = at_start(p, ref);
    return fr_binary(p->b, FR_OP_SUB, bent, at_start(p, inst->args[0]));
}

/* Changing */

static void straighten(const Cutter *c, const FrRef *planned, FrReplacements *replaced)
{
    for (uint32_t i = 0; i < c->bends.n; i++) {
        FrInst *inst = fr_inst(c->n->fn, c->bends.at[i]);
        if (inst->type == fr_bool) {
            replaced->by[c->bends.at[i]] = planned[i];
            continue;
        }
        inst->op = FR_OP_ADD;
        inst->flags = 0;
        inst->args[1] = planned[i];
    }
}

static void cut(const Cutter *c, FrBuilder *b, FrRef last)
{
    const FrCounted *loop = c->loop;
    FrReplacements replaced = fr_new_replacements(b->fn, c->n->scratch);
    Plan p = {c, b, .at_start = FR_NEW(c->n->scratch, FrRef, b->fn->insts.n)};
    FrOpenBlock entry = fr_open_entry(b, loop);
    FR_EACH (ref, c->hoisted) {
        if (fr_inst(b->fn, *ref)->op != FR_OP_LOAD)
            divide_at_start(&p, *ref);
        replaced.by[*ref] = at_start(&p, *ref);
    }
    FrBlockId outer = fr_begin_strips(b, loop);
    FrRef start = fr_inst(b->fn, loop->counter.phi)->args[loop->entry];
    p.at_start[loop->counter.phi] = start;
    p.more = fr_int(b->fn, fr_uint64, -1);
    stop_at(&p, loop->counter.phi, fr_binary_int(b, FR_OP_SUB, last, 1));
    FrRef planned[MOST_BENDS];
    for (uint32_t i = 0; i < c->bends.n; i++)
        planned[i] = plan_bend(&p, c->bends.at[i]);
    FR_EACH (crossing, c->crossings)
        keep_equality(&p, crossing->moving, at_start(&p, crossing->level));
    FrRef length = fr_binary_int(b, FR_OP_ADD, fr_convert(b, p.more, fr_int64), 1);
    FrRef end = FR_EMIT(b, CONCEAL, fr_int64, FR_ARGS(fr_binary(b, FR_OP_ADD, start, length)));
    fr_close_block(b->fn, &entry, b->block);

    straighten(c, planned, &replaced);
    FrFlags flags = c->needs_no_poll ? FR_UNPOLLED : 0;
    fr_terminator(b->fn, loop->latch)->flags |= FR_SHORT_LOOP | flags;
    fr_end_strip(b, loop, end, last);
    fr_repeat_strips(b, outer, flags);
    fr_apply_replacements(&replaced);
}

/* A function must round in one way, whichever copy of the loop calls it. */
static void share_math(const FrNests *n, const FrCounted *loop)
{
    FR_EACH (id, loop->blocks)
        FR_EACH (ref, fr_block(n->fn, *id)->insts)
            if (fr_calls_math(fr_inst(n->fn, *ref)))
                fr_inst(n->fn, *ref)->flags |= FR_BATCHED;
}

static bool cut_if_it_pays(FrNests *n, const FrCounted *loop)
{
    Cutter c = {.slopes = {.n = n, .loop = loop}, .n = n, .loop = loop};
    if (!should_cut(&c))
        return false;
    share_math(n, loop);
    FrBuilder b = {.fn = n->fn, .span = loop->node->span};
    FrOpenBlock entry = fr_open_entry(&b, loop);
    FrRef trips = fr_emit_trips(n, loop, loop, &b);
    FrRef last = fr_binary(&b, FR_OP_ADD, loop->first, trips);
    FrRef is_long = fr_binary(&b, FR_OP_LE, fr_i64(&b, FEWEST_TRIPS), trips);
    fr_keep_fallback(n, loop, &b, &entry,
                     fr_binary(&b, FR_OP_AND, is_long, fr_emit_apart(n, loop, &b, &c.doubts)));
    cut(&c, &b, last);
    return true;
}

void fr_cut_into_segments(FrFunc *fn, FrArena *scratch)
{
    if (fr_change_loops(fn, scratch, cut_if_it_pays))
        fr_remove_dead(fn, scratch);
}
