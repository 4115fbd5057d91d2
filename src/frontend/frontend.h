/* Bytecode to untyped SSA. The only layer that knows Python's versions. */
#pragma once

#include <Python.h>

#include "ir/ir.h"

/* Translates a Python function. Parameters follow co_varnames: positional ones, keyword-only ones,
 * then *args as one tuple. Globals and cells are read now; every object that the IR refers to is
 * appended to the list `keep`. What cannot be compiled becomes a PY_REFUSE, so that it matters only
 * if inference reaches it. `longest_tuple` is that among the arguments. NULL means that a Python
 * exception is set. */
FrFunc *fr_translate(FrArena *arena, PyObject *function, bool is_library, uint32_t longest_tuple,
                     PyObject *keep);

/* For a question whose failure is only a "no". Ctrl-C is not lost, but raised again later. */
static inline void fr_ignore_exception(void)
{
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    PyErr_Clear();
}
