/* FOLD and SCAN. Along the axis that is fastest in memory, the running value is in registers.
 * Along any other, whole rows are combined with a row of the output. */
#include "arrays/order.h"
#include "arrays/reduce.h"
#include "arrays/sinks.h"

/* Threads that share out a row each take at least this many items, and so few cache lines. */
enum { LEAST_COLUMNS = 64 };

static uint64_t axes_of(const FrNest *n)
{
    return fr_sink_axes(n->b->fn, n->sink);
}

static bool works_along(const FrNest *n, uint32_t axis)
{
    return fr_runs_along(n, axis, axes_of(n));
}

/* How many loops there are up to the last that is, or is not, one of the sink's axes. */
static uint32_t depth_of_last(const FrNest *n, bool is_worked_along)
{
    uint32_t depth = n->rank;
    while (depth > 0 && works_along(n, depth - 1) != is_worked_along)
        depth--;
    return depth;
}

/* Threads take parts of the outermost axis along which results are independent. */
static void share_out(FrNest *n, void (*emit)(FrNest *n))
{
    uint32_t axis = 0;
    while (axis < n->rank && works_along(n, axis))
        axis++;
    if (!(n->sink->flags & FR_THREADED) || axis == n->rank) {
        emit(n);
        return;
    }
    FrRef length = n->extents[axis];
    FrRef nchunks = fr_count_chunks(n, length, axis == n->rank - 1 ? LEAST_COLUMNS : 1);
    FrFork fork = fr_begin_fork(n->b, length, nchunks);
    FrNest part = fr_slice_nest(n, axis, fork.start, fork.stop);
    emit(&part);
    fr_end_fork(n->b, &fork);
}

static void emit_whole(FrNest *n, FrPoint *point, FrRef *state)
{
    n->point = point;
    fr_plan_loops(n);
    fr_emit_loops(n, fr_i64(n->b, 0), fr_nest_length(n), state);
}

static FrNest with_outputs_moved(const FrNest *n, FrRef index, const FrRef *strides)
{
    FrNest moved = *n;
    moved.accesses.at = fr_copy(n->scratch, n->accesses.at, n->noutputs * sizeof(FrAccess));
    for (uint32_t i = 0; i < n->noutputs; i++) {
        FrAccess *output = &moved.accesses.at[i];
        FrRef stride = strides ? strides[i] : fr_i64(n->b, fr_size_of(output->array->item));
        output->cursor = fr_offset(n->b, output->cursor, index, stride);
    }
    return moved;
}

/* Stores the identity in the next `count` items of the outputs. */
static void reset_outputs(const FrNest *n, FrRef count)
{
    FrLoop loop = fr_begin_loop(n->b, fr_i64(n->b, 0), count, NULL, 0);
    FrNest here = with_outputs_moved(n, loop.index, NULL);
    fr_store_outputs(&here, fr_identity(n), FR_INDEPENDENT, NULL);
    fr_end_loop(n->b, &loop, NULL, FR_INDEPENDENT);
}

/* Folds */

static void fold_in_registers(FrNest *n, bool is_rare)
{
    FrOuterLoops outer = fr_begin_outer_loops(n, depth_of_last(n, false));
    FrNest *inner = &outer.inner;
    fr_plan_loops(inner);
    const FrRef *item = is_rare ? fr_reduce_nest_slowly(inner) : fr_reduce_nest(inner, false);
    fr_store_outputs(inner, item, 0, NULL);
    fr_end_outer_loops(&outer);
}

static void fold_items(FrNest *n)
{
    fold_in_registers(n, false);
}

static void fold_items_by_strides(FrNest *n)
{
    fr_follow_memory_along(n, axes_of(n));
    fold_items(n);
}

static void fold_items_slowly(FrNest *n)
{
    fold_in_registers(n, true);
}

/* With the old total first, LLVM stores a float maximum through a mask, which is slow. */
static void fold_point(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    FrRef *old = fr_load_outputs(n, flags), *total = old;
    if (!(n->sink->flags & FR_ORDERED))
        total = fr_copy(n->scratch, item,
                        fr_type_of(n->b->fn, n->sink->args[0])->nparts * sizeof *item);
    fr_combine(n, total == old ? item : old, flags, total);
    fr_store_outputs(n, total, flags, state);
}

