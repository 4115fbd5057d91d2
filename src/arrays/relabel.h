#pragma once

#include "ir/ir.h"

/* Where a temporary is read only through one view that transposes it or changes its axes of 1, has
 * its FILL write that view, so that the two can fuse. Says whether anything changed. */
bool fr_relabel_temporaries(FrFunc *fn, FrArena *scratch);
