#include "python/ufunc_flags.h"

#include <fenv.h>
#include <math.h>

enum { INFINITE_RESULT = FE_DIVBYZERO | FE_OVERFLOW };

int fr_reported_flags(void)
{
    return fetestexcept(FE_INVALID | INFINITE_RESULT);
}

static int shown_by_real(double x)
{
    return isfinite(x) ? 0 : isnan(x) ? FE_INVALID : INFINITE_RESULT;
}

/* The flags that could have given this item. */
static inline int shown_by(const FrItemwise *loop, int operand, npy_intp index)
{
    const void *item = loop->data[operand] + index * loop->steps[operand];
    const float *single = item;
    const double *wide = item;
    switch (loop->items[operand].type_number) {
    case NPY_FLOAT:
        return shown_by_real(single[0]);
    case NPY_DOUBLE:
        return shown_by_real(wide[0]);
    case NPY_CFLOAT:
        return shown_by_real(single[0]) | shown_by_real(single[1]);
    case NPY_CDOUBLE:
        return shown_by_real(wide[0]) | shown_by_real(wide[1]);
    default:
        return 0;
    }
}

void fr_clear_unfounded_flags(int before, const FrItemwise *loop)
{
    int unfounded = fr_reported_flags() & ~before, out = loop->ninputs;
    int kind = loop->items[out].type_number;
    npy_intp count = PyTypeNum_ISFLOAT(kind) || PyTypeNum_ISCOMPLEX(kind) ? loop->count : 0;
    for (npy_intp index = 0; unfounded && index < count; index++) {
        int shown = shown_by(loop, out, index) & unfounded;
        /* What an input passes on is not new. One that was overwritten cannot tell. */
        for (int i = 0; shown && i < out; i++)
            if (loop->data[i] != loop->data[out])
                shown &= ~shown_by(loop, i, index);
        unfounded &= ~shown;
    }
    if (unfounded)
        feclearexcept(unfounded);
}
