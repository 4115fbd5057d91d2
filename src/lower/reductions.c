/* Reductions and scans, of one array or of several in step. */
#include "lower/call.h"
#include "lower/stream.h"

/* Axes that are known only at run time get a version of the loops for each choice of them. */
enum { MAX_VERSIONS = 35 };

typedef struct {
    FrOp op;
    FrFlags flags;
    FrExtents space;
    FrRef stream;
    FrValue identity;
    FrFunc *combine;
    const FrType *const *numbers; /* in an item */
    uint32_t nnumbers;
    FrRef axes; /* int64: a bit for each */
    uint32_t naxes;
    FrArray *results; /* by number */
} Reduction;

static bool is_operand(FrValue value)
{
    return value.type->kind == FR_ARRAY ? fr_is_item(value.type->item) : fr_is_item(value.type);
}

static bool read_items(FrLowering *l, Reduction *r, FrValue operand)
{
    bool is_tuple = operand.type->kind == FR_TUPLE;
    uint32_t count = r->nnumbers = is_tuple ? operand.type->count : 1;
    FrValue *operands = is_tuple ? fr_items(l, operand) : &operand;
    FrRef *streams = FR_NEW(l->arena, FrRef, count);
    const FrType **numbers = FR_NEW(l->arena, const FrType *, count);
    for (uint32_t i = 0; i < count; i++) {
        const FrType *type = operands[i].type->plain;
        numbers[i] = type->kind == FR_ARRAY ? type->item : type;
        if (!is_operand(operands[i]) || numbers[i]->kind == FR_RECORD)
            return false;
        if (type->kind != FR_ARRAY)
            continue;
        FrArray array = fr_array(l, operands[i]);
        fr_broadcast(l, &r->space, &array);
        streams[i] = fr_view_of(l, &array);
    }
    r->numbers = numbers;
    if (count == 0 || (!is_tuple && streams[0]))
        return count > 0 && (r->stream = streams[0]);
    FrOpenBody body = fr_begin_body(l);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = streams[i]
                          ? fr_take_stream(l, &body, streams[i])
                          : fr_take_whole(l, &body, (FrValue){numbers[i], operands[i].parts});
    r->stream = fr_end_map(l, &body, is_tuple ? fr_tuple(l, operands, count) : operands[0]);
    return true;
}

static FrValue add_items(FrLowering *l, FrValue x, FrValue y)
{
    FrRef sum[2];
    for (uint32_t i = 0; i < x.type->nparts; i++)
        sum[i] = fr_binary(&l->b, x.type == fr_bool ? FR_OP_OR : FR_OP_ADD, x.parts[i], y.parts[i]);
    return fr_value(l, x.type, sum);
}

/* A function of None adds. */
static bool read_operator(FrLowering *l, Reduction *r, FrValue function, FrValue identity)
{
    const FrType *item = fr_type_of(l->b.fn, r->stream);
    bool adds = function.type == fr_none;
    if (function.type->nparts > 0 || (adds && !fr_is_number(item)))
        return false;
    r->identity = adds ? fr_zeros(l, item) : fr_cast(l, identity, item);
    if (!r->identity.type)
        return false;
    FrOpenBody body = fr_begin_body(l);
    FrValue pair[2];
    pair[0] = fr_parameter(l, item);
    pair[1] = fr_parameter(l, item);
    FrValue joint = adds ? add_items(l, pair[0], pair[1])
                         : fr_call(l, function, (FrCall){.args = pair, .nargs = 2});
    joint = joint.type ? fr_cast(l, joint, item) : joint;
    r->combine = fr_end_body(l, &body, joint);
    r->flags |= adds && !fr_is_integral(item) ? FR_COMPENSATED : 0;
    return joint.type != NULL;
}

