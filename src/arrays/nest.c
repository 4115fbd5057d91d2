#include "arrays/nest.h"

#include "arrays/tiles.h"

/* A chunk does at least this much work, in the units of FrStream.cost. A unit takes 0.04 to 0.12
 * ns, so a chunk takes as long as waking a thread and waiting for it to start: some 10
 * microseconds. */
enum { CHUNK_WORK = 1 << 17, CHUNKS_PER_THREAD = 4 };
/* The one loop of a space that has a single point. */
enum { NO_AXIS = FR_MAX_RANK };

bool fr_runs_along(const FrNest *n, uint32_t axis, uint64_t axes)
{
    return axes >> n->axes[axis] & 1;
}

int64_t fr_unit_stride(const FrAccess *access)
{
    return access->array ? fr_size_of(access->array->item) : 1;
}

static FrRef truth(const FrNest *n, bool value)
{
    return fr_int(n->b->fn, fr_bool, value);
}

static FrAccess still_access(const FrNest *n, FrRef ref)
{
    FrAccess access = {.ref = ref, .cursor = fr_i64(n->b, 0)};
    access.strides = FR_NEW(n->scratch, FrRef, n->rank);
    access.is_dense = FR_NEW(n->scratch, FrRef, n->rank);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        access.strides[axis] = fr_i64(n->b, 0);
        access.is_dense[axis] = truth(n, false);
    }
    return access;
}

/* An extent that is 0 or 1 can be taken for 1. */
static FrRef at_most_one(const FrFunc *fn, FrRef extent)
{
    const FrInst *inst = fr_inst(fn, extent);
    return inst->op == FR_OP_BOUNDED && fr_equals_int(fn, inst->args[2], 1) ? inst->args[2]
                                                                            : extent;
}

/* Shapes have been checked, so an extent that is not the space's is 1. Gives whether it moves. */
static FrRef follow_axis(const FrNest *n, FrAccess *access, uint32_t axis, FrRef extent,
                         FrRef stride)
{
    FrBuilder *b = n->b;
    int64_t known = 0;
    FrRef moves = fr_is_int(b->fn, at_most_one(b->fn, extent), &known)
                      ? truth(n, known != 1)
                      : fr_binary(b, FR_OP_EQ, extent, n->extents[axis]);
    access->strides[axis] = fr_select(b, moves, stride, fr_i64(b, 0));
    return moves;
}

/* The axis of an operand of this rank that a loop runs along, or a negative number. */
static int own_axis(const FrNest *n, uint32_t axis, uint32_t ndim)
{
    if (n->axes[axis] == NO_AXIS)
        return -1;
    return (int)(n->axes[axis] + ndim) - (int)fr_sink_space(n->b->fn, n->sink).rank;
}

/* The next slower axis in a contiguous array's memory, leaving out extents of 1. */
static int slower_axis(const FrFunc *fn, FrView view, int own)
{
    int step = view.type->layout == FR_LAYOUT_F ? 1 : -1;
    for (own += step; own >= 0 && own < (int)view.type->ndim; own += step)
        if (!fr_equals_int(fn, view.shape[own], 1))
            return own;
    return -1;
}

static FrAccess view_access(const FrNest *n, FrRef ref)
{
    FrFunc *fn = n->b->fn;
    FrView view = fr_view(fn, ref);
    FrAccess access = still_access(n, ref);
    access.owner = view.owner;
    access.array = view.type;
    access.cursor = view.data;
    int fastest = -1;
    if (view.type->layout != FR_LAYOUT_ANY)
        fastest = slower_axis(fn, view, view.type->layout == FR_LAYOUT_F ? -1 : view.type->ndim);
    FrRef is_dense = truth(n, true);
    for (int axis = (int)n->rank - 1, expected = fastest; axis >= 0; axis--) {
        int own = own_axis(n, (uint32_t)axis, view.type->ndim);
        if (own < 0) {
            expected = -1;
            continue;
        }
        FrRef stride = own == fastest ? fr_i64(n->b, fr_unit_stride(&access)) : view.strides[own];
        FrRef moves = follow_axis(n, &access, (uint32_t)axis, view.shape[own], stride);
        is_dense = own == expected ? fr_binary(n->b, FR_OP_AND, is_dense, moves) : truth(n, false);
        access.is_dense[axis] = is_dense;
        expected = slower_axis(fn, view, own);
    }
    return access;
}

