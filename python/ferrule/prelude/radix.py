"""Stable sorting by the bits of the keys. The routine is src/routines/radix.c."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, call_c, cast, each, elementwise, require
from ferrule.errors import TypingError
from ferrule.extending import register_jitable
from ferrule.prelude.columns import (
    as_tuple,
    assign,
    check_columns,
    check_out,
    check_stream,
    columns_of,
    destinations,
    new_like,
    shaped_as,
)
from ferrule.prelude.common import (
    INT64,
    REAL,
    UINT64,
    Impl,
    absent,
    dtype_of,
    is_array,
    is_scalar,
    jitable,
)
from ferrule.prelude.strided import overlap

# With no check, which a device would have to wait for.
_item_at = jitable(lambda held, at: held[0][cast(at, UINT64)])
in_order = jitable(lambda order, column: elementwise(_item_at, (column,), order))


def _flips(keys: Any) -> tuple[np.uint64, np.uint64]:
    """Give the bits to invert in a key for ascending order, and for descending."""
    if not is_array(keys) or keys.ndim != 1 or dtype_of(keys).kind not in REAL:
        raise TypingError(
            f"'keys' must be a 1-dimensional array of integers, floats or bools, not {keys}"
        )
    bits = 8 * dtype_of(keys).itemsize
    sign = 1 << bits - 1 if dtype_of(keys).kind == "i" else 0
    return np.uint64(sign), np.uint64(sign ^ (1 << bits) - 1)


@register_jitable
def _run(keys: Any, flip: Any, target: Any, order: Any) -> None:
    """`target` is dense. `order` is empty if positions are not wanted."""
    spare, source = new_like(keys.shape, keys), keys
    if keys.strides[0] != keys.itemsize or overlap(keys, target):
        spare[:] = keys
        source = spare
    kind = len(keys), keys.itemsize, np.int64(keys.dtype.kind == "f"), flip
    orders = np.int64(len(order) > 0), order, new_like(order.shape, order)
    is_done = call_c("fr_host_radix_sort", INT64, source, *kind, target, spare, *orders)
    require(is_done, MemoryError, "there is no memory to sort in")


@register_jitable
def sort_keys(keys: Any, flip: Any, target: Any) -> None:
    is_dense = target.strides[0] == target.itemsize
    dense = target if is_dense else new_like(keys.shape, keys)
    _run(keys, flip, dense, allocate((0,), INT64, "C", False))
    if not is_dense:
        target[:] = dense


@register_jitable
def sort_with_order(keys: Any, flip: Any) -> Any:
    """Give the sorted keys, and where each was."""
    result, order = new_like(keys.shape, keys), allocate(keys.shape, INT64, "C", False)
    _run(keys, flip, result, order)
    return result, order


def type_sort(
    keys: Any, values: Any = None, *, descending: Any = False, out: Any = None, stream: Any = None
) -> Impl:
    check_stream(stream)
    up, down = _flips(keys)
    if not isinstance(descending, int) and not is_scalar(descending, "biu"):
        raise TypingError(f"'descending' must be True or False, not {descending}")
    if absent(values):
        check_out(out, keys)
    else:
        check_columns(values, "values", 1)
        if not absent(out) and not (isinstance(out, types.BaseTuple) and len(out) == 2):
            raise TypingError("with values, 'out' must be a pair: (keys, values)")
        for target, model in zip(() if absent(out) else out, (keys, values), strict=False):
            check_out(target, model)

    def sort(
        keys: Any,
        values: Any = None,
        *,
        descending: Any = False,
        out: Any = None,
        stream: Any = None,
    ) -> Any:
        flip = down if descending else up
        if values is None:
            target = destinations(out, (keys,), keys.shape)[0]
            sort_keys(keys, flip, target)
            return target
        columns = columns_of((keys,) + as_tuple(values))
        ordered, order = sort_with_order(keys, flip)
        moved = each(in_order, (order,), columns[1:])
        if out is None:
            return ordered, shaped_as(values, moved)
        targets = destinations(as_tuple(out[0]) + as_tuple(out[1]), columns, keys.shape)
        each(assign, (), targets, (ordered,) + moved)
        return out

    return sort


def type_argsort(keys: Any, *, stream: Any = None) -> Impl:
    check_stream(stream)
    up, _ = _flips(keys)
    return lambda keys, *, stream=None: sort_with_order(keys, up)[1]
