/* Whole-array operations, as streams and their sinks. */
#include "lower/call.h"
#include "lower/device.h"
#include "lower/stream.h"

static void fill(FrLowering *l, const FrArray *destination, FrRef stream)
{
    FR_EMIT(&l->b, FILL, fr_void, .flags = fr_threading(l),
            FR_ARGS(fr_view_of(l, destination), stream),
            .imm.fault = l->device ? fr_overlap_fault(l) : NULL);
}

static FrValue shape_of(FrLowering *l, const FrArray *array)
{
    return fr_int_tuple(l, array->shape, array->type->ndim);
}

static FrRef equals_or_is_one(FrBuilder *b, FrRef extent, FrRef other)
{
    return fr_binary(b, FR_OP_OR, fr_binary(b, FR_OP_EQ, extent, other),
                     fr_binary_int(b, FR_OP_EQ, extent, 1));
}

/* Checks that the source broadcasts to the destination, and drops its surplus leading axes. */
static FrArray fit_source(FrLowering *l, const FrArray *destination, const FrArray *source)
{
    FrBuilder *b = &l->b;
    unsigned from = source->type->ndim, to = destination->type->ndim;
    unsigned surplus = from > to ? from - to : 0;
    FrArray fitted = *source;
    fitted.type = fr_reshaped_type(source->type, from - surplus, source->type->layout);
    FrRef fits = fr_int(b->fn, fr_bool, true);
    for (unsigned axis = 0; axis < from; axis++) {
        FrRef wanted = axis < surplus ? fr_i64(b, 1) : destination->shape[axis + to - from];
        fits = fr_binary(b, FR_OP_AND, fits, equals_or_is_one(b, source->shape[axis], wanted));
        if (axis >= surplus) {
            fitted.shape[axis - surplus] = source->shape[axis];
            fitted.strides[axis - surplus] = source->strides[axis];
        }
    }
    fr_require_with(l, fits, "ValueError",
                    "could not broadcast input array from shape {} into shape {}",
                    (FrValue[]){shape_of(l, source), shape_of(l, destination)}, 2);
    return fitted;
}

static FrValue assign_number(FrLowering *l, const FrArray *destination, FrValue number)
{
    const FrType *type = destination->type;
    /* A record is only copied from, so a read-only one will do. */
    if (number.type->kind == FR_RECORD)
        number.type = fr_record_with(number.type, false, false);
    FrValue item = fr_cast(l, number, type->item);
    if (!item.type)
        return FR_NO_VALUE;
    if (type->ndim == 0) {
        fr_store_item(&l->b, type->item, destination->owner, destination->data,
                      type->is_unaligned ? FR_UNALIGNED : 0, item.parts);
    } else {
        FrOpenBody body = fr_begin_body(l);
        FrValue inner = fr_take_whole(l, &body, item);
        fill(l, destination, fr_end_map(l, &body, inner));
    }
    return fr_partless(fr_none);
}

static bool is_row_of_numbers(const FrType *type)
{
    for (uint32_t i = 0; type->kind == FR_TUPLE && i < type->count; i++)
        if (!fr_is_number(type->items[i]))
            return false;
    return type->kind == FR_TUPLE;
}

/* Item by item, since a device cannot make an array of it. */
static FrValue assign_tuple(FrLowering *l, const FrArray *row, FrValue tuple)
{
    FrBuilder *b = &l->b;
    uint32_t count = tuple.type->count;
    if (count == 1)
        return assign_number(l, row, fr_item(tuple, 0));
    FrArray source = {.type = row->type, .shape = {fr_i64(b, count)}}, cell = *row;
    fit_source(l, row, &source);
    cell.type = fr_reshaped_type(row->type, 0, FR_LAYOUT_C);
    for (uint32_t i = 0; i < count && !l->error; i++) {
        cell.data = fr_offset(b, row->data, fr_i64(b, i), row->strides[0]);
        assign_number(l, &cell, fr_item(tuple, i));
    }
    return l->error ? FR_NO_VALUE : fr_partless(fr_none);
}

FrValue fr_store_array(FrLowering *l, const FrArray *destination, FrValue source)
{
    FrKind kind = source.type->kind;
    if (l->device && destination->type->ndim == 1 && is_row_of_numbers(source.type))
        return assign_tuple(l, destination, source);
    if (destination->type->ndim > 0 && (kind == FR_TUPLE || kind == FR_LIST || kind == FR_RANGE))
        source = FR_BUILTIN(l, "numpy.asarray", source);
    if (!source.type)
        return FR_NO_VALUE;
    if (source.type->kind != FR_ARRAY)
        return assign_number(l, destination, source);

    FrArray array = fr_array(l, source);
    array = fit_source(l, destination, &array);
    if (array.type->ndim == 0)
        return assign_number(l, destination, fr_load_array_item(l, &array));
    FrRef stream = fr_view_of(l, &array);
    if (array.type->item != destination->type->item) {
        FrOpenBody body = fr_begin_body(l);
        FrValue item = fr_cast(l, fr_take_stream(l, &body, stream), destination->type->item);
        stream = fr_end_map(l, &body, item);
        if (!stream)
            return FR_NO_VALUE;
    } else if (stream == fr_view_of(l, destination)) {
        return fr_partless(fr_none);
    }
    fill(l, destination, stream);
    return fr_partless(fr_none);
}

