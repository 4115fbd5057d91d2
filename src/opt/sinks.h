/* The expansion of each sink, at the builder's place. */
#pragma once

#include "ir/builder.h"
#include "opt/alias.h"

void fr_expand_fill(FrBuilder *b, FrRef fill, const FrAliases *aliases, FrArena *scratch);

/* Gives the parts of the result. */
const FrRef *fr_expand_reduce(FrBuilder *b, FrRef reduce, FrArena *scratch);

void fr_expand_fold(FrBuilder *b, FrRef fold, FrArena *scratch);
void fr_expand_scan(FrBuilder *b, FrRef scan, FrArena *scratch);
