"""Partition and filter. Each block counts its true items, a scan places it, and then it moves them."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast, each, elementwise, scan, select
from ferrule._language.threads import prange
from ferrule.extending import register_jitable
from ferrule.prelude.borrowing import borrowed, borrowed_beside, copy_back, item_of, stand_ins
from ferrule.prelude.columns import (
    check_columns,
    check_out,
    check_stream,
    columns_of,
    destinations,
    new_like,
    shaped_as,
    store,
)
from ferrule.prelude.common import INT64, UINT64, Impl, jitable, refuse
from ferrule.prelude.mapping import mapped

plus = jitable(lambda x, y: x + y)
_truth = jitable(lambda x: bool(x))
_unsigned = jitable(lambda x: cast(x, UINT64))


@register_jitable
def block_size() -> np.int64:
    return np.int64(1 << 14)


@register_jitable(parallel=True, inline="always")
def _judge(pred: Any, a: Any) -> Any:
    """Give each item's verdict, how many are true before each block, and how many in all."""
    verdicts = mapped(pred, (a,))
    if isinstance(verdicts, tuple):
        refuse("'pred' must return one value, not a tuple")
    flags, size = elementwise(_truth, verdicts), block_size()
    counts = allocate(((len(flags) + size - 1) // size + 1,), INT64, "C", True)
    for block in prange(len(counts) - 1):
        count = 0
        for i in range(block * size, min(block * size + size, len(flags))):
            count += flags[_unsigned(i)]
        counts[block + 1] = count
    starts = scan(plus, counts, 0, 0)
    return flags, starts, starts[-1]


@register_jitable(parallel=True, inline="always")
def _move_all(flags: Any, starts: Any, total: int, loans: Any, targets: Any) -> None:
    size = block_size()
    for block in prange(len(starts) - 1):
        ntrue = starts[block]
        for i in range(block * size, min(block * size + size, len(flags))):
            flag = flags[_unsigned(i)]
            at = select(flag, ntrue, total + i - ntrue)
            each(store, (_unsigned(at),), targets, each(item_of, (_unsigned(i),), loans))
            ntrue += flag


@register_jitable(parallel=True, inline="always")
def _move_true(flags: Any, starts: Any, loans: Any, targets: Any) -> None:
    size = block_size()
    for block in prange(len(starts) - 1):
        i, at, stop = block * size, starts[block], starts[block + 1]
        while at < stop:  # A false item is written over, which is quicker than a branch.
            each(store, (_unsigned(at),), targets, each(item_of, (_unsigned(i),), loans))
            at += flags[_unsigned(i)]
            i += 1


def type_partition(pred: Any, a: Any, out: Any = None, *, stream: Any = None) -> Impl:
    check_stream(stream)
    check_columns(a, "a", 1)
    check_out(out, a)

    def partition(pred: Any, a: Any, out: Any = None, *, stream: Any = None) -> Any:
        columns = columns_of(a)
        targets = destinations(out, columns, columns[0].shape)
        guarded = () if out is None else targets
        loans = each(borrowed_beside, (guarded,), columns)
        flags, starts, total = _judge(pred, a)
        written, are_copies = stand_ins(guarded, columns, loans)
        _move_all(flags, starts, total, loans, targets if out is None else written)
        each(copy_back, (), guarded, written, are_copies)
        return shaped_as(a, targets), total

    return partition


def type_filter(pred: Any, a: Any, *, stream: Any = None) -> Impl:
    check_stream(stream)
    check_columns(a, "a", 1)

    def filter_items(pred: Any, a: Any, *, stream: Any = None) -> Any:
        columns = columns_of(a)
        loans = each(borrowed, (), columns)
        flags, starts, total = _judge(pred, a)
        targets = each(new_like, ((total,),), columns)
        _move_true(flags, starts, loans, targets)
        return shaped_as(a, targets)

    return filter_items