void fr_broadcast(FrLowering *l, FrExtents *space, const FrArray *array)
{
    FrBuilder *b = &l->b;
    unsigned ndim = array->type->ndim, widest = ndim > space->ndim ? ndim : space->ndim;
    FrValue shapes[] = {fr_int_tuple(l, space->shape, space->ndim), shape_of(l, array)};
    FrRef fits = fr_int(b->fn, fr_bool, true), one = fr_i64(b, 1);
    for (unsigned back = 1; back <= widest; back++) {
        FrRef old = back <= space->ndim ? shapes[0].parts[space->ndim - back] : one;
        FrRef extent = back <= ndim ? array->shape[ndim - back] : one;
        FrRef joint =
            extent == one ? old : fr_select(b, fr_binary(b, FR_OP_EQ, old, one), extent, old);
        fits = fr_binary(b, FR_OP_AND, fits, equals_or_is_one(b, extent, joint));
        space->shape[widest - back] = joint;
    }
    space->ndim = widest;
    space->has_fortran |= array->type->layout == FR_LAYOUT_F;
    space->has_other |= ndim > 1 && array->type->layout != FR_LAYOUT_F;
    fr_require_with(l, fits, "ValueError",
                    "operands could not be broadcast together with shapes {} {}", shapes, 2);
}

static FrValue materialise(FrLowering *l, const FrExtents *space, FrRef stream)
{
    FrLayout layout = fr_layout_for(space);
    const FrType *type =
        fr_array_type(fr_type_of(l->b.fn, stream), space->ndim, layout, false, false);
    FrArray result = fr_allocate(l, type, space->shape, 0);
    fill(l, &result, stream);
    return fr_array_value(l, &result);
}

static FrValue elementwise(FrLowering *l, const FrCall *call)
{
    uint32_t count = call->nargs - 1;
    FrValue *operands = fr_copy(l->arena, call->args + 1, count * sizeof *operands);
    FrRef *streams = FR_NEW(l->arena, FrRef, count);
    FrCall on_items = {.args = operands, .nargs = count};
    FrExtents space = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].type->kind != FR_ARRAY)
            continue;
        FrArray array = fr_array(l, operands[i]);
        if (array.type->ndim == 0) {
            operands[i] = fr_load_array_item(l, &array);
        } else {
            fr_broadcast(l, &space, &array);
            streams[i] = fr_view_of(l, &array);
        }
    }
    if (space.ndim == 0)
        return fr_call(l, call->args[0], on_items);

    FrOpenBody body = fr_begin_body(l);
    FrValue function = fr_take_whole(l, &body, call->args[0]);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = streams[i] ? fr_take_stream(l, &body, streams[i])
                                 : fr_take_whole(l, &body, operands[i]);
    FrValue item = fr_call(l, function, on_items);
    if (item.type && !fr_is_item(item.type))
        item = fr_refuse(l, "an array cannot hold %s", item.type->plain->name);
    if (item.type)
        item.type = fr_array_type(item.type, 0, FR_LAYOUT_C, false, false)->item;
    FrRef stream = fr_end_map(l, &body, item);
    return stream ? materialise(l, &space, stream) : FR_NO_VALUE;
}

static FrValue result_like(FrLowering *l, const FrCall *call)
{
    FrOpenBody unused = fr_begin_body(l);
    FrValue *inner = FR_NEW(l->arena, FrValue, call->nargs);
    for (uint32_t i = 0; i < call->nargs; i++)
        inner[i] = fr_take_whole(l, &unused, call->args[i]);
    FrValue result = fr_call(l, inner[0], (FrCall){.args = inner + 1, .nargs = call->nargs - 1});
    fr_end_body(l, &unused, result);
    return result.type ? fr_zeros(l, result.type->plain) : FR_NO_VALUE;
}

static FrValue indices(FrLowering *l, const FrCall *call)
{
    if (!fr_is_integral(call->args[0].type))
        return FR_NO_VALUE;
    FrRef count = fr_binary_int(&l->b, FR_OP_MAX, fr_as(l, call->args[0], fr_int64), 0);
    fr_require(l, fr_binary_int(&l->b, FR_OP_LE, count, FR_MAX_EXTENT), "ValueError",
               "array is too big");
    FrExtents space = {.ndim = 1, .shape = {count}};
    return materialise(l, &space, FR_EMIT(&l->b, IOTA, fr_int64, FR_ARGS(count)));
}

static bool may_thread(const FrLowering *l)
{
    return (fr_threading(l) & FR_THREADED) && !l->is_offloaded;
}

static FrValue threading(FrLowering *l, const FrCall *call)
{
    (void)call;
    return fr_scalar(l, fr_i64(&l->b, may_thread(l)));
}

/* The sharer is not even typed for code that has no threads. */
static FrValue call_shared(FrLowering *l, const FrCall *call)
{
    uint32_t callee = !l->typing && may_thread(l) && call->args[0].type != fr_none ? 0 : 1;
    FrCall rest = {.args = call->args + callee + 1, .nargs = call->nargs - callee - 1};
    return fr_call(l, call->args[callee], rest).type ? fr_partless(fr_none) : FR_NO_VALUE;
}

const FrRule fr_elementwise_rules[] = {
    {"ferrule._intrinsics.threading", threading, 0, 0, 0, 0},
    {"ferrule._intrinsics.call_shared", call_shared, 2, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.elementwise", elementwise, 1, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.result_like", result_like, 1, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.indices", indices, 1, 1, 0, 0},
    {0},
};
