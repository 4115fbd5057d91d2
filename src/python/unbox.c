/* Python's values to parts. Numbers convert to the declared type on the way. */
#include "python/generator.h"
#include "python/mirrors.h"
#include "python/native_type.h"
#include "python/shared_list.h"
#include "python/tables.h"
#include "python/values.h"

#include <numpy/arrayscalars.h>

static void put_int(FrUnboxer *unboxer, int64_t value)
{
    (unboxer->next++)->i64 = value;
}

static void put_pointer(FrUnboxer *unboxer, void *value)
{
    (unboxer->next++)->pointer = value;
}

static void put_real(FrUnboxer *unboxer, const FrType *type, double value)
{
    if (type->bits == 32)
        (unboxer->next++)->f32 = (float)value;
    else
        (unboxer->next++)->f64 = value;
}

/* Narrow integers are the start of their slot, so one store serves every width. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "slots are little-endian");

static bool unbox_int(FrUnboxer *unboxer, PyObject *value)
{
    PyObject *whole = PyLong_Check(value) ? Py_NewRef(value) : PyNumber_Long(value);
    if (!whole)
        return false;
    put_int(unboxer, (int64_t)PyLong_AsUnsignedLongLongMask(whole));
    Py_DECREF(whole);
    return true;
}

static bool unbox_float(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    double real = PyFloat_CheckExact(value) ? PyFloat_AS_DOUBLE(value) : PyFloat_AsDouble(value);
    put_real(unboxer, type, real);
    return real != -1.0 || !PyErr_Occurred();
}

static bool unbox_complex(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    Py_complex number = PyComplex_AsCComplex(value);
    put_real(unboxer, type->item, number.real);
    put_real(unboxer, type->item, number.imag);
    return !PyErr_Occurred();
}

/* Steals the object, which may be NULL, and lends it back. */
static PyObject *keep(FrUnboxer *unboxer, PyObject *object)
{
    if (object && !unboxer->kept)
        unboxer->kept = PyList_New(0);
    bool is_kept = object && unboxer->kept && PyList_Append(unboxer->kept, object) == 0;
    Py_XDECREF(object);
    return is_kept ? object : NULL;
}

/* Takes over the reference; NULL means that memory ran out. */
static bool put_counted_owner(FrUnboxer *unboxer, FrOwner *owner)
{
    if (!owner)
        return PyErr_NoMemory();
    unboxer->copies[unboxer->ncopies++] = owner;
    put_pointer(unboxer, owner);
    return true;
}

static inline bool put_owner(FrUnboxer *unboxer, void *base)
{
    if (unboxer->is_counted)
        return put_counted_owner(unboxer, fr_rt_own_object(base)) && Py_NewRef(base);
    FrOwner *owner = unboxer->owners;
    if (owner)
        *unboxer->owners++ = (FrOwner){.references = 1, .kind = FR_OWNS_NOTHING, .base = base};
    put_pointer(unboxer, owner);
    return true;
}

static inline bool unbox_array(FrUnboxer *unboxer, PyArrayObject *array)
{
    if (!put_owner(unboxer, array))
        return false;
    put_pointer(unboxer, PyArray_DATA(array));
    int ndim = PyArray_NDIM(array);
    for (int axis = 0; axis < ndim; axis++) {
        unboxer->next[axis].i64 = PyArray_DIM(array, axis);
        unboxer->next[ndim + axis].i64 = PyArray_STRIDE(array, axis);
    }
    unboxer->next += ndim + ndim;
    return true;
}

/* The Generator keeps its bit generator alive, and that holds the bitgen_t. */
static bool unbox_rng(FrUnboxer *unboxer, PyObject *generator)
{
    static PyObject *names[2];
    if (!names[1] && (!(names[0] = PyUnicode_InternFromString("bit_generator")) ||
                      !(names[1] = PyUnicode_InternFromString("capsule"))))
        return false;
    PyObject *bit_generator = PyObject_GetAttr(generator, names[0]);
    PyObject *capsule = bit_generator ? PyObject_GetAttr(bit_generator, names[1]) : NULL;
    void *source = capsule ? PyCapsule_GetPointer(capsule, "BitGenerator") : NULL;
    Py_XDECREF(bit_generator);
    Py_XDECREF(capsule);
    if (!source || !put_owner(unboxer, generator))
        return false;
    put_pointer(unboxer, source);
    return true;
}

