/* Programs of the benchmark as a careful C programmer writes them, with the same order of floating
 * point operations. They are the limit that Ferrule is measured against. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void mandelbrot(int32_t *restrict counts, int64_t size, int64_t limit)
{
    for (int64_t row = 0; row < size; row++) {
        double y = -1.25 + 2.5 * (double)row / (double)size;
        for (int64_t column = 0; column < size; column++) {
            double x = -2.0 + 2.5 * (double)column / (double)size, real = 0, imaginary = 0;
            int32_t n = 0;
            for (; n < limit && real * real + imaginary * imaginary <= 4.0; n++) {
                double next = real * real - imaginary * imaginary + x;
                imaginary = 2 * real * imaginary + y;
                real = next;
            }
            counts[row * size + column] = n;
        }
    }
}

static void sweep(double *restrict to, const double *restrict from, int64_t rows, int64_t n)
{
    for (int64_t i = n; i < (rows - 1) * n; i += n)
        for (int64_t j = i + 1; j < i + n - 1; j++)
            to[j] = 0.25 * (from[j - n] + from[j + n] + from[j - 1] + from[j + 1]);
}

void jacobi(double *a, const double *start, int64_t rows, int64_t n, int64_t steps)
{
    size_t size = (size_t)(rows * n) * sizeof *a;
    double *b = memcpy(malloc(size), start, size);
    memcpy(a, start, size);
    for (int64_t step = 0; step < steps; step++) {
        sweep(b, a, rows, n);
        sweep(a, b, rows, n);
    }
    free(b);
}

/* Two buffers take turns, so nothing is copied back. `steps` is even. */
void heat(double *a, const double *start, int64_t rows, int64_t n, int64_t steps)
{
    jacobi(a, start, rows, n, steps / 2);
}

void matrix_product(double *restrict out, const double *a, int64_t rows, int64_t inner,
                    const double *b, int64_t b_rows, int64_t n)
{
    (void)b_rows;
    memset(out, 0, (size_t)(rows * n) * sizeof *out);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < inner; k++)
            for (int64_t j = 0; j < n; j++)
                out[i * n + j] += a[i * inner + k] * b[k * n + j];
}

void gravity(double (*restrict force)[3], const double (*at)[3], int64_t n, int64_t three,
             const double *mass)
{
    memset(force, 0, (size_t)(n * three) * sizeof(double));
    for (int64_t i = 0; i < n; i++) {
        double own[3] = {force[i][0], force[i][1], force[i][2]};
        for (int64_t j = i + 1; j < n; j++) {
            double d[3] = {at[j][0] - at[i][0], at[j][1] - at[i][1], at[j][2] - at[i][2]};
            double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-3;
            double pull = mass[i] * mass[j] / (squared * sqrt(squared));
            for (int axis = 0; axis < 3; axis++) {
                own[axis] += pull * d[axis];
                force[j][axis] -= pull * d[axis];
            }
        }
        memcpy(force[i], own, sizeof own);
    }
}

void edit_distance(int64_t *distance, const uint8_t *a, int64_t n, const uint8_t *b, int64_t m)
{
    int64_t *row = malloc((size_t)(m + 1) * sizeof *row);
    for (int64_t j = 0; j <= m; j++)
        row[j] = j;
    for (int64_t i = 0; i < n; i++) {
        int64_t diagonal = row[0], left = row[0] = i + 1;
        for (int64_t j = 0; j < m; j++) {
            int64_t above = row[j + 1], best = diagonal + (a[i] != b[j]);
            best = above + 1 < best ? above + 1 : best;
            row[j + 1] = left = left + 1 < best ? left + 1 : best;
            diagonal = above;
        }
    }
    *distance = row[m];
    free(row);
}

void collatz(int64_t *best, int64_t limit)
{
    best[0] = 1;
    best[1] = 0;
    for (int64_t start = 1; start < limit; start++) {
        int64_t steps = 0;
        for (uint64_t n = (uint64_t)start; n != 1; steps++)
            n = n & 1 ? 3 * n + 1 : n >> 1;
        if (steps > best[1]) {
            best[0] = start;
            best[1] = steps;
        }
    }
}

static void sift_down(double *heap, int64_t root, int64_t end)
{
    double sinking = heap[root];
    for (int64_t child; (child = 2 * root + 1) < end; root = child) {
        child += child + 1 < end && heap[child] < heap[child + 1];
        if (sinking >= heap[child])
            break;
        heap[root] = heap[child];
    }
    heap[root] = sinking;
}

void heapsort(double *heap, const double *values, int64_t n)
{
    memcpy(heap, values, (size_t)n * sizeof *heap);
    for (int64_t root = n / 2 - 1; root >= 0; root--)
        sift_down(heap, root, n);
    for (int64_t end = n - 1; end > 0; end--) {
        double top = heap[0];
        heap[0] = heap[end];
        heap[end] = top;
        sift_down(heap, 0, end);
    }
}

void nearest_centre(int64_t *restrict labels, const double *points, int64_t n, int64_t width,
                    const double *centres, int64_t ncentres)
{
    for (int64_t i = 0; i < n; i++) {
        double best = INFINITY;
        for (int64_t k = 0; k < ncentres; k++) {
            double distance = 0;
            for (int64_t axis = 0; axis < width; axis++) {
                double offset = points[i * width + axis] - centres[k * width + axis];
                distance += offset * offset;
            }
            if (distance < best) {
                best = distance;
                labels[i] = k;
            }
        }
    }
}
