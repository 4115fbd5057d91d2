"""Arrays put together from a tuple, a list or an array of parts, and cut up again."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, each, fold, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import delivered
from ferrule.prelude.common import (
    BOOL,
    INT64,
    Function,
    Impl,
    absent,
    chosen_dtype,
    implements,
    is_array,
    item_types,
    nested_dtype,
    nested_rank,
    refuse,
)
from ferrule.prelude.lists import reserve
from ferrule.prelude.selection import checked_position
from ferrule.prelude.strided import along, checked_axis, move, replaced, spread, stretch

_MISMATCH = (
    "all the input array dimensions except for the concatenation axis must match exactly, "
    "but the shapes are {} and {}"
)


@register_jitable
def _measure(length: int, part: Any, context: Any) -> int:
    shaped, how, axis, model = context
    shape = shaped(part, how).shape
    if len(shape) != len(model):
        refuse("all the input arrays must have same number of dimensions")
    fits = replaced(shape, axis, 0) == replaced(model, axis, 0)
    require(fits, ValueError, _MISMATCH, model, shape)
    return length + shape[axis]


@register_jitable
def _place(start: int, part: Any, context: Any) -> int:
    shaped, how, axis, out = context
    source = shaped(part, how)
    move(stretch(out, axis, start, source.shape[axis]), source)
    return start + source.shape[axis]


@register_jitable
def _through(step: Any, parts: Any, context: Any) -> int:
    if isinstance(parts, tuple):
        return fold(step, 0, parts, (context,) * len(parts))
    length = 0
    for part in parts:
        length = step(length, part, context)
    return length


@register_jitable
def _joined(parts: Any, shaped: Any, how: Any, axis: Any, dtype: Any) -> Any:
    """Concatenate `shaped(part, how)` for each part."""
    require(len(parts) > 0, ValueError, "need at least one array to concatenate")
    arrays = each(np.asarray, (), parts) if isinstance(parts, tuple) else parts
    model = shaped(arrays[0], how).shape
    at = checked_axis(axis, len(model))
    length = _through(_measure, arrays, (shaped, how, at, model))
    out = allocate(replaced(model, at, length), dtype, "C", False)
    _through(_place, arrays, (shaped, how, at, out))
    return out


@register_jitable
def _by(part: Any, function: Any) -> Any:
    return function(part)


@register_jitable
def _as_columns(part: Any) -> Any:
    return np.atleast_2d(part).T if np.ndim(part) < 2 else np.asarray(part)


def _result_dtype(parts: Any, dtype: Any, out: Any = None) -> np.dtype:
    own = nested_dtype(parts)
    if own is None or not item_types(parts):
        raise TypingError(f"expected a sequence of at least one array, not {parts}")
    chosen = chosen_dtype(dtype, own) if absent(out) else nested_dtype(out)
    if chosen is None or not np.can_cast(own, chosen, "same_kind"):
        raise TypingError(f"cannot cast the parts from {own} to {chosen}")
    return chosen


def _first_rank(parts: Any) -> int:
    return nested_rank((item_types(parts) or ())[0])


@overload(np.concatenate, prefer_literal=True)
def _concatenate(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Impl:
    item = _result_dtype(arrays, dtype, out)
    if not absent(axis) and _first_rank(arrays) == 0:
        raise TypingError("zero-dimensional arrays cannot be concatenated")

    def concatenate(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Any:
        if axis is None:
            return delivered(_joined(arrays, _by, np.ravel, 0, item), out)
        return delivered(_joined(arrays, _by, np.asarray, axis, item), out)

    return concatenate


@overload(np.stack, prefer_literal=True)
def _stack(arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None) -> Impl:
    item = _result_dtype(arrays, dtype, out)
    return lambda arrays, axis=0, out=None, *, dtype=None: delivered(
        _joined(arrays, np.expand_dims, axis, axis, item), out
    )


def _define_stacking(function: Function, widen: Function, axis: int | None) -> None:
    @overload(function, prefer_literal=True)
    def typer(tup: Any, *, dtype: Any = None) -> Impl:
        item = _result_dtype(tup, dtype)
        at = int(_first_rank(tup) > 1) if axis is None else axis
        return lambda tup, *, dtype=None: _joined(tup, _by, widen, at, item)


_define_stacking(np.hstack, np.atleast_1d, None)
_define_stacking(np.vstack, np.atleast_2d, 0)
_define_stacking(np.dstack, np.atleast_3d, 2)
_define_stacking(np.column_stack, _as_columns, 1)


def _depth(blocks: Any) -> int:
    is_nested = isinstance(blocks, types.BaseTuple | types.List | types.ListType)
    depths = set(map(_depth, item_types(blocks) or ())) if is_nested else {-1}
    if len(depths) != 1:
        raise TypingError("the lists of np.block must be equally deep, and not empty")
    return 1 + depths.pop()


def _highest_rank(blocks: Any) -> int:
    if _depth(blocks) == 0:
        return nested_rank(blocks)
    return max(map(_highest_rank, item_types(blocks) or ()))


@register_jitable(prefer_literal=True)
def _assembled(rank: int, depth: int, blocks: Any) -> Any:
    if depth == 0:
        return np.array(blocks, copy=None, ndmin=rank)
    if isinstance(blocks, tuple):
        return np.concatenate(each(_assembled, (rank, depth - 1), blocks), -depth)
    return np.concatenate([_assembled(rank, depth - 1, block) for block in blocks], -depth)


@overload(np.block)
def _block(arrays: Any) -> Impl:
    depth = _depth(arrays)
    rank = max(depth, _highest_rank(arrays))
    return lambda arrays: _assembled(rank, depth, arrays) if depth else np.array(arrays)


@implements(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


@register_jitable
def _around(a: Any, axis: int, start: int, stop: int, middle: Any) -> Any:
    """Put the tuple of arrays `middle` in place of a[start:stop]."""
    after = stretch(a, axis, stop, a.shape[axis] - stop)
    return np.concatenate((stretch(a, axis, 0, start),) + middle + (after,), axis)


@implements(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, at = along(arr, axis)
    if isinstance(obj, (int, np.integer)):
        position = checked_position(obj, a.shape[at], at)
        return _around(a, at, position, position + 1, ())
    is_kept = np.ones(a.shape[at], BOOL)
    is_kept[obj if isinstance(obj, slice) else np.asarray(obj)] = False
    return np.compress(is_kept, a, at)


@register_jitable
def _gap(position: Any, extent: int) -> int:
    is_inside = (-extent <= position) & (position <= extent)
    require(is_inside, IndexError, "index {} is out of bounds for size {}", position, extent)
    return cast(position, INT64) + select(position < 0, extent, 0)


@overload(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Impl:
    kind = getattr(nested_dtype(obj), "kind", "")
    if kind not in ("i", "u") or nested_rank(obj) > 1:
        raise TypingError(f"np.insert takes an integer or a 1-d sequence of them, not {obj}")

    def at_one(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
        a, at = along(arr, axis)
        new = np.moveaxis(np.array(values, a.dtype, copy=None, ndmin=a.ndim), 0, at)
        gap = _gap(obj, a.shape[at])
        return _around(a, at, gap, gap, (spread(replaced(a.shape, at, new.shape[at]), new),))

    def at_many(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
        a, at = along(arr, axis)
        new = np.array(values, a.dtype, copy=None, ndmin=a.ndim)
        count = new.shape[at] if len(obj) == 1 else len(obj)
        gaps = spread((count,), np.array([_gap(position, a.shape[at]) for position in obj]))
        new = spread(replaced(a.shape, at, count), new)
        out = allocate(replaced(a.shape, at, a.shape[at] + count), a.dtype, "C", False)
        done = 0
        for n, i in enumerate(np.argsort(gaps, kind="stable")):
            gap = gaps[i]
            move(stretch(out, at, done + n, gap - done), stretch(a, at, done, gap - done))
            move(stretch(out, at, gap + n, 1), stretch(new, at, i, 1))
            done = gap
        rest = a.shape[at] - done
        move(stretch(out, at, done + count, rest), stretch(a, at, done, rest))
        return out

    return at_many if nested_rank(obj) else at_one


@register_jitable
def _section(a: Any, axis: int, start: Any, stop: Any) -> Any:
    if a.ndim == 1:
        return a[start:stop]
    return np.swapaxes(np.swapaxes(a, 0, axis)[start:stop], 0, axis)


@implements(np.array_split)
def _array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    a, at = along(ary, axis + 0)
    sections, start = [_section(a, at, 0, 0)][:0], 0
    if np.ndim(indices_or_sections) == 0:
        count = int(indices_or_sections)
        require(count > 0, ValueError, "number sections must be larger than 0.")
        reserve(sections, count)
        length, extra = divmod(a.shape[at], count)
        for i in range(1, count):
            stop = i * length + min(i, extra)
            sections.append(_section(a, at, start, stop))
            start = stop
    else:
        for stop in indices_or_sections:
            sections.append(_section(a, at, start, stop))
            start = int(stop)
    sections.append(_section(a, at, start, None))
    return sections


@implements(np.split)
def _split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    sections = np.array_split(ary, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0:
        is_even = np.shape(ary)[axis] % len(sections) == 0
        require(is_even, ValueError, "array split does not result in an equal division")
    return sections


def _define_split(function: Function, least_rank: int, axis: int) -> None:
    @overload(function)
    def typer(ary: Any, indices_or_sections: Any) -> Impl:
        if not is_array(ary) or ary.ndim < least_rank:
            raise TypingError(f"expected an array of {least_rank} or more dimensions, not {ary}")
        at = min(axis, ary.ndim - 1)
        return lambda ary, indices_or_sections: np.split(ary, indices_or_sections, at)


_define_split(np.vsplit, 2, 0)
_define_split(np.hsplit, 1, 1)
_define_split(np.dsplit, 3, 2)
