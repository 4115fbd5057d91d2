/* The module ferrule._core. */
#define FR_IMPORTS_NUMPY
#include "python/core.h"

#include "base/hold.h"
#include "codegen/codegen.h"
#include "driver/room.h"
#include "python/arguments.h"
#include "python/cache.h"
#include "python/device.h"
#include "python/dispatcher.h"
#include "python/generator.h"
#include "python/gpu.h"
#include "python/inspection.h"
#include "python/kernel.h"
#include "python/native_type.h"
#include "python/offload.h"
#include "python/services.h"
#include "python/shadow.h"
#include "python/shared_list.h"
#include "python/specialization.h"
#include "python/tables.h"
#include "python/ufunc.h"
#include "types/unify.h"

PyObject *fr_host_module(void)
{
    static PyObject *module;
    return module ? module : (module = PyImport_ImportModule("ferrule._host"));
}

static bool has_succeeded(bool had_memory)
{
    if (!had_memory)
        PyErr_NoMemory();
    return !PyErr_Occurred();
}

bool fr_run_guarded(void (*work)(void *), void *context)
{
    return has_succeeded(fr_guarded(work, context));
}

bool fr_run_with_room(void (*work)(void *), void *context)
{
    return has_succeeded(fr_guarded_with_room(work, context));
}

PyObject *fr_take_exception(void)
{
    PyObject *class, *exception, *traceback;
    PyErr_Fetch(&class, &exception, &traceback);
    PyErr_NormalizeException(&class, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    Py_XDECREF(class);
    Py_XDECREF(traceback);
    return exception;
}

void fr_restore_exception(PyObject *exception)
{
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
}

/* bind(function, name, /, *args, **kwargs) */
static PyObject *bind(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count,
                      PyObject *keywords)
{
    if (count < 2 || !PyFunction_Check(args[0]) || !PyUnicode_Check(args[1]))
        return PyErr_Format(PyExc_TypeError, "bind() needs a function and a name");
    return fr_bind_arguments(args[0], args[1], args + 2, count - 2, keywords);
}

typedef struct {
    FrArena arena;
    FrHostMachine machine;
} MachineQuery;

static void query_machine(void *context)
{
    MachineQuery *query = context;
    query->machine = fr_codegen_machine(&query->arena);
}

static PyObject *machine(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    MachineQuery query = {0};
    PyObject *result = NULL;
    if (fr_run_with_room(query_machine, &query))
        result = Py_BuildValue("{ss ss ss ss}", "llvm_version", query.machine.llvm_version,
                               "triple", query.machine.triple, "cpu", query.machine.cpu, "features",
                               query.machine.features);
    fr_arena_free(&query.arena);
    return result;
}

typedef struct {
    const char *text;
    PyObject *problem;
} SnippetCheck;

static void read_snippet(void *context)
{
    SnippetCheck *check = context;
    FR_LOCAL_ARENA(arena);
    const char *problem = fr_codegen_check_snippet(&arena, check->text);
    check->problem = problem ? PyUnicode_DecodeUTF8(problem, (Py_ssize_t)strlen(problem), "replace")
                             : Py_NewRef(Py_None);
}

static PyObject *check_snippet(PyObject *Py_UNUSED(module), PyObject *args)
{
    SnippetCheck check = {0};
    if (PyArg_ParseTuple(args, "s", &check.text))
        fr_run_guarded(read_snippet, &check);
    return check.problem;
}

static PyObject *live_owners(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(fr_rt_live_owners());
}

static PyObject *live_types(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromSize_t(fr_count_types());
}

static PyObject *thread_id(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(fr_rt_thread_id());
}

static PyObject *num_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromLongLong(fr_rt_num_threads());
}

static PyObject *set_num_threads(PyObject *Py_UNUSED(module), PyObject *count)
{
    Py_ssize_t n = PyNumber_AsSsize_t(count, NULL);
    if (PyErr_Occurred())
        return NULL;
    if (!fr_rt_set_num_threads(n))
        return PyErr_Format(PyExc_ValueError, "The number of threads must be between 1 and %lld",
                            (long long)fr_rt_max_threads());
    Py_RETURN_NONE;
}

