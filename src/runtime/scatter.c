/* Copying a dense buffer to a strided array. */
#include <string.h>

#include "runtime/runtime.h"

/* Inlined so that each constant size becomes one move. */
__attribute__((always_inline)) static inline void
copy_items(char *to, const char *from, int64_t count, int64_t stride, int64_t item_size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * stride, from + i * item_size, (size_t)item_size);
}

static void copy_row(char *to, const char *from, int64_t count, int64_t stride, int64_t item_size)
{
    if (stride == item_size)
        memcpy(to, from, (size_t)(count * item_size));
    else if (item_size == 8)
        copy_items(to, from, count, stride, 8);
    else if (item_size == 4)
        copy_items(to, from, count, stride, 4);
    else if (item_size == 1)
        copy_items(to, from, count, stride, 1);
    else
        copy_items(to, from, count, stride, item_size);
}

/* Gives the end of what it read. */
static const char *copy_axes(char *to, const char *from, const int64_t *shape,
                             const int64_t *strides, int64_t ndim, int64_t item_size)
{
    if (ndim == 1) {
        copy_row(to, from, *shape, *strides, item_size);
        return from + *shape * item_size;
    }
    for (int64_t i = 0; i < *shape; i++)
        from = copy_axes(to + i * *strides, from, shape + 1, strides + 1, ndim - 1, item_size);
    return from;
}

void fr_rt_scatter(char *to, const char *from, const int64_t *layout, int64_t ndim,
                   int64_t item_size)
{
    for (int64_t axis = 0; axis < ndim; axis++)
        if (layout[axis] == 0)
            return;
    if (ndim == 0)
        memcpy(to, from, (size_t)item_size);
    else
        copy_axes(to, from, layout, layout + ndim, ndim, item_size);
}
