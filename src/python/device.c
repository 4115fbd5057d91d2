#include "python/device.h"

#include "codegen/opencl.h"
#include "driver/device_program.h"
#include "python/kernel.h"
#include "python/services.h"
#include "python/values.h"

#define WITHOUT_GIL(result, call) \
    do { \
        PyThreadState *thread = PyEval_SaveThread(); \
        (result) = (call); \
        PyEval_RestoreThread(thread); \
    } while (0)

static PyObject *none_unless(FrFault *fault)
{
    return fault ? fr_raise_fault(fault) : Py_NewRef(Py_None);
}

/* Devices */

typedef struct {
    PyObject ob_base;
    FrDevice *device;
} Device;

static PyObject *open_device(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name))
        return NULL;
    FrDevice *device;
    FrFault *fault;
    WITHOUT_GIL(fault, fr_open_device(name, &device));
    if (fault)
        return fr_raise_fault(fault);
    Device *self = (Device *)class->tp_alloc(class, 0);
    if (self)
        self->device = device;
    return (PyObject *)self;
}

static PyObject *facts(Device *self, PyObject *Py_UNUSED(ignored))
{
    const FrDeviceFacts *known = fr_device_facts(self->device);
#define NUMBER(field) #field, (long long)known->field
#define TRUTH(field) #field, known->field ? Py_True : Py_False
    return Py_BuildValue("{sN sL sL sL sL sL sO sO}", "model",
                         PyUnicode_DecodeFSDefault(known->model), NUMBER(max_group_size),
                         NUMBER(local_bytes), NUMBER(compute_units), NUMBER(memory_bytes),
                         NUMBER(max_allocation_bytes), TRUTH(is_gpu), TRUTH(has_float64));
}

/* Gives the address, and what keeps it alive. */
static PyObject *allocate(Device *self, PyObject *args)
{
    long long size;
    if (!PyArg_ParseTuple(args, "L", &size))
        return NULL;
    FrDeviceMemory *memory;
    FrFault *fault;
    WITHOUT_GIL(fault, fr_device_allocate(self->device, size, 1, &memory));
    if (fault)
        return fr_raise_fault(fault);
    PyObject *pair =
        Py_BuildValue("(KN)", (unsigned long long)memory->address, fr_box_owner(&memory->owner));
    fr_rt_release(&memory->owner);
    return pair;
}

static PyObject *transfer(Device *self, PyObject *args, bool is_to_host)
{
    unsigned long long address;
    Py_buffer host;
    if (!PyArg_ParseTuple(args, is_to_host ? "Kw*" : "Ky*", &address, &host))
        return NULL;
    FrFault *fault;
    WITHOUT_GIL(fault, is_to_host ? fr_device_read(self->device, host.buf, address, host.len)
                                  : fr_device_write(self->device, address, host.buf, host.len));
    PyBuffer_Release(&host);
    return none_unless(fault);
}

static PyObject *read_bytes(Device *self, PyObject *args)
{
    return transfer(self, args, true);
}

static PyObject *write_bytes(Device *self, PyObject *args)
{
    return transfer(self, args, false);
}

static PyObject *copy(Device *self, PyObject *args)
{
    unsigned long long to, from;
    long long size;
    if (!PyArg_ParseTuple(args, "KKL", &to, &from, &size))
        return NULL;
    FrFault *fault;
    WITHOUT_GIL(fault, fr_device_copy(self->device, to, from, size));
    return none_unless(fault);
}

static PyObject *fill(Device *self, PyObject *args)
{
    unsigned long long to;
    const char *item;
    Py_ssize_t item_size;
    long long count;
    if (!PyArg_ParseTuple(args, "Ky#L", &to, &item, &item_size, &count))
        return NULL;
    FrFault *fault;
    WITHOUT_GIL(fault, fr_device_fill(self->device, to, item, item_size, count));
    return none_unless(fault);
}

static PyObject *synchronize(Device *self, PyObject *Py_UNUSED(ignored))
{
    FrFault *fault;
    WITHOUT_GIL(fault, fr_device_synchronise(self->device));
    return none_unless(fault);
}

/* What a use of a kernel made. A device's refusal is not the compiler's fault, so it is raised
 * here.
 */
typedef struct {
    FrDevice *device;
    FrDeviceProgram *program;
    PyObject *text;
} Made;

