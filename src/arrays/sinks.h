/* The expansion of each sink, at the builder's place. */
#pragma once

#include "arrays/nest.h"
#include "ir/builder.h"
#include "opt/alias.h"

/* bool: the FILL's sources may overlap its destination. */
FrRef fr_needs_temporary(const FrNest *n, FrRef fill, const FrAliases *aliases);
/* Gives the destination the strides of a dense temporary, if that is needed. */
void fr_redirect_strides(FrNest *n, FrRef needed);

void fr_expand_fill(FrBuilder *b, FrRef fill, const FrAliases *aliases, FrArena *scratch);

/* Gives the parts of the result. */
const FrRef *fr_expand_reduce(FrBuilder *b, FrRef reduce, FrArena *scratch);

void fr_expand_fold(FrBuilder *b, FrRef fold, FrArena *scratch);
void fr_expand_scan(FrBuilder *b, FrRef scan, FrArena *scratch);
