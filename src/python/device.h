/* The devices of runtime/device.h, and their programs, as Python's objects. */
#pragma once

#include "python/core.h"

bool fr_add_devices(PyObject *module);
