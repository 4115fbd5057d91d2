/* The lowest and highest address that an access can have in a loop, worked out before it. */
#include "loops/dependence.h"

/* An index with a wider range fails the test, so that no product with a stride overflows. */
enum { MOST_WIDTH = INT32_MAX, MOST_STEPS = 96 };
/* The instructions of a loop that does little but run another. */
enum { SIZE_OF_SHELL = 24 };

/* As int64s. Both ends are included. */
typedef struct {
    FrRef low, high;
} Range;

typedef struct {
    const FrNests *n;
    const FrCounted *loop;
    FrBuilder *b; /* NULL in a trial, which makes no code */
    FrBlockId user;
    FrMap known; /* by ref */
    FrRef holds;
    uint32_t nsteps;
    bool has_failed;
} Ranger;

static FrRef emit(const Ranger *r, FrOp op, FrRef x, FrRef y)
{
    return r->b ? fr_binary(r->b, op, x, y) : x;
}

static FrRef number(const Ranger *r, int64_t value)
{
    return fr_int(r->n->fn, fr_int64, value);
}

static Range sum(const Ranger *r, FrOp op, Range x, Range y)
{
    bool adds = op == FR_OP_ADD;
    FrRef low = emit(r, op, x.low, adds ? y.low : y.high);
    return (Range){
        low, x.low == x.high && y.low == y.high ? low : emit(r, op, x.high, adds ? y.high : y.low)};
}

static void require_below(Ranger *r, FrRef x, int64_t limit)
{
    if (r->b)
        r->holds = emit(r, FR_OP_AND, r->holds,
                        fr_binary_int(r->b, FR_OP_LT, fr_convert(r->b, x, fr_uint64), limit));
}

static Range if_narrow(Ranger *r, Range range)
{
    require_below(r, emit(r, FR_OP_SUB, range.high, range.low), MOST_WIDTH);
    return range;
}

static Range range_of(Ranger *r, FrRef ref);

static Range product(Ranger *r, FrRef index, FrRef factor)
{
    r->has_failed |= !fr_is_invariant(r->n, r->loop, factor);
    Range x = range_of(r, index);
    int64_t known = -1;
    fr_is_int(r->n->fn, factor, &known);
    factor = range_of(r, factor).low;
    FrRef low = emit(r, FR_OP_MUL, x.low, factor);
    if (x.low == x.high)
        return (Range){low, low};
    FrRef high = emit(r, FR_OP_MUL, x.high, factor);
    return known >= 0 ? (Range){low, high}
                      : (Range){emit(r, FR_OP_MIN, low, high), emit(r, FR_OP_MAX, low, high)};
}

/* Of the value that the loop tests. */
static Range range_of_index(Ranger *r, const FrCounted *loop)
{
    bool rises = loop->counter.rises;
    Range start = range_of(r, loop->first), bound = range_of(r, loop->counter.bound);
    if (loop->origin)
        start = sum(r, rises ? FR_OP_ADD : FR_OP_SUB, range_of(r, loop->origin), start);
    Range range = rises ? (Range){start.low, emit(r, FR_OP_SUB, bound.high, number(r, 1))}
                        : (Range){emit(r, FR_OP_ADD, bound.low, number(r, 1)), start.high};
    return if_narrow(r, range);
}

static const FrCounted *loop_that_tests(const Ranger *r, FrRef ref)
{
    const FrInst *inst = fr_inst(r->n->fn, ref);
    for (uint32_t i = 0; i <= inst->nargs; i++) {
        const FrCounted *loop = fr_counted_by(r->n, i ? inst->args[i - 1] : ref, r->user);
        if (loop && loop->counter.moving == ref)
            return loop;
    }
    return NULL;
}

static Range work_out(Ranger *r, FrRef ref)
{
    const FrInst *inst = fr_inst(r->n->fn, ref);
    if (fr_is_invariant(r->n, r->loop, ref)) {
        FrRef value = r->b ? fr_convert(r->b, fr_hoist(r->n, r->loop, r->b, ref), fr_int64) : ref;
        return (Range){value, value};
    }
    const FrCounted *loop = loop_that_tests(r, ref);
    if (loop)
        return range_of_index(r, loop);
    if ((loop = fr_counted_by(r->n, ref, r->user))) {
        Range index = range_of(r, loop->counter.moving), origin = range_of(r, loop->origin);
        return loop->counter.rises ? sum(r, FR_OP_SUB, index, origin)
                                   : sum(r, FR_OP_SUB, origin, index);
    }
    Range x = {ref, ref};
    switch (inst->op) {
    case FR_OP_ADD:
    case FR_OP_SUB:
        x = range_of(r, inst->args[0]);
        return sum(r, inst->op, x, range_of(r, inst->args[1]));
    case FR_OP_MUL: {
        bool is_second = fr_is_invariant(r->n, r->loop, inst->args[0]);
        /* Under a condition, most of its values need not be indices, and they may wrap. */
        FrRef factor = range_of(r, inst->args[!is_second]).low;
        require_below(r, emit(r, FR_OP_ADD, factor, number(r, MOST_WIDTH)), 2LL * MOST_WIDTH);
        return if_narrow(r, product(r, inst->args[is_second], inst->args[!is_second]));
    }
    case FR_OP_OFFSET:
        x = range_of(r, inst->args[0]);
        return sum(r, FR_OP_ADD, x, product(r, inst->args[1], inst->args[2]));
    case FR_OP_WRAP_INDEX:
        x = range_of(r, inst->args[1]);
        return (Range){number(r, 0), emit(r, FR_OP_SUB, x.high, number(r, 1))};
    default:
        r->has_failed = true;
        return x;
    }
}

