"""Passes along an axis whose result depends on the order of the items."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import indices, reduce, require, scan, select, view
from ferrule.errors import TypingError
from ferrule.extending import register_jitable
from ferrule.prelude.axes import delivered, item_dtype, items_as, keeps, working_dtype
from ferrule.prelude.common import (
    INT64,
    Function,
    Impl,
    absent,
    function_and_method,
    is_scalar,
    widened,
)
from ferrule.prelude.reductions import identity_of, operator_of
from ferrule.prelude.strided import checked_axis, removed, replaced
from ferrule.prelude.views import in_order


def check_one_axis(axis: Any) -> None:
    if not absent(axis) and not is_scalar(axis, "iu"):
        raise TypingError(f"the axis must be None or an integer, not {axis}")


@cache
def _finder(name: str, dtype: np.dtype, keepdims: bool) -> Function:
    extreme, beats = (np.maximum, np.greater) if name == "argmax" else (np.minimum, np.less)
    sign, worst = 1 if name == "argmax" else -1, identity_of(extreme, dtype)
    message, is_float = f"attempt to get {name} of an empty sequence", dtype.kind == "f"

    @register_jitable
    def better(first: Any, second: Any) -> Any:
        x, y = first[0], second[0]
        if is_float:  # Choosing a float by that test would be a branch, and often mispredicted.
            stays = (y <= x if sign > 0 else y >= x) | (x != x)
            return extreme(x, y), select(stays, first[1], second[1])
        return select(beats(y, x) | ((y != y) & (x == x)), second, first)

    @register_jitable
    def find_anywhere(items: Any) -> int:
        require(items.size > 0, ValueError, message)
        return reduce(better, (items, indices(items.size)), (worst, 0), None, False, True, sign)[1]

    def find(a: Any, axis: Any) -> Any:
        items = np.asarray(a)
        if axis is None or items.ndim < 2:
            if axis is not None:
                checked_axis(axis, 1)
            at = find_anywhere(in_order(items))
            return np.full((1,) * items.ndim, at) if keepdims and items.ndim > 0 else at
        along = checked_axis(axis, items.ndim)
        require(items.shape[along] > 0, ValueError, message)
        shape = replaced((1,) * items.ndim, along, items.shape[along])
        positions = view(indices(items.shape[along]), 0, shape, None, INT64, "C")
        return reduce(better, (items, positions), (worst, 0), (along,), keepdims, True, sign)[1]

    return register_jitable(find)


def _define_position(function: Function) -> None:
    @function_and_method(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Impl:
        check_one_axis(axis)
        find = _finder(function.__name__, item_dtype(a), keeps(keepdims))
        return lambda a, axis=None, out=None, *, keepdims=False: delivered(find(a, axis), out)


@register_jitable
def row_of(a: Any, axis: int, i: int) -> Any:
    shape, strides = removed(a.shape, axis), removed(a.strides, axis)
    return view(a, i * a.strides[axis], shape, strides, a.dtype, "A")


@cache
def scanner(ufunc: np.ufunc, dtype: np.dtype) -> Function:
    """Give a function of (a, axis) that accumulates in this dtype."""
    combine, identity = operator_of(ufunc), identity_of(ufunc, dtype)
    if ufunc is np.add and dtype.kind in "fc":
        identity = -identity  # Only this zero leaves the sign of another alone.
    # These identities would change a first item that is negative or infinite.
    changes_first = ufunc in (np.gcd, np.hypot) or (ufunc is np.multiply and dtype.kind == "c")
    can_scan = identity is not None and not changes_first

    def accumulate(a: Any, axis: Any) -> Any:
        array = np.asarray(a)
        items = items_as(in_order(array) if axis is None or array.ndim == 0 else array, dtype)
        along = 0 if axis is None else checked_axis(axis, items.ndim)
        if can_scan:
            return scan(combine, items, identity, along)
        result = items.copy()
        for i in range(1, result.shape[along]):
            row = row_of(result, along, i)
            ufunc(row_of(result, along, i - 1), row, row)
        return result

    return register_jitable(accumulate)


def _define_running(function: Function, ufunc: np.ufunc) -> None:
    @function_and_method(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Impl:
        check_one_axis(axis)
        accumulate = scanner(ufunc, working_dtype(dtype, out, widened(item_dtype(a))))
        return lambda a, axis=None, dtype=None, out=None: delivered(accumulate(a, axis), out)


_define_position(np.argmin)
_define_position(np.argmax)
_define_running(np.cumsum, np.add)
_define_running(np.cumprod, np.multiply)
