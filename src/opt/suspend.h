/* Makes a generator's function return at each SUSPEND, and go on from there. */
#pragma once

#include "ir/ir.h"

/* A generator whose FrGenerator is a STACK of the function that makes it. */
typedef struct {
    FrFunc *resume;
    FrRef memory;
    FrRef first_store; /* to its frame */
    bool is_inlined;
} FrLocalGenerator;

typedef FR_VEC(FrLocalGenerator *) FrLocalGenerators;

/* Needs reference counts. Completes fn->frame, in which `inner` are saved too. */
void fr_cut_generator(FrFunc *fn, const FrLocalGenerators *inner, FrArena *scratch);
