#pragma once

#include "ir/cfg.h"

/* Runs a copy of the loop's first iteration before it. Blocks and values keep their numbers. */
void fr_peel_loop(FrFunc *fn, const FrCfg *cfg, FrBlockId header, FrArena *scratch);
