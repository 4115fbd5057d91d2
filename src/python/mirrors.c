#include "python/mirrors.h"

#include "python/native_type.h"
#include "types/lifetime.h"
#include "types/unify.h"

/* Items */

typedef struct {
    const FrType *from, *to;
    bool fits;
} Fitting;

static void try_fitting(void *context)
{
    Fitting *fitting = context;
    fitting->fits = fr_conversion(fitting->from, fitting->to) != FR_NO_CONVERSION &&
                    !fr_loses_kind(fitting->from, fitting->to);
}

/* Python code may have changed a list since it was typed, so no item is taken on trust. */
static bool check_item(const FrType *list, PyObject *value)
{
    const FrType *item = list->item;
    if (item->kind == FR_LIST && !item->is_shared && PyList_CheckExact(value))
        return true;
    FR_LOCAL_TYPES();
    Fitting fitting = {.from = fr_typeof(value), .to = item};
    if (fitting.from == item)
        return true;
    if (!fitting.from || !fr_run_guarded(try_fitting, &fitting))
        return false;
    if (!fitting.fits)
        Py_XDECREF(FR_ASK_HOST(
            "refuse", "N",
            PyUnicode_FromFormat("%s cannot be stored in %s", fitting.from->name, list->name)));
    return fitting.fits;
}

static bool unbox_any_item(FrMirrors *mirrors, const FrType *item, PyObject *value, FrSlot *record)
{
    FrSlot parts[item->nparts + 1];
    FrOwner *copies[item->nowners + 1];
    memset(parts, 0, sizeof parts);
    FrUnboxer unboxer = {.next = parts, .copies = copies, .is_counted = true, .mirrors = mirrors};
    unboxer.lent_sets = mirrors ? *mirrors->lent_sets : NULL;
    bool is_unboxed = fr_unbox(&unboxer, item, value);
    if (mirrors) {
        *mirrors->lent_sets = unboxer.lent_sets;
        unboxer.lent_sets = NULL;
    }
    if (is_unboxed) {
        unboxer.ncopies = 0; /* The record takes them over. */
        for (uint32_t i = 0; i < item->nparts; i++)
            record[item->record_slots[i]] = parts[i];
    }
    return fr_end_unboxing(&unboxer) && is_unboxed;
}

bool fr_unbox_item(FrMirrors *mirrors, const FrType *list, PyObject *value, FrSlot *record)
{
    if (list->item == fr_float64 && PyFloat_CheckExact(value)) {
        record->f64 = PyFloat_AS_DOUBLE(value);
        return true;
    }
    if (list->item == fr_int64 && PyLong_CheckExact(value)) {
        int overflow;
        record->i64 = PyLong_AsLongLongAndOverflow(value, &overflow);
        if (!overflow)
            return true;
    }
    Py_INCREF(value);
    bool is_unboxed = check_item(list, value) && unbox_any_item(mirrors, list->item, value, record);
    Py_DECREF(value);
    return is_unboxed;
}

void fr_release_record(const FrType *item, const FrSlot *record)
{
    for (uint32_t i = 0; i < item->nowners; i++)
        fr_rt_release(record[i].pointer);
}

/* Lists */

typedef struct FrMirror {
    PyObject *original;
    const FrType *type;
    FrList *copy;
    FrList *before; /* the records as they were, to tell which have changed */
} Mirror;

enum { FEW = 8 };

static FrList *copy_items(FrMirrors *mirrors, const FrType *type, PyObject *list)
{
    Py_ssize_t length = PyList_GET_SIZE(list);
    FrList *copy = fr_rt_list_new(type->item->nparts, type->item->nowners, length);
    if (!copy)
        return (FrList *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < length; i++) {
        if (PyList_GET_SIZE(list) != length)
            PyErr_SetString(PyExc_RuntimeError, "a list changed size while it was being passed");
        else if (fr_unbox_item(mirrors, type, PyList_GET_ITEM(list, i),
                               copy->records + i * copy->nslots))
            continue;
        fr_rt_release(&copy->owner);
        return NULL;
    }
    return copy;
}

/* NULL, perhaps with an exception, if there is none. */
static Mirror *find_mirror(const FrMirrors *mirrors, PyObject *list)
{
    for (Py_ssize_t i = 0; i < mirrors->count && i < FEW; i++)
        if (mirrors->all[i].original == list)
            return &mirrors->all[i];
    PyObject *key = mirrors->places ? PyLong_FromVoidPtr(list) : NULL;
    PyObject *place = key ? PyDict_GetItemWithError(mirrors->places, key) : NULL;
    Py_XDECREF(key);
    return place ? &mirrors->all[PyLong_AsSsize_t(place)] : NULL;
}

