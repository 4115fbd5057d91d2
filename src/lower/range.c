/* Ranges and slices. */
#include "lower/call.h"
#include "lower/sequence.h"

static const FrType *range_item_type(const FrCall *call)
{
    bool all_unsigned = true, all_narrow = true;
    for (uint32_t i = 0; i < call->nargs; i++) {
        const FrType *type = call->args[i].type;
        if (!fr_is_real(type))
            return NULL;
        all_unsigned &= type->kind == FR_INT && !type->is_signed;
        all_narrow &= fr_is_integral(type) && type->bits <= (type->is_signed ? 32 : 16);
    }
    return all_unsigned ? fr_uint64 : all_narrow ? fr_int32 : fr_int64;
}

static FrValue make_range(FrLowering *l, const FrCall *call)
{
    FrBuilder *b = &l->b;
    const FrType *item = range_item_type(call);
    if (!item)
        return FR_NO_VALUE;
    FrRef parts[] = {fr_i64(b, 0), 0, fr_i64(b, 1)};
    for (uint32_t i = 0; i < call->nargs; i++) {
        FrValue bound = call->args[i];
        if (bound.type->kind == FR_FLOAT)
            bound = FR_BUILTIN(l, "builtins.int", bound);
        FrRef part = fr_as(l, bound, fr_int64);
        if (bound.type == fr_uint64) {
            fr_require(l, fr_binary(b, FR_OP_LE, fr_i64(b, 0), part), "OverflowError",
                       "the bounds of a range must fit in int64");
            part = fr_bounded(b, part, fr_i64(b, 0), fr_i64(b, INT64_MAX));
        }
        parts[call->nargs == 1 ? FR_STOP : i] = part;
    }
    fr_require(l, fr_convert(b, parts[FR_STEP], fr_bool), "ValueError",
               "range() arg 3 must not be zero");
    return fr_value(l, fr_range_type(item, call->variant), parts);
}

/* How many steps of that size, ignoring its sign, start in [low, high). */
static FrRef count_steps(FrBuilder *b, FrRef low, FrRef high, FrRef step)
{
    FrRef distance = fr_binary(b, FR_OP_SUB, fr_binary(b, FR_OP_MAX, high, low), low);
    FrRef size = fr_binary(b, FR_OP_MAX, step, FR_EMIT(b, NEG, fr_int64, FR_ARGS(step)));
    if (fr_equals_int(b->fn, size, 1))
        return distance;
    FrRef last = fr_convert(b, fr_binary_int(b, FR_OP_SUB, distance, 1), fr_uint64);
    FrRef whole = fr_binary(b, FR_OP_DIV, last, fr_convert(b, size, fr_uint64));
    FrRef count = fr_binary_int(b, FR_OP_ADD, fr_convert(b, whole, fr_int64), 1);
    return fr_select(b, fr_binary(b, FR_OP_LT, low, high), count, fr_i64(b, 0));
}

static FrRef count_between(FrBuilder *b, FrRef start, FrRef stop, FrRef step)
{
    FrRef falls = fr_binary_int(b, FR_OP_LT, step, 0);
    return count_steps(b, fr_select(b, falls, stop, start), fr_select(b, falls, start, stop), step);
}

FrRef fr_range_length(FrLowering *l, FrValue range)
{
    FrBuilder *b = &l->b;
    const FrRef *parts = range.parts;
    FrRef count = count_between(b, parts[FR_START], parts[FR_STOP], parts[FR_STEP]);
    /* No loop lasts for 2^63 iterations, so stopping there changes nothing. */
    if (!fr_equals_int(b->fn, parts[FR_START], 0) || !fr_equals_int(b->fn, parts[FR_STEP], 1))
        count = fr_convert(
            b, fr_binary_int(b, FR_OP_MIN, fr_convert(b, count, fr_uint64), INT64_MAX), fr_int64);
    return fr_bounded(b, count, fr_i64(b, 0), fr_i64(b, INT64_MAX));
}

