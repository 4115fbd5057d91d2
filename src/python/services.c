#include "python/services.h"

#include <frameobject.h>

#include "codegen/codegen.h"
#include "gpu/cpu.h"
#include "python/gufunc_loop.h"
#include "python/values.h"
#include "random/random.h"
#include "routines/loops.h"
#include "routines/routines.h"

/* Printing */

/* The exception waits here, under the GIL, while this fault travels to the caller. */
static FrFault print_failed = {.builtin = "OSError", .format = "print failed"};
static PyObject *print_exception;

static PyObject *builtin_named(const char *name)
{
    PyObject *builtins = PyImport_AddModule("builtins");
    return builtins ? PyObject_GetAttrString(builtins, name) : NULL;
}

static bool print_values(PyObject *values)
{
    PyObject *print = builtin_named("print");
    PyObject *keywords = print ? Py_BuildValue("ss", "sep", "end") : NULL;
    PyObject *result = keywords
                           ? PyObject_Vectorcall(print, PySequence_Fast_ITEMS(values),
                                                 (size_t)PyTuple_GET_SIZE(values) - 2, keywords)
                           : NULL;
    Py_XDECREF(print);
    Py_XDECREF(keywords);
    Py_XDECREF(result);
    return result != NULL;
}

static FrFault *host_print(const FrFault *site, const FrSlot *parts)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *values = fr_box_for_display(site->arguments, parts);
    bool printed = values && print_values(values);
    Py_XDECREF(values);
    if (!printed)
        Py_XSETREF(print_exception, fr_take_exception());
    PyGILState_Release(gil);
    return printed ? NULL : &print_failed;
}

bool fr_define_services(void)
{
    static const FrSymbol symbols[] = {
        {"fr_host_print", (void (*)(void))host_print},
        {"fr_host_run_gufunc", (void (*)(void))fr_host_run_gufunc},
        {0},
    };
    fr_codegen_define(symbols);
    fr_codegen_define(fr_cpu_kernel_symbols);
    fr_codegen_define(fr_routine_symbols);
    fr_codegen_define(fr_legacy_symbols);
    fr_codegen_define(fr_stdlib_symbols);
    fr_codegen_define(fr_generator_symbols);
    fr_codegen_define(fr_sampling_symbols);
    return fr_find_numpy_loops();
}

/* Raising */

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

static void set_exception(const FrFault *fault)
{
    PyObject *class =
        fault->exception_class ? Py_NewRef(fault->exception_class) : builtin_named(fault->builtin);
    PyObject *args = class ? arguments_of(fault) : NULL;
    PyObject *exception = args ? PyObject_Call(class, args, NULL) : NULL;
    if (exception && (!fault->detail || add_detail(exception, fault->detail)))
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(class);
    Py_XDECREF(args);
    Py_XDECREF(exception);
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
    if (fault == &print_failed && print_exception) {
        PyObject *exception = print_exception;
        print_exception = NULL;
        fr_restore_exception(exception);
        return NULL;
    }
    set_exception(fault);
    if (fault->span.source)
        add_traceback_entry(fault->span);
    fr_rt_discard_fault(fault);
    return NULL;
}
