"""Where Ferrule's compile time goes, and how it grows with the size of a program."""

import importlib
import time
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bench import measure, shapes, worker
from bench.table import print_row

PHASES, SCALING = "phases", "scaling"
SIZES = (200, 2000)


class Costs(NamedTuple):
    """Seconds of CPU time. `typing` has the front end, Python's part and the prelude's imports."""

    typing: float
    passes: float
    optimiser: float
    generator: float  # with linking
    instructions: int

    @property
    def ours(self) -> float:
        return self.typing + self.passes

    @property
    def llvm(self) -> float:
        return self.optimiser + self.generator


def _compile(function: Any, arguments: Iterable[Any]) -> Costs:
    signature = tuple(map(importlib.import_module("ferrule").typeof, arguments))
    began = time.thread_time()
    [made] = function.compile(signature)._template.specializations.values()
    total = time.thread_time() - began
    seconds, instructions = made.costs
    passes, optimiser = seconds["lowering"] + seconds["passes"], seconds["LLVM's optimiser"]
    generator = seconds["code generation"] + seconds["linking"]
    return Costs(total - passes - optimiser - generator, passes, optimiser, generator, instructions)


def _compile_program(group: str, name: str) -> Costs:
    function, *arguments = worker.load_program(group, name)
    worker.warm_up(parallel=group == "parallel")
    return _compile(function, arguments)


def _compile_shape(name: str, size: int) -> tuple[Costs, float, bool]:
    """Give the costs, the megabytes that our passes need, and whether the result is Python's."""
    warnings.filterwarnings("ignore", "this function is only lightly optimised")
    njit = importlib.import_module("ferrule").njit
    shapes.define(shapes.SHAPES[name](40), njit)(np.ones(8), 2.0)  # Loads the prelude.
    source = shapes.SHAPES[name](size)
    listed, compiled = shapes.define(source, njit), shapes.define(source, njit)
    memory, _ = worker.with_memory(lambda: listed._listing("scalar", "(float64[::1], float64)"))
    a = np.linspace(0.5, 1.5, 8)
    costs = _compile(compiled, (a, 2.0))
    expected = shapes.define(source, lambda function: function)(a.copy(), 2.0)
    return costs, memory, measure.agree(expected, compiled(a, 2.0))


def report_phases(programs: dict[str, list[str]]) -> None:
    print(f"\n{'':10}{'mean CPU time (ms)':>44}")
    headings = ("typing", "passes", "optimiser", "generator", "our share", "emitted")
    print(f"{PHASES:10}" + "".join(f"{heading:>11}" for heading in headings))
    for group, names in programs.items():
        mean = Costs(
            *np.mean(
                [measure.in_child("ferrule", _compile_program, group, name) for name in names],
                axis=0,
            )
        )
        times = "".join(f"{seconds * 1e3:11.1f}" for seconds in mean[:4])
        share = mean.ours / (mean.ours + mean.llvm)
        print(f"{group:10}{times}{share:11.0%}{mean.instructions:11.0f}", flush=True)


def _growth(small: float, large: float) -> str:
    return f"{small:9.1f}{large:9.1f}{large / small:7.1f}x" if small else f"{0:9}{large:9.1f}{'':8}"


def report_scaling() -> bool:
    print(f"\n{'':10}{'our passes (ms)':>26}{'our passes (MB)':>26}{'LLVM (ms)':>26}")
    print(f"{SCALING:10}" + f"{SIZES[0]:9}{SIZES[1]:9}{'growth':>8}" * 3)
    all_agree = True
    for name in shapes.SHAPES:
        costs, memory, agree = zip(
            *(measure.in_child("ferrule", _compile_shape, name, size) for size in SIZES),
            strict=True,
        )
        ours, llvm = (each.ours * 1e3 for each in costs), (each.llvm * 1e3 for each in costs)
        growths = _growth(*ours) + _growth(*memory) + _growth(*llvm)
        all_agree &= print_row(f"{name:10}{growths}", all(agree))
    print("Some shapes are only lightly optimised at the larger size; see docs/limits.md.")
    return all_agree
