/* What running code needs from Python and NumPy: printing, sorting and raising. */
#pragma once

#include "python/core.h"

#include "runtime/runtime.h"

/* Makes printing, the library routines and random numbers callable from compiled code. */
bool fr_define_services(void);

/* A new instance, or NULL if making it raised. */
PyObject *fr_exception_of(const FrFault *fault);
/* Sets the fault's exception, discards the fault and gives NULL. */
PyObject *fr_raise_fault(FrFault *fault);
