/* Which values hold a reference, and where each is still needed. */
#pragma once

#include "ir/cfg.h"

typedef struct {
    /* By ref: the owned value that a use of it keeps alive, or 0. That is the value itself, or for
     * an owner borrowed from a container, the container. */
    FrRef *keeper;
    FrRefs owned;    /* dominators first */
    uint32_t *index; /* by ref, in `owned` */
    uint32_t nwords;
    uint64_t *live_in, *live_out; /* a set for each block; a block's phis are not live into it */
} FrOwnership;

FrOwnership fr_analyse_ownership(const FrFunc *fn, const FrCfg *cfg, FrArena *scratch);

/* An item of a container needs no reference of its own while nothing can take it out. */
void fr_borrow_items(FrFunc *fn, const FrCfg *cfg, FrArena *scratch);

bool fr_is_live_in(const FrOwnership *o, FrBlockId block, FrRef owned);
bool fr_is_live_out(const FrOwnership *o, FrBlockId block, FrRef owned);
FrRefs fr_live_in(const FrOwnership *o, FrBlockId block, FrArena *scratch);
