/* Whole-array operations, as streams and their sinks. */
#include "lower/array.h"
#include "lower/call.h"

static uint32_t threading(const FrLowering *l)
{
    return l->is_threaded && !l->in_task ? FR_THREADED : 0;
}

static FrRef view_of(FrLowering *l, const FrArray *array)
{
    FrValue value = fr_array_value(l, array);
    return FR_EMIT(&l->b, VIEW, array->type->item, .imm.type = array->type,
                   .args = (FrRef *)value.parts, .nargs = array->type->nparts);
}

static void fill(FrLowering *l, const FrArray *destination, FrRef stream)
{
    FR_EMIT(&l->b, FILL, fr_void, .flags = threading(l), FR_ARGS(view_of(l, destination), stream));
}

/* Redirects the builder into a new body until end_body. */
typedef struct {
    FrBuilder outer;
    bool was_in_task;
    FrRefs operands;
} Body;

static Body begin_body(FrLowering *l)
{
    Body body = {.outer = l->b, .was_in_task = l->in_task};
    l->b.fn = fr_new_func(body.outer.fn->arena, "body", body.outer.fn->source);
    l->b.block = fr_new_block(l->b.fn);
    l->in_task = true;
    return body;
}

static FrFunc *end_body(FrLowering *l, const Body *body, FrValue result)
{
    FrFunc *fn = l->b.fn;
    if (result.type)
        FR_EMIT(&l->b, RETURN, fr_void, .args = (FrRef *)result.parts,
                .nargs = result.type->nparts);
    l->b = body->outer;
    l->in_task = body->was_in_task;
    return fn;
}

static FrValue take_stream(FrLowering *l, Body *body, FrRef stream)
{
    FR_PUSH(l->arena, body->operands, stream);
    return fr_parameter(l, fr_type_of(body->outer.fn, stream));
}

static FrValue take_whole(FrLowering *l, Body *body, FrValue value)
{
    for (uint32_t i = 0; i < value.type->nparts; i++)
        FR_PUSH(l->arena, body->operands, value.parts[i]);
    return fr_parameter(l, value.type);
}

/* 0 if the body failed. */
static FrRef end_map(FrLowering *l, const Body *body, FrValue item)
{
    FrFunc *fn = end_body(l, body, item);
    if (!item.type)
        return 0;
    return FR_EMIT(&l->b, MAP, item.type, .imm.func = fn, .args = body->operands.at,
                   .nargs = body->operands.n);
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
        Body body = begin_body(l);
        FrValue inner = take_whole(l, &body, item);
        fill(l, destination, end_map(l, &body, inner));
    }
    return fr_partless(fr_none);
}

FrValue fr_store_array(FrLowering *l, const FrArray *destination, FrValue source)
{
    FrKind kind = source.type->kind;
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
    FrRef stream = view_of(l, &array);
    if (array.type->item != destination->type->item) {
        Body body = begin_body(l);
        FrValue item = fr_cast(l, take_stream(l, &body, stream), destination->type->item);
        stream = end_map(l, &body, item);
        if (!stream)
            return FR_NO_VALUE;
    } else if (stream == view_of(l, destination)) {
        return fr_partless(fr_none);
    }
    fill(l, destination, stream);
    return fr_partless(fr_none);
}

typedef struct {
    unsigned ndim;
    FrRef shape[FR_MAX_RANK];
    bool has_fortran, has_other;
} Space;

static void broadcast(FrLowering *l, Space *space, const FrArray *array)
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

static FrValue materialise(FrLowering *l, const Space *space, FrRef stream)
{
    FrLayout layout = space->has_fortran && !space->has_other ? FR_LAYOUT_F : FR_LAYOUT_C;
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
    Space space = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].type->kind != FR_ARRAY)
            continue;
        FrArray array = fr_array(l, operands[i]);
        if (array.type->ndim == 0) {
            operands[i] = fr_load_array_item(l, &array);
        } else {
            broadcast(l, &space, &array);
            streams[i] = view_of(l, &array);
        }
    }
    if (space.ndim == 0)
        return fr_call(l, call->args[0], on_items);

    Body body = begin_body(l);
    FrValue function = take_whole(l, &body, call->args[0]);
    for (uint32_t i = 0; i < count; i++)
        operands[i] =
            streams[i] ? take_stream(l, &body, streams[i]) : take_whole(l, &body, operands[i]);
    FrValue item = fr_call(l, function, on_items);
    if (item.type && !fr_is_item(item.type))
        item = fr_refuse(l, "an array cannot hold %s", item.type->plain->name);
    if (item.type)
        item.type = fr_array_type(item.type, 0, FR_LAYOUT_C, false, false)->item;
    FrRef stream = end_map(l, &body, item);
    return stream ? materialise(l, &space, stream) : FR_NO_VALUE;
}

