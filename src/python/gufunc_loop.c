#include "python/core.h"

#include "python/gufunc_loop.h"

#define NO_IMPORT_UFUNC
#include <fenv.h>
#include <numpy/ufuncobject.h>

enum { MOST_OPERANDS = 8, MOST_CORE_AXES = 2 };

typedef struct {
    const FrSlot *shape, *strides;
    int64_t nouter;
} Operand;

typedef struct {
    const PyUFuncObject *ufunc;
    int64_t loop;
    Operand operands[MOST_OPERANDS];
    npy_intp dimensions[1 + MOST_OPERANDS * MOST_CORE_AXES];
    npy_intp steps[MOST_OPERANDS * (1 + MOST_CORE_AXES)];
} Call;

/* Outer axes are counted from the innermost, which is 1. */
static npy_intp outer_stride(const Operand *operand, int64_t back)
{
    int64_t axis = operand->nouter - back;
    return axis < 0 || operand->shape[axis].i64 == 1 ? 0 : operand->strides[axis].i64;
}

static void run_outer_axes(Call *call, char *const *data, int64_t back)
{
    int count = call->ufunc->nargs;
    const Operand *last = &call->operands[count - 1];
    npy_intp extent = back > 0 ? last->shape[last->nouter - back].i64 : 1;
    char *cursors[MOST_OPERANDS];
    for (npy_intp step = 0; step < (back > 1 ? extent : extent > 0); step++) {
        for (int i = 0; i < count; i++)
            cursors[i] = data[i] + (step ? step * outer_stride(&call->operands[i], back) : 0);
        if (back > 1) {
            run_outer_axes(call, cursors, back - 1);
            continue;
        }
        call->dimensions[0] = extent;
        void *extra = call->ufunc->data ? call->ufunc->data[call->loop] : NULL;
        call->ufunc->functions[call->loop](cursors, call->dimensions, call->steps, extra);
    }
}

int64_t fr_host_run_gufunc(const void *ufunc, int64_t loop, const FrSlot *operands)
{
    Call call = {.ufunc = ufunc, .loop = loop};
    int count = call.ufunc->nargs;
    char *data[MOST_OPERANDS] = {0};
    npy_intp *core_step = call.steps + count;
    for (int i = 0; i < count; i++) {
        int64_t ndim = operands[0].i64, ncore = call.ufunc->core_num_dims[i];
        Operand operand = {operands + 3, operands + 3 + ndim, ndim - ncore};
        const int *names = call.ufunc->core_dim_ixs + call.ufunc->core_offsets[i];
        for (int64_t axis = 0; axis < ncore; axis++) {
            call.dimensions[1 + names[axis]] = operand.shape[operand.nouter + axis].i64;
            *core_step++ = operand.strides[operand.nouter + axis].i64;
        }
        call.operands[i] = operand;
        call.steps[i] = outer_stride(&operand, 1);
        data[i] = operands[2].pointer;
        operands += 3 + 2 * ndim;
    }
    /* Clearing costs far more than testing. */
    if (fetestexcept(FE_INVALID))
        feclearexcept(FE_INVALID);
    if (count > 0)
        run_outer_axes(&call, data, call.operands[count - 1].nouter);
    return !fetestexcept(FE_INVALID);
}
