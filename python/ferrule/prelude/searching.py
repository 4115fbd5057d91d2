"""Finding places in sorted arrays, and counting what falls in each."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, call_shared, cast, reduce, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    ANY_ITEM,
    FLOAT32,
    FLOAT64,
    INT64,
    INTEGRAL,
    NUMERIC,
    REAL,
    UINT64,
    Function,
    Impl,
    absent,
    constant,
    function_and_method,
    is_scalar,
    like,
    nested_dtype,
    nested_rank,
)
from ferrule.prelude.sorting import checked_dtype
from ferrule.prelude.tallies import sharer
from ferrule.prelude.views import in_order

# Searches that run in step hide each other's wait for memory.
_BATCH = 32
# Among fewer items than this, one search runs without branches.
_NEAR = 64
# The places of so many values stay in the cache.
BLOCK = 4096


@register_jitable
def _precedes(x: Any, y: Any) -> bool:
    """NaN and NaT come last."""
    return (x == x) & (not x >= y)


@register_jitable
def _complex_precedes(x: Any, y: Any) -> bool:
    x_group, y_group = (
        2 * (x.real != x.real) + (x.imag != x.imag),
        2 * (y.real != y.real) + (y.imag != y.imag),
    )
    by_imag = (not _precedes(y.real, x.real)) & _precedes(x.imag, y.imag)
    return select(x_group == y_group, _precedes(x.real, y.real) | by_imag, x_group < y_group)


@cache
def _passer(dtype: np.dtype) -> Function:
    """Give the test of whether a value's place is after an item."""
    precedes = _complex_precedes if dtype.kind == "c" else _precedes

    def passes(value: Any, item: Any, is_right: bool) -> bool:
        x, y = cast(item, dtype), cast(value, dtype)
        return not precedes(y, x) if is_right else precedes(x, y)

    return register_jitable(passes)


@register_jitable
def _item(a: Any, sorter: Any, i: int) -> Any:
    at = cast(i, UINT64)
    if sorter is None:
        return a[at]
    require((sorter[at] >= 0) & (sorter[at] < a.size), ValueError, "Sorter index out of range.")
    return a[sorter[at]]


@register_jitable
def _place(passes: Any, a: Any, value: Any, is_right: bool, sorter: Any) -> int:
    place, left = 0, a.size
    # Far apart, items may be out of the cache, and the processor's guess at a branch fetches them.
    while left >= _NEAR:
        step = (left + 1) >> 1
        if passes(value, _item(a, sorter, place + step - 1), is_right):
            place += step
        left -= step
    # Two steps at once, with comparisons that do not wait for each other.
    while left > 0:
        half = (left + 1) >> 1
        step, middle = (left - half + 1) >> 1, place + half
        in_first = passes(value, _item(a, sorter, place + max(step, 1) - 1), is_right)
        in_second = passes(value, _item(a, sorter, middle + step - 1), is_right)
        place = select(
            passes(value, _item(a, sorter, middle - 1), is_right),
            select(in_second, middle + step, middle),
            select(in_first, place + step, place),
        )
        left -= half + step
    return place


@register_jitable
def _places(passes: Any, a: Any, values: Any, is_right: bool, sorter: Any) -> Any:
    out = allocate(values.shape, INT64, "C", True)
    places, items = out.ravel(), in_order(values)
    for start in range(0, items.size, _BATCH):
        found, sought, left = places[start : start + _BATCH], items[start:], a.size
        while left > 0:
            step = (left + 1) >> 1
            for i, place in enumerate(found):
                item = _item(a, sorter, place + step - 1)
                found[i] = place + select(passes(sought[i], item, is_right), step, 0)
            left -= step
    return out


def _searcher(a: Any, v: Any) -> Function:
    """Give a function of (a, v, is_right, sorter)."""
    if nested_rank(a) != 1:
        raise TypingError(f"only a 1-d array can be searched, not {a}")
    passes = _passer(common_dtype(a, v))
    rank, is_number = nested_rank(v), is_scalar(v, ANY_ITEM)

    def search(a: Any, v: Any, is_right: bool, sorter: Any) -> Any:
        if rank > 0:
            return _places(passes, a, np.asarray(v), is_right, sorter)
        return _place(passes, a, v if is_number else v[()], is_right, sorter)

    return register_jitable(search)


