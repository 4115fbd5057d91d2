#include "arrays/search.h"

#include "arrays/reduce.h"
#include "arrays/tiles.h"
#include "opt/rewrite.h"
#include "runtime/abi.h"

/* A shorter row does not repay the call. */
enum { LEAST_ROW = 12, BLOCK_BYTES = 8192 };

static const FrType *value_type(const FrNest *n)
{
    return fr_type_of(n->b->fn, n->sink->args[0])->items[0];
}

bool fr_is_search(const FrNest *n)
{
    return (n->sink->flags & (FR_FINDS_LEAST | FR_FINDS_GREATEST)) &&
           !(n->sink->flags & FR_NO_RUNTIME) && !n->stream.may_raise;
}

/* The array that holds the values, unless they are computed or not known to be adjacent. */
static const FrAccess *stored_values(const FrNest *n)
{
    FrRef values = fr_inst(n->b->fn, n->sink->args[0])->args[0];
    FR_EACH (access, n->accesses)
        if (access->ref == values && access->array && !access->array->is_unaligned &&
            (fr_equals_int(n->b->fn, access->strides[n->rank - 1], fr_unit_stride(access)) ||
             fr_moves_by_one(n, access)))
            return access;
    return NULL;
}

static FrRef find(const FrNest *n, FrRef values, FrRef count)
{
    FrBuilder *b = n->b;
    const FrType *type = value_type(n);
    int64_t kind = type->kind == FR_FLOAT ? 'f' : type->is_signed ? 'i' : 'u';
    return FR_EMIT(b, CALL_C, fr_int64, .flags = FR_EXTENT, .imm.text = "fr_host_find_extreme",
                   FR_ARGS(values, count, fr_i64(b, type == fr_bool ? 'b' : kind),
                           fr_i64(b, fr_size_of(type)),
                           fr_i64(b, (n->sink->flags & FR_FINDS_GREATEST) != 0)));
}

static void combine_at(const FrNest *n, FrRef index, FrRef *state)
{
    FrNest here = fr_advance_nest(n, n->rank - 1, index, false);
    fr_combine(&here, fr_evaluate_nest(&here, 0), 0, state);
}

/* The state is the number of values in the block so far. */
static void keep_value(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    FrBuilder *b = n->b;
    FrRef block = *(const FrRef *)n->context, size = fr_i64(b, fr_size_of(value_type(n)));
    fr_store_item(b, value_type(n), fr_zero(b->fn, fr_owner), fr_offset(b, block, *state, size),
                  flags, item);
    *state = fr_exact(b, FR_OP_ADD, *state, fr_i64(b, 1));
}

static void search_in_blocks(const FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    FrRef block = fr_stack(b, BLOCK_BYTES / sizeof(FrSlot)), count = fr_i64(b, 0);
    FrLoop loop = fr_begin_nest_loop(n, start, stop, state);
    loop.step = fr_binary_int(b, FR_OP_MIN, fr_exact(b, FR_OP_SUB, stop, loop.cursor),
                              BLOCK_BYTES / fr_size_of(value_type(n)));
    FrNest copier = *n;
    copier.point = keep_value;
    copier.context = &block;
    copier.nstate = 1;
    fr_emit_row(&copier, loop.cursor, fr_exact(b, FR_OP_ADD, loop.cursor, loop.step), &count);
    combine_at(n, fr_exact(b, FR_OP_ADD, loop.cursor, find(n, block, loop.step)), state);
    fr_end_nest_loop(n, &loop, state, FR_SCALAR_LOOP);
}

static void search_long_row(const FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    const FrAccess *values = stored_values(n);
    if (!values) {
        search_in_blocks(n, start, stop, state);
        return;
    }
    FrRef first = fr_offset(b, values->cursor, start, values->strides[n->rank - 1]);
    FrRef is_repeated = fr_binary_int(b, FR_OP_EQ, values->strides[n->rank - 1], 0);
    FrRef count = fr_select(b, is_repeated, fr_i64(b, 1), fr_exact(b, FR_OP_SUB, stop, start));
    FrRef found = find(n, first, count);
    combine_at(n, fr_exact(b, FR_OP_ADD, start, found), state);
}

void fr_search_row(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    FrBlockId few = fr_new_block(b->fn), many = fr_new_block(b->fn), done = fr_new_block(b->fn);
    FrRef *other = fr_copy(n->scratch, state, n->nstate * sizeof *state);
    fr_branch(b, fr_binary_int(b, FR_OP_LT, fr_exact(b, FR_OP_SUB, stop, start), LEAST_ROW), few,
              many);
    b->block = few;
    FrNest scalar = *n;
    scalar.is_unit = fr_int(b->fn, fr_bool, false);
    fr_emit_row(&scalar, start, stop, state);
    fr_jump(b, done);
    b->block = many;
    search_long_row(n, start, stop, other);
    fr_jump(b, done);
    b->block = done;
    for (uint32_t i = 0; i < n->nstate; i++)
        state[i] = fr_merge(b, state[i], other[i]);
}
