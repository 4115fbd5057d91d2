/* A kernel's code for one kind of GPU. */
#include "python/gpu.h"

#include <structmember.h>

#include "codegen/codegen.h"
#include "python/kernel.h"
#include "python/services.h"

typedef struct {
    PyObject ob_base;
    FrKernelObject *kernel;
    FrArena lasting;
    FrPtx ptx;
} PtxObject;

typedef struct {
    FrGpuTarget target;
    FrListing listing;
    FrPtx *ptx;
} Order;

static const char *generate(FrKernel *kernel, FrArena *Py_UNUSED(scratch), void *context)
{
    const Order *order = context;
    const char *error = fr_codegen_ptx(kernel, &order->target, order->listing, order->ptx);
    if (!order->ptx->lacks_libdevice)
        return error;
    /* That is no fault of the kernel's, so it must not be remembered as one. */
    order->ptx->text = fr_strdup(kernel->unit->lasting, error);
    return NULL;
}

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    FrKernelObject *kernel;
    Order order;
    int as_llvm;
    if (!PyArg_ParseTuple(args, "O!iizp", &fr_kernel_class, &kernel, &order.target.sm,
                          &order.target.ptx_version, &order.target.libdevice, &as_llvm))
        return NULL;
    PtxObject *self = (PtxObject *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    self->kernel = (FrKernelObject *)Py_NewRef(kernel);
    order.listing = as_llvm ? FR_LISTING_LLVM : FR_LISTING_ASSEMBLY;
    order.ptx = &self->ptx;
    if (fr_with_kernel(kernel, &self->lasting, generate, &order) && self->ptx.lacks_libdevice)
        PyErr_Format(PyExc_OSError, "%s", self->ptx.text);
    if (PyErr_Occurred())
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((PtxObject *)self)->kernel);
    return 0;
}

static void deallocate(PyObject *object)
{
    PtxObject *self = (PtxObject *)object;
    PyObject_GC_UnTrack(self);
    fr_arena_free(&self->lasting);
    Py_XDECREF(self->kernel);
    PyObject_GC_Del(self);
}

static PyObject *launch(PtxObject *self, PyObject *args)
{
    uint32_t nparts = self->kernel->source->nparts;
    FrSlot slots[nparts + 1];
    void *parameters[nparts + 1];
    FrCudaLaunch launch = {.is_cooperative = self->kernel->facts.syncs_grid,
                           .parameters = parameters};
    FrDriverObject *driver;
    PyObject *values;
    if (!PyArg_ParseTuple(args, "O!k(III)(III)IkO", &fr_driver_class, &driver, &launch.function,
                          &launch.grid[0], &launch.grid[1], &launch.grid[2], &launch.block[0],
                          &launch.block[1], &launch.block[2], &launch.shared_bytes, &launch.stream,
                          &values) ||
        !fr_unbox_kernel_arguments(self->kernel, values, slots))
        return NULL;
    for (uint32_t i = 0; i < nparts; i++)
        parameters[i] = &slots[i];
    PyThreadState *thread = PyEval_SaveThread();
    FrCudaStatus status = fr_cuda_launch(&driver->cuda, &launch);
    PyEval_RestoreThread(thread);
    return status.code ? fr_raise_cuda(&driver->cuda, status, "") : Py_NewRef(Py_None);
}

/* Takes the bytes of the record. A kernel that stores out of bounds may have written anything. */
static PyObject *raise_fault(PtxObject *self, PyObject *bytes)
{
    FrSlot record[self->ptx.record_slots + 1];
    size_t size = self->ptx.record_slots * sizeof(FrSlot);
    record[0].u64 = 0;
    if (PyBytes_Check(bytes) && (size_t)PyBytes_GET_SIZE(bytes) == size)
        memcpy(record, PyBytes_AS_STRING(bytes), size);
    if (record[0].u64 < 1 || record[0].u64 > self->ptx.sites.n)
        return PyErr_Format(PyExc_RuntimeError, "a kernel has overwritten a record of failure");
    const FrFault *site = self->ptx.sites.at[record[0].u64 - 1];
    uint32_t nvalues = site->arguments ? site->arguments->nparts : 0;
    return fr_raise_fault(nvalues ? fr_rt_fault(site, record + 1, nvalues, 0) : (FrFault *)site);
}

static PyMethodDef methods[] = {
    FR_PY_METHOD("launch", launch, METH_VARARGS),
    FR_PY_METHOD("raise_fault", raise_fault, METH_O),
    {0},
};

#define MEMBER(name, type) {#name, type, offsetof(PtxObject, ptx.name), READONLY, NULL}

static PyMemberDef members[] = {
    MEMBER(text, T_STRING),
    MEMBER(symbol, T_STRING),
    MEMBER(record_slots, T_UINT),
    {0},
};

PyTypeObject fr_ptx_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Ptx",
    .tp_basicsize = sizeof(PtxObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_traverse = traverse,
    .tp_methods = methods,
    .tp_members = members,
};
