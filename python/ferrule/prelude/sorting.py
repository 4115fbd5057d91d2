"""Sorting and partitioning along any axis. `src/routines` runs NumPy's own loops."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, call_c, cast, each, places, require
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import (
    INT64,
    NUMERIC,
    Impl,
    absent,
    constant,
    function_and_method,
    is_scalar,
    nested_dtype,
    nested_rank,
)
from ferrule.prelude.strided import checked_axis

ORDERED = NUMERIC + "mM"
SORTABLE = ORDERED + "SU"
_IS_STABLE = {None: 0, "quicksort": 0, "heapsort": 0, "mergesort": 1, "stable": 1}
_FAILED = "out of memory while sorting"


def checked_dtype(value: Any, kinds: str = ORDERED) -> np.dtype:
    """Give the dtype of anything like an array, which must be of these kinds."""
    dtype = nested_dtype(value)
    if dtype is None or dtype.kind not in kinds:
        names = {"c": "numbers", "f": "real numbers"}
        wanted = next((name for kind, name in names.items() if kind in kinds), "integers")
        raise TypingError(f"expected an array of {wanted}, not {value}")
    return dtype


def dtype_number(a: Any) -> Any:
    """Give NumPy's number for the dtype of an array."""


@overload(dtype_number)
def _dtype_number(a: Any) -> Impl:
    number = checked_dtype(a).num
    return lambda a: number


def _item_code(a: Any) -> Any:
    """Give the dtype of an array as `routines/sort.c` takes it."""


@overload(_item_code)
def _item_code_by_type(a: Any) -> Impl:
    dtype = checked_dtype(a, SORTABLE)
    code = dtype.num + (256 * dtype.itemsize if dtype.kind in "SU" else 0)
    return lambda a: code


@register_jitable
def _lanes(a: Any, axis: Any) -> Any:
    return a, a.shape + a.strides, a.ndim, checked_axis(axis, a.ndim), _item_code(a)


@register_jitable
def _arrange(a: Any, axis: Any, is_stable: int, ranks: Any) -> None:
    request = (is_stable, ranks, len(ranks))
    require(call_c("fr_host_sort", INT64, *_lanes(a, axis), *request), MemoryError, _FAILED)


@register_jitable
def _rank(order: Any, a: Any, axis: Any, is_stable: int, ranks: Any, refines: int) -> Any:
    request = (is_stable, ranks, len(ranks), order, refines)
    require(call_c("fr_host_argsort", INT64, *_lanes(a, axis), *request), MemoryError, _FAILED)
    return order


@register_jitable
def _order_of(a: Any, axis: Any, is_stable: int, ranks: Any) -> Any:
    return _rank(allocate(a.shape, INT64, "C", False), a, axis, is_stable, ranks, 0)


@register_jitable
def _copy_for(a: Any, axis: Any) -> Any:
    """Give an array that may be rearranged, and its axis."""
    return (np.asarray(a).flatten(), 0) if axis is None else (np.array(a), axis)


@register_jitable
def _view_for(a: Any, axis: Any) -> Any:
    return (np.ravel(a), 0) if axis is None or np.ndim(a) == 0 else (np.asarray(a), axis)


def _check_in_place(a: Any) -> None:
    if not a.mutable:
        raise TypingError("cannot sort a read-only array in place")


def _stability(a: Any, kind: Any, stable: Any) -> int:
    checked_dtype(a, SORTABLE)
    if (name := constant(kind, "kind")) not in _IS_STABLE:
        raise TypingError(f"{name!r} is not a kind of sort")
    if name is not None and not absent(stable):
        raise TypingError("'kind' and 'stable' cannot both be given")
    return _IS_STABLE[name] or int(bool(constant(stable, "stable")))


@overload(np.sort, prefer_literal=True)
def _sorted(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Impl:
    is_stable = _stability(a, kind, stable)

    def sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
        out, along = _copy_for(a, axis)
        _arrange(out, along, is_stable, ())
        return out

    return sort


@overload_method(types.Array, "sort", prefer_literal=True)
def _sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Impl:
    _check_in_place(a)
    is_stable = _stability(a, kind, stable)
    return lambda a, axis=-1, kind=None, *, stable=None: _arrange(a, axis, is_stable, ())


@function_and_method(np.argsort, prefer_literal=True)
def _argsort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Impl:
    is_stable = _stability(a, kind, stable)
    return lambda a, axis=-1, kind=None, *, stable=None: _order_of(
        *_view_for(a, axis), is_stable, ()
    )


@register_jitable
def _checked_rank(kth: Any, length: int) -> int:
    is_inside = (length == 0) | ((-length <= kth) & (kth < length))
    require(is_inside, ValueError, "kth(={}) out of bounds ({})", kth, length)
    return cast(kth, INT64) + length * (kth < 0)


def _ranks(kth: Any, a: Any, axis: Any) -> Any:
    """Give the places that must be right, in order."""


@overload(_ranks)
def _ranks_by_type(kth: Any, a: Any, axis: Any) -> Impl:
    checked_dtype(kth, "iu")
    if is_scalar(kth):
        return lambda kth, a, axis: (_checked_rank(kth, a.shape[checked_axis(axis, a.ndim)]),)

    def several(kth: Any, a: Any, axis: Any) -> Any:
        ranks = np.array(kth, INT64).ravel()
        for i, rank in enumerate(ranks):
            ranks[i] = _ranks(rank, a, axis)[0]
        ranks.sort()
        return ranks

    return several


def _check_selection(a: Any, kind: Any) -> None:
    checked_dtype(a, SORTABLE)
    if constant(kind, "kind") != "introselect":
        raise TypingError("the only kind of partition is 'introselect'")


@overload(np.partition)
def _partitioned(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Impl:
    _check_selection(a, kind)

    def partition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Any:
        out, along = _copy_for(a, axis)
        out.partition(kth, along)
        return out

    return partition


@overload_method(types.Array, "partition")
def _partition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Impl:
    _check_in_place(a)
    _check_selection(a, kind)
    return lambda a, kth, axis=-1, kind="introselect": _arrange(a, axis, 0, _ranks(kth, a, axis))


@function_and_method(np.argpartition)
def _argpartition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Impl:
    _check_selection(a, kind)

    def argpartition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Any:
        keys, along = _view_for(a, axis)
        return _order_of(keys, along, 0, _ranks(kth, keys, along))

    return argpartition


@register_jitable
def _refine(order: Any, axis: Any, place: int, key: Any) -> None:
    require(np.shape(key) == order.shape, ValueError, "all keys need to be the same shape")
    _rank(order, np.asarray(key), axis, 1, (), cast(place > 0, INT64))


@overload(np.lexsort)
def _lexsort(keys: Any, axis: Any = -1) -> Impl:
    if nested_rank(keys) < 2:
        raise TypingError(f"expected a sequence of arrays as keys, not {keys}")
    is_tuple = isinstance(keys, types.BaseTuple)

    def lexsort(keys: Any, axis: Any = -1) -> Any:
        require(len(keys) > 0, TypeError, "need sequence of keys with len > 0 in lexsort")
        order = allocate(np.shape(keys[0]), INT64, "C", False)
        if is_tuple:
            each(_refine, (order, axis), places(keys), keys)
        else:
            for place in range(len(keys)):
                _refine(order, axis, place, keys[place])
        return order

    return lexsort
