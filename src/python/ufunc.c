#include "python/ufunc.h"

#include "python/ufunc_loop.h"

/* The items of the tuple that a ufunc keeps in its `obj`. */
enum { HOST, NAME, DOC, LOOPS, MAPS_ITEMS, IS_PARALLEL, HAS_BRANCHES };

static PyObject *kept_by(PyObject *ufunc, int index)
{
    return PyTuple_GET_ITEM(((PyUFuncObject *)ufunc)->obj, index);
}

/* With None for NULL. */
static PyObject *tuple_of(const void *objects, int count)
{
    PyObject *const *items = objects;
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++)
        PyTuple_SET_ITEM(tuple, i, Py_NewRef(items[i] ? items[i] : Py_None));
    return tuple;
}

static bool is_tuple_of(PyObject *tuple, int count, PyTypeObject *class)
{
    bool fits = PyTuple_Check(tuple) && PyTuple_GET_SIZE(tuple) == count;
    for (int i = 0; fits && i < count; i++)
        fits = PyObject_TypeCheck(PyTuple_GET_ITEM(tuple, i), class);
    return fits || PyErr_Format(PyExc_TypeError, "expected a tuple of %d of %s, not %R", count,
                                class->tp_name, tuple);
}

/* Steals `answer`, and gives new references to its items. */
static bool unpack(PyObject *answer, int count, PyTypeObject *class, void *objects)
{
    PyObject **items = objects;
    bool fits = answer && is_tuple_of(answer, count, class);
    for (int i = 0; fits && i < count; i++)
        items[i] = Py_NewRef(PyTuple_GET_ITEM(answer, i));
    Py_XDECREF(answer);
    return fits;
}

/* What NumPy asks */

static int promote(PyObject *ufunc, PyArray_DTypeMeta *const given[],
                   PyArray_DTypeMeta *const fixed[], PyArray_DTypeMeta *chosen[])
{
    int count = ((PyUFuncObject *)ufunc)->nargs;
    PyObject *answer = PyObject_CallMethod(kept_by(ufunc, HOST), "_promote", "NN",
                                           tuple_of(given, count), tuple_of(fixed, count));
    return unpack(answer, count, &PyArrayDTypeMeta_Type, chosen) ? 0 : -1;
}

/* For units of time and records. NumPy does not say which ufunc is asking. */
static NPY_CASTING resolve_descriptors(struct PyArrayMethodObject_tag *Py_UNUSED(method),
                                       PyArray_DTypeMeta *const *Py_UNUSED(classes),
                                       PyArray_Descr *const *Py_UNUSED(given),
                                       PyArray_Descr **chosen, npy_intp *Py_UNUSED(view_offset))
{
    PyObject *module = PyImport_ImportModule("ferrule.ufuncs._host");
    PyObject *answer = module ? PyObject_CallMethod(module, "chosen_dtypes", NULL) : NULL;
    Py_XDECREF(module);
    int count = answer && PyTuple_Check(answer) ? (int)PyTuple_GET_SIZE(answer) : 0;
    return unpack(answer, count, &PyArrayDescr_Type, chosen) ? NPY_NO_CASTING : -1;
}

/* Borrowed. */
static PyObject *add_capsule(PyObject *ufunc, PyObject *key, PyArray_Descr *const *dtypes)
{
    PyObject *compile = PyObject_CallMethod(kept_by(ufunc, HOST), "_compiler_for", "(O)", key);
    if (!compile)
        return NULL;
    FrLoopSettings settings = {
        .ufunc = (PyUFuncObject *)ufunc,
        .compile = compile,
        .maps_items = kept_by(ufunc, MAPS_ITEMS) == Py_True,
        .is_parallel = kept_by(ufunc, IS_PARALLEL) == Py_True,
        .has_branches = kept_by(ufunc, HAS_BRANCHES) == Py_True,
    };
    PyObject *entry = Py_BuildValue("NN", fr_new_ufunc_loop(settings, dtypes), compile);
    PyObject *kept = entry ? PyDict_SetDefault(kept_by(ufunc, LOOPS), key, entry) : NULL;
    Py_XDECREF(entry);
    return kept;
}

static int get_loop(PyArrayMethod_Context *context, int Py_UNUSED(aligned),
                    int Py_UNUSED(move_references), const npy_intp *Py_UNUSED(strides),
                    PyArrayMethod_StridedLoop **function, NpyAuxData **auxiliary,
                    NPY_ARRAYMETHOD_FLAGS *flags)
{
    PyObject *ufunc = context->caller;
    PyObject *key = tuple_of(context->descriptors, ((PyUFuncObject *)ufunc)->nargs);
    PyObject *entry = key ? PyDict_GetItemWithError(kept_by(ufunc, LOOPS), key) : NULL;
    if (!entry && !PyErr_Occurred())
        entry = add_capsule(ufunc, key, context->descriptors);
    Py_XDECREF(key);
    if (!entry)
        return -1;
    *function = fr_run_ufunc_loop;
    *auxiliary = PyCapsule_GetPointer(PyTuple_GET_ITEM(entry, 0), NULL);
    *flags = 0;
    return 0;
}

