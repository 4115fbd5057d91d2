/* A NumPy array whose data is on a device. It is typed and unboxed as any array is, and printing it
 * reads no item, so a traceback or a debugger that shows variables is safe. */
#pragma once

#include "python/core.h"

extern PyTypeObject fr_shadow_class;

bool fr_add_shadow_class(PyObject *module);

static inline bool fr_is_plain_array(PyObject *value)
{
    return PyArray_CheckExact(value) || Py_IS_TYPE(value, &fr_shadow_class);
}
