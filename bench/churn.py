"""Memory while functions are compiled and dropped: `python -m bench.churn [COUNT]`."""

import ctypes
import gc
import os
import sys
from typing import Any

import numpy as np

GROUP = "churn"
COUNT, SHARES = 5000, 5

# Each program differs from all before it, in its names, its constants and its callees.
_PROGRAMS = (
    """
@njit
def f{n}(a):
    total = 0.0
    for i in range(len(a)):
        total += a[i] * {n}
    return total
""",
    """
@njit
def f{n}(a):
    if len(a) > {n} + 9:
        raise ValueError("more than {n}")
    return np.clip(a, 0, {n}).sum() + np.full(2, {n})[1]
""",
    """
@njit
def depth{n}(k):
    return {n} if k == 0 else depth{n}(k - 1)

@njit
def apply{n}(function, k):
    return function(k)

@njit
def f{n}(a):
    return apply{n}(depth{n}, len(a))
""",
    """
@jitclass({{"x": float64}})
class Box{n}:
    def __init__(self, x):
        self.x = x

@njit
def f{n}(a):
    return [Box{n}(a[0])][0].x
""",
)


def resident_megabytes() -> float:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def compile_and_drop(program: str, number: int) -> None:
    from ferrule import float64, njit
    from ferrule.experimental import jitclass

    names: dict[str, Any] = {"np": np, "njit": njit, "jitclass": jitclass, "float64": float64}
    exec(program.format(n=number), names)  # noqa: S102
    names[f"f{number}"](np.ones(3))


def report(count: int = COUNT) -> None:
    """The first share fills the compiler's tables, as far as they have a limit."""
    share = count // SHARES
    print(f"\n{'functions compiled and dropped':>30}{'resident (MB)':>16}")
    for done in range(0, share * SHARES, share):
        for number in range(done, done + share):
            compile_and_drop(_PROGRAMS[number % len(_PROGRAMS)], number)
        print(f"{done + share:30}{resident_megabytes():16.1f}", flush=True)


if __name__ == "__main__":
    report(*map(int, sys.argv[1:]))
