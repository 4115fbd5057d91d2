"""Compile time, run time and memory under Numba and Ferrule, in processes that take turns."""

import ast
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench import worker
from bench.measure import JITS, RUNS, Pair, agree, child
from bench.table import PAIR_HEADING, format_pair, print_means, print_row

SMALL = "small"
SMALL_COSTS = {
    "start": ("import and first call, after NumPy (ms)", 1e3),
    "start_with_numpy": ("the same with NumPy's import (ms)", 1e3),
    "call": ("call with an array and a scalar (ns)", 1e9),
    "memory": ("peak memory (MB)", 1.0),
}
FRESH_PROCESSES = 7


class Measurement(NamedTuple):
    compile: Pair
    run: Pair
    memory: Pair
    agrees: bool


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


def report(group: str, names: list[str]) -> bool:
    """Print the table, and say whether all results agree."""
    print(f"\n{'':16}{'compile (ms)':>26}{'run (ms)':>26}{'peak memory (MB)':>26}")
    print(f"{group:16}{PAIR_HEADING * 3}")
    rows = []
    for name in names:
        rows.append(row := measure_program(group, name))
        times = format_pair(row.compile, 1e3) + format_pair(row.run, 1e3)
        print_row(f"{name:16}{times}{format_pair(row.memory, 1)}", row.agrees)
    print_means((row.compile, row.run, row.memory) for row in rows)
    return all(row.agrees for row in rows)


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


def report_small_function() -> None:
    print(f"\n{'one small function':42}{PAIR_HEADING}", flush=True)
    for cost, pair in measure_small_function().items():
        label, scale = SMALL_COSTS[cost]
        print(f"{label:42}{format_pair(pair, scale)}")