def common_dtype(first: Any, second: Any, kinds: str = NUMERIC + "mM") -> np.dtype:
    dtypes = checked_dtype(first, kinds), checked_dtype(second, kinds)
    try:
        return np.result_type(*dtypes)
    except TypeError:
        raise TypingError(f"{dtypes[0]} and {dtypes[1]} have no common dtype") from None


@function_and_method(np.searchsorted, prefer_literal=True)
def _searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Impl:
    if (name := constant(side, "side")) not in ("left", "right"):
        raise TypingError(f"side must be 'left' or 'right', not {name!r}")
    if not absent(sorter):
        checked_dtype(sorter, "iu")
    search, is_right = _searcher(a, v), name == "right"

    def searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
        if sorter is None:
            return search(np.asarray(a), v, is_right, None)
        require(np.shape(sorter) == (len(a),), ValueError, "sorter.size must equal a.size")
        return search(np.asarray(a), v, is_right, np.asarray(sorter))

    return searchsorted


@overload(np.digitize)
def _digitize(x: Any, bins: Any, right: Any = False) -> Impl:
    common_dtype(x, bins, REAL + "mM")
    search = _searcher(bins, x)

    def digitize(x: Any, bins: Any, right: Any = False) -> Any:
        edges = np.asarray(bins)
        rises = falls = False
        for i in range(1, edges.size):
            rises |= _precedes(edges[i - 1], edges[i])
            falls |= _precedes(edges[i], edges[i - 1])
        require(
            not (rises & falls), ValueError, "bins must be monotonically increasing or decreasing"
        )
        places = search(edges[:: select(falls, -1, 1)], x, not right, None)
        if falls:
            places *= -1
            places += edges.size
        return places

    return digitize


@register_jitable
def _wider(x: Any, y: Any) -> Any:
    return max(x[0], y[0]), x[1] | y[1]


@register_jitable
def _largest_and_signs(items: Any) -> Any:
    whole = np.asarray(items, INT64)
    return reduce(_wider, (whole, whole), (-1, 0))


@register_jitable
def _count_into(out: Any, items: Any, amounts: Any) -> None:
    for i, item in enumerate(items):
        out[cast(item, UINT64)] += 1 if amounts is None else amounts[i]


