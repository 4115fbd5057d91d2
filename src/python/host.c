/* FrHost: the compiler's questions, put to ferrule._host. */
#include "python/native_type.h"
#include "python/specialization.h"
#include "python/values.h"

static FrSpecialization *owner_of(FrTyped *asker)
{
    return asker->handle;
}

/* Steals `object` and lends it back, so that nothing leaks if the arena runs out. */
static PyObject *keep(FrTyped *asker, PyObject *object)
{
    if (!object)
        return NULL;
    int status = PyList_Append(owner_of(asker)->keep, object);
    Py_DECREF(object);
    return status == 0 ? object : NULL;
}

/* Turns the current exception into a diagnostic. `global` names the value at fault, or is NULL. */
static bool fail(FrTyped *asker, const char *global, FrDiag **error)
{
    PyObject *exception = fr_take_exception();
    PyObject *answer = keep(asker, FR_ASK_HOST("explain", "Nz", exception, global));
    int is_typing_error;
    const char *message, *help;
    if (!answer || !PyArg_ParseTuple(answer, "psz", &is_typing_error, &message, &help)) {
        bool is_too_deep = PyErr_ExceptionMatches(PyExc_RecursionError);
        PyErr_Clear();
        *error = fr_diag(&asker->arena, FR_TYPING_ERROR, "%s",
                         is_too_deep ? "calls are nested too deeply to compile"
                                     : "Python raised an exception that cannot be shown");
        return false;
    }
    *error =
        fr_diag(&asker->arena, is_typing_error ? FR_TYPING_ERROR : FR_HOST_ERROR, "%s", message);
    if (help)
        fr_help(*error, "%s", help);
    return false;
}

/* The value with a read-only copy in place of each array. */
static PyObject *frozen_copy(PyObject *value)
{
    if (PyArray_Check(value)) {
        PyObject *copy = PyArray_NewCopy((PyArrayObject *)value, NPY_ANYORDER);
        if (copy)
            PyArray_CLEARFLAGS((PyArrayObject *)copy, NPY_ARRAY_WRITEABLE);
        return copy;
    }
    if (PyArray_IsScalar(value, Void))
        return PyObject_CallMethod(value, "copy", NULL);
    if (!PyTuple_Check(value))
        return Py_NewRef(value);
    PyObject *items = PyTuple_New(PyTuple_GET_SIZE(value));
    for (Py_ssize_t i = 0; items && i < PyTuple_GET_SIZE(value); i++)
        fr_fill_tuple(&items, i, frozen_copy(PyTuple_GET_ITEM(value, i)));
    return fr_tuple_of_class(Py_TYPE(value), items);
}

static bool freeze_anew(FrTyped *asker, PyObject *value, FrConstant *constant)
{
    const FrType *type = fr_typeof_constant(value);
    if (type && asker->options.weak_scalars)
        type = fr_with_weak_numbers(type, value);
    /* A type that is defined in Python may have nothing else to keep it alive. */
    if (!type || !keep(asker, fr_wrap_type(type)) ||
        (type->nowners && !(value = keep(asker, frozen_copy(value)))))
        return false;
    FrSlot *slots = FR_NEW(&asker->arena, FrSlot, type->nparts);
    *constant = (FrConstant){type, slots};
    FrUnboxer unboxer = {.next = slots};
    bool is_unboxed = fr_unbox(&unboxer, type, value);
    return (!unboxer.kept || keep(asker, unboxer.kept)) && is_unboxed;
}

static bool freeze(FrTyped *asker, PyObject *value, FrConstant *constant)
{
    FrMap *known = &owner_of(asker)->constants;
    uintptr_t key = (uintptr_t)value;
    const FrConstant *frozen = fr_map_get(known, &key, sizeof key).constant;
    if (frozen) {
        *constant = *frozen;
        return true;
    }
    if (!keep(asker, Py_NewRef(value)) || !freeze_anew(asker, value, constant))
        return false;
    frozen = fr_copy(&asker->arena, constant, sizeof *constant);
    fr_map_slot(&asker->arena, known, &key, sizeof key)->constant = frozen;
    return true;
}

