"""The `math` functions of whole sequences."""

import math as module
import operator
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, math, require
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import FLOAT64, REAL, Impl, promote, scalar_items
from ferrule.prelude.iterables import define_fold

# Partial sums share no bit position, and a float64 spans this many.
_MOST_PARTIALS = 2099

define_fold(module.prod, operator.mul, 1)


@register_jitable
def _absorb(partials: Any, count: int, x: float) -> int:
    """Add `x` to Shewchuk's exact, ascending partial sums. Give their new count."""
    kept = 0
    for partial in partials[:count]:
        large, small = (x, partial) if abs(x) >= abs(partial) else (partial, x)
        x = large + small
        lost = small - (x - large)
        partials[kept] = lost
        kept += lost != 0
    require(abs(x) < np.inf, OverflowError, "intermediate overflow in fsum")
    partials[kept] = x
    return kept + (x != 0)


@register_jitable
def _rounded_total(partials: Any, count: int) -> float:
    total = lost = 0.0
    while count > 0 and lost == 0:
        count -= 1
        previous = total
        total += partials[count]
        lost = partials[count] - (total - previous)
    # If that was a tie, the partials that remain break it.
    leans_further = count > 0 and (lost < 0) == (partials[count - 1] < 0)
    if leans_further and (total + 2 * lost) - total == 2 * lost:
        return total + 2 * lost
    return total


@register_jitable(inline="never")
def _exact_sum(values: Any) -> float:
    partials = allocate((_MOST_PARTIALS,), FLOAT64, "C", False)
    count, infinities, has_nan = 0, 0.0, False
    for x in values:
        if abs(x) < np.inf:
            count = _absorb(partials, count, x)
        elif x == x:
            infinities += x
        else:
            has_nan = True
    require(infinities == infinities, ValueError, "-inf + inf in fsum")
    if has_nan:
        return np.nan
    return infinities if infinities else _rounded_total(partials, count)


@overload(module.fsum)
def _fsum(seq: Any) -> Impl:
    if scalar_items(seq, REAL) is None:
        return None
    return lambda seq: _exact_sum(np.asarray(seq, FLOAT64))


@register_jitable
def _pairs(p: Any, q: Any, dtype: Any) -> Any:
    require(len(p) == len(q), ValueError, "both inputs must have the same length")
    return np.asarray(p, dtype), np.asarray(q, dtype)


@overload(module.dist)
def _dist(p: Any, q: Any) -> Impl:
    def dist(p: Any, q: Any) -> float:
        left, right = _pairs(p, q, FLOAT64)
        length = 0.0
        for i in range(len(left)):
            length = math("hypot", length, left[i] - right[i])
        return length

    return dist if scalar_items(p, REAL) and scalar_items(q, REAL) else None


def _sumprod(p: Any, q: Any) -> Impl:
    left, right = scalar_items(p, REAL), scalar_items(q, REAL)
    if not left or not right:
        return None
    dtype = promote(*left, *right)
    return lambda p, q: np.dot(*_pairs(p, q, dtype))


if hasattr(module, "sumprod"):
    overload(module.sumprod)(_sumprod)
