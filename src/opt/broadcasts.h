/* Recognises shape arithmetic that repeats what is known, as in a * b + a. Lowering gives two
 * extents the joint extent `x == 1 ? y : x`, and checks `y == 1 | y == joint`. */
#pragma once

#include "ir/cfg.h"

typedef struct {
    FrFunc *fn;
    const FrCfg *cfg;
    const FrInst **check; /* by joint extent: the CHECK that its operands broadcast */
} FrBroadcasts;

/* `condition` is all or part of what `check` requires. Blocks must come in dominator order. */
void fr_note_broadcast(FrBroadcasts *known, FrRef condition, const FrInst *check);

/* An existing value that equals `inst`, or 0. */
FrRef fr_fold_broadcast(const FrBroadcasts *known, const FrInst *inst);