/* Whether a counter has a range depends on where it is used, which the trial has seen to. */
static Range range_of(Ranger *r, FrRef ref)
{
    const Range *known = fr_map_get(&r->known, &ref, sizeof ref).constant;
    if (known)
        return *known;
    r->has_failed |= !r->b && ++r->nsteps > MOST_STEPS;
    Range range = r->has_failed ? (Range){ref, ref} : work_out(r, ref);
    fr_map_slot(r->n->scratch, &r->known, &ref, sizeof ref)->constant =
        fr_copy(r->n->scratch, &range, sizeof range);
    return range;
}

/* The high end is just past the last byte. */
static Range extent_of(Ranger *r, FrRef access)
{
    const FrInst *inst = fr_inst(r->n->fn, access);
    r->user = inst->block;
    Range range = range_of(r, inst->args[1]);
    FrRef size = number(r, fr_size_of(fr_accessed_type(r->n->fn, access)));
    return (Range){range.low, emit(r, FR_OP_ADD, range.high, size)};
}

bool fr_has_extent(const FrNests *n, const FrCounted *loop, FrRef access)
{
    Ranger trial = {.n = n, .loop = loop};
    extent_of(&trial, access);
    return !trial.has_failed;
}

FrRef fr_emit_most_trips(const FrNests *n, const FrCounted *loop, const FrCounted *around,
                         FrBuilder *b)
{
    Ranger r = {.n = n, .loop = around, .b = b, .user = loop->latch};
    r.holds = fr_int(n->fn, fr_bool, true);
    Range index = range_of(&r, loop->counter.moving);
    FrRef width = emit(&r, FR_OP_SUB, index.high, index.low);
    return r.has_failed ? 0 : emit(&r, FR_OP_ADD, width, number(&r, 1));
}

/* Accesses to one array on the same side of a test share it, so that tests stay few. */
typedef struct {
    FrRef groups[2];
    FrRefs accesses[2];
} Test;

typedef FR_VEC(Test) Tests;

/* Within one array, only the items of a row go together. */
static FrRef group_of(const FrFunc *fn, FrRef access, FrRef other)
{
    FrRef address = fr_inst(fn, access)->args[1], base = fr_base_of(fn, address);
    if (base != fr_base_of(fn, fr_inst(fn, other)->args[1]))
        return base;
    const FrInst *inst = fr_inst(fn, address);
    bool is_field = inst->op == FR_OP_OFFSET && inst->args[0] != base &&
                    fr_inst(fn, inst->args[1])->op == FR_OP_CONST;
    return is_field ? inst->args[0] : address;
}

static void add_access(const FrNests *n, FrRefs *accesses, FrRef ref)
{
    FR_EACH (known, *accesses)
        if (*known == ref)
            return;
    FR_PUSH(n->scratch, *accesses, ref);
}

static void add_pair(const FrNests *n, Tests *tests, FrAccessPair pair)
{
    Test own = {.groups = {group_of(n->fn, pair.x, pair.y), group_of(n->fn, pair.y, pair.x)}};
    uint32_t i = 0;
    while (i < tests->n &&
           (tests->at[i].groups[0] != own.groups[0] || tests->at[i].groups[1] != own.groups[1]))
        i++;
    if (i == tests->n)
        FR_PUSH(n->scratch, *tests, own);
    add_access(n, &tests->at[i].accesses[0], pair.x);
    add_access(n, &tests->at[i].accesses[1], pair.y);
}

static Range extent_of_all(Ranger *r, const FrRefs *accesses)
{
    Range all = extent_of(r, accesses->at[0]);
    for (uint32_t i = 1; i < accesses->n; i++) {
        Range own = extent_of(r, accesses->at[i]);
        all.low = emit(r, FR_OP_MIN, all.low, own.low);
        all.high = emit(r, FR_OP_MAX, all.high, own.high);
    }
    return all;
}

FrRef fr_emit_apart(const FrNests *n, const FrCounted *loop, FrBuilder *b, const FrDoubts *doubts)
{
    Ranger r = {.n = n, .loop = loop, .b = b, .holds = fr_int(n->fn, fr_bool, true)};
    Tests tests = {0};
    FR_EACH (pair, *doubts)
        add_pair(n, &tests, *pair);
    FR_EACH (test, tests) {
        Range x = extent_of_all(&r, &test->accesses[0]), y = extent_of_all(&r, &test->accesses[1]);
        FrRef below = fr_binary(b, FR_OP_LE, x.high, y.low);
        FrRef apart = fr_binary(b, FR_OP_OR, below, fr_binary(b, FR_OP_LE, y.high, x.low));
        r.holds = fr_binary(b, FR_OP_AND, r.holds, apart);
    }
    return r.holds;
}

const FrCounted *fr_place_for_test(const FrNests *n, const FrCounted *loop, const FrDoubts *doubts)
{
    for (const FrCounted *outer = loop->parent; outer && outer->is_plain; outer = outer->parent) {
        FrDoubts again = {0};
        FR_EACH (pair, *doubts)
            if (!fr_are_apart(n, outer, pair->x, pair->y, &again))
                return loop;
        if (outer->size > 2 * loop->size + SIZE_OF_SHELL)
            return loop;
        loop = outer;
    }
    return loop;
}
