/* Copying, comparing and reshaping strided arrays. */
#include "runtime/items.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT_ROW = 8, BAND = 128 };

bool fr_read_axes(FrAxis *axes, const int64_t *layout, int64_t ndim, int narrays)
{
    for (int64_t i = 0; i < ndim; i++) {
        if (layout[i] == 0)
            return false;
        axes[i] = (FrAxis){layout[i], {layout[ndim + i], layout[narrays * ndim + i]}};
    }
    return true;
}

int64_t fr_join_axes(FrAxis *axes, int64_t count)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        FrAxis axis = axes[i];
        if (axis.extent == 1)
            continue;
        if (kept > 0 && axes[kept - 1].strides[0] == axis.extent * axis.strides[0] &&
            axes[kept - 1].strides[1] == axis.extent * axis.strides[1])
            axis.extent *= axes[--kept].extent;
        axes[kept++] = axis;
    }
    return kept;
}

static void order_as_first_array(FrAxis *axes, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        FrAxis axis = axes[i];
        int64_t at = i;
        for (; at > 0 && llabs(axes[at - 1].strides[0]) < llabs(axis.strides[0]); at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
}

__attribute__((always_inline)) static inline void
move_plane(char *to, const char *from, FrAxis outer, FrAxis inner, size_t size)
{
    for (int64_t i = 0; i < outer.extent; i++, to += outer.strides[0], from += outer.strides[1])
#pragma GCC unroll 4
        for (int64_t j = 0; j < inner.extent; j++)
            memcpy(to + j * inner.strides[0], from + j * inner.strides[1], size);
}

static void move_sized(char *to, const char *from, FrAxis rows, FrAxis row, int64_t size)
{
    FR_WITH_ITEM_SIZE(size, move_plane, to, from, rows, row);
}

static void move_axes(char *to, const char *from, const FrAxis *axes, int64_t count, int64_t size)
{
    if (count > 2) {
        for (int64_t i = 0; i < axes->extent; i++)
            move_axes(to + i * axes->strides[0], from + i * axes->strides[1], axes + 1, count - 1,
                      size);
        return;
    }
    FrAxis once = {.extent = 1};
    FrAxis outer = count == 2 ? axes[0] : once, inner = count > 0 ? axes[count - 1] : once;
    if (inner.extent >= SHORT_ROW || outer.extent < SHORT_ROW) {
        move_sized(to, from, outer, inner, size);
        return;
    }
    /* Short rows go column by column, in bands that stay in the cache. */
    for (int64_t row = 0; row < outer.extent; row += BAND) {
        FrAxis band = outer;
        band.extent = outer.extent - row < BAND ? outer.extent - row : BAND;
        move_sized(to + row * outer.strides[0], from + row * outer.strides[1], inner, band, size);
    }
}

void fr_rt_move(char *to, const char *from, const int64_t *layout, int64_t ndim, int64_t item_size)
{
    FrAxis axes[FR_MOST_AXES];
    if (!fr_read_axes(axes, layout, ndim, 2))
        return;
    order_as_first_array(axes, ndim);
    int64_t count = fr_join_axes(axes, ndim);
    /* A row without gaps is one large item. */
    if (count > 0 && axes[count - 1].strides[0] == item_size &&
        axes[count - 1].strides[1] == item_size)
        item_size *= axes[--count].extent;
    move_axes(to, from, axes, count, item_size);
}

typedef struct {
    intptr_t low, high;
} Bounds;

static Bounds bounds_of(const char *data, const int64_t *layout, int64_t ndim, int64_t item_size)
{
    Bounds bounds = {(intptr_t)data, (intptr_t)data + item_size};
    for (int64_t i = 0; i < ndim; i++) {
        if (layout[i] == 0)
            return (Bounds){0, 0};
        int64_t reach = (layout[i] - 1) * layout[ndim + i];
        *(reach < 0 ? &bounds.low : &bounds.high) += reach;
    }
    return bounds;
}

int64_t fr_rt_overlap(const char *a, const int64_t *a_layout, int64_t a_ndim, int64_t a_item_size,
                      const char *b, const int64_t *b_layout, int64_t b_ndim, int64_t b_item_size)
{
    Bounds x = bounds_of(a, a_layout, a_ndim, a_item_size);
    Bounds y = bounds_of(b, b_layout, b_ndim, b_item_size);
    return x.low < y.high && y.low < x.high;
}

/* Once the old axes are joined, each new one must be a factor of one of them. */
int64_t fr_rt_reshaped_stride(const int64_t *layout, int64_t ndim, const int64_t *shape,
                              int64_t new_ndim, int64_t axis)
{
    FrAxis axes[FR_MOST_AXES];
    int64_t count = fr_read_axes(axes, layout, ndim, 1) ? fr_join_axes(axes, ndim) : 0;
    int64_t extent = 1, stride = 0; /* of what is left of the current old axis */
    for (int64_t i = new_ndim - 1;; i--) {
        if (extent == 1 && count > 0) {
            extent = axes[--count].extent;
            stride = axes[count].strides[0];
        }
        if (extent % shape[i] != 0)
            return INT64_MIN;
        if (i == axis)
            return stride;
        extent /= shape[i];
        stride *= shape[i];
    }
}
