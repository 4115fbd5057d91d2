"""Copies in which an array's items are repeated, rotated or padded."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast, each, fold, places, require, select, view
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.arranging import flipped
from ferrule.prelude.common import (
    INT64,
    Impl,
    as_shape,
    constant,
    function_and_method,
    implements,
    nested_dtype,
    nested_rank,
    refuse,
)
from ferrule.prelude.strided import (
    along,
    checked_axes,
    flattened,
    inserted,
    move,
    replaced,
    restrided,
    spread,
    stretch,
)

_LIMIT = 2**56
_FEW = 4


@register_jitable
def _times(extent: int, count: Any) -> int:
    require(count >= 0, ValueError, "negative dimensions are not allowed")
    require(float(extent) * count <= _LIMIT, ValueError, "array is too big")
    return extent * cast(count, INT64)


@register_jitable
def _fill_from(out: Any, a: Any, shape: Any, strides: Any) -> Any:
    """Fill `out` with what these strides see of `a`, in C order."""
    move(view(out, 0, shape, None, out.dtype, "C"), restrided(a, shape, strides))
    return out


def _check_integers(counts: Any, name: str) -> None:
    if getattr(nested_dtype(counts), "kind", "") not in ("b", "i", "u"):
        raise TypingError(f"'{name}' must be made of integers, not {counts}")


@function_and_method(np.repeat)
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Impl:
    _check_integers(repeats, "repeats")

    def evenly(a: Any, repeats: Any, axis: Any = None) -> Any:
        x, at = along(a, axis)
        count = int(repeats)
        out = allocate(replaced(x.shape, at, _times(x.shape[at], count)), x.dtype, "C", False)
        return _fill_from(out, x, inserted(x.shape, at + 1, count), inserted(x.strides, at + 1, 0))

    def unevenly(a: Any, repeats: Any, axis: Any = None) -> Any:
        x, at = along(a, axis)
        counts, total = spread((x.shape[at],), np.asarray(repeats)), 0
        for count in counts:
            total = min(total + _times(1, count), _LIMIT + 1)
        out, done = allocate(replaced(x.shape, at, total), x.dtype, "C", False), 0
        for i in range(len(counts)):
            times = cast(counts[i], INT64)
            if x.ndim == 1 and times <= _FEW and done + _FEW <= total:
                # Later items overwrite the surplus, so no branch depends on a small count.
                for k in range(_FEW):
                    out[done + k] = x[i]
            elif x.ndim == 1:
                for k in range(done, done + times):
                    out[k] = x[i]
            else:
                move(stretch(out, at, done, times), stretch(x, at, i, times, 0))
            done += times
        return out

    return unevenly if nested_rank(repeats) else evenly


@register_jitable
def _pair(x: Any, y: Any) -> Any:
    return x, y


@implements(np.tile)
def _tile(A: Any, reps: Any) -> Any:
    given = as_shape(reps)
    a = np.array(A, copy=None, ndmin=len(given))
    counts = (1,) * (a.ndim - len(given)) + given
    out = allocate(each(_times, (), a.shape, counts), a.dtype, "C", False)
    strides = flattened(each(_pair, (0,), a.strides))
    return _fill_from(out, a, flattened(each(_pair, (), counts, a.shape)), strides)


@implements(np.resize)
def _resize(a: Any, new_shape: Any) -> Any:
    items = np.ravel(a)
    out = allocate(as_shape(new_shape), items.dtype, "C", True)
    flat = out.ravel()
    if len(items) > 0:
        copies, rest = divmod(len(flat), len(items))
        _fill_from(flat, items, (copies, len(items)), (0, items.itemsize))
        move(flat[len(flat) - rest :], items[:rest])
    return out


@register_jitable
def _add_shift(shifts: Any, axis: int, shift: int, shape: Any) -> Any:
    period = max(shape[axis], 1)
    return replaced(shifts, axis, (shifts[axis] + shift % period) % period)


@register_jitable
def _narrow_both(pair: Any, axis: int, shift: int, corner: int) -> Any:
    """Keep the items that wrap round along this axis, or the others, by a bit of `corner`."""
    to, source = pair
    wraps, rest = corner >> axis & 1 == 1, source.shape[axis] - shift
    length = select(wraps, shift, rest)
    to = stretch(to, axis, select(wraps, 0, shift), length)
    return to, stretch(source, axis, select(wraps, rest, 0), length)


@register_jitable
def _rolled(a: Any, shifts: Any, axes: Any) -> Any:
    if len(shifts) != len(axes) and len(shifts) != 1 and len(axes) != 1:
        refuse("shape mismatch: 'shift' and 'axis' cannot be broadcast")
    each_axis = axes * len(shifts) if len(axes) == 1 else axes
    each_shift = shifts * len(axes) if len(shifts) == 1 else shifts
    totals = fold(_add_shift, (0,) * a.ndim, each_axis, each_shift, (a.shape,) * len(each_axis))
    out = allocate(a.shape, a.dtype, "C", False)
    for corner in range(1 << a.ndim):
        move(*fold(_narrow_both, (out, a), places(totals), totals, (corner,) * a.ndim))
    return out


@implements(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    x = np.asarray(a)
    if axis is not None:
        return _rolled(x, as_shape(shift), checked_axes(axis, x.ndim))
    items = _rolled(x if x.ndim == 1 else x.ravel(), as_shape(shift), (0,))
    return view(items, 0, x.shape, None, x.dtype, "C")


# Where each mode starts to read, counted from the end of what is filled, and its step. "wrap" goes
# back by a whole array.
_EXTENSIONS = {"edge": (1, 0), "symmetric": (1, -1), "reflect": (2, -1), "wrap": (0, 1)}


@register_jitable
def _extend(out: Any, axis: int, filled: int, extent: int, back: int, step: int) -> None:
    """Fill an axis from `filled` on, out of the `extent` items before."""
    total = out.shape[axis]
    require((extent > 0) | (filled == total), ValueError, "can't extend empty axis {}", axis)
    if extent == 1:
        back, step = 1, 0
    longest = total if step == 0 else extent - (back == 2)
    while filled < total:
        length = min(longest, total - filled)
        source = stretch(out, axis, filled - (back or extent), length, step)
        move(stretch(out, axis, filled, length), source)
        filled += length


@register_jitable
def _padded_extent(widths: Any, axis: int, extent: int) -> int:
    before, after = widths[axis, 0], widths[axis, 1]
    require((before >= 0) & (after >= 0), ValueError, "index can't contain negative values")
    return extent + min(before, _LIMIT) + min(after, _LIMIT)


@register_jitable
def _inside(out: Any, axis: int, extent: int, widths: Any) -> Any:
    return stretch(out, axis, widths[axis, 0], extent)


@overload(np.pad, prefer_literal=True)
def _pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Impl:
    _check_integers(pad_width, "pad_width")
    name = constant(mode, "mode")
    is_constant = name == "constant"
    if not is_constant and name not in _EXTENSIONS:
        raise TypingError(f"mode must be constant, {', '.join(_EXTENSIONS)}, not {name!r}")
    if not is_constant and not isinstance(constant_values, int):
        raise TypingError(f"mode {name!r} takes no constant_values")
    back, step = _EXTENSIONS.get(name, (0, 0))

    def pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Any:
        a = np.asarray(array)
        widths, axes = spread((a.ndim, 2), np.asarray(pad_width, INT64)), places(a.shape)
        out = allocate(each(_padded_extent, (widths,), axes, a.shape), a.dtype, "C", False)
        move(fold(_inside, out, axes, a.shape, (widths,) * a.ndim), a)
        if is_constant:
            values = spread((a.ndim, 2), np.asarray(constant_values, a.dtype))
        for i in range(2 * a.ndim):
            axis, side = i >> 1, i & 1
            facing = flipped(out, axis, side == 0)
            filled = facing.shape[axis] - widths[axis, side]
            if is_constant:
                border = stretch(facing, axis, filled, widths[axis, side])
                move(border, restrided(values[axis, side, ...], border.shape, (0,) * a.ndim))
            else:
                _extend(facing, axis, filled, a.shape[axis], back, step)
        return out

    return pad
