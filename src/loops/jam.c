/* Unroll-and-jam. In `for k: for j: out[j] += a[k] * b[k, j]`, one pass over j makes the updates of
 * several k, so each item is loaded and stored once for them all. If a loop over rows of `out` is
 * around that, the pass serves two rows, which share the loads of `b`.
 *
 * The inner loop has one store, to an item of its own in each iteration, and to the same items for
 * each k. Everything else that the nest reads is apart from them, and the nest has no check and no
 * variable but its counters. So each item only needs its own updates in order, and gets them.
 *
 * The jammed nest runs first, for as many iterations as it can, or none if a test for overlap
 * fails. The original does the rest. Only the outermost loop polls, where memory is as in Python.
 */
#include "loops/dependence.h"
#include "loops/passes.h"
#include "opt/passes.h"

enum { ROWS = 2, STEPS = 4, MOST_BODY_SIZE = 32, FEWEST_TRIPS = 8, MOST_UNPOLLED_TRIPS = 1 << 26 };
enum { DEEPEST_ADDRESS = 8 };

typedef struct {
    FrNests *n;
    const FrCounted *rows; /* or NULL */
    const FrCounted *steps, *items;
    const FrCounted *outermost;
    FrRef store;
    FrDoubts doubts;
    FrBuilder b;
    uint32_t nrefs;
} Jammer;

/* Choosing */

static bool is_cheap(const FrInst *inst)
{
    return inst->op != FR_OP_BRANCH && !fr_divides_integers(inst) && inst->op != FR_OP_DIV &&
           (inst->op != FR_OP_MATH || inst->imm.i == FR_MATH_FABS || inst->imm.i == FR_MATH_FMA);
}

/* Has it only its counter, and no branch but the tests of loops? */
static bool is_straight(const Jammer *j, const FrCounted *loop)
{
    const FrNests *n = j->n;
    FR_EACH (id, loop->blocks) {
        const FrCounted *own = &n->loops[n->tree.innermost[*id]->index];
        if (own != loop && own != j->steps && own != j->items)
            return false;
        FR_EACH (ref, fr_block(n->fn, *id)->insts) {
            const FrInst *inst = fr_inst(n->fn, *ref);
            bool is_test = inst->op == FR_OP_BRANCH && *id == own->node->header;
            if (inst->op == FR_OP_PHI ? *ref != own->counter.phi : !is_test && !is_cheap(inst))
                return false;
        }
    }
    return loop->counter.rises && !loop->has_checks &&
           fr_most_trips(n->fn, loop->node, &loop->counter) >= FEWEST_TRIPS;
}

static bool is_updated_item(const Jammer *j, FrRef access)
{
    return fr_loop_defines(j->n, j->items, access) && fr_is_same_item(j->n->fn, access, j->store);
}

/* May the value depend on the loop's counter? */
static bool follows(const Jammer *j, const FrCounted *loop, FrRef ref, unsigned depth)
{
    const FrInst *inst = fr_inst(j->n->fn, ref);
    if (!fr_loop_defines(j->n, loop, ref) || inst->op == FR_OP_PHI || depth == 0)
        return ref == loop->counter.phi || depth == 0;
    for (uint32_t i = 0; i < inst->nargs; i++)
        if (follows(j, loop, inst->args[i], depth - 1))
            return true;
    return false;
}

static FrRef address_of(const Jammer *j, FrRef access)
{
    return fr_inst(j->n->fn, access)->args[1];
}

static bool updates_same_items(Jammer *j)
{
    const FrNests *n = j->n;
    FR_EACH (ref, j->items->accesses)
        if (fr_inst(n->fn, *ref)->op == FR_OP_STORE)
            j->store = *ref;
    if (!j->store)
        return false;
    const FrInst *address = fr_inst(n->fn, address_of(j, j->store));
    FrRef stride = fr_stride_along(n, j->items, address_of(j, j->store));
    return stride && fr_equals_int(n->fn, stride, fr_size_of(fr_accessed_type(n->fn, j->store))) &&
           !follows(j, j->steps, address_of(j, j->store), DEEPEST_ADDRESS) &&
           fr_is_invariant(n, j->steps, address->args[0]) &&
           !fr_loop_defines(n, j->steps, fr_inst(n->fn, j->store)->args[0]);
}

