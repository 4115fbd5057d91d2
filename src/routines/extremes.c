#include "routines/loops.h"
#include "routines/routines.h"

static int dtype_of(int64_t kind, int64_t size)
{
    static const int integers[][2] = {{NPY_INT8, NPY_UINT8},
                                      {NPY_INT16, NPY_UINT16},
                                      {NPY_INT32, NPY_UINT32},
                                      {NPY_INT64, NPY_UINT64}};
    if (kind == 'f')
        return size == 4 ? NPY_FLOAT32 : NPY_FLOAT64;
    return kind == 'b' ? NPY_BOOL : integers[__builtin_ctzll((uint64_t)size)][kind == 'u'];
}

int64_t fr_host_find_extreme(char *items, int64_t count, int64_t kind, int64_t size,
                             int64_t is_greatest)
{
    const PyArray_ArrFuncs *functions = fr_loops_for(dtype_of(kind, size))->functions;
    npy_intp found = 0;
    (is_greatest ? functions->argmax : functions->argmin)(items, count, &found, NULL);
    return found;
}
