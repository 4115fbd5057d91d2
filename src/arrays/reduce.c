/* A float sum adds short blocks in any order, and adds up the blocks in float64, keeping what each
 * addition rounds off if the items are float64 too. Its state is the totals, then those errors. */
#include "arrays/reduce.h"

#include "arrays/order.h"
#include "arrays/search.h"
#include "arrays/sinks.h"
#include "opt/clone.h"
#include "opt/rewrite.h"
#include "runtime/abi.h"

#include <string.h>

/* In each kind of loop an accumulator takes about 16 items in turn, as in NumPy's pairwise sum. */
enum { LOG_UNROLLED_BLOCK = 8, LOG_VECTOR_BLOCK = 6, LOG_SCALAR_BLOCK = 4, LANES = 4 };

static const FrType *item_type(const FrNest *n)
{
    return fr_type_of(n->b->fn, n->sink->args[0]);
}

static bool is_compensated(const FrNest *n)
{
    return n->sink->flags & FR_COMPENSATED;
}

FrRef *fr_identity(const FrNest *n)
{
    return fr_copy(n->scratch, n->sink->args + 1, item_type(n)->nparts * sizeof(FrRef));
}

/* Given both flags, LLVM would rewrite the terms of a sum as well: t + (x - x) becomes t. */
static FrFlags liberties_of(const FrInst *sink)
{
    if (sink->flags & FR_ORDERED)
        return 0;
    const FrFunc *combine = sink->imm.func;
    bool is_arithmetic = fr_contains_op(combine, FR_OP_ADD) || fr_contains_op(combine, FR_OP_MUL);
    return is_arithmetic ? FR_REASSOC : FR_REASSOC | FR_NSZ;
}

void fr_combine(FrNest *n, const FrRef *item, FrFlags flags, FrRef *state)
{
    (void)flags;
    uint32_t nparts = item_type(n)->nparts;
    FrRef *args = FR_NEW(n->scratch, FrRef, 2 * nparts);
    memcpy(args, state, nparts * sizeof *args);
    memcpy(args + nparts, item, nparts * sizeof *args);
    n->b->fastmath = liberties_of(n->sink);
    fr_inline(n->b, n->sink->imm.func, args, item_type(n), state, n->scratch);
    n->b->fastmath = 0;
}

FrRef fr_rounding_error(FrBuilder *b, FrRef x, FrRef y, FrRef sum)
{
    FrRef from_y = fr_binary(b, FR_OP_SUB, sum, x), from_x = fr_binary(b, FR_OP_SUB, sum, from_y);
    FrRef lost_of_x = fr_binary(b, FR_OP_SUB, x, from_x);
    return fr_binary(b, FR_OP_ADD, lost_of_x, fr_binary(b, FR_OP_SUB, y, from_y));
}

static void add_carefully(const FrNest *n, const FrRef *item, FrRef *state)
{
    FrBuilder *b = n->b;
    const FrType *type = item_type(n);
    for (uint32_t i = 0; i < type->nparts; i++) {
        FrRef total = state[i], term = fr_convert(b, item[i], fr_float64);
        FrRef *error = &state[type->nparts + i];
        state[i] = fr_binary(b, FR_OP_ADD, total, term);
        if (type->parts[i] == fr_float64)
            *error = fr_binary(b, FR_OP_ADD, *error, fr_rounding_error(b, total, term, state[i]));
    }
}

static int64_t log_unit_block(const FrNest *n)
{
    if (n->stream.may_raise || n->stream.touches_memory)
        return LOG_SCALAR_BLOCK;
    return n->stream.cost < FR_CALL_COST ? LOG_UNROLLED_BLOCK : LOG_VECTOR_BLOCK;
}

