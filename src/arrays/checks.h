/* Running the checks of a stream in a pass of their own, after which it cannot fail. */
#pragma once

#include "opt/streams.h"

bool fr_can_check_first(const FrFunc *fn, const FrInst *fill, const FrStream *stream);
/* Puts a sink that only checks before the FILL, and leaves the FILL none. */
void fr_check_first(FrFunc *fn, FrRef fill, FrArena *scratch);
