"""The built-ins that consume an array, list, range or tuple. They keep Python's order."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, fold, require, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    INT64,
    INTEGRAL,
    REAL,
    UINT64,
    Function,
    Impl,
    dtype_of,
    is_array,
    is_list,
    is_scalar,
    item_types,
    promote,
    scalar_items,
)


def _is_unrolled(container: Any) -> bool:
    """No loop can run over an empty tuple, or over one that mixes types."""
    return isinstance(container, types.BaseTuple) and len(set(container.types)) != 1


def _array_folder(iterable: Any, combine: Function, identity: int) -> Function:
    def loop(iterable: Any, start: Any = identity) -> Any:
        require(len(iterable) > 0, ValueError, "there are no arrays to combine")
        total = combine(start, iterable[0])
        for i in range(1, len(iterable)):
            total = combine(total, iterable[i])
        return total

    if isinstance(iterable, types.BaseTuple):
        return lambda iterable, start=identity: fold(combine, start, iterable)
    return loop


def define_fold(builtin: Function, combine: Function, identity: int) -> None:
    @overload(builtin)
    def typer(iterable: Any, start: Any = identity) -> Impl:
        if any(map(is_array, item_types(iterable) or ())):
            return _array_folder(iterable, combine, identity)
        items = scalar_items(iterable)
        is_omitted = not isinstance(start, types.Type)
        if items is None or not (is_omitted or is_scalar(start)):
            return None
        if is_omitted and items and all(item == types.uint64 for item in items):
            dtype = UINT64
        else:
            dtype = promote(types.int64 if is_omitted else start, *items)

        def loop(iterable: Any, start: Any = identity) -> Any:
            total = cast(start, dtype)
            for item in iterable:
                total = combine(total, cast(item, dtype))
            return total

        def unrolled(iterable: Any, start: Any = identity) -> Any:
            if len(iterable) == 0:
                return cast(start, dtype)
            return builtin(iterable[1:], start=combine(cast(start, dtype), iterable[0]))

        return unrolled if _is_unrolled(iterable) else loop


def _define_extreme(builtin: Function, beats: Function) -> None:
    message = f"{builtin.__name__}() arg is an empty sequence"

    @overload(builtin)
    def typer(iterable: Any, /, *more: Any, **keywords: Any) -> Impl:
        items = scalar_items(iterable, REAL)
        if more or keywords or not items or isinstance(iterable, types.BaseTuple | types.Generator):
            return None
        dtype = dtype_of(items[0])

        def extreme(iterable: Any) -> Any:
            require(len(iterable) > 0, ValueError, message)
            best = cast(_first(iterable), dtype)
            for item in iterable:
                best = select(beats(item, best), item, best)
            return best

        return extreme

    @register_jitable
    def best_of(items: Any, key: Any) -> Any:
        require(len(items) > 0, ValueError, message)
        best = items[0]
        best_rank = best if key is None else key(best)
        for i in range(1, len(items)):
            item = items[i]
            rank = item if key is None else key(item)
            if beats(rank, best_rank):
                best, best_rank = item, rank
        return best

    @overload(builtin)
    def general(first: Any, /, *more: Any, key: Any = None, default: Any = None) -> Impl:
        if more:
            is_defined = first._native.kind == "defined"
            if default is not None or (key is None and not is_list(first) and not is_defined):
                return None
            return lambda *items, key=None: best_of([item for item in items], key)
        if isinstance(first, types.Generator) and key is None and default is None:
            return None

        def or_default(iterable: Any, /, *, key: Any = None, default: Any) -> Any:
            items = indexable(iterable)
            return best_of(items, key) if len(items) > 0 else default

        if default is not None:
            return or_default
        return lambda iterable, /, *, key=None: best_of(indexable(iterable), key)


def indexable(iterable: Any) -> Any:
    """Give a list, an array or a range as it is, and a list of anything else."""


@overload(indexable)
def _indexable(iterable: Any) -> Impl:
    if is_list(iterable) or is_array(iterable) or isinstance(iterable, types.RangeType):
        return lambda iterable: iterable
    return lambda iterable: list(iterable)


def _first(iterable: Any) -> Any:
    """Give the first item of something that is not empty."""


@overload(_first)
def _first_item(iterable: Any) -> Impl:
    if isinstance(iterable, types.RangeType):
        return lambda iterable: iterable.start
    if is_list(iterable) or is_array(iterable):
        return lambda iterable: iterable[0]

    def first_met(iterable: Any) -> Any:
        for item in iterable:
            return item
        raise ValueError("the iterable is empty")

    return first_met


def _define_search(builtin: Function, decisive: bool) -> None:
    def loop(iterable: Any) -> bool:
        for item in iterable:
            if bool(item) == decisive:
                return decisive
        return not decisive

    def unrolled(iterable: Any) -> bool:
        if len(iterable) == 0:
            return not decisive
        return select(bool(iterable[0]) == decisive, decisive, builtin(iterable[1:]))

    @overload(builtin)
    def typer(iterable: Any) -> Impl:
        if item_types(iterable) is None:
            return None
        return unrolled if _is_unrolled(iterable) else loop


define_fold(sum, operator.add, 0)
_define_extreme(min, operator.lt)
_define_extreme(max, operator.gt)
_define_search(any, True)
_define_search(all, False)


def _in_loop(container: Any, value: Any) -> bool:
    for item in container:
        if item == value:
            return True
    return False


def _in_row(container: Any, value: Any) -> bool:
    row, whole = container, len(container) & ~3
    for i in range(0, whole, 4):
        if (
            (row[i] == value)
            | (row[i + 1] == value)
            | (row[i + 2] == value)
            | (row[i + 3] == value)
        ):
            return True
    for item in row[whole:]:
        if item == value:
            return True
    return False


def _in_range(container: Any, value: Any) -> bool:
    start, stop, step = container.start, container.stop, container.step
    inside = select(step > 0, (start <= value) & (value < stop), (stop < value) & (value <= start))
    offset = cast(value, INT64) - start
    # A distance can exceed int64.
    distance = cast(select(step > 0, offset, -offset), UINT64)
    return inside & (distance % cast(abs(step), UINT64) == 0)


@overload(operator.contains)
def _contains(container: Any, value: Any) -> Impl:
    if isinstance(container, types.RangeType) and is_scalar(value, INTEGRAL):
        return _in_range
    if is_array(container):
        if container.ndim == 1 and is_scalar(value):
            return _in_row
        return lambda container, value: np.any(container == value)
    return None if _is_unrolled(container) or item_types(container) is None else _in_loop