/* The loads must also be of the kind that LLVM vectorises. */
static bool only_reads_the_rest(const Jammer *j, const FrCounted *loop, FrDoubts *doubts)
{
    const FrNests *n = j->n;
    FR_EACH (ref, loop->accesses) {
        const FrInst *inst = fr_inst(n->fn, *ref);
        if (*ref == j->store || (inst->op == FR_OP_LOAD && is_updated_item(j, *ref)))
            continue;
        if (inst->op == FR_OP_STORE || inst->type == fr_owner || inst->type == fr_pointer ||
            !fr_are_apart(n, loop, j->store, *ref, doubts))
            return false;
        if (!fr_is_invariant(n, j->items, inst->args[1]) &&
            !fr_stride_along(n, j->items, inst->args[1]))
            return false;
    }
    return true;
}

static bool has_shared_loads(const Jammer *j, const FrCounted *rows)
{
    FR_EACH (ref, j->items->accesses)
        if (!follows(j, rows, address_of(j, *ref), DEEPEST_ADDRESS) &&
            !fr_is_invariant(j->n, j->items, address_of(j, *ref)))
            return true;
    return false;
}

/* The address of the row, to which the inner loop's index is added last. */
static FrRef row_of(const Jammer *j)
{
    return fr_inst(j->n->fn, address_of(j, j->store))->args[0];
}

static void add_rows(Jammer *j, const FrCounted *rows)
{
    const FrNests *n = j->n;
    FrDoubts doubts = {0};
    if (!rows || !rows->is_plain || !is_straight(j, rows) || !has_shared_loads(j, rows) ||
        !fr_has_invariant_ends(n, j->steps, rows) || !fr_has_invariant_ends(n, j->items, rows) ||
        !fr_is_invariant(n, j->items, row_of(j)) || !fr_stride_along(n, rows, row_of(j)) ||
        follows(j, rows, fr_inst(n->fn, address_of(j, j->store))->args[1], DEEPEST_ADDRESS) ||
        fr_loop_defines(n, rows, fr_inst(n->fn, j->store)->args[0]) ||
        !only_reads_the_rest(j, rows, &doubts))
        return;
    j->outermost = j->rows = rows;
    j->doubts = doubts;
}

/* Changing */

/* One iteration of the outer loops: by the original's ref, its values. */
typedef FrRef *Values;

/* Loads come on demand, since nothing that they read changes. */
static FrRef value_of(Jammer *j, Values values, FrRef ref)
{
    if (!fr_loop_defines(j->n, j->outermost, ref))
        return ref;
    if (values[ref])
        return values[ref];
    FrInst copy = *fr_inst(j->n->fn, ref);
    copy.args = fr_copy(j->n->scratch, copy.args, copy.nargs * sizeof *copy.args);
    for (uint32_t i = 0; i < copy.nargs; i++)
        copy.args[i] = value_of(j, values, copy.args[i]);
    if (copy.op == FR_OP_LOAD)
        copy.flags |= FR_INDEPENDENT;
    return values[ref] = fr_emit(&j->b, copy);
}

static FrRef plus(Jammer *j, FrRef x, int64_t y)
{
    return fr_binary_int(&j->b, FR_OP_ADD, x, y);
}

static FrLoop begin_loop(Jammer *j, FrRef start, FrRef stop, int64_t step)
{
    FrLoop loop = fr_begin_loop(&j->b, start, stop, NULL, 0);
    loop.step = fr_i64(&j->b, step);
    return loop;
}

