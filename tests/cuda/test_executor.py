"""How a block's threads are run on the CPU."""

import re

import numpy as np
import pytest
from on_cpu import ON_CPU
from support import function_from

from ferrule import cuda, float32, int32, int64

pytestmark = ON_CPU
ALL = 0xFFFFFFFF
VECTOR, MATRIX = np.zeros(4, "f4"), np.zeros((4, 4), "f4")


def listing(kernel, *args, llvm=False):
    (compiled,) = kernel.specialize(*args)._compiled_kernels().values()
    return compiled.native.cpu_listing(llvm)


def thread_loops(code):
    return code.count("short_loop")


def is_in_step(code):
    return "fr_cpu_next_piece" not in code


def has_vector(operation, code):
    return bool(re.search(rf"{operation} <\d+ x float>", code))


# Structure


@cuda.jit
def guarded(x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] + x[i]


@cuda.jit
def returning(x, out):
    i = cuda.grid(1)
    if i >= out.size:
        return
    out[i] = x[i] + x[i]


@cuda.jit
def striding(x, out):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = x[i] + x[i]


@pytest.mark.parametrize("kernel", [guarded, returning, striding])
def test_elementwise_kernels_are_vectorised_without_masks(kernel):
    code = listing(kernel, VECTOR, VECTOR, llvm=True)
    assert has_vector("fadd", code)
    assert "llvm.masked" not in code
    for size in (0, 1, 63, 64, 100, 192):
        x, out = np.arange(200, dtype="f4"), np.zeros(200, "f4")
        kernel[3, 64](x, out[:size])
        assert (out == np.where(x < size, 2 * x, 0)).all()


def test_a_kernel_without_barriers_is_one_loop():
    assert thread_loops(listing(guarded, VECTOR, VECTOR)) == 1


@pytest.mark.parametrize("test", ["<", "<=", ">", ">=", "==", "!="])
def test_guards_hold_for_extreme_bounds(test):
    source = f"""def kernel(out, n):
        i = cuda.grid(1)
        if n {test} i - 5 and cuda.threadIdx.x >= int32(2):
            out[i] = 1"""
    kernel = cuda.jit(function_from(source, "kernel", cuda=cuda, int32=int32))
    for n in (-(2**63), -6, -5, 0, 14, 15, 34, 35, 2**63 - 1):
        out = np.zeros(40, int)
        kernel[2, 20](out, n)
        assert out.tolist() == [eval(f"{n} {test} {i - 5}") and i % 20 >= 2 for i in range(40)]


