"""ferrule.algorithms on a real GPU, beside CuPy, whose scans and sorts are CUB's and Thrust's."""

import importlib
import operator
from typing import Any

import numpy as np

from bench.algorithms import is_even, keys_of
from bench.offload import compare, measure_moved, on_device

NAMES = ("scan", "partition", "sort")


def under_cupy(name: str) -> tuple[float, Any]:
    cupy = importlib.import_module("cupy")

    def partition(a: Any) -> Any:
        mask = is_even(a)
        return cupy.concatenate([a[mask], a[~mask]])

    work = lambda a: cupy.cumsum(a, dtype=np.int32), partition, cupy.sort
    transfers = cupy.asarray, cupy.asnumpy, cupy.cuda.Device().synchronize
    return measure_moved(work[NAMES.index(name)], [keys_of("uniform")], *transfers)


def under_ferrule(name: str) -> tuple[float, Any]:
    from ferrule import algorithms

    work = (
        lambda a: algorithms.scan(operator.add, a, 0),
        lambda a: algorithms.partition(is_even, a)[0],
        algorithms.radix_sort,
    )
    return on_device(work[NAMES.index(name)], [keys_of("uniform")])


def report() -> bool:
    """Say whether the results agree."""
    print(f"\n{'algorithms (ms)':24}{'CuPy':>9}{'Ferrule':>9}{'ratio':>8}")
    verdicts = [compare(name, under_cupy, under_ferrule, name) for name in NAMES]
    return all(verdicts)
