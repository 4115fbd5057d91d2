"""Medians, quantiles and percentiles over any axes. `src/routines/quantiles.c` finds them."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, call_c, cast, each, fold, math, places, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT32,
    FLOAT64,
    INT64,
    REAL,
    Function,
    Impl,
    as_shape,
    constant,
    inexact,
    is_scalar,
)
from ferrule.prelude.sorting import checked_dtype, dtype_number
from ferrule.prelude.strided import checked_axis, removed
from ferrule.prelude.ufunc import deliver

# In the order of FrQuantileMethod.
_CHOOSING = ("lower", "higher", "nearest")
_METHODS = (*_CHOOSING, "midpoint", "linear")
_MEDIAN = len(_METHODS)


@register_jitable
def _add_axis(state: Any, axis: int) -> Any:
    """The state is the array's rank, a bit for each axis so far, and the extents of the others."""
    rank, axes, others = state
    bit = 1 << checked_axis(axis, rank)
    require(axes & bit == 0, ValueError, "repeated axis")
    return rank, axes | bit, removed(others, math("popcount", ~axes & (bit - 1)))


@register_jitable
def _kept_extent(axes: int, place: int, extent: int) -> int:
    return select((axes >> place) & 1, 1, extent)


def _finder(a: Any, method: int, skips_nan: bool, keepdims: Any, result: np.dtype) -> Function:
    """Give a function of (a, the address of the quantiles, their shape, axis, out)."""
    found = result if method < len(_CHOOSING) else FLOAT64
    keeps, skips = bool(constant(keepdims, "keepdims")), int(skips_nan)
    needs_items = found.kind != "f"

    def find(a: Any, q: Any, leading: Any, axis: Any, out: Any) -> Any:
        items = np.asarray(a)
        if axis is None:
            axes, others = -1, ()
        else:
            _, axes, others = fold(_add_axis, (items.ndim, 0, items.shape), as_shape(axis))
        shape = each(_kept_extent, (axes,), places(items.shape), items.shape) if keeps else others
        values = allocate(leading + shape, found, "C", False)
        if needs_items:
            require((items.size > 0) | (values.size == 0), IndexError, "there is no item to choose")
        lanes = (items, items.shape + items.strides, items.ndim, axes, dtype_number(items))
        is_done = call_c("fr_host_quantiles", INT64, *lanes, q, len(q), method, skips, values)
        require(is_done, MemoryError, "out of memory while finding quantiles")
        return deliver(
            cast(values[()], result) if values.ndim == 0 else np.asarray(values, result), out
        )

    return register_jitable(find)


def _define_median(function: Function, skips_nan: bool) -> None:
    @overload(function, prefer_literal=True)
    def typer(
        a: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        keepdims: Any = False,
    ) -> Impl:
        find = _finder(a, _MEDIAN, skips_nan, keepdims, inexact(checked_dtype(a, REAL)))
        return lambda a, axis=None, out=None, overwrite_input=False, keepdims=False: find(
            a, (0.5,), (), axis, out
        )


def _fraction_maker(q: Any, whole: float) -> Function:
    message = f"{'Percentiles' if whole > 1 else 'Quantiles'} must be in the range [0, {whole:.0f}]"

    @register_jitable
    def fraction(q: Any) -> float:
        require((q >= 0) & (q <= whole), ValueError, message)
        return float(q) / whole

    def fractions(q: Any) -> Any:
        out = np.array(q, FLOAT64).ravel()
        for i, item in enumerate(out):
            out[i] = fraction(item)
        return out

    return register_jitable((lambda q: (fraction(q),)) if is_scalar(q) else fractions)


def _define_quantile(function: Function, whole: float, skips_nan: bool) -> None:
    @overload(function, prefer_literal=True)
    def typer(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        method: Any = "linear",
        keepdims: Any = False,
    ) -> Impl:
        if (name := constant(method, "method")) not in _METHODS:
            raise TypingError(f"the method must be one of {', '.join(_METHODS)}, not {name!r}")
        own, of_q = checked_dtype(a, REAL), checked_dtype(q, REAL)
        is_narrow = own == FLOAT32 and (is_scalar(q) or of_q == FLOAT32)
        result = own if name in _CHOOSING or is_narrow else FLOAT64
        find = _finder(a, _METHODS.index(name), skips_nan, keepdims, result)
        fractions = _fraction_maker(q, whole)
        return (
            lambda a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False: (
                find(a, fractions(q), np.shape(q), axis, out)
            )
        )


_define_median(np.median, skips_nan=False)
_define_median(np.nanmedian, skips_nan=True)
_define_quantile(np.quantile, 1.0, skips_nan=False)
_define_quantile(np.nanquantile, 1.0, skips_nan=True)
_define_quantile(np.percentile, 100.0, skips_nan=False)
_define_quantile(np.nanpercentile, 100.0, skips_nan=True)
