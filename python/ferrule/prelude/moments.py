"""Means and variances, of all items or of those that are not NaN."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import add_up, cast, elementwise, math, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import (
    axes_of,
    count_along,
    delivered,
    item_dtype,
    items_as,
    keeps,
    working_dtype,
)
from ferrule.prelude.common import (
    COMPLEX128,
    FLOAT64,
    INT64,
    Function,
    Impl,
    absent,
    function_and_method,
    inexact,
    jitable,
    like,
    real_part,
)

_is_number = jitable(lambda x: cast(x == x, INT64))
_one_or_zero = jitable(lambda x: select(x == x, 1.0, 0.0))
_or_zero = jitable(lambda x: select(x == x, x, like(0, x)))


@register_jitable(prefer_literal=True)
def _count(items: Any, axes: Any, keepdims: bool, skips_nan: bool) -> Any:
    if skips_nan and axes is None:  # As a sum of floats, it shares the loop of the total.
        return add_up(elementwise(_one_or_zero, items), axes, keepdims)
    if skips_nan:
        return add_up(elementwise(_is_number, items), axes, keepdims)
    return count_along(items, axes)


@cache
def _averager(dtype: np.dtype, keepdims: bool, skips_nan: bool) -> Function:
    divide = jitable(lambda total, count: cast(total / count, dtype))

    def average_span(items: Any, axes: Any) -> Any:
        return np.sum(items, axes, keepdims=keepdims) / count_along(items, axes)

    def average(items: Any, axes: Any) -> Any:
        terms = items_as(elementwise(_or_zero, items) if skips_nan else items, dtype)
        total = add_up(terms, axes, keepdims)
        return elementwise(divide, total, _count(items, axes, keepdims, skips_nan))

    return register_jitable(average_span if dtype.kind == "m" else average)


@cache
def _spreader(dtype: np.dtype, keepdims: bool, skips_nan: bool, takes_root: bool) -> Function:
    real = real_part(dtype)
    centre_of, centres_of = (_averager(dtype, keep, skips_nan) for keep in (False, True))

    @register_jitable
    def squared_distance(x: Any, centre: Any) -> Any:
        gap = cast(x, dtype) - centre
        square = cast(gap * gap if is_real else gap.real * gap.real + gap.imag * gap.imag, real)
        return select(x == x, square, cast(0, real)) if skips_nan else square

    @register_jitable
    def finish(total: Any, count: Any, ddof: Any) -> Any:
        least = np.nan if skips_nan else 0.0
        variance = cast(total / select(count > ddof, count - ddof, least), real)
        return math("sqrt", variance) if takes_root else variance

    def spread(items: Any, axes: Any, ddof: Any) -> Any:
        centre = centre_of(items, axes) if axes is None else centres_of(items, axes)
        total = add_up(elementwise(squared_distance, items, centre), axes, keepdims)
        return elementwise(finish, total, _count(items, axes, keepdims, skips_nan), ddof)

    is_real = dtype == real
    return register_jitable(spread)


def _define_mean(register: Function, skips_nan: bool) -> None:
    @register
    def typer(
        a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
    ) -> Impl:
        own = item_dtype(a)
        usual = own if own.kind == "m" else inexact(own)
        average = _averager(working_dtype(dtype, out, usual), keeps(keepdims), skips_nan)

        def mean(
            a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
        ) -> Any:
            items = items_as(a, own)
            return delivered(average(items, axes_of(items, axis)), out)

        return mean


def _define_spread(register: Function, skips_nan: bool, takes_root: bool) -> None:
    @register
    def typer(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
    ) -> Impl:
        own, keep = item_dtype(a), keeps(keepdims)
        # As in Numba, the spread of a whole array is a float64.
        wide = COMPLEX128 if own.kind == "c" else FLOAT64
        chosen = working_dtype(dtype, out, wide if absent(axis) and not keep else inexact(own))
        spread = _spreader(inexact(chosen), keep, skips_nan, takes_root)
        result = real_part(chosen)

        def moment(
            a: Any,
            axis: Any = None,
            dtype: Any = None,
            out: Any = None,
            ddof: Any = 0,
            keepdims: Any = False,
        ) -> Any:
            items = items_as(a, own)
            return delivered(items_as(spread(items, axes_of(items, axis), ddof), result), out)

        return moment


_define_mean(function_and_method(np.mean, prefer_literal=True), skips_nan=False)
_define_mean(overload(np.nanmean, prefer_literal=True), skips_nan=True)
for _plain, _skipping, _takes_root in ((np.var, np.nanvar, False), (np.std, np.nanstd, True)):
    _define_spread(function_and_method(_plain, prefer_literal=True), False, _takes_root)
    _define_spread(overload(_skipping, prefer_literal=True), True, _takes_root)
