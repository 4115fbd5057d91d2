#include "python/dispatcher.h"

#include <structmember.h>

#include "python/arguments.h"
#include "python/native_type.h"
#include "python/specialization.h"
#include "python/values.h"

/* Arguments of these types go to `target`, which may convert them. */
typedef struct Route Route;
struct Route {
    Route *next;
    FrSpecialization *target;
    PyObject *keep; /* the types */
    Py_ssize_t count;
    const FrType *types[];
};

typedef struct {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyObject *function;
    const FrType *type;
    bool has_weak_scalars;
    unsigned long long literal_arguments; /* a bit for each that is typed by its value */
    Route *routes;                        /* the last one used is first */
} Dispatcher;

const FrType *fr_type_of_dispatcher(PyObject *value)
{
    return PyObject_TypeCheck(value, &fr_dispatcher_class) ? ((Dispatcher *)value)->type : NULL;
}

static PyObject *name_of(const Dispatcher *self)
{
    return ((PyFunctionObject *)self->function)->func_name;
}

static bool takes(const Route *route, const FrType *const *types, Py_ssize_t count)
{
    if (route->count != count)
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (route->types[i] != types[i])
            return false;
    return true;
}

static Route *find_route(Dispatcher *self, const FrType *const *types, Py_ssize_t count)
{
    if (self->routes && takes(self->routes, types, count))
        return self->routes;
    for (Route **link = &self->routes, *route; (route = *link); link = &route->next) {
        if (!takes(route, types, count))
            continue;
        *link = route->next;
        route->next = self->routes;
        return self->routes = route;
    }
    return NULL;
}

static Route *add_route(Dispatcher *self, const FrType *const *types, Py_ssize_t count)
{
    PyObject *wrapped = fr_wrap_types(types, (uint32_t)count);
    PyObject *target =
        wrapped ? PyObject_CallMethod((PyObject *)self, "_compile_for", "(O)", wrapped) : NULL;
    Route *route = NULL;
    if (target && !Py_IS_TYPE(target, &fr_specialization_class))
        PyErr_Format(PyExc_TypeError, "expected a specialisation, not %R", target);
    else if (target && fr_is_invocable((FrSpecialization *)target) &&
             !(route = PyMem_Malloc(sizeof *route + (size_t)count * sizeof *types)))
        PyErr_NoMemory();
    if (!route) {
        Py_XDECREF(wrapped);
        Py_XDECREF(target);
        return NULL;
    }
    *route = (Route){self->routes, (FrSpecialization *)target, wrapped, count};
    memcpy(route->types, types, (size_t)count * sizeof *types);
    return self->routes = route;
}

static PyObject *blame_argument(const Dispatcher *self, Py_ssize_t index)
{
    PyObject *error = fr_take_exception();
    return FR_ASK_HOST("blame_argument", "OON", name_of(self),
                       fr_parameter_name(self->function, index), error);
}

static bool type_as_literals(const Dispatcher *self, PyObject *const *values, const FrType **types)
{
    for (unsigned long long rest = self->literal_arguments; rest; rest &= rest - 1) {
        int i = __builtin_ctzll(rest);
        bool has_literal = fr_is_integral(types[i]) || types[i] == fr_string;
        if (has_literal && !(types[i] = fr_typeof_constant(values[i])))
            return false;
    }
    return true;
}

/* Raises the current exception again, unless more literals are what the call lacks. */
static bool learn_literals(Dispatcher *self, PyObject *const *values, Py_ssize_t count)
{
    PyObject *args[count + 2];
    args[0] = (PyObject *)self;
    args[1] = fr_take_exception();
    for (Py_ssize_t i = 0; i < count; i++)
        args[i + 2] = values[i];
    PyObject *name = PyUnicode_FromString("_learn_literals");
    PyObject *done = name ? PyObject_VectorcallMethod(name, args, (size_t)count + 2, NULL) : NULL;
    Py_XDECREF(name);
    if (done == Py_False)
        fr_restore_exception(Py_NewRef(args[1]));
    Py_DECREF(args[1]);
    Py_XDECREF(done);
    return done == Py_True;
}

