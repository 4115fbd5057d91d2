/* Parts to Python's values. */
#include "python/services.h"
#include "python/shadow.h"
#include "python/shared_list.h"
#include "python/tables.h"
#include "python/values.h"

static const char owner_capsule[] = "ferrule.owner";

static PyObject *box_int(const FrType *type, FrSlot slot)
{
    unsigned unused_bits = 64u - type->bits;
    uint64_t high = slot.u64 << unused_bits;
    return type->is_signed ? PyLong_FromLongLong((int64_t)high >> unused_bits)
                           : PyLong_FromUnsignedLongLong(high >> unused_bits);
}

static double real_of(const FrType *type, FrSlot slot)
{
    return type->bits == 32 ? slot.f32 : slot.f64;
}

void fr_tidy_up(void)
{
    for (PyObject *orphan; (orphan = fr_rt_next_orphan());)
        Py_DECREF(orphan);
    fr_rt_trim_spares();
}

static void release_capsule(PyObject *capsule)
{
    fr_rt_release(PyCapsule_GetPointer(capsule, owner_capsule));
    fr_tidy_up();
}

PyObject *fr_box_owner(FrOwner *owner)
{
    if (fr_object_of(owner))
        return Py_NewRef(owner->base);
    PyObject *capsule = PyCapsule_New(owner, owner_capsule, release_capsule);
    if (capsule)
        fr_rt_retain(owner);
    return capsule;
}

static PyArray_Descr *dtype_of(const FrType *item)
{
    if (item->kind == FR_RECORD)
        return (PyArray_Descr *)Py_NewRef(item->object);
    if (!fr_is_time(item))
        return PyArray_DescrFromType(fr_dtype_number(item));
    PyObject *name = PyUnicode_FromFormat("%c8[%s]", item->kind == FR_DATETIME ? 'M' : 'm',
                                          *item->text ? item->text : "generic");
    PyArray_Descr *dtype = NULL;
    if (name)
        PyArray_DescrConverter(name, &dtype);
    Py_XDECREF(name);
    return dtype;
}

static bool holds(PyArrayObject *array, const FrType *item)
{
    if (fr_is_number(item))
        return fr_type_of_dtype_number(PyArray_TYPE(array)) == item;
    const FrType *type = fr_typeof((PyObject *)array);
    PyErr_Clear();
    return type && type->item == item;
}

static bool is_whole_of(PyArrayObject *array, const FrType *type, const FrSlot *parts)
{
    if (!PyArray_Check((PyObject *)array) || PyArray_DATA(array) != parts[1].pointer ||
        PyArray_NDIM(array) != type->ndim || !holds(array, type->item) ||
        (type->is_readonly && PyArray_ISWRITEABLE(array)))
        return false;
    const FrSlot *shape = parts + 2, *strides = shape + type->ndim;
    for (int axis = 0; axis < type->ndim; axis++) {
        bool stride_matters = shape[axis].i64 > 1 && PyArray_SIZE(array) > 0;
        if (PyArray_DIM(array, axis) != shape[axis].i64 ||
            (stride_matters && PyArray_STRIDE(array, axis) != strides[axis].i64))
            return false;
    }
    return true;
}

/* Memory without an owner lasts only as long as the code that refers to it. */
static PyObject *detach(PyArrayObject *view)
{
    PyObject *copy = PyArray_NewCopy(view, NPY_ANYORDER);
    if (copy && !PyArray_ISWRITEABLE(view))
        PyArray_CLEARFLAGS((PyArrayObject *)copy, NPY_ARRAY_WRITEABLE);
    Py_DECREF(view);
    return copy;
}

static bool is_on_device(const FrOwner *owner)
{
    if (fr_object_of(owner))
        return Py_IS_TYPE((PyObject *)owner->base, &fr_shadow_class);
    return owner && owner->kind == FR_OWNS_DEVICE_MEMORY;
}

