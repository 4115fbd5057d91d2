/* If a source overlaps the destination at run time, the same loops write to a temporary instead. */
#include "opt/nest.h"
#include "opt/order.h"
#include "opt/rewrite.h"
#include "opt/sinks.h"
#include "runtime/abi.h"

/* The addresses in [low, high). */
typedef struct {
    FrRef low, high;
} Bytes;

static FrRef address_of(const FrNest *n, const FrAccess *access)
{
    return fr_convert(n->b, access->cursor, fr_int64);
}

/* For an empty space the result is arbitrary, and either path does nothing. */
static Bytes bytes_of(FrBuilder *b, FrView view, FrRef data)
{
    FrRef start = fr_convert(b, data, fr_int64), size = fr_i64(b, fr_size_of(view.type->item));
    if (view.type->layout != FR_LAYOUT_ANY) {
        for (uint32_t i = 0; i < view.type->ndim; i++)
            size = fr_binary(b, FR_OP_MUL, size, view.shape[i]);
        return (Bytes){start, fr_binary(b, FR_OP_ADD, start, size)};
    }
    FrRef below = fr_i64(b, 0), above = size;
    for (uint32_t i = 0; i < view.type->ndim; i++) {
        FrRef last = fr_binary_int(b, FR_OP_SUB, view.shape[i], 1);
        FrRef reach = fr_binary(b, FR_OP_MUL, last, view.strides[i]);
        below = fr_binary(b, FR_OP_ADD, below, fr_binary_int(b, FR_OP_MIN, reach, 0));
        above = fr_binary(b, FR_OP_ADD, above, fr_binary_int(b, FR_OP_MAX, reach, 0));
    }
    return (Bytes){fr_binary(b, FR_OP_ADD, start, below), fr_binary(b, FR_OP_ADD, start, above)};
}

/* bool: each point does not just read the item that it then writes. */
static FrRef differs(const FrNest *n, const FrAccess *source, const FrAccess *destination)
{
    FrBuilder *b = n->b;
    if (source->array->item->bits != destination->array->item->bits)
        return fr_int(b->fn, fr_bool, true);
    FrRef result = fr_binary(b, FR_OP_NE, source->cursor, destination->cursor);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        FrRef apart = fr_binary(b, FR_OP_NE, source->strides[axis], destination->strides[axis]);
        result = fr_binary(b, FR_OP_OR, result, apart);
    }
    return result;
}

static FrRef meets(FrBuilder *b, FrView source, FrRef data, const FrAccess *destination)
{
    Bytes read = bytes_of(b, source, data);
    Bytes written = bytes_of(b, fr_view(b->fn, destination->ref), destination->cursor);
    FrRef starts_before_end = fr_binary(b, FR_OP_LT, read.low, written.high);
    FrRef ends_after_start = fr_binary(b, FR_OP_LT, written.low, read.high);
    return fr_binary(b, FR_OP_AND, starts_before_end, ends_after_start);
}

static FrRef overlaps(const FrNest *n, const FrAccess *source, const FrAccess *destination)
{
    FrRef is_near = meets(n->b, fr_view(n->b->fn, source->ref), source->cursor, destination);
    return fr_binary(n->b, FR_OP_AND, is_near, differs(n, source, destination));
}

static bool takes_only_arrays(const FrFunc *body)
{
    uint32_t naddresses = 0;
    FR_EACH (param, body->params)
        naddresses +=
            fr_type_of(body, *param) == fr_owner || fr_type_of(body, *param) == fr_pointer;
    return naddresses == 2 * body->arrays.n;
}

/* bool: a body may read the destination through something that it takes whole. */
static FrRef is_read_by_a_body(const FrNest *n, const FrAliases *aliases)
{
    FrBuilder *b = n->b;
    FrRef result = fr_int(b->fn, fr_bool, false);
    FR_EACH (ref, n->stream.nodes) {
        const FrInst *map = fr_inst(b->fn, *ref);
        if (map->op != FR_OP_MAP)
            continue;
        if (!takes_only_arrays(map->imm.func) || (n->sink->flags & FR_NO_RUNTIME))
            return fr_int(b->fn, fr_bool, true);
        FR_EACH (array, map->imm.func->arrays) {
            FrView view = fr_view_of_parts(array->type, map->args + array->first);
            if (fr_may_alias(aliases, view.owner, n->accesses.at->owner))
                result = fr_binary(b, FR_OP_OR, result, meets(b, view, view.data, n->accesses.at));
        }
    }
    return result;
}

static bool is_handed_to_a_body(const FrNest *n, FrRef owner, const FrAliases *aliases)
{
    FR_EACH (ref, n->stream.nodes) {
        const FrInst *node = fr_inst(n->b->fn, *ref);
        for (uint32_t i = 0; i < node->nargs && node->op == FR_OP_MAP; i++)
            if (fr_type_of(n->b->fn, node->args[i]) == fr_owner &&
                !fr_precedes(aliases, node->args[i], owner))
                return true;
    }
    return false;
}

