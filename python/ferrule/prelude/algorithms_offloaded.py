"""The forms that the routines under ferrule.algorithms take on a device."""

from typing import Any

import numpy as np

from ferrule._intrinsics import (
    allocate,
    bitcast,
    cast,
    each,
    elementwise,
    indices,
    math,
    scan,
    select,
)
from ferrule._language.threads import prange
from ferrule.extending import overload, register_jitable
from ferrule.prelude import combining, radix, splitting
from ferrule.prelude.borrowing import borrowed, item_of
from ferrule.prelude.columns import assign, load, new_like, store
from ferrule.prelude.common import INT64, UINT64, Impl, dtype_of, jitable
from ferrule.prelude.mapping import check_range
from ferrule.prelude.offloaded import replaces

_DIGIT_BITS, _SORTED_BY_A_THREAD = 4, 64
_NDIGITS = 1 << _DIGIT_BITS

replaces(splitting.block_size)(lambda: 8)


def _ordinal(key: Any, flip: Any) -> Any:
    """Give an unsigned number that is in the order asked for, and equal for keys that tie."""


@overload(_ordinal)
def _ordinal_of(key: Any, flip: Any) -> Impl:
    dtype = dtype_of(key)
    unsigned, signed = np.dtype(f"u{dtype.itemsize}"), np.dtype(f"i{dtype.itemsize}")
    if dtype.kind != "f":
        return lambda key, flip: cast(cast(key, UINT64) ^ flip, unsigned)
    largest, sign = np.iinfo(signed).max, np.uint64(1 << 8 * dtype.itemsize - 1)

    def of_float(key: Any, flip: Any) -> Any:
        bits = bitcast(key, signed)
        ordinal = cast(select(bits < 0, -(bits & largest), bits), UINT64) ^ sign ^ flip
        return select(key != key, cast(-1, unsigned), cast(ordinal, unsigned))

    return of_float


@register_jitable
def _counter(ordinal: Any, shift: int, block: int, nblocks: int) -> int:
    return ((cast(ordinal, INT64) >> shift) & (_NDIGITS - 1)) * nblocks + block


@register_jitable(parallel=True)
def _sort_by_digit(ordinals: Any, order: Any, shift: int) -> Any:
    n, size = len(ordinals), _SORTED_BY_A_THREAD
    nblocks = (n + size - 1) // size
    counts = allocate((_NDIGITS * nblocks,), INT64, "C", True)
    for block in prange(nblocks):
        for i in range(block * size, min(block * size + size, n)):
            counts[_counter(ordinals[i], shift, block, nblocks)] += 1
    ends = scan(splitting.plus, counts, 0, 0)
    moved, moved_order = new_like((n,), ordinals), new_like((n,), order)
    for block in prange(nblocks):
        for i in range(min(block * size + size, n) - 1, block * size - 1, -1):
            counter = _counter(ordinals[i], shift, block, nblocks)
            at = ends[counter] = ends[counter] - 1
            moved[at], moved_order[at] = ordinals[i], order[i]
    return moved, moved_order


@register_jitable(parallel=True)
def _sorted_ordinals(keys: Any, flip: Any, nbits: int) -> Any:
    """Give the keys' ordinals in order, and where each was."""
    ordinals, order = elementwise(_ordinal, keys, flip), indices(len(keys))
    for shift in range(0, nbits, _DIGIT_BITS):
        ordinals, order = _sort_by_digit(ordinals, order, shift)
    return ordinals, order


@replaces(radix.sort_keys)
def _sort_keys(keys: Any, flip: Any, target: Any) -> None:
    target[:] = _sort_with_order(keys, flip)[0]


@replaces(radix.sort_with_order)
def _sort_with_order(keys: Any, flip: Any) -> Any:
    order = _sorted_ordinals(keys, flip, 8 * keys.itemsize)[1]
    return radix.in_order(order, keys), order


_starts_run = jitable(lambda held, i: i == 0 or held[0][i] != held[0][i - 1])


@replaces(combining.fill_bins)
def _fill_bins(operators: Any, keys: Any, columns: Any, held: Any, start: Any, size: int) -> Any:
    """Sorting makes a segment of each key, and a scan leaves its total at the segment's end."""
    n, loans = len(keys), each(borrowed, (), columns)
    check_range(keys, size)
    ordered, order = _sorted_ordinals(keys, np.uint64(0), 64 - math("leading_zeros", size))
    moved = each(new_like, ((n,),), columns)
    for i in prange(n):
        each(store, (i,), moved, each(item_of, (order[i],), loans))
    items = (elementwise(_starts_run, (ordered,), indices(n)),) + moved
    totals = scan(operators[1], items + held, (False,) + start + held, 0)[1:][: len(columns)]
    bins = each(new_like, ((size,),), columns)
    each(assign, (), bins, start)
    for i in prange(n):
        if i == n - 1 or ordered[i] != ordered[i + 1]:
            each(store, (ordered[i],), bins, each(load, (i,), totals))
    return bins
