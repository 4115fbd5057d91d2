/* Compiled code reads the flag that the interpreter's own C handler sets. So no handler is replaced
 * and no thread watches, whatever the program installs and whenever it does. */
#define Py_BUILD_CORE_MODULE
#include "python/calls_back.h"

#include <internal/pycore_runtime.h>

#include "python/signals.h"
#include "runtime/signals.h"
#include "runtime/stack.h"

/* Each gives NULL unless a later member is where the headers say, since the layout is private. */
#if PY_VERSION_HEX < 0x030c0000
static void *find_flag(void)
{
    uintptr_t current = _Py_atomic_load_relaxed(&_PyRuntime.gilstate.tstate_current);
    return current == (uintptr_t)PyThreadState_Get() ? &_PyRuntime.ceval.signals_pending : NULL;
}
#else
static void *find_flag(void)
{
    PyObject *module = PyImport_ImportModule("_signal");
    PyObject *ignore = module ? PyObject_GetAttrString(module, "SIG_IGN") : NULL;
    bool is_as_declared = ignore && ignore == _PyRuntime.signals.ignore_handler;
    Py_XDECREF(module);
    Py_XDECREF(ignore);
    PyErr_Clear();
    return is_as_declared ? &_PyRuntime.signals.is_tripped : NULL;
}
#endif

/* Unlike PyErr_CheckSignals, this call clears the flag in every version. */
static FrFault *run_handlers(void)
{
    if (PyThread_get_thread_ident() != _PyRuntime.main_thread || !Py_IsInitialized())
        return NULL;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *pending = PyErr_Occurred() ? fr_take_exception() : NULL;
    FrFault *fault = Py_MakePendingCalls() < 0 ? fr_fault_of_exception() : NULL;
    if (fault && fault->values)
        fault->is_interrupt = true;
    if (pending)
        fr_restore_exception(pending);
    PyGILState_Release(gil);
    return fault;
}

const FrSymbol *fr_watch_signals(void)
{
    static _Atomic int never_set;
    static FrSymbol symbols[3];
    void *flag = find_flag();
    if (!flag && PyErr_WarnEx(PyExc_RuntimeWarning,
                              "Ctrl-C will not stop compiled code, since this Python differs from "
                              "the one that Ferrule was built for; install Ferrule from source",
                              1) < 0)
        return NULL;
    fr_signal_host = (FrSignalHost){flag ? flag : &never_set, run_handlers};
    symbols[0] = FR_DATA_SYMBOL(FR_SIGNAL_FLAG, fr_signal_host.flag);
    symbols[1] = FR_DATA_SYMBOL("fr_rt_roomy_pages", fr_rt_roomy_pages);
    return symbols;
}

static int raise_again(void *exception)
{
    fr_restore_exception(exception);
    return -1;
}

void fr_postpone_interrupt(void)
{
    PyObject *exception = fr_take_exception();
    if (Py_AddPendingCall(raise_again, exception) < 0)
        Py_DECREF(exception);
    atomic_store(fr_signal_host.flag, 1);
}
