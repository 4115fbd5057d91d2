#include "routines/loops.h"
#include "routines/routines.h"

/* Up to this length, a call of BLAS for each result costs more than its arithmetic. */
enum { SHORT_KERNEL = 64 };

/* Makes a block of adjacent results at once, in registers. */
#define DEFINE_BLOCK(Real) \
    static void block_of_##Real(const void *signal, const void *kernel, int64_t m, void *out) \
    { \
        typedef Real Vector __attribute__((vector_size(16), aligned(sizeof(Real)), may_alias)); \
        Vector sums[VECTORS] = {0}; \
        for (int64_t j = 0; j < m; j++) \
            _Pragma("GCC unroll 8") for (int k = 0; k < VECTORS; k++) sums[k] += \
                ((const Vector *)((const Real *)signal + j))[k] * ((const Real *)kernel)[j]; \
        _Pragma("GCC unroll 8") for (int k = 0; k < VECTORS; k++)((Vector *)out)[k] = sums[k]; \
    }

enum { VECTORS = 8, BLOCK_BYTES = 16 * VECTORS };

DEFINE_BLOCK(float)
DEFINE_BLOCK(double)

void fr_host_correlate(char *a, int64_t n, char *v, int64_t m, int64_t dtype, int64_t lag,
                       char *out, int64_t count)
{
    const FrLoops *loops = fr_loops_for(dtype);
    int64_t size = loops->size, block = BLOCK_BYTES / size;
    PyArray_DotFunc *dot = loops->functions->dotfunc;
    bool has_blocks = m <= SHORT_KERNEL && (dtype == NPY_FLOAT32 || dtype == NPY_FLOAT64);
    for (int64_t i = 0; i < count;) {
        int64_t at = lag + i, first = at < 0 ? -at : 0, end = n - at < m ? n - at : m;
        if (has_blocks && at >= 0 && at + block - 1 + m <= n && i + block <= count) {
            (size == 4 ? block_of_float : block_of_double)(a + at * size, v, m, out + i * size);
            i += block;
        } else if (!has_blocks && end - first == m) {
            for (; i < count && at + m <= n; i++, at++)
                dot(a + at * size, size, v, size, out + i * size, m, NULL);
        } else {
            dot(a + (at + first) * size, size, v + first * size, size, out + i * size, end - first,
                NULL);
            i++;
        }
    }
}
