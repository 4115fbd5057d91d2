/* Selecting by a mask. Each 64 items become the bits of a word, so that no branch depends on one
 * item, and empty and full stretches cost almost nothing. */
#include "runtime/items.h"

#include <string.h>

enum { WORD = 64, MOST_SUMMED_WORDS = 31 };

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

int64_t fr_rt_count_true(const char *mask, const int64_t *layout, int64_t ndim)
{
    FrAxis axes[FR_MOST_AXES];
    int64_t naxes = read_joined(axes, layout, ndim, 1);
    return count_axes(mask, axes, naxes);
}

/* Gives how many it found. */
static int64_t find_in_axes(const char *mask, const FrAxis *axes, int64_t naxes, int64_t *rows,
                            int64_t row_length)
{
    FrAxis axis = *axes;
    int64_t found = 0;
    if (naxes == 1) {
        for (int64_t start = 0; start < axis.extent; start += WORD)
            for (uint64_t bits = bits_of(mask, axis, start); bits; bits &= bits - 1)
                rows[found++] = start + __builtin_ctzll(bits);
        return found;
    }
    for (int64_t i = 0; i < axis.extent; i++) {
        int64_t stop = found + find_in_axes(mask + i * axis.strides[0], axes + 1, naxes - 1,
                                            rows + row_length + found, row_length);
        while (found < stop)
            rows[found++] = i;
    }
    return found;
}

void fr_rt_find_true(const char *mask, const int64_t *layout, int64_t ndim, int64_t *rows,
                     int64_t count)
{
    FrAxis axes[FR_MOST_AXES];
    if (ndim > 0 && fr_read_axes(axes, layout, ndim, 1))
        find_in_axes(mask, axes, ndim, rows, count);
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

void fr_rt_move_selected(const char *mask, char *array, const int64_t *layout, int64_t ndim,
                         int64_t item_size, char *packed, int64_t packed_stride, int64_t is_store)
{
    FrAxis axes[FR_MOST_AXES];
    int64_t naxes = read_joined(axes, layout, ndim, 2);
    move_axes(mask, array, axes, naxes, &(Packed){packed, packed_stride, item_size, is_store != 0});
}