static PyObject *box_array(const FrType *type, const FrSlot *parts)
{
    FrOwner *owner = parts[0].pointer;
    if (fr_object_of(owner) && is_whole_of(owner->base, type, parts))
        return Py_NewRef(owner->base);

    npy_intp layout[2 * FR_MAX_RANK];
    for (int i = 0; i < 2 * type->ndim; i++)
        layout[i] = parts[2 + i].i64;
    PyArray_Descr *dtype = dtype_of(type->item);
    if (!dtype)
        return NULL;
    PyTypeObject *class = is_on_device(owner) ? &fr_shadow_class : &PyArray_Type;
    PyObject *array =
        PyArray_NewFromDescr(class, dtype, type->ndim, layout, layout + type->ndim,
                             parts[1].pointer, type->is_readonly ? 0 : NPY_ARRAY_WRITEABLE, NULL);
    if (!array)
        return NULL;
    if (!owner)
        return detach((PyArrayObject *)array);
    PyObject *base = fr_box_owner(owner);
    if (!base || PyArray_SetBaseObject((PyArrayObject *)array, base) < 0)
        Py_CLEAR(array);
    return array;
}

static PyObject *box_time(const FrType *type, FrSlot ticks)
{
    PyArray_Descr *dtype = dtype_of(type);
    PyObject *scalar = dtype ? PyArray_Scalar(&ticks, dtype, NULL) : NULL;
    Py_XDECREF(dtype);
    return scalar;
}

/* The scalar is a view of the same bytes. */
static PyObject *box_structure(const FrType *type, const FrSlot *parts)
{
    FrType rank_zero = {.kind = FR_ARRAY, .item = type, .is_readonly = type->is_readonly};
    PyArrayObject *array = (PyArrayObject *)box_array(&rank_zero, parts);
    if (!array)
        return NULL;
    PyObject *scalar = fr_is_fixed_text(type) ? PyArray_GETITEM(array, PyArray_DATA(array))
                                              : PyArray_ToScalar(PyArray_DATA(array), array);
    Py_DECREF(array);
    return scalar;
}

PyObject *fr_tuple_of_class(PyTypeObject *tuple_class, PyObject *items)
{
    if (!items || tuple_class == &PyTuple_Type)
        return items;
    PyObject *args = Py_BuildValue("(N)", items);
    PyObject *tuple = args ? PyTuple_Type.tp_new(tuple_class, args, NULL) : NULL;
    Py_XDECREF(args);
    return tuple;
}

static PyObject *box_tuple(const FrType *type, const FrSlot *parts,
                           PyObject *(*box_item)(const FrType *, const FrSlot *))
{
    PyObject *tuple = PyTuple_New(type->count);
    for (uint32_t i = 0; tuple && i < type->count; i++) {
        fr_fill_tuple(&tuple, i, box_item(type->items[i], parts));
        parts += type->items[i]->nparts;
    }
    return fr_tuple_of_class(type->object ? type->object : &PyTuple_Type, tuple);
}

PyObject *fr_box_record(const FrType *type, const FrSlot *record)
{
    FrSlot parts[type->nparts + 1];
    memset(parts, 0, sizeof parts);
    for (uint32_t i = 0; i < type->nparts; i++)
        parts[i] = record[type->record_slots[i]];
    return fr_box(type, parts);
}

static PyObject *box_list(const FrType *type, FrList *list)
{
    if (list->owner.base)
        return Py_NewRef(list->owner.base); /* see mirrors.h */
    PyObject *items = PyList_New(list->length);
    for (int64_t i = 0; items && i < list->length; i++) {
        PyObject *item = fr_box_record(type->item, list->records + i * list->nslots);
        if (item)
            PyList_SET_ITEM(items, i, item);
        else
            Py_CLEAR(items);
    }
    return items;
}

static PyObject *box_bound(bool is_present, FrSlot bound)
{
    return is_present ? PyLong_FromLongLong(bound.i64) : Py_NewRef(Py_None);
}

static PyObject *box_slice(const FrType *type, const FrSlot *parts)
{
    return PyObject_CallFunction((PyObject *)&PySlice_Type, "NNN", box_bound(parts[3].u8, parts[0]),
                                 box_bound(parts[4].u8, parts[1]),
                                 box_bound(type->has_step, parts[2]));
}

