#include "python/generator.h"

#include "python/matching.h"
#include "python/services.h"
#include "python/values.h"

PyObject *fr_box_generator(FrSpecialization *maker, FrGenerator *generator)
{
    if (!generator->code) {
        if (!(generator->code = fr_rt_own_object(maker)))
            return PyErr_NoMemory();
        Py_INCREF(maker);
    }
    FrGeneratorObject *self = (FrGeneratorObject *)PyType_GenericAlloc(&fr_generator_class, 0);
    if (!self)
        return NULL;
    fr_rt_retain(&generator->owner);
    self->generator = generator;
    self->type = maker->typed.result;
    self->maker = (FrSpecialization *)Py_NewRef(maker);
    return (PyObject *)self;
}

/* The generator is claimed while the GIL is still held. */
static FrFault *resume(FrGenerator *generator, FrSlot *out)
{
    if (generator->is_running || !((FrSpecialization *)generator->code->base)->releases_gil)
        return fr_rt_resume(generator, out);
    generator->is_running = true;
    PyThreadState *thread = PyEval_SaveThread();
    FrFault *fault = generator->resume(generator->frame, out);
    PyEval_RestoreThread(thread);
    generator->is_running = false;
    return fault;
}

static PyObject *next_item(PyObject *object)
{
    const FrGeneratorObject *self = (FrGeneratorObject *)object;
    const FrType *type = self->type->item;
    FrSlot out[type->nparts + 1];
    out[0].u8 = false;
    FrFault *fault = resume(self->generator, out);
    PyObject *item = fault ? fr_raise_fault(fault) : NULL;
    if (!fault && out[0].u8) {
        item = fr_box(type, out + 1);
        fr_release_parts(type, out + 1);
    }
    fr_tidy_up();
    return item;
}

static PyObject *close_generator(FrGeneratorObject *self, PyObject *Py_UNUSED(ignored))
{
    FrFault *fault = fr_rt_close_generator(self->generator);
    bool has_failed = fault && !fr_host_matches(fault, &(FrFault){.builtin = "GeneratorExit"});
    if (has_failed)
        fr_raise_fault(fault);
    else
        fr_rt_discard_fault(fault);
    fr_tidy_up();
    return has_failed ? NULL : Py_NewRef(Py_None);
}

/* Closing runs the generator's `finally` clauses, which may call Python. */
static void deallocate(PyObject *object)
{
    FrGeneratorObject *self = (FrGeneratorObject *)object;
    PyObject *pending = PyErr_Occurred() ? fr_take_exception() : NULL;
    fr_rt_release(&self->generator->owner);
    Py_DECREF(self->maker);
    Py_TYPE(self)->tp_free(self);
    fr_tidy_up();
    if (pending)
        fr_restore_exception(pending);
}

static PyMethodDef methods[] = {FR_PY_METHOD("close", close_generator, METH_NOARGS), {0}};

PyTypeObject fr_generator_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.Generator",
    .tp_basicsize = sizeof(FrGeneratorObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = deallocate,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = next_item,
    .tp_methods = methods,
};
