#include "python/services.h"

#include <frameobject.h>

#include "codegen/codegen.h"
#include "executor/cpu.h"
#include "python/calls_back.h"
#include "python/gufunc_loop.h"
#include "python/matching.h"
#include "python/signals.h"
#include "python/values.h"
#include "random/random.h"
#include "routines/loops.h"
#include "routines/routines.h"
#include "routines/text.h"

/* A function that C has called has nobody to raise to. */
static void host_report_unraisable(FrFault *fault, PyObject *function)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *pending = PyErr_Occurred() ? fr_take_exception() : NULL;
    bool is_interrupt = fault->is_interrupt;
    fr_raise_fault(fault);
    if (is_interrupt)
        fr_postpone_interrupt();
    else
        PyErr_WriteUnraisable(function);
    if (pending)
        fr_restore_exception(pending);
    PyGILState_Release(gil);
}

#if PY_VERSION_HEX < 0x030d0000
#define PyThreadState_GetUnchecked _PyThreadState_UncheckedGet
#endif

/* A task may need the GIL. Python's call of code that uses threads lets go of it, but a call
 * through an address cannot know to. */
static FrFault *parallel_without_gil(FrTask *task, const FrSlot *captures, int64_t nchunks)
{
    PyThreadState *thread = nchunks > 1 ? PyGILState_GetThisThreadState() : NULL;
    if (!thread || thread != PyThreadState_GetUnchecked())
        return fr_rt_parallel(task, captures, nchunks);
    PyEval_SaveThread();
    FrFault *fault = fr_rt_parallel(task, captures, nchunks);
    PyEval_RestoreThread(thread);
    return fault;
}

bool fr_define_services(void)
{
    static const FrSymbol symbols[] = {
        {"fr_rt_parallel", (void (*)(void))parallel_without_gil},
        {"fr_host_report_unraisable", (void (*)(void))host_report_unraisable},
        {"fr_host_run_gufunc", (void (*)(void))fr_host_run_gufunc},
        FR_SYMBOL(fr_host_matches),
        FR_SYMBOL(fr_host_leave_generator),
        {0},
    };
    const FrSymbol *poll_symbols = fr_watch_signals();
    if (!poll_symbols)
        return false;
    fr_find_builtin_exceptions();
    fr_codegen_define(symbols);
    fr_codegen_define(poll_symbols);
    fr_codegen_define(fr_call_back_symbols);
    fr_codegen_define(fr_text_symbols);
    fr_codegen_define(fr_cpu_kernel_symbols);
    fr_codegen_define(fr_routine_symbols);
    fr_codegen_define(fr_legacy_symbols);
    fr_codegen_define(fr_stdlib_symbols);
    fr_codegen_define(fr_generator_symbols);
    fr_codegen_define(fr_sampling_symbols);
    return fr_find_numpy_loops();
}

static PyObject *builtin_named(const char *name)
{
    PyObject *builtins = PyImport_AddModule("builtins");
    return builtins ? PyObject_GetAttrString(builtins, name) : NULL;
}

static PyObject *arguments_of(const FrFault *fault)
{
    PyObject *args = fault->arguments ? fr_box_record(fault->arguments,
                                                      fault->values ? fault->values->records : NULL)
                                      : PyTuple_New(0);
    if (!args || !fault->format)
        return args;
    PyObject *format = PyUnicode_FromString(fault->format);
    PyObject *message = format ? PyObject_CallMethod(format, "format", "O", args) : NULL;
    Py_XDECREF(format);
    Py_DECREF(args);
    return Py_BuildValue("(N)", message);
}

/* The class has made the exception already, since it may not take one more argument. */
static bool add_detail(PyObject *exception, const char *detail)
{
    PyObject *text = PyUnicode_DecodeUTF8(detail, (Py_ssize_t)strlen(detail), "replace");
    PyObject *before = text ? PyObject_Str(exception) : NULL;
    PyObject *args = NULL;
    if (before && PyUnicode_GET_LENGTH(before) == 0)
        args = PyTuple_Pack(1, text);
    else if (before)
        args = Py_BuildValue("(N)", PyUnicode_FromFormat("%U (%U)", before, text));
    bool is_added = args && PyObject_SetAttrString(exception, "args", args) == 0;
    Py_XDECREF(text);
    Py_XDECREF(before);
    Py_XDECREF(args);
    return is_added;
}

static bool add_cause(PyObject *exception, const FrFault *fault)
{
    if (Py_EnterRecursiveCall(" while making the causes of an exception"))
        return false;
    PyObject *cause = fr_exception_of(fault);
    Py_LeaveRecursiveCall();
    if (cause)
        PyException_SetCause(exception, cause);
    return cause;
}

PyObject *fr_exception_of(const FrFault *fault)
{
    if (fault->holds_exception) {
        PyObject *held = fr_object_of(fault->values->records[0].pointer);
        return !fault->cause || add_cause(held, fault->cause) ? Py_NewRef(held) : NULL;
    }
    PyObject *class =
        fault->exception_class ? Py_NewRef(fault->exception_class) : builtin_named(fault->builtin);
    PyObject *args = class ? arguments_of(fault) : NULL;
    PyObject *exception = args ? PyObject_Call(class, args, NULL) : NULL;
    if (exception && ((fault->detail && !add_detail(exception, fault->detail)) ||
                      (fault->cause && !add_cause(exception, fault->cause))))
        Py_CLEAR(exception);
    Py_XDECREF(class);
    Py_XDECREF(args);
    return exception;
}

static void add_traceback_entry(FrSpan span)
{
    PyObject *exception = fr_take_exception();
    PyCodeObject *code = PyCode_NewEmpty(span.source->file, span.source->function, (int)span.line);
    PyObject *globals = code ? PyDict_New() : NULL;
    PyFrameObject *frame = globals ? PyFrame_New(PyThreadState_Get(), code, globals, NULL) : NULL;
    fr_restore_exception(exception);
    if (frame)
        PyTraceBack_Here(frame);
    Py_XDECREF(code);
    Py_XDECREF(globals);
    Py_XDECREF(frame);
}

PyObject *fr_raise_fault(FrFault *fault)
{
    PyObject *exception = fr_exception_of(fault);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    if (fault->span.source)
        add_traceback_entry(fault->span);
    fr_rt_discard_fault(fault);
    exception = fr_take_exception();
    fr_tidy_up();
    fr_restore_exception(exception);
    return NULL;
}
