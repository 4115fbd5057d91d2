/* Sets of types. */
#include "types/lifetime.h"

static _Thread_local FrCollecting *innermost;

void fr_add_type(FrTypeSet *set, const FrType *type)
{
    if (!type || !type->is_counted)
        return;
    FrMapValue *is_held =
        fr_map_slot(&set->arena, &set->is_held, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t));
    if (is_held->number)
        return;
    FR_PUSH(&set->arena, set->all, type);
    is_held->number = true;
    fr_retain_type(type);
}

void fr_add_types(FrTypeSet *set, const FrTypeSet *others)
{
    FR_EACH (type, others->all)
        fr_add_type(set, *type);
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
    FR_EACH (type, set->all)
        fr_release_type(*type);
    fr_arena_free(&set->arena);
    *set = (FrTypeSet){0};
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
    if (ended->own.arena.chunks)
        fr_free_type_set(&ended->own);
}