static FrAccess iota_access(const FrNest *n, FrRef ref)
{
    const FrInst *iota = fr_inst(n->b->fn, ref);
    FrAccess access = still_access(n, ref);
    for (uint32_t axis = 0; axis < n->rank; axis++)
        if (own_axis(n, axis, (uint32_t)iota->imm.i + 1) == 0)
            follow_axis(n, &access, axis, iota->args[0], fr_i64(n->b, 1));
    return access;
}

static void count_points(FrNest *n)
{
    n->count = n->extents[0];
    for (uint32_t axis = 1; axis < n->rank; axis++)
        n->count = fr_binary(n->b, FR_OP_MUL, n->count, n->extents[axis]);
}

static void add_loops(FrNest *n, FrSpace space, uint64_t axes)
{
    for (uint32_t i = 0; i < space.rank; i++) {
        uint32_t axis = fr_is_reversed(n->b->fn, n->sink) ? space.rank - 1 - i : i;
        if ((axes >> axis & 1) && !fr_equals_int(n->b->fn, space.shape[axis], 1)) {
            n->axes[n->rank] = axis;
            n->extents[n->rank++] = space.shape[axis];
        }
    }
}

FrNest fr_describe_nest(FrBuilder *b, const FrInst *sink, uint64_t innermost, FrArena *scratch)
{
    FrSpace space = fr_sink_space(b->fn, sink);
    FrRefs outputs = fr_sink_outputs(b->fn, sink);
    FrNest n = {
        .b = b,
        .scratch = scratch,
        .sink = sink,
        .stream = fr_sink_stream(b->fn, sink, scratch),
        .axes = FR_NEW(scratch, uint32_t, space.rank + 1),
        .extents = FR_NEW(scratch, FrRef, space.rank + 1),
        .noutputs = outputs.n,
        .row = fr_emit_row,
    };
    add_loops(&n, space, ~innermost);
    add_loops(&n, space, innermost);
    if (n.rank == 0) {
        n.axes[0] = NO_AXIS;
        n.extents[n.rank++] = fr_i64(b, 1);
    }
    count_points(&n);

    FR_EACH (ref, outputs)
        FR_PUSH(scratch, n.accesses, view_access(&n, *ref));
    FR_EACH (ref, n.stream.nodes) {
        FrOp op = fr_inst(b->fn, *ref)->op;
        if (op == FR_OP_VIEW || op == FR_OP_IOTA)
            FR_PUSH(scratch, n.accesses,
                    op == FR_OP_VIEW ? view_access(&n, *ref) : iota_access(&n, *ref));
    }
    return n;
}

static bool is_constant(const FrFunc *fn, FrRef ref)
{
    return fr_inst(fn, ref)->op == FR_OP_CONST;
}

static FrRef has_unit_stride(const FrNest *n, const FrAccess *access)
{
    FrFunc *fn = n->b->fn;
    FrRef stride = access->strides[n->rank - 1];
    bool is_kept = is_constant(fn, stride) || access->tile;
    if (access->step)
        return fr_binary(n->b, FR_OP_EQ, access->step,
                         is_kept ? stride : fr_i64(n->b, fr_unit_stride(access)));
    if (is_kept)
        return truth(n, true);
    /* An array in the other order is as good as never dense along this axis. */
    if (access->array && access->array->layout != FR_LAYOUT_ANY &&
        fr_equals_int(fn, access->is_dense[n->rank - 1], 0))
        return truth(n, false);
    FrRef moves = fr_moves_by_one(n, access);
    if (moves)
        return moves;
    return fr_binary_int(n->b, FR_OP_EQ, stride, fr_unit_stride(access));
}

FrRef fr_has_unit_strides(const FrNest *n)
{
    FrRef all = truth(n, true);
    FR_EACH (access, n->accesses)
        all = fr_binary(n->b, FR_OP_AND, all, has_unit_stride(n, access));
    return all;
}

static FrNest copied(const FrNest *n)
{
    FrNest copy = *n;
    copy.accesses.at = fr_copy(n->scratch, n->accesses.at, n->accesses.n * sizeof(FrAccess));
    copy.extents = fr_copy(n->scratch, n->extents, n->rank * sizeof(FrRef));
    return copy;
}

static void drop_outer_axes(FrNest *n, uint32_t count)
{
    *n = copied(n);
    FR_EACH (access, n->accesses) {
        access->strides += count;
        access->is_dense += count;
    }
    n->axes += count;
    n->extents += count;
    n->rank -= count;
}

