"""Views with their axes reordered, added, dropped, reversed or broadcast."""

from operator import getitem, mul, or_
from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from ferrule import types
from ferrule._intrinsics import each, fold, places, read_only, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, overload_method, register_jitable
from ferrule.prelude.common import Function, Impl, absent, as_shape, constant, implements, refuse
from ferrule.prelude.strided import (
    checked_axes,
    checked_axis,
    distinct_axes,
    joint_shape,
    permuted,
    relabelled,
    replaced,
    restrided,
    spread,
    stretch,
)


@register_jitable
def _skipping(dropped: int, axis: int, following: int) -> int:
    return select(axis < dropped, axis, following)


@register_jitable
def _without(axes: Any, dropped: int) -> Any:
    return each(_skipping, (dropped,), axes[:-1], axes[1:])


@register_jitable
def _other_axes(shape: Any, axes: Any) -> Any:
    return fold(_without, places(shape), axes)


def _check_count(a: Any, axes: Any) -> None:
    if isinstance(axes, types.BaseTuple) and len(axes) > a.ndim:
        raise TypingError(f"{len(axes)} axes were given for a {a.ndim}-d array")


@overload(np.transpose)
def _transpose(a: Any, axes: Any = None) -> Impl:
    if absent(axes):
        return lambda a, axes=None: np.asarray(a).T
    if not isinstance(a, types.Array):
        return lambda a, axes=None: np.transpose(np.asarray(a), axes)
    if not isinstance(axes, types.BaseTuple) or len(axes) != a.ndim:
        raise TypingError(f"the axes of a {a.ndim}-d array must be a tuple of {a.ndim} integers")
    return lambda a, axes=None: permuted(a, distinct_axes(axes, a.ndim))


@overload_method(types.Array, "transpose")
def _transpose_method(a: Any, *axes: Any) -> Impl:
    if not axes:
        return lambda a, *axes: a.T
    if len(axes) == 1 and not isinstance(axes[0], types.Integer):
        return lambda a, *axes: np.transpose(a, axes[0])
    return lambda a, *axes: np.transpose(a, axes)


@implements(np.swapaxes, is_method=True)
def _swapaxes(a: Any, axis1: Any, axis2: Any) -> Any:
    x = np.asarray(a)
    i, j = checked_axis(axis1, x.ndim), checked_axis(axis2, x.ndim)
    return permuted(x, replaced(replaced(places(x.shape), i, j), j, i))


@implements(np.moveaxis)
def _moveaxis(a: Any, source: Any, destination: Any) -> Any:
    x = np.asarray(a)
    old, new = distinct_axes(source, x.ndim), distinct_axes(destination, x.ndim)
    if len(old) != len(new):
        refuse("`source` and `destination` must have the same number of elements")
    old_order, new_order = old + _other_axes(x.shape, old), new + _other_axes(x.shape, new)
    return permuted(x, fold(replaced, x.shape, new_order, old_order))


@implements(np.rollaxis)
def _rollaxis(a: Any, axis: Any, start: Any = 0) -> Any:
    source = checked_axis(axis, a.ndim)
    before = a.ndim if start == a.ndim else checked_axis(start, a.ndim)
    return np.moveaxis(a, source, before - (source < before))


@overload_attribute(types.Array, "mT")
@overload(np.matrix_transpose)
def _matrix_transpose(x: Any) -> Impl:
    return lambda x: np.swapaxes(x, -1, -2)


@implements(np.expand_dims)
def _expand_dims(a: Any, axis: Any) -> Any:
    x = np.asarray(a)
    ones = (1,) * (x.ndim + len(as_shape(axis)))
    kept = _other_axes(ones, distinct_axes(axis, len(ones)))
    strides = fold(replaced, (0,) * len(ones), kept, x.strides)
    return relabelled(x, fold(replaced, ones, kept, x.shape), strides)


@overload(np.squeeze)
@overload_method(types.Array, "squeeze")
def _squeeze(a: Any, axis: Any = None) -> Impl:
    if absent(axis):
        raise TypingError("squeeze needs an axis, since an array's rank is part of its type")
    if not isinstance(a, types.Array):
        return lambda a, axis=None: np.squeeze(np.asarray(a), axis)
    _check_count(a, axis)

    def squeeze(a: Any, axis: Any = None) -> Any:
        dropped = distinct_axes(axis, a.ndim)
        are_ones = each(getitem, (a.shape,), dropped) == (1,) * len(dropped)
        require(are_ones, ValueError, "cannot squeeze out an axis which has size not equal to one")
        kept = permuted(a, _other_axes(a.shape, dropped))
        return relabelled(a, kept.shape, kept.strides)

    return squeeze


