"""Passes `mypy --strict`, which also reports an `ignore` that hides nothing."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import ferrule
from ferrule import cuda, float64, njit, prange, types


@njit
def double(x: float) -> float:
    return 2 * x


@njit(float64(float64[:]), parallel=True)
def total(x: NDArray[np.float64]) -> float:
    result = 0.0
    for i in prange(len(x)):
        result += x[i]
    return result


@ferrule.jit(cache=True)
def count(text: str) -> int:
    return len(text)


assert_type(double(1.0), float)
assert_type(total(np.ones(3)), float)
assert_type(count("abc"), int)
assert_type(float64[:], types.Array)
assert_type(types.Signature(None, ()).return_type, types.Type | None)
double("one")  # type: ignore[arg-type]
print(double.signatures, double.py_func(1.0), total.explain(), cuda.is_available(), ferrule.int32)
