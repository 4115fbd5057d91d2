/* Sorts the items of arrays of strings and of bytes. NumPy's loops for them need an array object.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t size;
    bool is_unicode;
} FrTextItem;

void fr_sort_text(FrTextItem item, char *items, int64_t count);
/* Stable. False if memory ran out. */
bool fr_argsort_text(FrTextItem item, const char *items, int64_t *order, int64_t count);