@register_jitable
def _in_3d(a: Any) -> Any:
    x = np.atleast_2d(a)
    return x[:, :, None] if x.ndim == 2 else x


def _define_at_least(function: Function, widen: Function) -> None:
    @implements(function)
    def at_least(*arys: Any) -> Any:
        return widen(arys[0]) if len(arys) == 1 else each(widen, (), arys)


_define_at_least(np.atleast_1d, register_jitable(lambda a: np.array(a, copy=None, ndmin=1)))
_define_at_least(np.atleast_2d, register_jitable(lambda a: np.array(a, copy=None, ndmin=2)))
_define_at_least(np.atleast_3d, _in_3d)


@register_jitable
def flipped(a: Any, axis: int, is_wanted: bool = True) -> Any:
    extent = a.shape[axis]
    return stretch(a, axis, select(is_wanted, extent - 1, 0), extent, select(is_wanted, -1, 1))


@implements(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    x = np.asarray(m)
    if x.ndim == 0 and axis is None:
        return x[()]
    return fold(flipped, x, places(x.shape) if axis is None else distinct_axes(axis, x.ndim))


implements(np.flipud)(lambda m: np.flip(m, 0))
implements(np.fliplr)(lambda m: np.flip(m, 1))


@implements(np.rot90)
def _rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    x, turns = np.asarray(m), k % 4
    i, j = distinct_axes(axes, x.ndim)
    mirrored = flipped(flipped(x, i, turns >= 2), j, (turns == 1) | (turns == 2))
    return np.swapaxes(mirrored, i, select(turns % 2 == 1, j, i))


@register_jitable
def _checked_shape(extents: Any) -> Any:
    shape = as_shape(extents)
    require(fold(or_, 0, shape) >= 0, ValueError, "negative dimensions are not allowed")
    require(fold(mul, 1.0, shape) <= 2.0**56, ValueError, "array is too big")
    return shape


@implements(np.broadcast_to)
def _broadcast_to(array: Any, shape: Any) -> Any:
    x, wanted = np.asarray(array), _checked_shape(shape)
    require(x.ndim <= len(wanted), ValueError, "cannot broadcast to fewer dimensions")
    return read_only(spread(wanted, x))


@implements(np.broadcast_shapes)
def _broadcast_shapes(*args: Any) -> Any:
    return joint_shape(each(_checked_shape, (), args), ValueError)


@implements(np.broadcast_arrays)
def _broadcast_arrays(*args: Any) -> Any:
    arrays = each(np.asarray, (), args)
    return each(spread, (joint_shape(each(np.shape, (), arrays), ValueError),), arrays)


@overload(stride_tricks.as_strided, prefer_literal=True)
def _as_strided(x: Any, shape: Any = None, strides: Any = None, *, writeable: Any = True) -> Impl:
    can_store = bool(constant(writeable, "writeable"))
    if absent(strides) and not absent(shape):
        raise TypingError("as_strided needs the strides of a new shape")

    def as_strided(x: Any, shape: Any = None, strides: Any = None, *, writeable: Any = True) -> Any:
        extents = x.shape if shape is None else _checked_shape(shape)
        seen = restrided(x, extents, x.strides if strides is None else as_shape(strides))
        return seen if can_store else read_only(seen)

    return as_strided


@register_jitable
def _with_window(a: Any, axis: int, length: int) -> Any:
    count = a.shape[axis] - length + 1
    require(count > 0, ValueError, "window shape cannot be larger than input array shape")
    return restrided(a, replaced(a.shape, axis, count) + (length,), a.strides + (a.strides[axis],))


@overload(stride_tricks.sliding_window_view, prefer_literal=True)
def _windows(x: Any, window_shape: Any, axis: Any = None, *, writeable: Any = False) -> Impl:
    can_store = bool(constant(writeable, "writeable"))

    def windows(x: Any, window_shape: Any, axis: Any = None, *, writeable: Any = False) -> Any:
        a, lengths = np.asarray(x), _checked_shape(window_shape)
        axes = places(a.shape) if axis is None else checked_axes(axis, a.ndim)
        if len(axes) != len(lengths):
            refuse("`window_shape` must have one length for each axis")
        seen = fold(_with_window, a, axes, lengths)
        return seen if can_store else read_only(seen)

    return windows
