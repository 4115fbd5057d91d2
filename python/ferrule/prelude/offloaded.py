"""Forms of the prelude's routines that are made of parallel operations, for `dpjit` on a device.

Each takes the place of its routine when a call is lowered, so it must give the same type.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast, each, elementwise, indices, is_alone, places, view
from ferrule._language.threads import prange
from ferrule.cuda._language import atomic
from ferrule.extending import register_jitable
from ferrule.prelude import masks, products, searching, selection, strided, ufunc_methods
from ferrule.prelude.common import BOOL, INT64, Function
from ferrule.prelude.strided import detached, product, unravelled

_forms: dict[int, Function] = {}


def form_of(routine: object) -> Function | None:
    return _forms.get(id(routine))


def replaces(routine: object) -> Callable[[Function], Function]:
    return lambda form: _forms.setdefault(id(routine), register_jitable(form, parallel=True))


@replaces(strided.visit_all)
def _visit_all(visit: Any, context: Any, shape: Any) -> None:
    for position in prange(product(shape)):
        visit(unravelled(position, shape), *context)


@replaces(strided.move)
def _move(to: Any, source: Any) -> None:
    to[...] = source


@replaces(products.multiply_stacks)
def _multiply_stacks(a: Any, b: Any, result: Any) -> None:
    result[...] = np.sum(a[..., None] * b[..., None, :, :], -2, result.dtype)


# Masks


@register_jitable
def _ranks(mask: Any) -> Any:
    """Give, for each item, how many are true up to and with it; and how many are in all."""
    ends = np.cumsum(mask)
    count = ends[-1] if ends.size else 0
    # Inside a kernel, an array needs a size that the host can bound.
    return ends.reshape(mask.shape), min(count, mask.size)


@register_jitable
def _pack(point: Any, out: Any, a: Any, mask: Any, ranks: Any) -> None:
    if mask[point]:
        out[ranks[point] - 1] = a[point]


@register_jitable
def _item_of_rank(held: Any, rank: int) -> Any:
    a, ends = held
    low, high = 0, len(ends) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if ends[middle] > rank else (middle + 1, high)
    return a[unravelled(low, a.shape)]


@replaces(masks.load_selected)
def _load_selected(a: Any, mask: Any) -> Any:
    ranks, count = _ranks(mask)
    if not is_alone():  # Inside a kernel a loop is sequential, but a search can still be shared.
        return elementwise(_item_of_rank, (a, ranks.reshape(ranks.size)), indices(count))
    out = allocate((count,), a.dtype, "C", False)
    _visit_all(_pack, (out, a, mask, ranks), a.shape)
    return out


@register_jitable
def _unpack(point: Any, a: Any, mask: Any, items: Any, ranks: Any) -> None:
    if mask[point]:
        a[point] = items if ranks is None else items[ranks[point] - 1]


@replaces(masks.store_selected)
def _store_selected(a: Any, mask: Any, values: Any) -> None:
    flags = detached(a, mask)
    if values.ndim == 1 and len(values) != 1:
        ranks, count = _ranks(mask)
        masks.require_count(values, count)
        _visit_all(_unpack, (a, flags, detached(a, values), ranks), a.shape)
    else:
        _visit_all(_unpack, (a, flags, values[(0,) * values.ndim], None), a.shape)


@register_jitable
def _store_coordinate(column: Any, axis: int, coordinate: int) -> None:
    column[axis] = coordinate


@register_jitable
def _pack_point(point: Any, rows: Any, mask: Any, ranks: Any) -> None:
    if mask[point]:
        each(_store_coordinate, (rows[:, ranks[point] - 1],), places(point), point)


@replaces(masks._coordinates)
def _coordinates(a: Any) -> Any:
    mask = np.asarray(a, BOOL)
    ranks, count = _ranks(mask)
    rows = allocate((mask.ndim, count), INT64, "C", False)
    _visit_all(_pack_point, (rows, mask, ranks), mask.shape)
    return rows


# Gathers and scatters


@register_jitable
def _load(point: Any, choose: Any, out: Any, source: Any, selectors: Any, leading: Any) -> None:
    out[point] = source[choose(point[: len(leading)], selectors) + point[len(leading) :]]


@replaces(selection.gather_into)
def _gather_into(choose: Any, out: Any, source: Any, selectors: Any, leading: Any) -> None:
    _visit_all(_load, (choose, out, source, selectors, leading), out.shape)


@register_jitable
def _clear_claim(point: Any, choose: Any, claims: Any, selectors: Any) -> None:
    claims[choose(point, selectors)] = -1


@register_jitable
def _claim(point: Any, choose: Any, claims: Any, selectors: Any, order: Any) -> None:
    atomic.max(claims, choose(point, selectors), strided.offset_of(point, order))


@register_jitable
def _store(point: Any, choose: Any, target: Any, selectors: Any, values: Any, rivals: Any) -> None:
    claims, order = rivals
    head = point[: len(order)]
    chosen = choose(head, selectors)
    if claims is None:
        target[chosen + point[len(order) :]] = values
    elif claims[chosen] == strided.offset_of(head, order):
        target[chosen + point[len(order) :]] = values[point]


@register_jitable
def _c_order(shape: Any) -> Any:
    """Give the strides, in items, of a dense array."""
    return () if len(shape) == 0 else (product(shape[1:]), *_c_order(shape[1:]))


@replaces(selection.scatter_into)
def _scatter_into(choose: Any, target: Any, selectors: Any, values: Any, leading: Any) -> None:
    """Where several points choose one place, the last of them wins, as it does in NumPy."""
    order, nchosen = _c_order(leading), len(choose(leading, (0,) * len(selectors)))
    claims = None
    if isinstance(values, np.ndarray):
        claims = allocate(target.shape[:nchosen], INT64, "C", False)
        _visit_all(_clear_claim, (choose, claims, selectors), leading)
        _visit_all(_claim, (choose, claims, selectors, order), leading)
    shape = leading + target.shape[nchosen:]
    _visit_all(_store, (choose, target, selectors, values, (claims, order)), shape)


@register_jitable
def _add(point: Any, a: Any, offsets: Any, values: Any) -> None:
    atomic.add(view(a, offsets[point], (1,), None, a.dtype, "C"), 0, values[point])


@replaces(ufunc_methods.add_each)
def _add_each(apply: Any, a: Any, offsets: Any, values: Any) -> None:
    """Only whole words are added atomically, and a fraction must not be cut off beforehand."""
    kind, other = a.dtype.kind, values.dtype.kind
    if a.itemsize >= 4 and (kind == "f" or (kind == "i" or kind == "u") and other != "f"):
        _visit_all(_add, (a, offsets, values), offsets.shape)
    else:
        strided.walk(apply, (a, offsets, values), offsets.shape)


# Searches and histograms


@register_jitable
def _find(point: Any, out: Any, passes: Any, a: Any, values: Any, side: bool, sorter: Any) -> None:
    out[point] = searching._place(passes, a, values[point], side, sorter)


@replaces(searching._places)
def _places(passes: Any, a: Any, values: Any, is_right: bool, sorter: Any) -> Any:
    out = allocate(values.shape, INT64, "C", False)
    _visit_all(_find, (out, passes, a, values, is_right, sorter), values.shape)
    return out


@replaces(searching._count_into)
def _count_into(out: Any, items: Any, amounts: Any) -> None:
    for i in prange(items.size):
        atomic.add(out, cast(items[i], INT64), 1 if amounts is None else amounts[i])


@replaces(searching._tally_even)
@replaces(searching._tally_uneven)
def _tally(counts: Any, edges: Any, items: Any, amounts: Any) -> None:
    for i in prange(items.size if counts.size else 0):
        if (items[i] >= edges[0]) & (items[i] <= edges[-1]):
            low, high = 0, counts.size
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if items[i] >= edges[middle] else (low, middle)
            atomic.add(counts, low, 1 if amounts is None else amounts[i])
