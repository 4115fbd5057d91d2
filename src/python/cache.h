/* The disk cache, as Python sets it up and lists it. */
#pragma once

#include "python/core.h"

bool fr_add_cache_api(PyObject *module);
