#include "opt/nest.h"

#include "opt/clone.h"

#include <string.h>

/* A chunk does at least this much work, in the units of FrStream.cost, to repay waking a thread. */
enum { CHUNK_WORK = 1 << 17, CHUNKS_PER_THREAD = 4 };
/* The one loop of a space that has a single point. */
enum { NO_AXIS = FR_MAX_RANK };

static bool is_reversed(const FrFunc *fn, const FrInst *sink)
{
    if (sink->op == FR_OP_FILL)
        return fr_view(fn, sink->args[0]).type->layout == FR_LAYOUT_F;
    return sink->flags & FR_MEMORY_ORDER;
}

bool fr_runs_along(const FrNest *n, uint32_t axis, uint64_t axes)
{
    return axes >> n->axes[axis] & 1;
}

static int64_t unit_stride(const FrAccess *access)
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

/* Shapes have been checked, so an extent that is not the space's is 1. Gives whether it moves. */
static FrRef follow_axis(const FrNest *n, FrAccess *access, uint32_t axis, FrRef extent,
                         FrRef stride)
{
    FrBuilder *b = n->b;
    int64_t known = 0;
    FrRef moves = fr_is_int(b->fn, extent, &known)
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
        FrRef stride = own == fastest ? fr_i64(n->b, unit_stride(&access)) : view.strides[own];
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
        uint32_t axis = is_reversed(n->b->fn, n->sink) ? space.rank - 1 - i : i;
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
        if (op != FR_OP_MAP)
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
    if (is_constant(fn, stride))
        return truth(n, true);
    /* An array in the other order is as good as never dense along this axis. */
    if (access->array && access->array->layout != FR_LAYOUT_ANY &&
        fr_equals_int(fn, access->is_dense[n->rank - 1], 0))
        return truth(n, false);
    const FrInst *choice = fr_inst(fn, stride);
    if (choice->op == FR_OP_SELECT && fr_equals_int(fn, choice->args[1], unit_stride(access)) &&
        fr_equals_int(fn, choice->args[2], 0))
        return choice->args[0];
    return fr_binary_int(n->b, FR_OP_EQ, stride, unit_stride(access));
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
    return true;
}

