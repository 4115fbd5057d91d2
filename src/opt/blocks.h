/* The half of simplification that changes control flow. */
#pragma once

#include "ir/ir.h"

/* Cuts edges that are never taken, removes unreachable blocks, turns branches that only lead to a
 * failure into checks, and joins straight-line blocks. Says whether anything changed. */
bool fr_tidy_blocks(FrFunc *fn, FrArena *scratch);

/* Is it cheap, and harmless to run where its result is not wanted? */
bool fr_can_speculate(const FrInst *inst);
