"""Coordinates of grids, and the objects of NumPy's that are indexed to make arrays."""

import operator
from types import EllipsisType
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import (
    allocate,
    cast,
    each,
    elementwise,
    indices,
    math,
    places,
    require,
    view,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    Function,
    Impl,
    as_shape,
    chosen_dtype,
    constant,
    implements,
    nested_dtype,
    nested_rank,
    weak_result,
)
from ferrule.prelude.strided import move, replaced, spread


@register_jitable
def _laid_along(shape: Any, line: Any, axis: int) -> Any:
    """See a contiguous line as one axis among several."""
    return view(line, 0, replaced((1,) * len(shape), axis, len(line)), None, line.dtype, "C")


@register_jitable
def _open_grid(lines: Any) -> Any:
    return each(_laid_along, (places(lines),), lines, places(lines))


@register_jitable
def _full(shape: Any, line: Any) -> Any:
    return spread(shape, line).copy()


@register_jitable
def _store_plane(out: Any, axis: int, line: Any) -> None:
    move(out[axis], spread(out.shape[1:], line))


@register_jitable
def _stacked_grid(lines: Any, dtype: Any) -> Any:
    out = allocate((len(lines),) + each(len, (), lines), dtype, "C", False)
    each(_store_plane, (out,), places(lines), _open_grid(lines))
    return out


@register_jitable
def _counting(dtype: Any, count: int) -> Any:
    require(count >= 0, ValueError, "negative dimensions are not allowed")
    return np.asarray(indices(count), dtype)


@overload(np.indices, prefer_literal=True)
def _indices(dimensions: Any, dtype: Any = None, sparse: Any = False) -> Impl:
    item, is_sparse = chosen_dtype(dtype, INT64), bool(constant(sparse, "sparse"))

    def grid(dimensions: Any, dtype: Any = None, sparse: Any = False) -> Any:
        lines = each(_counting, (item,), as_shape(dimensions))
        return _open_grid(lines) if is_sparse else _stacked_grid(lines, item)

    return grid


@overload(np.fromfunction, prefer_literal=True)
def _fromfunction(function: Any, shape: Any, *, dtype: Any = None) -> Impl:
    item = chosen_dtype(dtype, FLOAT64)

    def fromfunction(function: Any, shape: Any, *, dtype: Any = None) -> Any:
        planes = each(_full, (as_shape(shape),), np.indices(shape, item, True))
        # The front end passes `...` for an inner function, which it then applies itself.
        return planes if isinstance(function, EllipsisType) else function(*planes)

    return fromfunction


@overload(np.meshgrid, prefer_literal=True)
def _meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Impl:
    copies, is_sparse = bool(constant(copy, "copy")), bool(constant(sparse, "sparse"))
    if constant(indexing, "indexing") not in ("xy", "ij"):
        raise TypingError("valid values for `indexing` are 'xy' and 'ij'")
    axes = tuple(range(len(xi)))
    if constant(indexing, "indexing") == "xy" and len(xi) > 1:
        axes = (1, 0, *axes[2:])

    def meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Any:
        lines = each(np.ravel, (), xi)
        laid = each(_laid_along, (axes,), lines, axes)
        if is_sparse:
            return each(np.copy, (), laid) if copies else laid
        shape = each(len, (), each(operator.getitem, (lines,), axes))
        return each(_full, (shape,), laid) if copies else each(spread, (shape,), laid)

    return meshgrid


def _selector(sequence: Any) -> Any:
    """Give the positions that a sequence of np.ix_ stands for."""


@overload(_selector)
def _selector_by_type(sequence: Any) -> Impl:
    if nested_rank(sequence) != 1:
        raise TypingError("a cross index must be 1-d")
    convert = np.flatnonzero if nested_dtype(sequence) == np.bool_ else np.ravel
    return lambda sequence: convert(sequence)


implements(np.ix_)(lambda *args: _open_grid(each(_selector, (), args)))


# A slice whose bounds are not all integers arrives as the tuple (..., start, stop, step).


def _is_wide_slice(item: Any) -> bool:
    return isinstance(item, types.BaseTuple) and item.types[:1] == (types.ellipsis,)


def _is_range(item: Any) -> bool:
    return isinstance(item, types.SliceType) or _is_wide_slice(item)


@register_jitable
def _bounds(item: Any) -> Any:
    start, stop, step = (item.start, item.stop, item.step) if isinstance(item, slice) else item[1:]
    if stop is None:
        raise TypeError("a range of a grid needs a stop")
    return 0 if start is None else start + 0, stop + 0, 1 if step is None else step


@register_jitable
def _term(i: int, step: Any, start: Any) -> Any:
    return i * step + start


@register_jitable
def _grid_line(dtype: Any, item: Any) -> Any:
    start, stop, step = _bounds(item)
    if isinstance(step, complex):
        count = int(abs(step))
        return elementwise(_term, indices(count), (stop - start) / max(count - 1, 1), start)
    require(step != 0, ZeroDivisionError, "division by zero")
    count = cast(math("ceil", (stop - start) / float(step)), INT64)
    return elementwise(_term, _counting(INT64, count), cast(step, dtype), start)


@register_jitable
def _lone_line(item: Any) -> Any:
    start, stop, step = _bounds(item)
    return _grid_line(FLOAT64, item) if isinstance(step, complex) else np.arange(start, stop, step)


def _grid_maker(items: tuple[Any, ...], is_tuple: bool, is_open: bool) -> Function:
    if not all(map(_is_range, items)):
        raise TypingError("a grid is indexed with slices")
    dtype = FLOAT64 if any(map(_is_wide_slice, items)) else INT64

    def grid(maker: Any, index: Any) -> Any:
        lines = each(_grid_line, (dtype,), index)
        return _open_grid(lines) if is_open else _stacked_grid(lines, dtype)

    return grid if is_tuple else lambda maker, index: _lone_line(index)


def _piece(item: Any) -> Any:
    """Give what an item of np.r_ or np.c_ stands for."""


@overload(_piece)
def _piece_by_type(item: Any) -> Impl:
    def counted(item: Any) -> Any:
        start, stop, step = _bounds(item)
        if isinstance(step, complex):
            return np.linspace(start, stop, int(abs(step)))
        return np.arange(start, stop, step)

    return counted if _is_range(item) else lambda item: np.atleast_1d(item)


def _piece_type(item: Any) -> Any:
    if not _is_range(item):
        return item
    return types.Array(types.float64 if _is_wide_slice(item) else types.int64, 1, "C")


@register_jitable
def _typed_piece(dtype: Any, item: Any) -> Any:
    return np.asarray(_piece(item), dtype)


def _joiner(items: tuple[Any, ...], is_tuple: bool, join: Function) -> Function:
    dtype = weak_result(*map(_piece_type, items))
    return lambda maker, index: join(each(_typed_piece, (dtype,), index if is_tuple else (index,)))


_MAKERS: dict[Any, tuple[Function, Any]] = {
    types.typeof(np.mgrid): (_grid_maker, False),
    types.typeof(np.ogrid): (_grid_maker, True),
    types.typeof(np.r_): (_joiner, np.concatenate),
    types.typeof(np.c_): (_joiner, np.column_stack),
}


@overload(operator.getitem)
def _make(maker: Any, index: Any) -> Impl:
    if maker not in _MAKERS:
        return None
    is_tuple = isinstance(index, types.BaseTuple) and not _is_wide_slice(index)
    build, option = _MAKERS[maker]
    return build(index.types if is_tuple else (index,), is_tuple, option)
