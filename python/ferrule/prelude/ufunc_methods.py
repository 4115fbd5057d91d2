"""The methods of ufuncs: reduce, accumulate, reduceat, outer and at."""

from functools import cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import (
    allocate,
    call_shared,
    cast,
    each,
    elementwise,
    fold,
    indices,
    places,
    require,
    view,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import count_along, delivered, item_dtype, keeps, working_dtype
from ferrule.prelude.common import (
    BOOL,
    FLOAT32,
    INT64,
    NUMERIC,
    Function,
    Impl,
    absent,
    as_shape,
    dtype_of,
    is_array,
    is_scalar,
    nested_dtype,
    nested_rank,
    rank_of,
    widened,
)
from ferrule.prelude.reductions import identity_of, no_identity, reducer
from ferrule.prelude.scans import check_one_axis, row_of, scanner
from ferrule.prelude.selection import checked_position
from ferrule.prelude.strided import (
    checked_axis,
    detached,
    distinct_axes,
    offset_of,
    removed,
    replaced,
    spread,
    stretch,
    walk,
)
from ferrule.prelude.tallies import sharer

_BAD_START = "index {} out-of-bounds in reduceat [0, {})"
_REGROUPED = (np.add, np.maximum, np.minimum, np.bitwise_and, np.bitwise_or, np.bitwise_xor)


def _loop_dtype(ufunc: np.ufunc, a: Any, dtype: Any, out: Any) -> np.dtype:
    own = item_dtype(a)
    if ufunc in (np.logical_and, np.logical_or, np.logical_xor):
        return BOOL
    chosen = working_dtype(dtype, out, widened(own) if ufunc in (np.add, np.multiply) else own)
    try:
        result = ufunc.resolve_dtypes((None, chosen, None), reduction=True)[0]
    except TypeError:
        raise TypingError(f"np.{ufunc.__name__} cannot combine items of {chosen}") from None
    return FLOAT32 if result == np.float16 else result


@cache
def _folder(ufunc: np.ufunc, dtype: np.dtype, keepdims: bool) -> Function:
    """Give a function like `reducer`'s that combines strictly in order."""
    message = no_identity(ufunc)

    def in_turn(a: Any, axis: Any, out: Any, initial: Any, where: Any) -> Any:
        items = np.asarray(a, dtype)
        along = 0 if axis is None else checked_axis(axis, items.ndim)
        total = allocate(removed(items.shape, along), dtype, "C", False)
        if initial is None:
            require(items.shape[along] > 0, ValueError, message)
        total[...] = row_of(items, along, 0) if initial is None else cast(initial, dtype)
        for i in range(1 if initial is None else 0, items.shape[along]):
            total[...] = ufunc(total, row_of(items, along, i))
        if keepdims:
            return delivered(view(total, 0, replaced(items.shape, along, 1), None, dtype, "C"), out)
        return delivered(total if total.ndim > 0 else total[()], out)

    return register_jitable(in_turn)


@register_jitable
def _mark(marks: Any, axis: int) -> Any:
    return replaced(marks, axis, 1)


@register_jitable
def _one_if(mark: int, extent: int) -> int:
    return 1 if mark else extent


@register_jitable
def _after_removing(removed_axis: int, axis: int) -> int:
    return axis - (axis > removed_axis)


@register_jitable
def _without(shape: Any, axes: Any) -> Any:
    if len(axes) == 0:
        return shape
    return _without(removed(shape, axes[0]), each(_after_removing, (axes[0],), axes[1:]))


@cache
def _walker(ufunc: np.ufunc, dtype: np.dtype, keepdims: bool) -> Function:
    """Like `_folder`, for a user's ufunc that has an identity or may reduce several axes."""
    identity, message = ufunc.identity, no_identity(ufunc)

    @register_jitable
    def visit(point: Any, total: Any, items: Any, chosen: Any, marks: Any, start: Any) -> None:
        if start is None and offset_of(point, marks) == 0:
            total[point] = cast(items[point], dtype)
        elif chosen is None or chosen[point]:
            total[point] = ufunc(total[point], cast(items[point], dtype))

    def reduction(a: Any, axis: Any, out: Any, initial: Any, where: Any) -> Any:
        items, start = np.asarray(a), identity if initial is None else initial
        axes = as_shape(places(items.shape)) if axis is None else distinct_axes(axis, items.ndim)
        marks = fold(_mark, as_shape((0,) * items.ndim), axes)
        kept = allocate(each(_one_if, (), marks, items.shape), dtype, "C", False)
        if start is None:
            require(count_along(items, axes) > 0, ValueError, message)
        else:
            kept[...] = cast(start, dtype)
        chosen = None if where is None else spread(items.shape, np.asarray(where))
        walk(visit, (spread(items.shape, kept), items, chosen, marks, start), items.shape)
        total = kept if keepdims else view(kept, 0, _without(items.shape, axes), None, dtype, "C")
        return delivered(total if total.ndim > 0 else total[()], out)

    return register_jitable(reduction)


def _reduce(ufunc: np.ufunc) -> Function:
    def typer(
        array: Any,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = None,
    ) -> Impl:
        chosen = _loop_dtype(ufunc, array, dtype, out)
        walks = getattr(ufunc, "reorderable", False)
        is_ordered = identity_of(ufunc, chosen) is None and not walks
        if is_ordered and (
            isinstance(axis, types.BaseTuple) or absent(axis) and rank_of(array) > 1
        ):
            raise TypingError(f"np.{ufunc.__name__} is not reorderable, so it reduces one axis")
        if not absent(where) and (is_ordered or ufunc.identity is None and absent(initial)):
            raise TypingError(f"np.{ufunc.__name__}.reduce cannot take 'where' here")
        make = _walker if walks else _folder if is_ordered else reducer
        total = make(ufunc, chosen, keeps(keepdims))
        return (
            lambda array, axis=0, dtype=None, out=None, keepdims=False, initial=None, where=None: (
                total(array, axis, out, initial, where)
            )
        )

    return typer


def _accumulate(ufunc: np.ufunc) -> Function:
    def typer(array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Impl:
        if isinstance(axis, types.Type):
            check_one_axis(axis)
        if absent(axis):
            raise TypingError("accumulate needs an axis")
        chosen = _loop_dtype(ufunc, array, dtype, out)
        accumulate = scanner(ufunc, chosen)
        return lambda array, axis=0, dtype=None, out=None: delivered(
            accumulate(array, checked_axis(axis, np.ndim(array))), out
        )

    return typer


def _reduceat(ufunc: np.ufunc) -> Function:
    def typer(array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Impl:
        if nested_rank(indices) != 1 or item_dtype(indices).kind not in "iu":
            raise TypingError(f"the indices must be a 1-d array of integers, not {indices}")
        chosen = _loop_dtype(ufunc, array, dtype, out)
        total = (_folder if identity_of(ufunc, chosen) is None else reducer)(ufunc, chosen, False)

        def reduceat(
            array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None
        ) -> Any:
            a, starts = np.asarray(array), np.asarray(indices, INT64)
            along = checked_axis(axis, a.ndim)
            extent = a.shape[along]
            for start in starts:
                require(0 <= start < extent, IndexError, _BAD_START, start, extent)
            result = allocate(replaced(a.shape, along, len(starts)), chosen, "C", False)
            for i, start in enumerate(starts):
                stop = starts[i + 1] if i + 1 < len(starts) else extent
                part = stretch(a, along, start, max(stop - start, 1))
                row_of(result, along, i)[...] = total(part, along, None, None, None)
            return delivered(result, out)

        return reduceat

    return typer


def _outer(ufunc: np.ufunc) -> Function:
    def outer(a: Any, b: Any, out: Any = None, *, dtype: Any = None) -> Any:
        x, y = np.asarray(a), np.asarray(b)
        return ufunc(x[(...,) + (None,) * y.ndim], y, out, dtype=dtype)

    return lambda a, b, out=None, *, dtype=None: outer


def _places(a: Any, index: Any) -> Any:
    """Give the distance in bytes from the first item of `a` to each item of a[index]."""


@register_jitable
def _distances(shape: Any, strides: Any) -> Any:
    last = indices(shape[-1]) * strides[-1]
    return last if len(shape) == 1 else _distances(shape[:-1], strides[:-1])[..., None] + last


@register_jitable
def _place(shape: Any, strides: Any, *point: Any) -> int:
    return offset_of(each(checked_position, (), point, shape, places(point)), strides)


@overload(_places)
def _places_by_type(a: Any, index: Any) -> Impl:
    is_tuple = isinstance(index, types.BaseTuple)
    items = index.types if is_tuple else (index,)
    count = len(items)
    are_positions = all(
        is_scalar(i, "iu") or is_array(i) and dtype_of(i).kind in "iu" for i in items
    )
    if not are_positions or not 0 < count <= a.ndim:
        return lambda a, index: np.asarray(_distances(a.shape, a.strides)[index])

    def listed(a: Any, index: Any) -> Any:
        point = index if is_tuple else (index,)
        starts = np.asarray(elementwise(_place, a.shape[:count], a.strides[:count], *point))
        if count == a.ndim:
            return starts
        within = _distances(a.shape[count:], a.strides[count:])
        return np.add(starts[(...,) + (None,) * within.ndim], within)

    return listed


@register_jitable
def add_each(apply: Any, a: Any, offsets: Any, values: Any) -> None:
    """Do `np.add.at`, of which devices have a form of their own."""
    walk(apply, (a, offsets, values), offsets.shape)


@cache
def _applier(ufunc: np.ufunc, share: Function | None) -> Function:
    is_sum = ufunc is np.add

    @register_jitable
    def apply(point: Any, a: Any, offsets: Any, values: Any) -> None:
        item = view(a, offsets[point], (), None, a.dtype, "C")
        if values is None:
            item[()] = cast(ufunc(item[()]), a.dtype)
        else:
            item[()] = cast(ufunc(item[()], values[point]), a.dtype)

    @register_jitable
    def apply_all(a: Any, offsets: Any, values: Any) -> None:
        if is_sum:
            add_each(apply, a, offsets, values)
        else:
            walk(apply, (a, offsets, values), offsets.shape)

    def at(a: Any, indices: Any, b: Any = None) -> None:
        offsets = _places(a, indices)
        values = None if b is None else spread(offsets.shape, detached(a, np.asarray(b)))
        call_shared(share if offsets.ndim > 0 else None, apply_all, a, offsets, values)

    return at


def _sharer_for(ufunc: np.ufunc, a: Any, b: Any) -> Function | None:
    """Threads regroup the items, so no step may be cut short to fit `a`, but by wrapping around."""
    dtype, given = dtype_of(a), None if absent(b) else nested_dtype(b)
    if ufunc not in _REGROUPED or given is None or not {dtype.kind, given.kind} <= set(NUMERIC):
        return None
    joint = np.result_type(dtype, given)
    wraps = ufunc is np.add and dtype.kind in "iu" and joint.kind in "iu"
    return sharer(ufunc, identity_of(ufunc, dtype), dtype) if joint == dtype or wraps else None


def _at(ufunc: np.ufunc) -> Function:
    def typer(a: Any, indices: Any, b: Any = None) -> Impl:
        if not is_array(a) or a.ndim == 0 or absent(b) != (ufunc.nin == 1):
            raise TypingError(f"np.{ufunc.__name__}.at takes an array, an index and its operands")
        return _applier(ufunc, _sharer_for(ufunc, a, b))

    return typer


@cache
def stand_in(ufunc: np.ufunc, name: str) -> Function:
    """Give a function that compiled code calls in place of the bound method."""

    def method() -> None: ...

    def refusal(*arguments: Any) -> Impl:
        raise TypingError(f"{name} needs a ufunc with two inputs and one output")

    maker = {
        "reduce": _reduce,
        "accumulate": _accumulate,
        "reduceat": _reduceat,
        "outer": _outer,
        "at": _at,
    }[name]
    fits = ufunc.nout == 1 and ufunc.signature is None and (ufunc.nin == 2 or name == "at")
    overload(method, prefer_literal=True)(maker(ufunc) if fits else refusal)
    return method
