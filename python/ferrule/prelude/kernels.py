"""The part of the kernel language that is plain arithmetic."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, math, select
from ferrule.cuda import _language as cuda
from ferrule.extending import overload
from ferrule.prelude.common import REAL, Impl, are_scalars, inexact, is_scalar, jitable, promote
from ferrule.prelude.math_functions import _fma

overload(cuda.fma)(_fma)


@overload(cuda.cbrt)
def _cbrt(x: Any) -> Impl:
    if not are_scalars(REAL, x):
        return None
    dtype = inexact(promote(x))
    return lambda x: math("cbrt", cast(x, dtype))


@overload(cuda.popc)
def _popc(x: Any) -> Impl:
    return (lambda x: math("popcount", x)) if is_scalar(x, "iu") else None


@overload(cuda.clz)
def _clz(x: Any) -> Impl:
    return (lambda x: math("leading_zeros", x)) if is_scalar(x, "iu") else None


@overload(cuda.ffs)
def _ffs(x: Any) -> Impl:
    if not is_scalar(x, "iu"):
        return None
    return lambda x: np.uint32(select(x == 0, 0, np.int64(math("trailing_zeros", x)) + 1))


@overload(cuda.brev)
def _brev(x: Any) -> Impl:
    if not is_scalar(x, "iu"):
        return None

    def reverse(x: Any) -> Any:
        bits = _swap(cast(x, np.uint64), 0x5555555555555555, 1)
        bits = _swap(_swap(bits, 0x3333333333333333, 2), 0x0F0F0F0F0F0F0F0F, 4)
        bits = _swap(_swap(bits, 0x00FF00FF00FF00FF, 8), 0x0000FFFF0000FFFF, 16)
        unused = np.uint64(64 - 8 * x.dtype.itemsize)
        return cast(_swap(bits, 0x00000000FFFFFFFF, 32) >> unused, x.dtype)

    return reverse


@jitable
def _swap(bits: Any, low: int, width: int) -> Any:
    mask, shift = np.uint64(low), np.uint64(width)
    return (bits & mask) << shift | (bits >> shift) & mask


@overload(cuda.selp)
def _selp(predicate: Any, a: Any, b: Any) -> Impl:
    return (lambda predicate, a, b: select(predicate, a, b)) if is_scalar(predicate, REAL) else None


@overload(cuda.lanemask_lt)
def _lanemask_lt() -> Impl:
    return lambda: np.uint32((1 << cuda.laneid) - 1)


@overload(cuda.const.array_like)
def _array_like(array: Any) -> Impl:
    """A global array is a constant already."""
    return (lambda array: array) if isinstance(array, types.Array) and not array.mutable else None


@overload(cuda.cg.this_grid)
def _this_grid() -> Impl:
    return lambda: cuda.cg.GridGroup
