"""Building tuples in compiled code, where a tuple's length is part of its type."""

from typing import Any

from ferrule import types
from ferrule._intrinsics import replace_item, require
from ferrule.errors import TypingError
from ferrule.extending import overload


def build_full_slice_tuple(sz: int) -> tuple[slice, ...]:
    """Give a tuple of `sz` slices that each take everything. `sz` must be a constant."""
    return (slice(None),) * sz


def tuple_setitem(tup: tuple[Any, ...], idx: int, val: Any) -> tuple[Any, ...]:
    """Give a copy of a tuple whose items have one type, with `val` at `idx`."""
    items = list(tup)
    items[idx] = val
    return tuple(items)


def to_fixed_tuple(array: Any, length: int) -> tuple[Any, ...]:
    """Give the first `length` items of a 1-D array as a tuple. `length` must be a constant."""
    return tuple(array[i] for i in range(length))


def _constant_length(length: Any) -> int:
    if not isinstance(length, types.IntegerLiteral) or length.literal_value < 0:
        raise TypingError("the length of a tuple must be a constant integer, and not negative")
    return length.literal_value


@overload(build_full_slice_tuple, prefer_literal=True)
def _build_full_slice_tuple(sz: Any) -> Any:
    count = _constant_length(sz)
    return lambda sz: (slice(None),) * count


@overload(tuple_setitem)
def _tuple_setitem(tup: Any, idx: Any, val: Any) -> Any:
    return lambda tup, idx, val: replace_item(tup, idx, val)


@overload(to_fixed_tuple, prefer_literal=True)
def _to_fixed_tuple(array: Any, length: Any) -> Any:
    count = _constant_length(length)
    if not isinstance(array, types.Array) or array.ndim != 1:
        raise TypingError(f"expected a 1-D array, not {array}")
    if count == 0:
        return lambda array, length: ()

    def first_items(array: Any, length: int) -> Any:
        message = "index {} is out of bounds for axis 0 with size {}"
        require(len(array) >= count, IndexError, message, len(array), len(array))
        items = (array[0],) * count
        for i in range(1, count):
            items = replace_item(items, i, array[i])
        return items

    return first_items
