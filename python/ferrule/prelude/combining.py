"""The primitives that combine items with an associative operator, keeping their order.

The compiler's operators capture nothing, so the numbers that a closure holds go along at the end of
each item.
"""

import itertools
from functools import lru_cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, each, elementwise, reduce, require, scan, select
from ferrule._language.threads import get_num_threads, prange
from ferrule.errors import TypingError
from ferrule.extending import register_jitable
from ferrule.prelude.borrowing import borrowed, item_of
from ferrule.prelude.closures import callable_form, numbers_in, rebuilder
from ferrule.prelude.columns import (
    as_tuple,
    assign,
    check_columns,
    check_identity,
    check_integers,
    check_out,
    check_stream,
    checked_index,
    column_types,
    columns_of,
    destinations,
    identity_for,
    load,
    new_like,
    shaped_as,
    store,
)
from ferrule.prelude.common import (
    BOOL,
    INT64,
    Function,
    Impl,
    absent,
    constant,
    is_scalar,
    jitable,
    like,
    refuse,
)

_LEAST_SHARE = 1 << 14


@lru_cache(maxsize=128)
def _combiner(op: Any, a: Any, is_swapped: bool = False) -> Function:
    """Give the operator as a function of two flat tuples."""
    n, is_tuple = len(column_types(a)), isinstance(a, types.BaseTuple)
    operator = rebuilder(op, itertools.count(n))

    def combine(x: Any, y: Any) -> Any:
        left, right = (y, x) if is_swapped else (x, y)
        function = callable_form(operator(x))
        joint = function(left[:n], right[:n]) if is_tuple else function(left[0], right[0])
        if len(as_tuple(joint)) != n:
            refuse("the operator must return one value for each array")
        return each(like, (), as_tuple(joint), x[:n]) + x[n:]

    return register_jitable(combine)


@lru_cache(maxsize=128)
def _restarting(combine: Function) -> Function:
    """Give the operator for items that begin with a flag, which says that a segment starts."""
    return register_jitable(lambda x, y: y if y[0] else x[:1] + combine(x[1:], y[1:]))


def _check_items(a: Any, identity: Any, offsets: Any) -> int:
    rank = check_columns(a, "a", None if absent(offsets) else 1)
    check_identity(identity, a)
    if not absent(offsets):
        check_integers(offsets, "offsets")
    return rank


_either = jitable(lambda x, y: x | y)
_falls = jitable(lambda x, y: y < x)


@register_jitable
def _check_offsets(offsets: Any, count: int) -> None:
    require(len(offsets) > 0, ValueError, "'offsets' needs one more item than there are segments")
    first, last = offsets[0], offsets[-1]
    message = "'offsets' must run from 0 to the number of items, {}, not from {} to {}"
    require((first == 0) & (last == count), ValueError, message, count, first, last)
    falls = reduce(_either, elementwise(_falls, offsets[:-1], offsets[1:]), False)
    require(not falls, ValueError, "'offsets' must not decrease")


_segment = jitable(lambda start, stop, column: column[start:stop])


@register_jitable(parallel=True)
def _reduce_segments(combine: Any, columns: Any, held: Any, start: Any, offsets: Any) -> Any:
    _check_offsets(offsets, len(columns[0]))
    results = each(new_like, ((len(offsets) - 1,),), columns)
    for i in prange(len(offsets) - 1):
        items = each(_segment, (cast(offsets[i], INT64), cast(offsets[i + 1], INT64)), columns)
        total = reduce(combine, items + held, start + held, None, False, True)
        each(store, (i,), results, total[: len(columns)])
    return results


def type_reduce(op: Any, a: Any, identity: Any, *, offsets: Any = None, stream: Any = None) -> Impl:
    check_stream(stream)
    axis = _check_items(a, identity, offsets) - 1
    combine, n = _combiner(op, a), len(column_types(a))

    def reduce_items(
        op: Any, a: Any, identity: Any, *, offsets: Any = None, stream: Any = None
    ) -> Any:
        columns, held = columns_of(a), numbers_in(op)
        start = identity_for(identity, columns)
        if offsets is not None:
            return shaped_as(a, _reduce_segments(combine, columns, held, start, offsets))
        return shaped_as(a, reduce(combine, columns + held, start + held, (axis,), False, True)[:n])

    return reduce_items


