/* How a kernel's threads work together: atomics, fences, barriers and warps. */
#include "lower/array.h"
#include "lower/call.h"
#include "lower/device.h"

static bool are_real(const FrCall *call, uint32_t first)
{
    for (uint32_t i = first; i < call->nargs; i++)
        if (!fr_is_real(call->args[i].type))
            return false;
    return true;
}

/* Atomics */

enum { SUBTRACT = -1 };

/* What the array's items must be, if they are not. */
static const char *unmet_need(int operation, const FrType *item)
{
    bool is_wide = item->bits >= 32;
    switch (operation) {
    case FR_ATOMIC_AND:
    case FR_ATOMIC_OR:
    case FR_ATOMIC_XOR:
        return is_wide && item->kind == FR_INT ? NULL : "integers";
    case FR_ATOMIC_INCREMENT:
    case FR_ATOMIC_DECREMENT:
        return is_wide && item->kind == FR_INT && !item->is_signed ? NULL : "unsigned integers";
    default:
        return is_wide && fr_is_real(item) ? NULL : "integers or floats";
    }
}

/* array[index, ...], which must be one item. */
static FrValue locate(FrLowering *l, FrValue array, FrValue index)
{
    if (index.type->kind != FR_TUPLE)
        index = fr_tuple(l, &index, 1);
    uint32_t count = index.type->count;
    FrValue *key = FR_NEW(l->arena, FrValue, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        key[i] = fr_unwrap(l, fr_item(index, i));
        if (key[i].type->kind != FR_INT)
            return fr_refuse(l, "an array index must be an integer, not %s",
                             key[i].type->plain->name);
    }
    if (count != array.type->ndim)
        return fr_refuse(l, "an atomic operation on %s needs %u ind%s, not %u", array.type->name,
                         array.type->ndim, array.type->ndim == 1 ? "ex" : "ices", count);
    key[count] = fr_partless(fr_ellipsis);
    return FR_BUILTIN(l, "operator.getitem", array, fr_tuple(l, key, count + 1));
}

/* A view with wider items than its base is usually aligned, but its type cannot promise that. */
static void require_alignment(FrLowering *l, FrRef pointer, const FrType *item)
{
    FrBuilder *b = &l->b;
    FrRef excess =
        fr_binary_int(b, FR_OP_AND, fr_convert(b, pointer, fr_int64), fr_size_of(item) - 1);
    fr_require(l, fr_binary_int(b, FR_OP_EQ, excess, 0), "ValueError",
               "an atomic operation needs an item that is aligned");
}

static FrValue atomic(FrLowering *l, const FrCall *call)
{
    const FrType *array = call->args[0].type;
    int operation = call->variant;
    if (array->kind != FR_ARRAY || !are_real(call, 2))
        return FR_NO_VALUE;
    const FrType *item = array->item;
    const char *need = unmet_need(operation, item);
    if (need)
        return fr_refuse(l, "this atomic operation needs %s of 32 or 64 bits, not %s", need,
                         item->name);
    if (array->is_readonly)
        return fr_refuse(l, "an atomic operation cannot change %s", array->name);
    bool is_allowed = (l->is_offloaded && l->typed->fn->source->is_library) || fr_is_on_device(l);
    FrValue target = is_allowed ? locate(l, call->args[0], call->args[1]) : FR_NO_VALUE;
    if (!target.type)
        return FR_NO_VALUE;
    if (array->is_unaligned)
        require_alignment(l, target.parts[1], item);

    FrRef args[4] = {target.parts[0], target.parts[1]};
    for (uint32_t i = 2; i < call->nargs; i++)
        args[i] = fr_as(l, call->args[i], item);
    if (operation == SUBTRACT) {
        operation = FR_ATOMIC_ADD;
        args[2] = FR_EMIT(&l->b, NEG, item, FR_ARGS(args[2]));
    } else if (item->kind == FR_INT && operation == FR_ATOMIC_NANMIN) {
        operation = FR_ATOMIC_MIN;
    } else if (item->kind == FR_INT && operation == FR_ATOMIC_NANMAX) {
        operation = FR_ATOMIC_MAX;
    }
    return fr_scalar(
        l, FR_EMIT(&l->b, ATOMIC, item, .imm.i = operation, .args = args, .nargs = call->nargs));
}

