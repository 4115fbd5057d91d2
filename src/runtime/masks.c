/* Selecting by a mask. Each 64 items become the bits of a word, so that no branch depends on one
 * item, and empty and full stretches cost almost nothing. */
#include "runtime/items.h"
#include "runtime/runtime.h"

#include <string.h>

enum { WORD = 64, MOST_SUMMED_WORDS = 31 };
/* A chunk has enough items to repay waking a thread. */
enum { LEAST_MOVED = 1 << 15, LEAST_COUNTED = 1 << 18, CHUNKS_PER_THREAD = 4, MOST_CHUNKS = 256 };

#define EACH_BYTE 0x0101010101010101U

/* Eight bytes, each as 0 or 1. */
static inline uint64_t truths(const char *mask)
{
    const uint64_t low_bits = 0x7f * EACH_BYTE;
    uint64_t bytes;
    memcpy(&bytes, mask, sizeof bytes);
    return (((bytes & low_bits) + low_bits) | bytes) >> 7 & EACH_BYTE;
}

/* For the items of a row from `start` on. */
static inline uint64_t bits_of(const char *mask, FrAxis row, int64_t start)
{
    int64_t count = row.extent - start < WORD ? row.extent - start : WORD, i = 0;
    uint64_t bits = 0;
    mask += start * row.strides[0];
    for (; row.strides[0] == 1 && i + 8 <= count; i += 8)
        bits |= (truths(mask + i) * 0x0102040810204080U) >> 56 << i;
    for (; i < count; i++)
        bits |= (uint64_t)(mask[i * row.strides[0]] != 0) << i;
    return bits;
}

static int64_t count_row(const char *mask, FrAxis row)
{
    int64_t count = 0, i = 0;
    while (row.strides[0] == 1 && i + 8 <= row.extent) {
        int64_t words = (row.extent - i) / 8;
        int64_t stop = i + 8 * (words < MOST_SUMMED_WORDS ? words : MOST_SUMMED_WORDS);
        uint64_t sums = 0;
        for (; i < stop; i += 8)
            sums += truths(mask + i);
        count += (int64_t)((sums * EACH_BYTE) >> 56);
    }
    for (; i < row.extent; i++)
        count += mask[i * row.strides[0]] != 0;
    return count;
}

static int64_t count_axes(const char *mask, const FrAxis *axes, int64_t naxes)
{
    if (naxes == 1)
        return count_row(mask, *axes);
    int64_t count = 0;
    for (int64_t i = 0; i < axes->extent; i++)
        count += count_axes(mask + i * axes->strides[0], axes + 1, naxes - 1);
    return count;
}

/* Gives at least one axis. */
static int64_t read_joined(FrAxis *axes, const int64_t *layout, int64_t ndim, int narrays)
{
    bool has_items = fr_read_axes(axes, layout, ndim, narrays);
    int64_t count = has_items ? fr_join_axes(axes, ndim) : 0;
    if (count == 0)
        axes[count++] = (FrAxis){.extent = has_items};
    return count;
}

/* Gives how many it found. The first axis is numbered from `first`. */
static int64_t find_in_axes(const char *mask, const FrAxis *axes, int64_t naxes, int64_t *rows,
                            int64_t row_length, int64_t first)
{
    FrAxis axis = *axes;
    int64_t found = 0;
    if (naxes == 1) {
        for (int64_t start = 0; start < axis.extent; start += WORD)
            for (uint64_t bits = bits_of(mask, axis, start); bits; bits &= bits - 1)
                rows[found++] = first + start + __builtin_ctzll(bits);
        return found;
    }
    for (int64_t i = 0; i < axis.extent; i++) {
        int64_t stop = found + find_in_axes(mask + i * axis.strides[0], axes + 1, naxes - 1,
                                            rows + row_length + found, row_length, 0);
        while (found < stop)
            rows[found++] = first + i;
    }
    return found;
}

typedef struct {
    char *next;
    int64_t stride, item_size;
    bool is_store;
} Packed;

/* Gives the next packed item. */
__attribute__((always_inline)) static inline char *
move_row(const char *mask, char *array, FrAxis row, Packed packed, bool is_store, size_t size)
{
    bool is_dense = row.strides[1] == (int64_t)size && packed.stride == (int64_t)size;
    for (int64_t start = 0; start < row.extent; start += WORD, array += WORD * row.strides[1]) {
        uint64_t bits = bits_of(mask, row, start);
        if (bits == UINT64_MAX && is_dense) {
            memmove(is_store ? array : packed.next, is_store ? packed.next : array, WORD * size);
            packed.next += WORD * size;
            continue;
        }
        for (; bits; bits &= bits - 1, packed.next += packed.stride) {
            char *item = array + __builtin_ctzll(bits) * row.strides[1];
            memcpy(is_store ? item : packed.next, is_store ? packed.next : item, size);
        }
    }
    return packed.next;
}

