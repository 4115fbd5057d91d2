#include "python/specialization.h"

#include "frontend/frontend.h"
#include "python/arguments.h"
#include "python/generator.h"
#include "python/inspection.h"
#include "python/mirrors.h"
#include "python/native_type.h"
#include "python/notes.h"
#include "python/outliving.h"
#include "python/services.h"
#include "python/values.h"

/* Calling */

static FrFault *run(const FrSpecialization *self, const FrSlot *arguments, FrSlot *results)
{
    if (!self->releases_gil)
        return self->compiled.entry(arguments, results);
    PyThreadState *thread = PyEval_SaveThread();
    FrFault *fault = self->compiled.entry(arguments, results);
    PyEval_RestoreThread(thread);
    return fault;
}

static PyObject *run_and_box(FrSpecialization *self, const FrSlot *arguments, FrMirrors *mirrors)
{
    const FrType *type = self->typed.result;
    FrSlot results[type->nparts + 1];
    FrFault *fault = run(self, arguments, results);
    /* The commonest results skip the general dispatch. */
    if (!fault && mirrors->count == 0) {
        if (type == fr_float64)
            return PyFloat_FromDouble(results[0].f64);
        if (type == fr_int64)
            return PyLong_FromLongLong(results[0].i64);
        if (type == fr_none)
            Py_RETURN_NONE;
    }
    bool is_reflected = mirrors->count == 0 || fr_reflect(mirrors);
    if (fault && is_reflected)
        return fr_raise_fault(fault);
    if (fault) {
        fr_rt_discard_fault(fault);
        return NULL;
    }
    PyObject *result = !is_reflected                ? NULL
                       : type->kind == FR_GENERATOR ? fr_box_generator(self, results[0].pointer)
                                                    : fr_box(type, results);
    fr_release_parts(type, results);
    return result;
}

PyObject *fr_call_compiled(FrSpecialization *self, PyObject *const *values)
{
    FrSlot arguments[self->nparts + 1];
    FrOwner owners[self->nowners + 1];
    FrOwner *copies[self->nowners + 1];
    FrUnboxer unboxer = {.next = arguments,
                         .owners = owners,
                         .copies = copies,
                         .is_counted = self->may_store_arguments};
    FrMirrors mirrors = {.lent_sets = &unboxer.lent_sets};
    unboxer.mirrors = &mirrors;

    /* Another thread may recompile the function while this code runs. */
    Py_INCREF(self);
    bool is_unboxed = fr_unbox_each(&unboxer, self->typed.params, values, self->nparams);
    PyObject *result = is_unboxed ? run_and_box(self, arguments, &mirrors) : NULL;
    if (mirrors.all)
        fr_drop_mirrors(&mirrors);
    if (!fr_end_unboxing(&unboxer))
        Py_CLEAR(result);
    fr_tidy_up();
    Py_DECREF(self);
    return result;
}

/* Making */

typedef struct {
    FrSpecialization *self;
    PyObject *function, *params, *result, *locals;
    int is_library;
} Recipe;

static bool read_locals(FrTyped *typed, PyObject *locals)
{
    FrLocal *all = FR_NEW(&typed->arena, FrLocal, PyDict_GET_SIZE(locals));
    typed->options.locals = all;
    PyObject *name, *type;
    for (Py_ssize_t position = 0; PyDict_Next(locals, &position, &name, &type);) {
        FrLocal *local = &all[typed->options.nlocals++];
        if (!(local->name = PyUnicode_AsUTF8(name)) || !(local->type = fr_unwrap_type(type)))
            return false;
    }
    return true;
}

static uint32_t longest_tuple(const FrType *const *types, uint32_t count)
{
    uint32_t longest = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t length = types[i]->kind == FR_TUPLE ? types[i]->count : 0;
        uint32_t inner = longest_tuple(types[i]->items, length);
        longest = Py_MAX(longest, Py_MAX(length, inner));
    }
    return longest;
}