static bool read_axes(FrLowering *l, Reduction *r, FrValue axes)
{
    FrBuilder *b = &l->b;
    r->naxes = r->space.ndim;
    r->axes = fr_i64(b, ((int64_t)1 << r->naxes) - 1);
    if (axes.type == fr_none)
        return true;
    if (axes.type->kind != FR_TUPLE || axes.type->count > r->space.ndim)
        return false;
    r->naxes = axes.type->count;
    r->axes = fr_i64(b, 0);
    for (uint32_t i = 0; i < r->naxes; i++) {
        if (!fr_is_integral(axes.type->items[i]))
            return false;
        FrRef bit = fr_binary(b, FR_OP_SHL, fr_i64(b, 1), fr_as(l, fr_item(axes, i), fr_int64));
        r->axes = fr_binary(b, FR_OP_OR, r->axes, bit);
    }
    return true;
}

static FrLayout layout_of(const Reduction *r)
{
    bool needs_c_order = (r->flags & FR_ORDERED) && r->naxes > 1;
    return needs_c_order ? FR_LAYOUT_C : fr_layout_for(&r->space);
}

static FrRef has_axis(FrBuilder *b, FrRef axes, unsigned axis)
{
    return fr_binary_int(b, FR_OP_NE, fr_binary_int(b, FR_OP_AND, axes, (int64_t)1 << axis), 0);
}

/* The space's shape, with 1 on the axes that a FOLD takes away. */
static void kept_shape(FrBuilder *b, const Reduction *r, FrRef axes, FrRef *shape)
{
    for (unsigned axis = 0; axis < r->space.ndim; axis++) {
        FrRef extent = r->space.shape[axis];
        shape[axis] = r->op == FR_OP_SCAN
                          ? extent
                          : fr_select(b, has_axis(b, axes, axis), fr_i64(b, 1), extent);
    }
}

/* From the last axis back, each extent that stays pushes the others along. */
static void squeezed_shape(FrBuilder *b, const Reduction *r, FrRef *shape)
{
    unsigned ndim = r->space.ndim - r->naxes;
    for (unsigned i = 0; i < ndim; i++)
        shape[i] = fr_i64(b, 1);
    for (unsigned axis = r->space.ndim; axis-- > 0;) {
        FrRef goes = has_axis(b, r->axes, axis);
        for (unsigned i = ndim; i-- > 0;)
            shape[i] = fr_select(b, goes, shape[i], i > 0 ? shape[i - 1] : r->space.shape[axis]);
    }
}

static FrValue allocate_results(FrLowering *l, Reduction *r, bool keeps_axes)
{
    FrRef shape[FR_MAX_RANK];
    unsigned ndim = r->space.ndim - (keeps_axes ? 0 : r->naxes);
    if (keeps_axes)
        kept_shape(&l->b, r, r->axes, shape);
    else
        squeezed_shape(&l->b, r, shape);
    r->results = FR_NEW(l->arena, FrArray, r->nnumbers);
    FrValue *values = FR_NEW(l->arena, FrValue, r->nnumbers);
    for (uint32_t i = 0; i < r->nnumbers; i++) {
        const FrType *type = fr_array_type(r->numbers[i], ndim, layout_of(r), false, false);
        r->results[i] = fr_allocate(l, type, shape, 0);
        values[i] = fr_array_value(l, &r->results[i]);
    }
    return r->identity.type->kind == FR_TUPLE ? fr_tuple(l, values, r->nnumbers) : values[0];
}

static void add_outputs(FrLowering *l, const Reduction *r, FrRef axes, FrRefs *args)
{
    FR_PUSH(l->arena, *args, axes);
    for (uint32_t i = 0; i < r->nnumbers; i++) {
        FrArray output = r->results[i];
        output.type = fr_reshaped_type(output.type, r->space.ndim, layout_of(r));
        kept_shape(&l->b, r, axes, output.shape);
        fr_make_dense(l, &output);
        FrRef view = fr_view_of(l, &output);
        FR_PUSH(l->arena, *args, view);
    }
}

