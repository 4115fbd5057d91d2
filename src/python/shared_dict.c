/* Python's access to a dict, which compiles nothing. typed/_dict.py has the rest of the class,
 * and converts whatever has not the very type of the keys or the values. */
#include "python/native_type.h"
#include "python/tables.h"
#include "types/tables.h"

typedef struct {
    PyObject ob_base;
    FrTable *table; /* one reference; NULL until the dict has a type */
    const FrType *type;
    PyObject *native_type; /* keeps alive the objects that `type` names */
} SharedDict;

const FrType *fr_type_of_dict(PyObject *dict)
{
    const FrType *type = ((SharedDict *)dict)->type;
    if (!type)
        Py_XDECREF(FR_ASK_HOST("refuse", "s",
                               "an empty Dict() has no type yet; make it with Dict.empty()"));
    return type;
}

FrTable *fr_table_of_dict(PyObject *dict)
{
    return ((SharedDict *)dict)->table;
}

typedef struct {
    const FrType *type;
    FrArena arena;
    FrTable *table;
} Making;

static void make_table(void *context)
{
    Making *m = context;
    const char *layout = fr_table_layout(&m->arena, fr_key_type(m->type), fr_value_type(m->type));
    if (!(m->table = fr_rt_table_new(layout, m->type->kind == FR_SET)))
        PyErr_NoMemory();
}

FrTable *fr_new_table_of(const FrType *type)
{
    Making making = {.type = type};
    fr_run_guarded(make_table, &making);
    fr_arena_free(&making.arena);
    return making.table;
}

/* Steals the table, which may be NULL. */
static bool attach(SharedDict *self, const FrType *type, FrTable *table)
{
    self->native_type = table ? fr_wrap_type(type) : NULL;
    if (!self->native_type) {
        fr_rt_release((FrOwner *)table);
        return false;
    }
    self->type = type;
    self->table = table;
    return true;
}

PyObject *fr_box_dict(const FrType *type, FrTable *dict)
{
    static PyObject *class;
    if (!class && !(class = FR_ASK_HOST("dict_class", NULL)))
        return NULL;
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)class, 0);
    if (self)
        fr_rt_retain(&dict->owner);
    if (self && !attach((SharedDict *)self, type, dict))
        Py_CLEAR(self);
    return self;
}

bool fr_with_parts(const FrType *type, PyObject *value, bool (*use)(void *, const FrSlot *),
                   void *context)
{
    FrSlot parts[type->nparts + 1];
    FrOwner *copies[type->nowners + 1];
    FrUnboxer unboxer = {.next = parts, .copies = copies, .is_counted = true};
    bool is_used = fr_unbox(&unboxer, type, value) && use(context, parts);
    is_used &= fr_end_unboxing(&unboxer);
    return is_used;
}

/* A new reference to `value`, or to what the subclass's `converter` makes of it. */
static PyObject *as_type(SharedDict *self, PyObject *value, const FrType *type,
                         const char *converter)
{
    if (fr_has_type(value, type))
        return Py_NewRef(value);
    PyErr_Clear();
    return PyObject_CallMethod((PyObject *)self, converter, "(O)", value);
}

typedef struct {
    SharedDict *self;
    FrSlot *record;
    PyObject *key;
    const FrSlot *value;
} Access;

static bool find_parts(void *context, const FrSlot *key)
{
    Access *access = context;
    access->record = fr_rt_table_find(access->self->table, key);
    return true;
}

/* NULL, with no exception, if the key is absent. */
static FrSlot *find(SharedDict *self, PyObject *key)
{
    if (!self->table)
        return NULL;
    const FrType *type = fr_key_type(self->type);
    PyObject *exact = as_type(self, key, type, "_key_to_find");
    Access access = {.self = self};
    if (exact && exact != Py_NotImplemented)
        fr_with_parts(type, exact, find_parts, &access);
    Py_XDECREF(exact);
    return PyErr_Occurred() ? NULL : access.record;
}

static FrSlot *require(SharedDict *self, PyObject *key)
{
    FrSlot *record = find(self, key);
    PyObject *arguments = record || PyErr_Occurred() ? NULL : PyTuple_Pack(1, key);
    if (arguments)
        PyErr_SetObject(PyExc_KeyError, arguments);
    Py_XDECREF(arguments);
    return record;
}

/* Boxing can run Python's code, which may change the dict. */
static PyObject *box_copy(const FrType *type, const FrSlot *slots)
{
    FrSlot parts[type->nparts + 1];
    for (uint32_t i = 0; i < type->nparts; i++) {
        parts[i] = slots[i];
        if (type->parts[i] == fr_owner)
            fr_rt_retain(parts[i].pointer);
    }
    PyObject *value = fr_box(type, parts);
    for (uint32_t i = 0; i < type->nparts; i++)
        if (type->parts[i] == fr_owner)
            fr_rt_release(parts[i].pointer);
    return value;
}

static PyObject *getitem(SharedDict *self, PyObject *key)
{
    const FrSlot *record = require(self, key);
    return record ? box_copy(fr_value_type(self->type), record + 1 + self->table->nkey_slots)
                  : NULL;
}

static bool store_under_key(void *context, const FrSlot *key)
{
    const Access *access = context;
    FrSlot *record = fr_rt_table_insert(access->self->table, key);
    if (record)
        fr_set_value(access->self->table, record, access->value);
    return record || PyErr_NoMemory();
}

