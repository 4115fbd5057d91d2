"""A scan of each block. Numba's simulator needs `cuda` to be a global of the kernel."""

from typing import Any

import numpy as np
from numba import cuda

from bench.programs.kernels import THREADS


@cuda.jit
def kernel(out: Any, x: Any) -> None:
    sums = cuda.shared.array(THREADS, np.int32)
    i, own = cuda.grid(1), cuda.threadIdx.x
    sums[own] = x[i]
    step = 1
    while step < THREADS:
        cuda.syncthreads()
        before = sums[own - step] if own >= step else 0
        cuda.syncthreads()
        sums[own] += before
        step *= 2
    out[i] = sums[own]
