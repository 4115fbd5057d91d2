"""Weighted averages, covariance and correlation."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, fold, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    NUMERIC,
    Impl,
    absent,
    as_shape,
    chosen_dtype,
    constant,
    inexact,
    like,
    nested_rank,
)
from ferrule.prelude.sorting import checked_dtype
from ferrule.prelude.strided import checked_axis, move, replaced, restrided, spread

_MISFIT = "Shape of weights must be consistent with shape of a along specified axis."


@register_jitable
def _lay_along(state: Any, axis: int, extent: int, stride: int) -> Any:
    shape, strides = state
    along = checked_axis(axis, len(shape))
    require(extent == shape[along], ValueError, _MISFIT)
    return shape, replaced(strides, along, stride)


@register_jitable
def _aligned(weights: Any, shape: Any, axis: Any) -> Any:
    """See the weights in the shape of the array."""
    if weights.ndim == len(shape):
        require(weights.shape == shape, ValueError, _MISFIT)
        return weights
    start = shape, (0,) * len(shape)
    return restrided(
        weights, *fold(_lay_along, start, as_shape(axis), weights.shape, weights.strides)
    )


@overload(np.average, prefer_literal=True)
def _average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Impl:
    dtype, both = checked_dtype(a, NUMERIC), bool(constant(returned, "returned"))
    keeps = bool(constant(keepdims, "keepdims"))
    if not absent(weights):
        dtype = np.result_type(inexact(dtype), checked_dtype(weights, NUMERIC))
        naxes = None if absent(axis) else len(axis) if isinstance(axis, types.BaseTuple) else 1
        if nested_rank(weights) not in (nested_rank(a), naxes):
            raise TypingError("the weights must have the shape of the array, or of its given axes")
    total = inexact(dtype)

    def average(
        a: Any,
        axis: Any = None,
        weights: Any = None,
        returned: Any = False,
        *,
        keepdims: Any = False,
    ) -> Any:
        items = np.asarray(a)
        if weights is None:
            mean = np.mean(items, axis, keepdims=keeps)
            scale = cast(items.size / np.size(mean), total)
        else:
            amounts = np.asarray(weights)
            laid = _aligned(amounts, items.shape, axis)
            is_shared = amounts.ndim < items.ndim
            scale = amounts.sum(None, total) if is_shared else laid.sum(axis, total, keepdims=keeps)
            require(
                np.all(scale != 0), ZeroDivisionError, "Weights sum to zero, can't be normalized"
            )
            mean = np.sum(np.asarray(items, total) * laid, axis, total, keepdims=keeps) / scale
        if both:
            return mean, np.full_like(mean, scale) if np.ndim(mean) > 0 else scale
        return mean

    return average


@register_jitable
def _variables(m: Any, is_rows: Any) -> Any:
    """See a row for each variable."""
    items = np.asarray(m)
    if items.ndim < 2:
        return spread((1, items.size), items)
    return items if is_rows else items.T


@register_jitable
def _observations(m: Any, y: Any, rowvar: Any, dtype: Any) -> Any:
    first = _variables(m, rowvar)
    second = first[:0] if y is None else _variables(y, rowvar or np.shape(y)[:1] == (1,))
    count = first.shape[1]
    require(second.shape[1] == count, ValueError, "'m' and 'y' must have as many observations")
    out = allocate((len(first) + len(second), count), dtype, "C", False)
    move(out[: len(first)], first)
    if y is not None:
        move(out[len(first) :], second)
    return out


@register_jitable
def _weights(given: Any, count: int) -> Any:
    weights = np.asarray(given, FLOAT64)
    require(weights.shape == (count,), RuntimeError, "incompatible numbers of samples and weights")
    require(not np.any(weights < 0), ValueError, "weights cannot be negative")
    return weights


@register_jitable
def _weighted(x: Any, ddof: Any, fweights: Any, aweights: Any) -> Any:
    """Centre `x`, and give its weighted copy and the divisor."""
    count = x.shape[1]
    counts = 1.0 if fweights is None else _weights(fweights, count)
    require(np.all(counts == np.rint(counts)), TypeError, "fweights must be integer")
    trusts = 1.0 if aweights is None else _weights(aweights, count)
    weights: Any = counts * trusts
    for row in x:
        row -= like(np.average(row, None, weights), x)
    total = weights.sum()
    return (x * weights).astype(x.dtype), total - ddof * (weights * trusts).sum() / total


@register_jitable
def _covariance(x: Any, ddof: Any, fweights: Any, aweights: Any) -> Any:
    if fweights is None and aweights is None:
        for row in x:
            row -= row.mean()
        weighted, divisor = x, float(x.shape[1] - ddof)
    else:
        weighted, divisor = _weighted(x, ddof, fweights, aweights)
    out = x @ weighted.conj().T
    items = out.ravel()
    items *= like(1 / max(divisor, 0.0), out)
    return out


def _covariance_dtype(m: Any, y: Any, dtype: Any) -> np.dtype:
    given = (m,) if absent(y) else (m, y)
    if any(nested_rank(array) > 2 for array in given):
        raise TypingError("the arrays cannot have more than 2 dimensions")
    natural = np.result_type(FLOAT64, *(checked_dtype(array, NUMERIC) for array in given))
    if (chosen := chosen_dtype(dtype, natural)).kind not in "fc":
        raise TypingError(f"a covariance cannot have the dtype {chosen}")
    return chosen


@overload(np.cov, prefer_literal=True)
def _cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Impl:
    item, is_single = _covariance_dtype(m, y, dtype), nested_rank(m) < 2 and absent(y)

    def cov(
        m: Any,
        y: Any = None,
        rowvar: Any = True,
        bias: Any = False,
        ddof: Any = None,
        fweights: Any = None,
        aweights: Any = None,
        *,
        dtype: Any = None,
    ) -> Any:
        lost = int(not bias) if ddof is None else ddof
        require(lost == int(lost), ValueError, "ddof must be integer")
        out = _covariance(_observations(m, y, rowvar, item), lost, fweights, aweights)
        return out[0, 0] if is_single else out

    return cov


@register_jitable
def _clipped(z: Any) -> Any:
    if z.dtype.kind == "c":
        return complex(np.clip(z.real, -1, 1), np.clip(z.imag, -1, 1))
    return np.clip(z, -1, 1)


@overload(np.corrcoef, prefer_literal=True)
def _corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Impl:
    item, is_single = _covariance_dtype(x, y, dtype), nested_rank(x) < 2 and absent(y)

    def corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Any:
        out = _covariance(_observations(x, y, rowvar, item), 1, None, None)
        deviations = np.sqrt(out.ravel()[:: len(out) + 1].real)
        for i, row in enumerate(out):
            for j, value in enumerate(row):
                row[j] = _clipped(value / deviations[i] / deviations[j])
        return out[0, 0] if is_single else out

    return corrcoef