static void follow_recipe(void *context)
{
    const Recipe *recipe = context;
    FrSpecialization *self = recipe->self;
    FrTyped *typed = &self->typed;
    FR_COLLECT_TYPES(&typed->held);
    if (!(typed->params = fr_unwrap_types(&typed->arena, recipe->params)))
        return;
    self->nparams = (uint32_t)PyTuple_GET_SIZE(recipe->params);
    for (uint32_t i = 0; i < self->nparams; i++) {
        self->nparts += typed->params[i]->nparts;
        self->nowners += typed->params[i]->nowners;
        self->may_store_arguments |= typed->params[i]->holds_shared;
    }
    if (recipe->result != Py_None && !(typed->declared_result = fr_unwrap_type(recipe->result)))
        return;
    fr_start_watch(&self->front_end);
    if (read_locals(typed, recipe->locals))
        typed->fn = fr_translate(&typed->arena, recipe->function, recipe->is_library,
                                 longest_tuple(typed->params, self->nparams), self->keep);
    fr_lap(&self->front_end, FR_PHASE_TYPING);
}

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"function",    "params",          "result",   "locals",
                            "is_library",  "fastmath",        "inlining", "parallel",
                            "boundscheck", "numpy_errors",    "nogil",    "weak_scalars",
                            "unfused",     "ignores_signals", NULL};
    Recipe recipe;
    int fastmath, inlining, parallel, boundscheck, numpy_errors, nogil, weak_scalars, unfused;
    int ignores_signals = 0;
    if (!PyArg_ParseTupleAndKeywords(
            args, keywords, "O!O!OO!piipppppp|p", names, &PyFunction_Type, &recipe.function,
            &PyTuple_Type, &recipe.params, &recipe.result, &PyDict_Type, &recipe.locals,
            &recipe.is_library, &fastmath, &inlining, &parallel, &boundscheck, &numpy_errors,
            &nogil, &weak_scalars, &unfused, &ignores_signals))
        return NULL;
    Py_ssize_t nparams = fr_parameters(recipe.function).count;
    if (PyTuple_GET_SIZE(recipe.params) != nparams)
        return PyErr_Format(PyExc_TypeError,
                            "the signature has %zd argument type(s), but %U() takes %zd",
                            PyTuple_GET_SIZE(recipe.params),
                            ((PyFunctionObject *)recipe.function)->func_name, nparams);

    FrSpecialization *self = recipe.self = (FrSpecialization *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    self->typed.host = &fr_python_host;
    self->typed.handle = self;
    self->typed.options = (FrOptions){.fastmath = (FrFlags)fastmath,
                                      .inlining = (FrInlining)inlining,
                                      .parallel = parallel,
                                      .nogil = nogil,
                                      .boundscheck = boundscheck,
                                      .numpy_errors = numpy_errors,
                                      .weak_scalars = weak_scalars,
                                      .ignores_signals = ignores_signals,
                                      .unfused = unfused};
    self->releases_gil = nogil;
    self->keep = Py_BuildValue("[OOO]", recipe.params, recipe.result, recipe.locals);
    if (!self->keep || !fr_run_with_room(follow_recipe, &recipe))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((FrSpecialization *)self)->keep);
    return 0;
}

static void deallocate(PyObject *object)
{
    FrSpecialization *self = (FrSpecialization *)object;
    PyObject_GC_UnTrack(self);
    fr_free_program(self->compiled.program);
    fr_free_typed(&self->typed);
    Py_XDECREF(self->keep);
    PyObject_GC_Del(self);
}

/* Compiling */

static PyObject *wrap_diagnostic(const FrDiag *diag)
{
    static const char *const kinds[] = {
        [FR_TYPING_ERROR] = "typing",
        [FR_UNSUPPORTED] = "unsupported",
        [FR_INTERNAL_ERROR] = "internal",
        [FR_HOST_ERROR] = "host",
        [FR_PERFORMANCE_WARNING] = "performance",
    };
    PyObject *labels = PyTuple_New(diag->labels.n);
    for (uint32_t i = 0; labels && i < diag->labels.n; i++)
        fr_fill_tuple(&labels, i, fr_wrap_span(diag->labels.at[i].span, diag->labels.at[i].text));
    PyObject *callers = labels ? PyTuple_New(diag->callers.n) : NULL;
    for (uint32_t i = 0; callers && i < diag->callers.n; i++)
        fr_fill_tuple(&callers, i, fr_wrap_span(diag->callers.at[i], NULL));
    return Py_BuildValue("sszNN", kinds[diag->kind], diag->message, diag->help, labels, callers);
}

PyObject *fr_raise_status(FrSpecialization *self, FrStatus status)
{
    if (status == FR_OUT_OF_MEMORY)
        return PyErr_NoMemory();
    return FR_ASK_HOST("raise_diagnostic", "Nz", wrap_diagnostic(self->typed.error),
                       self->typed.error->missing);
}

bool fr_is_idle(const FrSpecialization *self)
{
    return (self->typed.state != FR_TYPING && self->typed.state != FR_PROVISIONAL) ||
           PyErr_Format(PyExc_RuntimeError, "%s() was called while it was being compiled",
                        self->typed.fn->source->function);
}

static PyObject *infer(FrSpecialization *self, PyObject *Py_UNUSED(ignored))
{
    if (!fr_is_idle(self))
        return NULL;
    FrStatus status = fr_type(&self->typed);
    return status == FR_OK ? Py_NewRef(Py_None) : fr_raise_status(self, status);
}

