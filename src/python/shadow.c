#include "python/shadow.h"

static PyObject *describe(PyObject *self)
{
    PyArrayObject *array = (PyArrayObject *)self;
    return PyUnicode_FromFormat("<%zd items of %S on a device>", PyArray_SIZE(array),
                                PyArray_DESCR(array));
}

PyTypeObject fr_shadow_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Shadow",
    .tp_repr = describe,
    .tp_str = describe,
};

bool fr_add_shadow_class(PyObject *module)
{
    fr_shadow_class.tp_base = &PyArray_Type;
    return PyModule_AddType(module, &fr_shadow_class) == 0;
}
