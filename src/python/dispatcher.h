/* The call path: from Python's arguments to the specialisation that takes their types. */
#pragma once

#include "python/core.h"

extern PyTypeObject fr_dispatcher_class;

/* NULL, with no exception, unless the value is a dispatcher. */
const FrType *fr_type_of_dispatcher(PyObject *value);
