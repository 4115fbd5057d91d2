/* A FILL in a kernel, whose sources may overlap its destination. */
#include "arrays/overlap.h"

/* bool: going this way through rising addresses, each item is read before it is written. */
static FrRef stays_ahead(const FrNest *n, bool is_backwards)
{
    FrBuilder *b = n->b;
    const FrAccess *to = n->accesses.at;
    FrRef result = fr_int(b->fn, fr_bool, true);
    FR_EACH (source, n->accesses) {
        if (!source->array || source->ref == to->ref)
            continue;
        FrRef ends[] = {fr_address_of(n, to), fr_address_of(n, source)};
        FrRef leads = fr_binary(b, FR_OP_LE, ends[is_backwards], ends[!is_backwards]);
        FrAccess aligned = *source;
        aligned.cursor = to->cursor;
        leads = fr_binary(b, FR_OP_AND, leads, fr_not(b, fr_strays_from(n, &aligned, to)));
        FrRef is_safe = fr_binary(b, FR_OP_OR, leads, fr_not(b, fr_overlaps(n, source, to)));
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
        fr_binary(b, FR_OP_AND, fr_rises(&n), fr_binary(b, FR_OP_OR, forwards, backwards));
    FrRef is_trivial = fr_binary_int(b, FR_OP_LE, n.count, 1);
    FR_EMIT(b, CHECK, fr_void, FR_ARGS(fr_binary(b, FR_OP_OR, is_trivial, has_order)),
            .imm.fault = n.sink->imm.fault);
    n.accesses.at = fr_copy(n.scratch, n.accesses.at, n.accesses.n * sizeof(FrAccess));
    FR_EACH (access, n.accesses)
        turn_around(&n, access, fr_not(b, forwards));
    n.is_flat = n.is_unit = fr_int(b->fn, fr_bool, false);
    fr_emit_loops(&n, fr_i64(b, 0), n.extents[0], &no_state);
}

void fr_fill_on_device(FrNest *n, FrRef may_clash)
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
