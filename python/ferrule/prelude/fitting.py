"""Polynomials fitted by least squares."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, require
from ferrule.extending import overload
from ferrule.prelude.common import INT64, NUMERIC, Impl, implements, nested_rank
from ferrule.prelude.sorting import checked_dtype


@overload(np.vander)
def _vander(x: Any, N: Any = None, increasing: Any = False) -> Impl:
    dtype = np.result_type(checked_dtype(x, NUMERIC), INT64)

    def vander(x: Any, N: Any = None, increasing: Any = False) -> Any:
        out = allocate((len(x), len(x) if N is None else int(N)), dtype, "C", False)
        rising = out[:, :: 1 if increasing else -1]
        for i, base in enumerate(np.asarray(x, dtype)):
            for power in range(out.shape[1]):
                rising[i, power] = rising[i, power - 1] * base if power else 1
        return out

    return vander if nested_rank(x) == 1 else None


@implements(np.polyfit)
def _polyfit(x: Any, y: Any, deg: Any) -> Any:
    points = np.asarray(x) / 1
    require(deg >= 0, ValueError, "expected deg >= 0")
    require(len(points) > 0, TypeError, "expected non-empty vector for x")
    require(len(points) == len(y), TypeError, "expected x and y to have same length")
    powers = np.vander(points, deg + 1)
    # Columns of unit length keep the problem well conditioned.
    lengths = np.linalg.norm(powers, axis=0)
    cutoff = len(points) * np.finfo(points.dtype).eps
    return (np.linalg.lstsq(powers / lengths, np.asarray(y), cutoff)[0].T / lengths).T
