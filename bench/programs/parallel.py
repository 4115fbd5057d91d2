"""Loops and array expressions on all threads."""

import math

import numpy as np
from numba import njit, prange


@njit(parallel=True)
def integrate_pi(steps):
    total = 0.0
    for i in prange(steps):
        x = (i + 0.5) / steps
        total += 4.0 / (1.0 + x * x)
    return total / steps


@njit(parallel=True)
def pairwise_distances(points):
    n, dimensions = points.shape
    out = np.empty((n, n))
    for i in prange(n):
        for j in range(n):
            squared = 0.0
            for k in range(dimensions):
                squared += (points[i, k] - points[j, k]) ** 2
            out[i, j] = math.sqrt(squared)
    return out


@njit(parallel=True)
def sparse_product(starts, columns, values, x):
    y = np.empty(len(starts) - 1)
    for row in prange(len(y)):
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total
    return y


def sparse_problem(rng, rows):
    starts = np.concatenate(([0], np.cumsum(rng.integers(0, 80, rows))))
    entries = starts[-1]
    return starts, rng.integers(0, rows, entries, np.int32), rng.random(entries), rng.random(rows)


@njit
def is_prime(n):
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return True


@njit(parallel=True)
def count_primes(limit):
    count = 0
    for n in prange(2, limit):
        if is_prime(n):
            count += 1
    return count


@njit(parallel=True)
def logistic_loss(x, labels, weight, bias):
    p = 1.0 / (1.0 + np.exp(-(weight * x + bias)))
    return -np.sum(labels * np.log(p) + (1.0 - labels) * np.log(1.0 - p))


PROGRAMS = {
    "integrate_pi": lambda rng: (integrate_pi, 30_000_000),
    "pairwise": lambda rng: (pairwise_distances, rng.random((1500, 24))),
    "sparse_product": lambda rng: (sparse_product, *sparse_problem(rng, 200_000)),
    "count_primes": lambda rng: (count_primes, 400_000),
    "logistic_loss": lambda rng: (logistic_loss, *rng.random((2, 3_000_000)), 1.5, -0.5),
}
