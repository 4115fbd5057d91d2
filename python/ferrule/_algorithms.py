"""The primitives as Python calls them. Each runs a compiled function that calls its overload."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from ferrule._functions.operators import closed, frozen
from ferrule._offload.dispatcher import is_stream, make
from ferrule.errors import NumbaError
from ferrule.extending import overload
from ferrule.prelude import combining, mapping, radix, splitting

_Operator = Callable[..., Any]
_THREADED = {"parallel": True}


def map(f: _Operator, *arrays: Any, out: Any = None, stream: Any = None) -> Any:
    """Give `f(*items)` for each position of arrays that have one shape."""
    return _run(_map, stream, closed(f), arrays, out)


def reduce(op: _Operator, a: Any, identity: Any, *, offsets: Any = None, stream: Any = None) -> Any:
    """Combine the items along the last axis, or those of each segment between two `offsets`."""
    return _run(_reduce, stream, frozen(op), a, identity, offsets)


def scan(
    op: _Operator,
    a: Any,
    identity: Any,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Any = None,
    out: Any = None,
    stream: Any = None,
) -> Any:
    """Give what `reduce` would for each prefix, or with `reverse` for each suffix.

    If `exclusive`, each result leaves out the item at its own position.
    """
    entry = _scan(bool(exclusive), bool(reverse))
    return _run(entry, stream, frozen(op), a, identity, offsets, out)


def gather(a: Any, index: Any, out: Any = None, *, stream: Any = None) -> Any:
    """Give `a[index[i]]` for each `i`. `index` is an array, or a function of `i`."""
    return _run(_gather, stream, a, closed(index), out)


def scatter(a: Any, index: Any, out: Any, *, stream: Any = None) -> Any:
    """Do `out[index[i]] = a[i]` for each `i`, and give `out`. `index` may be a function of `i`."""
    return _run(_scatter, stream, a, closed(index), out)


def partition(pred: _Operator, a: Any, out: Any = None, *, stream: Any = None) -> Any:
    """Give the items for which `pred` is true and then the others, in order, and the first count."""
    return _run(_partition, stream, closed(pred), a, out)


def filter(pred: _Operator, a: Any, *, stream: Any = None) -> Any:
    """Give the items for which `pred` is true, in order."""
    return _run(_filter, stream, closed(pred), a)


def reduce_by_index(
    op: _Operator, keys: Any, values: Any, identity: Any, size: int, *, stream: Any = None
) -> Any:
    """Give, for each key in `range(size)`, the reduction of the values that have it."""
    return _run(_reduce_by_index, stream, frozen(op), keys, values, identity, size)


def radix_sort(
    keys: Any, values: Any = None, *, descending: bool = False, out: Any = None, stream: Any = None
) -> Any:
    """Sort stably, with NaN last. Give the keys, or the pair of the keys and the values."""
    return _run(_radix_sort, stream, keys, values, bool(descending), out)


def radix_argsort(keys: Any, *, stream: Any = None) -> Any:
    """Give the positions that sort the keys stably, with NaN last."""
    return _run(_radix_argsort, stream, keys)


def _run(entry: Any, stream: Any, *arguments: Any) -> Any:
    if stream and not is_stream(stream):
        raise TypeError(f"'stream' must come from ferrule.cuda, and is {type(stream).__name__}")
    try:
        return entry._call(arguments, {}, [stream] if stream else [])
    except NumbaError as error:
        from ferrule._compiler.diagnostics import blame_caller

        blame_caller(error, entry.py_func.__code__.co_filename, sys._getframe(2))
        raise


def _compiled(name: str, entry: _Operator) -> _Operator:
    entry.__name__ = entry.__qualname__ = name
    entry.__code__ = entry.__code__.replace(co_name=name)
    return make(entry, _THREADED, None)


@cache
def _scan(exclusive: bool, reverse: bool) -> _Operator:
    return _compiled(
        "scan",
        lambda op, a, identity, offsets, out: scan(
            op, a, identity, exclusive=exclusive, reverse=reverse, offsets=offsets, out=out
        ),
    )


_map = _compiled("map", lambda f, arrays, out: map(f, *arrays, out=out))
_reduce = _compiled(
    "reduce", lambda op, a, identity, offsets: reduce(op, a, identity, offsets=offsets)
)
_gather = _compiled("gather", lambda a, index, out: gather(a, index, out))
_scatter = _compiled("scatter", lambda a, index, out: scatter(a, index, out))
_partition = _compiled("partition", lambda pred, a, out: partition(pred, a, out))
_filter = _compiled("filter", lambda pred, a: filter(pred, a))
_reduce_by_index = _compiled(
    "reduce_by_index",
    lambda op, keys, values, identity, size: reduce_by_index(op, keys, values, identity, size),
)
_radix_sort = _compiled(
    "radix_sort",
    lambda keys, values, descending, out: radix_sort(keys, values, descending=descending, out=out),
)
_radix_argsort = _compiled("radix_argsort", lambda keys: radix_argsort(keys))

overload(map, _THREADED)(mapping.type_map)
overload(gather, _THREADED)(mapping.type_gather)
overload(scatter, _THREADED)(mapping.type_scatter)
overload(reduce, _THREADED)(combining.type_reduce)
overload(scan, _THREADED, prefer_literal=True)(combining.type_scan)
overload(reduce_by_index, _THREADED)(combining.type_reduce_by_index)
overload(partition, _THREADED)(splitting.type_partition)
overload(filter, _THREADED)(splitting.type_filter)
overload(radix_sort, _THREADED)(radix.type_sort)
overload(radix_argsort, _THREADED)(radix.type_argsort)