static void let_poll(const Jammer *j, const FrLoop *loop)
{
    fr_terminator(j->n->fn, fr_block(j->n->fn, loop->header)->preds.at[1])->flags &= ~FR_BUILT_IN;
}

static FrRef trips_of(Jammer *j, const FrCounted *loop)
{
    return fr_emit_trips(j->n, loop, j->outermost, &j->b);
}

static FrRef first_of(Jammer *j, const FrCounted *loop)
{
    return fr_hoist(j->n, j->outermost, &j->b, loop->first);
}

/* What the outer loops load and work out stays outside the inner one. */
static Values begin_iteration(Jammer *j, FrRef row, FrRef step)
{
    Values values = FR_NEW(j->n->scratch, FrRef, j->nrefs);
    if (j->rows)
        values[j->rows->counter.phi] = row;
    values[j->steps->counter.phi] = step;
    FR_EACH (id, j->items->blocks) {
        FR_EACH (ref, fr_block(j->n->fn, *id)->insts) {
            const FrInst *inst = fr_inst(j->n->fn, *ref);
            for (uint32_t i = 0; i < inst->nargs; i++)
                if (!fr_loop_defines(j->n, j->items, inst->args[i]))
                    value_of(j, values, inst->args[i]);
            if (inst->op == FR_OP_LOAD && fr_is_invariant(j->n, j->items, inst->args[1]))
                value_of(j, values, *ref);
        }
    }
    return values;
}

/* Gives the store that ends a row's updates. */
static FrInst update_item(Jammer *j, Values *iterations, uint32_t nsteps, FrRef index)
{
    FrInst store = *fr_inst(j->n->fn, j->store);
    FrRef item = 0;
    for (Values *values = iterations; values < iterations + nsteps; values++) {
        (*values)[j->items->counter.phi] = index;
        FR_EACH (ref, j->items->accesses)
            if (item && *ref != j->store && is_updated_item(j, *ref))
                (*values)[*ref] = item;
        item = value_of(j, *values, store.args[2]);
    }
    FrRef args[] = {store.args[0], value_of(j, iterations[0], store.args[1]), item};
    store.args = fr_copy(j->n->scratch, args, sizeof args);
    store.flags |= FR_INDEPENDENT;
    return store;
}

/* The inner loop must be known to run, since its invariant loads come before it. */
static void emit_steps(Jammer *j, FrRef row, FrRef start, FrRef stop, uint32_t nsteps)
{
    uint32_t nrows = j->rows ? ROWS : 1;
    FrLoop steps = begin_loop(j, start, stop, nsteps);
    Values iterations[ROWS][STEPS];
    for (uint32_t r = 0; r < nrows; r++)
        for (uint32_t k = 0; k < nsteps; k++)
            iterations[r][k] =
                begin_iteration(j, row ? plus(j, row, r) : 0, plus(j, steps.cursor, k));
    FrRef first = first_of(j, j->items);
    FrLoop items =
        begin_loop(j, first, fr_binary(&j->b, FR_OP_ADD, first, trips_of(j, j->items)), 1);
    FrInst stores[ROWS];
    for (uint32_t r = 0; r < nrows; r++)
        stores[r] = update_item(j, iterations[r], nsteps, items.cursor);
    for (uint32_t r = 0; r < nrows; r++)
        fr_emit(&j->b, stores[r]);
    fr_end_loop(&j->b, &items, NULL, FR_INDEPENDENT | FR_SHORT_LOOP);
    fr_end_loop(&j->b, &steps, NULL, FR_SCALAR_LOOP);
    if (!j->rows)
        let_poll(j, &steps);
}

/* The end of as many whole groups as the loop has. */
static FrRef end_of_groups(Jammer *j, FrRef first, FrRef trips, int64_t size)
{
    return fr_binary(&j->b, FR_OP_ADD, first, fr_binary_int(&j->b, FR_OP_AND, trips, -size));
}

