/* The type of a Python value. Common values are told apart by their class alone. */
#include "python/dispatcher.h"
#include "python/generator.h"
#include "python/native_type.h"
#include "python/shadow.h"
#include "python/shared_list.h"
#include "python/tables.h"
#include "python/values.h"
#include "types/lifetime.h"
#include "types/unify.h"
#include "types/weak.h"

enum { MAX_NESTING = 32 };

_Static_assert(sizeof(long) == 8, "NumPy's long must be int64");

static const FrType *const *const types_by_number[NPY_CDOUBLE + 1] = {
    [NPY_BOOL] = &fr_bool,      [NPY_BYTE] = &fr_int8,        [NPY_UBYTE] = &fr_uint8,
    [NPY_SHORT] = &fr_int16,    [NPY_USHORT] = &fr_uint16,    [NPY_INT] = &fr_int32,
    [NPY_UINT] = &fr_uint32,    [NPY_LONG] = &fr_int64,       [NPY_ULONG] = &fr_uint64,
    [NPY_LONGLONG] = &fr_int64, [NPY_ULONGLONG] = &fr_uint64, [NPY_FLOAT] = &fr_float32,
    [NPY_DOUBLE] = &fr_float64, [NPY_CFLOAT] = &fr_complex64, [NPY_CDOUBLE] = &fr_complex128,
};

const FrType *fr_type_of_dtype_number(int number)
{
    if (number < 0 || number > NPY_CDOUBLE || !types_by_number[number])
        return NULL;
    return *types_by_number[number];
}

int fr_dtype_number(const FrType *type)
{
    int number = 0;
    while (number < NPY_CDOUBLE && fr_type_of_dtype_number(number) != type->plain)
        number++;
    return number;
}

static const FrType *type_of_dtype(const PyArray_Descr *dtype)
{
    return PyArray_ISNBO(dtype->byteorder) ? fr_type_of_dtype_number(dtype->type_num) : NULL;
}

static const FrType *type_of_scalar_class(const PyTypeObject *scalar_class)
{
    static PyTypeObject *classes[NPY_CDOUBLE + 1];
    if (!classes[NPY_BOOL])
        for (int number = 0; number <= NPY_CDOUBLE; number++)
            classes[number] = (PyTypeObject *)PyArray_TypeObjectFromType(number);
    for (int number = 0; number <= NPY_CDOUBLE; number++)
        if (classes[number] == scalar_class)
            return fr_type_of_dtype_number(number);
    return NULL;
}

static FrLayout layout_of(int flags)
{
    return flags & NPY_ARRAY_C_CONTIGUOUS   ? FR_LAYOUT_C
           : flags & NPY_ARRAY_F_CONTIGUOUS ? FR_LAYOUT_F
                                            : FR_LAYOUT_ANY;
}

/* Where the array's type is remembered; NULL if such arrays are not supported. */
static inline const FrType **array_type_memo(PyArrayObject *array)
{
    static const FrType *memo[FR_MAX_RANK + 1][NPY_CDOUBLE + 1][16];
    const PyArray_Descr *dtype = PyArray_DESCR(array);
    if (!type_of_dtype(dtype) || PyArray_NDIM(array) > FR_MAX_RANK)
        return NULL;
    int variant = PyArray_IS_C_CONTIGUOUS(array) | PyArray_IS_F_CONTIGUOUS(array) << 1 |
                  PyArray_ISWRITEABLE(array) << 2 | PyArray_ISALIGNED(array) << 3;
    return &memo[PyArray_NDIM(array)][dtype->type_num][variant];
}

static const FrType *type_of_int(PyObject *value)
{
    int overflow;
    PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow)
        return fr_int64;
    PyLong_AsUnsignedLongLong(value);
    if (!PyErr_Occurred())
        return fr_uint64;
    PyErr_Clear();
    return NULL;
}

static inline const FrType *common_type_of(PyObject *value)
{
    if (fr_is_plain_array(value)) {
        const FrType **memo = array_type_memo((PyArrayObject *)value);
        return memo ? *memo : NULL;
    }
    if (PyFloat_CheckExact(value))
        return fr_float64;
    return PyLong_CheckExact(value) ? type_of_int(value) : NULL;
}