/* The first `ntyped` of `types` are known. */
static Route *choose_route(Dispatcher *self, PyObject *const *values, Py_ssize_t count,
                           const FrType **types, Py_ssize_t ntyped)
{
    FR_LOCAL_TYPES();
    for (Py_ssize_t i = ntyped; i < count; i++) {
        if (!(types[i] = fr_typeof(values[i]))) {
            Py_XDECREF(blame_argument(self, i));
            return NULL;
        }
    }
    for (Py_ssize_t i = 0; self->has_weak_scalars && i < count; i++)
        if (!(types[i] = fr_with_weak_numbers(types[i], values[i])))
            return NULL;
    if (self->literal_arguments && !type_as_literals(self, values, types))
        return NULL;
    Route *route = find_route(self, types, count);
    if (!route)
        route = add_route(self, types, count);
    if (!route && learn_literals(self, values, count) && type_as_literals(self, values, types))
        route = add_route(self, types, count);
    return route;
}

static PyObject *call_with_values(Dispatcher *self, PyObject *const *values, Py_ssize_t count)
{
    const FrType *types[count + 1];
    Py_ssize_t ntyped = fr_typeof_at_a_glance(values, count, types);
    bool is_plain = ntyped == count && !self->has_weak_scalars && !self->literal_arguments;
    Route *route = is_plain ? find_route(self, types, count) : NULL;
    if (!route && !(route = choose_route(self, values, count, types, ntyped)))
        return NULL;
    return fr_call_compiled(route->target, values);
}

static PyObject *call(PyObject *object, PyObject *const *args, size_t flagged_count,
                      PyObject *keywords)
{
    Dispatcher *self = (Dispatcher *)object;
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    FrParameters parameters = fr_parameters(self->function);
    if (!keywords && count == parameters.npositional && count == parameters.count)
        return call_with_values(self, args, count);

    PyObject *values = fr_bind_arguments(self->function, name_of(self), args, count, keywords);
    if (!values)
        return NULL;
    PyObject *result = call_with_values(self, PySequence_Fast_ITEMS(values), parameters.count);
    Py_DECREF(values);
    return result;
}

static void intern_type(void *context)
{
    Dispatcher *self = context;
    FR_LOCAL_TYPES();
    PyObject *name = PyObject_CallMethod(name_of(self), "replace", "ss", ".", "_");
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (text)
        self->type = fr_object_type(FR_OBJECT_FUNCTION, self, text);
    fr_retain_type(self->type);
    Py_XDECREF(name);
}

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *function = PyTuple_GET_SIZE(args) ? PyTuple_GET_ITEM(args, 0) : Py_None;
    if (!PyFunction_Check(function))
        return PyErr_Format(PyExc_TypeError, "only a Python function can be compiled, not %R",
                            function);
    /* Before Python 3.12, a class statement does not inherit the flag. */
    if (class->tp_call == PyVectorcall_Call)
        class->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;

    Dispatcher *self = (Dispatcher *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    self->vectorcall = call;
    self->function = Py_NewRef(function);
    if (!fr_run_guarded(intern_type, self))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int drop_routes(PyObject *object)
{
    Dispatcher *self = (Dispatcher *)object;
    for (Route *route; (route = self->routes);) {
        self->routes = route->next;
        Py_DECREF(route->target);
        Py_DECREF(route->keep);
        PyMem_Free(route);
    }
    return 0;
}

static PyObject *forget_routes(PyObject *self, PyObject *Py_UNUSED(ignored))
{
    drop_routes(self);
    Py_RETURN_NONE;
}

static int traverse(PyObject *object, visitproc visit, void *arg)
{
    Dispatcher *self = (Dispatcher *)object;
    Py_VISIT(self->function);
    for (Route *route = self->routes; route; route = route->next) {
        Py_VISIT(route->target);
        Py_VISIT(route->keep);
    }
    return 0;
}

static void deallocate(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    drop_routes(self);
    fr_release_type(((Dispatcher *)self)->type);
    Py_XDECREF(((Dispatcher *)self)->function);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *bind_as_method(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner))
{
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyMethodDef methods[] = {FR_PY_METHOD("_forget_routes", forget_routes, METH_NOARGS), {0}};

static PyMemberDef members[] = {
    {"py_func", T_OBJECT, offsetof(Dispatcher, function), READONLY, "The undecorated function."},
    {"_has_weak_scalars", T_BOOL, offsetof(Dispatcher, has_weak_scalars), 0, NULL},
    {"_literal_arguments", T_ULONGLONG, offsetof(Dispatcher, literal_arguments), 0, NULL},
    {0},
};

PyTypeObject fr_dispatcher_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Dispatcher",
    .tp_basicsize = sizeof(Dispatcher),
    .tp_flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Dispatcher, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_traverse = traverse,
    .tp_clear = drop_routes,
    .tp_descr_get = bind_as_method,
    .tp_methods = methods,
    .tp_members = members,
};
