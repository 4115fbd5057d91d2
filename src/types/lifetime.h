/* How long types last.
 *
 * There is no end of constants, functions and classes, so a type that has one in it `is_counted`,
 * and is freed with its last reference. Other types last for ever. A type holds those inside it.
 *
 * A constructor's caller gets no reference. The innermost set that is collecting on its thread gets
 * one, and if there is none the type lasts for ever. So a type may be stored without further care
 * in whatever the set outlives, and leaving a set out costs only memory. */
#pragma once

#include "base/hold.h"
#include "types/type.h"

/* One reference to each of its types. A zeroed struct is empty. */
typedef struct {
    const FrType *first[4]; /* then NULL; typing a call's arguments seldom allocates */
    struct FrMoreTypes *more;
} FrTypeSet;

/* These accept NULL. */
void fr_retain_type(const FrType *type);
void fr_release_type(const FrType *type);

/* These need fr_guarded. The last takes over a reference, and treats it as a constructor would. */
void fr_add_type(FrTypeSet *set, const FrType *type);
void fr_add_types(FrTypeSet *set, const FrTypeSet *others);
const FrType *fr_hand_over_type(const FrType *type);

void fr_free_type_set(FrTypeSet *set);

/* For tests. */
size_t fr_count_types(void);

typedef struct FrCollecting {
    FrTypeSet *set; /* NULL stands for `own` */
    FrTypeSet own;
    struct FrCollecting *outer;
} FrCollecting;

/* `into` collects until the block is left. */
#define FR_COLLECT_TYPES(into) \
    FrCollecting collecting_ = {.set = (into)}; \
    fr_begin_collecting(&collecting_); \
    FR_HOLD(fr_end_collecting, &collecting_)

/* The types that are made from here on last until the block is left. */
#define FR_LOCAL_TYPES() FR_COLLECT_TYPES(NULL)

void fr_begin_collecting(FrCollecting *collecting);
void fr_end_collecting(void *collecting);
