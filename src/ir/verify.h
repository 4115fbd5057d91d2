/* Checks the invariants that passes rely on. */
#pragma once

#include "ir/ir.h"

/* NULL if the function is well formed; otherwise one sentence. */
const char *fr_verify(const FrFunc *fn, FrArena *scratch);
/* The same, without the rules of ir/levels.h. */
const char *fr_verify_ssa(const FrFunc *fn, FrArena *scratch);
