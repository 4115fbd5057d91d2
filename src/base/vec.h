/* Growable arrays and text in an arena. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"

#define FR_VEC(T) \
    struct { \
        T *at; \
        uint32_t n, capacity; \
    }

/* Old storage stays readable, so the pushed value may come from the vector itself. It must not
 * push to that vector. */
#define FR_PUSH(arena, vec, ...) \
    ((vec).at = fr_vec_room(arena, (vec).at, (vec).n, &(vec).capacity, sizeof *(vec).at), \
     (vec).at[(vec).n] = (__VA_ARGS__), (void)(vec).n++)

/* Runs with `item` pointing at each element. */
#define FR_EACH(item, vec) \
    for (__typeof__(*(vec).at) *item = (vec).at; (vec).n && item < (vec).at + (vec).n; item++)

void *fr_vec_grow(FrArena *arena, const void *items, uint32_t *capacity, size_t item_size);

static inline void *fr_vec_room(FrArena *arena, void *items, uint32_t count, uint32_t *capacity,
                                size_t item_size)
{
    return count < *capacity ? items : fr_vec_grow(arena, items, capacity, item_size);
}

/* `at` is NUL-terminated after any append. */
typedef FR_VEC(char) FrText;

void fr_append(FrArena *arena, FrText *text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