/* np.random.Generator, once the host has recognised one. Importing it here would be slow. */
static PyTypeObject *rng_class;

/* Interns nothing and sets no exception: NULL means that more work is needed. */
static const FrType *type_at_a_glance(PyObject *value)
{
    PyTypeObject *class = Py_TYPE(value);
    const FrType *common = common_type_of(value);
    if (common)
        return common;
    if (class == &PyBool_Type)
        return fr_bool;
    if (value == Py_None)
        return fr_none;
    if (class == &PyComplex_Type)
        return fr_complex128;
    if (class == &PyUnicode_Type || class == &PyUnicodeArrType_Type)
        return fr_string;
    if (value == Py_Ellipsis)
        return fr_ellipsis;
    if (class == rng_class)
        return fr_rng;
    const FrType *scalar = type_of_scalar_class(class);
    return scalar ? scalar : fr_type_of_dispatcher(value);
}

typedef struct {
    PyObject *value;
    bool is_constant;
    unsigned depth;
    const FrType *result;
} Typer;

static const FrType *type_of(Typer *typer, PyObject *value);

static const FrType *refuse(const char *reason)
{
    Py_XDECREF(FR_ASK_HOST("refuse", "s", reason));
    return NULL;
}

static const FrType *type_from_host(const char *question, PyObject *value)
{
    PyObject *answer = FR_ASK_HOST(question, "(O)", value);
    const FrType *type = answer ? fr_unwrap_type(answer) : NULL;
    fr_retain_type(type);
    Py_XDECREF(answer);
    return fr_hand_over_type(type);
}

/* Functions, classes and subclasses, and the reason why anything else is refused. */
static const FrType *ask_host(PyObject *value)
{
    const FrType *type = type_from_host("classify", value);
    if (type == fr_rng && !rng_class)
        rng_class = (PyTypeObject *)Py_NewRef(Py_TYPE(value));
    return type;
}

static const FrType *type_of_array(PyArrayObject *array)
{
    const FrType **memo = array_type_memo(array);
    const FrType *item = memo ? type_of_dtype(PyArray_DESCR(array))
                              : type_from_host("item_of_array", (PyObject *)array);
    if (!item)
        return NULL;
    const FrType *type =
        fr_array_type(item, (unsigned)PyArray_NDIM(array), layout_of(PyArray_FLAGS(array)),
                      !PyArray_ISWRITEABLE(array), !PyArray_ISALIGNED(array));
    if (memo)
        *memo = type;
    return type;
}

/* NULL, with no exception, unless it is a namedtuple class. */
static const FrType *type_of_tuple_class(PyTypeObject *class)
{
    PyObject *fields = PyObject_GetAttrString((PyObject *)class, "_fields");
    Py_ssize_t count = fields && PyTuple_Check(fields) ? PyTuple_GET_SIZE(fields) : -1;
    const FrType *type = NULL;
    if (count >= 0 && count <= FR_MAX_TUPLE_LENGTH) {
        const char *names[count + 1];
        Py_ssize_t n = 0;
        while (n < count && (names[n] = PyUnicode_AsUTF8(PyTuple_GET_ITEM(fields, n))))
            n++;
        const char *dot = strrchr(class->tp_name, '.');
        if (n == count)
            type = fr_tuple_class_type(class, dot ? dot + 1 : class->tp_name, names, (uint32_t)n);
    }
    Py_XDECREF(fields);
    PyErr_Clear();
    return type;
}

