"""Arithmetic ufuncs. Integers wrap in the result's dtype, and dividing them by zero gives zero."""

import math as module
import operator
from typing import Any

import numpy as np

from ferrule._intrinsics import math, select
from ferrule.extending import overload
from ferrule.prelude.common import NUMERIC, REAL, Impl, are_operands, like, real_part
from ferrule.prelude.ufunc import beyond_bool, define, dividing


def _modulus(z: Any) -> Any:
    """Scaling by the larger part avoids overflow and, unlike a call of hypot, vectorises."""
    x, y = abs(z.real), abs(z.imag)
    larger, smaller, one = select(x < y, y, x), select(x < y, x, y), like(1, x)
    ratio = select(smaller == 0, smaller, smaller / larger)
    modulus = larger * math("sqrt", math("fma", ratio, ratio, one))
    return select((x == np.inf) | (y == np.inf), like(np.inf, x), modulus)


def _integer_fmod(x: Any, y: Any) -> Any:
    rest = x % y
    return select((rest != 0) & ((x < 0) != (y < 0)), rest - y, rest)


def _float_sign(x: Any) -> Any:
    return select(x != x, x, like((x > 0) - (x < 0), x))


def _complex_sign(z: Any) -> Any:
    size = abs(z)
    return select(size == 0, like(0, z), complex(z.real / size, z.imag / size))


define("add", {"b": operator.or_, "iufc": operator.add})
define("subtract", {"iufc": operator.sub})
define("multiply", {"b": operator.and_, "iufc": operator.mul})
define("divide", {"fc": operator.truediv}, dividing)
define("floor_divide", {REAL: operator.floordiv}, beyond_bool)
define("remainder", {REAL: operator.mod}, beyond_bool)
define(
    "fmod",
    {"i": _integer_fmod, "u": operator.mod, "f": lambda x, y: math("fmod", x, y)},
    beyond_bool,
)
define("negative", {"iufc": operator.neg})
define("positive", {"iufc": operator.pos})
define("absolute", {REAL: abs, "c": _modulus}, result=real_part)
define("sign", {"iu": lambda x: (x > 0) - (x < 0), "f": _float_sign, "c": _complex_sign})
define("conjugate", {REAL: operator.pos, "c": lambda z: complex(z.real, -z.imag)}, beyond_bool)
define("square", {NUMERIC: lambda x: x * x}, beyond_bool)
define(
    "reciprocal",
    {"iu": lambda x: select((x == 1) | (x == -1), x, 0), "fc": lambda x: like(1, x) / x},
    beyond_bool,
)
define("gcd", {"iu": module.gcd})
define("lcm", {"iu": module.lcm})


@overload(np.divmod)
def _divmod(x: Any, y: Any) -> Impl:
    return (
        (lambda x, y: (np.floor_divide(x, y), np.remainder(x, y))) if are_operands(x, y) else None
    )
