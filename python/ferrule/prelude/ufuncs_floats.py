"""Ufuncs that classify, round or take apart floats."""

import math as module
import operator
from typing import Any

import numpy as np

from ferrule._intrinsics import cast, elementwise, math, select
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import (
    BOOL,
    INT32,
    INTEGRAL,
    NUMERIC,
    REAL,
    Function,
    Impl,
    are_operands,
    dtype_of,
    jitable,
    like,
)
from ferrule.prelude.ufunc import define, floating

_CLASSIFIERS: dict[str, dict[str, Function]] = {
    "isnan": {NUMERIC: lambda x: x != x},
    "isinf": {
        INTEGRAL: lambda x: False,
        "fc": lambda x: (abs(x.real) == np.inf) | (abs(x.imag) == np.inf),
    },
    "isfinite": {
        INTEGRAL: lambda x: True,
        "fc": lambda x: (abs(x.real) < np.inf) & (abs(x.imag) < np.inf),
    },
    "signbit": {INTEGRAL: lambda x: x < 0, "f": lambda x: math("copysign", like(1, x), x) < 0},
}


def _rounding(name: str) -> dict[str, Function]:
    return {INTEGRAL: operator.pos, "f": lambda x: math(name, x)}


def _spacing(x: Any) -> Any:
    return math("nextafter", x, like(select(x < 0, -np.inf, np.inf), x)) - x


def _heaviside(x: Any, at_zero: Any) -> Any:
    return select(x != x, x, select(x == 0, at_zero, like(x > 0, x)))


def _scaling(x: Any, exponent: Any) -> tuple[np.dtype, np.dtype]:
    if dtype_of(exponent).kind not in INTEGRAL:
        raise TypingError("the exponent of np.ldexp must be an integer")
    return floating(x), dtype_of(exponent)


def _define_pair(function: Function, split: Function, second_dtype: Any) -> None:
    @overload(function)
    def typer(x: Any) -> Impl:
        if not are_operands(x) or dtype_of(x).kind not in REAL:
            return None
        dtype = floating(x)
        last = dtype if second_dtype is None else second_dtype
        first = jitable(lambda x: split(cast(x, dtype))[0])
        second = jitable(lambda x: cast(split(cast(x, dtype))[1], last))
        return lambda x: (elementwise(first, x), elementwise(second, x))


for _name, _kernels in _CLASSIFIERS.items():
    define(_name, _kernels, result=lambda _: BOOL)
for _name in ("floor", "ceil", "trunc"):
    define(_name, _rounding(_name))
define(
    "rint",
    {
        "f": lambda x: math("rint", x),
        "c": lambda z: complex(math("rint", z.real), math("rint", z.imag)),
    },
    floating,
)
define("fabs", {"f": abs}, floating)
define("copysign", {"f": lambda x, y: math("copysign", x, y)}, floating)
define("nextafter", {"f": lambda x, y: math("nextafter", x, y)}, floating)
define("spacing", {"f": _spacing}, floating)
define("heaviside", {"f": _heaviside}, floating)
define("ldexp", {"f": module.ldexp}, _scaling)
_define_pair(np.frexp, module.frexp, INT32)
_define_pair(np.modf, module.modf, None)
