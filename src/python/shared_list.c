/* The operations that ferrule.typed.List is written on. They need no compilation. */
#include "python/shared_list.h"

#include "python/mirrors.h"
#include "python/native_type.h"

/* Takes over the reference to the list. */
static bool adopt(FrSharedList *self, const FrType *type, FrList *list)
{
    if (!(self->native_type = fr_wrap_type(type))) {
        fr_rt_release(&list->owner);
        return false;
    }
    self->list = list;
    self->type = type;
    return true;
}

static PyTypeObject *public_class(void)
{
    static PyObject *class;
    PyObject *module = class ? NULL : PyImport_ImportModule("ferrule.typed.typedlist");
    if (module)
        class = PyObject_GetAttrString(module, "List");
    Py_XDECREF(module);
    return (PyTypeObject *)class;
}

PyObject *fr_box_shared_list(const FrType *type, FrList *list)
{
    PyTypeObject *class = public_class();
    PyObject *self = class ? class->tp_alloc(class, 0) : NULL;
    if (!self)
        return NULL;
    fr_rt_retain(&list->owner);
    if (!adopt((FrSharedList *)self, type, list))
        Py_CLEAR(self);
    return self;
}

static void deallocate(PyObject *object)
{
    FrSharedList *self = (FrSharedList *)object;
    if (self->list)
        fr_rt_release(&self->list->owner);
    Py_XDECREF(self->native_type);
    Py_TYPE(self)->tp_free(self);
    fr_tidy_up();
}

static PyObject *begin(FrSharedList *self, PyObject *native_type)
{
    const FrType *type = fr_unwrap_type(native_type);
    if (!type)
        return NULL;
    if (self->list || type->kind != FR_LIST || !type->is_shared || type->is_open)
        return PyErr_Format(PyExc_TypeError, "this list cannot become a %s", type->name);
    if (type->item->nparts > FR_MAX_PARTS)
        return PyErr_Format(PyExc_ValueError, "the tuples in this list are too large");
    FrList *list = fr_rt_list_new(type->item->nparts, type->item->nowners, 0);
    if (!list)
        return PyErr_NoMemory();
    return adopt(self, type, list) ? Py_NewRef(Py_None) : NULL;
}

static Py_ssize_t length_of(PyObject *self)
{
    const FrList *list = ((FrSharedList *)self)->list;
    return list ? list->length : 0;
}

/* NULL if the position is out of range. */
static FrSlot *record_at(FrSharedList *self, Py_ssize_t position, const char *operation)
{
    if (position >= 0 && position < length_of((PyObject *)self))
        return self->list->records + position * self->list->nslots;
    PyErr_Format(PyExc_IndexError, "%s index out of range", operation);
    return NULL;
}

/* Boxing may run Python code that changes the list, so the item is held meanwhile. */
static PyObject *item_at(PyObject *object, Py_ssize_t position)
{
    FrSharedList *self = (FrSharedList *)object;
    const FrSlot *stored = record_at(self, position, "list");
    if (!stored)
        return NULL;
    const FrType *type = self->type->item;
    FrSlot record[type->nparts + 1];
    memcpy(record, stored, type->nparts * sizeof *record);
    for (uint32_t i = 0; i < type->nowners; i++)
        fr_rt_retain(record[i].pointer);
    PyObject *item = fr_box_record(type, record);
    fr_release_record(type, record);
    return item;
}

/* The first item decides the type of a list that has none. */
static bool has_type(FrSharedList *self, PyObject *first)
{
    if (!self->list)
        Py_XDECREF(PyObject_CallMethod((PyObject *)self, "_take_type_from", "(O)", first));
    if (!self->list && !PyErr_Occurred())
        PyErr_SetString(PyExc_TypeError, "the list has no item type");
    return !PyErr_Occurred();
}

static PyObject *append(FrSharedList *self, PyObject *value)
{
    if (!has_type(self, value))
        return NULL;
    const FrType *item = self->type->item;
    FrSlot record[item->nparts + 1];
    if (!fr_unbox_item(NULL, self->type, value, record))
        return NULL;
    FrList *list = self->list;
    if (list->length == list->capacity && !fr_rt_list_grow(list, list->length + 1)) {
        fr_release_record(item, record);
        return PyErr_NoMemory();
    }
    memcpy(list->records + list->length++ * list->nslots, record, item->nparts * sizeof *record);
    Py_RETURN_NONE;
}

static int replace(FrSharedList *self, Py_ssize_t position, PyObject *value)
{
    const FrType *item = self->type->item;
    FrSlot record[item->nparts + 1];
    if (!fr_unbox_item(NULL, self->type, value, record))
        return -1;
    FrSlot *stored = record_at(self, position, "list assignment");
    fr_release_record(item, stored ? stored : record);
    if (stored)
        memcpy(stored, record, item->nparts * sizeof *record);
    return stored ? 0 : -1;
}

