"""The methods of tuples and of slices."""

from typing import Any

from ferrule import types
from ferrule._intrinsics import fold, places
from ferrule.extending import overload_method, register_jitable
from ferrule.prelude.common import INTEGRAL, Impl, is_scalar
from ferrule.prelude.lists import slice_positions


@register_jitable
def _tally(state: Any, item: Any, place: int) -> Any:
    value, count, first = state
    is_equal = bool(item == value)
    return value, count + is_equal, place if is_equal and first < 0 else first


@overload_method(types.BaseTuple, "count")
def _count(items: Any, value: Any, /) -> Impl:
    return lambda items, value, /: fold(_tally, (value, 0, -1), items, places(items))[1]


@overload_method(types.BaseTuple, "index")
def _index(items: Any, value: Any, /) -> Impl:
    def index(items: Any, value: Any, /) -> int:
        first = fold(_tally, (value, 0, -1), items, places(items))[2]
        if first < 0:
            raise ValueError("tuple.index(x): x not in tuple")
        return first

    return index


@overload_method(types.SliceType, "indices")
def _indices(part: Any, length: Any, /) -> Impl:
    def indices(part: Any, length: int, /) -> Any:
        if length < 0:
            raise ValueError("length should not be negative")
        positions = slice_positions(length, part)
        return positions.start, positions.stop, positions.step

    return indices if is_scalar(length, INTEGRAL) else None
