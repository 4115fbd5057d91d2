"""The primitives that treat each item apart: map, gather and scatter."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._functions.operators import _Closure
from ferrule._intrinsics import (
    cast,
    each,
    elementwise,
    indices,
    places,
    reduce,
    require,
    result_like,
)
from ferrule._language.threads import prange
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.borrowing import borrowed_beside, copy_back, item_of, stand_ins
from ferrule.prelude.closures import callable_form
from ferrule.prelude.columns import (
    as_tuple,
    assign,
    check_columns,
    check_integers,
    check_out,
    check_stream,
    checked_index,
    column_types,
    columns_of,
    destinations,
    load,
    shaped_as,
    store,
)
from ferrule.prelude.common import UINT64, Impl, absent, dtype_of, is_array, jitable


def _flattened(groups: Any) -> Any: ...
def _regrouped(models: Any, flat: Any) -> Any: ...
def _blank(a: Any) -> Any: ...
def _check_results(out: Any, results: Any) -> None: ...
def _positions(index: Any, count: int) -> Any: ...


@overload(_flattened)
def _flatten(groups: Any) -> Impl:
    if len(groups) == 0:
        return lambda groups: ()
    return lambda groups: as_tuple(groups[0]) + _flattened(groups[1:])


@overload(_regrouped)
def _regroup(models: Any, flat: Any) -> Impl:
    if len(models) == 0:
        return lambda models, flat: ()
    n = len(column_types(models[0]))
    return lambda models, flat: (shaped_as(models[0], flat[:n]),) + _regrouped(models[1:], flat[n:])


@overload(_blank)
def _blank_item(a: Any) -> Impl:
    if not is_array(a):
        return lambda a: each(_blank, (), a)
    return lambda a: result_like(load, (0,) * a.ndim, a)


@register_jitable(prefer_literal=True)
def _result_column(f: Any, models: Any, columns: Any, place: int) -> Any:
    return elementwise(_result_part, f, models, place, *columns)


@register_jitable(prefer_literal=True)
def _result_part(f: Any, models: Any, place: int, *items: Any) -> Any:
    return as_tuple(f(*_regrouped(models, items)))[place]


@register_jitable
def mapped(f: Any, arrays: Any) -> Any:
    """Give the array of `f`'s results, or an array for each part of them."""
    function, models = callable_form(f), each(_blank, (), arrays)
    model = result_like(function, *models)
    context = function, models, columns_of(_flattened(arrays))
    return shaped_as(model, each(_result_column, context, places(as_tuple(model))))


@overload(_check_results)
def _check_results_fit(out: Any, results: Any) -> Impl:
    targets, columns = column_types(out), column_types(results)
    if len(targets) != len(columns):
        raise TypingError(f"'out' must have {len(columns)} array(s), one for each result")
    for to, given in zip(map(dtype_of, targets), map(dtype_of, columns), strict=True):
        if not np.can_cast(given, to, "same_kind") and given.kind + to.kind != "iu":
            raise TypingError(f"'out' holds {to}, but the results are {given}")
    return lambda out, results: None


@register_jitable
def _delivered(results: Any, out: Any) -> Any:
    if out is None:
        return results
    _check_results(out, results)
    columns = as_tuple(results)
    each(assign, (), destinations(out, columns, columns[0].shape), columns)
    return out


def type_map(f: Any, *arrays: Any, out: Any = None, stream: Any = None) -> Impl:
    check_stream(stream)
    if not arrays:
        raise TypingError("at least one array is needed")
    rank = check_columns(arrays[0], "arrays")
    for a in arrays:
        check_columns(a, "arrays", rank)
    if not absent(out):
        check_columns(out, "out", rank)
    return lambda f, *arrays, out=None, stream=None: _delivered(mapped(f, arrays), out)


@overload(_positions)
def _positions_of(index: Any, count: Any) -> Impl:
    is_closure = isinstance(index, types.BaseTuple) and index._native.object is _Closure
    if is_closure or isinstance(index, types.Callable):
        return lambda index, count: _positions(mapped(index, (indices(count),)), count)
    check_integers(index, "index")
    return lambda index, count: index


_item_at = jitable(lambda held, at: held[0][cast(checked_index(at, len(held[0])), UINT64)])
taken = jitable(lambda positions, column: elementwise(_item_at, (column,), positions))


def type_gather(a: Any, index: Any, out: Any = None, *, stream: Any = None) -> Impl:
    check_stream(stream)
    check_columns(a, "a", 1)
    check_out(out, a)

    def gather(a: Any, index: Any, out: Any = None, *, stream: Any = None) -> Any:
        columns = columns_of(a)
        count = len(columns[0]) if out is None else len(as_tuple(out)[0])
        return _delivered(shaped_as(a, each(taken, (_positions(index, count),), columns)), out)

    return gather


_extremes = jitable(lambda x, y: (min(x[0], y[0]), max(x[1], y[1])))


@register_jitable
def check_range(positions: Any, length: int) -> None:
    least, greatest = reduce(_extremes, (positions, positions), (0, 0))
    if len(positions) > 0:
        checked_index(least, length) if least < 0 else checked_index(greatest, length)


@register_jitable(parallel=True, inline="always")
def _scatter(positions: Any, columns: Any, targets: Any) -> None:
    sources = (positions,) + columns
    loans = each(borrowed_beside, (targets,), sources)
    check_range(positions, len(targets[0]))
    written, are_copies = stand_ins(targets, sources, loans)
    for i in prange(len(positions)):
        items = each(item_of, (i,), loans)
        each(store, (cast(items[0], UINT64),), written, items[1:])
    each(copy_back, (), targets, written, are_copies)


def type_scatter(a: Any, index: Any, out: Any, *, stream: Any = None) -> Impl:
    check_stream(stream)
    check_columns(a, "a", 1)
    check_columns(out, "out", 1)
    check_out(out, a)

    def scatter(a: Any, index: Any, out: Any, *, stream: Any = None) -> Any:
        columns, targets = columns_of(a), columns_of(out)
        count = len(columns[0])
        positions = _positions(index, count)
        message = "there are {} indices for {} items"
        require(len(positions) == count, ValueError, message, len(positions), count)
        _scatter(positions, columns, targets)
        return out

    return scatter
