/* Typed SSA to array IR. */
#pragma once

#include "lower/lowering.h"

/* Adds an FrEntry for `typed` as the unit's first function, then each function that it calls and
 * that has no code yet. `callees` gets all that are called. Gives an error or NULL. */
FrDiag *fr_lower_unit(FrUnit *unit, FrTyped *typed, FrInferrer inferrer, FrCallees *callees);

/* Adds the program of one thread to the kernel's unit, then each recursive function that it calls.
 * Gives an error or NULL. */
FrDiag *fr_lower_kernel(FrKernel *kernel, FrTyped *typed, FrInferrer inferrer);
