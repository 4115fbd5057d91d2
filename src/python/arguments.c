#include "python/arguments.h"

typedef struct {
    PyObject *function, *name;
    FrParameters parameters;
    PyObject *values; /* a tuple, with NULL where a parameter has no value yet */
} Binder;

PyObject *fr_parameter_name(PyObject *function, Py_ssize_t index)
{
    const PyCodeObject *code = (PyCodeObject *)PyFunction_GET_CODE(function);
    return PyTuple_GET_ITEM(code->co_localsplusnames, index);
}

static bool bind_positional(Binder *b, PyObject *const *args, Py_ssize_t count)
{
    Py_ssize_t taken = Py_MIN(count, b->parameters.npositional);
    for (Py_ssize_t i = 0; i < taken; i++)
        PyTuple_SET_ITEM(b->values, i, Py_NewRef(args[i]));
    if (b->parameters.count == b->parameters.nnamed)
        return taken == count ||
               PyErr_Format(PyExc_TypeError,
                            "%U() takes at most %zd positional argument%s but was given %zd",
                            b->name, taken, taken == 1 ? "" : "s", count);

    PyObject *rest = PyTuple_New(count - taken);
    for (Py_ssize_t i = taken; rest && i < count; i++)
        PyTuple_SET_ITEM(rest, i - taken, Py_NewRef(args[i]));
    PyTuple_SET_ITEM(b->values, b->parameters.nnamed, rest);
    return rest;
}

static Py_ssize_t find_parameter(const Binder *b, PyObject *keyword)
{
    Py_ssize_t first = ((PyCodeObject *)PyFunction_GET_CODE(b->function))->co_posonlyargcount;
    for (Py_ssize_t i = first; i < b->parameters.nnamed; i++)
        if (fr_parameter_name(b->function, i) == keyword)
            return i;
    for (Py_ssize_t i = first; i < b->parameters.nnamed; i++)
        if (PyUnicode_Compare(fr_parameter_name(b->function, i), keyword) == 0)
            return i;
    return -1;
}

static bool bind_keywords(Binder *b, PyObject *const *args, PyObject *keywords)
{
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
        Py_ssize_t index = find_parameter(b, keyword);
        if (index < 0)
            return PyErr_Format(PyExc_TypeError, "%U() got an unexpected keyword argument %R",
                                b->name, keyword);
        if (PyTuple_GET_ITEM(b->values, index))
            return PyErr_Format(PyExc_TypeError, "%U() got multiple values for argument %R",
                                b->name, keyword);
        PyTuple_SET_ITEM(b->values, index, Py_NewRef(args[i]));
    }
    return true;
}

static PyObject *default_of(const Binder *b, Py_ssize_t index)
{
    if (index >= b->parameters.npositional) {
        PyObject *defaults = PyFunction_GET_KW_DEFAULTS(b->function);
        return defaults ? PyDict_GetItem(defaults, fr_parameter_name(b->function, index)) : NULL;
    }
    PyObject *defaults = PyFunction_GET_DEFAULTS(b->function);
    Py_ssize_t at = index - b->parameters.npositional + (defaults ? PyTuple_GET_SIZE(defaults) : 0);
    return at >= 0 ? PyTuple_GET_ITEM(defaults, at) : NULL;
}

static bool bind_defaults(Binder *b)
{
    for (Py_ssize_t i = 0; i < b->parameters.nnamed; i++) {
        if (PyTuple_GET_ITEM(b->values, i))
            continue;
        PyObject *value = default_of(b, i);
        if (!value)
            return PyErr_Format(PyExc_TypeError, "%U() missing required argument %R", b->name,
                                fr_parameter_name(b->function, i));
        PyTuple_SET_ITEM(b->values, i, Py_NewRef(value));
    }
    return true;
}

PyObject *fr_bind_arguments(PyObject *function, PyObject *name, PyObject *const *args,
                            Py_ssize_t npositional, PyObject *keywords)
{
    if (((PyCodeObject *)PyFunction_GET_CODE(function))->co_flags & CO_VARKEYWORDS)
        return FR_ASK_HOST("refuse_keyword_collector", "(O)", function);
    Binder b = {.function = function, .name = name, .parameters = fr_parameters(function)};
    b.values = PyTuple_New(b.parameters.count);
    if (b.values && !(bind_positional(&b, args, npositional) &&
                      bind_keywords(&b, args + npositional, keywords) && bind_defaults(&b)))
        Py_CLEAR(b.values);
    return b.values;
}
