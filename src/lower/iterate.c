/* Lengths, loops and unpacking.
 *
 * Every iterable is indexed by a cursor, so a loop over zip or enumerate is one counted loop. */
#include "lower/array.h"
#include "lower/call.h"
#include "lower/generators.h"
#include "lower/points.h"
#include "lower/sequence.h"
#include "lower/table.h"

#include <string.h>

static bool is_iterator(const FrType *type, const char *name)
{
    return type->kind == FR_ITERATOR && strcmp(type->text, name) == 0;
}

static FrValue sources_of(FrValue iterator)
{
    return (FrValue){iterator.type->item, iterator.parts};
}

static FrValue make_iterator(FrLowering *l, const char *name, const FrValue *sources,
                             uint32_t count)
{
    FrValue tuple = fr_tuple(l, sources, count);
    return (FrValue){fr_iterator_type(name, tuple.type), tuple.parts};
}

FrRef fr_length(FrLowering *l, FrValue value)
{
    switch (value.type->kind) {
    case FR_TUPLE:
        return fr_i64(&l->b, value.type->count);
    case FR_ARRAY:
        return value.type->ndim > 0 ? fr_array(l, value).shape[0] : 0;
    case FR_RANGE:
        return fr_range_length(l, value);
    case FR_LIST:
        return fr_list_length(l, value);
    case FR_STRING:
        return fr_cast(l, value, fr_string).parts[2];
    default:
        return fr_needs_walk(value.type) ? fr_table_count(l, fr_viewed_table(value)) : 0;
    }
}

FrRef fr_position(FrLowering *l, FrValue index, FrRef extent)
{
    FrRef position = fr_as(l, index, fr_int64);
    return index.type->is_signed ? fr_binary(&l->b, FR_OP_WRAP_INDEX, position, extent) : position;
}

FrRef fr_is_within(FrLowering *l, FrRef position, FrRef extent)
{
    FrBuilder *b = &l->b;
    return fr_binary(b, FR_OP_LT, fr_convert(b, position, fr_uint64),
                     fr_convert(b, extent, fr_uint64));
}

static bool is_iterable(const FrType *type)
{
    return type->kind == FR_TUPLE || type->kind == FR_RANGE || type->kind == FR_LIST ||
           type->kind == FR_STRING || type->kind == FR_ITERATOR || fr_is_table(type) ||
           type->kind == FR_GENERATOR || (type->kind == FR_ARRAY && type->ndim > 0);
}

static FrValue refuse_iteration(FrLowering *l, const FrType *type)
{
    return fr_refuse(l, "cannot iterate over %s", type->plain->name);
}

/* What a loop over the value runs over. It calls an instance's `__iter__`, and begins a walk. */
static FrValue source_of(FrLowering *l, FrValue value)
{
    if (value.type->kind == FR_DEFINED && fr_has_method(l, value.type, "__iter__"))
        value =
            fr_call(l, (FrValue){fr_method_type(value.type, "__iter__"), value.parts}, (FrCall){0});
    if (!value.type || l->error)
        return FR_NO_VALUE;
    value = fr_decay(l, value);
    return is_iterable(value.type) ? fr_begin_walk(l, value, false)
                                   : refuse_iteration(l, value.type);
}

static FrRef lesser(FrBuilder *b, FrRef x, FrRef y)
{
    return x && y ? fr_binary(b, FR_OP_MIN, x, y) : x | y;
}

/* The least length among the sources that are lists, or among those that are not; 0 if none. */
static FrRef least_length(FrLowering *l, FrValue iterable, bool of_lists)
{
    if (iterable.type->kind != FR_ITERATOR)
        return (iterable.type->kind == FR_LIST) == of_lists ? fr_length(l, iterable) : 0;
    if (fr_is_walk(iterable.type))
        return of_lists ? fr_walk_bound(l, iterable) : 0;
    if (fr_is_points(iterable.type))
        return of_lists ? 0 : fr_count_points(l, iterable);
    FrValue sources = sources_of(iterable);
    if (is_iterator(iterable.type, "enumerate"))
        return least_length(l, fr_item(sources, 0), of_lists);
    if (is_iterator(iterable.type, "reversed"))
        return of_lists ? 0 : fr_item(sources, 1).parts[0];
    FrRef least = 0;
    for (uint32_t i = 0; i < sources.type->count; i++)
        least = lesser(&l->b, least, least_length(l, fr_item(sources, i), of_lists));
    return least;
}

