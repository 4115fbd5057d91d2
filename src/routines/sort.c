#include "routines/lanes.h"
#include "routines/routines.h"
#include "routines/select.h"
#include "routines/text_order.h"

/* So few positions are sorted sooner than one is selected. */
enum { RANKED_SOONER = 32 };

typedef struct {
    const FrLoops *loops; /* NULL for strings and bytes */
    FrTextItem item;
    NPY_SORTKIND kind;
    const int64_t *ranks;
    int64_t nranks;
} Request;

/* For strings and bytes, `dtype` has the size of an item above its low eight bits. */
static Request request_for(int64_t dtype, bool is_stable, const int64_t *ranks, int64_t nranks)
{
    Request request = {.item = {dtype / 256, dtype % 256 == NPY_UNICODE},
                       .kind = is_stable ? NPY_STABLESORT : NPY_QUICKSORT,
                       .ranks = ranks,
                       .nranks = nranks};
    if (!request.item.size) {
        request.loops = fr_loops_for(dtype);
        request.item.size = request.loops->size;
    }
    return request;
}

/* Arranges `order` if there is one, and otherwise the items. */
static bool arrange(const Request *request, char *items, int64_t *order, int64_t count)
{
    const FrLoops *loops = request->loops;
    if (count < 2)
        return true;
    if (!loops) {
        if (!order)
            fr_sort_text(request->item, items, count);
        return !order || fr_argsort_text(request->item, items, order, count);
    }
    if (order && (request->nranks == 0 || count <= RANKED_SOONER))
        return loops->functions->argsort[request->kind](items, order, count, NULL) == 0;
    if (request->nranks == 0 || (!order && count <= FR_SORTED_SOONER))
        return loops->functions->sort[request->kind](items, count, NULL) == 0;
    bool is_done = true;
    for (int64_t i = 0, start = 0; is_done && i < request->nranks; i++) {
        int64_t rank = request->ranks[i] - start;
        if (rank < 0)
            continue;
        is_done = order ? fr_select_position(loops, items, order + start, count - start, rank)
                        : fr_select_item(loops, items + start * loops->size, count - start, rank);
        start += rank + 1;
    }
    return is_done;
}

/* False if the lanes need a buffer and there is no memory for it. */
static bool make_buffer(const FrLanes *lanes, char **buffer)
{
    *buffer = lanes->is_dense ? NULL : malloc((size_t)(lanes->length * lanes->item_size) + 1);
    return lanes->is_dense || *buffer;
}

static char *adjacent(const FrLanes *lanes, char *buffer, bool is_needed)
{
    if (buffer && is_needed)
        fr_read_lane(lanes, buffer);
    return buffer ? buffer : lanes->data;
}

int64_t fr_host_sort(char *data, const int64_t *layout, int64_t ndim, int64_t axis, int64_t dtype,
                     int64_t is_stable, const int64_t *ranks, int64_t nranks)
{
    Request request = request_for(dtype, is_stable, ranks, nranks);
    FrLanes lanes;
    fr_find_lanes(&lanes, data, layout, ndim, INT64_C(1) << axis, request.item.size);
    if (request.loops && nranks == 1 && lanes.length > FR_SORTED_SOONER &&
        lanes.count * lanes.length > FR_MOST_WITHOUT_GIL)
        return fr_select_along(request.loops, data, layout, ndim, axis, *ranks);
    char *buffer;
    bool is_done = make_buffer(&lanes, &buffer);
    for (int64_t i = 0; is_done && lanes.length && i < lanes.count; i++, fr_next_lane(&lanes)) {
        is_done = arrange(&request, adjacent(&lanes, buffer, true), NULL, lanes.length);
        if (buffer)
            fr_write_lane(&lanes, buffer);
    }
    free(buffer);
    return is_done;
}

static void find_order_lanes(FrLanes *lanes, int64_t *order, const int64_t *shape, int64_t ndim,
                             int64_t axis)
{
    int64_t layout[2 * FR_MAX_RANK];
    for (int64_t i = ndim - 1, stride = sizeof *order; i >= 0; stride *= shape[i--]) {
        layout[i] = shape[i];
        layout[ndim + i] = stride;
    }
    fr_find_lanes(lanes, (char *)order, layout, ndim, INT64_C(1) << axis, sizeof *order);
}

int64_t fr_host_argsort(char *data, const int64_t *layout, int64_t ndim, int64_t axis,
                        int64_t dtype, int64_t is_stable, const int64_t *ranks, int64_t nranks,
                        int64_t *order, int64_t refines)
{
    Request request = request_for(dtype, is_stable, ranks, nranks);
    FrLanes keys, orders;
    fr_find_lanes(&keys, data, layout, ndim, INT64_C(1) << axis, request.item.size);
    find_order_lanes(&orders, order, layout, ndim, axis);
    char *key_buffer, *order_buffer = NULL;
    bool is_done = make_buffer(&keys, &key_buffer) && make_buffer(&orders, &order_buffer);
    for (int64_t i = 0, length = keys.length; is_done && length && i < keys.count; i++) {
        int64_t *positions = (int64_t *)adjacent(&orders, order_buffer, refines);
        for (int64_t j = 0; j < (refines ? 0 : length); j++)
            positions[j] = j;
        is_done = arrange(&request, adjacent(&keys, key_buffer, true), positions, length);
        if (order_buffer)
            fr_write_lane(&orders, order_buffer);
        fr_next_lane(&keys);
        fr_next_lane(&orders);
    }
    free(key_buffer);
    free(order_buffer);
    return is_done;
}
