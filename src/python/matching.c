#include "python/matching.h"

#include <string.h>

enum { NPLACES = 256, MOST_CLASSES = NPLACES / 2 };

/* Hashed by name. They are static in the interpreter, and never freed. */
static PyTypeObject *classes[NPLACES];

static PyTypeObject **place_of(const char *name)
{
    size_t at = (size_t)name[0] * 31 + (size_t)name[1] * 7 + strlen(name);
    while (classes[at % NPLACES] && strcmp(classes[at % NPLACES]->tp_name, name) != 0)
        at++;
    return &classes[at % NPLACES];
}

void fr_find_builtin_exceptions(void)
{
    PyObject *builtins = PyEval_GetBuiltins(), *value;
    size_t count = 0;
    for (Py_ssize_t at = 0; count < MOST_CLASSES && PyDict_Next(builtins, &at, NULL, &value);) {
        PyTypeObject *class = (PyTypeObject *)value;
        if (PyExceptionClass_Check(value) && !PyType_HasFeature(class, Py_TPFLAGS_HEAPTYPE)) {
            *place_of(class->tp_name) = class;
            count++;
        }
    }
}

static PyTypeObject *class_of(const FrFault *fault)
{
    PyTypeObject *class =
        fault->exception_class ? fault->exception_class : *place_of(fault->builtin);
    return class ? class : (PyTypeObject *)PyExc_Exception;
}

/* PyType_IsSubtype only reads the class's bases. */
int64_t fr_host_matches(const FrFault *fault, const FrFault *site)
{
    return fault && PyType_IsSubtype(class_of(fault), class_of(site));
}

FrFault *fr_host_leave_generator(FrFault *fault)
{
    if (!fault || !PyType_IsSubtype(class_of(fault), (PyTypeObject *)PyExc_StopIteration))
        return fault;
    FrFault site = {
        .builtin = "RuntimeError", .format = "generator raised StopIteration", .span = fault->span};
    FrFault *error = fr_rt_add_cause(&site, fault);
    fr_rt_discard_fault(fault);
    return error;
}
