#include "python/native_type.h"

#include "python/values.h"
#include "types/lifetime.h"

typedef struct {
    PyObject ob_base;
    const FrType *type;
    PyObject *objects; /* a list, or NULL if the type names none */
} NativeType;

static bool collect_objects(NativeType *self, const FrType *type)
{
    if (type->object) {
        if (!self->objects && !(self->objects = PyList_New(0)))
            return false;
        if (PyList_Append(self->objects, type->object) < 0)
            return false;
    }
    for (uint32_t i = 0; type->items && i < type->count; i++)
        if (!collect_objects(self, type->items[i]))
            return false;
    return !type->item || collect_objects(self, type->item);
}

PyObject *fr_wrap_type(const FrType *type)
{
    if (!type)
        Py_RETURN_NONE;
    NativeType *self = (NativeType *)PyType_GenericAlloc(&fr_native_type_class, 0);
    if (!self)
        return NULL;
    self->type = type;
    fr_retain_type(type);
    if (!collect_objects(self, type))
        Py_CLEAR(self);
    return (PyObject *)self;
}

PyObject *fr_wrap_types(const FrType *const *types, uint32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (uint32_t i = 0; tuple && i < count; i++)
        fr_fill_tuple(&tuple, i, fr_wrap_type(types[i]));
    return tuple;
}

PyObject *fr_wrap_names(const char *const *names, uint32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (uint32_t i = 0; tuple && i < count; i++)
        fr_fill_tuple(&tuple, i, PyUnicode_InternFromString(names[i]));
    return tuple;
}

const FrType *fr_unwrap_type(PyObject *object)
{
    if (Py_IS_TYPE(object, &fr_native_type_class))
        return ((NativeType *)object)->type;
    PyErr_Format(PyExc_TypeError, "expected a type, not %R", object);
    return NULL;
}

const FrType **fr_unwrap_types(FrArena *arena, PyObject *tuple)
{
    const FrType **types = FR_NEW(arena, const FrType *, PyTuple_GET_SIZE(tuple));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++)
        if (!(types[i] = fr_unwrap_type(PyTuple_GET_ITEM(tuple, i))))
            return NULL;
    return types;
}

/* Attributes */

static const char *const kind_names[] = {
    [FR_BOOL] = "bool",
    [FR_INT] = "int",
    [FR_FLOAT] = "float",
    [FR_COMPLEX] = "complex",
    [FR_NONE] = "none",
    [FR_ELLIPSIS] = "ellipsis",
    [FR_OPTIONAL] = "optional",
    [FR_TUPLE] = "tuple",
    [FR_ARRAY] = "array",
    [FR_SLICE] = "slice",
    [FR_RANGE] = "range",
    [FR_STRING] = "string",
    [FR_LIST] = "list",
    [FR_DTYPE] = "dtype",
    [FR_OBJECT] = "object",
    [FR_NUMBER_CLASS] = "number class",
    [FR_METHOD] = "method",
    [FR_ITERATOR] = "iterator",
    [FR_VOID] = "void",
    [FR_EXCEPTION] = "exception",
    [FR_DATETIME] = "datetime",
    [FR_TIMEDELTA] = "timedelta",
    [FR_RECORD] = "record",
    [FR_POINTER] = "pointer",
    [FR_OPEN] = "open",
    [FR_OWNER] = "owner",
    [FR_RNG] = "rng",
    [FR_DEFINED] = "defined",
    [FR_CAUGHT] = "caught",
    [FR_ADDRESS] = "address",
    [FR_FUNCTION] = "function",
    [FR_CHOICE] = "choice",
    [FR_DICT] = "dict",
    [FR_SET] = "set",
    [FR_GENERATOR] = "generator",
};

static PyObject *literal_of(const FrType *type)
{
    if (!type->is_literal)
        Py_RETURN_NONE;
    if (type->kind == FR_STRING)
        return PyUnicode_FromStringAndSize(type->text, type->text_size);
    return type->kind == FR_BOOL ? PyBool_FromLong(type->value) : PyLong_FromLongLong(type->value);
}

#define ATTRIBUTES(X) \
    X(kind, PyUnicode_FromString(kind_names[type->kind])) \
    X(name, PyUnicode_FromString(type->name)) \
    X(text, Py_BuildValue("z", type->text)) \
    X(bits, PyLong_FromLong(type->bits)) \
    X(is_signed, PyBool_FromLong(type->is_signed)) \
    X(is_open, PyBool_FromLong(type->is_open)) \
    X(has_step, PyBool_FromLong(type->has_step)) \
    X(is_shared, PyBool_FromLong(type->is_shared)) \
    X(is_readonly, PyBool_FromLong(type->is_readonly)) \
    X(is_unaligned, PyBool_FromLong(type->is_unaligned)) \
    X(ndim, PyLong_FromLong(type->ndim)) \
    X(layout, PyUnicode_FromOrdinal((int)type->layout)) \
    X(literal, literal_of(type)) \
    X(object, Py_NewRef(type->object ? type->object : Py_None)) \
    X(names_objects, PyBool_FromLong(self->objects != NULL)) \
    X(item, fr_wrap_type(type->item)) \
    X(items, fr_wrap_types(type->items, type->items ? type->count : 0)) \
    X(parts, fr_wrap_types(type->parts, type->nparts)) \
    X(plain, fr_wrap_type(type->plain))

#define X(attribute, value) \
    static PyObject *get_##attribute(PyObject *object, void *Py_UNUSED(closure)) \
    { \
        const NativeType *self = (NativeType *)object; \
        const FrType *type = self->type; \
        (void)type; \
        return value; \
    }
ATTRIBUTES(X)
#undef X

static PyGetSetDef attributes[] = {
#define X(attribute, value) {.name = #attribute, .get = get_##attribute},
    ATTRIBUTES(X)
#undef X
        {0},
};

static PyObject *compare(PyObject *a, PyObject *b, int op)
{
    if (!Py_IS_TYPE(b, &fr_native_type_class) || (op != Py_EQ && op != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong((((NativeType *)a)->type == ((NativeType *)b)->type) == (op == Py_EQ));
}

static Py_hash_t hash(PyObject *self)
{
    return (Py_hash_t)((uintptr_t)((NativeType *)self)->type >> 3);
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((NativeType *)self)->objects);
    return 0;
}

static void deallocate(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    fr_release_type(((NativeType *)self)->type);
    Py_XDECREF(((NativeType *)self)->objects);
    PyObject_GC_Del(self);
}

PyTypeObject fr_native_type_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.NativeType",
    .tp_basicsize = sizeof(NativeType),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = deallocate,
    .tp_traverse = traverse,
    .tp_richcompare = compare,
    .tp_hash = hash,
    .tp_getset = attributes,
};
