#include "routines/text_order.h"

#include <stdlib.h>
#include <string.h>

/* The padding sorts before any character, so it needs no removing. Items may be unaligned. */
static int compare(const void *a, const void *b, void *context)
{
    const FrTextItem *item = context;
    if (!item->is_unicode)
        return memcmp(a, b, (size_t)item->size);
    uint32_t x = 0, y = 0;
    for (int64_t at = 0; at < item->size && x == y; at += (int64_t)sizeof x) {
        memcpy(&x, (const char *)a + at, sizeof x);
        memcpy(&y, (const char *)b + at, sizeof y);
    }
    return (x > y) - (x < y);
}

void fr_sort_text(FrTextItem item, char *items, int64_t count)
{
    qsort_r(items, (size_t)count, (size_t)item.size, compare, &item);
}

static void merge_sort(FrTextItem *item, const char *items, int64_t *order, int64_t count,
                       int64_t *left)
{
    if (count < 2)
        return;
    int64_t half = count / 2;
    merge_sort(item, items, order, half, left);
    merge_sort(item, items, order + half, count - half, left);
    memcpy(left, order, (size_t)half * sizeof *order);
    for (int64_t i = 0, j = half, to = 0; i < half; to++) {
        bool takes_right = j < count && compare(items + order[j] * item->size,
                                                items + left[i] * item->size, item) < 0;
        order[to] = takes_right ? order[j++] : left[i++];
    }
}

bool fr_argsort_text(FrTextItem item, const char *items, int64_t *order, int64_t count)
{
    int64_t *left = malloc((size_t)(count / 2 + 1) * sizeof *order);
    if (!left)
        return false;
    merge_sort(&item, items, order, count, left);
    free(left);
    return true;
}
