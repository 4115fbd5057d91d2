/* An FrType as a Python object, which keeps alive the type and the objects that it names. */
#pragma once

#include "python/core.h"

extern PyTypeObject fr_native_type_class;
extern PyMethodDef fr_native_type_functions[];

PyObject *fr_wrap_type(const FrType *type); /* None for NULL */
PyObject *fr_wrap_types(const FrType *const *types, uint32_t count);
const FrType *fr_unwrap_type(PyObject *object);
/* Every item of a tuple. Call under fr_guarded. */
const FrType **fr_unwrap_types(FrArena *arena, PyObject *tuple);
PyObject *fr_wrap_names(const char *const *names, uint32_t count);