static bool note_place(FrMirrors *mirrors, PyObject *list)
{
    if (!mirrors->places && !(mirrors->places = PyDict_New()))
        return false;
    PyObject *key = PyLong_FromVoidPtr(list), *place = PyLong_FromSsize_t(mirrors->count);
    bool is_noted = key && place && PyDict_SetItem(mirrors->places, key, place) == 0;
    Py_XDECREF(key);
    Py_XDECREF(place);
    return is_noted;
}

static bool add_mirror(FrMirrors *mirrors, Mirror mirror)
{
    if (mirrors->count == mirrors->capacity) {
        Py_ssize_t capacity = mirrors->capacity ? 2 * mirrors->capacity : FEW;
        Mirror *all = PyMem_Realloc(mirrors->all, (size_t)capacity * sizeof *all);
        if (!all)
            return PyErr_NoMemory();
        mirrors->all = all;
        mirrors->capacity = capacity;
    }
    if (mirrors->count >= FEW && !note_place(mirrors, mirror.original))
        return false;
    if (!(mirror.before = fr_rt_list_gather(mirror.copy, 0, 1, mirror.copy->length)))
        return PyErr_NoMemory();
    Py_INCREF(mirror.original);
    fr_rt_retain(&mirror.copy->owner);
    mirrors->all[mirrors->count++] = mirror;
    return true;
}

FrList *fr_copy_python_list(FrMirrors *mirrors, const FrType *type, PyObject *list)
{
    const Mirror *known = mirrors ? find_mirror(mirrors, list) : NULL;
    if (known && known->type != type)
        return (FrList *)PyErr_Format(PyExc_TypeError, "one list cannot be passed as %s and as %s",
                                      known->type->name, type->name);
    if (known) {
        fr_rt_retain(&known->copy->owner);
        return known->copy;
    }
    FrList *copy = PyErr_Occurred() ? NULL : copy_items(mirrors, type, list);
    if (!copy || !mirrors || add_mirror(mirrors, (Mirror){list, type, copy, NULL}))
        return copy;
    fr_rt_release(&copy->owner);
    return NULL;
}

static bool are_same(const FrList *a, const FrList *b, int64_t start, int64_t count)
{
    size_t size = (size_t)(count * a->nslots) * sizeof(FrSlot);
    int64_t offset = start * a->nslots;
    return size == 0 || memcmp(a->records + offset, b->records + offset, size) == 0;
}

/* Items that have not changed stay the objects that they were. */
static bool write_back(const Mirror *mirror)
{
    const FrList *copy = mirror->copy, *before = mirror->before;
    if (copy->length == before->length && are_same(copy, before, 0, copy->length))
        return true;
    PyObject *list = mirror->original;
    for (int64_t i = 0; i < copy->length; i++) {
        if (i < before->length && i < PyList_GET_SIZE(list) && are_same(copy, before, i, 1))
            continue;
        PyObject *item = fr_box_record(mirror->type->item, copy->records + i * copy->nslots);
        if (!item)
            return false;
        int status = i < PyList_GET_SIZE(list) ? PyList_SetItem(list, i, Py_NewRef(item))
                                               : PyList_Append(list, item);
        Py_DECREF(item);
        if (status < 0)
            return false;
    }
    return PyList_SetSlice(list, copy->length, PY_SSIZE_T_MAX, NULL) == 0;
}

bool fr_reflect(FrMirrors *mirrors)
{
    for (Py_ssize_t i = 0; i < mirrors->count; i++)
        mirrors->all[i].copy->owner.base = mirrors->all[i].original;
    for (Py_ssize_t i = 0; i < mirrors->count; i++)
        if (!write_back(&mirrors->all[i]))
            return false;
    return true;
}

void fr_drop_mirrors(FrMirrors *mirrors)
{
    for (Py_ssize_t i = 0; i < mirrors->count; i++) {
        Mirror *mirror = &mirrors->all[i];
        mirror->copy->owner.base = NULL;
        fr_rt_release(&mirror->copy->owner);
        fr_rt_release(&mirror->before->owner);
        Py_DECREF(mirror->original);
    }
    PyMem_Free(mirrors->all);
    Py_XDECREF(mirrors->places);
}