@register_jitable(parallel=True)
def _boundaries(offsets: Any, count: int) -> Any:
    _check_offsets(offsets, count)
    marks = allocate((count + 1,), BOOL, "C", True)
    for i in prange(len(offsets)):
        marks[offsets[i]] = True
    return marks


_forwards = jitable(lambda column: column)
_backwards = jitable(lambda column: column[..., ::-1])
_unless = jitable(lambda is_first, start, x: select(is_first, start, x))


@register_jitable
def _delay(firsts: Any, target: Any, totals: Any, start: Any) -> None:
    """Turn an inclusive scan into an exclusive one."""
    target[..., :1] = start
    if firsts is None:
        target[..., 1:] = totals[..., :-1]
    else:
        target[1:] = elementwise(_unless, firsts[1:], start, totals[:-1])


def type_scan(
    op: Any,
    a: Any,
    identity: Any,
    *,
    exclusive: Any = False,
    reverse: Any = False,
    offsets: Any = None,
    out: Any = None,
    stream: Any = None,
) -> Impl:
    check_stream(stream)
    axis, n = _check_items(a, identity, offsets) - 1, len(column_types(a))
    check_out(out, a)
    delays, turns = bool(constant(exclusive, "exclusive")), bool(constant(reverse, "reverse"))
    combine, turned = _combiner(op, a, turns), _backwards if turns else _forwards
    restart, is_direct = _restarting(combine), absent(out) and not delays and not turns

    def scan_items(
        op: Any,
        a: Any,
        identity: Any,
        *,
        exclusive: Any = False,
        reverse: Any = False,
        offsets: Any = None,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        columns, held = columns_of(a), numbers_in(op)
        items, start = each(turned, (), columns) + held, identity_for(identity, columns)
        if offsets is None:
            firsts, totals = None, scan(combine, items, start + held, axis)[:n]
        else:
            firsts = turned(_boundaries(offsets, len(columns[0])))[:-1]
            totals = scan(restart, (firsts,) + items, (False,) + start + held, axis)[1:][:n]
        if is_direct:
            return shaped_as(a, totals)
        targets = destinations(out, columns, columns[0].shape)
        if delays:
            each(_delay, (firsts,), each(turned, (), targets), totals, start)
        else:
            each(assign, (), targets, each(turned, (), totals))
        return shaped_as(a, targets)

    return scan_items


@register_jitable(parallel=True, inline="always")
def fill_bins(operators: Any, keys: Any, columns: Any, held: Any, start: Any, size: int) -> Any:
    """Each thread fills a table of bins, unless the tables would take more room than the items."""
    combine, n, loans = operators[0], len(columns), each(borrowed, (), (keys,) + columns)
    nshares = max(min(get_num_threads(), len(keys) // max(size, _LEAST_SHARE)), 1)
    tables, step = each(new_like, ((nshares, size),), columns), len(keys) // nshares + 1
    each(assign, (), tables, start)
    for share in prange(nshares):
        for i in range(share * step, min(share * step + step, len(keys))):
            items = each(item_of, (i,), loans)
            at = share, checked_index(items[0], size)
            joint = combine(each(load, (at,), tables) + held, items[1:] + held)
            each(store, (at,), tables, joint[:n])
    return reduce(combine, tables + held, start + held, (0,), False, True)[:n]


def type_reduce_by_index(
    op: Any, keys: Any, values: Any, identity: Any, size: Any, *, stream: Any = None
) -> Impl:
    check_stream(stream)
    check_integers(keys, "keys")
    check_columns(values, "values", 1)
    check_identity(identity, values)
    if not is_scalar(size, "iu"):
        raise TypingError(f"'size' must be an integer, not {size}")
    combine = _combiner(op, values)
    operators = combine, _restarting(combine)

    def reduce_by_index(
        op: Any, keys: Any, values: Any, identity: Any, size: Any, *, stream: Any = None
    ) -> Any:
        columns, held = columns_of((keys,) + as_tuple(values))[1:], numbers_in(op)
        start, nbins = identity_for(identity, columns), np.int64(size)
        require(nbins >= 0, ValueError, "'size' cannot be negative, but is {}", nbins)
        return shaped_as(values, fill_bins(operators, keys, columns, held, start, nbins))

    return reduce_by_index