@overload(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Impl:
    checked_dtype(x, INTEGRAL)
    if nested_rank(x) != 1:
        raise TypingError(f"only a 1-d array can be counted, not {x}")
    if not absent(weights):
        checked_dtype(weights, REAL)
    total = INT64 if absent(weights) else FLOAT64
    share = sharer(np.add, 0, total)

    def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
        items = np.asarray(x)
        require(minlength >= 0, ValueError, "'minlength' must not be negative")
        largest, signs = _largest_and_signs(items)
        require(signs >= 0, ValueError, "'list' argument must have no negative elements")
        amounts = _amounts(weights, items)
        out = allocate((max(min(largest, 2**62) + 1, cast(minlength, INT64)),), total, "C", True)
        call_shared(share, _count_into, out, items, amounts)
        return out

    return bincount


@register_jitable
def _amounts(weights: Any, a: Any) -> Any:
    if weights is None:
        return None
    require(
        np.shape(weights) == a.shape, ValueError, "the weights must have the shape of the array"
    )
    return in_order(np.asarray(weights))


@register_jitable
def _outer_edges(items: Any, limits: Any, dtype: Any) -> Any:
    if limits is not None:
        low, high = cast(limits[0], dtype), cast(limits[1], dtype)
        require(not low > high, ValueError, "max must be larger than min in range parameter.")
    elif items.size == 0:
        low, high = cast(0, dtype), cast(1, dtype)
    else:
        low, high = cast(items.min(), dtype), cast(items.max(), dtype)
    is_finite = np.isfinite(low) & np.isfinite(high)
    require(is_finite, ValueError, "range of [{}, {}] is not finite", low, high)
    margin = cast(0.5 * (low == high), dtype)
    return low - margin, high + margin


@register_jitable
def _even_edges(items: Any, count: Any, limits: Any, work: Any, dtype: Any) -> Any:
    require(count > 0, ValueError, "`bins` must be positive, when an integer")
    low, high = _outer_edges(items, limits, work)
    edges = allocate((count + 1,), dtype, "C", False)
    step = (high - low) / cast(count, work)
    edges[0] = low
    for i in range(1, count + 1):
        edges[i] = select(i == count, high, cast(i, work) * step + low)
        require(edges[i - 1] < edges[i], ValueError, "Too many bins for data range.")
    return edges


def _edge_maker(a: Any, bins: Any, limits: Any) -> Function:
    """Give a function of (items, bins, range)."""
    if isinstance(bins, int) or is_scalar(bins, "iu"):
        dtype = FLOAT32 if checked_dtype(a, REAL) == FLOAT32 else FLOAT64
        work = dtype if absent(limits) else FLOAT64
        return register_jitable(
            lambda items, bins, limits: _even_edges(items, bins, limits, work, dtype)
        )
    if nested_dtype(bins) is None or nested_rank(bins) != 1:
        raise TypingError(f"'bins' must be an integer or a 1-d array of edges, not {bins}")

    def given_edges(items: Any, bins: Any, limits: Any) -> Any:
        edges = np.asarray(bins)
        require(edges.size > 0, ValueError, "`bins` must have an edge")
        for i in range(1, edges.size):
            require(not edges[i - 1] > edges[i], ValueError, "`bins` must increase monotonically")
        return edges

    return register_jitable(given_edges)


@register_jitable
def _tally_even(counts: Any, edges: Any, items: Any, amounts: Any) -> None:
    low, high, last = edges[0], edges[-1], cast(counts.size - 1, UINT64)
    start = cast(low, FLOAT64)
    scale = counts.size / (high - start)
    slack = 0.0  # Enough that no item's estimate is too low, so that one edge tells if it is right.
    for i, edge in enumerate(edges):
        slack = max(slack, i - (edge - start) * scale)
    slack = slack * 2 + 2.0**-20
    for i, item in enumerate(items):
        at = cast(cast((item - start) * scale + slack, INT64), UINT64)
        if not (at <= last and item >= edges[at]):
            if not (item >= low) & (item <= high):
                continue
            # Rounding has put the estimate in another bin, or this is the last edge.
            at = min(at, last)
            while item < edges[at]:
                at -= 1
            while item >= edges[at + 1] and at < last:
                at += 1
        counts[at] += 1 if amounts is None else amounts[i]


@register_jitable
def _tally_uneven(counts: Any, edges: Any, items: Any, amounts: Any) -> None:
    for start in range(0, items.size if counts.size else 0, BLOCK):
        block = items[start : start + BLOCK]
        for i, at in enumerate(np.searchsorted(edges[1:-1], block, "right")):
            is_inside = (block[i] >= edges[0]) & (block[i] <= edges[-1])
            amount = 1 if amounts is None else amounts[start + i]
            counts[cast(at, UINT64)] += select(is_inside, amount, like(0, amount))


@overload(np.histogram, prefer_literal=True)
def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Impl:
    make_edges, is_even = _edge_maker(a, bins, range), isinstance(bins, int) or is_scalar(bins)
    checked_dtype(a, REAL)
    tally = _tally_even if is_even else _tally_uneven
    result = INT64 if absent(weights) else checked_dtype(weights, NUMERIC)
    total, is_density = np.result_type(result, INT64), bool(constant(density, "density"))
    share = sharer(np.add, 0, total)

    def histogram(
        a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
    ) -> Any:
        array = np.asarray(a)
        items, amounts = in_order(array), _amounts(weights, array)
        edges = make_edges(items, bins, range)
        totals = allocate((edges.size - 1,), total, "C", True)
        call_shared(share, tally, totals, edges, items, amounts)
        counts = np.asarray(totals, result)
        if is_density:
            return counts / (edges[1:] - edges[:-1]).astype(FLOAT64) / counts.sum(), edges
        return counts, edges

    return histogram


@overload(np.histogram_bin_edges)
def _histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Impl:
    make_edges = _edge_maker(a, bins, range)
    return lambda a, bins=10, range=None: make_edges(in_order(np.asarray(a)), bins, range)
