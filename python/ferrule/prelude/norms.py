"""Norms of vectors and matrices."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, elementwise, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import Impl, absent, constant, dtype_of, inexact, is_array, real_part


@register_jitable
def _squared(x: Any) -> Any:
    return x * x if x.dtype.kind == "f" else x.real * x.real + x.imag * x.imag


@register_jitable(prefer_literal=True)
def _vector_norm(a: Any, order: Any, axis: Any, keepdims: Any, real: Any) -> Any:
    if order == np.inf:
        return np.abs(a).max(axis=axis, keepdims=keepdims)
    if order == -np.inf:
        return np.abs(a).min(axis=axis, keepdims=keepdims)
    if order == 0:
        return (a != 0).astype(real).sum(axis=axis, keepdims=keepdims)
    if order == 1:
        return np.abs(a).sum(axis=axis, keepdims=keepdims)
    if order == 2:
        return np.sqrt(elementwise(_squared, a).sum(axis=axis, keepdims=keepdims))
    total = (np.abs(a) ** cast(order, real)).sum(axis=axis, keepdims=keepdims)
    return np.power(total, cast(1 / order, real))


@register_jitable
def _matrix_norm(a: Any, order: Any) -> Any:
    """Give the norm of each matrix in the last two axes."""
    is_known = abs(order) == 1 or abs(order) == 2 or abs(order) == np.inf
    require(is_known, ValueError, "Invalid norm order for matrices.")
    if abs(order) == 2:
        sizes = np.linalg.svd(a, True, False)
    else:
        sizes = np.abs(a).sum(axis=-2) if abs(order) == 1 else np.abs(a).sum(axis=-1)
    return sizes.max(axis=-1) if order > 0 else sizes.min(axis=-1)


@overload(np.linalg.norm, prefer_literal=True)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Impl:
    if not is_array(x):
        return lambda x, ord=None, axis=None, keepdims=False: np.linalg.norm(
            np.asarray(x), ord, axis, keepdims
        )
    dtype, keeps = inexact(dtype_of(x)), bool(constant(keepdims, "keepdims"))
    real = real_part(dtype)
    name = ord.literal_value if isinstance(ord, types.StringLiteral) else None
    naxes = x.ndim if absent(axis) else len(axis) if isinstance(axis, types.BaseTuple) else 1
    if absent(ord) and (absent(axis) or naxes <= 2) or name in ("f", "fro") and naxes == 2:
        return lambda x, ord=None, axis=None, keepdims=False: np.sqrt(
            elementwise(_squared, np.asarray(x, dtype)).sum(axis=axis, keepdims=keeps)
        )
    if naxes == 1 and name is None:
        return lambda x, ord=None, axis=None, keepdims=False: _vector_norm(
            np.asarray(x, dtype), ord, axis, keeps, real
        )
    if naxes != 2 or name not in (None, "nuc"):
        raise TypingError(f"there is no such norm over {naxes} axes")

    def matrix_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
        axes = (0, 1) if axis is None else axis
        a = np.moveaxis(np.asarray(x, dtype), axes, (-2, -1))
        sizes = _matrix_norm(a, ord) if name is None else np.linalg.svd(a, True, False).sum(axis=-1)
        return np.expand_dims(np.asarray(sizes), axes) if keeps else sizes

    return matrix_norm


@overload(np.linalg.cond)
def _cond(x: Any) -> Impl:
    def cond(x: Any) -> Any:
        require(x.size > 0, np.linalg.LinAlgError, "cond is not defined on empty arrays")
        sizes = np.linalg.svd(x, True, False)
        largest, smallest = sizes.max(axis=-1), sizes.min(axis=-1)
        # A matrix of zeros is singular too.
        return np.divide(largest + (largest == 0), smallest)

    return cond if is_array(x) else None
