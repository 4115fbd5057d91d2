"""Runs a program in the interpreter."""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np

from fuzz import screen
from fuzz.generate import BLOCK, candidates
from fuzz.outcomes import Outcome, difference, observe
from fuzz.program import Program

Case = tuple[CodeType, Outcome]


def define(code: CodeType, **names: Any) -> Any:
    names = {"np": np, "math": math, **names}
    exec(code, names)  # noqa: S102
    return names["f"]


def blocks_for(a: Any) -> int:
    return len(a) // BLOCK + 1


def _launch(code: CodeType, names: dict[str, Any], *args: Any) -> None:
    """Each thread is a generator that yields at barriers, and a block's threads take turns."""
    cuda = SimpleNamespace(blockDim=SimpleNamespace(x=BLOCK), atomic=SimpleNamespace(add=np.add.at))
    kernel = define(code, cuda=cuda, **names)

    def thread() -> Iterator[None]:
        yield from kernel(*args) or ()

    for block in range(blocks_for(args[0])):
        cells = np.zeros(BLOCK, np.int64)
        cuda.blockIdx = SimpleNamespace(x=block)
        cuda.shared = SimpleNamespace(array=lambda *_, cells=cells: cells)
        running = {block * BLOCK + t: thread() for t in range(BLOCK)}
        while running:
            for position, steps in list(running.items()):
                cuda.grid = lambda _, position=position: position
                if next(steps, "done") == "done":
                    del running[position]


def _interpreted(program: Program, code: CodeType, **names: Any) -> Callable[..., Any]:
    names = {"prange": range, "jit": lambda **_: lambda function: function, **names}
    return partial(_launch, code, names) if "kernel" in program.ways else define(code, **names)


def _is_defined(program: Program, outcome: Outcome) -> bool:
    if outcome.error is None:
        return True
    if issubclass(outcome.error, (NameError, TypeError, AttributeError, RecursionError)):
        return False  # The shrinker has broken the program.
    if "prange" in program.source or "kernel" in program.ways:
        return outcome.error is RuntimeError  # After any other, threads may have stored more.
    return outcome.error is not IndexError or "boundscheck" in program.options


def exact_cases(program: Program) -> list[Case]:
    """Give the inputs that pass the screen, each with the undecorated function's outcome."""
    source = program.source.replace("cuda.syncthreads()", "yield")
    plain, watched = compile(source, "<oracle>", "exec"), screen.watched(source)
    if screen.has_wide_constant(plain):
        return []
    cases = []
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for text in program.inputs:
            given = compile(text, "<input>", "exec")
            try:
                screened = observe(_interpreted(program, watched, **screen.watchers()), given)
            except screen.Outside:
                continue
            if _is_defined(program, screened):
                want = observe(_interpreted(program, plain), given)
                if not difference(screened, want):
                    cases.append((given, want))
    return cases


def program_of(seed: int) -> tuple[Program, list[Case]]:
    """Give the seed's first candidate with two exact inputs, of which one raises nothing."""
    for program in candidates(seed):
        cases = exact_cases(program)
        if len(cases) >= 2 and any(want.error is None for _, want in cases):
            return program, cases
    raise AssertionError("the candidates never end")
