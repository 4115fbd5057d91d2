/* Python's rules for matching a call's arguments to a function's parameters. */
#pragma once

#include "python/core.h"

/* In the order of co_varnames: positional, keyword-only, then *args. */
typedef struct {
    Py_ssize_t npositional, nnamed, count;
} FrParameters;

static inline FrParameters fr_parameters(PyObject *function)
{
    const PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    Py_ssize_t nnamed = code->co_argcount + code->co_kwonlyargcount;
    return (FrParameters){code->co_argcount, nnamed, nnamed + !!(code->co_flags & CO_VARARGS)};
}

/* Takes a vectorcall's arguments, and gives a tuple of each parameter's value. Raises TypeError as
 * calling `function` would, under `name`. */
PyObject *fr_bind_arguments(PyObject *function, PyObject *name, PyObject *const *args,
                            Py_ssize_t npositional, PyObject *keywords);

/* Borrowed from the function's code. */
PyObject *fr_parameter_name(PyObject *function, Py_ssize_t index);
