/* Loops that only move an array's items. They need no specialisation, so they are compiled once.
 *
 * A `layout` is a shape of `ndim` extents, then the strides of each array in turn. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The arrays do not overlap. */
void fr_rt_move(char *to, const char *from, const int64_t *layout, int64_t ndim, int64_t item_size);
/* Do the bounds of the two arrays meet? Each has a layout of its own. */
int64_t fr_rt_overlap(const char *a, const int64_t *a_layout, int64_t a_ndim, int64_t a_item_size,
                      const char *b, const int64_t *b_layout, int64_t b_ndim, int64_t b_item_size);
/* The stride of `axis` in a view of a non-empty array with a new shape of the same size, in C
 * order; INT64_MIN if no stride will do. */
int64_t fr_rt_reshaped_stride(const int64_t *layout, int64_t ndim, const int64_t *shape,
                              int64_t new_ndim, int64_t axis);

/* Sorts the loops of a nest so that the innermost takes the shortest steps. `table` is a layout,
 * whose first `nwritten` arrays are stored to. Loops whose bits are in `group` trade places only
 * with each other. If it `may_join`, the innermost takes over the loops that continue it. */
void fr_rt_order_loops(int64_t *table, int64_t rank, int64_t narrays, int64_t nwritten,
                       int64_t group, int64_t may_join);

/* Masks, read in C order. */
int64_t fr_rt_count_true(const char *mask, const int64_t *layout, int64_t ndim,
                         int64_t is_threaded);
/* Writes `ndim` rows of `count` coordinates. */
void fr_rt_find_true(const char *mask, const int64_t *layout, int64_t ndim, int64_t *rows,
                     int64_t count, int64_t is_threaded);
/* Moves the selected items of `array` to the 1-d `packed`, or from it if `is_store`. */
void fr_rt_move_selected(const char *mask, char *array, const int64_t *layout, int64_t ndim,
                         int64_t item_size, char *packed, int64_t packed_stride, int64_t is_store,
                         int64_t is_threaded);

/* Shared by the loops above: an axis along which two arrays move together. */
typedef struct {
    int64_t extent, strides[2];
} FrAxis;

enum { FR_MOST_AXES = 64 };

/* Drops the axes of one item, and joins neighbours that act as one. Gives how many are left. */
int64_t fr_join_axes(FrAxis *axes, int64_t count);
/* Reads the layout of one array or two. False if they are empty. */
bool fr_read_axes(FrAxis *axes, const int64_t *layout, int64_t ndim, int narrays);

/* Runs `action(..., size)` with a constant size where it can, so that an item is one move. */
#define FR_WITH_ITEM_SIZE(size, action, ...) \
    ((size) == 8    ? action(__VA_ARGS__, 8) \
     : (size) == 4  ? action(__VA_ARGS__, 4) \
     : (size) == 16 ? action(__VA_ARGS__, 16) \
     : (size) == 1  ? action(__VA_ARGS__, 1) \
     : (size) == 2  ? action(__VA_ARGS__, 2) \
                    : action(__VA_ARGS__, (size_t)(size)))
