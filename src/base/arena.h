/* Region allocation. Everything a compilation makes is freed together. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct FrChunk FrChunk;

/* A zeroed struct is an empty arena. */
typedef struct {
    FrChunk *chunks;
    char *next, *end;
    size_t size; /* of all its chunks */
} FrArena;

/* Runs work(context); false means that an arena ran out of memory, which unwinds to the innermost
 * guard. Every entry from Python sets one, so the jump never crosses Python's or LLVM's frames. */
bool fr_guarded(void (*work)(void *), void *context);

/* Zeroed and never NULL. Call under fr_guarded. */
void *fr_alloc(FrArena *arena, size_t size) __attribute__((returns_nonnull));
void *fr_copy(FrArena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *fr_strdup(FrArena *arena, const char *text);
char *fr_format(FrArena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *fr_vformat(FrArena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
void fr_arena_free(FrArena *arena);

#define FR_NEW(arena, T, count) ((T *)fr_alloc(arena, sizeof(T) * (size_t)(count)))
#define FR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
