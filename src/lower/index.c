/* Basic indexing of arrays: integers, slices, None and the ellipsis. */
#include "lower/array.h"
#include "lower/call.h"
#include "lower/sequence.h"

typedef struct {
    FrValue *items;
    uint32_t count;
    uint32_t nintegers, nslices, nnew_axes;
    bool has_ellipsis;
} Index;

static bool is_advanced(const FrType *type)
{
    return type->kind == FR_ARRAY || type->kind == FR_LIST || type->kind == FR_TUPLE ||
           type->kind == FR_RANGE || type->kind == FR_BOOL;
}

static bool classify(FrLowering *l, Index *index, FrValue *item)
{
    *item = fr_unwrap(l, *item);
    const FrType *type = item->type;
    if (type->kind == FR_ARRAY && type->ndim == 0 && type->item->kind == FR_INT)
        *item = fr_only_item(l, *item);
    switch (item->type->kind) {
    case FR_INT:
        index->nintegers++;
        return true;
    case FR_SLICE:
        index->nslices++;
        return true;
    case FR_NONE:
        index->nnew_axes++;
        return true;
    case FR_ELLIPSIS:
        if (index->has_ellipsis)
            fr_refuse(l, "an index can only have a single ellipsis");
        index->has_ellipsis = true;
        return !l->error;
    default:
        break;
    }
    if (!is_advanced(type))
        fr_refuse(l, "an array index must be an integer, not %s", type->plain->name);
    if (type->kind == FR_FLOAT)
        fr_help(l->error, "convert it with int(), or divide with // in place of /");
    return false;
}

/* False without an error if the index is not basic. */
static bool read_index(FrLowering *l, const FrType *array, FrValue key, Index *index)
{
    if (key.type->kind == FR_STRING && array->item->kind == FR_RECORD)
        return false;
    if (key.type->kind != FR_TUPLE)
        key = fr_tuple(l, &key, 1);
    *index = (Index){.items = fr_items(l, key), .count = key.type->count};
    for (uint32_t i = 0; i < index->count; i++)
        if (!classify(l, index, &index->items[i]))
            return false;
    uint32_t used = index->nintegers + index->nslices;
    if (used > array->ndim) {
        fr_refuse(l, "too many indices: %s has %u dimension%s, and %u are indexed", array->name,
                  array->ndim, array->ndim == 1 ? "" : "s", used);
        fr_help(l->error, "use at most %u, or reshape the array", array->ndim);
    } else if (array->ndim - index->nintegers + index->nnew_axes > FR_MAX_RANK) {
        fr_refuse(l, "an array may have at most %d dimensions", FR_MAX_RANK);
    }
    return !l->error;
}

/* Contiguous if, from the slowest axis on, integers come first, then at most one slice without a
 * step, and the remaining axes are left whole. */
static FrLayout layout_of(const FrType *array, const Index *index)
{
    bool is_fortran = array->layout == FR_LAYOUT_F, must_be_whole = false;
    uint32_t unused = array->ndim - index->nintegers - index->nslices;
    if (is_fortran && !index->has_ellipsis && unused > 0)
        must_be_whole = true;
    for (uint32_t i = 0; i < index->count; i++) {
        const FrType *item = index->items[is_fortran ? index->count - 1 - i : i].type;
        if (item->kind == FR_ELLIPSIS)
            must_be_whole |= unused > 0;
        else if (item != fr_none && (must_be_whole || item->has_step))
            return FR_LAYOUT_ANY;
        must_be_whole |= item->kind == FR_SLICE;
    }
    return array->layout;
}

static FrRef checked_position(FrLowering *l, FrValue item, FrRef extent, unsigned axis)
{
    FrRef position = fr_position(l, item, extent);
    if (fr_checks_bounds(l))
        fr_require_with(
            l, fr_is_within(l, position, extent), "IndexError",
            fr_format(l->arena, "index {} is out of bounds for axis %u with size {}", axis),
            (FrValue[]){item, fr_scalar(l, extent)}, 2);
    return position;
}

static FrArray apply_index(FrLowering *l, FrValue value, const Index *index)
{
    FrBuilder *b = &l->b;
    FrArray array = fr_array(l, value), view = {.owner = array.owner, .data = array.data};
    unsigned axis = 0, ndim = 0;
    unsigned unused = array.type->ndim - index->nintegers - index->nslices;
    for (uint32_t i = 0; i <= index->count; i++) {
        FrValue item = i < index->count ? index->items[i] : fr_partless(fr_ellipsis);
        if (item.type->kind == FR_INT) {
            FrRef position = checked_position(l, item, array.shape[axis], axis);
            view.data = fr_offset(b, view.data, position, array.strides[axis++]);
        } else if (item.type->kind == FR_SLICE) {
            FrSelection selection = fr_apply_slice(l, item, array.shape[axis]);
            view.data = fr_offset(b, view.data, selection.start, array.strides[axis]);
            view.shape[ndim] = selection.length;
            view.strides[ndim++] = fr_binary(b, FR_OP_MUL, array.strides[axis++], selection.step);
        } else if (item.type == fr_none) {
            view.shape[ndim] = fr_i64(b, 1);
            view.strides[ndim++] = fr_i64(b, 0);
        } else {
            for (; unused > 0; unused--) {
                view.shape[ndim] = array.shape[axis];
                view.strides[ndim++] = array.strides[axis++];
            }
        }
    }
    view.type = fr_reshaped_type(array.type, ndim, layout_of(array.type, index));
    return view;
}

static FrValue getitem(FrLowering *l, const FrCall *call)
{
    Index index;
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ARRAY || !read_index(l, type, call->args[1], &index))
        return FR_NO_VALUE;
    FrArray view = apply_index(l, call->args[0], &index);
    if (view.type->ndim == 0 && !index.has_ellipsis)
        return fr_load_array_item(l, &view);
    return fr_array_value(l, &view);
}

static FrValue setitem(FrLowering *l, const FrCall *call)
{
    Index index;
    const FrType *type = call->args[0].type;
    if (type->kind != FR_ARRAY)
        return FR_NO_VALUE;
    if (type->is_readonly) {
        fr_refuse(l, "cannot store into %s", type->name);
        fr_help(l->error, "global arrays are read-only too; pass the array in, or copy it");
        return FR_NO_VALUE;
    }
    if (!read_index(l, type, call->args[1], &index))
        return FR_NO_VALUE;
    FrArray view = apply_index(l, call->args[0], &index);
    return fr_store_array(l, &view, call->args[2]);
}

const FrRule fr_index_rules[] = {
    {"operator.getitem", getitem, 2, 2, 0, 0},
    {"operator.setitem", setitem, 3, 3, 0, 0},
    {0},
};
