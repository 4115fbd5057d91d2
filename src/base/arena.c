#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hold.h"

#ifdef FERRULE_SANITIZE
/* Each object has a chunk of its exact size, so that an overrun shows and any of them can fail. */
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 0, ALIGNMENT = 1 };
#else
enum { FIRST_CHUNK = 2048, LARGEST_CHUNK = 64 * 1024, ALIGNMENT = 8 };
#endif

struct FrChunk {
    FrChunk *previous;
    size_t size;
    alignas(max_align_t) char data[];
};

typedef struct {
    jmp_buf escape;
    FrHold *outer_holds;
} Guard;

static _Thread_local Guard *innermost_guard;
static _Thread_local FrHold *innermost_hold;

bool fr_guarded(void (*work)(void *), void *context)
{
    Guard guard = {.outer_holds = innermost_hold};
    Guard *outer = innermost_guard;
    if (setjmp(guard.escape)) {
        innermost_guard = outer;
        return false;
    }
    innermost_guard = &guard;
    work(context);
    innermost_guard = outer;
    return true;
}

void fr_begin_hold(FrHold *hold)
{
    hold->outer = innermost_hold;
    innermost_hold = hold;
}

void fr_end_hold(FrHold *hold)
{
    innermost_hold = hold->outer;
    hold->release(hold->resource);
}

void fr_release_arena(void *arena)
{
    fr_arena_free(arena);
}

void fr_run_out(void)
{
    while (innermost_hold != innermost_guard->outer_holds)
        fr_end_hold(innermost_hold);
    longjmp(innermost_guard->escape, 1);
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
        fr_run_out();
    chunk->previous = arena->chunks;
    chunk->size = size;
    *arena = (FrArena){chunk, chunk->data, chunk->data + size, arena->size + size};
}

void *fr_alloc(FrArena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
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