static FrValue indices(FrLowering *l, const FrCall *call)
{
    if (!fr_is_integral(call->args[0].type))
        return FR_NO_VALUE;
    FrRef count = fr_binary_int(&l->b, FR_OP_MAX, fr_as(l, call->args[0], fr_int64), 0);
    fr_require(l, fr_binary_int(&l->b, FR_OP_LE, count, FR_MAX_EXTENT), "ValueError",
               "array is too big");
    Space space = {.ndim = 1, .shape = {count}};
    return materialise(l, &space, FR_EMIT(&l->b, IOTA, fr_int64, FR_ARGS(count)));
}

static FrValue reduce_with(FrLowering *l, FrValue value, FrValue identity, FrFunc *combine,
                           uint32_t flags)
{
    FrArray array = fr_array(l, value);
    const FrType *item = array.type->item;
    FrRefs args = {0};
    FrRef stream = view_of(l, &array);
    FR_PUSH(l->arena, args, stream);
    for (uint32_t i = 0; i < item->nparts; i++)
        FR_PUSH(l->arena, args, identity.parts[i]);
    for (unsigned axis = 0; axis < array.type->ndim; axis++)
        FR_PUSH(l->arena, args, array.shape[axis]);
    flags |= threading(l) | (array.type->layout == FR_LAYOUT_F ? FR_MEMORY_ORDER : 0);
    FrRef whole = FR_EMIT(&l->b, REDUCE, item, .flags = flags, .imm.func = combine, .args = args.at,
                          .nargs = args.n);
    FrRef parts[2];
    for (uint32_t i = 0; i < item->nparts; i++)
        parts[i] = FR_EMIT(&l->b, PART, item->parts[i], .imm.i = i, FR_ARGS(whole));
    return fr_value(l, item, parts);
}

static FrValue reduce(FrLowering *l, const FrCall *call)
{
    FrValue function = call->args[0], array = call->args[1];
    if (array.type->kind != FR_ARRAY || function.type->nparts > 0)
        return FR_NO_VALUE;
    const FrType *item = array.type->item;
    FrValue identity = fr_cast(l, call->args[2], item);
    if (!identity.type)
        return FR_NO_VALUE;
    Body body = begin_body(l);
    FrValue pair[2];
    pair[0] = fr_parameter(l, item);
    pair[1] = fr_parameter(l, item);
    FrValue joint = fr_cast(l, fr_call(l, function, (FrCall){.args = pair, .nargs = 2}), item);
    FrFunc *combine = end_body(l, &body, joint);
    return joint.type ? reduce_with(l, array, identity, combine, 0) : FR_NO_VALUE;
}

static FrValue add_up(FrLowering *l, const FrCall *call)
{
    FrValue array = call->args[0];
    if (array.type->kind != FR_ARRAY || !fr_is_number(array.type->item))
        return FR_NO_VALUE;
    const FrType *item = array.type->item;
    Body body = begin_body(l);
    FrValue x = fr_parameter(l, item), y = fr_parameter(l, item);
    FrRef sum[2];
    for (uint32_t i = 0; i < item->nparts; i++)
        sum[i] = fr_binary(&l->b, item == fr_bool ? FR_OP_OR : FR_OP_ADD, x.parts[i], y.parts[i]);
    FrFunc *combine = end_body(l, &body, fr_value(l, item, sum));
    return reduce_with(l, array, fr_zeros(l, item), combine,
                       fr_is_integral(item) ? 0 : FR_COMPENSATED);
}

const FrRule fr_elementwise_rules[] = {
    {"ferrule._intrinsics.elementwise", elementwise, 1, FR_ANY_COUNT, 0, 0},
    {"ferrule._intrinsics.indices", indices, 1, 1, 0, 0},
    {"ferrule._intrinsics.reduce", reduce, 3, 3, 0, 0},
    {"ferrule._intrinsics.add_up", add_up, 1, 1, 0, 0},
    {0},
};