/* Pairs the iterable with its length, as far as that cannot change during the loop. */
FrValue fr_iterate(FrLowering *l, FrValue iterable)
{
    iterable = source_of(l, fr_unwrap(l, iterable));
    if (!iterable.type)
        return iterable;
    FrRef length = least_length(l, iterable, false);
    FrValue sources[] = {iterable, length ? fr_scalar(l, length) : fr_partless(fr_none)};
    return make_iterator(l, "iter", sources, 2);
}

FrValue fr_iterable_of(FrValue iterator)
{
    return fr_item(sources_of(iterator), 0);
}

FrRef fr_has_more(FrLowering *l, FrValue iterator, FrRef cursor)
{
    FrBuilder *b = &l->b;
    FrValue iterable = fr_iterable_of(iterator), fixed = fr_item(sources_of(iterator), 1);
    /* Short inner loops start sooner if nothing works out their length. */
    if (iterable.type->kind == FR_RANGE) {
        const FrRef *range = iterable.parts;
        if (fr_equals_int(b->fn, range[FR_STEP], 1))
            return fr_binary(b, FR_OP_LT, fr_exact(b, FR_OP_ADD, range[FR_START], cursor),
                             range[FR_STOP]);
        if (fr_equals_int(b->fn, range[FR_STEP], -1))
            return fr_binary(b, FR_OP_LT, range[FR_STOP],
                             fr_exact(b, FR_OP_SUB, range[FR_START], cursor));
    }
    FrRef length =
        lesser(b, fixed.type == fr_none ? 0 : fixed.parts[0], least_length(l, iterable, true));
    return fr_binary(b, FR_OP_LT, cursor, length);
}

static FrValue reversed_item(FrLowering *l, FrValue sequence, FrRef length, FrRef position)
{
    FrBuilder *b = &l->b;
    FrRef last = fr_exact(b, FR_OP_SUB, length, fr_i64(b, 1));
    position = fr_bounded(b, fr_exact(b, FR_OP_SUB, last, position), fr_i64(b, 0), last);
    if (sequence.type->kind == FR_LIST)
        fr_require(l, fr_is_within(l, position, fr_list_length(l, sequence)), "RuntimeError",
                   "list changed size during iteration");
    return fr_item_at(l, sequence, position);
}

static FrValue iterator_item(FrLowering *l, FrValue iterator, FrRef position)
{
    if (fr_is_walk(iterator.type))
        return fr_walk_item(l, iterator);
    if (fr_is_points(iterator.type))
        return fr_item_at_position(l, iterator, position);
    FrValue *items = fr_items(l, sources_of(iterator));
    uint32_t count = iterator.type->item->count;
    if (is_iterator(iterator.type, "reversed"))
        return reversed_item(l, items[0], items[1].parts[0], position);
    if (is_iterator(iterator.type, "enumerate")) {
        FrValue number = fr_scalar(l, fr_binary(&l->b, FR_OP_ADD, items[1].parts[0], position));
        FrValue item = fr_item_at(l, items[0], position);
        return item.type ? fr_tuple(l, (FrValue[]){number, item}, 2) : FR_NO_VALUE;
    }
    for (uint32_t i = 0; i < count; i++) {
        items[i] = fr_item_at(l, items[i], position);
        if (!items[i].type)
            return FR_NO_VALUE;
    }
    return fr_tuple(l, items, count);
}

static FrValue character_at(FrLowering *l, FrValue string, FrRef position)
{
    const FrRef *text = fr_cast(l, string, fr_string).parts;
    FrRef point = fr_offset(&l->b, text[1], position, fr_i64(&l->b, sizeof(uint32_t)));
    return fr_value(l, fr_string, (FrRef[]){text[0], point, fr_i64(&l->b, 1)});
}

FrValue fr_item_at(FrLowering *l, FrValue iterable, FrRef position)
{
    if (fr_is_lazy(iterable.type))
        return l->typing ? fr_pull(l, iterable, position).item
                         : fr_refuse(l, "the items of a generator can be taken only in order");
    switch (iterable.type->kind) {
    case FR_STRING:
        return character_at(l, iterable, position);
    case FR_TUPLE:
        return fr_tuple_item_at(l, iterable, position);
    case FR_ARRAY:
        return fr_array_row(l, iterable, position);
    case FR_RANGE:
        return fr_range_item(l, iterable, position);
    case FR_LIST:
        return fr_list_item(l, iterable, position);
    default:
        return iterator_item(l, iterable, position);
    }
}

