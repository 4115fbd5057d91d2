"""Dense and sparse linear algebra."""

import numpy as np
from numba import njit


@njit
def conjugate_gradient(a, b, steps):
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    size = residual @ residual
    for _ in range(steps):
        image = a @ direction
        length = size / (direction @ image)
        x += length * direction
        residual -= length * image
        previous, size = size, residual @ residual
        direction = residual + size / previous * direction
    return x


@njit
def lu_factors(matrix):
    a = matrix.copy()
    for k in range(len(a) - 1):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a


@njit
def gram_schmidt(matrix):
    q = matrix.copy()
    for k in range(len(q)):
        q[k] /= np.linalg.norm(q[k])
        for j in range(k + 1, len(q)):
            q[j] -= np.dot(q[k], q[j]) * q[k]
    return q


@njit
def shortest_paths(lengths):
    best = lengths.copy()
    for k in range(len(best)):
        best = np.minimum(best, best[:, k : k + 1] + best[k : k + 1, :])
    return best


@njit
def sparse_product(starts, columns, values, x):
    y = np.empty(len(starts) - 1)
    for row in range(len(y)):
        span = slice(starts[row], starts[row + 1])
        y[row] = values[span] @ x[columns[span]]
    return y


@njit
def page_rank(sources, targets, count, steps):
    degree = np.maximum(np.bincount(sources, minlength=count), 1)
    rank = np.full(count, 1 / count)
    for _ in range(steps):
        share = (rank / degree)[sources]
        rank = 0.15 / count + 0.85 * np.bincount(targets, weights=share, minlength=count)
    return rank


@njit
def ridge(features, targets):
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    gram = scaled.T @ scaled + 0.1 * np.eye(scaled.shape[1])
    weights = np.linalg.solve(gram, scaled.T @ targets)
    return weights, np.sqrt(np.mean((scaled @ weights - targets) ** 2))


def _dominant(rng, n):
    a = rng.random((n, n))
    return a + a.T + np.diag(np.linspace(n / 10, n, n))


def _sparse(rng, rows, per_row):
    starts = np.concatenate(([0], np.cumsum(rng.integers(1, 2 * per_row, rows))))
    return starts, rng.integers(0, rows, starts[-1]), rng.random(starts[-1]), rng.random(rows)


PROGRAMS = {
    "cg": lambda rng: (conjugate_gradient, _dominant(rng, 1500), rng.random(1500), 10),
    "lu": lambda rng: (lu_factors, _dominant(rng, 400)),
    "gram_schmidt": lambda rng: (gram_schmidt, rng.normal(size=(200, 400))),
    "shortest_paths": lambda rng: (shortest_paths, rng.random((300, 300))),
    "sparse_product": lambda rng: (sparse_product, *_sparse(rng, 50_000, 20)),
    "page_rank": lambda rng: (page_rank, *rng.integers(0, 50_000, (2, 500_000)), 50_000, 10),
    "ridge": lambda rng: (ridge, rng.random((50_000, 40)), rng.random(50_000)),
}
