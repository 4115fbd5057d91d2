"""Combining items into the totals that they pick, on threads that each have totals of their own."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, call_c, view
from ferrule._language.threads import prange
from ferrule.extending import register_jitable
from ferrule.prelude.common import INT64, Function

# A thread takes enough items to repay waking it, and several for each total that it must merge.
_LEAST_ITEMS, _ITEMS_PER_TOTAL, _MOST_CHUNKS = 16384, 4, 256
# In items: keeps two threads' totals off one line of the cache.
_GAP = 64


@register_jitable
def _count_chunks(totals: Any, items: Any) -> int:
    grain = max(_LEAST_ITEMS, _ITEMS_PER_TOTAL * totals.size)
    limit = max(min(len(items), _MOST_CHUNKS), 1) if totals.flags.c_contiguous else 1
    return call_c("fr_rt_chunks", INT64, items.size, grain, 1, limit)


@register_jitable
def _part(a: Any, start: int, stop: int) -> Any:
    return None if a is None else a[start:stop]


@cache
def sharer(ufunc: np.ufunc, identity: Any, dtype: np.dtype) -> Function:
    """Give a function that shares out `tally(totals, *context, items, amounts)`."""
    # Only this zero leaves the sign of another alone.
    blank = -dtype.type(0) if ufunc is np.add and dtype.kind in "fc" else dtype.type(identity)

    def share(tally: Any, totals: Any, *rest: Any) -> None:
        context, items, amounts = rest[:-2], rest[-2], rest[-1]
        count, size = _count_chunks(totals, items), totals.size
        others = allocate((count - 1, size + _GAP), dtype, "C", False)
        others[...] = blank
        for chunk in prange(count):
            start, stop = len(items) * chunk // count, len(items) * (chunk + 1) // count
            other = view(others, (chunk - 1) * others.strides[0], totals.shape, None, dtype, "C")
            own = totals if chunk == 0 else other
            tally(*((own,) + context + (items[start:stop], _part(amounts, start, stop))))
        merged = view(totals, 0, (size,), None, dtype, "C")
        for row in others:
            for i in range(size):
                merged[i] = ufunc(merged[i], row[i])

    return register_jitable(share, parallel=True)
