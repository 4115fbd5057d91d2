#include "python/cache.h"

#include <structmember.h>

#include "cache/store.h"
#include "python/specialization.h"

typedef struct {
    PyObject ob_base;
    FrCache cache;
    PyObject *settings; /* holds the text that it points to */
} CacheObject;

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    FrCache cache = {0};
    if (!PyArg_ParseTuple(args, "ykyy", &cache.folder, &cache.limit, &cache.label, &cache.context))
        return NULL;
    CacheObject *self = (CacheObject *)class->tp_alloc(class, 0);
    if (self) {
        self->cache = cache;
        self->settings = Py_NewRef(args);
    }
    return (PyObject *)self;
}

static void deallocate(PyObject *self)
{
    Py_XDECREF(((CacheObject *)self)->settings);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *serve(CacheObject *self, PyObject *args)
{
    FrSpecialization *made;
    if (!PyArg_ParseTuple(args, "O!", &fr_specialization_class, &made) ||
        PyList_Append(made->keep, (PyObject *)self) < 0)
        return NULL;
    made->typed.cache = &self->cache;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {FR_PY_METHOD("serve", serve, METH_VARARGS), {0}};

static PyMemberDef members[] = {
    {"hits", T_UINT, offsetof(CacheObject, cache.hits), READONLY, NULL},
    {"misses", T_UINT, offsetof(CacheObject, cache.misses), READONLY, NULL},
    {0},
};

static PyTypeObject cache_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Cache",
    .tp_basicsize = sizeof(CacheObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_methods = methods,
    .tp_members = members,
};

static PyObject *cache_label(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *folder, *digits;
    Py_ssize_t size;
    FrDigest key;
    if (!PyArg_ParseTuple(args, "yy#", &folder, &digits, &size))
        return NULL;
    if (size != sizeof key)
        Py_RETURN_NONE;
    memcpy(&key, digits, sizeof key);
    FrCacheEntry entry;
    void *file = fr_load_entry(folder, key, false, &entry);
    if (!file)
        Py_RETURN_NONE;
    PyObject *label = PyUnicode_DecodeUTF8(entry.label, entry.label_size, "replace");
    free(file);
    return label;
}

static PyObject *cache_problem(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *folder;
    return PyArg_ParseTuple(args, "y", &folder) ? Py_BuildValue("z", fr_cache_problem(folder))
                                                : NULL;
}

static PyMethodDef functions[] = {
    FR_PY_METHOD("cache_label", cache_label, METH_VARARGS),
    FR_PY_METHOD("cache_problem", cache_problem, METH_VARARGS),
    {0},
};

bool fr_add_cache_api(PyObject *module)
{
    return PyModule_AddType(module, &cache_class) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
