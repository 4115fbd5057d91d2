"""Evenly spaced values, computed as NumPy computes them."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, elementwise, indices, math, require, select
from ferrule.extending import overload
from ferrule.prelude.common import (
    COMPLEX128,
    FLOAT64,
    INT64,
    INTEGRAL,
    NUMERIC,
    REAL,
    Impl,
    absent,
    are_scalars,
    chosen_dtype,
    constant,
    implements,
    is_scalar,
    jitable,
    like,
)


@jitable
def _count(start: Any, stop: Any, step: Any) -> int:
    require(step != 0, ZeroDivisionError, "division by zero")
    if isinstance(step, int):
        return len(range(start, stop, step))
    steps = (stop - start) / step
    require(abs(steps) < 2.0**63, ValueError, "arange: cannot compute length")
    # A quotient that underflows still leaves room for the first item.
    has_first = select(step > 0, start < stop, start > stop)
    return max(cast(math("ceil", steps), INT64), cast(has_first, INT64))


@jitable
def _term(i: int, first: Any, second: Any) -> Any:
    return like(first + like(i, first) * (second - first), first)


@overload(np.arange, prefer_literal=True)
def _arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Impl:
    given = [argument for argument in (start, stop, step) if not absent(argument)]
    if not are_scalars(REAL, *given):
        return None
    bound = INT64 if are_scalars(INTEGRAL, *given) else FLOAT64
    item = chosen_dtype(dtype, bound)
    if len(given) == 1 and bound == item == INT64:
        return lambda start, stop=None, step=None, dtype=None: indices(max(cast(start, INT64), 0))

    def arange(start: Any, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
        first = cast(0 if stop is None else start, bound)
        end = cast(start if stop is None else stop, bound)
        stride = cast(1 if step is None else step, bound)
        positions = indices(_count(first, end, stride))
        return elementwise(_term, positions, cast(first, item), cast(first + stride, item))

    return arange


@overload(np.linspace, prefer_literal=True)
def _linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
) -> Impl:
    if not are_scalars(NUMERIC, start, stop):
        return None
    if isinstance(num, types.Type) and not is_scalar(num, "iu"):
        return None
    bound = FLOAT64 if are_scalars(REAL, start, stop) else COMPLEX128
    item = chosen_dtype(dtype, bound)
    is_floored, gives_step = item.kind in "iu", bool(constant(retstep, "retstep"))

    @jitable
    def point(i: int, first: Any, step: Any, last: int, end: Any) -> Any:
        value = select(i == last, end, i * step + first)
        return cast(np.floor(value) if is_floored else value, item)

    def linspace(
        start: Any,
        stop: Any,
        num: Any = 50,
        endpoint: Any = True,
        retstep: Any = False,
        dtype: Any = None,
    ) -> Any:
        require(num >= 0, ValueError, "Number of samples, {}, must be non-negative.", num)
        count, first, end = cast(num, INT64), cast(start, bound), cast(stop, bound)
        steps = max(count - bool(endpoint), 1)
        step = (end - first) / steps
        points = elementwise(point, indices(count), first, step, steps, end)
        return (points, select(count > bool(endpoint), step, np.nan)) if gives_step else points

    return linspace


@implements(np.logspace, prefer_literal=True)
def _logspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0, dtype: Any = None
) -> Any:
    return np.asarray(np.power(base, np.linspace(start, stop, num, endpoint)), dtype)


@overload(np.geomspace, prefer_literal=True)
def _geomspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Impl:
    def geomspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True) -> Any:
        require((start != 0) & (stop != 0), ValueError, "Geometric sequence cannot include zero")
        sign = np.sign(float(start))
        points = sign * np.logspace(np.log10(start * sign), np.log10(stop * sign), num, endpoint)
        if endpoint:
            points[-1:] = stop
        points[:1] = start
        return points

    return geomspace if are_scalars(REAL, start, stop) else None
