/* Finding the name that a typo was meant to be. */
#pragma once

#include "base/arena.h"

/* Set `typo` and `size`, offer each known name, then read `best`, which is NULL if none is near. */
typedef struct {
    const char *typo;
    size_t size;
    const char *best;
    unsigned cost;
} FrSuggestion;

/* Of names that are equally near, the first wins. */
void fr_consider_name(FrSuggestion *suggestion, const char *name);