@cuda.jit
def tiled_product(a, b, out):
    left, right = cuda.shared.array((16, 16), float32), cuda.shared.array((16, 16), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for k in range(0, a.shape[1], 16):
        left[ty, tx], right[ty, tx] = a[y, k + tx], b[k + ty, x]
        cuda.syncthreads()
        for j in range(16):
            total += left[ty, j] * right[j, tx]
        cuda.syncthreads()
    out[y, x] = total


@cuda.jit
def plain_product(a, b, out):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[y, k] * b[k, x]
        out[y, x] = total


@pytest.mark.parametrize("kernel", [tiled_product, plain_product])
def test_a_dot_product_is_vectorised_across_threads(kernel):
    assert is_in_step(listing(kernel, MATRIX, MATRIX, MATRIX))
    assert has_vector("fadd", listing(kernel, MATRIX, MATRIX, MATRIX, llvm=True))
    a, b = np.random.default_rng(0).integers(0, 9, (2, 48, 48)).astype("f4")
    out = np.zeros((32, 48), "f4")
    kernel[(3, 2), (16, 16)](a, b, out)
    assert (out == a[:32] @ b).all()


def test_only_the_running_total_is_kept_for_each_thread():
    code = listing(tiled_product, MATRIX, MATRIX, MATRIX)
    assert thread_loops(code) <= 5
    assert code.count("store ") <= 6  # the two tiles, the result, and the total at each cut


def test_each_piece_is_emitted_once():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if t % 2:
            cuda.syncthreads()
            out[t] = 1
        out[t] += 12345
        cuda.syncthreads()

    assert listing(kernel, np.zeros(1, int)).count("12345") == 1


@pytest.mark.parametrize("block", [(5, 3, 2), (1, 7, 1), (33, 2, 2)])
def test_coordinates_survive_barriers(block):
    @cuda.jit
    def kernel(out):
        x, y, z = cuda.grid(3)
        lane = cuda.laneid
        if x == 1 and y == 1:
            return
        cuda.syncthreads()
        out[z, y, x] += 1 + lane

    lanes = np.arange(np.prod(block)).reshape(block[::-1]) % 32
    expected = np.tile(1 + lanes, (2, 3, 4))
    out = np.zeros_like(expected)
    expected[:, 1, 1] = 0
    kernel[(4, 3, 2), block](out)
    assert (out == expected).all()


# Divergence


def test_a_trip_count_from_memory_is_uniform():
    @cuda.jit
    def kernel(counts, out):
        for _ in range(counts[cuda.blockIdx.x] // counts[-1]):
            out[cuda.grid(1)] += cuda.syncthreads_count(cuda.threadIdx.x < 3)

    counts, out = np.array([0, 2, 6, 2]), np.zeros(24, int)
    assert is_in_step(listing(kernel, counts, out))
    kernel[3, 8](counts, out)
    assert out.tolist() == [0] * 8 + [3] * 8 + [9] * 8


def test_nothing_runs_for_a_block_whose_threads_have_all_returned():
    @cuda.jit
    def kernel(out, n):
        if cuda.grid(1) >= out.size:
            return
        for _ in range(out[cuda.blockIdx.x << 40] // n):
            cuda.syncthreads()
        cuda.syncthreads()
        out[cuda.grid(1)] = cuda.syncthreads_count(True)

    out = np.ones(5, int)
    kernel[4, 8](out, 1)
    assert out.tolist() == [5] * 5


def test_a_barrier_waits_for_threads_on_their_way_out():
    @cuda.jit
    def kernel(out):
        t, seen = cuda.threadIdx.x, 0
        if t < 4:
            cuda.syncthreads()
            seen = out[t + 4]
        out[t] = seen + t

    out = np.zeros(8, int)
    kernel[1, 8](out)
    assert out.tolist() == [4, 6, 8, 10, 4, 5, 6, 7]


@pytest.mark.parametrize("size", [4, 5000])
@pytest.mark.parametrize("syncs", [False, True])
def test_each_thread_has_its_own_local_arrays(size, syncs):
    @cuda.jit
    def kernel(out):
        t, own = cuda.threadIdx.x, cuda.local.array(size, int64)
        for k in range(size):
            own[k] = t + k
        if syncs:
            cuda.syncthreads()
        out[cuda.grid(1)] = own[t % size]

    out = np.zeros(80, int)
    kernel[2, 40](out)
    assert out.tolist() == [t + t % size for t in range(40)] * 2


def test_groups_of_lanes_meet_apart():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        half = 0xFFFF << (t & 16)
        if t % 32 < 16:
            out[0, t] = cuda.activemask()
            out[1, t] = cuda.shfl_sync(half, t, 3)
        else:
            out[1, t] = cuda.shfl_sync(half, t, 17)
        out[2, t] = cuda.activemask()

    out = np.zeros((3, 52), int)
    kernel[1, 52](out)
    assert out[0].tolist() == [0xFFFF] * 16 + [0] * 16 + [0xFFFF] * 16 + [0] * 4
    assert out[1].tolist() == [3] * 16 + [17] * 16 + [35] * 16 + [49] * 4
    assert out[2, 16:32].tolist() == [0xFFFF0000] * 16


@pytest.mark.parametrize("debug", [False, True])
def test_a_lock_held_across_a_wait_is_handed_on(debug):
    @cuda.jit(debug=debug)
    def kernel(out):
        lock, count = cuda.shared.array(1, int32), cuda.shared.array(1, int64)
        if cuda.threadIdx.x == 0:
            lock[0] = count[0] = 0
        cuda.syncthreads()
        while cuda.atomic.compare_and_swap(lock, 0, 1) != 0:
            pass
        seen = count[0]
        cuda.syncwarp(1 << cuda.laneid)
        count[0] = seen + 1
        cuda.atomic.exch(lock, 0, 0)
        cuda.syncthreads()
        out[cuda.grid(1)] = count[0]

    out = np.zeros(80, int)
    kernel[2, 40](out)
    assert (out == 40).all()


@pytest.mark.parametrize("with_flag", [False, True])
def test_a_thread_may_spin_on_a_later_one(with_flag):
    @cuda.jit
    def kernel(turn, out):
        t, done = cuda.threadIdx.x, False
        if with_flag:
            while not done:
                if cuda.atomic.add(turn, 0, 0) == t:
                    done = True
        else:
            while cuda.atomic.add(turn, 0, 0) != t:
                pass
        out[t] = out[t + 1] + 1
        cuda.atomic.sub(turn, 0, 1)

    out = np.zeros(41, int)
    kernel[1, 40](np.array([39]), out)
    assert out.tolist() == list(range(40, -1, -1))


def test_a_block_may_spin_on_an_earlier_one():
    @cuda.jit
    def kernel(sums):
        b = cuda.blockIdx.x
        while cuda.atomic.add(sums, b, 0) == 0:
            pass
        cuda.atomic.exch(sums, b + 1, sums[b] + 1)

    sums = np.array([1] + [0] * 40)
    kernel[40, 1](sums)
    assert sums.tolist() == list(range(1, 42))


def test_blocks_of_a_grid_that_synchronises_all_make_progress():
    @cuda.jit
    def kernel(ring, arrived):
        i, grid = cuda.grid(1), cuda.cg.this_grid()
        own = cuda.shared.array(8, int64)
        cuda.atomic.add(arrived, 0, 1)
        while cuda.atomic.add(arrived, 0, 0) < cuda.gridsize(1):
            pass
        if i >= ring.size:
            return
        for _ in range(3):
            own[cuda.threadIdx.x] = ring[i - 1]
            grid.sync()
            ring[i] = own[cuda.threadIdx.x]
            grid.sync()

    ring = np.arange(50)
    kernel[9, 8](ring, np.zeros(1, int))
    assert (ring == np.roll(np.arange(50), 3)).all()


@pytest.mark.parametrize("dtype", ["u4", "f8"])
def test_atomics_on_shared_memory_equal_real_ones(dtype):
    @cuda.jit(device=True)
    def apply(cells, value):
        cuda.atomic.add(cells, 0, value)
        cuda.atomic.min(cells, 1, value)
        cuda.atomic.max(cells, 2, value)
        cuda.atomic.nanmin(cells, 3, value)
        cuda.atomic.nanmax(cells, 4, value)
        if counts:
            cuda.atomic.inc(cells, 5, value)
            cuda.atomic.dec(cells, 6, value)
            cuda.atomic.xor(cells, 7, value)
            cuda.atomic.cas(cells, 8, value, 1)

    @cuda.jit
    def kernel(real, plain, values):
        shared = cuda.shared.array(9, real.dtype)
        for k in range(9):
            shared[k] = plain[k]
        for value in values:
            apply(real, value)
            apply(shared, value)
        for k in range(9):
            plain[k] = shared[k]

    counts = dtype == "u4"
    odd = 0 if counts else np.nan
    for start in (odd, 5):
        real, plain = np.full((2, 9), start, dtype)
        kernel[1, 1](real, plain, np.array([7, odd, 5, 2, 3, 3, 3], dtype))
        np.testing.assert_array_equal(real, plain)
        assert real[4] == 7