static bool stands_still(const FrNest *n, const FrAccess *access)
{
    for (uint32_t axis = 0; axis < n->rank; axis++)
        if (!fr_equals_int(n->b->fn, access->strides[axis], 0))
            return false;
    return !access->step;
}

void fr_plan_loops(FrNest *n)
{
    n->is_flat = truth(n, true);
    *n = copied(n);
    fr_give_tiles(n);
    n->is_unit = fr_has_unit_strides(n);
    FR_EACH (access, n->accesses)
        if (n->rank > 1 && !stands_still(n, access))
            n->is_flat = fr_binary(n->b, FR_OP_AND, n->is_flat, access->is_dense[0]);
    if (fr_equals_int(n->b->fn, n->is_flat, 1)) {
        drop_outer_axes(n, n->rank - 1);
        n->extents[0] = n->count;
    }
}

FrRef fr_nest_length(const FrNest *n)
{
    return fr_select(n->b, n->is_flat, n->count, n->extents[0]);
}

FrRef fr_count_chunks(const FrNest *n, FrRef length, int64_t least)
{
    FrBuilder *b = n->b;
    FrRef points = fr_binary(b, FR_OP_DIV, n->count, fr_binary_int(b, FR_OP_MAX, length, 1));
    FrRef needed = fr_i64(b, CHUNK_WORK / (1 + n->accesses.n + n->stream.cost));
    FrRef grain = fr_binary(b, FR_OP_DIV, needed, fr_binary_int(b, FR_OP_MAX, points, 1));
    grain = fr_binary_int(b, FR_OP_ADD, grain, least);
    FrRef limit = fr_i64(b, FR_MAX_NEST_CHUNKS);
    FrRef nchunks = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_chunks",
                            FR_ARGS(length, grain, fr_i64(b, CHUNKS_PER_THREAD), limit));
    return fr_bounded(b, nchunks, fr_i64(b, 1), limit);
}

FrNest fr_advance_nest(const FrNest *n, uint32_t axis, FrRef index, bool is_unit)
{
    FrBuilder *b = n->b;
    FrNest moved = copied(n);
    FR_EACH (access, moved.accesses) {
        FrRef stride = access->strides[axis];
        if (is_unit && !is_constant(b->fn, stride))
            stride = fr_i64(b, fr_unit_stride(access));
        if (!is_unit && access->step && axis == n->rank - 1)
            stride = access->step;
        access->cursor = access->array ? fr_offset(b, access->cursor, index, stride)
                                       : fr_exact(b, FR_OP_ADD, access->cursor,
                                                  fr_exact(b, FR_OP_MUL, index, stride));
    }
    return moved;
}

FrNest fr_slice_nest(const FrNest *n, uint32_t axis, FrRef start, FrRef stop)
{
    FrNest part = fr_advance_nest(n, axis, start, false);
    part.extents[axis] = fr_exact(n->b, FR_OP_SUB, stop, start);
    count_points(&part);
    return part;
}

FrOuterLoops fr_begin_outer_loops(const FrNest *n, uint32_t depth)
{
    FrOuterLoops outer = {FR_NEW(n->scratch, FrLoop, depth), depth, *n};
    for (uint32_t axis = 0; axis < depth; axis++) {
        outer.loops[axis] = fr_begin_loop(n->b, fr_i64(n->b, 0), n->extents[axis], NULL, 0);
        outer.inner = fr_advance_nest(&outer.inner, axis, outer.loops[axis].index, false);
    }
    drop_outer_axes(&outer.inner, depth);
    count_points(&outer.inner);
    return outer;
}

void fr_end_outer_loops(const FrOuterLoops *outer)
{
    for (uint32_t axis = outer->depth; axis-- > 0;)
        fr_end_loop(outer->inner.b, &outer->loops[axis], NULL, FR_SCALAR_LOOP);
}

FrRef *fr_load_outputs(const FrNest *n, FrFlags flags)
{
    FrRef *item = FR_NEW(n->scratch, FrRef, 2 * n->noutputs), *parts = item;
    for (const FrAccess *from = n->accesses.at; from < n->accesses.at + n->noutputs; from++) {
        fr_load_item(n->b, from->array->item, from->owner, from->cursor, flags, parts);
        parts += from->array->item->nparts;
    }
    return item;
}

void fr_store_outputs(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    (void)state;
    for (const FrAccess *to = n->accesses.at; to < n->accesses.at + n->noutputs; to++) {
        fr_store_item(n->b, to->array->item, to->owner, to->cursor, flags | fr_access_flags(to),
                      item);
        item += to->array->item->nparts;
    }
}
