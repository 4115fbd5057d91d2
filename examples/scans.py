"""Scans in CUDA, and a stable partition and a radix sort built on them.

Run it as `python examples/scans.py [log2 of the size]`, with or without a GPU.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import cuda

BLOCK = 256


def launch(kernel: Any, count: int, *args: Any) -> None:
    kernel.forall(count, BLOCK)(*args)


def make_scan(
    operator: Callable[[Any, Any], Any], identity: Any, *, reverse: bool, exclusive: bool
) -> Callable[[Any], Any]:
    """Give a function that scans a device array. The operator need only be associative."""
    forwards = cuda.jit(operator, device=True)

    @cuda.jit(device=True)
    def join(scanned, item):
        return forwards(item, scanned) if reverse else forwards(scanned, item)

    @cuda.jit(device=True)
    def place(i, count):
        return count - 1 - i if reverse else i

    @cuda.jit
    def scan_blocks(items, out, totals):
        cells = cuda.shared.array(BLOCK, items.dtype)
        t, i, count = cuda.threadIdx.x, cuda.grid(1), len(items)
        cells[t] = items[place(i, count)] if i < count else identity
        # Pointer jumping: after each round a cell covers twice as many items.
        reach = 1
        while reach < BLOCK:
            cuda.syncthreads()
            covered = cells[t]
            if t >= reach:
                covered = join(cells[t - reach], covered)
            cuda.syncthreads()
            cells[t] = covered
            reach *= 2
        cuda.syncthreads()
        if i < count and exclusive:
            out[place(i, count)] = cells[t - 1] if t > 0 else identity
        elif i < count:
            out[place(i, count)] = cells[t]
        if t == BLOCK - 1:
            totals[place(cuda.blockIdx.x, len(totals))] = cells[t]

    @cuda.jit
    def add_carries(out, scanned_totals):
        i, block = cuda.grid(1), cuda.blockIdx.x
        if block > 0 and i < len(out):
            carry = scanned_totals[place(block if exclusive else block - 1, len(scanned_totals))]
            out[place(i, len(out))] = join(carry, out[place(i, len(out))])

    def scan(items: Any) -> Any:
        out = cuda.device_array_like(items)
        totals = cuda.device_array(-(-len(items) // BLOCK), items.dtype)
        launch(scan_blocks, len(items), items, out, totals)
        if len(totals) > 1:
            launch(add_carries, len(items), out, scan(totals))
        return out

    return scan


sum_before = make_scan(lambda a, b: a + b, 0, reverse=False, exclusive=True)
sum_from = make_scan(lambda a, b: a + b, 0, reverse=True, exclusive=False)


@cuda.jit
def mark(keys, bit, lows, highs):
    i = cuda.grid(1)
    if i < len(keys):
        highs[i] = keys[i] >> bit & 1
        lows[i] = 1 - highs[i]


@cuda.jit
def scatter(keys, highs, lows_before, highs_from, out):
    i = cuda.grid(1)
    if i < len(keys):
        out[len(keys) - highs_from[i] if highs[i] else lows_before[i]] = keys[i]


def partition(keys: Any, bit: int) -> Any:
    """Put the keys whose bit is clear before the rest, and keep the order within each part."""
    count = len(keys)
    lows, highs = cuda.device_array(count, np.int32), cuda.device_array(count, np.int32)
    out = cuda.device_array_like(keys)
    launch(mark, count, keys, bit, lows, highs)
    launch(scatter, count, keys, highs, sum_before(lows), sum_from(highs), out)
    return out


def radix_sort(keys: Any) -> Any:
    """Sort unsigned integers, from the lowest bit up."""
    for bit in range(8 * keys.dtype.itemsize):
        keys = partition(keys, bit)
    return keys


def main(count: int) -> None:
    keys = np.random.default_rng(0).integers(0, 2**32, count, np.uint32)
    small = (keys % 100).astype(np.int32)
    is_odd = keys % 2 == 1
    for name, run, items, expected in [
        ("exclusive scan", sum_before, small, small.cumsum() - small),
        ("reverse inclusive scan", sum_from, small, small[::-1].cumsum()[::-1]),
        ("stable partition", lambda k: partition(k, 0), keys, np.r_[keys[~is_odd], keys[is_odd]]),
        ("radix sort", radix_sort, keys, np.sort(keys)),
    ]:
        began = time.perf_counter()
        result = run(cuda.to_device(items)).copy_to_host()
        seconds = time.perf_counter() - began
        np.testing.assert_array_equal(result, expected)
        print(f"{name} of {count} items agrees with NumPy ({seconds:.2f} s with compilation)")


if __name__ == "__main__":
    main(1 << int(sys.argv[1] if len(sys.argv) > 1 else 24))
