#include "python/kernel.h"

#include <structmember.h>

#include "ir/print.h"
#include "python/notes.h"
#include "python/services.h"
#include "python/values.h"

/* CUDA gives a kernel's parameters 4 KiB. */
enum { MAX_PARTS = 500 };

bool fr_with_kernel(FrKernelObject *self, FrArena *lasting, FrKernelUser *use, void *context)
{
    if (!fr_is_idle(self->source))
        return false;
    FrKernel settings = self->facts;
    settings.static_shared_bytes = 0;
    FrStatus status = fr_use_kernel(&self->source->typed, &settings, lasting, use, context);
    return status == FR_OK || fr_raise_status(self->source, status);
}

bool fr_unbox_kernel_arguments(const FrKernelObject *self, PyObject *values, FrSlot *slots)
{
    const FrSpecialization *source = self->source;
    if (!PyTuple_Check(values) || PyTuple_GET_SIZE(values) != source->nparams)
        return PyErr_Format(PyExc_TypeError, "expected a tuple of %u arguments", source->nparams);
    for (uint32_t i = 0; i < source->nparams; i++) {
        const FrType *type = source->typed.params[i];
        const FrSlot *parts = slots;
        FrUnboxer unboxer = {.next = slots};
        bool is_unboxed = fr_unbox(&unboxer, type, PyTuple_GET_ITEM(values, i));
        Py_XDECREF(unboxer.kept);
        if (!is_unboxed)
            return false;
        for (uint32_t j = 0; j < type->nparts; j++)
            if (type->parts[j] != fr_owner)
                *slots++ = parts[j];
    }
    return true;
}

static bool inspect(FrKernelObject *self, FrKernelUser *use, void *context)
{
    FrArena lasting = {0};
    bool succeeded = fr_with_kernel(self, &lasting, use, context);
    fr_arena_free(&lasting);
    return succeeded;
}

static const char *note_facts(FrKernel *kernel, FrArena *Py_UNUSED(scratch), void *context)
{
    FrKernel *facts = context;
    *facts = *kernel;
    facts->unit = NULL;
    return NULL;
}

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *keywords)
{
    static char *names[] = {
        "specialization",    "debug",     "lineinfo", "max_registers", "max_block_threads",
        "min_blocks_per_sm", "is_callee", NULL};
    FrSpecialization *source;
    FrKernel facts = {0};
    int debug = 0, lineinfo = 0, is_callee = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!|ppiiip", names, &fr_specialization_class,
                                     &source, &debug, &lineinfo, &facts.max_registers,
                                     &facts.max_block_threads, &facts.min_blocks_per_sm,
                                     &is_callee))
        return NULL;
    if (source->nparts - source->nowners > MAX_PARTS)
        return PyErr_Format(PyExc_ValueError,
                            "the arguments of %s() hold %u numbers, and a kernel takes at most %d",
                            source->typed.fn->source->function, source->nparts - source->nowners,
                            MAX_PARTS);
    FrKernelObject *self = (FrKernelObject *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    facts.is_debug = debug;
    facts.has_line_info = lineinfo;
    facts.is_callee = is_callee;
    self->facts = facts;
    self->source = (FrSpecialization *)Py_NewRef(source);
    if (!inspect(self, note_facts, &self->facts))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((FrKernelObject *)self)->source);
    return 0;
}

static void deallocate(PyObject *object)
{
    FrKernelObject *self = (FrKernelObject *)object;
    PyObject_GC_UnTrack(self);
    if (self->on_cpu.code)
        fr_codegen_unload(self->on_cpu.code);
    fr_arena_free(&self->lasting);
    Py_XDECREF(self->source);
    PyObject_GC_Del(self);
}

static const char *print_unit(FrKernel *kernel, FrArena *scratch, void *context)
{
    FrText text = {0};
    FR_EACH (fn, kernel->unit->funcs)
        fr_append(scratch, &text, "%s", fr_print_func(scratch, *fn, NULL, NULL));
    *(PyObject **)context = PyUnicode_FromString(text.at);
    return NULL;
}

