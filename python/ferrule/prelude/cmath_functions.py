"""`cmath`. As in `math`, a pole or an overflow gives inf or nan, not an exception."""

import cmath
from typing import Any

import numpy as np

from ferrule._intrinsics import cast, math
from ferrule.extending import overload
from ferrule.prelude import complex_math
from ferrule.prelude.common import (
    COMPLEX64,
    COMPLEX128,
    FLOAT64,
    NUMERIC,
    REAL,
    Function,
    Impl,
    are_scalars,
    dtype_of,
    is_scalar,
    jitable,
)
from ferrule.prelude.math_functions import is_close


def _complex_type(*arguments: Any) -> np.dtype:
    is_single = all(dtype_of(argument).char in "fF" for argument in arguments)
    return COMPLEX64 if is_single else COMPLEX128


def _define_elementary(function: Function, kernel: Function) -> None:
    @overload(function)
    def typer(z: Any) -> Impl:
        if not is_scalar(z):
            return None
        dtype, apply = _complex_type(z), jitable(kernel)
        return lambda z: cast(apply(cast(z, COMPLEX128)), dtype)


def _define_formula(function: Function, formula: Function) -> None:
    @overload(function)
    def typer(z: Any) -> Impl:
        if not is_scalar(z):
            return None
        dtype, apply = _complex_type(z), jitable(formula)
        return lambda z: apply(cast(z, dtype))


for _name, _kernel in complex_math.FUNCTIONS.items():
    if hasattr(cmath, _name):
        _define_elementary(getattr(cmath, _name), _kernel)
_define_formula(cmath.phase, lambda z: math("atan2", z.imag, z.real))
_define_formula(cmath.polar, lambda z: (abs(z), cmath.phase(z)))
_define_formula(cmath.isnan, lambda z: z != z)
_define_formula(cmath.isinf, lambda z: (abs(z.real) == np.inf) | (abs(z.imag) == np.inf))
_define_formula(cmath.isfinite, lambda z: (abs(z.real) < np.inf) & (abs(z.imag) < np.inf))


@overload(cmath.log)
def _log_to_base(z: Any, base: Any) -> Impl:
    if not are_scalars(NUMERIC, z, base):
        return None
    return lambda z, base: cmath.log(z) / cmath.log(base)


@overload(cmath.rect)
def _rect(r: Any, phi: Any) -> Impl:
    if not are_scalars(REAL, r, phi):
        return None
    rect = jitable(complex_math.rect)
    return lambda r, phi: rect(cast(r, FLOAT64), cast(phi, FLOAT64))


@overload(cmath.isclose)
def _isclose(a: Any, b: Any, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> Impl:
    return is_close if are_scalars(NUMERIC, a, b) else None
