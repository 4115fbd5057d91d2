#pragma once

#include "codegen/emit.h"

/* After the optimiser, and before the back end. */
void fr_hide_plain_counters(FrModule *module);
