/* One loop of a ufunc, for one list of dtypes. It has a compiled form for each pattern of strides.
 *
 * A form takes each operand as an array: the loop's axis, then the core axes. A pattern has a
 * letter for each operand:
 *   C  dense: its core axes, or the loop's axis if the ufunc has no core axes at all
 *   A  any strides
 *   S  one item for the whole loop  (only where the function maps items to an item)
 *   O  the same memory as the output  (likewise) */
#pragma once

#include "python/core.h"

#include <numpy/ufuncobject.h>

typedef struct {
    const PyUFuncObject *ufunc;
    /* Borrowed. `compile(pattern)` gives a compiled specialisation, and keeps it alive. */
    PyObject *compile;
    bool maps_items, is_parallel, has_branches;
} FrLoopSettings;

/* A capsule of the NpyAuxData that fr_run_ufunc_loop takes, with no name. */
PyObject *fr_new_ufunc_loop(FrLoopSettings settings, PyArray_Descr *const *dtypes);

/* May be called with or without the GIL. */
PyArrayMethod_StridedLoop fr_run_ufunc_loop;
