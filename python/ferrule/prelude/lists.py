"""The methods and operators of lists. The compiler itself indexes, appends and pops the end."""

import operator
from collections.abc import Callable
from typing import Any

from ferrule import types
from ferrule._intrinsics import cast, gather, require, share, splice
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import INT64, INTEGRAL, Function, Impl, is_list, is_scalar

_NO_END = 2**63 - 1
_LEAST_RESERVED = 2**27


def list_method(name: str) -> Callable[[Function], Function]:
    """Register a method that takes any arguments that its body can be compiled for."""

    def register(body: Function) -> Function:
        for kind in (types.List, types.ListType):
            overload_method(kind, name)(lambda *args, **keywords: body)
        return register_jitable(body)

    return register


@register_jitable
def _clamped(index: Any, length: int, low: int = 0) -> int:
    """Read an index as a slice does; `low` is -1 if the slice runs backwards."""
    if operator.index(index) >= length:
        return length + low
    position = cast(index, INT64)
    return max(position + length, low) if position < 0 else position


@register_jitable
def slice_positions(length: int, part: Any) -> range:
    step = 1 if part.step is None else part.step
    require(step != 0, ValueError, "slice step cannot be zero")
    low = -1 if step < 0 else 0
    first, last = (length - 1, low) if step < 0 else (low, length)
    start = first if part.start is None else _clamped(part.start, length, low)
    stop = last if part.stop is None else _clamped(part.stop, length, low)
    return range(start, stop, step)


@register_jitable
def _gathered(items: Any, positions: range) -> Any:
    return gather(items, positions.start, positions.step, len(positions))


@list_method("pop")
def _pop(items: Any, index: Any, /) -> Any:
    require(len(items) > 0, IndexError, "pop from empty list")
    require(-len(items) <= index < len(items), IndexError, "pop index out of range")
    item = items[index]
    splice(items, _clamped(index, len(items)), 1, 0)
    return item


@list_method("insert")
def _insert(items: Any, index: Any, item: Any, /) -> None:
    position = _clamped(index, len(items))
    # Converting the item may fail, so that comes before there is a gap.
    items.append(item)
    stored = items.pop()
    splice(items, position, 0, 1)
    items[position] = stored


@register_jitable
def reserve(items: Any, count: int) -> None:
    """Raise MemoryError now, if appending that many would only end by filling the memory."""
    if count >= _LEAST_RESERVED:
        splice(items, len(items), 0, count)
        splice(items, len(items) - count, count, 0)


def _extend_by_range(items: Any, more: Any, /) -> None:
    reserve(items, len(more))
    for item in more:
        items.append(item)


def _extend_by_list(items: Any, more: Any, /) -> None:
    for i in range(len(more)):  # It may be the very list that grows.
        items.append(more[i])


def _extend_by_iterable(items: Any, more: Any, /) -> None:
    for item in more:
        items.append(item)


@overload_method(types.List, "extend")
@overload_method(types.ListType, "extend")
def _extend(items: Any, more: Any, /) -> Impl:
    if isinstance(more, types.RangeType):
        return _extend_by_range
    return _extend_by_list if is_list(more) else _extend_by_iterable


@list_method("clear")
def _clear(items: Any, /) -> None:
    splice(items, 0, len(items), 0)


@register_jitable
def _find(items: Any, value: Any, start: Any, stop: Any) -> int:
    for i in range(_clamped(start, len(items)), _clamped(stop, len(items))):
        if items[i] == value:
            return i
    return -1


@list_method("index")
def _index(items: Any, value: Any, start: Any = 0, stop: Any = _NO_END, /) -> int:
    position = _find(items, value, start, stop)
    require(position >= 0, ValueError, "list.index(x): x not in list")
    return position


@list_method("remove")
def _remove(items: Any, value: Any, /) -> None:
    position = _find(items, value, 0, _NO_END)
    require(position >= 0, ValueError, "list.remove(x): x not in list")
    splice(items, position, 1, 0)


@list_method("count")
def _count(items: Any, value: Any, /) -> int:
    total = 0
    for item in items:
        total += bool(item == value)
    return total