FrValue fr_unpack(FrLowering *l, FrValue iterable, uint32_t count)
{
    iterable = fr_unwrap(l, iterable);
    if (iterable.type->kind == FR_DEFINED && !(iterable = source_of(l, iterable)).type)
        return iterable;
    if (fr_is_lazy(iterable.type))
        return fr_unpack_lazily(l, iterable, count);
    if (fr_needs_walk(iterable.type) || fr_has_walk(iterable.type)) {
        FrValue items = FR_BUILTIN(l, "builtins.list", iterable);
        return items.type ? fr_unpack(l, items, count) : items;
    }
    if (iterable.type->kind == FR_TUPLE && iterable.type->count == count)
        return iterable;
    if (iterable.type->kind == FR_TUPLE || !is_iterable(iterable.type))
        return fr_refuse(l, "cannot unpack %s into %u values", iterable.type->plain->name, count);

    FrRef length = lesser(&l->b, least_length(l, iterable, false), least_length(l, iterable, true));
    FrRef expected = fr_i64(&l->b, count);
    fr_require(l, fr_binary(&l->b, FR_OP_LE, expected, length), "ValueError",
               fr_format(l->arena, "not enough values to unpack (expected %u)", count));
    fr_require(l, fr_binary(&l->b, FR_OP_LE, length, expected), "ValueError",
               fr_format(l->arena, "too many values to unpack (expected %u)", count));
    FrValue *items = FR_NEW(l->arena, FrValue, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = fr_item_at(l, iterable, fr_i64(&l->b, i));
        if (!items[i].type)
            return FR_NO_VALUE;
    }
    return fr_tuple(l, items, count);
}

static FrValue length(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    if (type->kind == FR_TUPLE)
        return fr_literal(l, fr_int_literal(type->count));
    FrRef result = fr_length(l, call->args[0]);
    return result ? fr_scalar(l, result) : FR_NO_VALUE;
}

static FrValue enumerate(FrLowering *l, const FrCall *call)
{
    if (call->nkeywords > 0 && (call->nargs != 2 || strcmp(call->keywords[0], "start") != 0))
        return FR_NO_VALUE;
    if (call->nargs == 2 && !fr_is_integral(call->args[1].type))
        return FR_NO_VALUE;
    FrValue source = source_of(l, call->args[0]);
    if (!source.type)
        return source;
    FrRef start = call->nargs == 2 ? fr_as(l, call->args[1], fr_int64) : fr_i64(&l->b, 0);
    FrValue sources[] = {source, fr_scalar(l, start)};
    return make_iterator(l, "enumerate", sources, 2);
}

static FrValue zip(FrLowering *l, const FrCall *call)
{
    FrValue *sources = FR_NEW(l->arena, FrValue, call->nargs);
    for (uint32_t i = 0; i < call->nargs; i++) {
        sources[i] = source_of(l, call->args[i]);
        if (!sources[i].type)
            return FR_NO_VALUE;
    }
    return make_iterator(l, "zip", sources, call->nargs);
}

static FrValue reversed(FrLowering *l, const FrCall *call)
{
    FrValue sequence = call->args[0];
    if (fr_needs_walk(sequence.type))
        return sequence.type->kind == FR_SET ? FR_NO_VALUE : fr_begin_walk(l, sequence, true);
    if (!is_iterable(sequence.type) || sequence.type->kind == FR_ITERATOR ||
        fr_is_lazy(sequence.type))
        return FR_NO_VALUE;
    FrValue sources[] = {sequence, fr_scalar(l, fr_length(l, sequence))};
    return make_iterator(l, "reversed", sources, 2);
}

const FrRule fr_iteration_rules[] = {
    {"builtins.len", length, 1, 1, 0, FR_FOLDS_LITERALS},
    {"builtins.enumerate", enumerate, 1, 2, 0, FR_TAKES_KEYWORDS},
    {"builtins.zip", zip, 1, FR_ANY_COUNT, 0, 0},
    {"builtins.reversed", reversed, 1, 1, 0, 0},
    {0},
};