static FrValue swap_first(FrLowering *l, const FrCall *call)
{
    return FR_BUILTIN(l, "cuda.atomic.cas", call->args[0], fr_scalar(l, fr_i64(&l->b, 0)),
                      call->args[1], call->args[2]);
}

/* Blocks and grids */

static FrValue fence(FrLowering *l, const FrCall *call)
{
    if (!fr_is_on_device(l))
        return FR_NO_VALUE;
    FR_EMIT(&l->b, FENCE, fr_void, .imm.i = call->variant);
    return fr_partless(fr_none);
}

static FrValue nanosleep_for(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_INT || !fr_has_threads(l))
        return FR_NO_VALUE;
    FR_EMIT(&l->b, SLEEP, fr_void, FR_ARGS(fr_as(l, call->args[0], fr_uint32)));
    return fr_partless(fr_none);
}

static FrValue barrier(FrLowering *l, const FrCall *call)
{
    if (!are_real(call, 0) || !fr_has_threads(l))
        return FR_NO_VALUE;
    if (call->nargs == 1)
        return fr_scalar(l, FR_EMIT(&l->b, BARRIER, fr_int32, .imm.i = call->variant,
                                    FR_ARGS(fr_as(l, call->args[0], fr_bool))));
    if (l->device && call->variant == FR_BARRIER_GRID)
        l->device->kernel->syncs_grid = true;
    FR_EMIT(&l->b, BARRIER, fr_void, .imm.i = call->variant);
    return fr_partless(fr_none);
}

/* Warps */

static bool has_mask(FrLowering *l, const FrCall *call)
{
    return (call->nargs == 0 || call->args[0].type->kind == FR_INT) && fr_has_threads(l);
}

static FrRef mask_of(FrLowering *l, const FrCall *call)
{
    return call->nargs ? fr_as(l, call->args[0], fr_uint32)
                       : fr_int(l->b.fn, fr_uint32, UINT32_MAX);
}

static FrValue sync_warp(FrLowering *l, const FrCall *call)
{
    if (!has_mask(l, call))
        return FR_NO_VALUE;
    FR_EMIT(&l->b, WARP, fr_void, .imm.i = FR_WARP_SYNC, FR_ARGS(mask_of(l, call)));
    return fr_partless(fr_none);
}

static FrValue active_lanes(FrLowering *l, const FrCall *call)
{
    if (!has_mask(l, call))
        return FR_NO_VALUE;
    return fr_scalar(l, FR_EMIT(&l->b, WARP, fr_uint32, .imm.i = FR_WARP_ACTIVE));
}

static FrRef widened(FrLowering *l, FrRef part)
{
    return fr_type_of(l->b.fn, part)->bits < 32 ? fr_convert(&l->b, part, fr_int32) : part;
}

static FrValue shuffle(FrLowering *l, const FrCall *call)
{
    FrValue value = call->args[1];
    if (!fr_is_number(value.type) || call->args[2].type->kind != FR_INT || !has_mask(l, call))
        return FR_NO_VALUE;
    FrRef mask = mask_of(l, call), lane = fr_as(l, call->args[2], fr_int32), parts[2];
    for (uint32_t i = 0; i < value.type->nparts; i++) {
        FrRef sent = widened(l, value.parts[i]);
        FrRef got = FR_EMIT(&l->b, WARP, fr_type_of(l->b.fn, sent), .imm.i = call->variant,
                            FR_ARGS(mask, sent, lane));
        parts[i] = fr_convert(&l->b, got, value.type->parts[i]);
    }
    return fr_value(l, value.type->plain, parts);
}

static FrValue vote(FrLowering *l, const FrCall *call)
{
    if (!are_real(call, 1) || !has_mask(l, call))
        return FR_NO_VALUE;
    FrRef mask = mask_of(l, call), opinion = fr_as(l, call->args[1], fr_bool);
    return fr_scalar(l, FR_EMIT(&l->b, WARP, call->variant == FR_WARP_BALLOT ? fr_uint32 : fr_bool,
                                .imm.i = call->variant, FR_ARGS(mask, opinion)));
}

