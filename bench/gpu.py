"""Kernels on a real GPU, under numba-cuda and under Ferrule."""

import importlib
import importlib.util
import math
import os
from collections.abc import Callable
from typing import Any

from bench import measure
from bench.measure import Pair, seconds, under_both
from bench.programs.kernels import PROGRAMS, Program
from bench.table import PAIR_HEADING, format_pair, print_row

GROUP = "gpu"
LAUNCHES = 2000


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

    return measure.best(launch_many) / LAUNCHES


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


def report() -> bool:
    """Say whether the results agree."""
    from ferrule import cuda

    if not cuda.is_available() or not cuda.get_current_device()._is_gpu:
        raise SystemExit("There is no GPU to compare on.")
    if not importlib.util.find_spec("numba_cuda"):
        raise SystemExit("numba-cuda is missing: pip install -r requirements/gpu.txt")
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver would remember code from the last run.
    print(f"\n{'':16}{'compile (ms)':>26}{'on the GPU (us)':>26}\n{GROUP:16}{PAIR_HEADING * 2}")
    all_agree = True
    for program in PROGRAMS:
        compiles, runs, results = zip(*under_both(measure_program, program), strict=True)
        pairs = format_pair(Pair(*compiles), 1e3) + format_pair(Pair(*runs), 1e6)
        all_agree &= print_row(f"{program.__name__:16}{pairs}", measure.agree(*results))
    print(f"{'launch (us)':16}{format_pair(Pair(*under_both(measure_launch)), 1e6)}")
    print(f"on {cuda.get_current_device().name}")
    return all_agree