static PyObject *compile(FrSpecialization *self, PyObject *Py_UNUSED(ignored))
{
    if (self->compiled.entry)
        return PyTuple_New(0);
    if (!fr_is_idle(self))
        return NULL;
    FrCompiled compiled = {0};
    FrStatus status = fr_compile(&self->typed, &compiled);
    if (status != FR_OK)
        return fr_raise_status(self, status);
    compiled.watch.seconds[FR_PHASE_TYPING] += self->front_end.seconds[FR_PHASE_TYPING];
    self->compiled = compiled;
    self->releases_gil |= compiled.uses_threads;
    self->may_store_arguments |=
        self->typed.result->holds_shared || (compiled.escapes & FR_SHOWS_CONTAINER);
    /* Nothing tells when a container lets go of an item. */
    if (fr_may_be_outlived(self))
        Py_INCREF(self);

    PyObject *warnings = PyTuple_New(compiled.nwarnings);
    for (uint32_t i = 0; warnings && i < compiled.nwarnings; i++)
        fr_fill_tuple(&warnings, i, wrap_diagnostic(compiled.warnings[i]));
    return warnings;
}

bool fr_is_invocable(const FrSpecialization *self)
{
    if (!self->compiled.entry)
        return PyErr_Format(PyExc_RuntimeError, "the function has no machine code");
    return self->nparts + self->typed.result->nparts <= FR_MAX_PARTS ||
           PyErr_Format(PyExc_ValueError,
                        "the arguments and result of %s() may have at most %d machine words; use "
                        "an array in place of a large tuple",
                        self->typed.fn->source->function, FR_MAX_PARTS);
}

static PyObject *listing(FrSpecialization *self, PyObject *args)
{
    int stage;
    if (!PyArg_ParseTuple(args, "i", &stage) || !fr_is_idle(self))
        return NULL;
    FrArena arena = {0};
    const char *text;
    FrStatus status = fr_listing(&self->typed, (FrStage)stage, &arena, &text);
    PyObject *result = status == FR_OK ? PyUnicode_FromString(text) : fr_raise_status(self, status);
    fr_arena_free(&arena);
    return result;
}

static PyObject *explain(FrSpecialization *self, PyObject *Py_UNUSED(ignored))
{
    if (!fr_is_idle(self))
        return NULL;
    FrNotes notes = {0};
    FrStatus status = fr_explain(&self->typed, &notes);
    PyObject *all = status == FR_OK ? fr_wrap_notes(&notes) : fr_raise_status(self, status);
    fr_arena_free(&notes.arena);
    return all ? Py_BuildValue("NN", all, fr_wrap_times(&self->compiled.watch)) : NULL;
}

static PyObject *get_result(PyObject *self, void *Py_UNUSED(closure))
{
    const FrTyped *typed = &((FrSpecialization *)self)->typed;
    return fr_wrap_type(typed->state == FR_TYPED ? typed->result : NULL);
}

static PyObject *get_closed_params(PyObject *object, void *Py_UNUSED(closure))
{
    const FrSpecialization *self = (FrSpecialization *)object;
    const FrTyped *typed = &self->typed;
    PyObject *all = PyTuple_New(self->nparams);
    for (uint32_t i = 0; all && i < self->nparams; i++) {
        const FrType *type = typed->params[i];
        if (type->is_open && typed->state == FR_TYPED)
            type = typed->types[typed->fn->params.at[i]];
        fr_fill_tuple(&all, i, fr_wrap_type(type));
    }
    return all;
}

static PyObject *get_costs(PyObject *self, void *Py_UNUSED(closure))
{
    const FrCompiled *compiled = &((FrSpecialization *)self)->compiled;
    return Py_BuildValue("NI", fr_wrap_times(&compiled->watch), compiled->ninstructions);
}

static PyMethodDef methods[] = {
    FR_PY_METHOD("annotations", fr_get_annotations, METH_O),
    FR_PY_METHOD("trace_types", fr_trace_types, METH_NOARGS),
    FR_PY_METHOD("infer", infer, METH_NOARGS),
    FR_PY_METHOD("compile", compile, METH_NOARGS),
    FR_PY_METHOD("explain", explain, METH_NOARGS),
    FR_PY_METHOD("listing", listing, METH_VARARGS),
    {0},
};

static PyGetSetDef attributes[] = {{.name = "result", .get = get_result},
                                   {.name = "closed_params", .get = get_closed_params},
                                   {.name = "costs", .get = get_costs},
                                   {0}};

PyTypeObject fr_specialization_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Specialization",
    .tp_basicsize = sizeof(FrSpecialization),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_traverse = traverse,
    .tp_methods = methods,
    .tp_getset = attributes,
};
