/* The classes of faults, for code that may not hold the GIL. */
#pragma once

#include "python/core.h"

#include "runtime/runtime.h"

/* Notes the built-in classes, before any code runs. */
void fr_find_builtin_exceptions(void);

/* Is the fault an instance of the class that `site` names? NULL is not. */
int64_t fr_host_matches(const FrFault *fault, const FrFault *site);

/* Takes the fault that ends a generator. A StopIteration becomes a RuntimeError, as in Python. */
FrFault *fr_host_leave_generator(FrFault *fault);
