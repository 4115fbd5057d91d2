"""The `math` functions that take a float apart and put it together."""

import math as module
from typing import Any

import numpy as np

from ferrule._intrinsics import bitcast, cast, math, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    REAL,
    Function,
    Impl,
    dtype_of,
    inexact,
    is_scalar,
    jitable,
    like,
)

_FRACTION_BITS, _EXPONENT_MASK, _BIAS = 52, 0x7FF, 1023
_SMALLEST_NORMAL = 2.0**-1022


@register_jitable
def _two_to_the(exponent: int) -> float:
    return bitcast((exponent + _BIAS) << _FRACTION_BITS, FLOAT64)


def _frexp(x: Any) -> tuple[Any, int]:
    wide = cast(x, FLOAT64)
    boost = select(abs(wide) < _SMALLEST_NORMAL, 64, 0)
    bits = bitcast(wide * _two_to_the(boost), INT64)
    exponent = ((bits >> _FRACTION_BITS) & _EXPONENT_MASK) - (_BIAS - 1)
    fraction = like(bitcast(bits - (exponent << _FRACTION_BITS), FLOAT64), x)
    is_regular = (wide != 0) & (abs(wide) < np.inf)
    return select(is_regular, fraction, x), select(is_regular, exponent - boost, 0)


def _modf(x: Any) -> tuple[Any, Any]:
    whole = math("trunc", x)
    return math("copysign", select(x == whole, like(0, x), x - whole), x), whole


def _ulp(x: Any) -> Any:
    size, infinity = abs(x), like(np.inf, x)
    above, below = math("nextafter", size, infinity), math("nextafter", size, -infinity)
    return select(above == infinity, size - below, above - size)


def _define(function: Function, kernel: Function) -> None:
    @overload(function)
    def typer(x: Any) -> Impl:
        if not is_scalar(x, REAL):
            return None
        dtype, apply = inexact(dtype_of(x)), jitable(kernel)
        return lambda x: apply(cast(x, dtype))


_define(module.frexp, _frexp)
_define(module.modf, _modf)
_define(module.ulp, _ulp)


@overload(module.ldexp)
def _ldexp(x: Any, i: Any) -> Impl:
    if not is_scalar(x, REAL) or not is_scalar(i, INTEGRAL):
        return None
    dtype = inexact(dtype_of(x))

    def ldexp(x: Any, i: Any) -> Any:
        fraction, exponent = module.frexp(cast(x, FLOAT64))
        total = cast(max(-2000.0, min(cast(i, FLOAT64) + exponent, 2000.0)), INT64)
        # The first product is exact, so the result is rounded once.
        half = total >> 1
        return cast(fraction * _two_to_the(half) * _two_to_the(total - half), dtype)

    return ldexp