static PyObject *box_range(const FrType *type, const FrSlot *parts)
{
    const FrType *bound = type->item == fr_uint64 ? fr_uint64 : fr_int64;
    return PyObject_CallFunction((PyObject *)&PyRange_Type, "NNN", box_int(bound, parts[0]),
                                 box_int(bound, parts[1]), box_int(fr_int64, parts[2]));
}

static PyObject *box_exception(const FrType *type, const FrSlot *parts)
{
    PyObject *args = fr_box(type->item, parts);
    PyObject *exception = args ? PyObject_Call(type->object, args, NULL) : NULL;
    Py_XDECREF(args);
    return exception;
}

PyObject *fr_box(const FrType *type, const FrSlot *parts)
{
    switch (type->kind) {
    case FR_NONE:
        Py_RETURN_NONE;
    case FR_BOOL:
        return PyBool_FromLong(type->is_literal ? type->value : parts[0].u8);
    case FR_INT:
        return type->is_literal ? PyLong_FromLongLong(type->value) : box_int(type, parts[0]);
    case FR_FLOAT:
        return PyFloat_FromDouble(real_of(type, parts[0]));
    case FR_COMPLEX:
        return PyComplex_FromDoubles(real_of(type->item, parts[0]), real_of(type->item, parts[1]));
    case FR_ARRAY:
        return box_array(type, parts);
    case FR_TUPLE:
        return box_tuple(type, parts, fr_box);
    case FR_OPTIONAL:
        return parts[0].u8 ? fr_box(type->item, parts + 1) : Py_NewRef(Py_None);
    case FR_LIST:
        return (type->is_shared ? fr_box_shared_list : box_list)(type, parts[0].pointer);
    case FR_DICT:
        return fr_box_dict(type, parts[0].pointer);
    case FR_SET:
        return fr_box_set(type, parts[0].pointer);
    case FR_DEFINED:
        return PyObject_CallMethod(type->object, "_to_python", "(N)", fr_box(type->item, parts));
    case FR_STRING:
        if (type->is_literal)
            return PyUnicode_FromStringAndSize(type->text, type->text_size);
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, parts[1].pointer, parts[2].i64);
    case FR_SLICE:
        return box_slice(type, parts);
    case FR_RANGE:
        return box_range(type, parts);
    case FR_ELLIPSIS:
        return Py_NewRef(Py_Ellipsis);
    case FR_DTYPE:
        return (PyObject *)dtype_of(type->item);
    case FR_DATETIME:
    case FR_TIMEDELTA:
        return box_time(type, parts[0]);
    case FR_RECORD:
        return box_structure(type, parts);
    case FR_RNG:
        return Py_NewRef(((FrOwner *)parts[0].pointer)->base);
    case FR_ADDRESS:
        return PyLong_FromVoidPtr(parts[1].pointer);
    case FR_FUNCTION:
        return Py_NewRef(parts[FR_FUNCTION_OBJECT].pointer ? parts[FR_FUNCTION_OBJECT].pointer
                                                           : Py_None);
    case FR_CHOICE:
        return Py_NewRef(type->item->items[parts[0].i64]->object);
    case FR_NUMBER_CLASS:
        return PyArray_TypeObjectFromType(fr_dtype_number(type->item));
    case FR_OBJECT:
        return Py_NewRef(type->object);
    case FR_CAUGHT:
        return fr_exception_of(parts[1].pointer);
    case FR_EXCEPTION:
        return box_exception(type, parts);
    default:
        return PyErr_Format(PyExc_TypeError, "%s cannot be passed back to Python", type->name);
    }
}

PyObject *fr_box_for_display(const FrType *type, const FrSlot *parts)
{
    if (type->kind == FR_TUPLE)
        return box_tuple(type, parts, fr_box_for_display);
    if (type->kind == FR_OPTIONAL && parts[0].u8)
        return fr_box_for_display(type->item, parts + 1);
    PyObject *value = fr_box(type, parts);
    if (!value || (type != fr_float32 && type != fr_complex64))
        return value;
    PyTypeObject *class = type == fr_float32 ? &PyFloatArrType_Type : &PyCFloatArrType_Type;
    return PyObject_CallFunction((PyObject *)class, "N", value);
}
