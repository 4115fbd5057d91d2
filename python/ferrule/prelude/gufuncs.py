"""Calling the compiled loops of NumPy's generalised ufuncs."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast, require, run_gufunc
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    COMPLEX128,
    FLOAT64,
    Function,
    Impl,
    chosen_dtype,
    dtype_of,
    inexact,
    is_array,
)


@cache
def _runner(ufunc: np.ufunc, inputs: str) -> Function:
    loop = next(i for i, types in enumerate(ufunc.types) if types.startswith(f"{inputs}->"))
    return register_jitable(lambda *arrays: run_gufunc(ufunc, loop, *arrays))


def runner(ufunc: np.ufunc, *inputs: np.dtype) -> Function:
    """Give a function of the input and output arrays that says whether the loop succeeded."""
    return _runner(ufunc, "".join(dtype.char for dtype in inputs))


def lapack(name: str, *inputs: np.dtype) -> Function:
    ufunc = getattr(np.linalg._umath_linalg, name, None)
    if ufunc is None:
        raise TypingError("this function needs NumPy 2.1 or later")
    return runner(ufunc, *inputs)


def matrix_dtypes(*operands: Any) -> tuple[np.dtype, np.dtype]:
    """Give the dtype that NumPy's linear algebra works in, and the one that it gives back."""
    for operand in operands:
        if not is_array(operand) or dtype_of(operand).kind not in "biufc":
            raise TypingError(f"expected an array of numbers, not {operand}")
    if operands[0].ndim < 2:
        raise TypingError(f"expected an array of 2 or more dimensions, not {operands[0]}")
    result = np.result_type(*(inexact(dtype_of(operand)) for operand in operands))
    return COMPLEX128 if result.kind == "c" else FLOAT64, result


def operand(a: Any, dtype: Any) -> Any:
    """Give the array as `dtype`, aligned, copying only if it must."""


@overload(operand)
def _operand(a: Any, dtype: Any) -> Impl:
    if a.aligned and dtype_of(a) == chosen_dtype(dtype):
        return lambda a, dtype: a
    return lambda a, dtype: a.astype(dtype)


@register_jitable
def blank(shape: tuple[int, ...], dtype: Any) -> Any:
    return allocate(shape, dtype, "C", False)


@register_jitable
def finished(result: Any, dtype: Any) -> Any:
    """Give an output as `dtype`, and as a scalar if it has no dimensions."""
    return cast(result[()], dtype) if result.ndim == 0 else operand(result, dtype)


@register_jitable
def square(a: Any, dtype: Any) -> Any:
    is_square = a.shape[-1] == a.shape[-2]
    require(is_square, np.linalg.LinAlgError, "Last 2 dimensions of the array must be square")
    return operand(a, dtype)


@register_jitable
def joint_stack(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    """Broadcast the leading dimensions of two stacks of matrices."""
    if len(first) == 0:
        return second
    if len(second) == 0:
        return first
    x, y = first[-1], second[-1]
    fits = (x == y) | (x == 1) | (y == 1)
    require(fits, ValueError, "stacks of {} and {} matrices cannot be broadcast together", x, y)
    return (*joint_stack(first[:-1], second[:-1]), y if x == 1 else x)
