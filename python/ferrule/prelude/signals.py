"""Convolution, interpolation, polynomials, windows and the functions that go with them."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, call_c, cast, elementwise, indices, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    COMPLEX128,
    FLOAT64,
    INT64,
    NUMERIC,
    REAL,
    Function,
    Impl,
    absent,
    constant,
    inexact,
    is_scalar,
    jitable,
    like,
    nested_rank,
)
from ferrule.prelude.gufuncs import operand
from ferrule.prelude.predicates import as_operand
from ferrule.prelude.searching import common_dtype
from ferrule.prelude.sorting import checked_dtype, dtype_number


@register_jitable
def _dense(a: Any, dtype: Any) -> Any:
    return np.ravel(operand(np.asarray(a), dtype))


def _check_vectors(**arguments: Any) -> None:
    for name, value in arguments.items():
        if nested_rank(value) > 1:
            raise TypingError(f"'{name}' must be 1-dimensional, not {value}")


def _slider(a: Any, v: Any, mode: Any) -> tuple[np.dtype, Function]:
    """Give the dtype to work in, and the correlation of two dense arrays without conjugating."""
    dtype = common_dtype(a, v, NUMERIC)
    _check_vectors(a=a, v=v)
    if (name := constant(mode, "mode")) not in ("valid", "same", "full"):
        raise TypingError(f"mode must be 'valid', 'same' or 'full', not {name!r}")

    def slide(a: Any, v: Any) -> Any:
        n, m = a.size, v.size
        require((n > 0) & (m > 0), ValueError, "the arrays cannot be empty")
        if name == "full":
            lag, count = 1 - m, n + m - 1
        elif name == "same":
            lag, count = select(n >= m, -(m >> 1), (n >> 1) - m + 1), max(n, m)
        else:
            lag, count = min(n - m, 0), abs(n - m) + 1
        out = allocate((count,), dtype, "C", False)
        call_c("fr_host_correlate", None, a, n, v, m, dtype_number(a), lag, out, count)
        return out

    return dtype, register_jitable(slide)


@overload(np.correlate, prefer_literal=True)
def _correlate(a: Any, v: Any, mode: Any = "valid") -> Impl:
    dtype, slide = _slider(a, v, mode)
    return lambda a, v, mode="valid": slide(_dense(a, dtype), _dense(v, dtype).conj())


@overload(np.convolve, prefer_literal=True)
def _convolve(a: Any, v: Any, mode: Any = "full") -> Impl:
    dtype, slide = _slider(a, v, mode)

    def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
        x, y = _dense(a, dtype), _dense(v, dtype)
        longer, shorter = (x, y) if x.size >= y.size else (y, x)
        return slide(longer, shorter[::-1].copy())

    return convolve


@register_jitable
def _interpolated(x: Any, xp: Any, fp: Any, left: Any, right: Any) -> Any:
    points, values = _dense(x, FLOAT64), _dense(fp, FLOAT64)
    table, ends = (xp, values, xp.size), (float(left), float(right))
    out = allocate(np.shape(x), FLOAT64, "C", False)
    call_c("fr_host_interpolate", None, points, points.size, *table, *ends, out)
    return out


@register_jitable
def _one_period(xp: Any, fp: Any, period: float) -> Any:
    """Sort the points within a period, and add a neighbour on each side."""
    wrapped = xp % period
    order = np.argsort(wrapped)
    around = np.concatenate((order[-1:], order, order[:1]))
    places = wrapped[around]
    places[0] -= period
    places[-1] += period
    return places, fp[around]


@overload(np.interp)
def _interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Impl:
    common_dtype(x, xp, REAL)
    _check_vectors(xp=xp, fp=fp)
    is_complex = checked_dtype(fp, NUMERIC).kind == "c"
    dtype = COMPLEX128 if is_complex else FLOAT64
    is_one = is_scalar(x) and not is_complex and absent(period)

    def interp(
        x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
    ) -> Any:
        at, places, values = x, _dense(xp, FLOAT64), _dense(fp, dtype)
        require(places.size == values.size, ValueError, "fp and xp are not of the same length.")
        require(places.size > 0, ValueError, "array of sample points is empty")
        if period is not None:
            require(period != 0, ValueError, "period must be a non-zero value")
            at = np.asarray(x, FLOAT64) % abs(period)
            places, values = _one_period(places, values, abs(float(period)))
        low = values[0] if left is None else cast(left, dtype)
        high = values[-1] if right is None else cast(right, dtype)
        if is_one:
            return call_c(
                "fr_host_interpolate_one", FLOAT64, float(x), places, values, values.size, low, high
            )
        out = _interpolated(at, places, values.real, low.real, high.real)
        if is_complex:
            return elementwise(
                complex, out, _interpolated(at, places, values.imag, low.imag, high.imag)
            )
        return out[()] if out.ndim == 0 else out

    return interp


@overload(np.polyval)
def _polyval(p: Any, x: Any) -> Impl:
    dtype = common_dtype(p, x, NUMERIC)
    if nested_rank(p) != 1:
        raise TypingError(f"the coefficients must be 1-dimensional, not {p}")
    step = register_jitable(lambda y, x, c: cast(y * cast(x, dtype) + cast(c, dtype), dtype))

    def at_number(p: Any, x: Any) -> Any:
        y = cast(0, dtype)
        for coefficient in np.asarray(p):
            y = step(y, x, coefficient)
        return y

    def at_array(p: Any, x: Any) -> Any:
        y, points = allocate(np.shape(x), dtype, "C", True), np.asarray(x)
        for coefficient in np.asarray(p):
            y[...] = elementwise(step, y, points, coefficient)
        return y[()] if y.ndim == 0 else y

    return at_number if is_scalar(x) else at_array


@overload(np.sinc)
def _sinc(x: Any) -> Impl:
    dtype = inexact(checked_dtype(x, NUMERIC))

    @register_jitable
    def sinc(x: Any) -> Any:
        angle = cast(x, dtype) * cast(np.pi, dtype)
        return select(x == 0, cast(1, dtype), np.sin(angle) / angle)

    return lambda x: elementwise(sinc, as_operand(x))


@jitable
def _argument(z: Any, deg: Any) -> Any:
    angle = np.arctan2(z.imag, z.real)
    return select(deg, angle * like(180 / np.pi, angle), angle)


@overload(np.angle)
def _angle(z: Any, deg: Any = False) -> Impl:
    checked_dtype(z, NUMERIC)
    return lambda z, deg=False: elementwise(_argument, as_operand(z), deg)


# The weight at a place from -1 to 1.
_WINDOWS: dict[Function, Function] = {
    np.bartlett: lambda x: 1 - abs(x),
    np.blackman: lambda x: 0.42 + 0.5 * np.cos(np.pi * x) + 0.08 * np.cos(2 * np.pi * x),
    np.hamming: lambda x: 0.54 + 0.46 * np.cos(np.pi * x),
    np.hanning: lambda x: 0.5 + 0.5 * np.cos(np.pi * x),
}


def _define_window(function: Function, weight: Function) -> None:
    item = register_jitable(lambda i, last: 1.0 if last == 0 else weight((2 * i - last) / last))

    @overload(function)
    def typer(M: Any) -> Impl:
        checked_dtype(M, "iu")
        return lambda M: elementwise(item, indices(max(cast(M, INT64), 0)), cast(M, INT64) - 1)


for _function, _weight in _WINDOWS.items():
    _define_window(_function, jitable(_weight))
