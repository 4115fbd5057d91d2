"""The costs of one small function in a fresh process: `python -m bench.small JIT`.

It imports nothing early that a JIT would otherwise have to load itself.
"""

import sys
import time

CALLS = 50_000
# Each JIT gets as long, since a shared machine can be slow for a second at a time.
TRIAL_SECONDS = 3


def peak_megabytes() -> float:
    """Read the peak resident size. getrusage would count the parent's size at the fork."""
    with open("/proc/self/status") as status:
        line = next(line for line in status if line.startswith("VmHWM:"))
    return int(line.split()[1]) / 1024


def scaled_sum(a: "list[float]", scale: float) -> float:
    total = 0.0
    for i in range(len(a)):
        total += scale * a[i]
    return total


def measure(jit: str) -> dict[str, float]:
    began = time.perf_counter()
    import numpy as np

    numpy_loaded = time.perf_counter()
    compiled = __import__(jit).njit(scaled_sum)
    a = np.ones(4)
    result = compiled(a, 2.0)
    called = time.perf_counter()
    if result != 8.0:
        raise SystemExit(f"{jit} gave {result} instead of 8.0")
    memory = peak_megabytes()

    import timeit

    timer = timeit.Timer("compiled(a, 2.0)", globals={"compiled": compiled, "a": a})
    trials, until = [], time.perf_counter() + TRIAL_SECONDS
    while time.perf_counter() < until:
        trials.append(timer.timeit(CALLS))
    return {
        "start": called - numpy_loaded,
        "start_with_numpy": called - began,
        "call": min(trials) / CALLS,
        "memory": memory,
    }


if __name__ == "__main__":
    print(measure(sys.argv[1]))
