"""Finding and moving the items that a boolean array selects."""

from operator import getitem
from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, call_c, each, places, require, selected, threading
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import BOOL, INT64, Impl, function_and_method, nested_dtype, nested_rank
from ferrule.prelude.strided import detached

_WRONG_COUNT = (
    "NumPy boolean array indexing assignment cannot assign {} input values "
    "to the {} output values where the mask is true"
)


@register_jitable
def _count_true(mask: Any) -> int:
    layout = mask.shape + mask.strides
    return call_c("fr_rt_count_true", INT64, mask, layout, mask.ndim, threading())


@register_jitable
def _coordinates(a: Any) -> Any:
    """Give a row for each axis, and a column for each item that is true."""
    mask = np.asarray(a, BOOL)
    count = _count_true(mask)
    rows = allocate((mask.ndim, count), INT64, "C", False)
    layout = mask.shape + mask.strides
    call_c("fr_rt_find_true", None, mask, layout, mask.ndim, rows, count, threading())
    return rows


@register_jitable
def load_selected(a: Any, mask: Any) -> Any:
    """Give a[mask], for a mask of the same shape. Devices have a form of their own."""
    return selected(a, mask)


@register_jitable
def require_count(values: Any, count: int) -> None:
    require(len(values) == count, ValueError, _WRONG_COUNT, len(values), count)


@register_jitable
def store_selected(a: Any, mask: Any, values: Any) -> None:
    """Do a[mask] = values, for a mask of the same shape and a 0-d or 1-d array of a's dtype."""
    items, stride = detached(a, values), 0
    if values.ndim == 1 and len(values) != 1:
        require_count(values, _count_true(mask))
        stride = items.strides[0]
    chosen = detached(a, mask)
    layout = a.shape + chosen.strides + a.strides
    rank, size = a.ndim, a.itemsize
    call_c(
        "fr_rt_move_selected", None, chosen, a, layout, rank, size, items, stride, 1, threading()
    )


@function_and_method(np.nonzero)
def _nonzero(a: Any) -> Impl:
    if nested_dtype(a) is None:
        return None
    if nested_rank(a) == 0:
        raise TypingError("nonzero is not defined for a 0-d array; use np.atleast_1d on it")
    return lambda a: each(getitem, (_coordinates(a),), places(np.shape(a)))


@overload(np.flatnonzero)
def _flatnonzero(a: Any) -> Impl:
    return None if nested_dtype(a) is None else lambda a: _coordinates(np.ravel(a))[0]


@overload(np.argwhere)
def _argwhere(a: Any) -> Impl:
    return None if nested_dtype(a) is None else lambda a: _coordinates(a).T