static bool constant(FrTyped *asker, void *object, const char *name, FrConstant *answer,
                     FrDiag **error)
{
    return freeze(asker, object, answer) || fail(asker, name, error);
}

/* Each is read once: lowering may come long after inference, and must see the same value. */
static PyObject *read_attribute(FrTyped *asker, PyObject *object, const char *name)
{
    size_t size = sizeof(uintptr_t) + strlen(name) + 1;
    char key[size];
    memcpy(key, &(uintptr_t){(uintptr_t)object}, sizeof(uintptr_t));
    memcpy(key + sizeof(uintptr_t), name, size - sizeof(uintptr_t));
    FrMap *known = &owner_of(asker)->constants;
    PyObject *value = (PyObject *)fr_map_get(known, key, size).constant;
    if (!value && (value = keep(asker, FR_ASK_HOST("attribute", "Os", object, name))))
        fr_map_slot(&asker->arena, known, key, size)->constant = value;
    return value;
}

static bool attribute(FrTyped *asker, const FrType *object, const char *name, FrConstant *answer,
                      FrDiag **error)
{
    PyObject *value = read_attribute(asker, object->object, name);
    return value ? constant(asker, value, name, answer, error) : fail(asker, NULL, error);
}

/* `source` is (how, index, default). */
static bool read_binding(FrTyped *asker, PyObject *source, FrBinding *binding)
{
    int from;
    PyObject *value;
    if (!PyArg_ParseTuple(source, "iIO", &from, &binding->index, &value))
        return false;
    binding->from = from;
    return from != FR_FROM_DEFAULT || freeze(asker, value, &binding->constant);
}

static bool read_target(FrTyped *asker, PyObject *answer, FrTarget *target)
{
    PyObject *callee, *sources;
    if (!PyArg_ParseTuple(answer, "O!O!", &fr_specialization_class, &callee, &PyTuple_Type,
                          &sources))
        return false;
    FrBinding *bindings = FR_NEW(&asker->arena, FrBinding, PyTuple_GET_SIZE(sources));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(sources); i++)
        if (!read_binding(asker, PyTuple_GET_ITEM(sources, i), &bindings[i]))
            return false;
    *target = (FrTarget){&((FrSpecialization *)callee)->typed, bindings};
    return true;
}

static bool resolve(FrTyped *asker, const FrRequest *request, FrTarget *target, FrDiag **error)
{
    static const char *const resolvers[] = {
        [FR_CALL_OBJECT] = "resolve_object",       [FR_CALL_BUILTIN] = "resolve_builtin",
        [FR_CALL_METHOD] = "resolve_method",       [FR_CALL_ATTRIBUTE] = "resolve_attribute",
        [FR_CALL_OFFLOADED] = "resolve_offloaded", [FR_CALL_ADAPTER] = "resolve_adapter",
    };
    PyObject *callee =
        request->callee ? fr_wrap_type(request->callee) : PyUnicode_FromString(request->name);
    PyObject *args = fr_wrap_types(request->args, request->nargs);
    PyObject *keywords = fr_wrap_names(request->keywords, request->nkeywords);
    PyObject *answer =
        keep(asker, FR_ASK_HOST(resolvers[request->kind], "NNN", callee, args, keywords));
    if (answer == Py_None)
        return false;
    return (answer && read_target(asker, answer, target)) || fail(asker, NULL, error);
}

static bool has_method(FrTyped *asker, const FrType *receiver, const char *name, FrDiag **error)
{
    PyObject *answer = keep(asker, FR_ASK_HOST("has_method", "Ns", fr_wrap_type(receiver), name));
    return answer ? answer == Py_True : fail(asker, NULL, error);
}

static bool is_instance(FrTyped *asker, const FrType *value, const FrType *classes, bool *answer,
                        FrDiag **error)
{
    PyObject *result =
        keep(asker, FR_ASK_HOST("is_instance", "NN", fr_wrap_type(value), fr_wrap_type(classes)));
    *answer = result == Py_True;
    return result || fail(asker, NULL, error);
}

const FrHost fr_python_host = {
    .constant = constant,
    .attribute = attribute,
    .resolve = resolve,
    .has_method = has_method,
    .is_instance = is_instance,
};