static FrRef count_results(const FrNest *n, uint32_t from)
{
    FrRef count = fr_i64(n->b, 1);
    for (uint32_t axis = from; axis < n->rank; axis++)
        if (!works_along(n, axis))
            count = fr_binary(n->b, FR_OP_MUL, count, n->extents[axis]);
    return count;
}

static void combine_rows(FrNest *n)
{
    FrOuterLoops outer = fr_begin_outer_loops(n, depth_of_last(n, true));
    emit_whole(&outer.inner, fold_point, NULL);
    fr_end_outer_loops(&outer);
}

static void fold_rows(FrNest *n)
{
    reset_outputs(n, count_results(n, 0));
    combine_rows(n);
}

static void fold_rows_by_strides(FrNest *n)
{
    reset_outputs(n, count_results(n, 0));
    fr_follow_memory_along(n, axes_of(n));
    combine_rows(n);
}

static FrRef magnitude(FrBuilder *b, FrRef x)
{
    return fr_binary(b, FR_OP_MAX, x, FR_EMIT(b, NEG, fr_int64, FR_ARGS(x)));
}

/* The shortest step through an array along the sink's axes, or along the others. */
static FrRef least_step(const FrNest *n, const FrAccess *source, bool is_worked_along)
{
    FrBuilder *b = n->b;
    FrRef never = fr_i64(b, INT64_MAX), least = never;
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        if (works_along(n, axis) != is_worked_along)
            continue;
        FrRef stride = source->strides[axis];
        FrRef moves = fr_binary(b, FR_OP_AND, fr_binary_int(b, FR_OP_NE, stride, 0),
                                fr_binary_int(b, FR_OP_NE, n->extents[axis], 1));
        least = fr_binary(b, FR_OP_MIN, least, fr_select(b, moves, magnitude(b, stride), never));
    }
    return least;
}

static FrRef works_along_fastest(const FrNest *n, const FrAccess *source)
{
    FrRef along = least_step(n, source, true), across = least_step(n, source, false);
    return fr_binary(n->b, FR_OP_LE, along, across);
}

/* bool: a summed axis proves to be the fastest in memory after all. NumPy then adds pairwise, and
 * adding up rows would be less accurate. */
static FrRef sums_the_fastest_axis(const FrNest *n)
{
    FrBuilder *b = n->b;
    uint32_t depth = depth_of_last(n, true);
    if (!(n->sink->flags & FR_COMPENSATED) || depth == 0)
        return fr_int(b->fn, fr_bool, false);
    FrRef has_no_rows = fr_binary_int(b, FR_OP_EQ, count_results(n, depth), 1);
    const FrAccess *source = n->accesses.at + n->noutputs;
    if (n->accesses.n == n->noutputs || !source->array || source->array->layout != FR_LAYOUT_ANY)
        return has_no_rows;
    /* Rows along which the source is broadcast are as fast as any. */
    FrRef row_step = magnitude(b, source->strides[n->rank - 1]);
    FrRef is_faster = fr_binary(b, FR_OP_LT, least_step(n, source, true), row_step);
    return fr_binary(b, FR_OP_OR, has_no_rows, is_faster);
}

typedef struct {
    FrNest nest;
    void (*emit)(FrNest *n);
} Version;

static void choose(FrRef condition, Version rare, Version usual)
{
    FrBuilder *b = usual.nest.b;
    if (fr_equals_int(b->fn, condition, 0)) {
        share_out(&usual.nest, usual.emit);
        return;
    }
    FrBlockId first = fr_new_block(b->fn), second = fr_new_block(b->fn), done = fr_new_block(b->fn);
    fr_inst(b->fn, fr_branch(b, fr_not(b, condition), first, second))->flags |= FR_LIKELY;
    b->block = first;
    share_out(&usual.nest, usual.emit);
    fr_jump(b, done);
    b->block = second;
    share_out(&rare.nest, rare.emit);
    fr_jump(b, done);
    b->block = done;
}

void fr_expand_fold(FrBuilder *b, FrRef fold, FrArena *scratch)
{
    const FrInst *sink = fr_inst(b->fn, fold);
    FrNest rows = fr_describe_nest(b, sink, 0, scratch);
    FrNest items = fr_describe_nest(b, sink, axes_of(&rows), scratch);
    const FrAccess *source = fr_unknown_order(&rows);
    if (source && depth_of_last(&rows, true) > 0 && depth_of_last(&rows, false) > 0)
        choose(
            works_along_fastest(&rows, source), (Version){items, fold_items_by_strides},
            (Version){fr_describe_nest(b, sink, ~axes_of(&rows), scratch), fold_rows_by_strides});
    else if (works_along(&rows, rows.rank - 1))
        share_out(&items, fold_items);
    else
        choose(sums_the_fastest_axis(&rows), (Version){items, fold_items_slowly},
               (Version){rows, fold_rows});
}

