/* If a source overlaps the destination at run time, the same loops write to a temporary instead. */
#include "arrays/nest.h"
#include "arrays/order.h"
#include "arrays/overlap.h"
#include "arrays/sinks.h"
#include "opt/rewrite.h"
#include "runtime/abi.h"

enum { SLAB_BYTES = 8192 };

void fr_redirect_strides(FrNest *n, FrRef needed)
{
    FrBuilder *b = n->b;
    FrAccess *destination = n->accesses.at;
    int64_t size = fr_size_of(destination->array->item);
    if (destination->array->layout != FR_LAYOUT_ANY)
        return;

    FrRef *strides = FR_NEW(n->scratch, FrRef, n->rank), dense = fr_i64(b, size);
    for (uint32_t axis = n->rank; axis-- > 0;) {
        strides[axis] = fr_select(b, needed, dense, destination->strides[axis]);
        dense = fr_binary(b, FR_OP_MUL, dense, n->extents[axis]);
    }
    destination->strides = strides;
}

/* Gives the temporary's owner, which is null if it is not needed. */
static FrRef redirect(FrNest *n, FrRef needed, FrRef count)
{
    FrBuilder *b = n->b;
    FrAccess *destination = n->accesses.at;
    int64_t size = fr_size_of(destination->array->item);
    FrBlockId after = fr_begin_rare(b, fr_not(b, needed));
    FrRef owner = FR_EMIT(b, ALLOCATE, fr_owner, .imm.i = size, FR_ARGS(count));
    fr_remember(b->fn->notes, fr_inst(b->fn, owner), "a temporary if a source may overlap it");
    FrRef data = fr_offset_bytes(b, owner, FR_DATA_OFFSET);
    fr_end_if(b, after);
    destination->cursor = fr_merge(b, destination->cursor, data);
    owner = fr_merge(b, fr_zero(b->fn, fr_owner), owner);
    fr_redirect_strides(n, needed);
    return owner;
}

static void copy_back(const FrNest *n, const FrAccess *destination, FrRef temporary)
{
    FrBuilder *b = n->b;
    FrRef is_unused = fr_binary_int(b, FR_OP_EQ, temporary, 0);
    FrBlockId after = fr_begin_rare(b, is_unused);
    FrRef layout = fr_stack(b, 2 * (int64_t)n->rank);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        fr_store_slot(b, layout, axis, n->extents[axis]);
        fr_store_slot(b, layout, n->rank + axis, destination->strides[axis]);
    }
    FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_rt_scatter",
            FR_ARGS(destination->cursor, n->accesses.at[0].cursor, layout, fr_i64(b, n->rank),
                    fr_i64(b, fr_size_of(destination->array->item))));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(temporary));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(destination->owner));
    fr_end_if(b, after);
}

static bool is_packed(const FrNest *n, const FrAccess *access)
{
    FrFunc *fn = n->b->fn;
    return n->rank == 1 ? fr_equals_int(fn, access->strides[0], fr_size_of(access->array->item))
                        : fr_equals_int(fn, access->is_dense[0], 1);
}

/* A call compiles far sooner than a loop, and is right for any overlap. */
static bool move_whole(const FrNest *n)
{
    FrBuilder *b = n->b;
    if (fr_inst(b->fn, fr_sink_input(n->sink))->op != FR_OP_VIEW || (n->sink->flags & FR_THREADED))
        return false;
    const FrAccess *to = &n->accesses.at[0], *from = &n->accesses.at[1];
    /* LLVM unrolls a loop of a small, known length. */
    if (fr_inst(b->fn, n->count)->op == FR_OP_CONST || !is_packed(n, to) || !is_packed(n, from))
        return false;
    FrRef size = fr_binary_int(b, FR_OP_MUL, n->count, fr_size_of(to->array->item));
    FR_EMIT(b, CALL_C, fr_pointer, .imm.text = "memmove", FR_ARGS(to->cursor, from->cursor, size));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(to->owner));
    FR_EMIT(b, KEEP, fr_void, FR_ARGS(from->owner));
    return true;
}

/* Stencils that update their own array */

static bool reads_own_rows(const FrNest *n)
{
    if (n->rank < 2 || n->stream.may_raise || n->stream.reads_anything ||
        n->sink->flags & (FR_THREADED | FR_NO_RUNTIME))
        return false;
    FR_EACH (source, n->accesses)
        if (source->array && source->owner == n->accesses.at->owner &&
            source->cursor != n->accesses.at->cursor)
            return true;
    return false;
}

/* So many rows that no source reaches further back; all of them, unless the sources that overlap
 * the destination are merely shifted copies of it. */