static FrValue match(FrLowering *l, const FrCall *call)
{
    if (!are_real(call, 1) || !has_mask(l, call))
        return FR_NO_VALUE;
    FrRef mask = mask_of(l, call), key = widened(l, call->args[1].parts[0]);
    const FrType *type = fr_type_of(l->b.fn, key);
    if (type->kind == FR_FLOAT)
        key = FR_EMIT(&l->b, BITCAST, fr_int_type(type->bits, true), FR_ARGS(key));
    FrRef lanes = FR_EMIT(&l->b, WARP, fr_uint32, .imm.i = call->variant, FR_ARGS(mask, key));
    if (call->variant == FR_WARP_MATCH_ANY)
        return fr_scalar(l, lanes);
    FrValue pair[] = {fr_scalar(l, lanes), fr_scalar(l, fr_convert(&l->b, lanes, fr_bool))};
    return fr_tuple(l, pair, 2);
}

const FrRule fr_collective_rules[] = {
    {"cuda.atomic.add", atomic, 3, 3, FR_ATOMIC_ADD, 0},
    {"cuda.atomic.sub", atomic, 3, 3, SUBTRACT, 0},
    {"cuda.atomic.and_", atomic, 3, 3, FR_ATOMIC_AND, 0},
    {"cuda.atomic.or_", atomic, 3, 3, FR_ATOMIC_OR, 0},
    {"cuda.atomic.xor", atomic, 3, 3, FR_ATOMIC_XOR, 0},
    {"cuda.atomic.min", atomic, 3, 3, FR_ATOMIC_MIN, 0},
    {"cuda.atomic.max", atomic, 3, 3, FR_ATOMIC_MAX, 0},
    {"cuda.atomic.nanmin", atomic, 3, 3, FR_ATOMIC_NANMIN, 0},
    {"cuda.atomic.nanmax", atomic, 3, 3, FR_ATOMIC_NANMAX, 0},
    {"cuda.atomic.inc", atomic, 3, 3, FR_ATOMIC_INCREMENT, 0},
    {"cuda.atomic.dec", atomic, 3, 3, FR_ATOMIC_DECREMENT, 0},
    {"cuda.atomic.exch", atomic, 3, 3, FR_ATOMIC_EXCHANGE, 0},
    {"cuda.atomic.cas", atomic, 4, 4, FR_ATOMIC_COMPARE_EXCHANGE, 0},
    {"cuda.atomic.compare_and_swap", swap_first, 3, 3, 0, 0},
    {"cuda.threadfence_block", fence, 0, 0, FR_SCOPE_BLOCK, 0},
    {"cuda.threadfence", fence, 0, 0, FR_SCOPE_DEVICE, 0},
    {"cuda.threadfence_system", fence, 0, 0, FR_SCOPE_SYSTEM, 0},
    {"cuda.nanosleep", nanosleep_for, 1, 1, 0, 0},
    {"cuda.syncthreads", barrier, 0, 0, FR_BARRIER_BLOCK, 0},
    {"cuda.syncthreads_count", barrier, 1, 1, FR_BARRIER_COUNT, 0},
    {"cuda.syncthreads_and", barrier, 1, 1, FR_BARRIER_ALL, 0},
    {"cuda.syncthreads_or", barrier, 1, 1, FR_BARRIER_ANY, 0},
    {"cuda.cg.GridGroup.sync", barrier, 0, 0, FR_BARRIER_GRID, 0},
    {"cuda.syncwarp", sync_warp, 0, 1, 0, 0},
    {"cuda.activemask", active_lanes, 0, 0, 0, 0},
    {"cuda.shfl_sync", shuffle, 3, 3, FR_WARP_SHUFFLE_INDEX, 0},
    {"cuda.shfl_up_sync", shuffle, 3, 3, FR_WARP_SHUFFLE_UP, 0},
    {"cuda.shfl_down_sync", shuffle, 3, 3, FR_WARP_SHUFFLE_DOWN, 0},
    {"cuda.shfl_xor_sync", shuffle, 3, 3, FR_WARP_SHUFFLE_XOR, 0},
    {"cuda.all_sync", vote, 2, 2, FR_WARP_ALL, 0},
    {"cuda.any_sync", vote, 2, 2, FR_WARP_ANY, 0},
    {"cuda.eq_sync", vote, 2, 2, FR_WARP_SAME, 0},
    {"cuda.ballot_sync", vote, 2, 2, FR_WARP_BALLOT, 0},
    {"cuda.match_any_sync", match, 2, 2, FR_WARP_MATCH_ANY, 0},
    {"cuda.match_all_sync", match, 2, 2, FR_WARP_MATCH_ALL, 0},
    {0},
};
