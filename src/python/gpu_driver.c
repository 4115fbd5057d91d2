/* The CUDA driver for one device. Any call may block, so each lets go of the GIL. */
#include "python/gpu.h"

PyObject *fr_raise_cuda(const FrCuda *cuda, FrCudaStatus status, const char *log)
{
    const char *name, *meaning;
    fr_cuda_describe(cuda, status.code, &name, &meaning);
    PyObject *errors = PyImport_ImportModule("ferrule.cuda._errors");
    if (!errors)
        return NULL;
    PyObject *result = PyObject_CallMethod(errors, "raise_for_status", "isssy", status.code,
                                           status.call, name, meaning, log);
    Py_DECREF(errors);
    return result;
}

static PyObject *create(PyTypeObject *class, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    const char *library;
    int ordinal;
    if (!PyArg_ParseTuple(args, "yi", &library, &ordinal))
        return NULL;
    FrDriverObject *self = (FrDriverObject *)class->tp_alloc(class, 0);
    if (!self)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const char *problem = fr_cuda_open(&self->cuda, library);
    FrCudaStatus status = problem ? (FrCudaStatus){0} : fr_cuda_start(&self->cuda, ordinal);
    PyEval_RestoreThread(thread);
    if (problem == fr_cuda_out_of_memory)
        PyErr_NoMemory();
    else if (problem)
        PyErr_Format(PyExc_OSError, "%s", problem);
    else if (status.code)
        fr_raise_cuda(&self->cuda, status, "");
    else
        return (PyObject *)self;
    Py_DECREF(self);
    return NULL;
}

static void deallocate(PyObject *self)
{
    fr_cuda_close(&((FrDriverObject *)self)->cuda);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *wrap_answer(FrCudaAnswerKind kind, const FrCudaAnswer *answer)
{
    switch (kind) {
    case FR_CUDA_INT:
        return PyLong_FromLong(answer->number);
    case FR_CUDA_WORD:
        return PyLong_FromUnsignedLongLong(answer->word);
    case FR_CUDA_TWO_WORDS:
        return Py_BuildValue("kk", answer->word, answer->second_word);
    case FR_CUDA_FLOAT:
        return PyFloat_FromDouble(answer->real);
    case FR_CUDA_TEXT:
        return PyUnicode_FromFormat("%s", answer->text);
    case FR_CUDA_READY:
        return PyBool_FromLong(answer->number);
    default:
        Py_RETURN_NONE;
    }
}

/* call(name, *words); bytes stand for the address of their text. */
static PyObject *call(FrDriverObject *self, PyObject *const *args, Py_ssize_t count)
{
    const char *name = count ? PyUnicode_AsUTF8(args[0]) : NULL;
    const FrCudaCall *known = name ? fr_cuda_find(name) : NULL;
    if (!known || known->nargs != count - 1)
        return PyErr_Format(PyExc_TypeError, "the driver has no such call");
    uint64_t words[FR_CUDA_MAX_ARGUMENTS];
    for (int i = 0; i < known->nargs; i++) {
        PyObject *value = args[i + 1];
        words[i] = PyBytes_Check(value) ? (uintptr_t)PyBytes_AS_STRING(value)
                                        : PyLong_AsUnsignedLongLong(value);
        if (PyErr_Occurred())
            return NULL;
    }
    FrCudaAnswer answer = {0};
    PyThreadState *thread = PyEval_SaveThread();
    FrCudaStatus status = fr_cuda_call(&self->cuda, known, words, &answer);
    PyEval_RestoreThread(thread);
    return status.code ? fr_raise_cuda(&self->cuda, status, answer.text)
                       : wrap_answer(known->answer, &answer);
}

static PyMethodDef methods[] = {
    FR_PY_METHOD("call", call, METH_FASTCALL),
    {0},
};

PyTypeObject fr_driver_class = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "ferrule._core.CudaDriver",
    .tp_basicsize = sizeof(FrDriverObject),
    .tp_new = create,
    .tp_dealloc = deallocate,
    .tp_methods = methods,
};
