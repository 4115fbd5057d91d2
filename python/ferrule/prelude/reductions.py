"""Reductions of a whole array. Each fuses with the expression that makes its input."""

from typing import Any

import numpy as np

from ferrule._intrinsics import add_up, cast, elementwise, math, reduce, require
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import (
    BOOL,
    COMPLEX128,
    FLOAT64,
    INT64,
    Function,
    Impl,
    caster,
    chosen_dtype,
    dtype_of,
    function_and_method,
    inexact,
    jitable,
    nested_dtype,
    rank_of,
    refuse_axis,
    widened,
)


def item_dtype(a: Any, axis: Any) -> np.dtype:
    """Check the arguments that all reductions share."""
    refuse_axis(axis)
    dtype = nested_dtype(a)
    if dtype is None:
        raise TypingError(f"expected an array of numbers, not {a}")
    return dtype


def _items(a: Any, dtype: Any) -> Any:
    """Give the items of anything like an array as `dtype`, with rank 1 or more."""


@overload(_items)
def _items_as(a: Any, dtype: Any) -> Impl:
    target = chosen_dtype(dtype)
    if rank_of(a) == 0:
        return lambda a, dtype: np.asarray(a, target).ravel()
    if dtype_of(a) == target:
        return lambda a, dtype: a
    convert = caster(target)
    return lambda a, dtype: elementwise(convert, a)


_multiply = jitable(lambda x, y: np.multiply(x, y))
_either = jitable(lambda x, y: x | y)
_both = jitable(lambda x, y: x & y)


@function_and_method(np.sum, prefer_literal=True)
def _sum(a: Any, axis: Any = None, dtype: Any = None) -> Impl:
    total = chosen_dtype(dtype, widened(item_dtype(a, axis)))
    if total == BOOL:
        return lambda a, axis=None, dtype=None: np.any(a)
    return lambda a, axis=None, dtype=None: add_up(_items(a, total))


@function_and_method(np.prod, prefer_literal=True)
def _prod(a: Any, axis: Any = None, dtype: Any = None) -> Impl:
    total = chosen_dtype(dtype, widened(item_dtype(a, axis)))
    return lambda a, axis=None, dtype=None: reduce(_multiply, _items(a, total), cast(1, total))


@function_and_method(np.any)
def _any(a: Any, axis: Any = None) -> Impl:
    item_dtype(a, axis)
    return lambda a, axis=None: reduce(_either, _items(a, BOOL), False)


@function_and_method(np.all)
def _all(a: Any, axis: Any = None) -> Impl:
    item_dtype(a, axis)
    return lambda a, axis=None: reduce(_both, _items(a, BOOL), True)


@overload(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None) -> Impl:
    item_dtype(a, axis)
    return lambda a, axis=None: add_up(_items(_items(a, BOOL), INT64))


def _limits(dtype: np.dtype) -> tuple[Any, Any]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    if dtype.kind == "c":
        return complex(-np.inf, -np.inf), complex(np.inf, np.inf)
    return (False, True) if dtype.kind == "b" else (-np.inf, np.inf)


def _define_extreme(functions: tuple[Function, ...], ufunc: np.ufunc, worst: int) -> None:
    message = f"zero-size array to reduction operation {ufunc.__name__} which has no identity"
    choose = jitable(lambda x, y: ufunc(x, y))

    @function_and_method(*functions)
    def typer(a: Any, axis: Any = None) -> Impl:
        dtype = item_dtype(a, axis)
        identity = dtype.type(_limits(dtype)[worst])

        def extreme(a: Any, axis: Any = None) -> Any:
            items = _items(a, dtype)
            require(items.size > 0, ValueError, message)
            return reduce(choose, items, identity)

        return extreme


_define_extreme((np.max, np.amax), np.maximum, worst=0)
_define_extreme((np.min, np.amin), np.minimum, worst=1)


@function_and_method(np.mean, prefer_literal=True)
def _mean(a: Any, axis: Any = None, dtype: Any = None) -> Impl:
    result = chosen_dtype(dtype, inexact(item_dtype(a, axis)))

    def mean(a: Any, axis: Any = None, dtype: Any = None) -> Any:
        items = _items(a, result)
        return cast(np.sum(items, None, result) / items.size, result)

    return mean


def _squared_distance(x: Any, centre: Any) -> float:
    gap = x - centre
    return gap.real * gap.real + gap.imag * gap.imag


@function_and_method(np.var)
def _var(a: Any, axis: Any = None, *, ddof: Any = 0) -> Impl:
    dtype = item_dtype(a, axis)
    wide = COMPLEX128 if dtype.kind == "c" else FLOAT64
    spread = jitable(_squared_distance)

    def var(a: Any, axis: Any = None, *, ddof: Any = 0) -> float:
        items = _items(a, dtype)
        return add_up(elementwise(spread, items, items.mean(None, wide))) / max(
            items.size - ddof, 0
        )

    return var


@function_and_method(np.std)
def _std(a: Any, axis: Any = None, *, ddof: Any = 0) -> Impl:
    item_dtype(a, axis)
    return lambda a, axis=None, *, ddof=0: math("sqrt", np.var(a, ddof=ddof))
