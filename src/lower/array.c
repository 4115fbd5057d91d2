/* Arrays: their parts, attributes and allocation. */
#include "lower/array.h"

#include "lower/call.h"
#include "lower/fixed_text.h"

FrArray fr_array(FrLowering *l, FrValue value)
{
    const FrType *type = value.type;
    FrArray array = {.type = type, .owner = value.parts[0], .data = value.parts[1]};
    for (unsigned axis = 0; axis < type->ndim; axis++) {
        array.shape[axis] = value.parts[2 + axis];
        array.strides[axis] = value.parts[2 + type->ndim + axis];
    }
    if (type->ndim > 0 && type->layout != FR_LAYOUT_ANY)
        array.strides[type->layout == FR_LAYOUT_C ? type->ndim - 1 : 0] =
            fr_i64(&l->b, fr_size_of(type->item));
    return array;
}

FrValue fr_array_value(FrLowering *l, const FrArray *array)
{
    unsigned ndim = array->type->ndim;
    FrRef *parts = FR_NEW(l->arena, FrRef, array->type->nparts);
    parts[0] = array->owner;
    parts[1] = array->data;
    for (unsigned axis = 0; axis < ndim; axis++) {
        parts[2 + axis] = array->shape[axis];
        parts[2 + ndim + axis] = array->strides[axis];
    }
    return (FrValue){array->type, parts};
}

const FrType *fr_reshaped_type(const FrType *array, unsigned ndim, FrLayout layout)
{
    return fr_array_type(array->item, ndim, layout, array->is_readonly, array->is_unaligned);
}

void fr_make_dense(FrLowering *l, FrArray *array)
{
    unsigned ndim = array->type->ndim;
    FrRef stride = fr_i64(&l->b, fr_size_of(array->type->item));
    for (unsigned i = 0; i < ndim; i++) {
        unsigned axis = array->type->layout == FR_LAYOUT_F ? i : ndim - 1 - i;
        array->strides[axis] = stride;
        stride = fr_binary(&l->b, FR_OP_MUL, stride, array->shape[axis]);
    }
}

FrRef fr_count_items(FrLowering *l, const FrRef *shape, uint32_t rank)
{
    FrRef count = fr_i64(&l->b, 1);
    for (uint32_t axis = 0; axis < rank; axis++)
        count = fr_binary(&l->b, FR_OP_MUL_SATURATE, count, shape[axis]);
    return count;
}

FrArray fr_allocate(FrLowering *l, const FrType *type, const FrRef *shape, FrFlags flags)
{
    FrArray array = {.type = type};
    for (unsigned axis = 0; axis < type->ndim; axis++)
        array.shape[axis] = shape[axis];
    FrRef count = fr_count_items(l, shape, type->ndim);
    array.owner = FR_EMIT(&l->b, ALLOCATE, fr_owner, .flags = flags, FR_ARGS(count),
                          .imm.i = fr_size_of(type->item));
    array.data = fr_offset_bytes(&l->b, array.owner, FR_DATA_OFFSET);
    fr_make_dense(l, &array);
    return array;
}

FrValue fr_load_array_item(FrLowering *l, const FrArray *array)
{
    const FrType *item = array->type->item;
    FrRef parts[2];
    fr_load_item(&l->b, item, array->owner, array->data,
                 array->type->is_unaligned ? FR_UNALIGNED : 0, parts);
    FrValue value = fr_value(l, fr_item_of(array->type), parts);
    /* Unlike a record, it must not change when the array does. */
    return fr_is_fixed_text(item) ? fr_fit_text(l, value, item) : value;
}

FrValue fr_only_item(FrLowering *l, FrValue rank_zero)
{
    FrArray array = fr_array(l, rank_zero);
    return fr_load_array_item(l, &array);
}

FrValue fr_array_row(FrLowering *l, FrValue array, FrRef position)
{
    FrArray whole = fr_array(l, array);
    unsigned ndim = whole.type->ndim - 1U;
    FrLayout layout = whole.type->layout == FR_LAYOUT_C ? FR_LAYOUT_C : FR_LAYOUT_ANY;
    FrArray row = {
        .type = fr_reshaped_type(whole.type, ndim, layout),
        .owner = whole.owner,
        .data = fr_offset(&l->b, whole.data, position, whole.strides[0]),
    };
    for (unsigned axis = 0; axis < ndim; axis++) {
        row.shape[axis] = whole.shape[axis + 1];
        row.strides[axis] = whole.strides[axis + 1];
    }
    return ndim == 0 ? fr_load_array_item(l, &row) : fr_array_value(l, &row);
}

static FrValue transposed(FrLowering *l, const FrArray *array)
{
    const FrType *type = array->type;
    FrLayout layout = type->layout == FR_LAYOUT_C   ? FR_LAYOUT_F
                      : type->layout == FR_LAYOUT_F ? FR_LAYOUT_C
                                                    : FR_LAYOUT_ANY;
    FrArray flipped = *array;
    flipped.type = fr_reshaped_type(type, type->ndim, layout);
    for (unsigned axis = 0; axis < type->ndim; axis++) {
        flipped.shape[axis] = array->shape[type->ndim - 1 - axis];
        flipped.strides[axis] = array->strides[type->ndim - 1 - axis];
    }
    return fr_array_value(l, &flipped);
}

static FrValue size_of(FrLowering *l, const FrArray *array)
{
    FrRef size = fr_i64(&l->b, 1);
    for (unsigned axis = 0; axis < array->type->ndim; axis++)
        size = fr_binary(&l->b, FR_OP_MUL, size, array->shape[axis]);
    if (array->type->ndim > 1)
        size = fr_bounded(&l->b, size, fr_i64(&l->b, 0), fr_i64(&l->b, FR_MAX_EXTENT));
    return fr_scalar(l, size);
}

enum { SHAPE, STRIDES, NDIM, SIZE, DTYPE, ITEMSIZE, TRANSPOSE };

static FrValue attribute(FrLowering *l, const FrCall *call)
{
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ARRAY)
        return FR_NO_VALUE;
    FrArray array = fr_array(l, call->args[0]);
    switch (call->variant) {
    case SHAPE:
        return fr_int_tuple(l, array.shape, type->ndim);
    case STRIDES:
        return fr_int_tuple(l, array.strides, type->ndim);
    case NDIM:
        return fr_literal(l, fr_int_literal(type->ndim));
    case SIZE:
        return size_of(l, &array);
    case DTYPE:
        return fr_partless(fr_dtype_type(type->item));
    case ITEMSIZE:
        return fr_literal(l, fr_int_literal(fr_size_of(type->item)));
    default:
        return transposed(l, &array);
    }
}

const FrRule fr_array_rules[] = {
    {"@shape", attribute, 1, 1, SHAPE, 0}, {"@strides", attribute, 1, 1, STRIDES, 0},
    {"@ndim", attribute, 1, 1, NDIM, 0},   {"@size", attribute, 1, 1, SIZE, 0},
    {"@dtype", attribute, 1, 1, DTYPE, 0}, {"@itemsize", attribute, 1, 1, ITEMSIZE, 0},
    {"@T", attribute, 1, 1, TRANSPOSE, 0}, {0},
};