static void emit_rows(Jammer *j, FrRef start, FrRef stop)
{
    FrLoop rows = begin_loop(j, start, stop, ROWS);
    FrRef first = first_of(j, j->steps), trips = trips_of(j, j->steps);
    FrRef middle = end_of_groups(j, first, trips, STEPS);
    emit_steps(j, rows.cursor, first, middle, STEPS);
    emit_steps(j, rows.cursor, middle, fr_binary(&j->b, FR_OP_ADD, first, trips), 1);
    fr_end_loop(&j->b, &rows, NULL, FR_SCALAR_LOOP);
    let_poll(j, &rows);
}

static FrRef is_within(Jammer *j, FrRef x, int64_t low, int64_t high)
{
    FrRef above = fr_convert(&j->b, plus(j, x, -low), fr_uint64);
    return fr_binary_int(&j->b, FR_OP_LE, above, high - low);
}

static FrRef emit_may_jam(Jammer *j)
{
    FrBuilder *b = &j->b;
    FrRef nitems = trips_of(j, j->items);
    FrRef may = fr_binary(b, FR_OP_AND, fr_emit_apart(j->n, j->outermost, b, &j->doubts),
                          is_within(j, nitems, 1, MOST_UNPOLLED_TRIPS));
    if (!j->rows)
        return may;
    FrRef nsteps = trips_of(j, j->steps);
    FrRef stride = fr_hoist(j->n, j->rows, b, fr_stride_along(j->n, j->rows, row_of(j)));
    int64_t size = fr_size_of(fr_accessed_type(b->fn, j->store));
    FrRef conditions[] = {
        is_within(j, nsteps, 1, MOST_UNPOLLED_TRIPS),
        is_within(j, fr_binary(b, FR_OP_MUL, nitems, nsteps), 1, MOST_UNPOLLED_TRIPS),
        fr_binary(b, FR_OP_LE, fr_binary_int(b, FR_OP_MUL, nitems, size), stride),
    };
    for (size_t i = 0; i < FR_COUNT(conditions); i++)
        may = fr_binary(b, FR_OP_AND, may, conditions[i]);
    return may;
}

static void jam(Jammer *j)
{
    const FrCounted *loop = j->outermost;
    j->nrefs = j->n->fn->insts.n;
    j->b = (FrBuilder){.fn = j->n->fn, .span = j->items->node->span};
    FrOpenBlock entry = fr_open_entry(&j->b, loop);
    FrRef end = end_of_groups(j, loop->first, trips_of(j, loop), j->rows ? ROWS : STEPS);
    end = fr_select(&j->b, emit_may_jam(j), end, loop->first);
    if (j->rows)
        emit_rows(j, loop->first, end);
    else
        emit_steps(j, 0, loop->first, end, STEPS);
    fr_close_block(j->n->fn, &entry, j->b.block);
    fr_inst(j->n->fn, loop->counter.phi)->args[loop->entry] = end;
    fr_terminator(j->n->fn, j->items->latch)->flags |= FR_SHORT_LOOP;
}

static bool jam_around(FrNests *n, const FrCounted *items)
{
    Jammer j = {.n = n, .items = items, .steps = items->parent, .outermost = items->parent};
    if (items->inner || items->size > MOST_BODY_SIZE || !j.steps || !j.steps->is_plain ||
        !is_straight(&j, items) || !is_straight(&j, j.steps) ||
        !fr_has_invariant_ends(n, items, j.steps) || !updates_same_items(&j) ||
        !only_reads_the_rest(&j, j.steps, &j.doubts))
        return false;
    add_rows(&j, j.steps->parent);
    jam(&j);
    return true;
}

void fr_jam_loops(FrFunc *fn, FrArena *scratch)
{
    if (fr_change_loops(fn, scratch, jam_around))
        fr_remove_dead(fn, scratch);
}
