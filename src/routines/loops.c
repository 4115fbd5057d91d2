#include "routines/loops.h"

#include "routines/routines.h"

static FrLoops loops[NPY_TIMEDELTA + 1];

bool fr_find_numpy_loops(void)
{
    for (int number = 0; number <= NPY_TIMEDELTA; number++) {
        PyArray_Descr *dtype = PyArray_DescrFromType(number);
        if (!dtype)
            return false;
        loops[number] = (FrLoops){PyDataType_GetArrFuncs(dtype), number, PyDataType_ELSIZE(dtype)};
        Py_DECREF(dtype);
    }
    return true;
}

const FrLoops *fr_loops_for(int64_t dtype)
{
    return &loops[dtype];
}

#define SYMBOL(function) {#function, (void (*)(void))(function)}

const FrSymbol fr_routine_symbols[] = {
    SYMBOL(fr_host_sort),         SYMBOL(fr_host_argsort),         SYMBOL(fr_host_radix_sort),
    SYMBOL(fr_host_find_extreme), SYMBOL(fr_host_quantiles),       SYMBOL(fr_host_correlate),
    SYMBOL(fr_host_interpolate),  SYMBOL(fr_host_interpolate_one), {0},
};
