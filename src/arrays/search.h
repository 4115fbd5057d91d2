/* The first least or greatest item of a row, which a routine finds with vectors. */
#pragma once

#include "arrays/nest.h"

/* Whether the sink is such a search, and may call the routine. */
bool fr_is_search(const FrNest *n);
/* An FrRow for it. */
void fr_search_row(FrNest *n, FrRef start, FrRef stop, FrRef *state);
