"""Indexing with one integer array or one boolean mask, alone or among integers and slices.

Every form comes down to a view whose leading axes are the selected ones. Positions and values are
copied before anything is stored, since they may share memory with the target.
"""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, elementwise, indices, require, view
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    INT64,
    INTEGRAL,
    Function,
    Impl,
    is_array,
    is_scalar,
    nested_dtype,
    rank_of,
)

_OUT_OF_BOUNDS = "index {} is out of bounds for an axis with size {}"
_MISMATCH = "boolean index did not match indexed array: its shape is {} instead of {}"


@register_jitable
def _checked(position: Any, extent: int) -> int:
    is_inside = (-extent <= position) & (position < extent)
    require(is_inside, IndexError, _OUT_OF_BOUNDS, position, extent)
    return cast(position, INT64)


@register_jitable
def _gather(out: Any, a: Any, positions: Any) -> None:
    for i in range(len(positions)):
        if positions.ndim > 1:
            _gather(out[i], a, positions[i])
        else:
            out[i] = a[_checked(positions[i], len(a))]


@register_jitable
def _item(values: Any, i: int) -> Any:
    return values[i] if np.ndim(values) else values


@register_jitable
def _scatter(a: Any, positions: Any, values: Any) -> None:
    for i in range(len(positions)):
        if positions.ndim > 1:
            _scatter(a, positions[i], _item(values, i))
        else:
            a[positions[i]] = _item(values, i)


@register_jitable
def _compress(out: Any, count: int, a: Any, mask: Any) -> int:
    for i in range(len(mask)):
        if mask.ndim > 1:
            count = _compress(out, count, a[i], mask[i])
        elif mask[i]:
            out[count] = a[i]
            count += 1
    return count


@register_jitable
def _expand(a: Any, mask: Any, values: Any, count: int) -> int:
    for i in range(len(mask)):
        if mask.ndim > 1:
            count = _expand(a[i], mask[i], values, count)
        elif mask[i]:
            a[i] = _item(values, count)
            count += 1
    return count


@register_jitable(prefer_literal=True)
def _moved(items: Any, start: int, stop: int) -> Any:
    return items[start:stop] + items[:start] + items[stop:]


@register_jitable(prefer_literal=True)
def _to_front(a: Any, start: int, stop: int) -> Any:
    if start == 0:
        return a
    return view(a, 0, _moved(a.shape, start, stop), _moved(a.strides, start, stop), a.dtype, "A")


class _Plan:
    """How an index selects from an array; all of it is known from their types."""

    def __init__(self, a: Any, items: tuple[Any, ...], at: int) -> None:
        selector = items[at]
        self.is_mask = nested_dtype(selector) == np.bool_
        rank = rank_of(selector) if is_array(selector) else 1
        self.taken, self.made = (rank, 1) if self.is_mask else (1, rank)
        if len(items) - 1 + self.taken > a.ndim:
            raise TypingError(f"too many indices for a {a.ndim}-d array")
        slices = [i for i, item in enumerate(items) if isinstance(item, types.SliceType)]
        others = [i for i in range(len(items)) if i not in slices]
        self.at = at
        self.axis = sum(i < at for i in slices)
        # NumPy puts the new axes first if a slice parts the array from an integer.
        self.result_axis = self.axis if others[-1] - others[0] < len(others) else 0

    def splitter(self, is_tuple: bool) -> Function:
        """Give a function from (a, index) to the view to select from and the selector."""
        at, after, start, stop = self.at, self.at + 1, self.axis, self.axis + self.taken
        is_mask, taken = self.is_mask, self.taken

        def split(a: Any, index: Any) -> Any:
            selector = np.asarray(index[at] if is_tuple else index)
            source = a[index[:at] + _wholes(taken) + index[after:]] if is_tuple else a
            leading = _to_front(source, start, stop)
            if is_mask:
                wanted = leading.shape[:taken]
                require(selector.shape == wanted, IndexError, _MISMATCH, selector.shape, wanted)
            return leading, selector

        return register_jitable(split)

    def allocator(self) -> Function:
        """Give a function that makes an array for a selection, and its view in the same order."""
        is_mask, taken = self.is_mask, self.taken
        start, stop = self.result_axis, self.result_axis + self.made

        def make(source: Any, selector: Any) -> Any:
            new = (np.count_nonzero(selector),) if is_mask else selector.shape
            rest = source.shape[taken:]
            out = allocate(rest[:start] + new + rest[start:], source.dtype, "C", False)
            return out, _to_front(out, start, stop)

        return register_jitable(make)


@register_jitable(prefer_literal=True)
def _wholes(count: int) -> Any:
    return () if count == 0 else (slice(None),) + _wholes(count - 1)


def _plan(a: Any, index: Any) -> _Plan | None:
    items = tuple(index.types) if isinstance(index, types.BaseTuple) else (index,)
    places = [i for i, item in enumerate(items) if isinstance(item, types.Array | types.List)]
    if not is_array(a) or not places:
        return None
    if len(places) > 1:
        raise TypingError("indexing with more than one array is not supported")
    at = places[0]
    others = items[:at] + items[at + 1 :]
    if not all(is_scalar(item, "iu") or isinstance(item, types.SliceType) for item in others):
        raise TypingError("an index array can be combined only with integers and slices")
    selector, dtype = items[at], nested_dtype(items[at])
    if dtype is None or dtype.kind not in INTEGRAL:
        raise TypingError(f"an index array must hold integers or booleans, not {selector.dtype}")
    if not (selector.ndim > 0 if is_array(selector) else is_scalar(selector.dtype)):
        raise TypingError(f"cannot index with {selector}")
    return _Plan(a, items, at)


@overload(operator.getitem)
def _getitem(a: Any, index: Any) -> Impl:
    if (plan := _plan(a, index)) is None:
        return None
    split, make = plan.splitter(isinstance(index, types.BaseTuple)), plan.allocator()
    is_mask = plan.is_mask

    def getitem(a: Any, index: Any) -> Any:
        source, selector = split(a, index)
        out, leading = make(source, selector)
        if is_mask:
            _compress(leading, 0, source, selector)
        else:
            _gather(leading, source, selector)
        return out

    return getitem


@overload(operator.setitem)
def _setitem(a: Any, index: Any, value: Any) -> Impl:
    if (plan := _plan(a, index)) is None or nested_dtype(value) is None:
        return None
    split, make = plan.splitter(isinstance(index, types.BaseTuple)), plan.allocator()
    is_mask, is_number = plan.is_mask, is_scalar(value)

    def setitem(a: Any, index: Any, value: Any) -> None:
        target, selector = split(a, index)
        if is_number:
            values = value
        else:
            copy, values = make(target, selector)
            copy[...] = np.asarray(value)
        if is_mask:
            _expand(target, selector.copy(), values, 0)
        else:
            _scatter(target, elementwise(_checked, selector, len(target)), values)

    return setitem


@overload(np.flatnonzero)
def _flatnonzero(a: Any) -> Impl:
    return (lambda a: indices(a.size)[a.ravel() != 0]) if is_array(a) else None