static FrRef emit_sink(FrLowering *l, const Reduction *r, FrRef axes)
{
    FrRefs args = {0};
    FR_PUSH(l->arena, args, r->stream);
    for (uint32_t i = 0; i < r->identity.type->nparts; i++)
        FR_PUSH(l->arena, args, r->identity.parts[i]);
    if (r->op != FR_OP_REDUCE)
        add_outputs(l, r, axes, &args);
    for (unsigned axis = 0; axis < r->space.ndim; axis++)
        FR_PUSH(l->arena, args, r->space.shape[axis]);
    FrFlags order = layout_of(r) == FR_LAYOUT_F ? FR_MEMORY_ORDER : 0;
    return fr_emit(&l->b, (FrInst){.op = r->op,
                                   .type = r->op == FR_OP_REDUCE ? r->identity.type : fr_void,
                                   .flags = r->flags | fr_threading(l) | order,
                                   .imm.func = r->combine,
                                   .args = args.at,
                                   .nargs = args.n});
}

/* The next larger number with as many bits set. */
static int64_t next_choice(int64_t axes)
{
    int64_t carried = axes + (axes & -axes);
    return carried | (axes ^ carried) >> (__builtin_ctzll((uint64_t)axes) + 2);
}

static void emit_each_version(FrLowering *l, const Reduction *r)
{
    FrBuilder *b = &l->b;
    FrBlockId done = fr_new_block(b->fn);
    int64_t axes = ((int64_t)1 << r->naxes) - 1;
    for (int count = 1; next_choice(axes) >> r->space.ndim == 0; axes = next_choice(axes)) {
        if (++count > MAX_VERSIONS) {
            fr_refuse(l, "these %u axes of a %u-d array must be constants", r->naxes,
                      r->space.ndim);
            return;
        }
        FrBlockId other = fr_begin_if(b, fr_binary_int(b, FR_OP_EQ, r->axes, axes));
        emit_sink(l, r, fr_i64(b, axes));
        fr_jump(b, done);
        b->block = other;
    }
    emit_sink(l, r, fr_i64(b, axes));
    fr_jump(b, done);
    b->block = done;
}

static FrValue work_along_axes(FrLowering *l, Reduction *r, bool keeps_axes)
{
    FrValue result = allocate_results(l, r, keeps_axes);
    if (fr_inst(l->b.fn, r->axes)->op == FR_OP_CONST)
        emit_sink(l, r, r->axes);
    else if (!l->typing)
        emit_each_version(l, r);
    return l->error ? FR_NO_VALUE : result;
}

static FrValue reduce_whole(FrLowering *l, Reduction *r, bool keeps_axes)
{
    const FrType *item = r->identity.type;
    r->axes = fr_i64(&l->b, ((int64_t)1 << r->naxes) - 1);
    FrRef whole = emit_sink(l, r, r->axes), *parts = FR_NEW(l->arena, FrRef, item->nparts);
    for (uint32_t i = 0; i < item->nparts; i++)
        parts[i] = FR_EMIT(&l->b, PART, item->parts[i], .imm.i = i, FR_ARGS(whole));
    if (!keeps_axes || r->space.ndim == 0)
        return fr_value(l, item, parts);
    FrValue result = allocate_results(l, r, true);
    for (uint32_t i = 0; i < r->nnumbers; parts += r->numbers[i++]->nparts)
        fr_store_item(&l->b, r->numbers[i], r->results[i].owner, r->results[i].data, 0, parts);
    return result;
}

static FrFlags search_flags(const Reduction *r, int64_t sign)
{
    if (sign == 0 || r->nnumbers != 2 ||
        !(fr_is_integral(r->numbers[0]) || r->numbers[0]->kind == FR_FLOAT))
        return 0;
    return sign < 0 ? FR_FINDS_LEAST : FR_FINDS_GREATEST;
}