static int get_initial(PyArrayMethod_Context *context, npy_bool Py_UNUSED(is_empty), void *initial)
{
    int identity = ((PyUFuncObject *)context->caller)->identity;
    if (identity != PyUFunc_Zero && identity != PyUFunc_One)
        return 0;
    PyObject *value = PyLong_FromLong(identity == PyUFunc_One);
    int status = value ? PyArray_Pack(context->descriptors[0], initial, value) : -1;
    Py_XDECREF(value);
    return status < 0 ? -1 : 1;
}

/* What the host asks */

static bool add_promoter(PyObject *ufunc)
{
    static PyObject *const any[NPY_MAXARGS];
    PyObject *classes = tuple_of(any, ((PyUFuncObject *)ufunc)->nargs);
    PyObject *promoter = classes ? PyCapsule_New(promote, "numpy._ufunc_promoter", NULL) : NULL;
    bool is_added = promoter && PyUFunc_AddPromoter(ufunc, classes, promoter) == 0;
    Py_XDECREF(classes);
    Py_XDECREF(promoter);
    return is_added;
}

/* new_ufunc(host, name, doc, nin, nout, identity, layout, writable, is_parallel, has_branches),
 * where `writable` has a bit for each input. Without a layout, the function maps items to an item.
 */
static PyObject *new_ufunc(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *host, *name, *doc, *is_parallel, *has_branches;
    int nin, nout, identity;
    const char *layout;
    unsigned long long writable;
    if (!PyArg_ParseTuple(args, "OUUiiizKO!O!", &host, &name, &doc, &nin, &nout, &identity, &layout,
                          &writable, &PyBool_Type, &is_parallel, &PyBool_Type, &has_branches) ||
        PyUFunc_ImportUFuncAPI() < 0)
        return NULL;
    const char *name_text = PyUnicode_AsUTF8(name);
    const char *doc_text = name_text ? PyUnicode_AsUTF8(doc) : NULL;
    if (!doc_text)
        return NULL;
    PyObject *made = PyUFunc_FromFuncAndDataAndSignature(NULL, NULL, NULL, 0, nin, nout, identity,
                                                         name_text, doc_text, 0, layout);
    if (!made)
        return NULL;
    PyUFuncObject *ufunc = (PyUFuncObject *)made;
    for (int i = 0; i < nin; i++)
        if (writable >> i & 1)
            ufunc->op_flags[i] = NPY_ITER_READWRITE | NPY_ITER_UPDATEIFCOPY;
    ufunc->obj = Py_BuildValue("OOO{}OOO", host, name, doc, layout ? Py_False : Py_True,
                               is_parallel, has_branches);
    if (!PyObject_GC_IsTracked(made))
        PyObject_GC_Track(made);
    if (!ufunc->obj || !add_promoter(made))
        Py_CLEAR(made);
    return made;
}

/* add_ufunc_loop(ufunc, classes of dtypes), once for each tuple of classes. */
static PyObject *add_ufunc_loop(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyUFuncObject *ufunc;
    PyObject *classes;
    if (PyUFunc_ImportUFuncAPI() < 0 ||
        !PyArg_ParseTuple(args, "O!O", &PyUFunc_Type, &ufunc, &classes) ||
        !is_tuple_of(classes, ufunc->nargs, &PyArrayDTypeMeta_Type))
        return NULL;
    PyArray_DTypeMeta **dtypes = (PyArray_DTypeMeta **)PySequence_Fast_ITEMS(classes);
    PyType_Slot slots[4] = {{NPY_METH_get_loop, get_loop},
                            {NPY_METH_get_reduction_initial, get_initial}};
    for (int i = 0; i < ufunc->nargs; i++)
        if (dtypes[i]->flags & NPY_DT_PARAMETRIC)
            slots[2] = (PyType_Slot){NPY_METH_resolve_descriptors, resolve_descriptors};
    PyArrayMethod_Spec spec = {
        .name = ufunc->name,
        .nin = ufunc->nin,
        .nout = ufunc->nout,
        .casting = NPY_NO_CASTING,
        .flags = ufunc->identity == PyUFunc_None ? 0 : NPY_METH_IS_REORDERABLE,
        .dtypes = dtypes,
        .slots = slots,
    };
    return PyUFunc_AddLoopFromSpec((PyObject *)ufunc, &spec) < 0 ? NULL : Py_NewRef(Py_None);
}

PyMethodDef fr_ufunc_functions[] = {
    FR_PY_METHOD("new_ufunc", new_ufunc, METH_VARARGS),
    FR_PY_METHOD("add_ufunc_loop", add_ufunc_loop, METH_VARARGS),
    {0},
};
