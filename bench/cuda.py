"""Kernels on the CPU, against the same work as Numba's `prange` loops and in its simulator."""

import importlib
import os
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

from bench import measure
from bench.measure import Pair
from bench.programs import kernels
from bench.table import PAIR_HEADING, format_pair, print_row

GROUP = "cuda"
ITEMS, SIDE = 1 << 24, 512
SIMULATED_THREADS = 2 * kernels.THREADS


def _best(work: Callable[[], object], runs: int = measure.RUNS) -> float:
    work()
    return measure.best(work, runs)


def _is_ferrule() -> bool:
    return bool(importlib.import_module("numba").njit.__module__.startswith("ferrule"))


def _cuda_on_cpu() -> Any:
    cuda = importlib.import_module("numba.cuda")
    importlib.import_module("numba").config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
    return cuda


def _time_kernel(
    cuda: Any, program: kernels.Program, runs: int = measure.RUNS
) -> tuple[float, Any]:
    kernel, configuration, arrays = program
    args = [*map(cuda.to_device, arrays)]
    return _best(lambda: kernel[configuration](*args), runs), args[0].copy_to_host()


def elementwise() -> tuple[float, Any]:
    numba, cuda = importlib.import_module("numba"), _cuda_on_cpu()
    x, scale = kernels.singles(ITEMS), np.float32(2.5)
    args = np.zeros_like(x), x, x[::-1].copy()

    @cuda.jit
    def kernel(out: Any, x: Any, y: Any) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = scale * x[i] + y[i]

    @numba.njit(parallel=True)
    def loop(out: Any, x: Any, y: Any) -> None:
        for i in numba.prange(out.size):
            out[i] = scale * x[i] + y[i]

    if _is_ferrule():
        return _time_kernel(cuda, (kernel, (ITEMS // kernels.THREADS, kernels.THREADS), args))
    return _best(lambda: loop(*args)), args[0]


def tiled_product() -> tuple[float, Any]:
    numba, cuda = importlib.import_module("numba"), _cuda_on_cpu()
    program = kernels.tiled_product(cuda, SIDE)

    @numba.njit(parallel=True)
    def loops(out: Any, a: Any, b: Any) -> None:
        for row in numba.prange(out.shape[0]):
            for column in range(out.shape[1]):
                total = np.float32(0)
                for k in range(a.shape[1]):
                    total += a[row, k] * b[k, column]
                out[row, column] = total

    if _is_ferrule():
        return _time_kernel(cuda, program)
    return _best(lambda: loops(*program[2])), program[2][0]


def block_scan() -> tuple[float, Any]:
    """Give the seconds for each thread, and the first blocks' results."""
    threads, runs = (ITEMS, measure.RUNS) if _is_ferrule() else (SIMULATED_THREADS, 1)
    cuda = _cuda_on_cpu()
    seconds, result = _time_kernel(cuda, kernels.block_scan(cuda, threads), runs)
    return seconds / threads, result[:SIMULATED_THREADS]


def report() -> bool:
    """Say whether the results agree."""
    print(f"\n{'kernels on the CPU':42}{PAIR_HEADING}")
    all_agree = True
    for program, label, scale in [
        (elementwise, "elementwise, against prange (ms)", 1e3),
        (tiled_product, "tiled product, against prange (ms)", 1e3),
        (block_scan, "scan, against simulator (us a thread)", 1e6),
    ]:
        times, results = zip(*_simulating(program), strict=True)
        pair = Pair(*times)
        columns = format_pair(pair, scale)
        if program is block_scan:
            columns = f"{pair.peer * scale:9.1f}{pair.ferrule * scale:9.4f} {pair.ratio:,.0f}x"
        all_agree &= print_row(f"{label:42}{columns}", measure.agree(*results))
    return all_agree


def _simulating(program: Callable[[], Any]) -> list[Any]:
    with patch.dict(os.environ, NUMBA_ENABLE_CUDASIM="1", FERRULE_CUDA_DEVICE="cpu"):
        return measure.under_both(program)
