"""Linear systems, inverses and determinants, by NumPy's LAPACK."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ferrule._intrinsics import require
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import FLOAT64, INT32, Impl, real_part
from ferrule.prelude.gufuncs import (
    blank,
    finished,
    joint_stack,
    lapack,
    matrix_dtypes,
    operand,
    square,
)


@overload(np.linalg.solve)
def _solve(a: Any, b: Any) -> Impl:
    working, result = matrix_dtypes(a, b)
    if b.ndim == 0:
        raise TypingError("the right side must have 1 or more dimensions")
    run = lapack("solve1" if b.ndim == 1 else "solve", working, working)

    def solve(a: Any, b: Any) -> Any:
        matrix, core = square(a, working), b.shape[-2:]
        fits = a.shape[-1] == core[0]
        require(fits, ValueError, "solve: shapes {} and {} do not match", a.shape, b.shape)
        x = blank(joint_stack(a.shape[:-2], b.shape[:-2]) + core, working)
        require(run(matrix, operand(b, working), x), LinAlgError, "Singular matrix")
        return finished(x, result)

    return solve


@overload(np.linalg.inv)
def _inv(a: Any) -> Impl:
    working, result = matrix_dtypes(a)
    run = lapack("inv", working)

    def inv(a: Any) -> Any:
        inverse = blank(a.shape, working)
        require(run(square(a, working), inverse), LinAlgError, "Singular matrix")
        return finished(inverse, result)

    return inv


@overload(np.linalg.det)
def _det(a: Any) -> Impl:
    working, result = matrix_dtypes(a)
    run = lapack("det", working)

    def det(a: Any) -> Any:
        determinant = blank(a.shape[:-2], working)
        run(square(a, working), determinant)
        return finished(determinant, result)

    return det


@overload(np.linalg.slogdet)
def _slogdet(a: Any) -> Impl:
    working, result = matrix_dtypes(a)
    run, real = lapack("slogdet", working), real_part(result)
    pair = type(np.linalg.slogdet(np.ones((0, 0))))

    def slogdet(a: Any) -> Any:
        sign, logarithm = blank(a.shape[:-2], working), blank(a.shape[:-2], FLOAT64)
        run(square(a, working), sign, logarithm)
        return pair(finished(sign, result), finished(logarithm, real))

    return slogdet


@overload(np.linalg.lstsq)
def _lstsq(a: Any, b: Any, rcond: Any = None) -> Impl:
    working, result = matrix_dtypes(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2):
        raise TypingError("np.linalg.lstsq takes a matrix, and a vector or a matrix")
    run, real = lapack("lstsq", working, working, FLOAT64), real_part(result)
    epsilon = float(np.finfo(working).eps)

    def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
        m, n = a.shape
        require(m == b.shape[0], LinAlgError, "Incompatible dimensions")
        sides = operand(b[:, None] if b.ndim == 1 else b, working)
        count = sides.shape[1]
        # LAPACK fails on a right side with no columns.
        padded = sides if count > 0 else np.zeros((m, 1), working)
        cutoff = np.full((), epsilon * max(m, n) if rcond is None else rcond, FLOAT64)
        x = np.zeros((n, max(count, 1)), working)
        residuals, rank = blank((max(count, 1),), FLOAT64), blank((), INT32)
        values = blank((min(m, n),), FLOAT64)
        converged = run(operand(a, working), padded, cutoff, x, residuals, rank, values)
        require(converged, LinAlgError, "SVD did not converge in Linear Least Squares")
        if m == 0:
            x[...] = 0
        solution = x.reshape(n) if b.ndim == 1 else x[:, :count].copy()
        known = residuals[: count if rank[()] == n and m > n else 0]
        return finished(solution, result), finished(known, real), rank[()], finished(values, real)

    return lstsq


@overload(np.linalg.pinv)
def _pinv(a: Any, rcond: Any = None) -> Impl:
    matrix_dtypes(a)
    flipped = (*range(a.ndim - 2), a.ndim - 1, a.ndim - 2)

    def pinv(a: Any, rcond: Any = None) -> Any:
        u, s, vh = np.linalg.svd(np.conj(a) if a.dtype.kind == "c" else a, False)
        is_large = s > (1e-15 if rcond is None else rcond) * s[..., :1]
        reciprocal = np.where(is_large, 1 / s, s.dtype.type(0))
        return vh.transpose(flipped) @ (reciprocal[..., None] * u.transpose(flipped))

    return pinv


@overload(np.linalg.matrix_rank)
def _matrix_rank(A: Any, tol: Any = None) -> Impl:
    epsilon = float(np.finfo(matrix_dtypes(A)[1]).eps)

    def matrix_rank(A: Any, tol: Any = None) -> Any:
        s = np.linalg.svd(A, True, False)
        is_large = s > (s[..., :1] * (max(A.shape[-2:]) * epsilon) if tol is None else tol)
        return is_large.sum() if A.ndim == 2 else is_large.sum(axis=-1)

    return matrix_rank
