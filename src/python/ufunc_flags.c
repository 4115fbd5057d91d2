#include "python/ufunc_flags.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

enum { INFINITE_RESULT = FE_DIVBYZERO | FE_OVERFLOW, BLOCK_WORDS = 256 };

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

/* Adding one to an exponent of all ones carries into its sign. This loop vectorises. */
static bool is_block_finite(const char *block, bool is_single)
{
    uint64_t ones = is_single ? 0x0080000000800000 : 0x0010000000000000;
    uint64_t signs = is_single ? 0x8000000080000000 : 0x8000000000000000, carries = 0;
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        carries |= (word & (signs - ones)) + ones;
    }
    return !(carries & signs);
}

/* Gives the flags that the results show. */
static int founded(const FrItemwise *loop, int flags)
{
    int out = loop->ninputs, kind = loop->items[out].type_number, found = 0;
    if (!PyTypeNum_ISFLOAT(kind) && !PyTypeNum_ISCOMPLEX(kind))
        return 0;
    npy_intp size = loop->items[out].size, block = BLOCK_WORDS * (npy_intp)sizeof(uint64_t) / size;
    for (npy_intp start = 0; flags && start < loop->count; start += block) {
        npy_intp stop = start + block < loop->count ? start + block : loop->count;
        if (stop - start == block && loop->steps[out] == size &&
            is_block_finite(loop->data[out] + start * size,
                            kind == NPY_FLOAT || kind == NPY_CFLOAT))
            continue;
        for (npy_intp index = start; index < stop; index++) {
            int shown = shown_by(loop, out, index) & flags;
            /* The first such result decides, so that data with many is not searched to its end. */
            flags &= ~shown;
            /* What an input passes on is not new. One that was overwritten cannot tell. */
            for (int i = 0; shown && i < out; i++)
                if (loop->data[i] != loop->data[out])
                    shown &= ~shown_by(loop, i, index);
            found |= shown;
        }
    }
    return found;
}

void fr_clear_unfounded_flags(int before, const FrItemwise *loop)
{
    int raised = fr_reported_flags() & ~before;
    int unfounded = raised && loop ? raised & ~founded(loop, raised) : raised;
    if (unfounded)
        feclearexcept(unfounded);
}
