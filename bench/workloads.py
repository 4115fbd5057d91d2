"""One real use of a package in a fresh process: `python -m bench.workloads PACKAGE`.

It prints the seconds to the first answer, the seconds for a later one, and the answer.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

REPEATS = 5
Work = Callable[[], list[Any]]


def numpy_groupies(rng: np.random.Generator) -> Work:
    from numpy_groupies import aggregate_nb

    groups, values = rng.integers(0, 1000, 10**6), rng.random(10**6)
    return lambda: [aggregate_nb(groups, values, name) for name in ("sum", "mean", "max", "std")]


def resampy(rng: np.random.Generator) -> Work:
    from resampy import resample

    sound = rng.standard_normal(441_000)
    return lambda: [resample(sound, 44_100, 16_000)]


def numbagg(rng: np.random.Generator) -> Work:
    import numbagg

    table, labels = rng.random((100, 10_000)), rng.integers(0, 12, 10_000)
    table[table < 0.1] = np.nan
    return lambda: [
        numbagg.nanmean(table, axis=-1),
        numbagg.move_mean(table, window=20, min_count=1),
        numbagg.group_nansum(table, labels, axis=-1),
        numbagg.nanquantile(table, [0.25, 0.75], axis=-1),
    ]


def quantecon(rng: np.random.Generator) -> Work:
    from quantecon import MarkovChain
    from quantecon.optimize import linprog_simplex

    moves, limits, gains = rng.dirichlet(np.ones(50), 50), rng.random((30, 40)), rng.random(40)

    def work() -> list[Any]:
        chain = MarkovChain(moves)
        best = linprog_simplex(gains, A_ub=limits, b_ub=np.ones(30))
        return [chain.stationary_distributions, chain.simulate(100_000, random_state=0), best.x]

    return work


def pynndescent(rng: np.random.Generator) -> Work:
    from pynndescent import NNDescent

    points = rng.random((2100, 20), np.float32)
    # The search is approximate, so only the distances to the nearest are compared.
    return lambda: [
        NNDescent(points[100:], random_state=0).query(points[:100], k=1, epsilon=0.3)[1]
    ]


WORKLOADS = {
    make.__name__: make for make in (numpy_groupies, resampy, numbagg, quantecon, pynndescent)
}


def measure(package: str) -> tuple[float, float, list[float]]:
    rng = np.random.default_rng(0)
    began = time.perf_counter()
    work = WORKLOADS[package](rng)
    answer = work()
    first, later = time.perf_counter() - began, []
    for _ in range(REPEATS):
        began = time.perf_counter()
        work()
        later.append(time.perf_counter() - began)
    return first, min(later), [float(np.nansum(part)) for part in answer]


if __name__ == "__main__":
    print(measure(sys.argv[1]))
