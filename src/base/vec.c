#include "base/vec.h"

#include <stdio.h>
#include <string.h>

void *fr_vec_grow(FrArena *arena, const void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t larger = *capacity ? *capacity * 2 : 4;
    void *moved = fr_alloc(arena, larger * item_size);
    if (*capacity)
        memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}

void fr_append(FrArena *arena, FrText *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    uint32_t length = (uint32_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    while (text->n + length >= text->capacity)
        text->at = fr_vec_grow(arena, text->at, &text->capacity, 1);
    va_start(args, format);
    vsnprintf(text->at + text->n, length + 1, format, args);
    va_end(args);
    text->n += length;
}