void fr_plan_loops(FrNest *n)
{
    n->is_flat = n->is_unit = truth(n, true);
    FR_EACH (access, n->accesses) {
        n->is_unit = fr_binary(n->b, FR_OP_AND, n->is_unit, has_unit_stride(n, access));
        if (n->rank > 1 && !stands_still(n, access))
            n->is_flat = fr_binary(n->b, FR_OP_AND, n->is_flat, access->is_dense[0]);
    }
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

/* A copy of the nest with its cursors `index` steps along the axis. */
static FrNest advanced(const FrNest *n, uint32_t axis, FrRef index, bool is_unit)
{
    FrBuilder *b = n->b;
    FrNest moved = copied(n);
    FR_EACH (access, moved.accesses) {
        FrRef stride = access->strides[axis];
        if (is_unit && !is_constant(b->fn, stride))
            stride = fr_i64(b, unit_stride(access));
        access->cursor = access->array ? fr_offset(b, access->cursor, index, stride)
                                       : fr_exact(b, FR_OP_ADD, access->cursor,
                                                  fr_exact(b, FR_OP_MUL, index, stride));
    }
    return moved;
}

FrNest fr_slice_nest(const FrNest *n, uint32_t axis, FrRef start, FrRef stop)
{
    FrNest part = advanced(n, axis, start, false);
    part.extents[axis] = fr_exact(n->b, FR_OP_SUB, stop, start);
    count_points(&part);
    return part;
}

FrOuterLoops fr_begin_outer_loops(const FrNest *n, uint32_t depth)
{
    FrOuterLoops outer = {FR_NEW(n->scratch, FrLoop, depth), depth, *n};
    for (uint32_t axis = 0; axis < depth; axis++) {
        outer.loops[axis] = fr_begin_loop(n->b, fr_i64(n->b, 0), n->extents[axis], NULL, 0);
        outer.inner = advanced(&outer.inner, axis, outer.loops[axis].index, false);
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

FrRef *fr_load_outputs(const FrNest *n, uint32_t flags)
{
    FrRef *item = FR_NEW(n->scratch, FrRef, 2 * n->noutputs), *parts = item;
    for (const FrAccess *from = n->accesses.at; from < n->accesses.at + n->noutputs; from++) {
        fr_load_item(n->b, from->array->item, from->owner, from->cursor, flags, parts);
        parts += from->array->item->nparts;
    }
    return item;
}

void fr_store_outputs(FrNest *n, const FrRef *item, uint32_t flags, FrRef *state)
{
    (void)state;
    for (const FrAccess *to = n->accesses.at; to < n->accesses.at + n->noutputs; to++) {
        fr_store_item(n->b, to->array->item, to->owner, to->cursor, flags | fr_access_flags(to),
                      item);
        item += to->array->item->nparts;
    }
}

static void apply_map(const FrNest *n, const FrInst *map, const FrMap *items, FrRef *parts)
{
    FrRefs args = {0};
    for (uint32_t i = 0; i < map->nargs; i++) {
        const FrRef *item = fr_map_get(items, &map->args[i], sizeof(FrRef)).constant;
        if (!item)
            FR_PUSH(n->scratch, args, map->args[i]);
        for (uint32_t k = 0; item && k < fr_type_of(n->b->fn, map->args[i])->nparts; k++)
            FR_PUSH(n->scratch, args, item[k]);
    }
    fr_inline(n->b, map->imm.func, args.at, map->type, parts, n->scratch);
}

const FrRef *fr_evaluate_nest(const FrNest *n, uint32_t flags)
{
    const FrAccess *access = n->accesses.at + n->noutputs;
    FrMap items = {0};
    FrRef *parts = NULL;
    FR_EACH (ref, n->stream.nodes) {
        const FrInst *node = fr_inst(n->b->fn, *ref);
        parts = FR_NEW(n->scratch, FrRef, node->type->nparts + 1);
        if (node->op == FR_OP_MAP)
            apply_map(n, node, &items, parts);
        else if (node->op == FR_OP_IOTA)
            parts[0] = access->cursor;
        else
            fr_load_item(n->b, access->array->item, access->owner, access->cursor,
                         flags | fr_access_flags(access), parts);
        access += node->op != FR_OP_MAP;
        fr_map_slot(n->scratch, &items, ref, sizeof *ref)->constant = parts;
    }
    return parts;
}

static FrLoop begin_loop(const FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrLoop loop = fr_begin_loop(n->b, start, stop, state, n->nstate);
    memcpy(state, loop.carried, n->nstate * sizeof *state);
    return loop;
}

static void end_loop(const FrNest *n, const FrLoop *loop, FrRef *state, uint32_t flags)
{
    fr_end_loop(n->b, loop, state, flags);
    memcpy(state, loop->carried, n->nstate * sizeof *state);
}

static void emit_innermost(const FrNest *n, FrRef start, FrRef stop, bool is_unit, FrRef *state)
{
    bool is_independent = is_unit && n->nstate == 0 && !n->stream.touches_memory;
    uint32_t flags = is_independent ? FR_INDEPENDENT : 0;
    FrLoop loop = begin_loop(n, start, stop, state);
    FrNest here = advanced(n, n->rank - 1, loop.index, is_unit);
    n->point(&here, fr_evaluate_nest(&here, flags), flags, state);
    end_loop(n, &loop, state, is_unit ? flags : FR_SCALAR_LOOP);
}

void fr_emit_row(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    int64_t is_unit = 0;
    if (fr_is_int(b->fn, n->is_unit, &is_unit)) {
        emit_innermost(n, start, stop, is_unit, state);
        return;
    }
    FrBlockId unit = fr_new_block(b->fn), strided = fr_new_block(b->fn), done = fr_new_block(b->fn);
    FrRef *other = fr_copy(n->scratch, state, n->nstate * sizeof *state);
    fr_branch(b, n->is_unit, unit, strided);
    b->block = unit;
    emit_innermost(n, start, stop, true, state);
    fr_jump(b, done);
    b->block = strided;
    emit_innermost(n, start, stop, false, other);
    fr_jump(b, done);
    b->block = done;
    for (uint32_t i = 0; i < n->nstate; i++)
        state[i] = fr_merge(b, state[i], other[i]);
}

static void emit_axis(FrNest *n, uint32_t axis, const FrRef *starts, const FrRef *stops,
                      FrRef *state)
{
    if (axis == n->rank - 1) {
        n->row(n, starts[axis], stops[axis], state);
        return;
    }
    FrLoop loop = begin_loop(n, starts[axis], stops[axis], state);
    FrNest inner = advanced(n, axis, loop.index, false);
    emit_axis(&inner, axis + 1, starts, stops, state);
    end_loop(n, &loop, state, FR_SCALAR_LOOP);
}

/* If the nest turns out to be flat, each outer loop runs once. */
void fr_emit_loops(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    FrRef starts[FR_MAX_RANK] = {0}, stops[FR_MAX_RANK] = {0};
    FrRef zero = fr_i64(b, 0), one = fr_i64(b, 1);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        bool is_first = axis == 0, is_last = axis == n->rank - 1;
        starts[axis] = fr_select(b, n->is_flat, is_last ? start : zero, is_first ? start : zero);
        stops[axis] =
            fr_select(b, n->is_flat, is_last ? stop : one, is_first ? stop : n->extents[axis]);
    }
    emit_axis(n, 0, starts, stops, state);
}
