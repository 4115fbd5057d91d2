"""Other ways to see an array's memory."""

from collections import namedtuple
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, require, select, view
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, overload_method, register_jitable
from ferrule.prelude.common import (
    Impl,
    absent,
    as_shape,
    chosen_dtype,
    chosen_layout,
    dtype_of,
    function_and_method,
    is_array,
    is_scalar,
    nested_dtype,
    rank_of,
    real_part,
)

Flags = namedtuple("Flags", "c_contiguous f_contiguous contiguous")


@register_jitable
def _is_dense(shape: Any, strides: Any, stride: int) -> bool:
    if len(shape) == 0:
        return True
    is_last_dense = (shape[-1] == 1) | (strides[-1] == stride)
    return is_last_dense & _is_dense(shape[:-1], strides[:-1], stride * shape[-1])


@register_jitable
def _is_c_contiguous(a: Any) -> bool:
    return (a.size == 0) | _is_dense(a.shape, a.strides, a.itemsize)


@overload_attribute(types.Array, "flags")
def _flags(a: Any) -> Impl:
    return lambda a: Flags(_is_c_contiguous(a), _is_c_contiguous(a.T), _is_c_contiguous(a))


@register_jitable
def _product(extents: Any) -> int:
    """Multiply the extents that are known. A product too large to be a size stays too large."""
    if len(extents) == 0:
        return 1
    extent, rest = select(extents[0] < 0, 1, extents[0]), _product(extents[1:])
    return select(float(extent) * rest < 2.0**62, extent * rest, 2**62)


@register_jitable
def _unknowns(extents: Any) -> int:
    return 0 if len(extents) == 0 else (extents[0] < 0) + _unknowns(extents[1:])


@register_jitable
def _completed(extents: Any, missing: int) -> Any:
    if len(extents) == 0:
        return ()
    return (select(extents[0] < 0, missing, extents[0]),) + _completed(extents[1:], missing)


