/* Filling memory with copies of one item. */
#include "runtime/items.h"
#include "runtime/runtime.h"

#include <string.h>

enum { VECTOR_BYTES = 32 };

__attribute__((always_inline)) static inline char *repeat(char *to, const char *item, int64_t count,
                                                          size_t size)
{
    char vector[VECTOR_BYTES];
    for (size_t at = 0; at + size <= sizeof vector; at += size)
        memcpy(vector + at, item, size);
    for (size_t at = 0; at < (size_t)count * size; at += sizeof vector)
        memcpy(to + at, vector, sizeof vector);
    return to;
}

void fr_rt_repeat_item(char *to, const char *item, int64_t count, int64_t item_size)
{
    if (count > 0)
        FR_WITH_ITEM_SIZE(item_size, repeat, to, item, count);
}
