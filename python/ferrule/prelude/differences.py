"""Differences, derivatives and integrals along an axis."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, each, places, require, select, view
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    NUMERIC,
    REAL,
    Impl,
    absent,
    constant,
    inexact,
    is_scalar,
    like,
    nested_rank,
)
from ferrule.prelude.sorting import checked_dtype
from ferrule.prelude.strided import (
    checked_axis,
    offset_of,
    removed,
    replaced,
    spread,
    stretch,
    walk,
)
from ferrule.prelude.views import in_order


def _with_axis(a: Any, name: str, kinds: str = NUMERIC) -> np.dtype:
    dtype = checked_dtype(a, kinds)
    if nested_rank(a) == 0:
        raise TypingError(f"np.{name} needs an array of 1 or more dimensions")
    return dtype


@register_jitable
def _neighbours(a: Any, axis: int) -> Any:
    """Give the items that have one before them, and those that have one after."""
    length = max(a.shape[axis] - 1, 0)
    return stretch(a, axis, 1, length), stretch(a, axis, 0, length)


@register_jitable
def _steps(a: Any, axis: int) -> Any:
    later, earlier = _neighbours(a, axis)
    return later != earlier if a.dtype.kind == "b" else later - earlier


@register_jitable
def _margin(value: Any, a: Any, axis: int) -> Any:
    if value is None:
        return ()
    items = np.asarray(value)
    return (spread(replaced(a.shape, axis, 1), items),) if items.ndim == 0 else (items,)


@overload(np.diff, prefer_literal=True)
def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Impl:
    is_date = _with_axis(a, "diff", NUMERIC + "mM").kind == "M"
    is_once, is_bare = getattr(n, "literal_value", n) == 1, absent(prepend) and absent(append)

    def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
        items = np.asarray(a)
        along = checked_axis(axis, items.ndim)
        parts = (*_margin(prepend, items, along), items, *_margin(append, items, along))
        joined = items if is_bare else np.concatenate(parts, along)
        if is_once:
            return _steps(joined, along)
        require(n >= 0, ValueError, "order must be non-negative but got {}", n)
        if is_date:
            require(n > 0, ValueError, "the order of a difference of dates must be positive")
        elif n == 0:
            return np.array(items, joined.dtype, order="C")
        out = _steps(joined, along)
        for _ in range(min(n - 1, out.shape[along])):
            out = _steps(out, along)
        return out

    return diff


@register_jitable
def _ending(values: Any, dtype: Any) -> Any:
    return () if values is None else (np.asarray(values, dtype).ravel(),)


@overload(np.ediff1d)
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Impl:
    dtype = checked_dtype(ary, NUMERIC + "mM")
    ends = [end for end in (to_end, to_begin) if not absent(end)]
    if not all(np.can_cast(checked_dtype(end), dtype, "same_kind") for end in ends):
        raise TypingError(f"'to_end' and 'to_begin' must be of the same kind as {dtype}")
    is_bare = not ends

    def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
        items = in_order(np.asarray(ary))
        steps = items[1:] - items[:-1]
        if is_bare:
            return steps
        return np.concatenate((*_ending(to_begin, dtype), steps, *_ending(to_end, dtype)))

    return ediff1d


@register_jitable
def _as_column(values: Any, rank_model: Any, axis: int) -> Any:
    """See a 1-d array along one axis of a shape."""
    ones = (1,) * len(rank_model)
    strides = replaced((0,) * len(rank_model), axis, values.strides[0])
    return view(values, 0, replaced(ones, axis, values.size), strides, values.dtype, "A")


@overload(np.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Impl:
    dtype = _with_axis(y, "trapezoid")
    if not absent(x):
        dtype = np.result_type(dtype, _with_axis(x, "trapezoid"))
    elif not isinstance(dx, float) and not is_scalar(dx, REAL):
        raise TypingError(f"'dx' must be a real number, not {dx}")
    total = inexact(dtype)

    def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
        heights = np.asarray(y)
        along = checked_axis(axis, heights.ndim)
        later, earlier = _neighbours(heights, along)
        if x is None:
            widths = cast(dx, total)
        elif np.ndim(x) == 1:
            widths = _steps(_as_column(np.asarray(x), heights.shape, along), along)
        else:
            widths = np.diff(x, 1, axis)
        areas = (widths * (later + earlier) * cast(0.5, total)).astype(total)
        return areas.sum() if areas.ndim == 1 else areas.sum(along)

    return trapezoid


@register_jitable
def _slope(out: Any, f: Any, axis: int, at: int, start: int, count: int, weights: Any) -> None:
    """Combine three neighbours from `start` on, for `count` places from `at` on."""
    first, second = stretch(f, axis, start, count), stretch(f, axis, start + 1, count)
    third = stretch(f, axis, start + 2, count)
    stretch(out, axis, at, count)[...] = (
        weights[0] * first + weights[1] * second + weights[2] * third
    )


@register_jitable
def _chord(
    out: Any, f: Any, axis: int, at: int, start: int, gap: int, count: int, run: Any
) -> None:
    ahead, behind = stretch(f, axis, start + gap, count), stretch(f, axis, start, count)
    stretch(out, axis, at, count)[...] = (ahead - behind) / run


@register_jitable
def _parabola(near: Any, far: Any) -> Any:
    """Give the weights for the slope at the first of three points, from the steps between them."""
    whole = near + far
    return -(near + whole) / (near * whole), whole / (near * far), -near / (far * whole)


@register_jitable(prefer_literal=True)
def _derivative(f: Any, is_linear: bool, axis: Any, spacing: Any) -> Any:
    along = checked_axis(axis, f.ndim)
    n, out = f.shape[along], allocate(f.shape, f.dtype, "C", False)
    require(
        n > 2 - is_linear, ValueError, "Shape of array too small to calculate a numerical gradient"
    )
    if np.ndim(spacing) == 0:
        step = np.asarray(spacing, FLOAT64)[()]
        ends = (step, step), (step, step)
        _chord(out, f, along, 1, 0, 2, n - 2, like(2 * step, f))
    else:
        require(
            np.shape(spacing) == (n,), ValueError, "distances must match the length of the axis"
        )
        steps = np.diff(np.asarray(spacing, FLOAT64))
        ends = (steps[0], steps[min(1, n - 2)]), (steps[-1], steps[max(n - 3, 0)])
        x, y = _as_column(steps[:-1], f.shape, along), _as_column(steps[1:], f.shape, along)
        _slope(
            out, f, along, 1, 0, n - 2, (-y / (x * (x + y)), (y - x) / (x * y), x / (y * (x + y)))
        )
    for end in range(2):
        near, far = ends[end]
        if is_linear:
            _chord(out, f, along, end * (n - 1), end * (n - 2), 1, 1, like(near, f))
        else:
            a, b, c = _parabola(near, far)
            _slope(
                out, f, along, end * (n - 1), end * (n - 3), 1, select(end, (-c, -b, -a), (a, b, c))
            )
    return out


@overload(np.gradient, prefer_literal=True)
def _gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Impl:
    dtype, rank = inexact(_with_axis(f, "gradient")), nested_rank(f)
    if (order := constant(edge_order, "edge_order")) not in (1, 2):
        raise TypingError("'edge_order' must be 1 or 2")
    has_axes = isinstance(axis, types.BaseTuple)
    count = rank if absent(axis) else len(axis) if has_axes else 1
    is_shared = len(varargs) == 1 and nested_rank(varargs[0]) == 0
    if len(varargs) not in (0, count) and not is_shared:
        raise TypingError("np.gradient takes one spacing, or one for each axis")
    for spacing in varargs:
        checked_dtype(spacing, REAL)
    is_linear = order == 1

    def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
        items = np.asarray(f, dtype)
        axes = places(items.shape) if axis is None else axis if has_axes else (axis,)
        spacings = varargs if len(varargs) == count else (*varargs, 1.0)[:1] * count
        slopes = each(_derivative, (items, is_linear), axes, spacings)
        return slopes[0] if count == 1 else slopes

    return gradient


@register_jitable
def _unwrap_lane(point: Any, out: Any, axis: int, discont: float, period: float) -> None:
    offset = offset_of(point, removed(out.strides, axis))
    lane = view(out, offset, (out.shape[axis],), (out.strides[axis],), out.dtype, "A")
    half, correction, previous = like(period / 2, out), like(0, out), lane[0]
    for i in range(1, lane.size):
        step, previous = lane[i] - previous, lane[i]
        if not abs(step) < like(discont, out):
            wrapped = (step + half) % like(period, out) - half
            correction += select((wrapped == -half) & (step > 0), half, wrapped) - step
        lane[i] = previous + correction


@overload(np.unwrap)
def _unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * np.pi) -> Impl:
    own = _with_axis(p, "unwrap", REAL)
    work, result = inexact(own), own if is_scalar(period, "iu") else inexact(own)

    def unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * np.pi) -> Any:
        out = np.array(p, work)
        along, jump = checked_axis(axis, out.ndim), period / 2 if discont is None else discont
        if out.size > 0:
            walk(_unwrap_lane, (out, along, float(jump), float(period)), removed(out.shape, along))
        return np.asarray(out, result)

    return unwrap
