#include "python/matching.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 128 };

/* By name. They are static in the interpreter, and never freed. */
static PyTypeObject *classes[MOST_CLASSES];
static size_t nclasses;

static int compare_name(const void *name, const void *class)
{
    return strcmp(name, (*(PyTypeObject *const *)class)->tp_name);
}

static int compare_classes(const void *first, const void *second)
{
    return compare_name((*(PyTypeObject *const *)first)->tp_name, second);
}

void fr_find_builtin_exceptions(void)
{
    PyObject *builtins = PyEval_GetBuiltins(), *value;
    nclasses = 0;
    for (Py_ssize_t at = 0; nclasses < MOST_CLASSES && PyDict_Next(builtins, &at, NULL, &value);)
        if (PyExceptionClass_Check(value) &&
            !PyType_HasFeature((PyTypeObject *)value, Py_TPFLAGS_HEAPTYPE))
            classes[nclasses++] = (PyTypeObject *)value;
    qsort((void *)classes, nclasses, sizeof(PyTypeObject *), compare_classes);
}

static PyTypeObject *class_of(const FrFault *fault)
{
    if (fault->holds_exception)
        return Py_TYPE((PyObject *)((FrOwner *)fault->values->records[0].pointer)->base);
    if (fault->exception_class)
        return fault->exception_class;
    PyTypeObject **found = (PyTypeObject **)bsearch(fault->builtin, (void *)classes, nclasses,
                                                    sizeof(PyTypeObject *), compare_name);
    return found ? *found : (PyTypeObject *)PyExc_Exception;
}

/* PyType_IsSubtype only reads the class's bases. */
int64_t fr_host_matches(const FrFault *fault, const FrFault *site)
{
    return fault && PyType_IsSubtype(class_of(fault), class_of(site));
}