@list_method("reverse")
def _reverse(items: Any, /) -> None:
    for i in range(len(items) // 2):
        items[i], items[~i] = items[~i], items[i]


@list_method("copy")
def _copy(items: Any, /) -> Any:
    return gather(items, 0, 1, len(items))


def _list_of_range(iterable: Any, /) -> Any:
    items = [iterable.start][:0]
    items.extend(iterable)
    return items


@overload(list)
def _list(iterable: Any, /) -> Impl:
    if isinstance(iterable, types.RangeType):
        return _list_of_range
    return lambda iterable, /: [item for item in iterable]


def _extended(items: Any, more: Any) -> Any:
    items.extend(more)
    return items


@register_jitable
def _joined(first: Any, second: Any) -> Any:
    split = len(first)
    return [first[i] if i < split else second[i - split] for i in range(split + len(second))]


@register_jitable
def _repeat(items: Any, count: Any) -> Any:
    length = len(items)
    if count <= 0 or length == 0:
        items.clear()
        return items
    require(count <= _NO_END // length, MemoryError, "out of memory for a list")
    splice(items, length, 0, (cast(count, INT64) - 1) * length)
    for i in range(length, len(items)):
        items[i] = items[i - length]
    return items


@register_jitable
def _equal(first: Any, second: Any) -> bool:
    if len(first) != len(second):
        return False
    for i in range(len(first)):
        if first[i] != second[i]:
            return False
    return True


@overload(operator.iadd)
def _iadd(items: Any, more: Any) -> Impl:
    return _extended if is_list(items) else None


@overload(operator.add)
def _add(first: Any, second: Any) -> Impl:
    if not is_list(first) or not is_list(second):
        return None
    if isinstance(first, types.ListType):
        return lambda first, second: share(_joined(first, second))
    return _joined


@overload(operator.imul)
def _imul(items: Any, count: Any) -> Impl:
    return _repeat if is_list(items) and is_scalar(count, INTEGRAL) else None


@overload(operator.mul)
def _mul(a: Any, b: Any) -> Impl:
    if is_list(a) and is_scalar(b, INTEGRAL):
        return lambda a, b: _repeat(a.copy(), b)
    return (lambda a, b: b * a) if is_list(b) and is_scalar(a, INTEGRAL) else None


@overload(operator.eq)
def _eq(a: Any, b: Any) -> Impl:
    return _equal if is_list(a) and is_list(b) else None


@overload(operator.ne)
def _ne(a: Any, b: Any) -> Impl:
    return (lambda a, b: not _equal(a, b)) if is_list(a) and is_list(b) else None


def _define_order(compare: Function) -> None:
    def in_order(first: Any, second: Any) -> bool:
        for i in range(min(len(first), len(second))):
            if first[i] != second[i]:
                return compare(first[i], second[i])
        return compare(len(first), len(second))

    overload(compare)(lambda a, b: in_order if is_list(a) and is_list(b) else None)


for _compare in (operator.lt, operator.le, operator.gt, operator.ge):
    _define_order(_compare)


@overload(operator.getitem)
def _getitem(items: Any, part: Any) -> Impl:
    if not is_list(items) or not isinstance(part, types.SliceType):
        return None
    return lambda items, part: _gathered(items, slice_positions(len(items), part))


def _store_slice(items: Any, part: Any, values: Any) -> None:
    # Converting may fail, and `values` may be the list itself, so they are copied first.
    new = items[:0]
    new.extend(values)
    positions = slice_positions(len(items), part)
    if positions.step == 1:
        splice(items, positions.start, len(positions), len(new))
    else:
        message = "attempt to assign sequence of size {} to extended slice of size {}"
        require(len(new) == len(positions), ValueError, message, len(new), len(positions))
    for i, item in enumerate(new):
        items[positions.start + i * positions.step] = item


@overload(operator.setitem)
def _setitem(items: Any, part: Any, values: Any) -> Impl:
    return _store_slice if is_list(items) and isinstance(part, types.SliceType) else None


def _delete_item(items: Any, index: Any) -> None:
    require(-len(items) <= index < len(items), IndexError, "list assignment index out of range")
    splice(items, _clamped(index, len(items)), 1, 0)


def _delete_slice(items: Any, index: Any) -> None:
    doomed, kept = slice_positions(len(items), index), 0
    for i in range(len(items)):
        if i not in doomed:
            items[kept] = items[i]
            kept += 1
    splice(items, kept, len(items) - kept, 0)


@overload(operator.delitem)
def _delitem(items: Any, index: Any) -> Impl:
    if not is_list(items):
        return None
    return _delete_slice if isinstance(index, types.SliceType) else _delete_item
