/* The items that a mask selects. */
#pragma once

#include "ir/builder.h"

/* Whether a sink that reads the compacted `view` can skip the other items instead. */
bool fr_can_skip_items(const FrFunc *fn, const FrInst *sink, FrRef view, FrArena *scratch);
/* Has it do so, over the space of this SELECTED. The caller replaces the view by the values. */
void fr_skip_items(FrFunc *fn, FrRef ref, const FrInst *selected, FrArena *scratch);
