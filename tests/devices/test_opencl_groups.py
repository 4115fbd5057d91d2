"""Barriers, atomics and failures. CI also runs this file under Oclgrind, which looks for races."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from on_device import OPENCL, load, opencl_source, run

import ferrule
from ferrule import cuda

pytestmark = pytest.mark.parametrize("device", ["cpu", OPENCL])


def takes_turns(kernel, *args):
    return "resume" in opencl_source(kernel, *args)


def test_a_tree_of_sums_has_plain_barriers(device):
    @cuda.jit
    def kernel(x, sums):
        t, partial = cuda.threadIdx.x, cuda.shared.array(0, np.int64)
        for row in range(cuda.blockIdx.x, len(x), cuda.gridDim.x):
            total = 0
            for i in range(t, x.shape[1], cuda.blockDim.x):
                total += x[row, i]
            partial[t] = total
            width = cuda.blockDim.x // 2
            while width > 0:
                cuda.syncthreads()
                if t < width:
                    partial[t] += partial[t + width]
                width //= 2
            if t == 0:
                sums[row] = partial[0]
            cuda.syncthreads()

    x, sums = np.arange(5 * 37).reshape(5, 37) ** 2, np.zeros(5, np.int64)
    run(kernel, device, 2, 16, x, sums, shared_bytes=16 * 8)
    assert_array_equal(sums, x.sum(axis=1))
    assert not takes_turns(kernel, x, sums)


def test_a_tile_in_two_dimensions_and_votes(device):
    @cuda.jit
    def kernel(x, out, votes):
        tile = cuda.shared.array((4, 4), np.float32)
        i, j = cuda.grid(2)
        tile[cuda.threadIdx.x, cuda.threadIdx.y] = x[i, j]
        votes[0, i, j] = cuda.syncthreads_count(x[i, j] > 20)
        out[i, j] = tile[cuda.threadIdx.y, cuda.threadIdx.x]
        votes[1, i, j] = cuda.syncthreads_and(x[i, j] > 20) + 2 * cuda.syncthreads_or(j == 7)

    x = np.arange(64, dtype=np.float32).reshape(8, 8)
    out, votes = np.zeros_like(x), np.zeros((2, 8, 8), np.int32)
    run(kernel, device, (2, 2), (4, 4), x, out, votes)
    assert_array_equal(out, x.reshape(2, 4, 2, 4).transpose(0, 3, 2, 1).reshape(8, 8))
    assert votes[:, ::4, ::4].tolist() == [[[4, 7], [16, 16]], [[0, 2], [1, 3]]]


def test_threads_may_leave_before_a_barrier(device):
    @cuda.jit
    def kernel(out):
        t, latest = cuda.threadIdx.x, cuda.shared.array(8, np.int64)
        for turn in range(t):
            latest[t] = 10 * turn + t
            present = cuda.syncthreads_count(True)
            out[cuda.grid(1)] += latest[7] * present
            cuda.syncthreads()

    out = np.zeros(16, np.int64)
    run(kernel, device, 2, 8, out)
    assert out.tolist() == [sum((10 * k + 7) * (7 - k) for k in range(t)) for t in range(8)] * 2
    assert takes_turns(kernel, out)


def test_a_failed_thread_stops_and_the_rest_pass_their_barriers(device):
    @cuda.jit(debug=True)
    def kernel(x, where, out):
        t, kept = cuda.threadIdx.x, cuda.shared.array(8, np.int64)
        kept[t] = 0
        for turn in range(2):
            kept[t] += x[where[t]]
            cuda.syncthreads()
            out[t] = kept[7 - t]
            cuda.syncthreads()

    x, where, out = (ferrule.to_device(np.arange(8), device) for _ in range(3))
    launch = load(kernel, device, (x, where, out))
    where[3], out[3] = 1 << 40, -1
    with pytest.raises(IndexError, match=f"{1 << 40}.* 8") as failure:
        launch(1, 8, x, where, out)
    assert "x[where[t]]" in str(failure.traceback[-1].statement)
    assert out[3] == -1
    where[3] = 3
    launch(1, 8, x, where, out)
    assert_array_equal(out.copy_to_host(), 2 * np.arange(8)[::-1])


def test_atomics(device):
    @cuda.jit
    def kernel(i32, u32, i64, f32, f64, tickets):
        i, counts = cuda.grid(1), cuda.shared.array(1, np.float64)
        if cuda.threadIdx.x == 0:
            counts[0] = 0
        cuda.syncthreads()
        cuda.atomic.add(counts, 0, 0.5)
        tickets[i] = cuda.atomic.add(i32, 0, 1)
        cuda.atomic.min(i32, 1, 5 - i)
        cuda.atomic.cas(i32, 2, 0, 9)
        cuda.atomic.inc(u32, 0, 4)
        cuda.atomic.dec(u32, 1, 4)
        cuda.atomic.max(u32, 2, i << 27)
        cuda.atomic.sub(i64, 0, 1 << 33)
        cuda.atomic.or_(i64, 1, 1 << (2 * i))
        cuda.atomic.min(i64, 2, -i)
        cuda.atomic.add(f32, 0, 0.25)
        cuda.atomic.exch(f32, 1, -2.0)
        cuda.atomic.max(f32, 2, i)
        cuda.atomic.nanmax(f64, 1, np.nan if i % 2 else i)
        cuda.atomic.min(f64, 2, np.nan if i % 2 else -i)
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(f64, 0, counts[0])

    i32, u32, i64, f32, f64 = arrays = [np.zeros(3, dtype) for dtype in "iIlfd"]
    f32[2] = f64[1] = np.nan
    tickets = np.zeros(32, np.int32)
    run(kernel, device, 4, 8, *arrays, tickets)
    assert sorted(tickets) == list(range(32))
    assert (i32.tolist(), u32.tolist()) == ([32, -26, 9], [32 % 5, -32 % 5, 31 << 27])
    assert i64.tolist() == [-32 << 33, 0x5555555555555555, -31]
    assert_array_equal([f32, f64], [[8, -2, np.nan], [16, 30, -30]])