static const char *refuse_if(const char *problem)
{
    if (problem)
        PyErr_Format(PyExc_RuntimeError, "%s", problem);
    return NULL;
}

static const char *make_source(FrKernel *kernel, FrArena *scratch, void *context)
{
    Made *made = context;
    FrOpenClKernel emitted;
    const char *problem = fr_emit_opencl(kernel, fr_device_facts(made->device), scratch, &emitted);
    made->text = problem ? NULL : PyUnicode_FromString(emitted.source);
    return refuse_if(problem);
}

static PyObject *opencl_source(Device *self, PyObject *args)
{
    FrKernelObject *kernel;
    Made made = {.device = self->device};
    FrArena lasting = {0};
    if (PyArg_ParseTuple(args, "O!", &fr_kernel_class, &kernel))
        fr_with_kernel(kernel, &lasting, make_source, &made);
    fr_arena_free(&lasting);
    return made.text;
}

static PyMethodDef device_methods[] = {
    FR_PY_METHOD("facts", facts, METH_NOARGS),
    FR_PY_METHOD("allocate", allocate, METH_VARARGS),
    FR_PY_METHOD("read", read_bytes, METH_VARARGS),
    FR_PY_METHOD("write", write_bytes, METH_VARARGS),
    FR_PY_METHOD("copy", copy, METH_VARARGS),
    FR_PY_METHOD("fill", fill, METH_VARARGS),
    FR_PY_METHOD("synchronize", synchronize, METH_NOARGS),
    FR_PY_METHOD("opencl_source", opencl_source, METH_VARARGS),
    {0},
};

static PyTypeObject device_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Device",
    .tp_basicsize = sizeof(Device),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = open_device,
    .tp_methods = device_methods,
};

/* Programs */

typedef struct {
    PyObject ob_base;
    FrKernelObject *kernel;
    FrArena lasting;
    FrDeviceProgram *program;
} Program;

static const char *make_program(FrKernel *kernel, FrArena *scratch, void *context)
{
    Made *made = context;
    const char *problem;
    made->program = fr_program_for_device(kernel, made->device, scratch, &problem);
    return refuse_if(problem);
}

static PyObject *load(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    FrKernelObject *kernel;
    Device *device;
    if (!PyArg_ParseTuple(args, "O!O!", &fr_kernel_class, &kernel, &device_class, &device))
        return NULL;
    Program *self = (Program *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    self->kernel = (FrKernelObject *)Py_NewRef(kernel);
    Made made = {.device = device->device};
    fr_with_kernel(kernel, &self->lasting, make_program, &made);
    self->program = made.program;
    if (PyErr_Occurred())
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void deallocate(PyObject *object)
{
    Program *self = (Program *)object;
    fr_unload_device_program(self->program);
    fr_arena_free(&self->lasting);
    Py_XDECREF(self->kernel);
    PyObject_Free(self);
}

static PyObject *launch_program(Program *self, PyObject *args)
{
    FrLaunch launch;
    FrSlot arguments[self->kernel->source->nparts + 1];
    if (!fr_read_launch(self->kernel, args, &launch, arguments))
        return NULL;
    FrFault *fault;
    WITHOUT_GIL(fault, fr_device_launch(self->program, &launch, arguments));
    return none_unless(fault);
}

static PyMethodDef program_methods[] = {
    FR_PY_METHOD("launch", launch_program, METH_VARARGS),
    {0},
};

static PyTypeObject program_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.DeviceProgram",
    .tp_basicsize = sizeof(Program),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = load,
    .tp_dealloc = deallocate,
    .tp_methods = program_methods,
};

static PyObject *choose_cuda(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *library, *libdevice;
    if (!PyArg_ParseTuple(args, "zz", &library, &libdevice))
        return NULL;
    return none_unless(fr_choose_cuda(library, libdevice));
}

static PyObject *trim_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    bool had_any;
    WITHOUT_GIL(had_any, fr_trim_devices());
    return PyBool_FromLong(had_any);
}

bool fr_add_devices(PyObject *module)
{
    static PyMethodDef functions[] = {
        FR_PY_METHOD("choose_cuda", choose_cuda, METH_VARARGS),
        FR_PY_METHOD("trim_devices", trim_devices, METH_NOARGS),
        {0},
    };
    return PyModule_AddType(module, &device_class) == 0 &&
           PyModule_AddType(module, &program_class) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