FrValue fr_range_item(FrLowering *l, FrValue range, FrRef position)
{
    FrBuilder *b = &l->b;
    FrRef start = range.parts[FR_START], stop = range.parts[FR_STOP], step = range.parts[FR_STEP];
    FrRef item = 0;
    if (fr_equals_int(b->fn, step, 1))
        item = fr_exact(b, FR_OP_ADD, start, position);
    else if (fr_equals_int(b->fn, step, -1))
        item = fr_exact(b, FR_OP_SUB, start, position);
    else
        item = fr_binary(b, FR_OP_ADD, start, fr_binary(b, FR_OP_MUL, position, step));

    /* The range has an item, so the stop is not at the end of int64. */
    FrRef falls = fr_binary_int(b, FR_OP_LT, step, 0);
    FrRef last = fr_exact(b, FR_OP_ADD, stop, fr_select(b, falls, fr_i64(b, 1), fr_i64(b, -1)));
    item = fr_bounded(b, item, fr_select(b, falls, last, start), fr_select(b, falls, start, last));
    return fr_scalar(l, FR_EMIT(b, CONVERT, range.type->item, .flags = FR_NO_WRAP, FR_ARGS(item)));
}

static FrValue range_getitem(FrLowering *l, const FrCall *call)
{
    if (call->args[0].type->kind != FR_RANGE || !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    FrRef length = fr_range_length(l, call->args[0]);
    FrRef position = fr_position(l, call->args[1], length);
    fr_require(l, fr_is_within(l, position, length), "IndexError",
               "range object index out of range");
    return fr_range_item(l, call->args[0], position);
}

/* False if the type cannot bound a slice. */
static bool read_bound(FrLowering *l, FrValue bound, FrRef *value, FrRef *is_given)
{
    FrBuilder *b = &l->b;
    *is_given = fr_int(b->fn, fr_bool, bound.type != fr_none);
    *value = fr_i64(b, 0);
    if (bound.type == fr_none)
        return true;
    if (bound.type->kind == FR_OPTIONAL) {
        *is_given = bound.parts[0];
        bound = fr_payload(bound);
    }
    if (!fr_is_integral(bound.type))
        return false;
    FrRef number = bound.parts[0];
    if (bound.type == fr_uint64)
        number = fr_binary_int(b, FR_OP_MIN, number, INT64_MAX);
    *value = fr_convert(b, number, fr_int64);
    return true;
}

static FrValue make_slice(FrLowering *l, const FrCall *call)
{
    FrValue bounds[] = {fr_partless(fr_none), fr_partless(fr_none), fr_partless(fr_none)};
    for (uint32_t i = 0; i < call->nargs; i++)
        bounds[call->nargs == 1 ? FR_STOP : i] = call->args[i];
    FrRef parts[6];
    for (uint32_t i = 0; i < 3; i++)
        if (!read_bound(l, bounds[i], &parts[i], &parts[FR_HAS_START + i]))
            return fr_refuse(l, "the bounds of a slice must be integers or None, not %s",
                             bounds[i].type->plain->name);
    parts[FR_STEP] =
        fr_select(&l->b, parts[FR_HAS_START + FR_STEP], parts[FR_STEP], fr_i64(&l->b, 1));
    return fr_value(l, fr_slice_type(bounds[FR_STEP].type != fr_none), parts);
}

static FrRef clamp_bound(FrBuilder *b, FrRef bound, FrRef extent, FrRef low, FrRef high)
{
    int64_t known = 0;
    if (fr_is_int(b->fn, bound, &known) && known < 0)
        return fr_binary(b, FR_OP_MAX, fr_exact(b, FR_OP_ADD, extent, bound), low);
    if (fr_is_int(b->fn, bound, &known))
        return known == 0 && low == bound ? bound : fr_binary(b, FR_OP_MIN, bound, high);
    /* Not WRAP_INDEX, which may assume that the position is in bounds. */
    FrRef from_end = fr_binary(b, FR_OP_MAX, fr_binary(b, FR_OP_ADD, bound, extent), low);
    FrRef clamped = fr_select(b, fr_binary_int(b, FR_OP_LT, bound, 0), from_end,
                              fr_binary(b, FR_OP_MIN, bound, high));
    return fr_bounded(b, clamped, low, high);
}

/* For a slice such as 2:, :-2 or 1:-1, how many items it leaves out; otherwise -1. */
static int64_t items_trimmed(const FrFunc *fn, const FrRef *parts, FrRef step)
{
    int64_t front = 0, back = 0;
    bool has_front = !fr_equals_int(fn, parts[FR_HAS_START], 0);
    bool has_back = !fr_equals_int(fn, parts[FR_HAS_STOP], 0);
    if (has_front && !(fr_equals_int(fn, parts[FR_HAS_START], 1) &&
                       fr_is_int(fn, parts[FR_START], &front) && front >= 0))
        return -1;
    if (has_back && !(fr_equals_int(fn, parts[FR_HAS_STOP], 1) &&
                      fr_is_int(fn, parts[FR_STOP], &back) && back < 0))
        return -1;
    bool is_small = front <= FR_MAX_EXTENT && back >= -FR_MAX_EXTENT;
    return is_small && fr_equals_int(fn, step, 1) ? front - back : -1;
}

/* As k : k + 1 does, which is written to keep an axis for broadcasting. */
static bool spans_one_item(const FrFunc *fn, const FrRef *parts, FrRef step)
{
    if (!fr_equals_int(fn, parts[FR_HAS_START], 1) || !fr_equals_int(fn, parts[FR_HAS_STOP], 1) ||
        !fr_equals_int(fn, step, 1))
        return false;
    const FrInst *stop = fr_inst(fn, parts[FR_STOP]);
    int64_t start = 0;
    if (fr_is_int(fn, parts[FR_START], &start))
        return start < INT64_MAX && fr_equals_int(fn, parts[FR_STOP], start + 1);
    return stop->op == FR_OP_ADD && stop->args[0] == parts[FR_START] &&
           fr_equals_int(fn, stop->args[1], 1);
}

FrSelection fr_apply_slice(FrLowering *l, FrValue slice, FrRef extent)
{
    FrBuilder *b = &l->b;
    const FrRef *parts = slice.parts;
    FrRef step = slice.type->has_step ? parts[FR_STEP] : fr_i64(b, 1);
    fr_require(l, fr_convert(b, step, fr_bool), "ValueError", "slice step cannot be zero");
    FrRef falls = fr_binary_int(b, FR_OP_LT, step, 0);
    FrRef low = fr_select(b, falls, fr_i64(b, -1), fr_i64(b, 0));
    FrRef high = fr_exact(b, FR_OP_ADD, extent, low);
    FrRef start =
        fr_select(b, parts[FR_HAS_START], clamp_bound(b, parts[FR_START], extent, low, high),
                  fr_select(b, falls, high, low));
    FrRef stop = fr_select(b, parts[FR_HAS_STOP], clamp_bound(b, parts[FR_STOP], extent, low, high),
                           fr_select(b, falls, low, high));
    /* Equal lengths come out as the very same value, so that shape checks fold away. */
    int64_t trimmed = items_trimmed(b->fn, parts, step);
    bool reverses_all = fr_equals_int(b->fn, parts[FR_HAS_START], 0) &&
                        fr_equals_int(b->fn, parts[FR_HAS_STOP], 0) &&
                        fr_equals_int(b->fn, step, -1);
    if (trimmed == 0 || reverses_all)
        return (FrSelection){start, extent, step};
    if (trimmed > 0) {
        FrRef rest = fr_exact(b, FR_OP_ADD, extent, fr_i64(b, -trimmed));
        return (FrSelection){start, fr_binary_int(b, FR_OP_MAX, rest, 0), step};
    }
    FrRef length = fr_bounded(b, count_between(b, start, stop, step), fr_i64(b, 0), extent);
    if (spans_one_item(b->fn, parts, step))
        length = fr_bounded(b, length, fr_i64(b, 0), fr_i64(b, 1));
    return (FrSelection){start, length, step};
}

static FrValue bound_attribute(FrLowering *l, const FrCall *call)
{
    FrValue x = call->args[0];
    if (x.type->kind == FR_RANGE)
        return fr_scalar(l, fr_convert(&l->b, x.parts[call->variant], x.type->item));
    if (x.type->kind != FR_SLICE)
        return FR_NO_VALUE;
    if (call->variant == FR_STEP)
        return x.type->has_step ? fr_scalar(l, x.parts[FR_STEP]) : fr_partless(fr_none);
    FrRef parts[] = {x.parts[FR_HAS_START + call->variant], x.parts[call->variant]};
    return fr_value(l, fr_optional_type(fr_int64), parts);
}

const FrRule fr_range_rules[] = {
    {"builtins.range", make_range, 1, 3, false, 0},
    {"ferrule.prange", make_range, 1, 3, true, 0},
    {"operator.getitem", range_getitem, 2, 2, 0, 0},
    {"builtins.slice", make_slice, 1, 3, 0, FR_TAKES_OPTIONALS},
    {"@start", bound_attribute, 1, 1, FR_START, 0},
    {"@stop", bound_attribute, 1, 1, FR_STOP, 0},
    {"@step", bound_attribute, 1, 1, FR_STEP, 0},
    {0},
};