static const FrType *type_of_tuple(Typer *typer, PyObject *tuple)
{
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    const FrType *class = PyTuple_CheckExact(tuple) ? NULL : type_of_tuple_class(Py_TYPE(tuple));
    if (!PyTuple_CheckExact(tuple) && (!class || class->count != count))
        return ask_host(tuple);
    if (count > FR_MAX_TUPLE_LENGTH)
        return refuse("tuples of more than 1000 items are not supported; use an array");
    if (++typer->depth > MAX_NESTING)
        return refuse("tuples nested more than 32 deep are not supported");
    const FrType *items[count + 1];
    uint64_t nvalues = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!(items[i] = type_of(typer, PyTuple_GET_ITEM(tuple, i))))
            return NULL;
        if ((nvalues += fr_values_in(items[i])) > FR_MAX_TYPE_VALUES)
            return refuse(
                "nested tuples of more than 16384 values are not supported; use an array");
    }
    typer->depth--;
    return class ? fr_namedtuple_type(class, items) : fr_tuple_type(items, (uint32_t)count);
}

static const FrType *join_items(const FrType *a, const FrType *b)
{
    const FrType *joint = fr_unify(a, b);
    if (joint && fr_conversion(a, joint) < FR_UNSAFE && fr_conversion(b, joint) < FR_UNSAFE)
        return joint;
    Py_XDECREF(
        FR_ASK_HOST("refuse", "N",
                    PyUnicode_FromFormat("a list cannot hold both %s and %s", a->name, b->name)));
    return NULL;
}

static const FrType *type_of_list(Typer *typer, PyObject *list)
{
    if (++typer->depth > MAX_NESTING)
        return refuse("lists nested more than 32 deep are not supported");
    const FrType *joint = NULL, *last = NULL;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); i++) {
        PyObject *item = PyList_GET_ITEM(list, i);
        const FrType *type = common_type_of(item);
        if (!type && i > 0 && item == PyList_GET_ITEM(list, i - 1))
            continue;
        if (!type) {
            Py_INCREF(item);
            type = type_of(typer, item);
            Py_DECREF(item);
        }
        if (!type || (type != last && !(joint = joint ? join_items(joint, type) : type)))
            return NULL;
        last = type;
    }
    typer->depth--;
    return fr_list_type(joint ? joint : fr_open_type(FR_OF_EMPTY_ARGUMENT));
}

static const FrType *type_of_shared_list(const FrSharedList *list)
{
    return list->type ? list->type
                      : refuse("an empty typed List has no item type; use List.empty_list()");
}

static const FrType *type_of_slice(PySliceObject *slice)
{
    PyObject *bounds[] = {slice->start, slice->stop, slice->step};
    for (size_t i = 0; i < FR_COUNT(bounds); i++)
        if (bounds[i] != Py_None && !PyIndex_Check(bounds[i]))
            return refuse("the bounds of a slice must be integers or None");
    return fr_slice_type(slice->step != Py_None);
}

/* A constant serves as an item of an array of bytes. */
static const FrType *type_of_bytes(PyObject *bytes)
{
    PyObject *item = PyObject_CallOneArg((PyObject *)&PyStringArrType_Type, bytes);
    const FrType *type = item ? ask_host(item) : NULL;
    Py_XDECREF(item);
    return type;
}

static const FrType *type_of_class(PyTypeObject *class)
{
    const FrType *type = type_of_scalar_class(class);
    if (type)
        return fr_number_class_type(type);
    if (PyType_IsSubtype(class, &PyTuple_Type) && (type = type_of_tuple_class(class)))
        return type;
    return ask_host((PyObject *)class);
}

static const FrType *plain_type_of(Typer *typer, PyObject *value)
{
    const FrType *type = type_at_a_glance(value);
    if (type)
        return type;
    if (PyTuple_Check(value))
        return type_of_tuple(typer, value);
    if (fr_is_plain_array(value))
        return type_of_array((PyArrayObject *)value);
    if (PyObject_TypeCheck(value, &fr_shared_list_class))
        return type_of_shared_list((FrSharedList *)value);
    if (PyList_CheckExact(value) && !typer->is_constant)
        return type_of_list(typer, value);
    if (PyBytes_CheckExact(value) && typer->is_constant)
        return type_of_bytes(value);
    if (PyObject_TypeCheck(value, &fr_shared_dict_class))
        return fr_type_of_dict(value);
    if (PySet_CheckExact(value))
        return fr_type_of_set(value);
    if (Py_IS_TYPE(value, &fr_generator_class))
        return ((FrGeneratorObject *)value)->type;
    if (PySlice_Check(value))
        return type_of_slice((PySliceObject *)value);
    if (PyRange_Check(value))
        return fr_range_type(fr_int64, false);
    if (PyType_Check(value))
        return type_of_class((PyTypeObject *)value);
    if (PyArray_DescrCheck(value) && (type = type_of_dtype((PyArray_Descr *)value)))
        return fr_dtype_type(type);
    return ask_host(value);
}

