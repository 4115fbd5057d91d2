"""What runs in a child process, which holds one JIT and one program."""

import ctypes
import importlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.small import peak_megabytes

_call: Callable[[], Any]


def start(jit: str) -> None:
    """The "numpy" runner leaves each function as it is."""
    if jit == "numpy":
        os.environ["FERRULE_DISABLE_JIT"] = "1"
    if jit != "numba":
        importlib.import_module("ferrule.as_numba")


def _programs(group: str) -> dict[str, Any]:
    return dict(importlib.import_module(f"bench.programs.{group}").PROGRAMS)


def list_programs(group: str) -> list[str]:
    return list(_programs(group))


def load_program(group: str, name: str) -> tuple[Any, ...]:
    """Give the function, followed by its arguments."""
    return tuple(_programs(group)[name](np.random.default_rng(0)))


def warm_up(parallel: bool) -> None:
    """Pay for what a JIT sets up once in a process, so that no program is charged for it."""
    numba = importlib.import_module("numba")

    @numba.njit(parallel=parallel)
    def doubled(a: Any) -> Any:
        out = np.empty(len(a))
        for i in numba.prange(len(a)):
            out[i] = 2 * a[i]
        return out

    doubled(np.ones(100))


def compile_program(group: str, name: str) -> float:
    """Give the seconds that it takes to compile the program and its callees."""
    global _call
    function, *arguments = load_program(group, name)
    _call = lambda: function(*arguments)
    warm_up(parallel=group == "parallel")
    signature = tuple(map(importlib.import_module("numba").typeof, arguments))
    began = time.perf_counter()
    if hasattr(function, "compile"):
        function.compile(signature)
    return time.perf_counter() - began


def try_to_compile(group: str, name: str) -> float | None:
    try:
        return compile_program(group, name)
    except importlib.import_module("numba.core.errors").NumbaError:
        return None


def settle() -> None:
    """Wait for idle threads to stop spinning, since they would take cores from the next run."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def with_memory(work: Callable[[], Any]) -> tuple[float, Any]:
    """Give how far the work raises the resident memory at its peak, and the result."""
    ctypes.CDLL(None).malloc_trim(0)  # Memory that the compiler freed would hide arrays.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = peak_megabytes()
    result = work()
    return peak_megabytes() - before, result


def first_run() -> tuple[float, Any]:
    return with_memory(_call)


def time_run() -> float:
    began = time.perf_counter()
    _call()
    return time.perf_counter() - began


def finish() -> tuple[float, Any]:
    """Give the peak memory, read before sending the result adds to it, and the result."""
    return peak_megabytes(), _call()
