"""Shapes, strides and copies, for compiled code that handles items without looking at them.

An axis need not be a literal: where it is constant, the choices that depend on it fold away.
"""

from operator import add, getitem, mul, or_
from typing import Any

import numpy as np

from ferrule._intrinsics import (
    allocate,
    are_apart,
    call_c,
    cast,
    each,
    fold,
    places,
    require,
    select,
    view,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, UINT64, Impl, as_shape, dtype_of

_AxisError = np.exceptions.AxisError
_BAD_AXIS = "axis {} is out of bounds for array of dimension {}"
_NO_BROADCAST = "shape mismatch: objects cannot be broadcast to a single shape: {}"
_NO_FIT = "could not broadcast input array from shape {} into shape {}"


@register_jitable
def checked_axis(axis: Any, rank: int) -> int:
    """Count an axis from the first."""
    require((-rank <= axis) & (axis < rank), _AxisError, _BAD_AXIS, axis, rank)
    return axis + select(axis < 0, rank, 0)


@register_jitable
def checked_axes(axes: Any, rank: int) -> Any:
    """Give a tuple of axes that count from the first, for one axis or a tuple of them."""
    given = as_shape(axes)
    return each(checked_axis, (), given, (rank,) * len(given))


@register_jitable
def distinct_axes(axes: Any, rank: int) -> Any:
    checked = checked_axes(axes, rank)
    bits = each(_bit, (), checked)
    require(fold(add, 0, bits) == fold(or_, 0, bits), ValueError, "duplicate value in 'axis'")
    return checked


@register_jitable
def _bit(axis: int) -> int:
    return 1 << axis


@register_jitable
def product(extents: Any) -> int:
    return fold(mul, 1, extents)


@register_jitable
def _choose_at(axis: int, new: Any, place: int, old: Any) -> Any:
    return select(place == axis, new, old)


@register_jitable
def replaced(items: Any, axis: int, new: Any) -> Any:
    return each(_choose_at, (axis, new), places(items), items)


@register_jitable
def _choose_after(axis: int, place: int, before: Any, after: Any) -> Any:
    return select(place < axis, before, after)


@register_jitable
def removed(items: Any, axis: int) -> Any:
    return each(_choose_after, (axis,), places(items[1:]), items[:-1], items[1:])


@register_jitable
def inserted(items: Any, axis: int, new: Any) -> Any:
    longer = items + (new,)
    return replaced(each(_choose_after, (axis,), places(longer), longer, (new,) + items), axis, new)


@register_jitable
def restrided(a: Any, shape: Any, strides: Any) -> Any:
    return view(a, 0, shape, strides, a.dtype, "A")


def relabelled(a: Any, shape: Any, strides: Any) -> Any:
    """Like `restrided`, where only axes of one item come or go, so the layout stays."""


@overload(relabelled)
def _relabelled(a: Any, shape: Any, strides: Any) -> Impl:
    layout = a.layout
    if layout == "A":
        return restrided
    return lambda a, shape, strides: view(a, 0, shape, None, a.dtype, layout)


@register_jitable
def along(a: Any, axis: Any) -> Any:
    """Give the array and the axis that `axis` means. None stands for the flattened array."""
    if axis is None:
        return np.ravel(a), 0
    return np.asarray(a), checked_axis(axis, np.ndim(a))


@register_jitable
def permuted(a: Any, axes: Any) -> Any:
    return restrided(a, each(getitem, (a.shape,), axes), each(getitem, (a.strides,), axes))


@register_jitable
def _count_wider(count: int, other: int, axis: int, strides: Any) -> int:
    theirs, ours = abs(strides[other]), abs(strides[axis])
    return count + ((theirs > ours) | ((theirs == ours) & (other < axis)))


@register_jitable
def _rank_by_stride(strides: Any, axis: int) -> int:
    return fold(_count_wider, 0, places(strides), (axis,) * len(strides), (strides,) * len(strides))


@register_jitable
def by_stride(a: Any) -> Any:
    """See an array with its axes in the order of memory."""
    ranks = each(_rank_by_stride, (a.strides,), places(a.shape))
    return permuted(a, fold(replaced, a.shape, ranks, places(a.shape)))


@register_jitable
def stretch(a: Any, axis: int, start: int, length: int, step: int = 1) -> Any:
    """See `length` items along an axis, with no check."""
    stride = a.strides[axis]
    shape, strides = replaced(a.shape, axis, length), replaced(a.strides, axis, stride * step)
    return view(a, start * stride, shape, strides, a.dtype, "A")


@register_jitable
def _joint_extent(x: int, y: int) -> int:
    return select(x == 1, y, x)


@register_jitable
def _joint(x: Any, y: Any) -> Any:
    return each(_joint_extent, (), (1,) * (len(y) - len(x)) + x, (1,) * (len(x) - len(y)) + y)


@register_jitable
def _extent_fits(so_far: bool, extent: int, wanted: int) -> bool:
    return so_far & ((extent == wanted) | (extent == 1))


@register_jitable
def _fits(so_far: bool, shape: Any, wanted: Any) -> bool:
    """Whether `shape` broadcasts to `wanted`, once surplus leading axes of 1 are dropped."""
    ours, theirs = (1,) * (len(wanted) - len(shape)), (1,) * (len(shape) - len(wanted))
    return fold(_extent_fits, so_far, ours + shape, theirs + wanted)


@register_jitable
def joint_shape(shapes: Any, error: Any) -> Any:
    """Broadcast a tuple of shapes, or raise `error`."""
    if len(shapes) == 1:
        return shapes[0]
    joint = fold(_joint, (), shapes)
    require(fold(_fits, True, shapes, (joint,) * len(shapes)), error, _NO_BROADCAST, shapes)
    return joint


@register_jitable
def _spread_stride(extent: int, stride: int) -> int:
    return select(extent == 1, 0, stride)


@register_jitable
def spread(shape: Any, a: Any) -> Any:
    """See an array in a shape that it broadcasts to."""
    require(_fits(True, a.shape, shape), ValueError, _NO_FIT, a.shape, shape)
    strides = (0,) * len(shape) + each(_spread_stride, (), a.shape, a.strides)
    return restrided(a, shape, strides[a.ndim :])


@register_jitable
def _add_offset(offset: int, position: Any, stride: int) -> int:
    return offset + cast(position, INT64) * stride


@register_jitable
def offset_of(point: Any, strides: Any) -> int:
    return fold(_add_offset, 0, point, strides)


@register_jitable
def unravelled(position: Any, shape: Any) -> Any:
    """Give the point at a position in C order."""
    if len(shape) < 2:
        return (cast(position, INT64),) * len(shape)
    rest, last = divmod(cast(position, UINT64), cast(max(shape[-1], 1), UINT64))
    return unravelled(rest, shape[:-1]) + (cast(last, INT64),)


@register_jitable
def walk(visit: Any, context: Any, shape: Any, point: Any = ()) -> None:
    """Call `visit(point, *context)` for each point of a shape, in C order."""
    if len(shape) == 0:
        visit(point, *context)
    else:
        for i in range(shape[0]):
            walk(visit, context, shape[1:], point + (i,))


@register_jitable
def visit_all(visit: Any, context: Any, shape: Any) -> None:
    """Like `walk`, where the order does not matter."""
    walk(visit, context, shape)


@register_jitable
def flattened(tuples: Any) -> Any:
    return fold(add, (), tuples)


def move(to: Any, source: Any) -> None:
    """Copy between arrays of one shape that do not overlap. Only a cast is compiled as a loop."""


@overload(move)
def _move(to: Any, source: Any) -> Impl:
    if not to.mutable:
        raise TypingError(f"cannot store into {to}")

    def same_items(to: Any, source: Any) -> None:
        layout = to.shape + to.strides + source.strides
        call_c("fr_rt_move", None, to, source, layout, to.ndim, to.itemsize)

    def other_items(to: Any, source: Any) -> None:
        to[...] = source

    return same_items if dtype_of(to) == dtype_of(source) else other_items


@register_jitable
def copied(a: Any) -> Any:
    """Make a copy in C order. It compiles sooner than `a.copy()`, and does not fuse."""
    out = allocate(a.shape, a.dtype, "C", False)
    move(out, a)
    return out


@register_jitable
def _memory_of(a: Any) -> Any:
    return a, a.shape + a.strides, a.ndim, a.itemsize


@register_jitable
def overlap(a: Any, b: Any) -> bool:
    return call_c("fr_rt_overlap", INT64, *(_memory_of(a) + _memory_of(b))) != 0


@register_jitable
def detached(target: Any, a: Any) -> Any:
    """Give an array with the items of `a` that stores into `target` cannot change."""
    return copied(a) if not are_apart(target, a) and overlap(target, a) else a
