"""Child processes that each hold one JIT, timing, and the comparison of results."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from bench import worker
from bench.programs import GROUPS

JITS = ("numba", "ferrule")
RUNS = 9


class Pair(NamedTuple):
    peer: float
    ferrule: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ferrule


def child(jit: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), worker.start, (jit,))


def in_child(jit: str, *task: Any) -> Any:
    """Call a function, with the arguments that follow it, in a fresh process."""
    with child(jit) as process:
        return process.submit(*task).result()


def under_both(*task: Any) -> list[Any]:
    return [in_child(jit, *task) for jit in JITS]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best(work: Callable[[], object], runs: int = RUNS) -> float:
    return min(seconds(work) for _ in range(runs))


def list_programs() -> dict[str, list[str]]:
    with child("ferrule") as lister:
        return {group: lister.submit(worker.list_programs, group).result() for group in GROUPS}


def agree(expected: Any, actual: Any) -> bool:
    """Integers are equal. Floats may differ by the order of a sum and the last bit of a sine."""
    if isinstance(expected, tuple):
        return len(expected) == len(actual) and all(map(agree, expected, actual))
    expected, actual = np.asarray(expected), np.asarray(actual)
    if (expected.dtype, expected.shape) != (actual.dtype, actual.shape):
        return False
    if expected.dtype.kind != "f":
        return bool(np.array_equal(expected, actual))
    rtol = 1e-9 if expected.dtype == np.float64 else 1e-5
    return bool(np.allclose(actual, expected, rtol=rtol, atol=rtol / 1e3 * np.abs(expected).max()))
