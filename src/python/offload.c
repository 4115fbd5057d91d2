#include "python/offload.h"

#include "codegen/codegen.h"
#include "python/services.h"
#include "python/shadow.h"
#include "python/specialization.h"
#include "python/values.h"

/* Placing */

typedef struct {
    FrSpecialization *made;
    FrDevice *device;
    PyObject *values;
} Placer;

static void mark_parts(FrArgumentPart *parts, const char *name, const FrType *type, PyObject *value)
{
    if (type->kind == FR_OPTIONAL && value != Py_None) {
        mark_parts(parts + 1, name, type->item, value);
    } else if (type->kind == FR_TUPLE) {
        for (uint32_t i = 0; i < type->count; parts += type->items[i++]->nparts)
            mark_parts(parts, name, type->items[i], PyTuple_GET_ITEM(value, i));
    } else {
        for (uint32_t i = 0; i < type->nparts; i++)
            parts[i] = (FrArgumentPart){name, Py_IS_TYPE(value, &fr_shadow_class),
                                        type->kind == FR_ARRAY || type->kind == FR_LIST};
    }
}

static void record_placement(void *context)
{
    const Placer *placer = context;
    FrTyped *typed = &placer->made->typed;
    FrArgumentPart *parts = FR_NEW(&typed->arena, FrArgumentPart, placer->made->nparts + 1);
    typed->placement =
        fr_copy(&typed->arena, &(FrPlacement){placer->device, parts}, sizeof(FrPlacement));
    for (uint32_t i = 0; i < placer->made->nparams; parts += typed->params[i++]->nparts)
        mark_parts(parts, fr_inst(typed->fn, typed->fn->params.at[i])->name, typed->params[i],
                   PyTuple_GET_ITEM(placer->values, i));
}

static bool has_each_value(const FrSpecialization *made, PyObject *values)
{
    return PyTuple_GET_SIZE(values) == made->nparams ||
           PyErr_Format(PyExc_TypeError, "expected a tuple of %u arguments", made->nparams);
}

static PyObject *place(PyObject *Py_UNUSED(module), PyObject *args)
{
    Placer placer;
    const char *name;
    if (!PyArg_ParseTuple(args, "O!sO!", &fr_specialization_class, &placer.made, &name,
                          &PyTuple_Type, &placer.values) ||
        !has_each_value(placer.made, placer.values))
        return NULL;
    FrFault *fault = fr_open_device(name, &placer.device);
    if (fault)
        return fr_raise_fault(fault);
    return fr_run_guarded(record_placement, &placer) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *call_placed(PyObject *Py_UNUSED(module), PyObject *args)
{
    FrSpecialization *made;
    PyObject *values;
    unsigned long long stream = 0;
    if (!PyArg_ParseTuple(args, "O!O!|K", &fr_specialization_class, &made, &PyTuple_Type, &values,
                          &stream) ||
        !has_each_value(made, values) || !fr_is_invocable(made))
        return NULL;
    FrStreamScope outer = fr_enter_stream(stream);
    PyObject *result = fr_call_compiled(made, PySequence_Fast_ITEMS(values));
    fr_leave_stream(outer);
    return result;
}

/* The plan */

static const FrDevicePlan *plan_of(PyObject *made)
{
    const FrDevicePlan *plan = Py_IS_TYPE(made, &fr_specialization_class)
                                   ? ((FrSpecialization *)made)->compiled.plan
                                   : NULL;
    if (!plan)
        PyErr_Format(PyExc_TypeError, "%R is not compiled for a device", made);
    return plan;
}

static PyObject *tunables(PyObject *Py_UNUSED(module), PyObject *made)
{
    const FrDevicePlan *plan = plan_of(made);
    PyObject *all = plan ? PyTuple_New(plan->tunables.n) : NULL;
    for (uint32_t i = 0; all && i < plan->tunables.n; i++) {
        const FrTunable *size = plan->tunables.at[i];
        int64_t limit = fr_size_limit(fr_device_facts(plan->device), size->size_class);
        fr_fill_tuple(&all, i,
                      Py_BuildValue("ssLLL", size->name, fr_size_class_names[size->size_class],
                                    (long long)size->initial, (long long)size->value,
                                    (long long)limit));
    }
    return all;
}

static PyObject *set_tunable(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *made;
    const char *name;
    long long value;
    const FrDevicePlan *plan =
        PyArg_ParseTuple(args, "OsL", &made, &name, &value) ? plan_of(made) : NULL;
    if (!plan)
        return NULL;
    FR_EACH (size, plan->tunables)
        if (strcmp((*size)->name, name) == 0)
            (*size)->value = value;
    Py_RETURN_NONE;
}

static PyObject *launches(PyObject *Py_UNUSED(module), PyObject *made)
{
    const FrDevicePlan *plan = plan_of(made);
    PyObject *all = plan ? PyTuple_New(plan->kernels.n) : NULL;
    for (uint32_t i = 0; all && i < plan->kernels.n; i++) {
        const FrPlannedKernel *kernel = plan->kernels.at[i];
        fr_fill_tuple(&all, i, Py_BuildValue("sL", kernel->name, (long long)kernel->launches));
    }
    return all;
}

static PyObject *transfers(PyObject *Py_UNUSED(module), PyObject *made)
{
    const FrDevicePlan *plan = plan_of(made);
    PyObject *all = plan ? PyTuple_New(plan->transfers.n) : NULL;
    for (uint32_t i = 0; all && i < plan->transfers.n; i++)
        fr_fill_tuple(&all, i, PyLong_FromLongLong(plan->transfers.at[i]->count));
    return all;
}

typedef struct {
    const FrDevicePlan *plan;
    FrGpuTarget target;
    PyObject *texts;
} PtxOrder;

static void list_ptx(void *context)
{
    PtxOrder *order = context;
    FR_EACH (kernel, order->plan->kernels) {
        if ((*kernel)->program)
            continue;
        FrPtx ptx = {0};
        const char *problem =
            fr_codegen_ptx((*kernel)->source, &order->target, FR_LISTING_ASSEMBLY, &ptx);
        PyObject *text = problem ? PyErr_Format(PyExc_RuntimeError, "%s", problem)
                                 : PyUnicode_FromString(ptx.text);
        bool is_added = text && PyList_Append(order->texts, text) == 0;
        Py_XDECREF(text);
        if (!is_added)
            return;
    }
}

/* Gives the PTX of each kernel that has not been compiled yet, which may change it. */
static PyObject *planned_ptx(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *made;
    PtxOrder order = {0};
    if (!PyArg_ParseTuple(args, "Oiiz", &made, &order.target.sm, &order.target.ptx_version,
                          &order.target.libdevice) ||
        !(order.plan = plan_of(made)) || !(order.texts = PyList_New(0)))
        return NULL;
    if (!fr_run_with_room(list_ptx, &order))
        Py_CLEAR(order.texts);
    return order.texts;
}

PyMethodDef fr_offload_functions[] = {
    FR_PY_METHOD("place", place, METH_VARARGS),
    FR_PY_METHOD("call_placed", call_placed, METH_VARARGS),
    FR_PY_METHOD("tunables", tunables, METH_O),
    FR_PY_METHOD("set_tunable", set_tunable, METH_VARARGS),
    FR_PY_METHOD("launches", launches, METH_O),
    FR_PY_METHOD("transfers", transfers, METH_O),
    FR_PY_METHOD("planned_ptx", planned_ptx, METH_VARARGS),
    {0},
};
