"""Making datetime64 and timedelta64 values, and turning them into numbers."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import bitcast, cast, indices, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method
from ferrule.prelude.common import (
    INT64,
    Impl,
    absent,
    chosen_dtype,
    constant,
    dtype_of,
    is_scalar,
)
from ferrule.prelude.time_units import NAT, ticks


def _define_constructor(scalar_class: Any, code: str) -> None:
    @overload(scalar_class, prefer_literal=True)
    def typer(value: Any, unit: Any = None) -> Impl:
        given = () if absent(unit) else (constant(unit, "unit"),)
        is_text = isinstance(value, types.StringLiteral)
        if is_text and value.literal_value.lower() in ("now", "today"):
            raise TypingError(f"{value.literal_value!r} would be fixed when it is compiled")
        if not is_text and not is_scalar(value, "iu" + code):
            return None
        sample = value.literal_value if is_text else np.zeros((), dtype_of(value))[()]
        try:
            made = scalar_class(sample.item() if is_scalar(value, "iu") else sample, *given)
        except (ValueError, TypeError) as error:
            raise TypingError(str(error)) from None
        dtype = made.dtype
        if is_text:
            return lambda value, unit=None: made
        return lambda value, unit=None: convert(value, dtype)


_define_constructor(np.datetime64, "M")
_define_constructor(np.timedelta64, "m")


def convert(value: Any, dtype: Any) -> Any:
    """Convert a scalar to or from a time, as `astype` does."""


@overload(convert, prefer_literal=True)
def _convert(value: Any, dtype: Any) -> Impl:
    source, target = dtype_of(value), chosen_dtype(dtype)
    if source.kind == target.kind:
        return lambda value, dtype: cast(value, target)
    if source.kind in "mM" and target.kind in "biuf":
        return lambda value, dtype: cast(ticks(value), target)
    if source.kind in "biuf" and target.kind in "mM":
        return lambda value, dtype: bitcast(select(value != value, NAT, cast(value, INT64)), target)
    raise TypingError(f"cannot convert {source} to {target}")


def _astype(value: Any, dtype: Any) -> Impl:
    return lambda value, dtype: convert(value, dtype)


def _view(value: Any, dtype: Any) -> Impl:
    target = chosen_dtype(dtype)
    return lambda value, dtype: bitcast(ticks(value), target)


for _receiver in (types.NPDatetime, types.NPTimedelta):
    overload_method(_receiver, "astype", prefer_literal=True)(_astype)
    overload_method(_receiver, "view", prefer_literal=True)(_view)


@overload(operator.truth)
def _truth(value: Any) -> Impl:
    return (lambda value: ticks(value) != 0) if is_scalar(value, "m") else None


@overload(np.arange)
def _arange(start: Any, stop: Any, step: Any = None) -> Impl:
    if not is_scalar(start, "mM") or not is_scalar(stop, dtype_of(start).kind):
        return None
    dtype = np.result_type(dtype_of(start), dtype_of(stop))
    if is_scalar(step, "m"):
        dtype = np.add.resolve_dtypes((dtype, dtype_of(step), None))[-1]
    delta = np.dtype(dtype.str.replace("M8", "m8"))

    def arange(start: Any, stop: Any, step: Any = None) -> Any:
        first, last = ticks(cast(start, dtype)), ticks(cast(stop, dtype))
        size = 1 if step is None else ticks(cast(step, delta))
        are_times = (first != NAT) & (last != NAT) & (size != NAT)
        require(are_times, ValueError, "arange: cannot use NaT (not-a-time) datetime values")
        require(size != 0, ValueError, "arange: step cannot be zero")
        return (indices(len(range(first, last, size))) * size + first).view(dtype)

    return arange
