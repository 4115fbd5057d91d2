"""Diagonals and triangles of matrices."""

from operator import add
from typing import Any

import numpy as np

from ferrule._intrinsics import (
    allocate,
    cast,
    elementwise,
    fold,
    indices,
    read_only,
    require,
    select,
    view,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import BOOL, FLOAT64, INT64, Impl, chosen_dtype, implements, nested_rank
from ferrule.prelude.strided import detached, move, restrided


@register_jitable
def _diagonal_of(a: Any, k: Any) -> Any:
    """See diagonal `k` of the last two axes."""
    (rows, columns), (down, across) = a.shape[-2:], a.strides[-2:]
    offset = cast(k, INT64)
    row, column = min(-min(max(offset, -rows), 0), rows), min(max(offset, 0), columns)
    shape = a.shape[:-2] + (min(rows - row, columns - column),)
    strides = a.strides[:-2] + (down + across,)
    return view(a, row * down + column * across, shape, strides, a.dtype, "A")


@implements(np.diagonal, is_method=True)
def _diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    return read_only(_diagonal_of(np.moveaxis(a, (axis1, axis2), (-2, -1)), offset))


@implements(np.trace, is_method=True, prefer_literal=True)
def _trace(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None) -> Any:
    items = np.diagonal(a, offset, axis1, axis2)
    return items.sum(dtype=dtype) if items.ndim == 1 else items.sum(axis=-1, dtype=dtype)


@implements(np.diagflat)
def _diagflat(v: Any, k: Any = 0) -> Any:
    items = np.ravel(v)
    out = allocate((len(items) + abs(k),) * 2, items.dtype, "C", True)
    move(_diagonal_of(out, k), items)
    return out


@overload(np.diag)
def _diag(v: Any, k: Any = 0) -> Impl:
    if nested_rank(v) not in (1, 2):
        raise TypingError("the input of np.diag must be 1-d or 2-d")
    function = np.diagflat if nested_rank(v) == 1 else np.diagonal
    return lambda v, k=0: function(v, k)


@implements(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any, wrap: Any = False) -> None:
    require(a.ndim >= 2, ValueError, "array must be at least 2-d")
    is_square = a.ndim == 2 or a.shape[1:] == a.shape[:-1]
    require(is_square, ValueError, "All dimensions of input must be of equal length")
    values, done = detached(a, np.asarray(val, a.dtype).ravel()), 0
    # A tall matrix wraps round after a gap of one row.
    for row in range(0, len(a) if len(values) > 0 else 0, a.shape[1] + 1 if wrap else len(a) + 1):
        line = restrided(a[row:], (min(len(a) - row, a.shape[1]),), (fold(add, 0, a.strides),))
        for i in range(len(line)):
            line[i] = values[done]
            done = select(done + 1 == len(values), 0, done + 1)


@register_jitable
def _is_low(row: int, column: int, k: Any, dtype: Any) -> Any:
    return cast(column - row <= k, dtype)


@overload(np.tri, prefer_literal=True)
def _tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Impl:
    item = chosen_dtype(dtype, FLOAT64)
    return lambda N, M=None, k=0, dtype=None: elementwise(
        _is_low, indices(N)[:, None], indices(N if M is None else M), k, item
    )


@register_jitable
def _kept(item: Any, row: int, column: int, k: Any, is_low: bool, zero: Any) -> Any:
    return select((column - row <= k) == is_low, item, zero)


@register_jitable
def _triangle(m: Any, k: Any, is_low: bool) -> Any:
    a = np.asarray(m)
    rows, columns = (a.shape * 2)[-2:]
    zero = cast(0, a.dtype)
    return elementwise(_kept, a, indices(rows)[:, None], indices(columns), k, is_low, zero)


implements(np.tril)(lambda m, k=0: _triangle(m, k, True))
implements(np.triu)(lambda m, k=0: _triangle(m, k - 1, False))
implements(np.tril_indices)(lambda n, k=0, m=None: np.tri(n, m, k, BOOL).nonzero())
implements(np.triu_indices)(lambda n, k=0, m=None: (~np.tri(n, m, k - 1, BOOL)).nonzero())
implements(np.diag_indices, prefer_literal=True)(lambda n, ndim=2: (indices(n),) * ndim)


@implements(np.tril_indices_from)
def _tril_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.tril_indices(rows, k, columns)


@implements(np.triu_indices_from)
def _triu_indices_from(arr: Any, k: Any = 0) -> Any:
    rows, columns = arr.shape
    return np.triu_indices(rows, k, columns)


@implements(np.diag_indices_from)
def _diag_indices_from(arr: Any) -> Any:
    is_square = arr.ndim >= 2 and arr.shape[1:] == arr.shape[:-1]
    require(is_square, ValueError, "the input must have two or more dimensions of equal length")
    return np.diag_indices(len(arr), arr.ndim)
