"""The heapq module. Items take the same places as they do in CPython."""

import heapq
from collections.abc import Callable
from typing import Any

from ferrule._intrinsics import cast, empty_list_of, require, set_unchecked, splice
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, INTEGRAL, Function, Impl, is_list, is_scalar
from ferrule.prelude.iterables import indexable
from ferrule.prelude.list_sorting import merge_sorted

_EMPTY = "index out of range"


def _on_heaps(function: Function) -> Callable[[Function], Function]:
    def register(body: Function) -> Function:
        @overload(function)
        def typer(heap: Any, *rest: Any) -> Impl:
            if not is_list(heap):
                raise TypingError(f"{function.__name__}() takes a list, not {heap}")
            return body

        return body

    return register


@register_jitable
def _rise(heap: Any, top: int, hole: int, item: Any) -> None:
    while hole > top:
        above = (hole - 1) >> 1
        parent = heap.getitem_unchecked(above)
        if not item < parent:
            break
        set_unchecked(heap, hole, parent)
        hole = above
    set_unchecked(heap, hole, item)


@register_jitable
def _sink(heap: Any, top: int, item: Any) -> None:
    """Most items belong near the bottom, so the hole goes all the way down and the item rises."""
    length, hole = len(heap), top
    while (child := 2 * hole + 1) < length:
        if child + 1 < length:
            child += not heap.getitem_unchecked(child) < heap.getitem_unchecked(child + 1)
        set_unchecked(heap, hole, heap.getitem_unchecked(child))
        hole = child
    _rise(heap, top, hole, item)


@register_jitable
def _replace_least(heap: Any, item: Any) -> Any:
    least = heap.getitem_unchecked(0)
    set_unchecked(heap, 0, item)  # This converts it.
    _sink(heap, 0, heap.getitem_unchecked(0))
    return least


@_on_heaps(heapq.heappush)
def _push(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1, heap.getitem_unchecked(len(heap) - 1))


@_on_heaps(heapq.heappop)
def _pop(heap: Any, /) -> Any:
    require(len(heap) > 0, IndexError, _EMPTY)
    last = heap.pop()
    return _replace_least(heap, last) if heap else last


@_on_heaps(heapq.heapreplace)
def _replace(heap: Any, item: Any, /) -> Any:
    require(len(heap) > 0, IndexError, _EMPTY)
    return _replace_least(heap, item)


@_on_heaps(heapq.heappushpop)
def _push_and_pop(heap: Any, item: Any, /) -> Any:
    return _replace_least(heap, item) if heap and heap.getitem_unchecked(0) < item else item


@_on_heaps(heapq.heapify)
def _heapify(heap: Any, /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, top, heap.getitem_unchecked(top))


def _define_selection(function: Function, reverse: bool) -> None:
    def chosen(n: Any, iterable: Any, key: Any = None) -> Any:
        items = indexable(iterable)
        keys = items if key is None else [key(item) for item in items]
        # Only what beats the nth best so far is kept, and now and then sorted with the rest.
        count = min(cast(n, INT64), len(items))
        best, i = empty_list_of(INT64), 0
        while count > 0 and i < len(items):
            if best:
                bar = keys[best[count - 1]]
                while i < len(items) and len(best) < 2 * count:
                    if bar < keys[i] if reverse else keys[i] < bar:
                        best.append(i)
                    i += 1
            else:
                best.extend(range(count))
                i = count
            best = merge_sorted(best, keys, reverse)
            splice(best, count, len(best) - count, 0)
        return [items[i] for i in best]

    @overload(function)
    def typer(n: Any, iterable: Any, key: Any = None) -> Impl:
        return chosen if is_scalar(n, INTEGRAL) else None


_define_selection(heapq.nsmallest, reverse=False)
_define_selection(heapq.nlargest, reverse=True)
