"""How Ferrule's time changes with a second thread, and its time and memory with a larger input."""

import importlib
from typing import Any

import numpy as np

from bench import measure, worker

GROUP = "growth"
FACTOR = 10
# Programs whose work is in proportion to the first axis of these arguments.
ENLARGED = {
    ("loops", "jacobi"): (0,),
    ("loops", "black_scholes"): (0, 1, 2),
    ("loops", "nearest_centre"): (0,),
    ("arrays", "heat"): (0,),
    ("arrays", "softmax"): (0,),
    ("arrays", "fit_line"): (0, 1),
    ("parallel", "logistic_loss"): (0, 1),
}


def _best(function: Any, arguments: list[Any]) -> float:
    return measure.best(lambda: function(*arguments))


def time_on_threads(name: str) -> list[float]:
    function, *arguments = worker.load_program("parallel", name)
    times = []
    for count in (1, 2):
        importlib.import_module("numba").set_num_threads(count)
        times.append(_best(function, arguments))
    return times


def cost_at(group: str, name: str, factor: int) -> tuple[float, float]:
    """Give the time of a run, and how far the first raises the resident memory."""
    worker.compile_program(group, name)
    function, *arguments = worker.load_program(group, name)
    for i in ENLARGED[group, name]:
        arguments[i] = np.concatenate([arguments[i]] * factor)
    memory, _ = worker.with_memory(lambda: function(*arguments))
    return _best(function, arguments), memory


def report(parallel: list[str]) -> None:
    print(f"\n{'threads (ms)':16}{'one':>9}{'two':>9}{'gain':>8}")
    with measure.child("ferrule") as child:
        for name in parallel:
            one, two = child.submit(time_on_threads, name).result()
            print(f"{name:16}{one * 1e3:9.1f}{two * 1e3:9.1f}{one / two:7.2f}x", flush=True)
    print(f"\n{'':16}{'run (ms)':>26}{'array memory (MB)':>20}")
    print(f"{'input':16}{'1x':>9}{f'{FACTOR}x':>9}{'growth':>8}{'1x':>11}{f'{FACTOR}x':>9}")
    for group, name in ENLARGED:
        costs = [measure.in_child("ferrule", cost_at, group, name, n) for n in (1, FACTOR)]
        (short, little), (long, much) = costs
        times = f"{short * 1e3:9.1f}{long * 1e3:9.1f}{long / short:7.1f}x"
        print(f"{name:16}{times}{little:11.1f}{much:9.1f}", flush=True)