/* The arguments from `first` on are optional: axes, keepdims, ordered and finds. */
static FrValue reduce_with(FrLowering *l, const FrValue *given, const FrCall *call, uint32_t first)
{
    FrValue options[] = {fr_partless(fr_none), fr_literal(l, fr_bool_literal(false)),
                         fr_literal(l, fr_bool_literal(false)), fr_literal(l, fr_int_literal(0))};
    for (uint32_t i = first; i < call->nargs; i++)
        options[i - first] = call->args[i];
    const FrType *keepdims = options[1].type, *ordered = options[2].type;
    if (!keepdims->is_literal || !ordered->is_literal || !options[3].type->is_literal)
        return FR_NO_VALUE;
    Reduction r = {.flags = ordered->value ? FR_ORDERED : 0};
    if (!read_items(l, &r, given[1]) || !read_operator(l, &r, given[0], given[2]) ||
        !read_axes(l, &r, options[0]))
        return FR_NO_VALUE;
    r.flags |= search_flags(&r, options[3].type->value);
    r.op = r.naxes == r.space.ndim ? FR_OP_REDUCE : FR_OP_FOLD;
    return r.op == FR_OP_REDUCE ? reduce_whole(l, &r, keepdims->value)
                                : work_along_axes(l, &r, keepdims->value);
}

static FrValue reduce(FrLowering *l, const FrCall *call)
{
    return reduce_with(l, call->args, call, 3);
}

static FrValue add_up(FrLowering *l, const FrCall *call)
{
    FrValue none = fr_partless(fr_none);
    return reduce_with(l, (FrValue[]){none, call->args[0], none}, call, 1);
}

static FrValue scan(FrLowering *l, const FrCall *call)
{
    const FrValue *args = call->args;
    Reduction r = {.op = FR_OP_SCAN, .flags = FR_ORDERED};
    if (args[0].type == fr_none || !read_items(l, &r, args[1]) ||
        !read_operator(l, &r, args[0], args[2]) || !read_axes(l, &r, fr_tuple(l, &args[3], 1)))
        return FR_NO_VALUE;
    return work_along_axes(l, &r, true);
}

static FrRef count_true(FrLowering *l, FrValue mask)
{
    Reduction r = {.op = FR_OP_REDUCE, .flags = FR_COUNTS};
    FrValue none = fr_partless(fr_none);
    read_items(l, &r, mask);
    FrOpenBody body = fr_begin_body(l);
    r.stream = fr_end_map(l, &body, fr_cast(l, fr_take_stream(l, &body, r.stream), fr_int64));
    read_operator(l, &r, none, none);
    read_axes(l, &r, none);
    FrRef count = reduce_whole(l, &r, false).parts[0];
    return fr_bounded(&l->b, count, fr_i64(&l->b, 0), fr_i64(&l->b, FR_MAX_EXTENT));
}

static FrValue selected(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type, *mask_type = call->args[1].type;
    if (type->kind != FR_ARRAY || mask_type->kind != FR_ARRAY || mask_type->item != fr_bool ||
        mask_type->ndim != type->ndim)
        return FR_NO_VALUE;
    FrArray values = fr_array(l, call->args[0]), mask = fr_array(l, call->args[1]);
    FrRef count = count_true(l, call->args[1]);
    FrArray result =
        fr_allocate(l, fr_array_type(type->item, 1, FR_LAYOUT_C, false, false), &count, 0);
    FrRef from = fr_view_of(l, &values), where = fr_view_of(l, &mask);
    FrRef stream = FR_EMIT(&l->b, SELECTED, type->item, FR_ARGS(from, where));
    FR_EMIT(&l->b, FILL, fr_void, .flags = fr_threading(l) & FR_THREADED,
            FR_ARGS(fr_view_of(l, &result), stream));
    return fr_array_value(l, &result);
}

const FrRule fr_reduction_rules[] = {
    {"ferrule._intrinsics.reduce", reduce, 3, 7, 0, 0},
    {"ferrule._intrinsics.add_up", add_up, 1, 3, 0, 0},
    {"ferrule._intrinsics.scan", scan, 4, 4, 0, 0},
    {"ferrule._intrinsics.selected", selected, 2, 2, 0, 0},
    {0},
};
