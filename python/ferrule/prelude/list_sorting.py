"""Stable sorting of lists. Numbers go through the routines that sort arrays."""

from typing import Any

import numpy as np

from ferrule._intrinsics import select, set_unchecked
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import REAL, Impl, is_scalar
from ferrule.prelude.lists import list_method

_RUN = 4  # Runs of this length are sorted by insertion.


@register_jitable
def _is_less(a: Any, b: Any, keys: Any) -> bool:
    return bool(a < b if keys is None else keys[a] < keys[b])


@register_jitable
def _sort_runs(items: Any, keys: Any) -> None:
    for i in range(len(items)):
        item, hole = items.getitem_unchecked(i), i
        while hole % _RUN and _is_less(item, items.getitem_unchecked(hole - 1), keys):
            set_unchecked(items, hole, items.getitem_unchecked(hole - 1))
            hole -= 1
        set_unchecked(items, hole, item)


@register_jitable
def _merge_runs(items: Any, merged: Any, width: int, keys: Any) -> None:
    for start in range(0, len(items), 2 * width):
        middle, stop = min(start + width, len(items)), min(start + 2 * width, len(items))
        left, right = start, middle
        for out in range(start, stop):
            swaps = left == middle
            if left < middle and right < stop:
                swaps = _is_less(
                    items.getitem_unchecked(right), items.getitem_unchecked(left), keys
                )
            set_unchecked(merged, out, items.getitem_unchecked(select(swaps, right, left)))
            left, right = left + (not swaps), right + swaps


@register_jitable(inline="never")
def merge_sorted(items: Any, keys: Any, reverse: bool) -> Any:
    """Sort stably, using `items` up. If there are `keys`, the items are positions among them."""
    # Reversing both before and after keeps equal items in their order.
    if reverse:
        items = items[::-1]
    _sort_runs(items, keys)
    spare, width = items.copy(), _RUN
    while width < len(items):
        _merge_runs(items, spare, width, keys)
        items, spare, width = spare, items, 2 * width
    return items[::-1] if reverse else items


def _sort_in_place(items: Any, reverse: bool) -> None:
    """Sort a list by its items."""


def _sort_numbers(items: Any, reverse: bool) -> None:
    ordered, before = np.array(items), items.copy()
    ordered.sort()
    zero = 0
    for i in range(len(ordered)):
        value = ordered[~i if reverse else i]
        if value == 0:  # Only zeros can be equal and yet differ.
            while before[zero] != 0:
                zero += 1
            value = before[zero]
            zero += 1
        set_unchecked(items, i, value)


def _sort_others(items: Any, reverse: bool) -> None:
    for i, item in enumerate(merge_sorted(items.copy(), None, reverse)):
        items[i] = item


@overload(_sort_in_place)
def _choose_sort(items: Any, reverse: Any) -> Impl:
    return _sort_numbers if is_scalar(items.dtype, REAL) else _sort_others


def _order_of(keys: Any, reverse: bool) -> Any:
    """Give the positions of a list's items, in sorted order."""


def _order_of_numbers(keys: Any, reverse: bool) -> Any:
    order = np.argsort(np.array(keys[:: -1 if reverse else 1]), kind="stable")
    return [len(keys) - 1 - order[~i] if reverse else order[i] for i in range(len(keys))]


@overload(_order_of)
def _choose_order(keys: Any, reverse: Any) -> Impl:
    if is_scalar(keys.dtype, REAL):
        return _order_of_numbers
    return lambda keys, reverse: merge_sorted(list(range(len(keys))), keys, reverse)


@list_method("sort")
def _sort(items: Any, /, key: Any = None, reverse: Any = False) -> None:
    if key is None:
        _sort_in_place(items, bool(reverse))
    else:
        before = items.copy()
        for i, source in enumerate(_order_of([key(item) for item in before], bool(reverse))):
            items[i] = before[source]


@overload(sorted)
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Impl:
    def in_order(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
        items = list(iterable)
        items.sort(key=key, reverse=reverse)
        return items

    return in_order
