/* Making generators, and taking their items. */
#pragma once

#include "lower/lowering.h"

/* What calling a generator function does. */
FrValue fr_new_generator(FrLowering *l, FrTyped *typed, const FrValue *args);
/* In its body. */
void fr_yield(FrLowering *l, FrValue item);
FrValue fr_resumed(FrLowering *l);

/* Is it a generator, or an enumerate or zip of one? Then only taking an item shows if there is one.
 */
bool fr_is_lazy(const FrType *iterable);

typedef struct {
    FrRef is_there;
    FrValue item; /* zero if it is not */
} FrPulled;

FrPulled fr_pull(FrLowering *l, FrValue iterable, FrRef position);
FrValue fr_unpack_lazily(FrLowering *l, FrValue iterable, uint32_t count);
