#include "python/calls_back.h"

#include "python/native_type.h"
#include "python/tables.h"
#include "python/values.h"
#include "runtime/stack.h"

FrFault *fr_fault_of_exception(void)
{
    PyObject *exception = fr_take_exception();
    FrSlot held = {.pointer = fr_rt_own_object(exception)};
    if (!held.pointer) {
        Py_DECREF(exception);
        return fr_rt_out_of_memory();
    }
    FrFault site = {.exception_class = Py_TYPE(exception), .holds_exception = true};
    FrFault *fault = fr_rt_fault(&site, &held, 1, 1);
    fr_rt_release(held.pointer);
    return fault;
}

static bool print_values(PyObject *values)
{
    PyObject *builtins = PyImport_AddModule("builtins");
    PyObject *print = builtins ? PyObject_GetAttrString(builtins, "print") : NULL;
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

static FrFault *fr_host_print(const FrFault *site, const FrSlot *parts)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *values = fr_box_for_display(site->arguments, parts);
    FrFault *fault = values && print_values(values) ? NULL : fr_fault_of_exception();
    Py_XDECREF(values);
    PyGILState_Release(gil);
    return fault;
}

/* The parts own their references. */
static bool unbox_result(const FrType *type, PyObject *value, FrSlot *parts)
{
    if (!fr_has_type(value, type)) {
        PyErr_Clear();
        PyObject *fits = FR_ASK_HOST("check_result", "ON", value, fr_wrap_type(type));
        if (!fits)
            return false;
        Py_DECREF(fits);
    }
    FrOwner *copies[type->nowners + 1];
    FrUnboxer unboxer = {.next = parts, .copies = copies, .is_counted = true};
    bool is_unboxed = fr_unbox(&unboxer, type, value);
    if (unboxer.lent_sets)
        fr_reflect_sets(unboxer.lent_sets);
    for (uint32_t i = 0; !is_unboxed && i < unboxer.ncopies; i++)
        fr_rt_release(copies[i]);
    Py_XDECREF(unboxer.kept);
    return is_unboxed;
}

/* The site's arguments are the function, the type of its result, and the tuple that it takes. */
static FrFault *fr_host_call(const FrFault *site, const FrSlot *arguments, FrSlot *results)
{
    /* Python may call back, and its own limit knows nothing of a small stack. */
    FrFault *fault = fr_measure_stack();
    if (fault)
        return fault;
    const FrType *const *call = site->arguments->items;
    PyGILState_STATE gil = PyGILState_Ensure();
    fr_tidy_up();
    PyObject *values = fr_box_for_display(call[2], arguments);
    PyObject *result = values ? PyObject_Call(call[0]->object, values, NULL) : NULL;
    fault = result && unbox_result(call[1], result, results) ? NULL : fr_fault_of_exception();
    if (fault && fault->values)
        fault->span = site->span;
    Py_XDECREF(values);
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return fault;
}

const FrSymbol fr_call_back_symbols[] = {FR_SYMBOL(fr_host_print), FR_SYMBOL(fr_host_call), {0}};
