/* What running code needs from Python and NumPy: printing, sorting and raising. */
#pragma once

#include "python/core.h"

#include "runtime/runtime.h"

/* Makes fr_host_print, fr_host_sort and fr_host_argsort callable from compiled code. */
bool fr_define_services(void);

/* Sets the fault's exception, discards the fault and gives NULL. */
PyObject *fr_raise_fault(FrFault *fault);
