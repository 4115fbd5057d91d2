"""The built-in round. Ties go to the even neighbour."""

from typing import Any

from ferrule._intrinsics import cast, math, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    REAL,
    UINT64,
    Impl,
    absent,
    is_scalar,
    like,
    promote,
)


@register_jitable
def _to_decimals(size: float, scale: float) -> float:
    # Beside 2**52 only integers remain, so the exact product is rounded just once.
    shift = select(size <= 2.0**52 / scale, 2.0**52, 0.0)
    return (math("fma", size, scale, shift) - shift) / scale


@register_jitable
def _to_multiple(size: float, scale: float) -> float:
    scaled = size / scale
    # Dividing can round onto a tie. What it lost tells which side the exact value is on.
    lost = math("fma", -scaled, scale, size)
    whole = math("rint", scaled)
    false_tie = (abs(scaled - whole) == 0.5) & (lost != 0)
    return select(false_tie, math("floor", scaled) + (lost > 0), whole) * scale


@register_jitable
def _round_float(x: float, digits: int) -> float:
    size, scale = abs(x), math("pow", 10.0, min(abs(cast(digits, FLOAT64)), 308.0))
    if digits >= 0:
        rounded, has_more = _to_decimals(size, scale), (size < 2.0**53 / scale) & (digits <= 308)
    else:
        rounded = select(digits < -308, 0.0, _to_multiple(size, scale))
        has_more = size / scale < 2.0**53
    return select(has_more, math("copysign", rounded, x), x)


@register_jitable
def round_integer(x: Any, digits: int) -> Any:
    if digits >= 0:
        return x
    if digits < -19:
        return like(0, x)
    unit = cast(10, UINT64) ** -digits
    units, rest = divmod(select(x < 0, -cast(x, UINT64), cast(x, UINT64)), unit)
    up = (rest > unit >> 1) | ((rest == unit >> 1) & (units & 1 == 1))
    size = (units + cast(up, UINT64)) * unit
    return like(select(x < 0, -size, size), x)


@overload(round)
def _round(number: Any, ndigits: Any = None) -> Impl:
    if not is_scalar(number, REAL) or not (absent(ndigits) or is_scalar(ndigits, INTEGRAL)):
        return None
    if is_scalar(number, INTEGRAL):
        dtype = UINT64 if promote(number) == UINT64 and number.bitwidth == 64 else INT64
        if absent(ndigits):
            return lambda number, ndigits=None: cast(number, dtype)
        return lambda number, ndigits=None: round_integer(cast(number, dtype), cast(ndigits, INT64))
    if absent(ndigits):
        return lambda number, ndigits=None: int(math("rint", number))
    return lambda number, ndigits=None: like(
        _round_float(cast(number, FLOAT64), cast(ndigits, INT64)), number
    )
