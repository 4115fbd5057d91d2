#include "routines/lanes.h"
#include "routines/routines.h"
#include "routines/select.h"

/* Beyond this many quantiles, one sort costs less than selecting for each. */
enum { MOST_SELECTED = 3 };

typedef struct {
    const FrLoops *loops;
    char *items;
    int64_t count;
    bool is_sorted, has_failed;
} Sample;

#define KEEP_NUMBERS(Real) \
    for (int64_t i = 0; i < count; i++) { \
        Real item = ((Real *)items)[i]; \
        ((Real *)items)[kept] = item; \
        kept += item == item; \
    }

/* Moves the items that are not NaN to the front, and counts them. */
static int64_t drop_nan(int64_t dtype, void *items, int64_t count)
{
    int64_t kept = 0;
    if (dtype == NPY_FLOAT64)
        KEEP_NUMBERS(double)
    else if (dtype == NPY_FLOAT32)
        KEEP_NUMBERS(float)
    else
        kept = count;
    return kept;
}

static double value_at(const Sample *sample, int64_t position)
{
    switch (sample->loops->number) {
#define READ(number, Item) \
    case number: \
        return (double)((const Item *)sample->items)[position]
        READ(NPY_FLOAT64, double);
        READ(NPY_FLOAT32, float);
        READ(NPY_INT64, int64_t);
        READ(NPY_INT32, int32_t);
        READ(NPY_INT16, int16_t);
        READ(NPY_INT8, int8_t);
        READ(NPY_UINT64, uint64_t);
        READ(NPY_UINT32, uint32_t);
        READ(NPY_UINT16, uint16_t);
    default:
        return (uint8_t)sample->items[position];
    }
}

/* No item from `start` on may be less than one before it. */
static void select_from(Sample *sample, int64_t start, int64_t rank)
{
    if (!sample->is_sorted)
        sample->has_failed |=
            !fr_select_item(sample->loops, sample->items + start * sample->loops->size,
                            sample->count - start, rank - start);
}

static double between(Sample *sample, double place, FrQuantileMethod method)
{
    int64_t rank = (int64_t)place;
    double part = place - (double)rank;
    select_from(sample, 0, rank);
    double low = value_at(sample, rank);
    if (part == 0)
        return low;
    select_from(sample, rank + 1, rank + 1);
    double high = value_at(sample, rank + 1);
    if (method == FR_MEDIAN)
        return (low + high) / 2;
    part = method == FR_MIDPOINT ? 0.5 : part;
    return part < 0.5 ? low + (high - low) * part : high - (high - low) * (1 - part);
}

static void store_quantile(Sample *sample, double q, FrQuantileMethod method, char *out)
{
    int64_t size = sample->loops->size;
    double place = q * (double)(sample->count - 1);
    if (method >= FR_MIDPOINT) {
        *(double *)out = sample->count ? between(sample, place, method) : NAN;
    } else if (sample->count) {
        int64_t rank = (int64_t)(method == FR_LOWER    ? floor(place)
                                 : method == FR_HIGHER ? ceil(place)
                                                       : rint(place));
        select_from(sample, 0, rank);
        memcpy(out, sample->items + rank * size, (size_t)size);
    } else {
        memcpy(out, size == 4 ? (void *)&(float){NAN} : &(double){NAN}, (size_t)size);
    }
}

int64_t fr_host_quantiles(char *data, const int64_t *layout, int64_t ndim, int64_t axes,
                          int64_t dtype, const double *q, int64_t nq, int64_t method,
                          int64_t skips_nan, char *out)
{
    const FrLoops *loops = fr_loops_for(dtype);
    FrLanes lanes;
    fr_find_lanes(&lanes, data, layout, ndim, axes, loops->size);
    double room[FR_SORTED_SOONER];
    size_t bytes = (size_t)(lanes.length * loops->size);
    Sample sample = {.loops = loops, .items = bytes > sizeof room ? malloc(bytes) : (char *)room};
    sample.has_failed = !sample.items;
    int64_t out_size = method >= FR_MIDPOINT ? (int64_t)sizeof(double) : loops->size;
    for (int64_t i = 0; i < lanes.count && !sample.has_failed; i++, fr_next_lane(&lanes)) {
        fr_read_lane(&lanes, sample.items);
        sample.count = drop_nan(dtype, sample.items, lanes.length);
        if (sample.count < lanes.length && !skips_nan)
            sample.count = 0;
        sample.is_sorted = sample.count <= FR_SORTED_SOONER || nq > MOST_SELECTED;
        if (sample.is_sorted && sample.count > 1)
            sample.has_failed =
                loops->functions->sort[NPY_QUICKSORT](sample.items, sample.count, NULL);
        for (int64_t j = 0; j < nq; j++)
            store_quantile(&sample, q[j], (FrQuantileMethod)method,
                           out + (j * lanes.count + i) * out_size);
    }
    if (bytes > sizeof room)
        free(sample.items);
    return !sample.has_failed;
}
