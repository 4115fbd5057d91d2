"""Ufuncs that compare, choose or work on bits. Complex numbers order by real part first."""

import operator
from typing import Any

import numpy as np

from ferrule._intrinsics import math, select
from ferrule.prelude.common import (
    BOOL,
    INTEGRAL,
    NUMERIC,
    REAL,
    UINT8,
    dtype_of,
    is_array,
    jitable,
)
from ferrule.prelude.ufunc import beyond_bool, common, define, unchanged


def _comparing(*operands: Any) -> Any:
    dtypes = unchanged(*operands)
    if all(dtype.kind in INTEGRAL for dtype in dtypes):
        return dtypes
    return np.result_type(common(*operands), *map(dtype_of, filter(is_array, operands)))


@jitable
def _less(a: Any, b: Any) -> bool:
    return (a == a) & (b == b) & select(a.real == b.real, a.imag < b.imag, a.real < b.real)


for _name, _real, _complex in (
    ("equal", operator.eq, operator.eq),
    ("not_equal", operator.ne, operator.ne),
    ("less", operator.lt, _less),
    ("less_equal", operator.le, lambda a, b: _less(a, b) | (a == b)),
    ("greater", operator.gt, lambda a, b: _less(b, a)),
    ("greater_equal", operator.ge, lambda a, b: _less(b, a) | (a == b)),
):
    define(_name, {REAL: _real, "c": _complex}, _comparing, lambda _: BOOL)

for _name, _bool, _integer, _float, _complex in (
    (
        "maximum",
        operator.or_,
        max,
        lambda x, y: math("maximum", x, y),
        lambda a, b: select((a == a) & ((b != b) | _less(a, b)), b, a),
    ),
    (
        "minimum",
        operator.and_,
        min,
        lambda x, y: math("minimum", x, y),
        lambda a, b: select((a == a) & ((b != b) | _less(b, a)), b, a),
    ),
    (
        "fmax",
        operator.or_,
        max,
        lambda x, y: math("fmax", x, y),
        lambda a, b: select((b == b) & ((a != a) | _less(a, b)), b, a),
    ),
    (
        "fmin",
        operator.and_,
        min,
        lambda x, y: math("fmin", x, y),
        lambda a, b: select((b == b) & ((a != a) | _less(b, a)), b, a),
    ),
):
    define(_name, {"b": _bool, "iu": _integer, "f": _float, "c": _complex})

for _name, _bits in (("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)):
    define(f"bitwise_{_name}", {INTEGRAL: _bits})
    define(f"logical_{_name}", {"b": _bits}, lambda *_: BOOL)
define("logical_not", {NUMERIC: lambda x: x == 0}, result=lambda _: BOOL)
define("invert", {"b": operator.not_, "iu": operator.invert})
define("left_shift", {"iu": operator.lshift}, beyond_bool)
define("right_shift", {"iu": operator.rshift}, beyond_bool)
define(
    "bitwise_count", {"iu": lambda x: math("popcount", abs(x))}, beyond_bool, result=lambda _: UINT8
)
