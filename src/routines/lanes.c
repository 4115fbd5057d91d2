#include "routines/lanes.h"

#include "runtime/items.h"

void fr_find_lanes(FrLanes *lanes, char *data, const int64_t *layout, int64_t ndim, int64_t axes,
                   int64_t item_size)
{
    lanes->data = data;
    lanes->item_size = item_size;
    lanes->count = lanes->length = 1;
    lanes->nouter = lanes->ninner = 0;
    lanes->is_dense = true;
    uint64_t addresses = (uintptr_t)data;
    /* Both lists start with the innermost axis. */
    for (int64_t i = ndim - 1; i >= 0; i--) {
        struct FrLaneAxis axis = {layout[i], layout[ndim + i], 0};
        if (axis.extent == 1)
            continue;
        addresses |= (uint64_t)axis.stride;
        if (axes >> i & 1) {
            lanes->is_dense &= axis.stride == lanes->length * item_size;
            lanes->length *= axis.extent;
            lanes->inner[lanes->ninner++] = axis;
        } else {
            lanes->count *= axis.extent;
            lanes->outer[lanes->nouter++] = axis;
        }
    }
    lanes->is_dense &= (addresses & (uint64_t)(item_size - 1) & 7U) == 0;
}

void fr_next_lane(FrLanes *lanes)
{
    for (struct FrLaneAxis *axis = lanes->outer; axis < lanes->outer + lanes->nouter; axis++) {
        if (++axis->at < axis->extent) {
            lanes->data += axis->stride;
            return;
        }
        lanes->data -= (axis->extent - 1) * axis->stride;
        axis->at = 0;
    }
}

__attribute__((always_inline)) static inline void
copy_row(char *to, int64_t to_stride, const char *from, int64_t stride, int64_t count, size_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * stride, size);
}

/* Gives the end of the items that it copied. */
static char *copy_lane(const FrLanes *lanes, char *data, int64_t depth, char *items, bool writes)
{
    int64_t size = lanes->item_size;
    struct FrLaneAxis axis = depth < 0 ? (struct FrLaneAxis){.extent = 1} : lanes->inner[depth];
    if (depth > 0) {
        for (int64_t i = 0; i < axis.extent; i++)
            items = copy_lane(lanes, data + i * axis.stride, depth - 1, items, writes);
        return items;
    }
    if (writes)
        FR_WITH_ITEM_SIZE(size, copy_row, data, axis.stride, items, size, axis.extent);
    else
        FR_WITH_ITEM_SIZE(size, copy_row, items, size, data, axis.stride, axis.extent);
    return items + axis.extent * size;
}

void fr_read_lane(const FrLanes *lanes, char *items)
{
    if (lanes->is_dense)
        memcpy(items, lanes->data, (size_t)(lanes->length * lanes->item_size));
    else
        copy_lane(lanes, lanes->data, lanes->ninner - 1, items, false);
}

void fr_write_lane(const FrLanes *lanes, char *items)
{
    copy_lane(lanes, lanes->data, lanes->ninner - 1, items, true);
}
