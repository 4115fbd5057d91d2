"""Powers of scalars."""

import operator
from functools import cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, math, require, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    COMPLEX128,
    INTEGRAL,
    NUMERIC,
    UINT64,
    Function,
    Impl,
    are_scalars,
    dtype_of,
    is_scalar,
    jitable,
    like,
    promote,
)

# Each multiplication rounds, so higher powers are left to pow.
_MOST_MULTIPLIED = 16


@register_jitable
def _by_squaring(base: Any, count: Any) -> Any:
    result = select(count & 1, base, like(1, base))
    count >>= 1
    while count:
        base = like(base * base, base)
        result = select(count & 1, like(result * base, base), result)
        count >>= 1
    return result


def _integer_power(base: Any, exponent: Any) -> Any:
    require(exponent >= 0, ValueError, "integers to negative integer powers are not allowed")
    return _by_squaring(base, exponent)


def _float_power(base: Any, exponent: Any) -> Any:
    return math("pow", base, exponent)


@register_jitable
def _whole_power(base: Any, count: Any) -> Any:
    if not -_MOST_MULTIPLIED <= count <= _MOST_MULTIPLIED:
        return math("pow", base, like(count, base))
    power = _by_squaring(base, abs(count))
    return power if count >= 0 else like(1, base) / power


def _complex_power(base: Any, exponent: Any) -> Any:
    z, w = cast(base, COMPLEX128), cast(exponent, COMPLEX128)
    if z == 0:
        return select(w == 0, 1 + 0j, select(w.real > 0, 0j, complex(np.nan, np.nan)))
    if (w.imag == 0) & (abs(w.real) <= 100) & (w.real == math("floor", w.real)):
        whole = _by_squaring(z, cast(abs(w.real), UINT64))
        return select(w.real < 0, 1 / whole, whole)
    radius, angle = abs(z), math("atan2", z.imag, z.real)
    length = math("pow", radius, w.real) / math("exp", angle * w.imag)
    phase = angle * w.real + select(w.imag == 0, 0.0, w.imag * math("log", radius))
    return complex(length * math("cos", phase), length * math("sin", phase))


KERNELS = {"iu": _integer_power, "f": _float_power, "c": _complex_power}


@cache
def _multiplied(count: int) -> Function:
    if count < 0:
        positive = _multiplied(-count)
        return register_jitable(lambda x: like(1, x) / positive(x))
    if count < 2:
        return register_jitable((lambda x: x) if count else lambda x: like(1, x))
    half = _multiplied(count // 2)
    return register_jitable((lambda x: half(x * x) * x) if count % 2 else lambda x: half(x * x))


def multiplications(exponent: Any, dtype: np.dtype) -> Impl:
    """Give a function of the base alone, if the exponent is a small literal."""
    if not isinstance(exponent, types.IntegerLiteral):
        return None
    count = exponent.literal_value
    least = 0 if dtype.kind in INTEGRAL else -_MOST_MULTIPLIED
    return _multiplied(count) if least <= count <= _MOST_MULTIPLIED else None


def _result(base: Any, exponent: Any) -> np.dtype:
    keeps_base = is_scalar(base, "f") or dtype_of(base) == UINT64
    return (
        dtype_of(base) if keeps_base and is_scalar(exponent, INTEGRAL) else promote(base, exponent)
    )


@overload(operator.pow, prefer_literal=True)
@overload(pow, prefer_literal=True)
def _pow(base: Any, exp: Any) -> Impl:
    if not are_scalars(NUMERIC, base, exp):
        return None
    dtype = _result(base, exp)
    if multiply := multiplications(exp, dtype):
        return lambda base, exp: cast(multiply(cast(base, dtype)), dtype)
    if dtype.kind == "f" and is_scalar(exp, "iu"):
        return lambda base, exp: _whole_power(base, exp)
    kernel = jitable(next(KERNELS[kinds] for kinds in KERNELS if dtype.kind in kinds))
    # An integer exponent keeps its sign, for the check.
    exponent = promote(exp) if dtype.kind in INTEGRAL else dtype
    return lambda base, exp: cast(kernel(cast(base, dtype), cast(exp, exponent)), dtype)
