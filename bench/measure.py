"""Takes each measurement under both JITs, in child processes that run one at a time."""

import ast
import multiprocessing
import statistics
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench import worker
from bench.programs import GROUPS

JITS = ("numba", "ferrule")
RUNS = 9
FRESH_PROCESSES = 7


class Pair(NamedTuple):
    numba: float
    ferrule: float

    @property
    def ratio(self) -> float:
        return self.numba / self.ferrule


class Measurement(NamedTuple):
    compile: Pair
    run: Pair
    memory: Pair
    agrees: bool


def child(jit: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), worker.start, (jit,))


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


def measure_program(group: str, name: str) -> Measurement:
    with child("numba") as numba, child("ferrule") as ferrule:

        def in_turn(*task: Any) -> list[Any]:
            answers = []
            for process in (numba, ferrule):
                answers.append(process.submit(*task).result())
                process.submit(worker.settle).result()
            return answers

        compile_times = in_turn(worker.compile_program, group, name)
        run_times = np.min([in_turn(worker.time_run) for _ in range(RUNS)], axis=0)
        memory, results = zip(*in_turn(worker.finish), strict=True)
    return Measurement(Pair(*compile_times), Pair(*run_times), Pair(*memory), agree(*results))


def _run_small(jit: str) -> dict[str, float]:
    command = [sys.executable, "-m", "bench.small", jit]
    return dict(
        ast.literal_eval(subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True))
    )


def measure_small_function() -> dict[str, Pair]:
    """Give the medians, over fresh processes, of what `bench.small` measures."""
    rounds = [{jit: _run_small(jit) for jit in JITS} for _ in range(FRESH_PROCESSES)]
    return {
        cost: Pair(*(statistics.median(costs[jit][cost] for costs in rounds) for jit in JITS))
        for cost in rounds[0]["numba"]
    }
