/* Sets of types. */
#include "types/lifetime.h"

#include "base/map.h"
#include "base/vec.h"

typedef struct FrMoreTypes {
    FrArena arena; /* which holds this too */
    FrMap is_held;
    FR_VEC(const FrType *) all;
} More;

static _Thread_local FrCollecting *innermost;

/* False if it is there already. */
static bool add_to_more(FrTypeSet *set, const FrType *type)
{
    if (!set->more) {
        FrArena arena = {0};
        set->more = FR_NEW(&arena, More, 1);
        set->more->arena = arena;
    }
    More *more = set->more;
    uintptr_t key = (uintptr_t)type;
    FrMapValue *is_held = fr_map_slot(&more->arena, &more->is_held, &key, sizeof key);
    if (is_held->number)
        return false;
    FR_PUSH(&more->arena, more->all, type);
    is_held->number = true;
    return true;
}

void fr_add_type(FrTypeSet *set, const FrType *type)
{
    if (!type || !type->is_counted)
        return;
    size_t at = 0;
    for (; at < FR_COUNT(set->first) && set->first[at]; at++)
        if (set->first[at] == type)
            return;
    if (at < FR_COUNT(set->first))
        set->first[at] = type;
    else if (!add_to_more(set, type))
        return;
    fr_retain_type(type);
}

void fr_add_types(FrTypeSet *set, const FrTypeSet *others)
{
    for (size_t i = 0; i < FR_COUNT(others->first); i++)
        fr_add_type(set, others->first[i]);
    for (uint32_t i = 0; others->more && i < others->more->all.n; i++)
        fr_add_type(set, others->more->all.at[i]);
}

static void release(void *type)
{
    fr_release_type(type);
}

const FrType *fr_hand_over_type(const FrType *type)
{
    if (!type || !type->is_counted || !innermost)
        return type;
    FR_HOLD(release, (void *)type);
    fr_add_type(innermost->set ? innermost->set : &innermost->own, type);
    return type;
}

void fr_free_type_set(FrTypeSet *set)
{
    for (size_t i = 0; i < FR_COUNT(set->first) && set->first[i]; i++)
        fr_release_type(set->first[i]);
    if (set->more) {
        FR_EACH (type, set->more->all)
            fr_release_type(*type);
        FrArena arena = set->more->arena;
        fr_arena_free(&arena);
    }
}

void fr_begin_collecting(FrCollecting *collecting)
{
    collecting->outer = innermost;
    innermost = collecting;
}

void fr_end_collecting(void *collecting)
{
    FrCollecting *ended = collecting;
    innermost = ended->outer;
    fr_free_type_set(&ended->own);
}
