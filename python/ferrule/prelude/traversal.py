"""Going through the points or the items of an array of any rank and layout."""

import operator
from operator import or_
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import (
    context_of,
    each,
    elementwise,
    fold,
    indices,
    over_points,
    places,
    require,
    view,
)
from ferrule._language.threads import pndindex
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, register_jitable
from ferrule.prelude.arranging import flipped
from ferrule.prelude.common import (
    IN_MEMORY,
    Impl,
    as_shape,
    constant,
    dtype_of,
    implements,
    is_array,
    is_flat,
    nested_dtype,
    nested_rank,
)
from ferrule.prelude.lists import slice_positions
from ferrule.prelude.selection import checked_position
from ferrule.prelude.strided import by_stride, offset_of, unravelled


@register_jitable
def _point(point: Any, position: int, nothing: None) -> Any:
    return point


@register_jitable
def _item(point: Any, position: int, a: Any) -> Any:
    return a[point]


def _point_and_item(point: Any, position: int, a: Any) -> Any: ...
def _cell(point: Any, position: int, a: Any) -> Any: ...


# Where these go by position, a loop that ignores the point has no rows, and can be vectorised.
@overload(_point_and_item)
def _point_and_item_by_layout(point: Any, position: Any, a: Any) -> Impl:
    if a.layout == "C":
        return lambda point, position, a: (point, a.ravel()[position])
    return lambda point, position, a: (point, a[point])


@overload(_cell)
def _cell_by_layout(point: Any, position: Any, a: Any) -> Impl:
    if a.layout == "C":
        return lambda point, position, a: _cell_at(a, position)
    return lambda point, position, a: view(a, offset_of(point, a.strides), (), None, a.dtype, "C")


@register_jitable
def _cells(point: Any, position: int, arrays: Any) -> Any:
    return each(_cell, (point, position), arrays)


def _define_points(function: Any, name: str) -> None:
    @implements(function)
    def points(*shape: Any) -> Any:
        extents = as_shape(shape[0] if len(shape) == 1 else shape)
        require(fold(or_, 0, extents) >= 0, ValueError, "negative dimensions are not allowed")
        return over_points(name, _point, extents, None)


_define_points(np.ndindex, "ndindex")
_define_points(pndindex, "pndindex")


@implements(np.ndenumerate)
def _ndenumerate(arr: Any) -> Any:
    a = np.asarray(arr)
    return over_points("ndenumerate", _point_and_item, a.shape, a)


@register_jitable
def _forwards(a: Any, axis: int) -> Any:
    return flipped(a, axis, a.strides[axis] < 0)


@overload(np.nditer, prefer_literal=True)
def _nditer(op: Any, *, order: Any = "K") -> Impl:
    letter = constant(order, "order")
    arrays = op.types if isinstance(op, types.BaseTuple) else (op,)
    if letter not in ("C", "F", "K") or not all(map(is_array, arrays)):
        raise TypingError("np.nditer takes an array or a tuple of them, in order 'C', 'F' or 'K'")
    layouts = {a.layout for a in arrays if a.ndim > 1 or a.layout == "A"}
    if letter == "K" and len(arrays) > 1 and "A" in layouts:
        raise TypingError("np.nditer over several strided arrays needs order='C' or order='F'")
    is_reversed = letter == "F" or (letter == "K" and layouts == {"F"})
    is_sorted = letter == "K" and layouts == {"A"}

    def one(op: Any, *, order: Any = "K") -> Any:
        a = by_stride(fold(_forwards, op, places(op.shape))) if is_sorted else op
        seen = a.T if is_reversed else a
        return over_points("nditer", _cell, seen.shape, seen)

    def several(op: Any, *, order: Any = "K") -> Any:
        alike = np.broadcast_arrays(*op)
        seen = each(np.transpose, (), alike) if is_reversed else alike
        return over_points("nditer", _cells, seen[0].shape, seen)

    return one if is_array(op) else several


@overload_attribute(types.Array, "flat")
def _flat(a: Any) -> Impl:
    if a.layout == "C" and a.ndim != 1:
        return lambda a: a.ravel().flat
    return lambda a: over_points("flat", _item, a.shape, a)


@overload(len)
def _flat_length(flat: Any) -> Impl:
    return (lambda flat: context_of(flat).size) if is_flat(flat) else None


def _cell_at(a: Any, position: Any) -> Any:
    """See one item, counted in C order, as a 0-d array. Like a[i], it is not checked."""


@overload(_cell_at)
def _cell_at_by_layout(a: Any, position: Any) -> Impl:
    if a.layout == "C":
        return lambda a, position: a.ravel()[position, ...]
    return lambda a, position: _cell(
        unravelled(position + (a.size if position < 0 else 0), a.shape), position, a
    )


@register_jitable
def _flat_item(arrays: Any, position: Any) -> Any:
    return _cell_at(arrays[0], checked_position(position, arrays[0].size, 0))[()]


def _positions(size: int, key: Any) -> Any:
    """Give the positions that a slice, a mask or an array of positions stands for."""


@overload(_positions)
def _positions_by_type(size: Any, key: Any) -> Impl:
    def of_slice(size: int, key: slice) -> Any:
        span = slice_positions(size, key)
        return np.arange(span.start, span.stop, span.step)

    if isinstance(key, types.SliceType):
        return of_slice
    if nested_dtype(key) == np.bool_:
        return lambda size, key: indices(size)[key]
    return lambda size, key: np.asarray(key)


def _is_position(key: Any) -> bool:
    return nested_dtype(key) is not None and nested_rank(key) == 0


@overload(operator.getitem)
def _flat_load(flat: Any, key: Any) -> Impl:
    if not is_flat(flat):
        return None
    if _is_position(key):
        return lambda flat, key: _cell_at(context_of(flat), key)[()]
    return lambda flat, key: elementwise(
        _flat_item, (context_of(flat),), _positions(len(flat), key)
    )


@overload(operator.setitem)
def _flat_store(flat: Any, key: Any, value: Any) -> Impl:
    def one(flat: Any, key: Any, value: Any) -> None:
        _cell_at(context_of(flat), key)[()] = value

    def many(flat: Any, key: Any, value: Any) -> None:
        np.put(context_of(flat), _positions(len(flat), key), value)

    return (one if _is_position(key) else many) if is_flat(flat) else None


@overload(setattr, prefer_literal=True)
def _store_attribute(a: Any, name: Any, value: Any) -> Impl:
    def flat(a: Any, name: str, value: Any) -> None:
        a.flat[:] = value

    def real(a: Any, name: str, value: Any) -> None:
        a.real[...] = value

    def imag(a: Any, name: str, value: Any) -> None:
        a.imag[...] = value

    if not is_array(a) or dtype_of(a).kind in IN_MEMORY:
        return None
    setters = {"flat": flat, "real": real} | ({"imag": imag} if dtype_of(a).kind == "c" else {})
    return setters.get(constant(name, "name"))
