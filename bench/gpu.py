"""Kernels on a real GPU, under numba-cuda and under Ferrule."""

import importlib
import importlib.util
import math
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from bench import measure
from bench.measure import Pair

GROUP = "gpu"
TILE, THREADS, LAUNCHES = 16, 256, 2000

# The kernel, its grid and block, and its arguments, of which the first is the result.
Program = tuple[Any, tuple[Any, Any], tuple[Any, ...]]


def singles(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, np.float32)


def elementwise(cuda: Any) -> Program:
    @cuda.jit
    def kernel(out: Any, x: Any) -> None:
        i = cuda.grid(1)
        if i < x.size:
            out[i] = math.exp(-x[i]) * math.sin(x[i]) + x[i]

    x = singles(1 << 24)
    return kernel, (x.size // THREADS, THREADS), (np.zeros_like(x), x)


def tiled_product(cuda: Any, side: int = 2048) -> Program:
    @cuda.jit
    def kernel(out: Any, a: Any, b: Any) -> None:
        left = cuda.shared.array((TILE, TILE), np.float32)
        right = cuda.shared.array((TILE, TILE), np.float32)
        column, row = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        total = np.float32(0)
        for start in range(0, a.shape[1], TILE):
            left[y, x] = a[row, start + x]
            right[y, x] = b[start + y, column]
            cuda.syncthreads()
            for k in range(TILE):
                total += left[y, k] * right[k, x]
            cuda.syncthreads()
        out[row, column] = total

    a = singles(side, side)
    return kernel, ((len(a) // TILE,) * 2, (TILE, TILE)), (np.zeros_like(a), a, a)


def block_scan(cuda: Any, size: int = 1 << 24) -> Program:
    kernel = importlib.import_module("bench.scan_kernel").kernel
    x = np.arange(size, dtype=np.int32) % 100
    return kernel, (x.size // THREADS, THREADS), (np.zeros_like(x), x)


def histogram(cuda: Any) -> Program:
    @cuda.jit
    def kernel(counts: Any, x: Any) -> None:
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            cuda.atomic.add(counts, int(x[i] * counts.size), 1)

    return kernel, (1024, THREADS), (np.zeros(4096, np.int32), singles(1 << 24))


PROGRAMS = (elementwise, tiled_product, block_scan, histogram)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _warm_cuda() -> tuple[Any, Callable[[], None]]:
    """Pay for what a JIT sets up once. Gives its module, and a launch that does next to nothing."""
    cuda = importlib.import_module("numba.cuda")

    @cuda.jit
    def touch(x: Any, value: float) -> None:
        if cuda.grid(1) == 0:
            x[0] = math.cos(value)

    x = cuda.device_array(1)
    touch[128, 1](x, 1.0)
    cuda.synchronize()
    return cuda, lambda: touch[128, 1](x, 1.0)


def measure_launch() -> float:
    cuda, launch = _warm_cuda()

    def launch_many() -> None:
        for _ in range(LAUNCHES):
            launch()
        cuda.synchronize()

    return min(seconds(launch_many) for _ in range(measure.RUNS)) / LAUNCHES


def measure_program(program: Callable[[Any], Program]) -> tuple[float, float, Any]:
    """Give the seconds until the first launch returns, those on the GPU, and the result."""
    cuda, _ = _warm_cuda()
    kernel, configuration, arrays = program(cuda)
    args, launch = [*map(cuda.to_device, arrays)], kernel[configuration]
    cuda.synchronize()
    compile_time = seconds(lambda: launch(*args))
    result, start, end, times = args[0].copy_to_host(), cuda.event(), cuda.event(), []
    for _ in range(measure.RUNS):
        launch(*args)  # Keeps the GPU busy, which hides the cost of the next launch.
        start.record()
        launch(*args)
        end.record()
        end.synchronize()
        times.append(cuda.event_elapsed_time(start, end) / 1e3)
    return compile_time, min(times), result


def under_both(*call: Any) -> list[Any]:
    results = []
    for jit in measure.JITS:
        with measure.child(jit) as child:
            results.append(child.submit(*call).result())
    return results


def report(heading: str, format_pair: Callable[[Pair, float], str]) -> bool:
    """Say whether the results agree."""
    from ferrule import cuda

    if not cuda.is_available() or not cuda.get_current_device()._is_gpu:
        raise SystemExit("There is no GPU to compare on.")
    if not importlib.util.find_spec("numba_cuda"):
        raise SystemExit("numba-cuda is missing: pip install -r requirements/gpu.txt")
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver would remember code from the last run.
    print(f"\n{'':16}{'compile (ms)':>26}{'on the GPU (us)':>26}\n{GROUP:16}{heading * 2}")
    all_agree = True
    for program in PROGRAMS:
        compiles, runs, results = zip(*under_both(measure_program, program), strict=True)
        agrees = measure.agree(*results)
        all_agree &= agrees
        pairs = format_pair(Pair(*compiles), 1e3) + format_pair(Pair(*runs), 1e6)
        print(f"{program.__name__:16}{pairs}{'' if agrees else '  RESULTS DIFFER'}", flush=True)
    print(f"{'launch (us)':16}{format_pair(Pair(*under_both(measure_launch)), 1e6)}")
    print(f"on {cuda.get_current_device().name}")
    return all_agree
