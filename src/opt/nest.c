#include "opt/nest.h"

#include "opt/clone.h"

#include <string.h>

/* A chunk does at least this much work, in the units of FrStream.cost, to repay waking a thread. */
enum { CHUNK_WORK = 1 << 17, CHUNKS_PER_THREAD = 4 };

static bool is_reversed(const FrFunc *fn, const FrInst *sink)
{
    if (sink->op == FR_OP_FILL)
        return fr_view(fn, sink->args[0]).type->layout == FR_LAYOUT_F;
    return sink->flags & FR_MEMORY_ORDER;
}

/* The position in loop order of the axis that is `back` before the last. */
static uint32_t loop_axis(const FrNest *n, uint32_t back)
{
    return is_reversed(n->b->fn, n->sink) ? back : n->rank - 1 - back;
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
    FrAccess access = {.ref = ref, .cursor = fr_i64(n->b, 0), .is_dense = truth(n, false)};
    access.strides = FR_NEW(n->scratch, FrRef, n->rank);
    for (uint32_t axis = 0; axis < n->rank; axis++)
        access.strides[axis] = fr_i64(n->b, 0);
    return access;
}

/* Shapes have been checked, so an extent that is not the space's is 1. */
static void follow_axis(const FrNest *n, FrAccess *access, uint32_t back, FrRef extent,
                        FrRef stride)
{
    FrBuilder *b = n->b;
    uint32_t axis = loop_axis(n, back);
    int64_t known = 0;
    FrRef moves = fr_is_int(b->fn, extent, &known)
                      ? truth(n, known != 1)
                      : fr_binary(b, FR_OP_EQ, extent, n->extents[axis]);
    access->strides[axis] = fr_select(b, moves, stride, fr_i64(b, 0));
    access->is_dense = fr_binary(b, FR_OP_AND, access->is_dense, moves);
}

static FrAccess view_access(const FrNest *n, FrRef ref)
{
    FrView view = fr_view(n->b->fn, ref);
    uint32_t ndim = view.type->ndim;
    FrLayout order = is_reversed(n->b->fn, n->sink) ? FR_LAYOUT_F : FR_LAYOUT_C;
    FrAccess access = still_access(n, ref);
    access.owner = view.owner;
    access.array = view.type;
    access.cursor = view.data;
    access.is_dense = truth(n, ndim == n->rank && view.type->layout == order);
    for (uint32_t back = 0; back < ndim && back < n->rank; back++) {
        uint32_t axis = ndim - 1 - back;
        bool is_packed = view.type->layout == FR_LAYOUT_F
                             ? axis == 0
                             : view.type->layout == FR_LAYOUT_C && back == 0;
        FrRef stride = is_packed ? fr_i64(n->b, unit_stride(&access)) : view.strides[axis];
        follow_axis(n, &access, back, view.shape[axis], stride);
    }
    return access;
}

static FrAccess iota_access(const FrNest *n, FrRef ref)
{
    FrAccess access = still_access(n, ref);
    follow_axis(n, &access, 0, fr_inst(n->b->fn, ref)->args[0], fr_i64(n->b, 1));
    return access;
}

FrNest fr_describe_nest(FrBuilder *b, const FrInst *sink, FrArena *scratch)
{
    FrSpace space = fr_sink_space(b->fn, sink);
    FrNest n = {
        .b = b,
        .scratch = scratch,
        .sink = sink,
        .stream = fr_sink_stream(b->fn, sink, scratch),
        .rank = space.rank > 0 ? space.rank : 1,
        .count = fr_i64(b, 1),
        .row = fr_emit_row,
    };
    n.extents = FR_NEW(scratch, FrRef, n.rank);
    n.extents[0] = n.count;
    for (uint32_t i = 0; i < space.rank; i++) {
        n.extents[loop_axis(&n, space.rank - 1 - i)] = space.shape[i];
        n.count = fr_binary(b, FR_OP_MUL, n.count, space.shape[i]);
    }

    if (sink->op == FR_OP_FILL)
        FR_PUSH(scratch, n.accesses, view_access(&n, sink->args[0]));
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
    FrLayout other = is_reversed(fn, n->sink) ? FR_LAYOUT_C : FR_LAYOUT_F;
    if (access->array && access->array->ndim > 1 && access->array->layout == other)
        return truth(n, false);
    const FrInst *choice = fr_inst(fn, stride);
    if (choice->op == FR_OP_SELECT && fr_equals_int(fn, choice->args[1], unit_stride(access)) &&
        fr_equals_int(fn, choice->args[2], 0))
        return choice->args[0];
    return fr_binary_int(n->b, FR_OP_EQ, stride, unit_stride(access));
}

static void flatten(FrNest *n)
{
    FR_EACH (access, n->accesses)
        access->strides += n->rank - 1;
    n->extents[0] = n->count;
    n->rank = 1;
}

void fr_plan_loops(FrNest *n)
{
    n->is_flat = n->is_unit = truth(n, true);
    FR_EACH (access, n->accesses) {
        n->is_unit = fr_binary(n->b, FR_OP_AND, n->is_unit, has_unit_stride(n, access));
        bool is_scalar = access->array && access->array->ndim == 0;
        if (n->rank > 1 && !is_scalar)
            n->is_flat = fr_binary(n->b, FR_OP_AND, n->is_flat, access->is_dense);
    }
    if (fr_equals_int(n->b->fn, n->is_flat, 1))
        flatten(n);
}

FrRef fr_nest_length(const FrNest *n)
{
    return fr_select(n->b, n->is_flat, n->count, n->extents[0]);
}

FrRef fr_count_chunks(const FrNest *n)
{
    FrBuilder *b = n->b;
    FrRef points = fr_i64(b, 1);
    for (uint32_t axis = 1; axis < n->rank; axis++)
        points = fr_binary(b, FR_OP_MUL, points, n->extents[axis]);
    points = fr_select(b, n->is_flat, fr_i64(b, 1), fr_binary_int(b, FR_OP_MAX, points, 1));
    FrRef least = fr_i64(b, CHUNK_WORK / (1 + n->accesses.n + n->stream.cost));
    FrRef grain = fr_binary_int(b, FR_OP_ADD, fr_binary(b, FR_OP_DIV, least, points), 1);
    FrRef limit = fr_i64(b, FR_MAX_NEST_CHUNKS);
    FrRef nchunks = FR_EMIT(b, CALL_C, fr_int64, .imm.text = "fr_rt_chunks",
                            FR_ARGS(fr_nest_length(n), grain, fr_i64(b, CHUNKS_PER_THREAD), limit));
    return fr_bounded(b, nchunks, fr_i64(b, 1), limit);
}

/* A copy of the nest with its cursors `index` steps along the axis. */
static FrNest advanced(const FrNest *n, uint32_t axis, FrRef index, bool is_unit)
{
    FrBuilder *b = n->b;
    FrNest moved = *n;
    moved.accesses.at = fr_copy(n->scratch, n->accesses.at, n->accesses.n * sizeof(FrAccess));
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

static const FrRef *evaluate(const FrNest *n, uint32_t flags)
{
    const FrAccess *access = n->accesses.at + (n->sink->op == FR_OP_FILL);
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
    bool is_independent = is_unit && n->sink->op == FR_OP_FILL && !n->stream.touches_memory;
    uint32_t flags = is_independent ? FR_INDEPENDENT : 0;
    FrLoop loop = begin_loop(n, start, stop, state);
    FrNest here = advanced(n, n->rank - 1, loop.index, is_unit);
    n->point(&here, evaluate(&here, flags), flags, state);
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