FrRef fr_needs_temporary(const FrNest *n, FrRef fill, const FrAliases *aliases)
{
    FrBuilder *b = n->b;
    const FrAccess *destination = n->accesses.at;
    FrRef owner = destination->owner, needed = fr_int(b->fn, fr_bool, false);
    if (destination->array->ndim == 0)
        return needed;
    bool is_fresh = fr_is_fresh(aliases, owner, fill);
    if (n->stream.reads_anything && (!is_fresh || is_handed_to_a_body(n, owner, aliases)))
        needed = is_read_by_a_body(n, aliases);
    FR_EACH (source, n->accesses)
        if (source->array && source->ref != destination->ref &&
            !(is_fresh && fr_equals_int(b->fn, source->owner, 0)) &&
            fr_may_alias(aliases, source->owner, owner))
            needed = fr_binary(b, FR_OP_OR, needed, overlaps(n, source, destination));
    return needed;
}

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
static FrRef redirect(FrNest *n, FrRef needed)
{
    FrBuilder *b = n->b;
    FrAccess *destination = n->accesses.at;
    int64_t size = fr_size_of(destination->array->item);
    FrBlockId after = fr_begin_rare(b, fr_not(b, needed));
    FrRef owner = FR_EMIT(b, ALLOCATE, fr_owner, .imm.i = size, FR_ARGS(n->count));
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

/* bool: the loops visit the destination's items at rising addresses. */
static FrRef rises(const FrNest *n)
{
    FrBuilder *b = n->b;
    const FrAccess *to = n->accesses.at;
    FrRef result = fr_int(b->fn, fr_bool, true), covered = fr_i64(b, fr_size_of(to->array->item));
    for (uint32_t axis = n->rank; axis-- > 0;) {
        FrRef last = fr_binary_int(b, FR_OP_SUB, n->extents[axis], 1);
        FrRef clears = fr_binary(b, FR_OP_OR, fr_binary(b, FR_OP_LE, covered, to->strides[axis]),
                                 fr_binary_int(b, FR_OP_EQ, last, 0));
        result = fr_binary(b, FR_OP_AND, result, clears);
        covered =
            fr_binary(b, FR_OP_ADD, covered, fr_binary(b, FR_OP_MUL, last, to->strides[axis]));
    }
    return result;
}

/* bool: going this way through rising addresses, each item is read before it is written. */
static FrRef stays_ahead(const FrNest *n, bool is_backwards)
{
    FrBuilder *b = n->b;
    const FrAccess *to = n->accesses.at;
    FrRef result = fr_int(b->fn, fr_bool, true);
    FR_EACH (source, n->accesses) {
        if (!source->array || source->ref == to->ref)
            continue;
        FrRef ends[] = {address_of(n, to), address_of(n, source)};
        FrRef leads = fr_binary(b, FR_OP_LE, ends[is_backwards], ends[!is_backwards]);
        FrAccess aligned = *source;
        aligned.cursor = to->cursor;
        leads = fr_binary(b, FR_OP_AND, leads, fr_not(b, differs(n, &aligned, to)));
        FrRef is_safe = fr_binary(b, FR_OP_OR, leads, fr_not(b, overlaps(n, source, to)));
        result = fr_binary(b, FR_OP_AND, result, is_safe);
    }
    return result;
}

static void turn_around(const FrNest *n, FrAccess *access, FrRef is_backwards)
{
    FrBuilder *b = n->b;
    FrRef *strides = FR_NEW(n->scratch, FrRef, n->rank), zero = fr_i64(b, 0);
    for (uint32_t axis = 0; axis < n->rank; axis++) {
        FrRef stride = access->strides[axis];
        FrRef last = fr_binary_int(b, FR_OP_SUB, n->extents[axis], 1);
        FrRef start = fr_select(b, is_backwards, last, zero);
        access->cursor = access->array ? fr_offset(b, access->cursor, start, stride)
                                       : fr_binary(b, FR_OP_ADD, access->cursor,
                                                   fr_binary(b, FR_OP_MUL, start, stride));
        strides[axis] = fr_select(b, is_backwards, fr_binary(b, FR_OP_SUB, zero, stride), stride);
    }
    access->strides = strides;
}

/* A device has no temporary. As in memmove, a scalar loop runs in the direction that is safe. */
static void fill_in_order(FrNest n)
{
    FrBuilder *b = n.b;
    FrRef forwards = stays_ahead(&n, false), backwards = stays_ahead(&n, true), no_state = 0;
    FrRef has_order =
        fr_binary(b, FR_OP_AND, rises(&n), fr_binary(b, FR_OP_OR, forwards, backwards));
    FrRef is_trivial = fr_binary_int(b, FR_OP_LE, n.count, 1);
    FR_EMIT(b, CHECK, fr_void, FR_ARGS(fr_binary(b, FR_OP_OR, is_trivial, has_order)),
            .imm.fault = n.sink->imm.fault);
    n.accesses.at = fr_copy(n.scratch, n.accesses.at, n.accesses.n * sizeof(FrAccess));
    FR_EACH (access, n.accesses)
        turn_around(&n, access, fr_not(b, forwards));
    n.is_flat = n.is_unit = fr_int(b->fn, fr_bool, false);
    fr_emit_loops(&n, fr_i64(b, 0), n.extents[0], &no_state);
}

static void fill_on_device(FrNest *n, FrRef may_clash)
{
    FrBuilder *b = n->b;
    FrRef no_state = 0;
    FrBlockId usual = fr_new_block(b->fn), rare = fr_new_block(b->fn), after = fr_new_block(b->fn);
    fr_inst(b->fn, fr_branch(b, fr_not(b, may_clash), usual, rare))->flags |= FR_LIKELY;
    b->block = rare;
    fill_in_order(*n);
    fr_jump(b, after);
    b->block = usual;
    fr_plan_loops(n);
    fr_emit_loops(n, fr_i64(b, 0), fr_nest_length(n), &no_state);
    fr_end_if(b, after);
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
        fill_on_device(&n, needed);
        return;
    }
    FrRef temporary = fr_equals_int(b->fn, needed, 0) ? 0 : redirect(&n, needed);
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