/* Puts its owner. */
static Py_UCS4 *room_for_text(FrUnboxer *unboxer, Py_ssize_t length)
{
    if (!unboxer->copies) {
        put_pointer(unboxer, NULL);
        Py_ssize_t size = length * (Py_ssize_t)sizeof(Py_UCS4);
        PyObject *bytes = keep(unboxer, PyBytes_FromStringAndSize(NULL, size));
        return bytes ? (Py_UCS4 *)PyBytes_AS_STRING(bytes) : NULL;
    }
    FrOwner *owner = fr_rt_allocate(length, sizeof(Py_UCS4));
    return put_counted_owner(unboxer, owner) ? (Py_UCS4 *)((char *)owner + FR_DATA_OFFSET) : NULL;
}

static bool unbox_string(FrUnboxer *unboxer, PyObject *text)
{
    Py_ssize_t length = PyUnicode_GetLength(text);
    Py_UCS4 *points = length < 0 ? NULL : room_for_text(unboxer, length);
    if (!points)
        return false;
    put_pointer(unboxer, points);
    put_int(unboxer, length);
    return PyUnicode_AsUCS4(text, points, length, false);
}

static bool unbox_list(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    if (!unboxer->copies)
        return PyErr_Format(PyExc_TypeError, "a list cannot be passed here");
    if (!type->is_shared) {
        FrList *copy = fr_copy_python_list(unboxer->mirrors, type, value);
        return copy && put_counted_owner(unboxer, &copy->owner);
    }
    FrOwner *owner = &((FrSharedList *)value)->list->owner;
    fr_rt_retain(owner);
    return put_counted_owner(unboxer, owner);
}

static bool unbox_table(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    if (!unboxer->copies)
        return PyErr_Format(PyExc_TypeError, "%s cannot be passed here", type->name);
    if (type->kind == FR_SET) {
        FrTable *set = fr_lend_set(&unboxer->lent_sets, type, value);
        return set && put_counted_owner(unboxer, &set->owner);
    }
    FrOwner *owner = &fr_table_of_dict(value)->owner;
    fr_rt_retain(owner);
    return put_counted_owner(unboxer, owner);
}

static bool unbox_generator(FrUnboxer *unboxer, PyObject *iterator)
{
    if (!unboxer->copies)
        return PyErr_Format(PyExc_TypeError, "a generator cannot be passed here");
    FrOwner *owner = &((FrGeneratorObject *)iterator)->generator->owner;
    fr_rt_retain(owner);
    return put_counted_owner(unboxer, owner);
}

/* The definition is trusted to give values of its fields' types. */
static bool unbox_defined(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    PyObject *fields =
        keep(unboxer, PyObject_CallMethod(type->object, "_from_python", "(O)", value));
    return fields && fr_unbox(unboxer, type->item, fields);
}

static bool unbox_fixed_text(FrUnboxer *unboxer, const FrType *type, PyObject *text)
{
    PyArray_Descr *dtype = (PyArray_Descr *)Py_NewRef(type->object);
    PyObject *array = keep(unboxer, PyArray_FromAny(text, dtype, 0, 0, NPY_ARRAY_FORCECAST, NULL));
    return array && unbox_array(unboxer, (PyArrayObject *)array);
}

/* Bounds beyond int64 are clipped, as they are when Python slices. */
static bool unbox_slice(FrUnboxer *unboxer, PySliceObject *slice)
{
    put_int(unboxer, slice->start == Py_None ? 0 : PyNumber_AsSsize_t(slice->start, NULL));
    put_int(unboxer, slice->stop == Py_None ? 0 : PyNumber_AsSsize_t(slice->stop, NULL));
    put_int(unboxer, slice->step == Py_None ? 1 : PyNumber_AsSsize_t(slice->step, NULL));
    put_int(unboxer, slice->start != Py_None);
    put_int(unboxer, slice->stop != Py_None);
    return !PyErr_Occurred();
}