static bool store_value(void *context, const FrSlot *value)
{
    Access access = *(const Access *)context;
    access.value = value;
    return fr_with_parts(fr_key_type(access.self->type), access.key, store_under_key, &access);
}

static bool store(SharedDict *self, PyObject *key, PyObject *value)
{
    if (!self->table)
        Py_XDECREF(PyObject_CallMethod((PyObject *)self, "_take_types_of", "OO", key, value));
    if (!self->table)
        return false;
    const FrType *type = fr_value_type(self->type);
    Access access = {self, .key = as_type(self, key, fr_key_type(self->type), "_key_to_store")};
    value = access.key ? as_type(self, value, type, "_value_to_store") : NULL;
    bool is_stored = value && fr_with_parts(type, value, store_value, &access);
    Py_XDECREF(access.key);
    Py_XDECREF(value);
    return is_stored;
}

static int assign(SharedDict *self, PyObject *key, PyObject *value)
{
    FrSlot *removed = value ? NULL : require(self, key);
    if (removed)
        fr_rt_table_remove(self->table, removed);
    bool has_succeeded = value ? store(self, key, value) : removed != NULL;
    fr_tidy_up();
    return has_succeeded ? 0 : -1;
}

static int contains(SharedDict *self, PyObject *key)
{
    return find(self, key) ? 1 : PyErr_Occurred() ? -1 : 0;
}

static Py_ssize_t length(SharedDict *self)
{
    return self->table ? self->table->count : 0;
}

static PyObject *begin(SharedDict *self, PyObject *native_type)
{
    const FrType *type = fr_unwrap_type(native_type);
    if (type && (type->kind != FR_DICT || self->table))
        return PyErr_Format(PyExc_TypeError, "this dict cannot become a %s", type->name);
    return type && attach(self, type, fr_new_table_of(type)) ? Py_NewRef(Py_None) : NULL;
}

/* (position, item) for the first record from `position` on, or None. A step may be 1 or -1, and
 * with -1 the position may be past the end. */
static PyObject *item_from(SharedDict *self, PyObject *args)
{
    Py_ssize_t position;
    int step, has_value;
    if (!PyArg_ParseTuple(args, "nip", &position, &step, &has_value))
        return NULL;
    int64_t end = self->table ? self->table->length : 0;
    position = step < 0 ? Py_MIN(position, end - 1) : position;
    for (; position >= 0 && position < end; position += step < 0 ? -1 : 1) {
        const FrSlot *record = fr_record_at(self->table, position);
        const FrType *type = has_value ? self->type->item : fr_key_type(self->type);
        if (!fr_is_hole(record))
            return Py_BuildValue("nN", position, box_copy(type, record + 1));
    }
    Py_RETURN_NONE;
}

static PyObject *popitem(SharedDict *self, PyObject *Py_UNUSED(ignored))
{
    if (length(self) == 0)
        return PyErr_Format(PyExc_KeyError, "popitem(): dictionary is empty");
    FrSlot *record = fr_rt_table_next_to_pop(self->table);
    uint64_t changes = self->table->changes;
    PyObject *item = box_copy(self->type->item, record + 1);
    if (item && changes == self->table->changes)
        fr_rt_table_remove(self->table, record);
    fr_tidy_up();
    return item;
}

static PyObject *clear(SharedDict *self, PyObject *Py_UNUSED(ignored))
{
    if (self->table)
        fr_rt_table_clear(self->table);
    fr_tidy_up();
    Py_RETURN_NONE;
}

static PyObject *copy(SharedDict *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *made = PyType_GenericAlloc(Py_TYPE(self), 0);
    if (made && self->table &&
        !attach((SharedDict *)made, self->type, fr_rt_table_copy(self->table))) {
        Py_DECREF(made);
        return PyErr_NoMemory();
    }
    return made;
}

static PyObject *get_native_type(PyObject *self, void *Py_UNUSED(closure))
{
    PyObject *type = ((SharedDict *)self)->native_type;
    return Py_NewRef(type ? type : Py_None);
}

static void deallocate(PyObject *object)
{
    SharedDict *self = (SharedDict *)object;
    fr_rt_release((FrOwner *)self->table);
    Py_XDECREF(self->native_type);
    Py_TYPE(self)->tp_free(self);
    fr_tidy_up();
}

PyTypeObject fr_shared_dict_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.SharedDict",
    .tp_basicsize = sizeof(SharedDict),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = deallocate,
    .tp_as_mapping =
        &(PyMappingMethods){(lenfunc)length, (binaryfunc)getitem, (objobjargproc)assign},
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = (objobjproc)contains},
    .tp_getset = (PyGetSetDef[]){{.name = "_native_type", .get = get_native_type}, {0}},
    .tp_methods =
        (PyMethodDef[]){
            FR_PY_METHOD("_begin", begin, METH_O),
            FR_PY_METHOD("_item_from", item_from, METH_VARARGS),
            FR_PY_METHOD("popitem", popitem, METH_NOARGS),
            FR_PY_METHOD("clear", clear, METH_NOARGS),
            FR_PY_METHOD("copy", copy, METH_NOARGS),
            {0},
        },
};
