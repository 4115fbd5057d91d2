"""CUDA kernels, each made with the `cuda` module that it is given. They are not a group."""

import importlib
import math
from typing import Any

import numpy as np

TILE, THREADS = 16, 256

# The kernel, its grid and block, and its arguments, of which the first is the result.
Program = tuple[Any, tuple[Any, Any], tuple[Any, ...]]


def singles(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, np.float32)


def elementwise(cuda: Any) -> Program:
    @cuda.jit
    def kernel(out: Any, x: Any) -> None:
        i = cuda.grid(1)
        if i < x.size:
            out[i] = math.exp(-x[i]) * math.sin(x[i]) + x[i]

    x = singles(1 << 24)
    return kernel, (x.size // THREADS, THREADS), (np.zeros_like(x), x)


def tiled_product(cuda: Any, side: int = 2048) -> Program:
    @cuda.jit
    def kernel(out: Any, a: Any, b: Any) -> None:
        left = cuda.shared.array((TILE, TILE), np.float32)
        right = cuda.shared.array((TILE, TILE), np.float32)
        column, row = cuda.grid(2)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        total = np.float32(0)
        for start in range(0, a.shape[1], TILE):
            left[y, x] = a[row, start + x]
            right[y, x] = b[start + y, column]
            cuda.syncthreads()
            for k in range(TILE):
                total += left[y, k] * right[k, x]
            cuda.syncthreads()
        out[row, column] = total

    a = singles(side, side)
    return kernel, ((len(a) // TILE,) * 2, (TILE, TILE)), (np.zeros_like(a), a, a)


def block_scan(cuda: Any, size: int = 1 << 24) -> Program:
    kernel = importlib.import_module("bench.programs.scan_kernel").kernel
    x = np.arange(size, dtype=np.int32) % 100
    return kernel, (x.size // THREADS, THREADS), (np.zeros_like(x), x)


def histogram(cuda: Any) -> Program:
    @cuda.jit
    def kernel(counts: Any, x: Any) -> None:
        for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
            cuda.atomic.add(counts, int(x[i] * counts.size), 1)

    return kernel, (1024, THREADS), (np.zeros(4096, np.int32), singles(1 << 24))


PROGRAMS = (elementwise, tiled_product, block_scan, histogram)
