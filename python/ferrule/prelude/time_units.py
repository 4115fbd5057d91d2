"""Conversions between the units of datetime64 and of timedelta64."""

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import bitcast, rescale, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, Function, Impl, chosen_dtype, dtype_of

NAT = -(2**63)

# Years and months are the Gregorian averages, which NumPy uses for a timedelta.
_SECONDS = {"Y": 31556952, "M": 2629746, "W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1} | {
    f"{prefix}s": Fraction(1, 1000**power) for power, prefix in enumerate("munpfa", 1)
}
_DAYS, _MONTHS = np.dtype("M8[D]"), np.dtype("M8[M]")

# The calendar repeats every 400 years. Counting years from March puts the leap day last.
_DAYS_IN_CYCLE, _DAYS_TO_1970, _MONTHS_TO_1970 = 146097, 719468, 1970 * 12 - 2


@register_jitable
def ticks(time: Any) -> int:
    return bitcast(time, INT64)


@register_jitable
def _days_before_year(year: int) -> int:
    return year * 365 + year // 4 - year // 100 + year // 400


@register_jitable
def _days_from_months(months: int) -> int:
    year, month = (months + _MONTHS_TO_1970) // 12, (months + _MONTHS_TO_1970) % 12
    return _days_before_year(year) + (153 * month + 2) // 5 - _DAYS_TO_1970


@register_jitable
def _months_from_days(days: int) -> int:
    days += _DAYS_TO_1970
    year = (days + 2) * 400 // _DAYS_IN_CYCLE  # at most one too many
    year -= _days_before_year(year) > days
    return year * 12 + (5 * (days - _days_before_year(year)) + 2) // 153 - _MONTHS_TO_1970


def _is_calendar(dtype: np.dtype) -> bool:
    return dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M")


def _seconds(dtype: np.dtype) -> Fraction:
    unit, count = np.datetime_data(dtype)
    if unit == "generic":
        raise TypingError(f"a time with a unit cannot be converted to {dtype}, which has none")
    return Fraction(_SECONDS[unit]) * count


@cache
def _converter(source: np.dtype, target: np.dtype) -> Function:
    """Give the function from ticks to ticks, which rounds down."""
    if _is_calendar(source) == _is_calendar(target):
        up, down = (_seconds(source) / _seconds(target)).as_integer_ratio()
        if max(up, down) >= 2**63:
            raise TypingError(f"the units of {source} and {target} are too far apart for int64")
        return register_jitable(lambda count: count * up // down)
    before, across, after = (
        (_MONTHS, _days_from_months, _DAYS)
        if _is_calendar(source)
        else (_DAYS, _months_from_days, _MONTHS)
    )
    first, last = _converter(source, before), _converter(after, target)
    return register_jitable(lambda count: last(across(first(count))))


@overload(rescale)
def _rescale(value: Any, dtype: Any) -> Impl:
    target = chosen_dtype(dtype)
    convert = _converter(dtype_of(value), target)

    def rescaled(value: Any, dtype: Any) -> Any:
        count = ticks(value)
        return bitcast(select(count == NAT, NAT, convert(count)), target)

    return rescaled