static void move_axes(const char *mask, char *array, const FrAxis *axes, int64_t naxes,
                      Packed *packed)
{
    int64_t size = packed->item_size;
    if (naxes > 1)
        for (int64_t i = 0; i < axes->extent; i++)
            move_axes(mask + i * axes->strides[0], array + i * axes->strides[1], axes + 1,
                      naxes - 1, packed);
    else if (packed->is_store)
        packed->next = FR_WITH_ITEM_SIZE(size, move_row, mask, array, *axes, *packed, true);
    else
        packed->next = FR_WITH_ITEM_SIZE(size, move_row, mask, array, *axes, *packed, false);
}

/* Threads take parts of the first axis. */
typedef struct {
    const char *mask;
    char *array;
    FrAxis axes[FR_MOST_AXES];
    int64_t naxes, nchunks;
    int64_t before[MOST_CHUNKS + 1]; /* by chunk: the true items in earlier ones */
    Packed packed;
    int64_t *rows, row_length;
} Job;

typedef struct {
    int64_t start;
    const char *mask;
    FrAxis axes[FR_MOST_AXES];
} Part;

static Job *find_part(const FrSlot *captures, int64_t chunk, Part *part)
{
    Job *job = captures->pointer;
    int64_t share = job->axes->extent / job->nchunks, rest = job->axes->extent % job->nchunks;
    memcpy(part->axes, job->axes, (size_t)job->naxes * sizeof *job->axes);
    part->axes->extent = share + (chunk < rest);
    part->start = chunk * share + (chunk < rest ? chunk : rest);
    part->mask = job->mask + part->start * job->axes->strides[0];
    return job;
}

static FrFault *count_part(const FrSlot *captures, int64_t chunk)
{
    Part part;
    Job *job = find_part(captures, chunk, &part);
    job->before[chunk + 1] = count_axes(part.mask, part.axes, job->naxes);
    return NULL;
}

static FrFault *find_in_part(const FrSlot *captures, int64_t chunk)
{
    Part part;
    const Job *job = find_part(captures, chunk, &part);
    int64_t *rows = job->rows + job->before[chunk];
    find_in_axes(part.mask, part.axes, job->naxes, rows, job->row_length, part.start);
    return NULL;
}

static FrFault *move_part(const FrSlot *captures, int64_t chunk)
{
    Part part;
    const Job *job = find_part(captures, chunk, &part);
    Packed packed = job->packed;
    packed.next += job->before[chunk] * packed.stride;
    move_axes(part.mask, job->array + part.start * job->axes->strides[1], part.axes, job->naxes,
              &packed);
    return NULL;
}

static void cut(Job *job, const char *mask, int64_t is_threaded, int64_t grain)
{
    int64_t size = 1, rows = job->axes->extent;
    for (int64_t i = 0; i < job->naxes; i++)
        size *= job->axes[i].extent;
    job->mask = mask;
    job->before[0] = 0;
    job->nchunks = is_threaded ? fr_rt_chunks(size, grain, CHUNKS_PER_THREAD,
                                              rows < MOST_CHUNKS ? rows : MOST_CHUNKS)
                               : 1;
}

static void run(Job *job, FrTask *task)
{
    FrSlot captures = {.pointer = job};
    if (job->nchunks == 1)
        task(&captures, 0);
    else
        fr_rt_parallel(task, &captures, job->nchunks);
}

static void count_parts(Job *job)
{
    run(job, count_part);
    for (int64_t chunk = 0; chunk < job->nchunks; chunk++)
        job->before[chunk + 1] += job->before[chunk];
}

static void place_parts(Job *job, const char *mask, int64_t is_threaded, FrTask *task)
{
    cut(job, mask, is_threaded, LEAST_MOVED);
    if (job->nchunks > 1)
        count_parts(job);
    run(job, task);
}

int64_t fr_rt_count_true(const char *mask, const int64_t *layout, int64_t ndim, int64_t is_threaded)
{
    Job job;
    job.naxes = read_joined(job.axes, layout, ndim, 1);
    cut(&job, mask, is_threaded, LEAST_COUNTED);
    count_parts(&job);
    return job.before[job.nchunks];
}

void fr_rt_find_true(const char *mask, const int64_t *layout, int64_t ndim, int64_t *rows,
                     int64_t count, int64_t is_threaded)
{
    Job job;
    job.naxes = ndim;
    job.rows = rows;
    job.row_length = count;
    if (ndim > 0 && fr_read_axes(job.axes, layout, ndim, 1))
        place_parts(&job, mask, is_threaded, find_in_part);
}

void fr_rt_move_selected(const char *mask, char *array, const int64_t *layout, int64_t ndim,
                         int64_t item_size, char *packed, int64_t packed_stride, int64_t is_store,
                         int64_t is_threaded)
{
    Job job;
    job.naxes = read_joined(job.axes, layout, ndim, 2);
    job.array = array;
    job.packed = (Packed){packed, packed_stride, item_size, is_store != 0};
    place_parts(&job, mask, is_threaded, move_part);
}
