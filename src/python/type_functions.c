/* The functions with which Python makes types, and asks about them. */
#include "python/native_type.h"
#include "python/values.h"
#include "types/lifetime.h"
#include "types/signature.h"
#include "types/tables.h"
#include "types/unify.h"
#include "types/weak.h"

typedef struct Construction Construction;
struct Construction {
    PyObject *(*build)(Construction *);
    PyObject *args, *result;
    FrArena scratch;
};

static void run_construction(void *context)
{
    Construction *c = context;
    c->result = c->build(c);
}

static PyObject *construct(PyObject *(*build)(Construction *), PyObject *args)
{
    FR_LOCAL_TYPES();
    Construction c = {.build = build, .args = args};
    fr_run_guarded(run_construction, &c);
    fr_arena_free(&c.scratch);
    return c.result;
}

static int to_type(PyObject *object, void *type)
{
    return (*(const FrType **)type = fr_unwrap_type(object)) != NULL;
}

static PyObject *build_array_type(Construction *c)
{
    const FrType *item;
    int ndim, layout, is_readonly, is_unaligned;
    if (!PyArg_ParseTuple(c->args, "O&iCpp", to_type, &item, &ndim, &layout, &is_readonly,
                          &is_unaligned))
        return NULL;
    if (!fr_is_item(item))
        return PyErr_Format(PyExc_TypeError, "arrays of %s are not supported", item->name);
    if (ndim < 0 || ndim > FR_MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "an array has from 0 to %d dimensions, not %d",
                            FR_MAX_RANK, ndim);
    if (layout != FR_LAYOUT_C && layout != FR_LAYOUT_F && layout != FR_LAYOUT_ANY)
        return PyErr_Format(PyExc_ValueError, "a layout is 'C', 'F' or 'A', not '%c'", layout);
    return fr_wrap_type(
        fr_array_type(item->plain, (unsigned)ndim, (FrLayout)layout, is_readonly, is_unaligned));
}

static PyObject *build_tuple_type(Construction *c)
{
    PyObject *tuple;
    const FrType *tuple_class = NULL;
    if (!PyArg_ParseTuple(c->args, "O!|O&", &PyTuple_Type, &tuple, to_type, &tuple_class))
        return NULL;
    const FrType **items = fr_unwrap_types(&c->scratch, tuple);
    uint32_t count = (uint32_t)PyTuple_GET_SIZE(tuple);
    if (!items)
        return NULL;
    if (!tuple_class)
        return fr_wrap_type(fr_tuple_type(items, count));
    if (tuple_class->object_kind != FR_OBJECT_TUPLE_CLASS || tuple_class->count != count)
        return PyErr_Format(PyExc_TypeError, "%s is not a namedtuple class with %u fields",
                            tuple_class->name, count);
    return fr_wrap_type(fr_namedtuple_type(tuple_class, items));
}

static PyObject *build_optional_type(Construction *c)
{
    const FrType *item = fr_unwrap_type(c->args);
    return item ? fr_wrap_type(fr_optional_type(item)) : NULL;
}

static PyObject *build_list_type(Construction *c)
{
    const FrType *item = fr_unwrap_type(c->args);
    return item ? fr_wrap_type(fr_list_type(item->plain)) : NULL;
}

static PyObject *build_shared_list_type(Construction *c)
{
    const FrType *item = fr_unwrap_type(c->args);
    return item ? fr_wrap_type(fr_shared_list_type(item)) : NULL;
}

static PyObject *build_table_type(Construction *c)
{
    const FrType *key, *value = NULL;
    if (!PyArg_ParseTuple(c->args, "O&|O&", to_type, &key, to_type, &value))
        return NULL;
    if (fr_unhashable_part(key))
        return PyErr_Format(PyExc_TypeError, "%s cannot be hashed", fr_unhashable_part(key)->name);
    return fr_wrap_type(value ? fr_dict_type(key, value) : fr_table_type(FR_SET, key));
}

static PyObject *build_defined_type(Construction *c)
{
    PyObject *definition;
    const char *name;
    const FrType *fields;
    int decays;
    if (!PyArg_ParseTuple(c->args, "OsO&p", &definition, &name, to_type, &fields, &decays))
        return NULL;
    return fr_wrap_type(fr_defined_type(definition, name, fields, decays));
}

static PyObject *build_type_reference(Construction *c)
{
    PyObject *object;
    const FrType *item;
    if (!PyArg_ParseTuple(c->args, "OO&", &object, to_type, &item))
        return NULL;
    return fr_wrap_type(fr_type_reference(object, item));
}

static PyObject *build_address_type(Construction *c)
{
    const FrType *item = c->args == Py_None ? NULL : fr_unwrap_type(c->args);
    if (item && !fr_is_item(item) && item->kind != FR_ADDRESS)
        return PyErr_Format(PyExc_TypeError, "pointers to %s are not supported", item->name);
    return PyErr_Occurred() ? NULL : fr_wrap_type(fr_address_type(item, false));
}

static PyObject *build_function_type(Construction *c)
{
    const FrType *signature = fr_unwrap_type(c->args);
    if (signature && (signature->kind != FR_TUPLE || signature->count == 0))
        return PyErr_Format(PyExc_TypeError, "expected the tuple of a result and parameters");
    return signature ? fr_wrap_type(fr_function_type(signature)) : NULL;
}