static PyObject *listing(FrKernelObject *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *text = NULL;
    inspect(self, print_unit, (void *)&text);
    return text;
}

typedef struct {
    bool as_llvm;
    PyObject *text;
} CpuListing;

static const char *print_for_cpu(FrKernel *kernel, FrArena *scratch, void *context)
{
    CpuListing *wanted = context;
    const char *text = NULL, *problem = fr_list_for_cpu(kernel, scratch, wanted->as_llvm, &text);
    if (!problem)
        wanted->text = PyUnicode_FromString(text);
    return problem;
}

static PyObject *cpu_listing(FrKernelObject *self, PyObject *as_llvm)
{
    CpuListing wanted = {.as_llvm = as_llvm == Py_True};
    inspect(self, print_for_cpu, &wanted);
    return wanted.text;
}

static const char *wrap_notes(FrKernel *kernel, FrArena *Py_UNUSED(scratch), void *context)
{
    *(PyObject **)context = fr_wrap_notes(kernel->notes);
    return NULL;
}

static PyObject *take_notes(FrKernelObject *self, PyObject *Py_UNUSED(ignored))
{
    FrNotes notes = {0};
    PyObject *all = NULL;
    FrKernelObject noted = {.source = self->source, .facts = self->facts};
    noted.facts.notes = &notes;
    inspect(&noted, wrap_notes, (void *)&all);
    fr_arena_free(&notes.arena);
    return all;
}

static PyObject *compile_for_cpu(FrKernelObject *self, PyObject *Py_UNUSED(ignored))
{
    if (!self->on_cpu.entry &&
        !fr_with_kernel(self, &self->lasting, fr_load_for_cpu, &self->on_cpu))
        return NULL;
    Py_RETURN_NONE;
}

bool fr_read_launch(const FrKernelObject *self, PyObject *args, FrLaunch *launch, FrSlot *slots)
{
    PyObject *values;
    return PyArg_ParseTuple(args, "(III)(III)nO", &launch->grid[0], &launch->grid[1],
                            &launch->grid[2], &launch->block[0], &launch->block[1],
                            &launch->block[2], &launch->dynamic_shared_bytes, &values) &&
           fr_unbox_kernel_arguments(self, values, slots);
}

static PyObject *launch_on_cpu(FrKernelObject *self, PyObject *args)
{
    FrLaunch launch;
    FrSlot arguments[self->source->nparts + 1];
    if (!fr_read_launch(self, args, &launch, arguments))
        return NULL;
    if (!self->on_cpu.entry)
        return PyErr_Format(PyExc_RuntimeError, "the kernel has no code for the CPU");
    PyThreadState *thread = PyEval_SaveThread();
    FrFault *fault = fr_launch_on_cpu(self->on_cpu.kernel, self->on_cpu.entry, &launch, arguments);
    PyEval_RestoreThread(thread);
    return fault ? fr_raise_fault(fault) : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    FR_PY_METHOD("notes", take_notes, METH_NOARGS),
    FR_PY_METHOD("compile_for_cpu", compile_for_cpu, METH_NOARGS),
    FR_PY_METHOD("cpu_listing", cpu_listing, METH_O),
    FR_PY_METHOD("launch_on_cpu", launch_on_cpu, METH_VARARGS),
    FR_PY_METHOD("listing", listing, METH_NOARGS),
    {0},
};

#define FACT(name, type) {#name, type, offsetof(FrKernelObject, facts.name), READONLY, NULL}

static PyMemberDef members[] = {
    FACT(static_shared_bytes, T_LONGLONG),
    FACT(syncs_grid, T_BOOL),
    FACT(max_registers, T_INT),
    FACT(max_block_threads, T_INT),
    {0},
};

PyTypeObject fr_kernel_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Kernel",
    .tp_basicsize = sizeof(FrKernelObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_traverse = traverse,
    .tp_methods = methods,
    .tp_members = members,
};