static const FrType *type_of(Typer *typer, PyObject *value)
{
    /* The type may be the value's own, and Python's code may take that out of its list. */
    const FrType *type = plain_type_of(typer, value);
    if (type && type->is_counted) {
        fr_retain_type(type);
        fr_hand_over_type(type);
    }
    if (!type || !typer->is_constant)
        return type;
    if (type->kind == FR_ARRAY)
        return fr_array_type(type->item, type->ndim,
                             type->layout == FR_LAYOUT_F ? FR_LAYOUT_F : FR_LAYOUT_C, true, false);
    bool is_buffer = type->kind == FR_DEFINED && PyObject_CheckBuffer(value);
    if (type->holds_shared || type->kind == FR_SET || is_buffer)
        return refuse("a mutable object cannot be frozen as a constant; pass it as an argument");
    if (type == fr_rng)
        return refuse("a Generator cannot be frozen as a constant; pass it as an argument");
    if (type->kind == FR_RECORD)
        return fr_record_with(type, true, type->is_unaligned);
    if (type == fr_bool && PyBool_Check(value))
        return fr_bool_literal(value == Py_True);
    if (type == fr_int64 && PyLong_Check(value))
        return fr_int_literal(PyLong_AsLongLong(value));
    if (type == fr_string) {
        Py_ssize_t size;
        const char *text = PyUnicode_AsUTF8AndSize(value, &size);
        return text ? fr_string_literal(text, (size_t)size) : NULL;
    }
    return type;
}

static void run_typer(void *context)
{
    Typer *typer = context;
    typer->result = type_of(typer, typer->value);
}

static const FrType *type_under_guard(PyObject *value, bool is_constant)
{
    Typer typer = {.value = value, .is_constant = is_constant};
    fr_run_guarded(run_typer, &typer);
    return typer.result;
}

const FrType *fr_typeof(PyObject *value)
{
    const FrType *type = type_at_a_glance(value);
    return type ? type : type_under_guard(value, false);
}

Py_ssize_t fr_typeof_at_a_glance(PyObject *const *values, Py_ssize_t count, const FrType **types)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        const FrType *common = common_type_of(values[i]);
        if (!(types[i] = common ? common : type_at_a_glance(values[i])))
            return i;
    }
    return count;
}

bool fr_has_type(PyObject *value, const FrType *type)
{
    const FrType *obvious = type_at_a_glance(value);
    if (obvious)
        return obvious == type;
    FR_LOCAL_TYPES();
    return type_under_guard(value, false) == type;
}

const FrType *fr_typeof_constant(PyObject *value)
{
    return type_under_guard(value, true);
}

static const FrType *weakened(const FrType *type, PyObject *value)
{
    if (type->kind != FR_TUPLE) {
        bool is_pythons = PyLong_CheckExact(value) || PyFloat_CheckExact(value) ||
                          PyBool_Check(value) || PyComplex_CheckExact(value);
        return is_pythons && !type->is_literal ? fr_weak_type(type) : type;
    }
    const FrType *items[type->count + 1];
    for (uint32_t i = 0; i < type->count; i++)
        items[i] = weakened(type->items[i], PyTuple_GET_ITEM(value, i));
    return fr_tuple_like(type, items);
}

static void run_weakener(void *context)
{
    Typer *typer = context;
    typer->result = weakened(typer->result, typer->value);
}

const FrType *fr_with_weak_numbers(const FrType *type, PyObject *value)
{
    if (type->kind != FR_TUPLE)
        return weakened(type, value);
    Typer typer = {.value = value, .result = type};
    return fr_run_guarded(run_weakener, &typer) ? typer.result : NULL;
}
