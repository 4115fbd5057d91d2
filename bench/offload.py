"""The array programs on a real GPU, under CuPy and under `dpjit`, beside a copy on the device."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from bench import measure, worker
from bench.table import format_pair, print_row

DEVICE = "cuda:0"
# The programs that take arrays and use only what a device can run.
PROGRAMS = {
    "arrays": "heat haversine softmax fit_line game_of_life coulomb",
    "plain": """diffuse_3d maxwell gray_scott shallow_water boltzmann gravity cg lu gram_schmidt
    shortest_paths sparse_product page_rank correlation radial_profile drawdowns asian_option
    kernel_density softmax layer_norm attention convolution max_pool k_means logistic""",
}
ITEMS = 1 << 26
# Each with the number of times that it moves the array's bytes.
STREAMS: dict[str, tuple[Callable[[Any], Any], int]] = {
    "map": (lambda x: x * x + x, 2),
    "reduction": (lambda x: x.sum(), 1),
}


def _best_time(work: Callable[[], object], wait: Callable[[], None]) -> float:
    def run() -> None:
        work()
        wait()

    wait()
    return measure.best(run)


def measure_moved(
    function: Any, args: list[Any], move: Any, fetch: Any, wait: Any
) -> tuple[float, Any]:
    moved = [move(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    result = function(*moved)
    fetched = tuple(map(fetch, result)) if isinstance(result, tuple) else fetch(result)
    return _best_time(lambda: function(*moved), wait), fetched


def under_cupy(group: str, name: str) -> tuple[float, Any]:
    """Needs the process in which functions are left as they are."""
    cupy = importlib.import_module("cupy")
    function, *args = worker.load_program(group, name)
    vars(sys.modules[function.__module__])["np"] = cupy
    return measure_moved(function, args, cupy.asarray, cupy.asnumpy, cupy.cuda.Device().synchronize)


def under_dpjit(group: str, name: str) -> tuple[float, Any]:
    import ferrule

    function, *args = worker.load_program(group, name)
    return on_device(ferrule.dpjit(function.py_func), args)


def on_device(function: Any, args: list[Any]) -> tuple[float, Any]:
    from ferrule import cuda, to_device

    return measure_moved(
        function, args, lambda x: to_device(x, DEVICE), np.asarray, cuda.synchronize
    )


def measure_bandwidths() -> dict[str, float]:
    """Give bytes per second."""
    from ferrule import cuda, dpjit, to_device

    x = np.ones(ITEMS, np.float32)
    source, target = to_device(x, DEVICE), to_device(x, DEVICE)
    copy_time = _best_time(lambda: target.copy_to_device(source), cuda.synchronize)
    rates = {"copy": 2 * x.nbytes / copy_time}
    for name, (function, passes) in STREAMS.items():
        rates[name] = passes * x.nbytes / on_device(dpjit(function), [x])[0]
    return rates


def compare(title: str, peer: Any, own: Any, *args: str) -> bool:
    with measure.child("numpy") as child:
        attempt = child.submit(peer, *args)
    if failure := attempt.exception():
        print(f"{title:24}CuPy cannot run it: {failure}", flush=True)
        return True
    theirs, expected = attempt.result()
    ours, result = measure.in_child("ferrule", own, *args)
    figures = format_pair(measure.Pair(theirs, ours), 1e3, digits=2)
    return print_row(f"{title:24}{figures}", measure.agree(expected, result))


def report() -> bool:
    """Say whether the results agree."""
    rates = measure.in_child("ferrule", measure_bandwidths)
    print(f"\n{'dpjit':24}{'GB/s':>9}{'of copy':>9}")
    for name, rate in rates.items():
        print(f"{name:24}{rate / 1e9:9.0f}{rate / rates['copy']:9.0%}")
    if not importlib.util.find_spec("cupy"):
        raise SystemExit("CuPy is missing: pip install -r requirements/gpu.txt")
    print(f"\n{'array programs (ms)':24}{'CuPy':>9}{'dpjit':>9}{'ratio':>8}")
    verdicts = [
        compare(f"{group}.{name}", under_cupy, under_dpjit, group, name)
        for group in PROGRAMS
        for name in PROGRAMS[group].split()
    ]
    return all(verdicts)
