/* For what is not in a job's arenas, and must not leak when one of them runs out of memory. */
#pragma once

#include "base/arena.h"

typedef struct FrHold {
    void (*release)(void *);
    void *resource;
    struct FrHold *outer;
} FrHold;

/* Calls release(resource) when the block is left, or before fr_run_out unwinds through it. */
#define FR_HOLD(release, resource) \
    FrHold hold_ __attribute__((cleanup(fr_end_hold))) = {release, resource, NULL}; \
    fr_begin_hold(&hold_)

/* Declares an arena that is freed in the same way. */
#define FR_LOCAL_ARENA(name) \
    FrArena name = {0}; \
    FR_HOLD(fr_release_arena, &(name))

/* Unwinds to the innermost guard, as an arena does when memory runs out. */
_Noreturn void fr_run_out(void);

void fr_begin_hold(FrHold *hold);
void fr_end_hold(FrHold *hold);
void fr_release_arena(void *arena);