@register_jitable
def _reshaped(a: Any, shape: Any) -> Any:
    """Reshape a C-contiguous array."""
    unknowns, known = _unknowns(shape), _product(shape)
    require(unknowns < 2, ValueError, "can only specify one unknown dimension")
    missing = select(unknowns == 0, 1, a.size // known)
    fits = (known * missing == a.size) & ((known > 0) | (unknowns == 0))
    require(fits, ValueError, "cannot reshape array of size {} into shape {}", a.size, shape)
    return view(a, 0, _completed(shape, missing), None, a.dtype, "C")


@overload(np.reshape, prefer_literal=True)
def _reshape(a: Any, shape: Any, order: Any = "C") -> Impl:
    if chosen_layout(order) == "F":
        return lambda a, shape, order="C": np.reshape(np.asarray(a).T, as_shape(shape)[::-1]).T
    if is_array(a) and a.layout == "C":
        return lambda a, shape, order="C": _reshaped(a, as_shape(shape))
    return lambda a, shape, order="C": _reshaped(np.asarray(a, None, "C"), as_shape(shape))


@overload_method(types.Array, "reshape", prefer_literal=True)
def _reshape_method(a: Any, shape: Any, *more: Any, order: Any = "C") -> Impl:
    if is_scalar(shape):
        return lambda a, shape, *more, order="C": np.reshape(a, (shape,) + more, order)
    return None if more else lambda a, shape, *more, order="C": np.reshape(a, shape, order)


@function_and_method(np.ravel, prefer_literal=True)
def _ravel(a: Any, order: Any = "C") -> Impl:
    if nested_dtype(a) is None:
        return None
    layout = chosen_layout(order)

    def ravel(a: Any, order: Any = "C") -> Any:
        dense = np.asarray(a, None, layout)
        return view(dense, 0, (dense.size,), None, dense.dtype, "C")

    return ravel


@overload_method(types.Array, "flatten", prefer_literal=True)
def _flatten(a: Any, order: Any = "C") -> Impl:
    return lambda a, order="C": a.copy(order).ravel(order)


def in_order(a: Any) -> Any:
    """Give the items as a 1-d array for reading, which may be strided or a copy."""


@overload(in_order)
def _in_order(a: Any) -> Impl:
    return (lambda a: a) if rank_of(a) == 1 else lambda a: np.ravel(a)


@overload_attribute(types.Array, "flat")
def _flat(a: Any) -> Impl:
    if a.ndim > 1 and a.layout != "C":
        raise TypingError("'flat' needs a 1-d or C-contiguous array; ravel() reads any array")
    return _in_order(a)


@register_jitable
def _picked(values: Any, axes: Any) -> Any:
    return () if len(axes) == 0 else (values[axes[0]],) + _picked(values, axes[1:])


@register_jitable
def _permuted(a: Any, axes: Any) -> Any:
    seen = 0
    for axis in axes:
        require(-a.ndim <= axis < a.ndim, ValueError, "axis {} is out of bounds", axis)
        seen |= 1 << (axis % a.ndim)
    require(seen == (1 << a.ndim) - 1, ValueError, "repeated axis in transpose")
    return view(a, 0, _picked(a.shape, axes), _picked(a.strides, axes), a.dtype, "A")


@overload(np.transpose)
def _transpose(a: Any, axes: Any = None) -> Impl:
    if not is_array(a):
        return None
    if absent(axes):
        return lambda a, axes=None: a.T
    if not isinstance(axes, types.BaseTuple) or len(axes) != a.ndim:
        raise TypingError(f"the axes of a {a.ndim}-d array must be a tuple of {a.ndim} integers")
    return (lambda a, axes=None: _permuted(a, as_shape(axes))) if a.ndim else lambda a, axes=None: a


@overload_method(types.Array, "transpose")
def _transpose_method(a: Any, *axes: Any) -> Impl:
    if not axes:
        return lambda a, *axes: a.T
    if len(axes) == 1 and not is_scalar(axes[0]):
        return lambda a, *axes: np.transpose(a, axes[0])
    return lambda a, *axes: np.transpose(a, axes)


@overload_method(types.Array, "view", prefer_literal=True)
def _view(a: Any, dtype: Any = None) -> Impl:
    item, layout = chosen_dtype(dtype, dtype_of(a)), a.layout
    old_size, new_size = dtype_of(a).itemsize, item.itemsize
    if old_size == new_size:
        return lambda a, dtype=None: view(a, 0, a.shape, a.strides, item, layout)
    if a.ndim == 0:
        raise TypingError("a view of a 0-d array must keep its item size")
    resized_layout = "C" if layout == "C" or a.ndim == 1 else "A"

    def resized(a: Any, dtype: Any = None) -> Any:
        is_dense = (a.size == 0) | _is_dense(a.shape[-1:], a.strides[-1:], old_size)
        require(is_dense, ValueError, "to change the item size, the last axis must be contiguous")
        count, rest = divmod(a.shape[-1] * old_size, new_size)
        require(rest == 0, ValueError, "the new item size must divide the last axis's bytes")
        shape, strides = a.shape[:-1] + (count,), a.strides[:-1] + (new_size,)
        return view(a, 0, shape, strides, item, resized_layout)

    return resized


def _complex_part(a: Any, position: int) -> Impl:
    item = real_part(dtype_of(a))
    offset = position * item.itemsize
    return lambda a: view(a, offset, a.shape, a.strides, item, "A")


@overload_attribute(types.Array, "real")
def _real(a: Any) -> Impl:
    return _complex_part(a, 0) if dtype_of(a).kind == "c" else lambda a: a


@overload_attribute(types.Array, "imag")
def _imag(a: Any) -> Impl:
    if dtype_of(a).kind == "c":
        return _complex_part(a, 1)
    return lambda a: allocate(a.shape, a.dtype, "C", True)