static void sum_row(FrNest *n, FrRef start, FrRef stop, FrRef *state)
{
    FrBuilder *b = n->b;
    FrRef shift =
        fr_select(b, n->is_unit, fr_i64(b, log_unit_block(n)), fr_i64(b, LOG_SCALAR_BLOCK));
    FrRef size = fr_binary(b, FR_OP_SHL, fr_i64(b, 1), shift);
    FrRef padded = fr_exact(b, FR_OP_ADD, fr_exact(b, FR_OP_SUB, stop, start),
                            fr_exact(b, FR_OP_SUB, size, fr_i64(b, 1)));
    FrRef nblocks = fr_binary(b, FR_OP_SHR, padded, shift);

    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), nblocks, state, n->nstate);
    fr_take_carried(n, &loop, state);
    FrRef first = fr_exact(b, FR_OP_ADD, start, fr_exact(b, FR_OP_MUL, loop.index, size));
    FrNest block = *n;
    FrRef *sum = fr_identity(n);
    block.nstate = item_type(n)->nparts;
    fr_emit_row(&block, first, fr_binary(b, FR_OP_MIN, fr_exact(b, FR_OP_ADD, first, size), stop),
                sum);
    add_carefully(n, sum, state);
    fr_end_loop(b, &loop, state, FR_SCALAR_LOOP);
    fr_take_carried(n, &loop, state);
}

static FrRef *initial_state(const FrNest *n)
{
    if (!is_compensated(n))
        return fr_identity(n);
    FrRef *state = FR_NEW(n->scratch, FrRef, n->nstate);
    for (uint32_t i = 0, nparts = item_type(n)->nparts; i < nparts; i++) {
        state[i] = fr_convert(n->b, n->sink->args[1 + i], fr_float64);
        state[nparts + i] = fr_zero(n->b->fn, fr_float64);
    }
    return state;
}

/* Once a total is not finite, its error is meaningless. */
FrRef fr_add_error(FrBuilder *b, FrRef x, FrRef error)
{
    const FrType *type = fr_type_of(b->fn, x);
    FrRef size = FR_EMIT(b, MATH, type, .imm.i = FR_MATH_FABS, FR_ARGS(error));
    FrRef is_finite = fr_binary(b, FR_OP_LT, size, fr_float(b->fn, type, __builtin_inf()));
    return fr_select(b, is_finite, fr_binary(b, FR_OP_ADD, x, error), x);
}

/* Leaves the result in the first parts. */
static void settle(const FrNest *n, FrRef *state)
{
    FrBuilder *b = n->b;
    const FrType *type = item_type(n);
    for (uint32_t i = 0; i < type->nparts && is_compensated(n); i++) {
        if (type->parts[i] != fr_float64)
            continue;
        state[i] = fr_add_error(b, state[i], state[type->nparts + i]);
    }
}

static FrRef *reduce_range(FrNest *n, FrRef start, FrRef stop)
{
    FrRef *state = initial_state(n);
    fr_emit_loops(n, start, stop, state);
    settle(n, state);
    return state;
}

FrRef fr_chunk_record(const FrNest *n, FrRef records, FrRef chunk)
{
    int64_t size = item_type(n)->nparts * (int64_t)sizeof(FrSlot);
    return fr_offset(n->b, records, chunk, fr_i64(n->b, size));
}

static FrRef *reduce_on_threads(FrNest *n)
{
    FrBuilder *b = n->b;
    uint32_t nparts = item_type(n)->nparts;
    FrRef records = fr_stack(b, (int64_t)FR_MAX_NEST_CHUNKS * nparts),
          nchunks = fr_count_chunks(n, fr_nest_length(n), 1);
    FrFork fork = fr_begin_fork(b, fr_nest_length(n), nchunks);
    FrRef *partial = reduce_range(n, fork.start, fork.stop);
    for (uint32_t i = 0; i < nparts; i++)
        fr_store_slot(b, fr_chunk_record(n, records, fork.chunk), i, partial[i]);
    fr_end_fork(b, &fork);

    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), nchunks, initial_state(n), n->nstate);
    FrRef *state = fr_copy(n->scratch, loop.carried, n->nstate * sizeof *state);
    for (uint32_t i = 0; i < nparts; i++)
        partial[i] = fr_load_slot(b, fr_chunk_record(n, records, loop.index), i,
                                  fr_type_of(b->fn, state[i]), 0);
    if (is_compensated(n))
        add_carefully(n, partial, state);
    else
        fr_combine(n, partial, 0, state);
    fr_end_loop(b, &loop, state, FR_SCALAR_LOOP);
    settle(n, loop.carried);
    return loop.carried;
}

static FrRef *reduce_planned(FrNest n, bool is_threaded)
{
    const FrType *type = item_type(&n);
    n.row = is_compensated(&n) ? sum_row : fr_is_search(&n) ? fr_search_row : fr_emit_row;
    n.nstate = is_compensated(&n) ? 2 * type->nparts : type->nparts;
    FrRef *result =
        is_threaded ? reduce_on_threads(&n) : reduce_range(&n, fr_i64(n.b, 0), fr_nest_length(&n));
    for (uint32_t i = 0; i < type->nparts; i++)
        result[i] = fr_convert(n.b, result[i], type->parts[i]);
    return result;
}

