"""Distinct items, and arrays as sets."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    BOOL,
    INT64,
    INTEGRAL,
    UINT8,
    UINT64,
    Impl,
    absent,
    constant,
    nested_rank,
)
from ferrule.prelude.searching import BLOCK, common_dtype
from ferrule.prelude.sorting import SORTABLE, checked_dtype
from ferrule.prelude.strided import checked_axis, product, removed, restrided

_MOST_COMPARED = 16


@register_jitable
def _differ(x: Any, y: Any, equal_nan: Any) -> bool:
    return (x != y) & ((x == x) | (y == y) | (not equal_nan))


@register_jitable
def _distinct_values(ar: Any, equal_nan: Any) -> Any:
    items = np.sort(ar, None)
    count = min(items.size, 1)
    for i in range(1, items.size):
        is_new = _differ(items[i - 1], items[i], equal_nan)
        items[cast(count, UINT64)] = items[i]
        count += is_new
    return items if count == items.size else items[:count].copy()


@register_jitable
def _rows_of(a: Any, axis: int) -> Any:
    rest = removed(a.shape, axis)
    moved = restrided(a, (a.shape[axis], *rest), (a.strides[axis], *removed(a.strides, axis)))
    return np.reshape(moved, (len(moved), product(rest)))


@register_jitable
def _starts(keys: Any, order: Any, equal_nan: Any) -> Any:
    """Mark the first of each run of equal items or rows, taken in `order`."""
    marks = allocate((len(keys),), BOOL, "C", False)
    marks[:1] = True
    for i in range(1, len(keys)):
        x, y = (keys[i - 1], keys[i]) if order is None else (keys[order[i - 1]], keys[order[i]])
        marks[i] = _differ(x, y, equal_nan) if keys.ndim == 1 else np.any(x != y)
    return marks


@register_jitable
def _inverse(order: Any, marks: Any) -> Any:
    inverse, group = allocate(order.shape, INT64, "C", False), -1
    for i, position in enumerate(order):
        group += marks[i]
        inverse[position] = group
    return inverse


@register_jitable
def _run_lengths(starts: Any, total: int) -> Any:
    """Overwrites `starts`."""
    for i in range(starts.size):
        starts[i] = (starts[i + 1] if i + 1 < starts.size else total) - starts[i]
    return starts


@overload(np.unique, prefer_literal=True)
def _unique(
    ar: Any,
    return_index: Any = False,
    return_inverse: Any = False,
    return_counts: Any = False,
    axis: Any = None,
    *,
    equal_nan: Any = True,
) -> Impl:
    checked_dtype(ar, SORTABLE)
    has_index = bool(constant(return_index, "return_index"))
    has_inverse = bool(constant(return_inverse, "return_inverse"))
    has_counts = bool(constant(return_counts, "return_counts"))
    is_flat, is_alone = (
        absent(axis) or nested_rank(ar) == 1,
        not (has_index or has_inverse or has_counts),
    )
    needs_order = has_index or has_inverse or not is_flat

    def unique(
        ar: Any,
        return_index: Any = False,
        return_inverse: Any = False,
        return_counts: Any = False,
        axis: Any = None,
        *,
        equal_nan: Any = True,
    ) -> Any:
        a = np.asarray(ar)
        along = 0 if axis is None else checked_axis(axis, a.ndim)
        if is_flat and is_alone:
            return _distinct_values(a, equal_nan)
        order: Any
        if not is_flat:
            keys = _rows_of(a, along)
            order = np.lexsort(keys.T[::-1]) if keys.size else np.arange(len(keys))
        elif needs_order:
            keys = np.ravel(a)
            order = np.argsort(keys, stable=has_index)
        else:
            keys, order = np.sort(a, None), None
        marks = _starts(keys, order, equal_nan)
        starts = np.flatnonzero(marks)
        firsts = order[starts] if needs_order else starts
        values = keys[firsts] if is_flat else np.take(a, firsts, along)
        if is_alone:
            return values
        index = (firsts,) if has_index else ()
        inverse = (
            (_inverse(order, marks).reshape(a.shape if is_flat else -1),) if has_inverse else ()
        )
        counts = (_run_lengths(starts, marks.size),) if has_counts else ()
        return (values, *index, *inverse, *counts)

    return unique


@register_jitable
def _mark_by_table(found: Any, items: Any, tests: Any) -> bool:
    """For integers, unless the table would be too large."""
    low = cast(tests.min(), UINT64)
    last = cast(tests.max(), UINT64) - low
    if last > 6 * (items.size + tests.size):
        return False
    table = allocate((last + 2,), BOOL, "C", True)
    for test in tests:
        table[cast(test, UINT64) - low] = True
    for i, item in enumerate(items):
        found[i] = table[min(cast(item, UINT64) - low, last + 1)]
    return True


@register_jitable
def _mark_by_search(found: Any, items: Any, tests: Any) -> None:
    ordered = np.sort(tests)
    for start in range(0, items.size, BLOCK):
        block, marks = items[start : start + BLOCK], found[start:]
        for i, place in enumerate(np.searchsorted(ordered[:-1], block)):
            marks[i] = ordered[place] == block[i]


@register_jitable
def _mark_by_comparing(found: Any, items: Any, tests: Any) -> None:
    for start in range(0, items.size, BLOCK):
        block, marks = items[start : start + BLOCK], found[start:].view(UINT8)
        for test in tests:
            for i, item in enumerate(block):
                marks[i] |= cast(cast(item, tests.dtype) == test, UINT8)


@overload(np.isin)
def _isin(
    element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False
) -> Impl:
    dtype = common_dtype(element, test_elements)
    has_table = dtype.kind in INTEGRAL

    def isin(
        element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False
    ) -> Any:
        out = allocate(np.shape(element), BOOL, "C", True)
        found, items = out.ravel(), np.ravel(element)
        tests = np.asarray(test_elements, dtype).ravel()
        if tests.size > 0 and has_table and _mark_by_table(found, items, tests):
            pass
        elif tests.size > _MOST_COMPARED:
            _mark_by_search(found, items, tests)
        else:
            _mark_by_comparing(found, items, tests)
        if invert:
            np.logical_not(found, found)
        return out

    return isin


@register_jitable
def _as_set(ar: Any, assume_unique: Any) -> Any:
    return np.asarray(ar).flatten() if assume_unique else np.unique(ar)


@register_jitable
def _joined(first: Any, second: Any, dtype: Any) -> Any:
    return np.concatenate((np.asarray(first, dtype).ravel(), np.asarray(second, dtype).ravel()))


@overload(np.union1d)
def _union1d(ar1: Any, ar2: Any) -> Impl:
    dtype = common_dtype(ar1, ar2)
    return lambda ar1, ar2: np.unique(_joined(ar1, ar2, dtype))


@overload(np.intersect1d, prefer_literal=True)
def _intersect1d(
    ar1: Any, ar2: Any, assume_unique: Any = False, return_indices: Any = False
) -> Impl:
    dtype = common_dtype(ar1, ar2)

    def values(ar1: Any, ar2: Any, assume_unique: Any = False, return_indices: Any = False) -> Any:
        both = _joined(_as_set(ar1, assume_unique), _as_set(ar2, assume_unique), dtype)
        both.sort()
        return both[:-1][both[1:] == both[:-1]]

    def with_indices(
        ar1: Any, ar2: Any, assume_unique: Any = False, return_indices: Any = False
    ) -> Any:
        (first, in_first), (second, in_second) = np.unique(ar1, True), np.unique(ar2, True)
        both = _joined(first, second, dtype)
        order = np.argsort(both, kind="stable")
        both = both[order]
        at = np.flatnonzero(both[1:] == both[:-1])
        return both[at], in_first[order[at]], in_second[order[at + 1] - first.size]

    return with_indices if constant(return_indices, "return_indices") else values


@overload(np.setdiff1d)
def _setdiff1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Impl:
    def setdiff1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Any:
        items = _as_set(ar1, assume_unique)
        return items[np.isin(items, ar2, invert=True)]

    return setdiff1d


@overload(np.setxor1d)
def _setxor1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Impl:
    dtype = common_dtype(ar1, ar2)

    def setxor1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Any:
        both = _joined(_as_set(ar1, assume_unique), _as_set(ar2, assume_unique), dtype)
        both.sort()
        is_alone = _starts(both, None, False)
        is_alone[:-1] &= is_alone[1:]
        return both[is_alone]

    return setxor1d
