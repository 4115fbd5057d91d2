"""Parallel primitives that take your own operators.

Each runs where its arrays live, and can be called from Python or from compiled code. A tuple of
arrays works as an array of tuples. Operators that combine items need only be associative.
"""

from ferrule._algorithms import (
    filter,
    gather,
    map,
    partition,
    radix_argsort,
    radix_sort,
    reduce,
    reduce_by_index,
    scan,
    scatter,
)
from ferrule._public import publish as _publish

__all__ = [
    "filter",
    "gather",
    "map",
    "partition",
    "radix_argsort",
    "radix_sort",
    "reduce",
    "reduce_by_index",
    "scan",
    "scatter",
]

_publish(globals())