static FrRef slab_height(const FrNest *n, FrRef row_size, FrRef needed, const FrAliases *aliases)
{
    FrBuilder *b = n->b;
    const FrAccess *to = n->accesses.at;
    FrRef is_shifted = fr_binary(b, FR_OP_AND, needed, fr_rises(n)), reach = fr_i64(b, 0);
    FR_EACH (source, n->accesses) {
        if (!source->array || source->ref == to->ref ||
            !fr_may_alias(aliases, source->owner, to->owner))
            continue;
        FrAccess aligned = *source;
        aligned.cursor = to->cursor;
        FrRef clashes = fr_overlaps(n, source, to);
        FrRef is_unruly = fr_binary(b, FR_OP_AND, clashes, fr_strays_from(n, &aligned, to));
        is_shifted = fr_binary(b, FR_OP_AND, is_shifted, fr_not(b, is_unruly));
        FrRef behind = fr_binary(b, FR_OP_SUB, fr_address_of(n, to), fr_address_of(n, source));
        reach = fr_binary(b, FR_OP_MAX, reach, fr_select(b, clashes, behind, fr_i64(b, 0)));
    }
    FrRef least = fr_binary(b, FR_OP_DIV, reach, fr_binary_int(b, FR_OP_MAX, to->strides[0], 1));
    FrRef fitting =
        fr_binary(b, FR_OP_DIV, fr_i64(b, SLAB_BYTES), fr_binary_int(b, FR_OP_MAX, row_size, 1));
    FrRef height = fr_binary_int(b, FR_OP_ADD, fr_binary(b, FR_OP_MAX, least, fitting), 1);
    return fr_select(b, is_shifted, height, fr_binary_int(b, FR_OP_MAX, n->extents[0], 1));
}

static FrNest slab_from(const FrNest *n, FrRef start, FrRef height)
{
    FrBuilder *b = n->b;
    FrRef stop = fr_binary(b, FR_OP_MIN, fr_exact(b, FR_OP_ADD, start, height), n->extents[0]);
    start = fr_binary(b, FR_OP_MIN, fr_binary_int(b, FR_OP_MAX, start, 0), stop);
    return fr_slice_nest(n, 0, start, stop);
}

/* The temporary holds two slabs of rows, and stays in the cache. Each is copied back once the next
 * has been worked out, since no later one reads it. */
static void fill_in_slabs(FrNest *n, FrRef needed, const FrAliases *aliases)
{
    FrBuilder *b = n->b;
    FrNest whole = *n;
    whole.accesses.at = fr_copy(n->scratch, n->accesses.at, n->accesses.n * sizeof(FrAccess));
    FrRef rows = n->extents[0], width = fr_i64(b, 1), zero = fr_i64(b, 0), no_state = 0;
    for (uint32_t axis = 1; axis < n->rank; axis++)
        width = fr_binary(b, FR_OP_MUL, width, n->extents[axis]);
    FrRef row_size = fr_binary_int(b, FR_OP_MUL, width, fr_size_of(n->accesses.at->array->item));
    FrRef height = slab_height(n, row_size, needed, aliases);
    FrRef held = fr_binary(b, FR_OP_MIN, fr_binary_int(b, FR_OP_MUL, height, 2), rows);
    FrRef temporary = redirect(n, needed, fr_binary(b, FR_OP_MUL, held, width));

    /* Without a temporary, the first slab is the whole and the first half is the destination. */
    FrLoop loop = fr_begin_loop(b, zero, fr_exact(b, FR_OP_ADD, rows, height), &zero, 1);
    loop.step = height;
    FrRef halves[] = {loop.carried[0], fr_binary(b, FR_OP_SUB, height, loop.carried[0])};
    FrNest slab = slab_from(n, loop.index, height);
    slab.accesses.at->cursor = fr_offset(b, n->accesses.at->cursor, halves[0], row_size);
    fr_plan_loops(&slab);
    fr_follow_memory(&slab);
    fr_emit_loops(&slab, zero, fr_nest_length(&slab), &no_state);

    FrNest earlier = slab_from(&whole, fr_exact(b, FR_OP_SUB, loop.index, height), height);
    FrAccess destination = earlier.accesses.at[0];
    earlier.accesses.at->cursor = fr_offset(b, n->accesses.at->cursor, halves[1], row_size);
    copy_back(&earlier, &destination, temporary);
    fr_end_loop(b, &loop, &halves[1], FR_SCALAR_LOOP);
}

void fr_expand_fill(FrBuilder *b, FrRef fill, const FrAliases *aliases, FrArena *scratch)
{
    FrNest n = fr_describe_nest(b, fr_inst(b->fn, fill), 0, scratch);
    bool is_on_device = n.sink->imm.fault;
    if (!is_on_device && move_whole(&n))
        return;
    n.point = fr_store_outputs;
    FrAccess destination = n.accesses.at[0];
    FrRef needed = fr_needs_temporary(&n, fill, aliases), no_state = 0;
    if (is_on_device && !n.stream.reads_anything && !fr_equals_int(b->fn, needed, 0)) {
        fr_fill_on_device(&n, needed);
        return;
    }
    if (!is_on_device && !fr_equals_int(b->fn, needed, 0) && reads_own_rows(&n)) {
        fill_in_slabs(&n, needed, aliases);
        return;
    }
    FrRef temporary = fr_equals_int(b->fn, needed, 0) ? 0 : redirect(&n, needed, n.count);
    FrNest unflattened = n;
    fr_plan_loops(&n);
    fr_follow_memory(&n);
    if (n.sink->flags & FR_THREADED) {
        FrRef nchunks = fr_count_chunks(&n, fr_nest_length(&n), 1);
        FrFork fork = fr_begin_fork(b, fr_nest_length(&n), nchunks);
        fr_emit_loops(&n, fork.start, fork.stop, &no_state);
        fr_end_fork(b, &fork);
    } else {
        fr_emit_loops(&n, fr_i64(b, 0), fr_nest_length(&n), &no_state);
    }
    if (temporary)
        copy_back(&unflattened, &destination, temporary);
}
