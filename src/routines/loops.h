/* NumPy's compiled loops for each dtype. They need no GIL, and ignore their array argument. */
#pragma once

#include "routines/numpy_api.h"

#include <stdbool.h>

typedef struct {
    const PyArray_ArrFuncs *functions;
    int64_t number, size;
} FrLoops;

/* Once, with the GIL. */
bool fr_find_numpy_loops(void);
const FrLoops *fr_loops_for(int64_t dtype);
