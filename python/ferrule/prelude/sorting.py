"""Sorting 1-d arrays with NumPy's own routines."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import call_c, indices, require
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method
from ferrule.prelude.common import (
    INT64,
    Impl,
    constant,
    dtype_of,
    function_and_method,
    is_array,
    refuse_axis,
)

_IS_STABLE = {None: 0, "quicksort": 0, "heapsort": 0, "mergesort": 1, "stable": 1}
_FAILED = "out of memory while sorting"


def _options(a: Any, axis: Any, kind: Any) -> tuple[int, int]:
    """Give NumPy's number for the dtype, and whether the sort must be stable."""
    if not is_array(a) or a.ndim != 1:
        raise TypingError(f"only 1-d arrays can be sorted, not {a}")
    if constant(axis, "axis") not in (None, 0, -1):
        refuse_axis(axis)
    if (name := constant(kind, "kind")) not in _IS_STABLE:
        raise TypingError(f"{name!r} is not a kind of sort")
    return dtype_of(a).num, _IS_STABLE[name]


@overload(np.sort, prefer_literal=True)
def _sorted(a: Any, axis: Any = -1, kind: Any = None) -> Impl:
    _options(a, axis, kind)

    def sort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
        out = a.copy()
        out.sort(-1, kind)
        return out

    return sort


def _is_dense(a: Any) -> bool:
    return a.layout == "C" and a.aligned


@overload_method(types.Array, "sort", prefer_literal=True)
def _sort(a: Any, axis: Any = -1, kind: Any = None) -> Impl:
    number, is_stable = _options(a, axis, kind)
    if not a.mutable:
        raise TypingError("cannot sort a read-only array in place")

    def in_place(a: Any, axis: Any = -1, kind: Any = None) -> None:
        status = call_c("fr_host_sort", INT64, a, a.size, number, is_stable)
        require(status == 0, MemoryError, _FAILED)

    def through_copy(a: Any, axis: Any = -1, kind: Any = None) -> None:
        a[:] = np.sort(a, -1, kind)

    return in_place if _is_dense(a) else through_copy


@function_and_method(np.argsort, prefer_literal=True)
def _argsort(a: Any, axis: Any = -1, kind: Any = None) -> Impl:
    number, is_stable = _options(a, axis, kind)
    is_dense = _is_dense(a)

    def argsort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
        keys, order = a if is_dense else a.copy(), indices(a.size)
        status = call_c("fr_host_argsort", INT64, keys, order, a.size, number, is_stable)
        require(status == 0, MemoryError, _FAILED)
        return order

    return argsort
