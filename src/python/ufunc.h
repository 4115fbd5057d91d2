/* NumPy ufuncs whose choice of types, and whose loops, come from a Python object: their host.
 * ferrule.ufuncs._host has the methods that are called on it. */
#pragma once

#include "python/core.h"

extern PyMethodDef fr_ufunc_functions[];
