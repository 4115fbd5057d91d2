"""The arithmetic and methods of scalars that the compiler has no rule for.

The compiler has checked for division by zero if the caller's error model asks for that.
"""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import bitcast, cast, math, select
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method
from ferrule.prelude.common import (
    NUMERIC,
    REAL,
    UINT64,
    Function,
    Impl,
    are_scalars,
    chosen_dtype,
    dtype_of,
    is_scalar,
    jitable,
    like,
    promote,
)


@jitable
def _exact_below(x: Any) -> Any:
    return like(2**24 if x.dtype.itemsize == 4 else 2**53, x)


@jitable
def _fmod(a: Any, b: Any) -> Any:
    """C's fmod, without its long division where the quotient is an exact integer."""
    whole = math("trunc", a / b)
    if (abs(whole) < _exact_below(a)) & (abs(b) < np.inf):
        rest = math("fma", -whole, b, a)
        # The quotient may have been rounded up.
        return select((rest != 0) & ((rest < 0) != (a < 0)), rest + math("copysign", b, a), rest)
    return math("fmod", a, b)


def _float_mod(a: Any, b: Any) -> Any:
    whole = math("floor", a / b)
    if (abs(whole) < _exact_below(a)) & (b > 0) & (b < np.inf):
        rest = math("fma", -whole, b, a)
        return select(rest < 0, rest + b, rest)  # The quotient may have been rounded up.
    rest = math("fmod", a, b)
    shifted = select((rest < 0) != (b < 0), rest + b, rest)
    return select(rest == 0, math("copysign", rest, b), shifted)


def _float_floordiv(a: Any, b: Any) -> Any:
    # floor(a / b) is one too many where the quotient rounds up to a whole number.
    rest = _fmod(a, b)
    near = (a - rest) / b - ((rest != 0) & ((rest < 0) != (b < 0)))
    below = math("floor", near)
    whole = select(near == 0, math("copysign", near, a / b), below + (near - below > 0.5))
    return select(b == 0, a / b, whole)


def _complex_mul(a: Any, b: Any) -> Any:
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _complex_truediv(a: Any, b: Any) -> Any:
    # Smith's method: scale by the divisor's larger part, so that nothing overflows early.
    wide = abs(b.real) >= abs(b.imag)
    large, small = select(wide, b.real, b.imag), select(wide, b.imag, b.real)
    ratio = small / large
    scale = large + small * ratio
    real = select(wide, a.real + a.imag * ratio, a.real * ratio + a.imag)
    imag = select(wide, a.imag - a.real * ratio, a.imag * ratio - a.real)
    by_zero = b == 0
    scale = select(by_zero, abs(large), scale)
    return complex(select(by_zero, a.real, real) / scale, select(by_zero, a.imag, imag) / scale)


def _define(operation: Function, kind: str, kernel: Function) -> None:
    @overload(operation)
    def typer(a: Any, b: Any) -> Impl:
        if not are_scalars(NUMERIC, a, b) or (dtype := promote(a, b)).kind != kind:
            return None
        apply = jitable(kernel)
        return lambda a, b: cast(apply(cast(a, dtype), cast(b, dtype)), dtype)


_define(operator.mod, "f", _float_mod)
_define(operator.floordiv, "f", _float_floordiv)
_define(operator.mul, "c", _complex_mul)
_define(operator.truediv, "c", _complex_truediv)


@overload(divmod)
def _divmod(a: Any, b: Any) -> Impl:
    if are_scalars("bu", a, b) and dtype_of(a).kind != dtype_of(b).kind:
        return lambda a, b: divmod(cast(a, UINT64), cast(b, UINT64))
    return (lambda a, b: (a // b, a % b)) if are_scalars(REAL, a, b) else None


@overload(abs)
def _abs(z: Any) -> Impl:
    return (lambda z: math("hypot", z.real, z.imag)) if is_scalar(z, "c") else None


def _conjugate(x: Any) -> Impl:
    return (lambda x: like(complex(x.real, -x.imag), x)) if is_scalar(x, "c") else lambda x: x


def _item(x: Any) -> Impl:
    return lambda x: x


def _astype(x: Any, dtype: Any) -> Impl:
    target = chosen_dtype(dtype)
    return lambda x, dtype: cast(x, target)


def _view(x: Any, dtype: Any) -> Impl:
    source, target = dtype_of(x), chosen_dtype(dtype)
    if source.itemsize != target.itemsize or not {source.kind, target.kind} <= set("iuf"):
        raise TypingError(f"cannot view a {source} scalar as {target}")
    return lambda x, dtype: bitcast(x, target)


for _receiver in (types.Number, types.Boolean):
    overload_method(_receiver, "conjugate")(_conjugate)
    overload_method(_receiver, "item")(_item)
    overload_method(_receiver, "astype", prefer_literal=True)(_astype)
    overload_method(_receiver, "view", prefer_literal=True)(_view)
