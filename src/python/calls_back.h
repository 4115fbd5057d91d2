/* Calls from compiled code into Python. Each takes the GIL. */
#pragma once

#include "python/core.h"

#include "runtime/runtime.h"

extern const FrSymbol fr_call_back_symbols[];

/* Clears the current exception, and gives a fault that raises that very object. */
FrFault *fr_fault_of_exception(void);
