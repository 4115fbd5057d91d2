"""The in-place solver that packages take from ``numba.np.linalg``. It is SciPy's LAPACK."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule.errors import TypingError
from ferrule.extending import get_cython_function_address, register_jitable
from ferrule.prelude.common import Function

__all__ = ["_LAPACK"]

_PREFIXES: dict[types.Type, str] = {
    types.float32: "s",
    types.float64: "d",
    types.complex64: "c",
    types.complex128: "z",
}


@cache
def _gesv(prefix: str) -> Function:
    address = get_cython_function_address("scipy.linalg.cython_lapack", f"{prefix}gesv")
    gesv = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(address)

    def numba_xgesv(
        kind: int, n: int, nrhs: int, a: Any, lda: int, ipiv: Any, b: Any, ldb: int
    ) -> Any:
        # LAPACK takes each integer by reference.
        i = np.empty(5, np.intc)
        i[0], i[1], i[2], i[3] = n, nrhs, lda, ldb
        gesv(i.ctypes, i[1:].ctypes, a, i[2:].ctypes, ipiv, b, i[3:].ctypes, i[4:].ctypes)
        return i[4]

    return register_jitable(numba_xgesv)


class _LAPACK:
    @staticmethod
    def numba_xgesv(dtype: types.Type) -> Function:
        """Give `?gesv` as a function of (kind, n, nrhs, a, lda, ipiv, b, ldb) that gives `info`."""
        if dtype not in _PREFIXES:
            raise TypingError(f"LAPACK works on floats and complex numbers, not {dtype}")
        return _gesv(_PREFIXES[dtype])