/* Rows and windows are often a few dozen items long, and then blocks cost more than the sum. */
static bool suits_lanes(const FrNest *n)
{
    return n->rank == 1 && n->stream.nodes.n == 1 && item_type(n)->nparts == 1 &&
           fr_inst(n->b->fn, n->count)->op != FR_OP_CONST;
}

/* Gives how many items it took: none of so few that NumPy too adds them in order. */
static FrRef sum_in_lanes(FrNest *n, FrRef *sum)
{
    FrBuilder *b = n->b;
    FrRef taken = fr_select(b, fr_binary_int(b, FR_OP_LT, n->count, (int64_t)2 * LANES),
                            fr_i64(b, 0), fr_binary_int(b, FR_OP_AND, n->count, -LANES));
    FrRef lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = *sum;
    FrLoop loop = fr_begin_loop(b, fr_i64(b, 0), taken, lanes, LANES);
    for (int i = 0; i < LANES; i++) {
        FrNest here =
            fr_advance_nest(n, 0, fr_exact(b, FR_OP_ADD, loop.index, fr_i64(b, i)), false);
        lanes[i] = fr_binary(b, FR_OP_ADD, loop.carried[i], *fr_evaluate_nest(&here, 0));
    }
    loop.step = fr_i64(b, LANES);
    fr_end_loop(b, &loop, lanes, FR_SCALAR_LOOP);
    *sum = fr_binary(b, FR_OP_ADD, fr_binary(b, FR_OP_ADD, loop.carried[0], loop.carried[2]),
                     fr_binary(b, FR_OP_ADD, loop.carried[1], loop.carried[3]));
    return taken;
}

/* A few items need neither blocks nor vectors. */
static FrRef *sum_few(FrNest n)
{
    FrRef *sum = fr_identity(&n);
    n.nstate = item_type(&n)->nparts;
    n.is_unit = fr_int(n.b->fn, fr_bool,
                       fr_inst(n.b->fn, n.count)->op == FR_OP_CONST &&
                           fr_equals_int(n.b->fn, n.is_unit, 1));
    FrRef start = suits_lanes(&n) ? sum_in_lanes(&n, sum) : fr_i64(n.b, 0);
    fr_emit_loops(&n, start, fr_nest_length(&n), sum);
    return sum;
}

FrRef *fr_reduce_nest(FrNest *n, bool is_threaded)
{
    FrBuilder *b = n->b;
    n->point = fr_combine;
    if (!is_compensated(n) || n->stream.cost >= FR_CALL_COST)
        return reduce_planned(*n, is_threaded);
    FrRef is_few =
        fr_binary_int(b, FR_OP_LE, n->count, (suits_lanes(n) ? LANES : 1) << LOG_SCALAR_BLOCK);
    int64_t known = 0;
    if (fr_is_int(b->fn, is_few, &known))
        return known ? sum_few(*n) : reduce_planned(*n, is_threaded);

    FrBlockId few = fr_new_block(b->fn), many = fr_new_block(b->fn), done = fr_new_block(b->fn);
    fr_branch(b, is_few, few, many);
    b->block = few;
    FrRef *result = sum_few(*n);
    fr_jump(b, done);
    b->block = many;
    const FrRef *other = reduce_planned(*n, is_threaded);
    fr_jump(b, done);
    b->block = done;
    for (uint32_t i = 0; i < item_type(n)->nparts; i++)
        result[i] = fr_merge(b, result[i], other[i]);
    return result;
}

FrRef *fr_reduce_nest_slowly(FrNest *n)
{
    n->point = fr_combine;
    n->is_unit = fr_int(n->b->fn, fr_bool, false);
    return reduce_planned(*n, false);
}

const FrRef *fr_expand_reduce(FrBuilder *b, FrRef reduce, FrArena *scratch)
{
    FrNest n = fr_describe_nest(b, fr_inst(b->fn, reduce), 0, scratch);
    fr_plan_loops(&n);
    fr_follow_memory(&n);
    return fr_reduce_nest(&n, n.sink->flags & FR_THREADED);
}
