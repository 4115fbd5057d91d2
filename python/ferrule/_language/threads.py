"""Parallel loops and threads. The compiler knows these by name; this is what the interpreter runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ferrule import _core


def prange(*bounds: int) -> range:
    """Give `range(*bounds)`. With `parallel=True`, a loop over it is shared among threads."""
    return range(*bounds)


def pndindex(*shape: Any) -> np.ndindex:
    """Give `np.ndindex(*shape)`, which is shared among threads as `prange` is."""
    return np.ndindex(*shape)


def get_num_threads() -> int:
    """Give the number of threads for parallel work that this thread starts."""
    return _core.num_threads()


def set_num_threads(n: int) -> None:
    """Use `n` threads, at most `config.NUM_THREADS`, for parallel work that this thread starts."""
    _core.set_num_threads(n)


def get_thread_id() -> int:
    """Give this thread's number in a parallel loop, which is below `get_num_threads()`."""
    return _core.thread_id()


def threading_layer() -> str:
    """Give Numba's name for a built-in pool. Ferrule's is safe under threads, nesting and fork."""
    return "workqueue"


def get_parallel_chunksize() -> int:
    """Give the size that `set_parallel_chunksize` has set on this thread, or 0."""
    return _core.swap_chunk_size(-1)


def set_parallel_chunksize(n: int) -> int:
    """Hand out `prange` loops about `n` iterations at a time, or as usual if 0. Give the old size."""
    if n < 0:
        raise ValueError("a chunk size cannot be negative")
    return _core.swap_chunk_size(n)


@contextmanager
def parallel_chunksize(n: int) -> Iterator[None]:
    """Use that size within a `with` block in Python."""
    before = set_parallel_chunksize(n)
    try:
        yield
    finally:
        set_parallel_chunksize(before)