static bool unbox_range(FrUnboxer *unboxer, PyObject *range)
{
    static const char *const names[] = {"start", "stop", "step"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        PyObject *bound = PyObject_GetAttrString(range, names[i]);
        if (!bound)
            return false;
        int overflow;
        put_int(unboxer, PyLong_AsLongLongAndOverflow(bound, &overflow));
        Py_DECREF(bound);
        if (overflow)
            return PyErr_Format(PyExc_OverflowError, "a range's %s must fit in int64", names[i]);
    }
    return true;
}

/* The host gives the parts after the owner, as a tuple of ints. */
static bool unbox_addresses(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    PyObject *parts = keep(unboxer, FR_ASK_HOST("addresses_of", "ON", value, fr_wrap_type(type)));
    if (!parts || (type->nowners && !put_owner(unboxer, value)))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parts); i++)
        put_int(unboxer, (int64_t)PyLong_AsUnsignedLongLongMask(PyTuple_GET_ITEM(parts, i)));
    return !PyErr_Occurred();
}

static bool unbox_optional(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    put_int(unboxer, value != Py_None);
    if (value != Py_None)
        return fr_unbox(unboxer, type->item, value);
    for (uint32_t i = 0; i < type->item->nparts; i++)
        put_int(unboxer, 0);
    return true;
}

bool fr_unbox(FrUnboxer *unboxer, const FrType *type, PyObject *value)
{
    if (type->nparts == 0)
        return true;
    switch (type->kind) {
    case FR_BOOL:
        put_int(unboxer, PyObject_IsTrue(value));
        return unboxer->next[-1].i64 >= 0;
    case FR_INT:
        return unbox_int(unboxer, value);
    case FR_FLOAT:
        return unbox_float(unboxer, type, value);
    case FR_COMPLEX:
        return unbox_complex(unboxer, type, value);
    case FR_ARRAY:
        return unbox_array(unboxer, (PyArrayObject *)value);
    case FR_DATETIME:
    case FR_TIMEDELTA:
        put_int(unboxer, PyArrayScalar_VAL(value, Datetime));
        return true;
    case FR_RECORD:
        if (fr_is_fixed_text(type))
            return unbox_fixed_text(unboxer, type, value);
        if (!put_owner(unboxer, value))
            return false;
        put_pointer(unboxer, PyArrayScalar_VAL(value, Void));
        return true;
    case FR_GENERATOR:
        return unbox_generator(unboxer, value);
    case FR_RNG:
        return unbox_rng(unboxer, value);
    case FR_STRING:
        return unbox_string(unboxer, value);
    case FR_ADDRESS:
    case FR_FUNCTION:
    case FR_CHOICE:
        return unbox_addresses(unboxer, type, value);
    case FR_SLICE:
        return unbox_slice(unboxer, (PySliceObject *)value);
    case FR_RANGE:
        return unbox_range(unboxer, value);
    case FR_OPTIONAL:
        return unbox_optional(unboxer, type, value);
    case FR_TUPLE:
        return fr_unbox_each(unboxer, type->items, PySequence_Fast_ITEMS(value), type->count);
    case FR_DICT:
    case FR_SET:
        return unbox_table(unboxer, type, value);
    case FR_DEFINED:
        return unbox_defined(unboxer, type, value);
    case FR_LIST:
        return unbox_list(unboxer, type, value);
    default:
        return PyErr_Format(PyExc_TypeError, "%s cannot be passed from Python", type->name);
    }
}

bool fr_unbox_each(FrUnboxer *unboxer, const FrType *const *types, PyObject *const *values,
                   uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        /* The commonest arguments skip the general dispatch. */
        if (types[i] == fr_float64 && PyFloat_CheckExact(values[i]))
            put_real(unboxer, types[i], PyFloat_AS_DOUBLE(values[i]));
        else if (types[i]->kind == FR_ARRAY ? !unbox_array(unboxer, (PyArrayObject *)values[i])
                                            : !fr_unbox(unboxer, types[i], values[i]))
            return false;
    }
    return true;
}

bool fr_end_unboxing(FrUnboxer *unboxer)
{
    bool is_reflected = !unboxer->lent_sets || fr_reflect_sets(unboxer->lent_sets);
    for (uint32_t i = 0; i < unboxer->ncopies; i++)
        fr_rt_release(unboxer->copies[i]);
    Py_XDECREF(unboxer->kept);
    return is_reflected;
}
