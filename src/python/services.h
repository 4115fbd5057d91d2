/* What running code needs from Python and NumPy: printing, sorting and raising. */
#pragma once

#include "python/core.h"

#include "runtime/runtime.h"

/* Makes printing, the library routines and random numbers callable from compiled code. */
bool fr_define_services(void);

/* Sets the fault's exception, discards the fault and gives NULL. */
PyObject *fr_raise_fault(FrFault *fault);
