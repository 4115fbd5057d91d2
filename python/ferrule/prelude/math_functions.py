"""`math` on floats. Outside a function's domain the result is C's nan or inf, not an exception."""

import math as module
from typing import Any

import numpy as np

from ferrule._intrinsics import cast, math, require
from ferrule.extending import overload
from ferrule.prelude.common import (
    INTEGRAL,
    REAL,
    Function,
    Impl,
    absent,
    are_scalars,
    inexact,
    is_scalar,
    jitable,
    like,
    promote,
)

_UNARY = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 fabs lgamma log10
    log1p log2 sin sinh sqrt tan tanh""".split()
_BINARY = "atan2 copysign fmod hypot nextafter pow remainder".split()
_DEGREE = module.pi / 180
_RADIAN = 180 / module.pi


def _float_type(*arguments: Any) -> np.dtype | None:
    return inexact(promote(*arguments)) if are_scalars(REAL, *arguments) else None


def _define_unary(function: Function, name: str) -> None:
    @overload(function)
    def typer(x: Any) -> Impl:
        dtype = _float_type(x)
        return None if dtype is None else lambda x: math(name, cast(x, dtype))


def _define_binary(name: str) -> None:
    @overload(getattr(module, name))
    def typer(x: Any, y: Any) -> Impl:
        dtype = _float_type(x, y)
        return None if dtype is None else lambda x, y: math(name, cast(x, dtype), cast(y, dtype))


def _define_formula(function: Function, formula: Function) -> None:
    @overload(function)
    def typer(x: Any) -> Impl:
        dtype, apply = _float_type(x), jitable(formula)
        return None if dtype is None else lambda x: apply(cast(x, dtype))


def _define_rounding(name: str) -> None:
    @overload(getattr(module, name))
    def typer(x: Any) -> Impl:
        if is_scalar(x, INTEGRAL):
            dtype = promote(x)
            return lambda x: cast(x, dtype)
        return (lambda x: int(math(name, x))) if is_scalar(x, "f") else None


for _name in _UNARY:
    _define_unary(getattr(module, _name), _name)
for _name in _BINARY:
    _define_binary(_name)
for _name in ("floor", "ceil", "trunc"):
    _define_rounding(_name)
_define_unary(module.gamma, "tgamma")
_define_formula(module.degrees, lambda x: x * like(_RADIAN, x))
_define_formula(module.radians, lambda x: x * like(_DEGREE, x))
_define_formula(module.isnan, lambda x: x != x)
_define_formula(module.isinf, lambda x: abs(x) == np.inf)
_define_formula(module.isfinite, lambda x: abs(x) < np.inf)


@overload(module.log)
def _log(x: Any, base: Any = None) -> Impl:
    dtype = _float_type(x) if absent(base) else _float_type(x, base)
    if dtype is None:
        return None
    if absent(base):
        return lambda x, base=None: math("log", cast(x, dtype))
    return lambda x, base=None: math("log", cast(x, dtype)) / math("log", cast(base, dtype))


@overload(module.hypot)
def _hypot_of_three(x: Any, y: Any, z: Any) -> Impl:
    if not are_scalars(REAL, x, y, z):
        return None
    return lambda x, y, z: module.hypot(module.hypot(x, y), z)


def _fma(x: Any, y: Any, z: Any) -> Impl:
    dtype = _float_type(x, y, z)
    if dtype is None:
        return None
    return lambda x, y, z: math("fma", cast(x, dtype), cast(y, dtype), cast(z, dtype))


if hasattr(module, "fma"):
    overload(module.fma)(_fma)


def is_close(a: Any, b: Any, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> bool:
    require(not (rel_tol < 0) | (abs_tol < 0), ValueError, "tolerances must be non-negative")
    gap = abs(a - (b + 0.0))
    within = (gap <= rel_tol * abs(a)) | (gap <= rel_tol * abs(b)) | (gap <= abs_tol)
    return (a == b) | (within & (abs(a) < np.inf) & (abs(b) < np.inf))


@overload(module.isclose)
def _isclose(a: Any, b: Any, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Impl:
    return is_close if are_scalars(REAL, a, b) else None
