#include "arrays/order.h"

static bool is_known(const FrFunc *fn, FrRef stride)
{
    const FrInst *inst = fr_inst(fn, stride);
    return inst->op == FR_OP_CONST ||
           (inst->op == FR_OP_SELECT && is_known(fn, inst->args[1]) && is_known(fn, inst->args[2]));
}

static bool has_outer_stride(const FrNest *n, const FrAccess *access)
{
    for (uint32_t axis = 0; axis + 1 < n->rank; axis++)
        if (!fr_equals_int(n->b->fn, access->strides[axis], 0))
            return true;
    return false;
}

const FrAccess *fr_unknown_order(const FrNest *n)
{
    if (n->stream.may_raise || (n->sink->flags & (FR_ORDERED | FR_NO_RUNTIME)))
        return NULL;
    FR_EACH (access, n->accesses)
        if (access->array && access->array->layout == FR_LAYOUT_ANY &&
            has_outer_stride(n, access) &&
            !is_known(n->b->fn, fr_view(n->b->fn, access->ref).strides[access->array->ndim - 1]) &&
            !is_known(n->b->fn, access->strides[n->rank - 1]))
            return access;
    return NULL;
}

static FrRef *load_row(const FrNest *n, FrRef table, int64_t row, FrFlags flags)
{
    FrRef *values = FR_NEW(n->scratch, FrRef, n->rank);
    for (uint32_t axis = 0; axis < n->rank; axis++)
        values[axis] = fr_load_slot(n->b, table, row * n->rank + axis, fr_int64, flags);
    return values;
}

static void store_row(const FrNest *n, FrRef table, int64_t row, const FrRef *values)
{
    for (uint32_t axis = 0; axis < n->rank; axis++)
        fr_store_slot(n->b, table, row * n->rank + axis, values[axis]);
}

static void reorder(FrNest *n, int64_t group, bool may_join)
{
    FrBuilder *b = n->b;
    FrRef table = fr_stack(b, (1 + (int64_t)n->accesses.n) * n->rank);
    store_row(n, table, 0, n->extents);
    for (uint32_t i = 0; i < n->accesses.n; i++)
        store_row(n, table, 1 + i, n->accesses.at[i].strides);
    FR_EMIT(b, CALL_C, fr_void, .imm.text = "fr_rt_order_loops",
            FR_ARGS(table, fr_i64(b, n->rank), fr_i64(b, n->accesses.n), fr_i64(b, n->noutputs),
                    fr_i64(b, group), fr_i64(b, may_join)));

    n->extents = load_row(n, table, 0, FR_EXTENT);
    n->accesses.at = fr_copy(n->scratch, n->accesses.at, n->accesses.n * sizeof(FrAccess));
    for (uint32_t i = 0; i < n->accesses.n; i++) {
        FrAccess *access = &n->accesses.at[i];
        FrRef usual = access->strides[n->rank - 1];
        access->strides = load_row(n, table, 1 + i, 0);
        access->step = access->strides[n->rank - 1];
        access->strides[n->rank - 1] = usual;
        access->is_dense = fr_copy(n->scratch, access->is_dense, n->rank * sizeof(FrRef));
        for (uint32_t axis = 0; axis + 1 < n->rank; axis++)
            access->is_dense[axis] = fr_int(b->fn, fr_bool, false);
    }
}

void fr_follow_memory(FrNest *n)
{
    if (!fr_unknown_order(n))
        return;
    reorder(n, 0, true);
    n->is_unit = fr_has_unit_strides(n);
    n->is_flat = fr_binary(n->b, FR_OP_EQ, n->extents[n->rank - 1], n->count);
}

void fr_follow_memory_along(FrNest *n, uint64_t axes)
{
    int64_t group = 0;
    for (uint32_t axis = 0; axis < n->rank; axis++)
        group |= (int64_t)fr_runs_along(n, axis, axes) << axis;
    if (n->rank > 2)
        reorder(n, group, false);
}
