"""Products of vectors, matrices and tensors."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import fold, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    Impl,
    absent,
    are_operands,
    constant,
    dtype_of,
    function_and_method,
    inexact,
    is_array,
    nested_dtype,
    rank_of,
)
from ferrule.prelude.gufuncs import blank, joint_stack, operand, runner
from ferrule.prelude.ufunc import deliver

_MISALIGNED = "shapes {} and {} not aligned: {} != {}"


def _product_dtype(a: Any, b: Any) -> np.dtype:
    dtypes = nested_dtype(a), nested_dtype(b)
    if any(dtype is None or dtype.kind not in "biufc" for dtype in dtypes):
        raise TypingError(f"cannot multiply {a} and {b} as matrices")
    return np.result_type(*dtypes)


def multiply_stacks(a: Any, b: Any, product: Any) -> None:
    """Store the products of stacks of matrices, all of one dtype."""


@overload(multiply_stacks)
def _multiply_stacks(a: Any, b: Any, product: Any) -> Impl:
    run = runner(np.matmul, dtype_of(a), dtype_of(a))

    def multiply(a: Any, b: Any, product: Any) -> None:
        run(a, b, product)

    return multiply


@overload(np.matmul)
def _matmul(x1: Any, x2: Any, out: Any = None) -> Impl:
    dtype = _product_dtype(x1, x2)
    if rank_of(x1) == 0 or rank_of(x2) == 0:
        raise TypingError("a matrix product takes arrays of 1 or more dimensions")

    def matmul(x1: Any, x2: Any, out: Any = None) -> Any:
        inner = x2.shape[0] if x2.ndim == 1 else x2.shape[-2]
        fits = x1.shape[-1] == inner
        require(fits, ValueError, _MISALIGNED, x1.shape, x2.shape, x1.shape[-1], inner)
        a, b = operand(x1, dtype), operand(x2, dtype)
        if a.ndim == 1 and b.ndim == 1:
            return deliver(np.sum(a * b, None, dtype), out)
        rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
        product = blank(joint_stack(a.shape[:-2], b.shape[:-2]) + rows + columns, dtype)
        if a.ndim == 1:
            multiply_stacks(a[None, :], b, product[..., None, :])
        elif b.ndim == 1:
            multiply_stacks(a, b[:, None], product[..., None])
        else:
            multiply_stacks(a, b, product)
        return deliver(product, out)

    return matmul


@overload(operator.matmul)
def _matmul_operator(a: Any, b: Any) -> Impl:
    takes = (is_array(a) or is_array(b)) and all(nested_dtype(x) is not None for x in (a, b))
    return (lambda a, b: np.matmul(np.asarray(a), np.asarray(b))) if takes else None


@overload(operator.imatmul)
def _matmul_in_place(a: Any, b: Any) -> Impl:
    if not is_array(a) or rank_of(b) < 2:
        return None
    if not np.can_cast(_product_dtype(a, b), dtype_of(a), "same_kind"):
        raise TypingError(f"cannot store the product with {b} in {a}")

    def in_place(a: Any, b: Any) -> Any:
        require(b.shape[-1] == b.shape[-2], ValueError, "the right side of @= must be square")
        return np.matmul(a, b, a)

    return in_place


@register_jitable
def _count(shape: tuple[int, ...]) -> int:
    return 1 if len(shape) == 0 else shape[0] * _count(shape[1:])


@register_jitable
def _contract(a: Any, free: Any, summed: Any, b: Any, others: Any) -> Any:
    """Sum over the last axes of `a` and the first of `b`, which have the shape `summed`."""
    size = _count(summed)
    product = a.reshape(_count(free), size) @ b.reshape(size, _count(others))
    return product.reshape(free + others)


@function_and_method(np.dot)
def _dot(a: Any, b: Any, out: Any = None) -> Impl:
    dtype = _product_dtype(a, b)
    if not are_operands(a, b):
        return lambda a, b, out=None: np.dot(np.asarray(a), np.asarray(b), out)
    if rank_of(a) == 0 or rank_of(b) == 0:
        return lambda a, b, out=None: np.multiply(np.asarray(a, dtype), np.asarray(b, dtype), out)
    if a.ndim == 1 or b.ndim <= 2:
        return lambda a, b, out=None: np.matmul(a, b, out)
    order = (b.ndim - 2, *range(b.ndim - 2), b.ndim - 1)
    return lambda a, b, out=None: deliver(np.tensordot(a, b.transpose(order), 1), out)


@overload(np.tensordot, prefer_literal=True)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Impl:
    _product_dtype(a, b)
    if isinstance(axes, types.BaseTuple) and len(axes) == 2:
        left, right = (
            [
                constant(axis, "axes")
                for axis in (side if isinstance(side, types.BaseTuple) else [side])
            ]
            for side in axes
        )
    else:
        given = constant(axes, "axes")
        left, right = list(range(-given, 0)), list(range(given))
    try:
        left = list(np.lib.array_utils.normalize_axis_tuple(left, rank_of(a)))
        right = list(np.lib.array_utils.normalize_axis_tuple(right, rank_of(b)))
    except ValueError as error:
        raise TypingError(str(error)) from None
    count, split = len(right), a.ndim - len(left)
    a_order = (*(axis for axis in range(a.ndim) if axis not in left), *left)
    b_order = (*right, *(axis for axis in range(b.ndim) if axis not in right))

    def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
        x, y = a.transpose(a_order), b.transpose(b_order)
        require(x.shape[split:] == y.shape[:count], ValueError, "shape-mismatch for sum")
        return _contract(x, x.shape[:split], x.shape[split:], y, y.shape[count:])

    return tensordot


@overload(np.vdot)
def _vdot(a: Any, b: Any) -> Impl:
    if _product_dtype(a, b).kind == "c":
        return lambda a, b: np.conj(np.ravel(a)) @ np.ravel(b)
    return lambda a, b: np.ravel(a) @ np.ravel(b)


@overload(np.inner)
def _inner(a: Any, b: Any) -> Impl:
    if rank_of(a) == 0 or rank_of(b) < 2:
        return lambda a, b: np.dot(a, b)
    return lambda a, b: np.tensordot(a, b, (-1, -1))


@overload(np.outer)
def _outer(a: Any, b: Any, out: Any = None) -> Impl:
    dtype = _product_dtype(a, b)

    def outer(a: Any, b: Any, out: Any = None) -> Any:
        x, y = np.ravel(np.asarray(a, dtype)), np.ravel(np.asarray(b, dtype))
        return np.multiply(x[:, None], y[None, :], out)

    return outer


@register_jitable
def _pairwise_products(first: Any, second: Any) -> tuple[int, ...]:
    if len(first) == 0:
        return ()
    return (first[0] * second[0], *_pairwise_products(first[1:], second[1:]))


@overload(np.kron)
def _kron(a: Any, b: Any) -> Impl:
    dtype = _product_dtype(a, b)
    if rank_of(a) == 0 or rank_of(b) == 0:
        return lambda a, b: np.dot(a, b)
    rank, whole = max(a.ndim, b.ndim), slice(None)
    pad_a, pad_b = (None,) * (rank - a.ndim), (None,) * (rank - b.ndim)
    coarse, fine = (whole, None) * rank, (None, whole) * rank

    def kron(a: Any, b: Any) -> Any:
        x, y = operand(a, dtype)[pad_a], operand(b, dtype)[pad_b]
        return (x[coarse] * y[fine]).reshape(_pairwise_products(x.shape, y.shape))

    return kron


@overload(np.cross)
def _cross(a: Any, b: Any) -> Impl:
    dtype = _product_dtype(a, b)

    def cross(a: Any, b: Any) -> Any:
        x, y = np.asarray(a, dtype), np.asarray(b, dtype)
        are_triples = (x.shape[-1] == 3) & (y.shape[-1] == 3)
        require(are_triples, ValueError, "a cross product takes vectors of 3 items")
        out = blank((*joint_stack(x.shape[:-1], y.shape[:-1]), 3), dtype)
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            out[..., i] = x[..., j] * y[..., k] - x[..., k] * y[..., j]
        return out

    return cross


@overload(np.linalg.matrix_power)
def _matrix_power(a: Any, n: Any) -> Impl:
    if rank_of(a) < 2 or absent(n) or not isinstance(n, types.Integer):
        return None
    can_invert = inexact(dtype_of(a)) == dtype_of(a)

    def matrix_power(a: Any, n: int) -> Any:
        size = a.shape[-1]
        is_square = size == a.shape[-2]
        require(is_square, np.linalg.LinAlgError, "Last 2 dimensions of the array must be square")
        require(can_invert or n >= 0, ValueError, "a negative power needs a matrix of floats")
        factor = np.linalg.inv(a) if can_invert and n < 0 else a.copy()
        result, left = blank(a.shape, a.dtype), abs(n)
        result[...] = np.eye(size, dtype=a.dtype)
        is_identity = True
        while left:
            if left & 1:
                result, is_identity = factor if is_identity else result @ factor, False
            left >>= 1
            if left:
                factor = factor @ factor
        return result

    return matrix_power


@overload(np.linalg.multi_dot)
def _multi_dot(arrays: Any) -> Impl:
    if not isinstance(arrays, types.BaseTuple) or len(arrays) < 2:
        return None
    if any(rank_of(a) != 2 for a in arrays.types[1:-1]):
        raise TypingError("only the first and the last of the arrays may be vectors")
    if rank_of(arrays.types[-1]) == 1:
        # Starting from the vector avoids every product of two matrices.
        return lambda arrays: fold(_premultiplied, arrays[-1], arrays[-2::-1])
    return lambda arrays: fold(operator.matmul, arrays[0], arrays[1:])


@register_jitable
def _premultiplied(right: Any, left: Any) -> Any:
    return left @ right
