/* A specialisation as a kernel. It keeps no IR: each use lowers it again. */
#pragma once

#include "python/specialization.h"

#include "driver/cpu_kernel.h"

typedef struct {
    PyObject ob_base;
    FrSpecialization *source;
    FrKernel facts;  /* its options and its needs; it has no unit */
    FrArena lasting; /* what its code refers to */
    FrCpuCode on_cpu;
} FrKernelObject;

extern PyTypeObject fr_kernel_class;

/* fr_use_kernel, raising on failure. */
bool fr_with_kernel(FrKernelObject *self, FrArena *lasting, FrKernelUser *use, void *context);

/* Unboxes the tuple `values` to a slot for each of the kernel's parameters. `slots` has room for
 * source->nparts, which Kernel() keeps small enough for the stack. */
bool fr_unbox_kernel_arguments(const FrKernelObject *self, PyObject *values, FrSlot *slots);

/* The same for `args` of (grid, block, dynamic shared bytes, values). */
bool fr_read_launch(const FrKernelObject *self, PyObject *args, FrLaunch *launch, FrSlot *slots);
