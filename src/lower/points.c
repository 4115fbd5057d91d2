#include "lower/points.h"

#include "lower/array.h"
#include "lower/call.h"
#include "lower/sequence.h"

#include <string.h>

enum { FUNCTION, SHAPE, CONTEXT };

bool fr_is_points(const FrType *type)
{
    return type->kind == FR_ITERATOR && type->item->items[FUNCTION]->kind == FR_OBJECT;
}

bool fr_is_parallel(const FrType *iterable)
{
    return fr_is_points(iterable) ? strcmp(iterable->text, "pndindex") == 0 : iterable->is_prange;
}

static FrValue source(FrValue points, uint32_t which)
{
    return fr_item((FrValue){points.type->item, points.parts}, which);
}

FrRef fr_count_points(FrLowering *l, FrValue points)
{
    FrValue shape = source(points, SHAPE);
    return fr_count_items(l, shape.parts, shape.type->count);
}

static FrValue item_at_point(FrLowering *l, FrValue points, FrRef position,
                             const FrRef *coordinates)
{
    FrBuilder *b = &l->b;
    FrValue shape = source(points, SHAPE);
    FrRef point[FR_MAX_RANK];
    for (uint32_t axis = 0; axis < shape.type->count; axis++)
        point[axis] = fr_bounded(b, coordinates[axis], fr_i64(b, 0),
                                 fr_exact(b, FR_OP_SUB, shape.parts[axis], fr_i64(b, 1)));
    position = fr_bounded(b, position, fr_i64(b, 0), fr_i64(b, INT64_MAX - 1));
    FrValue args[] = {fr_int_tuple(l, point, shape.type->count), fr_scalar(l, position),
                      source(points, CONTEXT)};
    return fr_call(l, source(points, FUNCTION), (FrCall){.args = args, .nargs = FR_COUNT(args)});
}

FrValue fr_item_at_position(FrLowering *l, FrValue points, FrRef position)
{
    FrValue shape = source(points, SHAPE);
    FrRef point[FR_MAX_RANK] = {position};
    for (uint32_t axis = shape.type->count; axis-- > 1;) {
        FrRef extent = fr_binary_int(&l->b, FR_OP_MAX, shape.parts[axis], 1);
        point[axis] = fr_binary(&l->b, FR_OP_REM, point[0], extent);
        point[0] = fr_binary(&l->b, FR_OP_DIV, point[0], extent);
    }
    return item_at_point(l, points, position, point);
}

static uint32_t carried_axes(FrValue iterable)
{
    uint32_t rank = fr_is_points(iterable.type) ? source(iterable, SHAPE).type->count : 0;
    /* A thread starts at any position. */
    return rank > 1 && !fr_is_parallel(iterable.type) ? rank : 0;
}

FrValue fr_first_cursor(FrLowering *l, FrValue iterable)
{
    uint32_t rank = carried_axes(iterable);
    return fr_zeros(l, rank ? fr_unituple_type(fr_int64, 1 + rank) : fr_int64);
}

/* The last axis has run out. */
static void start_row(FrLowering *l, FrValue shape, FrRef *point)
{
    FrBuilder *b = &l->b;
    FrRef carry = fr_i64(b, 1);
    point[shape.type->count - 1] = fr_i64(b, 0);
    for (uint32_t axis = shape.type->count - 1; axis-- > 0;) {
        FrRef moved = fr_exact(b, FR_OP_ADD, point[axis], carry);
        FrRef wraps = fr_binary(b, FR_OP_EQ, moved, shape.parts[axis]);
        point[axis] = axis == 0 ? moved : fr_select(b, wraps, fr_i64(b, 0), moved);
        carry = fr_convert(b, wraps, fr_int64);
    }
}

FrValue fr_next_cursor(FrLowering *l, FrValue iterable, FrValue cursor)
{
    FrBuilder *b = &l->b;
    const FrType *type = cursor.type->plain;
    uint32_t rank = carried_axes(iterable);
    FrRef *next = fr_copy(l->arena, cursor.parts, type->nparts * sizeof *next);
    next[0] = fr_exact(b, FR_OP_ADD, next[0], fr_i64(b, 1));
    if (rank == 0 || l->typing)
        return fr_value(l, type, next);

    /* A branch, unlike a select, keeps the test off the path from one iteration to the next. */
    FrValue shape = source(iterable, SHAPE);
    FrBlockId row_end = fr_new_block(b->fn), after = fr_new_block(b->fn);
    FrValue merged = fr_phi(l, after, type);
    next[rank] = fr_exact(b, FR_OP_ADD, next[rank], fr_i64(b, 1));
    fr_add_incoming(l, merged, fr_value(l, type, next));
    FrRef is_inside = fr_binary(b, FR_OP_LT, next[rank], shape.parts[rank - 1]);
    fr_inst(b->fn, fr_branch(b, is_inside, after, row_end))->flags |= FR_LIKELY;
    b->block = row_end;
    start_row(l, shape, next + 1);
    fr_add_incoming(l, merged, fr_value(l, type, next));
    fr_end_if(b, after);
    return merged;
}

FrValue fr_item_at_cursor(FrLowering *l, FrValue iterable, FrValue cursor)
{
    FrBuilder *b = &l->b;
    if (carried_axes(iterable))
        return item_at_point(l, iterable, cursor.parts[0], cursor.parts + 1);
    return fr_item_at(l, iterable,
                      fr_bounded(b, cursor.parts[0], fr_i64(b, 0), fr_i64(b, INT64_MAX - 1)));
}

static FrValue over_points(FrLowering *l, const FrCall *call)
{
    const FrType *name = call->args[0].type, *shape = call->args[1 + SHAPE].type;
    if (name->kind != FR_STRING || !name->is_literal || shape->kind != FR_TUPLE)
        return FR_NO_VALUE;
    if (shape->count > FR_MAX_RANK)
        return fr_refuse(l, "a shape may have at most %d dimensions", FR_MAX_RANK);
    FrValue sources = fr_tuple(l, call->args + 1, call->nargs - 1);
    return (FrValue){fr_iterator_type(name->text, sources.type), sources.parts};
}

static FrValue context_of(FrLowering *l, const FrCall *call)
{
    (void)l;
    return fr_is_points(call->args[0].type) ? source(call->args[0], CONTEXT) : FR_NO_VALUE;
}

const FrRule fr_point_rules[] = {
    {"ferrule._intrinsics.over_points", over_points, 4, 4, 0, 0},
    {"ferrule._intrinsics.context_of", context_of, 1, 1, 0, 0},
    {0},
};
