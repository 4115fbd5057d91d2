#include "routines/select.h"

enum { MOST_SAMPLES = 63, MOST_ROUNDS = 96 };

/* NumPy's vectorised selection is reachable only through an array. */
bool fr_select_along(const FrLoops *loops, char *data, const int64_t *layout, int64_t ndim,
                     int64_t axis, int64_t rank)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *array = PyArray_New(&PyArray_Type, (int)ndim, layout, (int)loops->number,
                                  layout + ndim, data, 0, NPY_ARRAY_WRITEABLE, NULL);
    PyObject *ranks = array ? PyArray_SimpleNewFromData(0, NULL, NPY_INTP, &rank) : NULL;
    bool is_done = ranks && PyArray_Partition((PyArrayObject *)array, (PyArrayObject *)ranks,
                                              (int)axis, NPY_INTROSELECT) == 0;
    Py_XDECREF(array);
    Py_XDECREF(ranks);
    if (!is_done)
        PyErr_Clear();
    PyGILState_Release(gil);
    return is_done;
}

/* NumPy's selection of positions would allocate a second result, and threads would queue for the
 * GIL, so this is our own. It compares keys: unsigned integers in the items' order. */

#define SIGN (UINT64_C(1) << 63U)

static inline uint64_t key_of_real(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (SIGN | -(bits >> 63U))) | -(uint64_t)(value != value);
}

#define KEYS(X) \
    X(NPY_BOOL, uint8_t, item) \
    X(NPY_UINT8, uint8_t, item) \
    X(NPY_UINT16, uint16_t, item) \
    X(NPY_UINT32, uint32_t, item) \
    X(NPY_UINT64, uint64_t, item) \
    X(NPY_INT8, int8_t, (uint64_t)item ^ SIGN) \
    X(NPY_INT16, int16_t, (uint64_t)item ^ SIGN) \
    X(NPY_INT32, int32_t, (uint64_t)item ^ SIGN) \
    X(NPY_INT64, uint64_t, item ^ SIGN) \
    X(NPY_DATETIME, uint64_t, (item ^ SIGN) - 1) \
    X(NPY_TIMEDELTA, uint64_t, (item ^ SIGN) - 1) \
    X(NPY_FLOAT32, float, key_of_real(item)) \
    X(NPY_FLOAT64, double, key_of_real(item))

typedef struct {
    uint64_t (*key_at)(const void *items, int64_t position);
    /* Moves the positions of keys up to `limit` to the front, without branching, and counts them.
     */
    int64_t (*split)(const void *items, int64_t *order, int64_t count, uint64_t limit);
    /* The same for the items themselves. */
    int64_t (*split_items)(void *items, int64_t count, uint64_t limit);
} Keys;

#define X(number, Item, key) \
    static inline uint64_t key_at_##number(const void *items, int64_t position) \
    { \
        Item item = ((const Item *)items)[position]; \
        return key; \
    } \
    static int64_t split_##number(const void *items, int64_t *order, int64_t count, \
                                  uint64_t limit) \
    { \
        int64_t front = 0; \
        for (int64_t i = 0; i < count; i++) { \
            int64_t position = order[i]; \
            order[i] = order[front]; \
            order[front] = position; \
            front += key_at_##number(items, position) <= limit; \
        } \
        return front; \
    } \
    static int64_t split_items_##number(void *items, int64_t count, uint64_t limit) \
    { \
        int64_t front = 0; \
        for (int64_t i = 0; i < count; i++) { \
            Item item = ((Item *)items)[i]; \
            ((Item *)items)[i] = ((Item *)items)[front]; \
            ((Item *)items)[front] = item; \
            front += (uint64_t)(key) <= limit; \
        } \
        return front; \
    }
KEYS(X)
#undef X

static const Keys keys_by_number[NPY_TIMEDELTA + 1] = {
#define X(number, Item, key) [number] = {key_at_##number, split_##number, split_items_##number},
    KEYS(X)
#undef X
};

/* A sample's key just past the rank, towards the middle, leaves the rank on the shorter side. */
static uint64_t choose_pivot(const Keys *keys, const char *items, const int64_t *order,
                             int64_t count, int64_t rank)
{
    uint64_t samples[MOST_SAMPLES];
    int64_t nsamples = count > 4096 ? MOST_SAMPLES : count > 256 ? 15 : 3, gap = count / nsamples;
    for (int64_t i = 0; i < nsamples; i++) {
        uint64_t key = keys->key_at(items, order ? order[i * gap + gap / 2] : i * gap + gap / 2);
        int64_t at = i;
        for (; at > 0 && samples[at - 1] > key; at--)
            samples[at] = samples[at - 1];
        samples[at] = key;
    }
    int64_t place = (int64_t)((double)rank / (double)count * (double)(nsamples - 1) + 0.5);
    int64_t middle = nsamples / 2, margin = nsamples / 16 + 1;
    return samples[place + margin < middle   ? place + margin
                   : place - margin > middle ? place - margin
                                             : middle];
}

static int64_t split(const Keys *keys, char *items, int64_t *order, int64_t count, uint64_t limit)
{
    return order ? keys->split(items, order, count, limit) : keys->split_items(items, count, limit);
}

static bool sort(const FrLoops *loops, char *items, int64_t *order, int64_t count)
{
    return (order ? loops->functions->argsort[NPY_STABLESORT](items, order, count, NULL)
                  : loops->functions->sort[NPY_QUICKSORT](items, count, NULL)) == 0;
}

/* Moves the positions if there are any, and otherwise the items. */
static bool select_rank(const FrLoops *loops, char *items, int64_t *order, int64_t count,
                        int64_t rank)
{
    const Keys *keys = &keys_by_number[loops->number];
    for (int round = 0; count > 1; round++) {
        if (!keys->split || round == MOST_ROUNDS || (!order && count <= FR_SORTED_SOONER))
            return sort(loops, items, order, count);
        uint64_t pivot = choose_pivot(keys, items, order, count, rank);
        int64_t front = split(keys, items, order, count, pivot);
        if (front == count) {
            front = pivot ? split(keys, items, order, count, pivot - 1) : 0;
            if (rank >= front)
                return true;
        }
        if (rank < front) {
            count = front;
            continue;
        }
        if (order)
            order += front;
        else
            items += front * loops->size;
        count -= front;
        rank -= front;
    }
    return true;
}

bool fr_select_item(const FrLoops *loops, char *items, int64_t count, int64_t rank)
{
    if (count > (keys_by_number[loops->number].split ? FR_MOST_WITHOUT_GIL : FR_SORTED_SOONER))
        return fr_select_along(loops, items, (int64_t[]){count, loops->size}, 1, 0, rank);
    return select_rank(loops, items, NULL, count, rank);
}

bool fr_select_position(const FrLoops *loops, char *items, int64_t *order, int64_t count,
                        int64_t rank)
{
    return select_rank(loops, items, order, count, rank);
}
