/* Routines on strings, which are dense code points. The prelude calls them by name. */
#pragma once

#include "runtime/runtime.h"

extern const FrSymbol fr_text_symbols[];
