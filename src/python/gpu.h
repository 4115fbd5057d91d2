/* What ferrule.cuda drives a GPU with. */
#pragma once

#include "python/core.h"
#include "runtime/cuda.h"

typedef struct {
    PyObject ob_base;
    FrCuda cuda;
} FrDriverObject;

extern PyTypeObject fr_driver_class, fr_ptx_class;

/* `log` may be empty. */
PyObject *fr_raise_cuda(const FrCuda *cuda, FrCudaStatus status, const char *log);