/* Gives the limit that the runtime accepted. */
static PyObject *set_max_threads(PyObject *Py_UNUSED(module), PyObject *count)
{
    Py_ssize_t n = PyNumber_AsSsize_t(count, NULL);
    if (PyErr_Occurred())
        return NULL;
    fr_rt_set_max_threads(n);
    return PyLong_FromLongLong(fr_rt_max_threads());
}

static PyObject *swap_chunk_size(PyObject *Py_UNUSED(module), PyObject *size)
{
    Py_ssize_t n = PyNumber_AsSsize_t(size, NULL);
    return PyErr_Occurred() ? NULL : PyLong_FromLongLong(fr_rt_swap_chunk_size(n));
}

static PyMethodDef functions[] = {
    FR_PY_METHOD("bind", bind, METH_FASTCALL | METH_KEYWORDS),
    FR_PY_METHOD("rule_names", fr_rule_names, METH_NOARGS),
    FR_PY_METHOD("machine", machine, METH_NOARGS),
    FR_PY_METHOD("check_snippet", check_snippet, METH_VARARGS),
    FR_PY_METHOD("live_owners", live_owners, METH_NOARGS),
    FR_PY_METHOD("live_types", live_types, METH_NOARGS),
    FR_PY_METHOD("thread_id", thread_id, METH_NOARGS),
    FR_PY_METHOD("num_threads", num_threads, METH_NOARGS),
    FR_PY_METHOD("set_num_threads", set_num_threads, METH_O),
    FR_PY_METHOD("swap_chunk_size", swap_chunk_size, METH_O),
    FR_PY_METHOD("set_max_threads", set_max_threads, METH_O),
    {0},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "ferrule._core",
    .m_doc = "Ferrule's compiler and runtime.",
    .m_size = -1,
    .m_methods = functions,
};

static bool add_constants(PyObject *module)
{
    const struct {
        const char *name;
        long value;
    } constants[] = {
#define X(name) {#name, FR_##name}
        X(NNAN),          X(NINF),           X(NSZ),
        X(ARCP),          X(CONTRACT),       X(AFN),
        X(REASSOC),       X(FASTMATH),       X(INLINE_IF_SMALL),
        X(INLINE_ALWAYS), X(INLINE_AS_PART), X(INLINE_NEVER),
        X(FROM_ARGUMENT), X(FROM_DEFAULT),   X(FROM_REST),
        X(PROMOTES),      X(SAFE),           X(UNSAFE),
        X(STAGE_LOWERED), X(STAGE_FUSED),    X(STAGE_SCALAR),
        X(STAGE_LLVM),    X(STAGE_ASSEMBLY), X(MAX_RANK),
        X(STAGE_GPU),
#undef X
    };
    for (size_t i = 0; i < FR_COUNT(constants); i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return false;
    return true;
}

PyMODINIT_FUNC PyInit__core(void)
{
    if (PyArray_ImportNumPyAPI() < 0 || !fr_define_services())
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddType(module, &fr_native_type_class) < 0 ||
                   PyModule_AddType(module, &fr_specialization_class) < 0 ||
                   PyModule_AddType(module, &fr_dispatcher_class) < 0 ||
                   PyModule_AddType(module, &fr_shared_list_class) < 0 ||
                   PyModule_AddType(module, &fr_shared_dict_class) < 0 ||
                   PyModule_AddType(module, &fr_generator_class) < 0 ||
                   PyModule_AddType(module, &fr_kernel_class) < 0 ||
                   PyModule_AddType(module, &fr_ptx_class) < 0 || !fr_add_cache_api(module) ||
                   PyModule_AddType(module, &fr_driver_class) < 0 || !fr_add_shadow_class(module) ||
                   PyModule_AddFunctions(module, fr_native_type_functions) < 0 ||
                   PyModule_AddFunctions(module, fr_offload_functions) < 0 ||
                   PyModule_AddFunctions(module, fr_ufunc_functions) < 0 ||
                   !fr_add_devices(module) || !add_constants(module)))
        Py_CLEAR(module);
    return module;
}