/* Scans */

static void scan_point(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    fr_combine(n, item, flags, state);
    fr_store_outputs(n, state, flags, NULL);
}

static void scan_line(FrNest *n, FrRef *state)
{
    n->nstate = fr_type_of(n->b->fn, n->sink->args[0])->nparts;
    emit_whole(n, scan_point, state);
}

static void scan_items(FrNest *n)
{
    FrOuterLoops outer = fr_begin_outer_loops(n, n->rank - 1);
    scan_line(&outer.inner, fr_identity(n));
    fr_end_outer_loops(&outer);
}

/* Where the outputs' previous row is. The first row is its own, and starts as the identity. */
typedef struct {
    FrRef steps;
    FrRef *strides;
} Previous;

static void scan_row_point(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    (void)state;
    const Previous *previous = n->context;
    FrNest before = with_outputs_moved(n, previous->steps, previous->strides);
    scan_point(n, item, flags, fr_load_outputs(&before, flags));
}

static void scan_rows(FrNest *n)
{
    FrBuilder *b = n->b;
    uint32_t depth = depth_of_last(n, true);
    FrOuterLoops outer = fr_begin_outer_loops(n, depth);
    FrRef zero = fr_i64(b, 0);
    FrRef is_first = fr_binary(b, FR_OP_EQ, depth ? outer.loops[depth - 1].index : zero, zero);
    Previous previous = {fr_select(b, is_first, zero, fr_i64(b, -1)),
                         FR_NEW(n->scratch, FrRef, n->noutputs)};
    for (uint32_t i = 0; i < n->noutputs; i++)
        previous.strides[i] = depth ? n->accesses.at[i].strides[depth - 1] : zero;
    reset_outputs(&outer.inner, fr_select(b, is_first, outer.inner.count, zero));
    outer.inner.context = &previous;
    emit_whole(&outer.inner, scan_row_point, NULL);
    fr_end_outer_loops(&outer);
}

/* Each chunk but the last is reduced first, so that the later ones know where to start. */
static void scan_line_on_threads(FrNest *n)
{
    FrBuilder *b = n->b;
    const FrType *type = fr_type_of(b->fn, n->sink->args[0]);
    FrRef records = fr_stack(b, (int64_t)FR_MAX_NEST_CHUNKS * type->nparts);
    FrRef nchunks = fr_count_chunks(n, n->count, 1);
    FrFork fork = fr_begin_fork(b, n->count, nchunks);
    FrRef is_last = fr_binary(b, FR_OP_EQ, fork.stop, n->count);
    FrNest part = fr_slice_nest(n, 0, fork.start, fr_select(b, is_last, fork.start, fork.stop));
    fr_plan_loops(&part);
    FrRef *item = fr_reduce_nest(&part, false);
    for (uint32_t i = 0; i < type->nparts; i++)
        fr_store_slot(b, fr_chunk_record(n, records, fork.chunk), i, item[i]);
    fr_end_fork(b, &fork);

    fork = fr_begin_fork(b, n->count, nchunks);
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), fork.chunk, fr_identity(n), type->nparts);
    FrRef *state = fr_copy(n->scratch, loop.carried, type->nparts * sizeof *state);
    for (uint32_t i = 0; i < type->nparts; i++)
        item[i] = fr_load_slot(b, fr_chunk_record(n, records, loop.index), i, type->parts[i], 0);
    fr_combine(n, item, 0, state);
    fr_end_loop(b, &loop, state, FR_SCALAR_LOOP);
    part = fr_slice_nest(n, 0, fork.start, fork.stop);
    scan_line(&part, loop.carried);
    fr_end_fork(b, &fork);
}

void fr_expand_scan(FrBuilder *b, FrRef scan, FrArena *scratch)
{
    FrNest n = fr_describe_nest(b, fr_inst(b->fn, scan), 0, scratch);
    if (!works_along(&n, n.rank - 1))
        share_out(&n, scan_rows);
    else if (n.rank == 1 && (n.sink->flags & FR_THREADED))
        scan_line_on_threads(&n);
    else
        share_out(&n, scan_items);
}
