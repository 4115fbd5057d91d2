"""Other ways to see an array's memory."""

from collections import namedtuple
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import (
    allocate,
    call_c,
    call_python,
    each,
    fold,
    places,
    require,
    reshape_argument,
    select,
    view,
    with_shape,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, overload_method, register_jitable
from ferrule.prelude.common import (
    INT64,
    Impl,
    as_shape,
    chosen_dtype,
    chosen_layout,
    constant,
    dtype_of,
    function_and_method,
    implements,
    is_array,
    is_scalar,
    nested_dtype,
    rank_of,
    real_part,
)
from ferrule.prelude.strided import by_stride, copied, overlap, restrided

_NO_STRIDE = -(2**63)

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
def _count_unknown(count: int, extent: int) -> int:
    return count + (extent < 0)


@register_jitable
def _completed(missing: int, extent: int) -> int:
    return select(extent < 0, missing, extent)


@register_jitable
def _new_shape(a: Any, extents: Any) -> Any:
    shape = as_shape(extents)
    unknowns, known = fold(_count_unknown, 0, shape), _product(shape)
    require(unknowns < 2, ValueError, "can only specify one unknown dimension")
    missing = select(unknowns == 0, 1, a.size // known)
    fits = (known * missing == a.size) & ((known > 0) | (unknowns == 0))
    require(fits, ValueError, "cannot reshape array of size {} into shape {}", a.size, shape)
    return each(_completed, (missing,), shape)


@register_jitable
def _new_stride(a: Any, shape: Any, axis: int) -> int:
    layout = a.shape + a.strides
    return call_c("fr_rt_reshaped_stride", INT64, layout, a.ndim, shape, len(shape), axis)


@register_jitable
def _can_view(a: Any, shape: Any) -> bool:
    return a.size > 0 and (len(shape) == 0 or _new_stride(a, shape, 0) != _NO_STRIDE)


@register_jitable
def _strided_reshape(a: Any, shape: Any) -> Any:
    if not _is_c_contiguous(a) and _can_view(a, shape):
        return restrided(a, shape, each(_new_stride, (a, shape), places(shape)))
    return view(a if _is_c_contiguous(a) else copied(a), 0, shape, None, a.dtype, "C")


@overload(np.reshape, prefer_literal=True)
def _reshape(a: Any, shape: Any, order: Any = "C") -> Impl:
    if constant(order, "order") == "A":
        order = _known_order(a)
    if chosen_layout(order) == "F":
        return lambda a, shape, order="C": np.reshape(np.asarray(a).T, as_shape(shape)[::-1]).T
    if not is_array(a):
        return lambda a, shape, order="C": np.reshape(np.asarray(a), shape)
    if a.layout == "C":
        return lambda a, shape, order="C": view(a, 0, _new_shape(a, shape), None, a.dtype, "C")
    return lambda a, shape, order="C": _strided_reshape(a, _new_shape(a, shape))


def _known_order(a: Any) -> str:
    if is_array(a) and a.layout == "A" and a.ndim > 1:
        raise TypingError("order 'A' needs an array that is known to be contiguous")
    return "F" if is_array(a) and a.layout == "F" else "C"


@implements(with_shape)
def _with_shape(shape: Any, array: Any) -> Any:
    is_view = _is_c_contiguous(array) or _can_view(array, _new_shape(array, shape))
    require(is_view, AttributeError, "Incompatible shape for in-place modification")
    return np.reshape(array, shape)


def _holds(value: Any, array: Any) -> bool:
    return (
        value is array or isinstance(value, tuple | list) and any(_holds(v, array) for v in value)
    )


def _assign_shape(array: Any, shape: Any, others: Any) -> None:
    if _holds(others, array):
        raise ValueError("cannot assign the shape of an array that is passed in two arguments")
    array.shape = shape


@implements(reshape_argument)
def _reshape_argument(array: Any, shape: Any, others: Any) -> None:
    call_python(_assign_shape, types.none, array, shape, others)


@overload_method(types.Array, "reshape", prefer_literal=True)
def _reshape_method(a: Any, shape: Any, *more: Any, order: Any = "C") -> Impl:
    if is_scalar(shape):
        return lambda a, shape, *more, order="C": np.reshape(a, (shape,) + more, order)
    return None if more else lambda a, shape, *more, order="C": np.reshape(a, shape, order)


@function_and_method(np.ravel, prefer_literal=True)
def _ravel(a: Any, order: Any = "C") -> Impl:
    if nested_dtype(a) is None:
        return None
    letter = constant(order, "order")
    if letter == "K" and is_array(a) and a.layout == "A":
        return lambda a, order="C": np.ravel(by_stride(a))
    layout: Any = _known_order(a) if letter in ("A", "K") else chosen_layout(order)

    def ravel(a: Any, order: Any = "C") -> Any:
        dense = np.asarray(a, None, layout)
        return view(dense, 0, (dense.size,), None, dense.dtype, "C")

    return ravel


@overload_method(types.Array, "flatten", prefer_literal=True)
def _flatten(a: Any, order: Any = "C") -> Impl:
    if constant(order, "order") in ("A", "K"):
        return lambda a, order="C": a.ravel(order).copy()
    return lambda a, order="C": a.copy(order).ravel(order)


def in_order(a: Any) -> Any:
    """Give the items as a 1-d array for reading, which may be strided or a copy."""


@overload(in_order)
def _in_order(a: Any) -> Impl:
    return (lambda a: a) if rank_of(a) == 1 else lambda a: np.ravel(a)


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


implements(np.may_share_memory)(lambda a, b: overlap(np.asarray(a), np.asarray(b)))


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
