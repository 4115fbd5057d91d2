/* What the files of the extension share. Unless a comment says otherwise, NULL or false means that
 * a Python exception is set. */
#pragma once

#include "routines/numpy_api.h"

#include "types/type.h"

/* The module ferrule._host, which holds the decisions that are simpler in Python. Borrowed. */
PyObject *fr_host_module(void);
#define FR_ASK_HOST(name, ...) PyObject_CallMethod(fr_host_module(), name, __VA_ARGS__)

/* fr_guarded, for work that reports failure by setting a Python exception. */
bool fr_run_guarded(void (*work)(void *), void *context);
/* The same, for work that may need a large stack. */
bool fr_run_with_room(void (*work)(void *), void *context);

/* Clears the current exception and gives it, with its traceback. */
PyObject *fr_take_exception(void);
/* Steals the reference. */
void fr_restore_exception(PyObject *exception);

/* A method table's entry, whatever the function's calling convention. */
#define FR_PY_METHOD(name, function, flags) \
    {name, (PyCFunction)(void (*)(void))function, flags, NULL}