static PyObject *build_dtype_type(Construction *c)
{
    const FrType *item = fr_unwrap_type(c->args);
    return item ? fr_wrap_type(fr_dtype_type(item)) : NULL;
}

static PyObject *build_time_type(Construction *c)
{
    int is_datetime;
    const char *unit;
    if (!PyArg_ParseTuple(c->args, "ps", &is_datetime, &unit))
        return NULL;
    return fr_wrap_type(fr_time_type(is_datetime ? FR_DATETIME : FR_TIMEDELTA, unit));
}

static PyObject *build_record_type(Construction *c)
{
    PyArray_Descr *dtype;
    const char *name;
    unsigned alignment;
    int is_readonly, is_unaligned;
    if (!PyArg_ParseTuple(c->args, "O!sIpp", &PyArrayDescr_Type, &dtype, &name, &alignment,
                          &is_readonly, &is_unaligned))
        return NULL;
    if (PyDataType_ISSTRING(dtype))
        return fr_wrap_type(fr_fixed_text_type(dtype, name, PyDataType_ELSIZE(dtype),
                                               dtype->type_num == NPY_UNICODE));
    const FrType *record = fr_record_type(dtype, name, PyDataType_ELSIZE(dtype), alignment);
    return fr_wrap_type(fr_record_with(record, is_readonly, is_unaligned));
}

static PyObject *build_object_type(Construction *c)
{
    PyObject *object;
    const char *name;
    if (!PyArg_ParseTuple(c->args, "Os", &object, &name))
        return NULL;
    FrObjectKind kind = PyModule_Check(object)           ? FR_OBJECT_MODULE
                        : PyExceptionClass_Check(object) ? FR_OBJECT_EXCEPTION_CLASS
                        : PyType_Check(object)           ? FR_OBJECT_CLASS
                        : PyArray_DescrCheck(object)     ? FR_OBJECT_DTYPE
                                                         : FR_OBJECT_FUNCTION;
    return fr_wrap_type(fr_object_type(kind, object, name));
}

static PyObject *build_typeof(Construction *c)
{
    PyObject *value;
    int is_constant = false, is_weak = false;
    if (!PyArg_ParseTuple(c->args, "O|pp", &value, &is_constant, &is_weak))
        return NULL;
    const FrType *type = is_constant ? fr_typeof_constant(value) : fr_typeof(value);
    if (type && is_weak)
        type = fr_with_weak_numbers(type, value);
    return type ? fr_wrap_type(type) : NULL;
}

static PyObject *build_strong_type(Construction *c)
{
    const FrType *type = fr_unwrap_type(c->args);
    return type ? fr_wrap_type(fr_strong_type(type)) : NULL;
}

static PyObject *build_weak_parameter(Construction *c)
{
    const FrType *type = fr_unwrap_type(c->args);
    return type ? fr_wrap_type(fr_weak_parameter(type)) : NULL;
}

static PyObject *build_conversion(Construction *c)
{
    const FrType *from, *to;
    if (!PyArg_ParseTuple(c->args, "O&O&", to_type, &from, to_type, &to))
        return NULL;
    FrConversion conversion = fr_conversion(from, to);
    return conversion == FR_NO_CONVERSION ? Py_NewRef(Py_None) : PyLong_FromLong(conversion);
}

static PyObject *build_parse_signature(Construction *c)
{
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(c->args, "s#", &text, &size))
        return NULL;
    FrSignature signature;
    FrSignatureError error;
    if (!fr_parse_signature(&c->scratch, text, (size_t)size, &signature, &error))
        return FR_ASK_HOST("refuse_signature", "y#szII", text, size, error.message, error.help,
                           error.start, error.end);
    if (signature.is_lone_type)
        return Py_BuildValue("NO", fr_wrap_type(signature.result), Py_None);
    return Py_BuildValue("NN", fr_wrap_type(signature.result),
                         fr_wrap_types(signature.params, signature.nparams));
}

#define FUNCTIONS(X) \
    X(array_type, METH_VARARGS) \
    X(tuple_type, METH_VARARGS) \
    X(optional_type, METH_O) \
    X(list_type, METH_O) \
    X(shared_list_type, METH_O) \
    X(table_type, METH_VARARGS) \
    X(defined_type, METH_VARARGS) \
    X(type_reference, METH_VARARGS) \
    X(address_type, METH_O) \
    X(function_type, METH_O) \
    X(dtype_type, METH_O) \
    X(time_type, METH_VARARGS) \
    X(record_type, METH_VARARGS) \
    X(object_type, METH_VARARGS) \
    X(strong_type, METH_O) \
    X(weak_parameter, METH_O) \
    X(typeof, METH_VARARGS) \
    X(conversion, METH_VARARGS) \
    X(parse_signature, METH_VARARGS)

#define X(name, flags) \
    static PyObject *guarded_##name(PyObject *Py_UNUSED(module), PyObject *args) \
    { \
        return construct(build_##name, args); \
    }
FUNCTIONS(X)
#undef X

PyMethodDef fr_native_type_functions[] = {
#define X(name, flags) FR_PY_METHOD(#name, guarded_##name, flags),
    FUNCTIONS(X)
#undef X
        {0},
};