static PyObject *subscript(PyObject *self, PyObject *index)
{
    if (PySlice_Check(index)) {
        const FrSharedList *whole = (FrSharedList *)self;
        Py_ssize_t start, stop, step;
        if (PySlice_Unpack(index, &start, &stop, &step) < 0)
            return NULL;
        if (!whole->list)
            return PyObject_CallNoArgs((PyObject *)Py_TYPE(self));
        Py_ssize_t count = PySlice_AdjustIndices(length_of(self), &start, &stop, step);
        FrList *part = fr_rt_list_gather(whole->list, start, step, count);
        PyObject *boxed = part ? fr_box_shared_list(whole->type, part) : PyErr_NoMemory();
        fr_rt_release((FrOwner *)part);
        return boxed;
    }
    Py_ssize_t position = PyNumber_AsSsize_t(index, PyExc_IndexError);
    if (position == -1 && PyErr_Occurred())
        return NULL;
    return item_at(self, position < 0 ? position + length_of(self) : position);
}

static int assign(PyObject *object, PyObject *index, PyObject *value)
{
    FrSharedList *self = (FrSharedList *)object;
    if (PySlice_Check(index)) {
        PyObject *done = value ? PyObject_CallMethod(object, "_set_slice", "OO", index, value)
                               : PyObject_CallMethod(object, "_delete_slice", "(O)", index);
        Py_XDECREF(done);
        return done ? 0 : -1;
    }
    Py_ssize_t position = PyNumber_AsSsize_t(index, PyExc_IndexError);
    if (position == -1 && PyErr_Occurred())
        return -1;
    position += position < 0 ? length_of(object) : 0;
    if (!record_at(self, position, "list assignment"))
        return -1;
    int status = value ? replace(self, position, value)
                       : (int)fr_rt_list_splice(self->list, position, 1, 0) - 1;
    fr_tidy_up();
    return status;
}

/* Replaces self[start:stop] by the items of a list of the same type, which is left empty. */
static PyObject *splice(FrSharedList *self, PyObject *args)
{
    Py_ssize_t start, stop;
    FrSharedList *other;
    if (!PyArg_ParseTuple(args, "nnO!", &start, &stop, &fr_shared_list_class, &other))
        return NULL;
    if (!self->list || other->type != self->type || other->list == self->list)
        return PyErr_Format(PyExc_TypeError, "expected another list of the same type");
    FrList *list = self->list, *added = other->list;
    Py_ssize_t nremoved = PySlice_AdjustIndices(list->length, &start, &stop, 1);
    if (!fr_rt_list_splice(list, start, nremoved, added->length))
        return PyErr_NoMemory();
    if (added->length > 0)
        memcpy(list->records + start * list->nslots, added->records,
               (size_t)(added->length * list->nslots) * sizeof(FrSlot));
    added->length = 0;
    fr_tidy_up();
    Py_RETURN_NONE;
}

/* Gives a list of the items at these positions, which are moved without being converted. */
static PyObject *take(FrSharedList *self, PyObject *positions)
{
    if (!self->list || !PyList_CheckExact(positions))
        return PyErr_Format(PyExc_TypeError, "expected a list of positions");
    const FrType *item = self->type->item;
    FrList *taken = fr_rt_list_new(item->nparts, item->nowners, PyList_GET_SIZE(positions));
    if (!taken)
        return PyErr_NoMemory();
    for (int64_t i = 0; i < taken->length; i++) {
        Py_ssize_t position = PyLong_AsSsize_t(PyList_GET_ITEM(positions, i));
        const FrSlot *record = record_at(self, position, "list");
        if (!record)
            break;
        memcpy(taken->records + i * taken->nslots, record, item->nparts * sizeof *record);
        for (uint32_t j = 0; j < item->nowners; j++)
            fr_rt_retain(record[j].pointer);
    }
    PyObject *boxed = PyErr_Occurred() ? NULL : fr_box_shared_list(self->type, taken);
    fr_rt_release(&taken->owner);
    return boxed;
}

static PyObject *get_type(PyObject *self, void *Py_UNUSED(closure))
{
    PyObject *type = ((FrSharedList *)self)->native_type;
    return Py_NewRef(type ? type : Py_None);
}

static PyObject *get_address(PyObject *self, void *Py_UNUSED(closure))
{
    return PyLong_FromVoidPtr(((FrSharedList *)self)->list);
}

static PyObject *iterate(PyObject *self)
{
    return PySeqIter_New(self);
}

static PyMethodDef methods[] = {
    FR_PY_METHOD("append", append, METH_O),
    FR_PY_METHOD("_begin", begin, METH_O),
    FR_PY_METHOD("_splice", splice, METH_VARARGS),
    FR_PY_METHOD("_take", take, METH_O),
    {0},
};

static PyGetSetDef attributes[] = {
    {.name = "_native_type", .get = get_type}, {.name = "_address", .get = get_address}, {0}};

PyTypeObject fr_shared_list_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.SharedList",
    .tp_basicsize = sizeof(FrSharedList),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = deallocate,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = length_of, .sq_item = item_at},
    .tp_as_mapping = &(PyMappingMethods){length_of, subscript, assign},
    .tp_iter = iterate,
    .tp_methods = methods,
    .tp_getset = attributes,
};
