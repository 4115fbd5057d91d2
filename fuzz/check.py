"""Compiles a program in each of its ways, and compares each with the oracle."""

import gc
import textwrap
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ferrule
from ferrule import _core, errors
from fuzz.generate import BLOCK
from fuzz.oracle import Case, blocks_for, define, exact_cases
from fuzz.outcomes import difference, observe
from fuzz.program import Program, Verdict

_OPTIONS = {"fused": {}, "unfused": {"_unfused": True}, "parallel": {"parallel": True}}


def _compiled(program: Program, way: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Give the function, and what puts a buffer where it wants it."""
    code, options = compile(program.source, "<program>", "exec"), program.options
    names = {"prange": ferrule.prange, "jit": partial(ferrule.njit, **options)}
    if way in _OPTIONS:
        jit = ferrule.njit(program.signature, **options, **_OPTIONS[way])
        return jit(define(code, **names)), np.asarray
    if way != "kernel":
        offloaded = ferrule.dpjit(program.signature, **options)(define(code, **names))
        return offloaded, partial(ferrule.to_device, device=way)
    from ferrule import cuda

    kernel = cuda.jit(program.signature, **options)(define(code, cuda=cuda, **names))
    return lambda *args: kernel[blocks_for(args[0]), BLOCK](*args), cuda.to_device


def _refusal(error: type[BaseException] | None) -> str | None:
    if error is None or not issubclass(error, (errors.NumbaError, errors.NumbaWarning)):
        return None
    return "internal error" if issubclass(error, errors.InternalError) else "refused"


def _leaked_since(owners: int) -> int:
    """A device's kernel owns memory until its function is collected."""
    if _core.live_owners() > owners:
        gc.collect()
    return max(_core.live_owners() - owners, 0)


def _check_way(program: Program, way: str, cases: list[Case]) -> Verdict | None:
    try:
        function, place = _compiled(program, way)
    except (errors.NumbaError, errors.NumbaWarning) as error:
        return Verdict(_refusal(type(error)), way, str(error))
    for given, want in cases:
        got = observe(function, given, place)
        if status := _refusal(got.error):
            return Verdict(status, way, got.message)
        if detail := difference(got, want):
            return Verdict("mismatch", way, detail)
    return None


def check(program: Program, cases: list[Case]) -> Verdict:
    if not cases:
        return Verdict("outside")
    with warnings.catch_warnings(action="ignore"):
        # A loop that is not threaded would pass for the wrong reason.
        warnings.filterwarnings("error", "this prange loop runs on one thread")
        for way in program.ways:
            owners = _core.live_owners()
            if failure := _check_way(program, way, cases):
                return failure
            if count := _leaked_since(owners):
                return Verdict("leak", way, f"{count} owners were never freed")
    return Verdict("clean", runs=len(cases) * len(program.ways))


def assert_agrees(source: str, signature: str, given: str, way: str, **options: Any) -> None:
    """The form that a shrunk failure takes as a test."""
    program = Program(
        textwrap.dedent(source), signature, (textwrap.dedent(given),), (way,), options
    )
    verdict = check(program, exact_cases(program))
    assert verdict.status == "clean", f"{verdict.status}: {verdict.detail}"
