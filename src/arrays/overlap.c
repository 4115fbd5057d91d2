#include "arrays/overlap.h"

#include "arrays/sinks.h"

/* The addresses in [low, high). */
typedef struct {
    FrRef low, high;
} Bytes;

FrRef fr_address_of(const FrNest *n, const FrAccess *access)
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

FrRef fr_strays_from(const FrNest *n, const FrAccess *source, const FrAccess *destination)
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

FrRef fr_overlaps(const FrNest *n, const FrAccess *source, const FrAccess *destination)
{
    FrRef is_near = meets(n->b, fr_view(n->b->fn, source->ref), source->cursor, destination);
    return fr_binary(n->b, FR_OP_AND, is_near, fr_strays_from(n, source, destination));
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
            needed = fr_binary(b, FR_OP_OR, needed, fr_overlaps(n, source, destination));
    return needed;
}

FrRef fr_rises(const FrNest *n)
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
