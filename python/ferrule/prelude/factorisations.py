"""Decompositions of matrices, by NumPy's LAPACK."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ferrule._intrinsics import require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import COMPLEX128, FLOAT64, Impl, constant, real_part
from ferrule.prelude.gufuncs import blank, finished, lapack, matrix_dtypes, operand, square

_SAMPLE = np.ones((1, 1))
_NO_EIGENVALUES = "Eigenvalues did not converge"


@overload(np.linalg.cholesky, prefer_literal=True)
def _cholesky(a: Any, *, upper: Any = False) -> Impl:
    working, result = matrix_dtypes(a)
    run = lapack("cholesky_up" if constant(upper, "upper") else "cholesky_lo", working)

    def cholesky(a: Any, *, upper: Any = False) -> Any:
        factor = blank(a.shape, working)
        require(run(square(a, working), factor), LinAlgError, "Matrix is not positive definite")
        return finished(factor, result)

    return cholesky


@register_jitable
def _upper_triangle(a: Any, rows: int, dtype: Any) -> Any:
    triangle = a[..., :rows, :].astype(dtype)
    for row in range(1, rows):
        triangle[..., row, :row] = 0
    return triangle


@overload(np.linalg.qr, prefer_literal=True)
def _qr(a: Any, mode: Any = "reduced") -> Impl:
    working, result = matrix_dtypes(a)
    form = constant(mode, "mode")
    if form not in ("reduced", "complete", "r"):
        raise TypingError(f"mode must be 'reduced', 'complete' or 'r', not {form!r}")
    reflect = lapack("qr_r_raw", working)
    reduced, complete = (lapack(f"qr_{name}", working, working) for name in ("reduced", "complete"))
    pair, failure = type(np.linalg.qr(_SAMPLE)), "Incorrect argument found in QR factorization"

    def qr(a: Any, mode: Any = "reduced") -> Any:
        stack, (m, n) = a.shape[:-2], a.shape[-2:]
        packed, scales = a.astype(working), blank((*stack, min(m, n)), working)
        require(reflect(packed, scales), LinAlgError, failure)
        if form == "r":
            return _upper_triangle(packed, min(m, n), result)
        is_completed = form == "complete" and m > n
        columns = m if is_completed else min(m, n)
        q = blank((*stack, m, columns), working)
        succeeded = complete(packed, scales, q) if is_completed else reduced(packed, scales, q)
        require(succeeded, LinAlgError, failure)
        return pair(finished(q, result), _upper_triangle(packed, columns, result))

    return qr


@overload(np.linalg.svd, prefer_literal=True)
def _svd(a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Impl:
    working, result = matrix_dtypes(a)
    has_vectors, real = bool(constant(compute_uv, "compute_uv")), real_part(result)
    values_only, thin, full = (lapack(name, working) for name in ("svd", "svd_s", "svd_f"))
    triple, failure = type(np.linalg.svd(_SAMPLE)), "SVD did not converge"

    def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Any:
        stack, (m, n), matrix = a.shape[:-2], a.shape[-2:], operand(a, working)
        s = blank((*stack, min(m, n)), FLOAT64)
        if not has_vectors:
            require(values_only(matrix, s), LinAlgError, failure)
            return finished(s, real)
        u = blank((*stack, m, m if full_matrices else min(m, n)), working)
        vh = blank((*stack, n if full_matrices else min(m, n), n), working)
        converged = full(matrix, u, s, vh) if full_matrices else thin(matrix, u, s, vh)
        require(converged, LinAlgError, failure)
        return triple(finished(u, result), finished(s, real), finished(vh, result))

    return svd


def _define_hermitian(function: Any) -> None:
    has_vectors = function is np.linalg.eigh

    @overload(function, prefer_literal=True)
    def typer(a: Any, UPLO: Any = "L") -> Impl:
        working, result = matrix_dtypes(a)
        half = {"L": "lo", "U": "up"}.get(str(constant(UPLO, "UPLO")).upper())
        if half is None:
            raise TypingError("UPLO must be 'L' or 'U'")
        run, real = lapack(f"{function.__name__}_{half}", working), real_part(result)
        pair = type(np.linalg.eigh(_SAMPLE))

        def decompose(a: Any, UPLO: Any = "L") -> Any:
            matrix, values = square(a, working), blank(a.shape[:-1], FLOAT64)
            if not has_vectors:
                require(run(matrix, values), LinAlgError, _NO_EIGENVALUES)
                return finished(values, real)
            vectors = blank(a.shape, working)
            require(run(matrix, values, vectors), LinAlgError, _NO_EIGENVALUES)
            return pair(finished(values, real), finished(vectors, result))

        return decompose


def _define_general(function: Any) -> None:
    has_vectors = function is np.linalg.eig

    @overload(function)
    def typer(a: Any) -> Impl:
        working, result = matrix_dtypes(a)
        run, pair = lapack(function.__name__, working), type(np.linalg.eig(_SAMPLE))
        # Before NumPy 2.5 the values decide whether the result is real, which no type can follow.
        result = np.linalg.eigvals(_SAMPLE.astype(result)).dtype
        stays_real = result.kind == "f"

        def decompose(a: Any) -> Any:
            matrix, values = square(a, working), blank(a.shape[:-1], COMPLEX128)
            require(np.isfinite(matrix).all(), LinAlgError, "Array must not contain infs or NaNs")
            vectors = blank(a.shape, COMPLEX128) if has_vectors else values
            converged = run(matrix, values, vectors) if has_vectors else run(matrix, values)
            require(converged, LinAlgError, _NO_EIGENVALUES)
            if stays_real:
                reason = "this real matrix has complex eigenvalues; pass it as a complex array"
                require(not values.imag.any(), ValueError, reason)
            if has_vectors:
                return pair(finished(values, result), finished(vectors, result))
            return finished(values, result)

        return decompose


_define_hermitian(np.linalg.eigh)
_define_hermitian(np.linalg.eigvalsh)
_define_general(np.linalg.eig)
_define_general(np.linalg.eigvals)
