#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK = 2048, LARGEST_CHUNK = 64 * 1024 };

struct FrChunk {
    FrChunk *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

static _Thread_local jmp_buf *innermost_guard;

bool fr_guarded(void (*work)(void *), void *context)
{
    jmp_buf guard;
    jmp_buf *outer = innermost_guard;
    if (setjmp(guard)) {
        innermost_guard = outer;
        return false;
    }
    innermost_guard = &guard;
    work(context);
    innermost_guard = outer;
    return true;
}

static void add_chunk(FrArena *arena, size_t needed)
{
    size_t size = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
    if (size > LARGEST_CHUNK)
        size = LARGEST_CHUNK;
    if (size < needed)
        size = needed;
    FrChunk *chunk = calloc(1, sizeof(FrChunk) + size);
    if (!chunk)
        longjmp(*innermost_guard, 1);
    chunk->previous = arena->chunks;
    chunk->size = size;
    *arena = (FrArena){chunk, chunk->data, chunk->data + size};
}

void *fr_alloc(FrArena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->chunks || (size_t)(arena->end - arena->next) < size)
        add_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    return memory;
}

void *fr_copy(FrArena *arena, const void *data, size_t size)
{
    void *copy = fr_alloc(arena, size);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

char *fr_strdup(FrArena *arena, const char *text)
{
    return fr_copy(arena, text, strlen(text) + 1);
}

char *fr_vformat(FrArena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = fr_alloc(arena, size);
    vsnprintf(text, size, format, args);
    return text;
}

char *fr_format(FrArena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = fr_vformat(arena, format, args);
    va_end(args);
    return text;
}

void fr_arena_free(FrArena *arena)
{
    for (FrChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (FrArena){0};
}
