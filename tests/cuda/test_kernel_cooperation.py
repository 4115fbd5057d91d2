"""What threads do together: atomics, barriers, warps, and the library built on them."""

import functools
import operator

import numpy as np
import pytest
from support import assert_same

from ferrule import cuda, int32
from ferrule.cuda import random

pytestmark = pytest.mark.filterwarnings("ignore:Grid size")

ALL = 0xFFFFFFFF
NAN = float("nan")


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8", "f4", "f8"])
def test_arithmetic_atomics(dtype):
    @cuda.jit
    def kernel(values, out, tickets):
        i = cuda.grid(1)
        cuda.atomic.add(out, (0, i % 2), values[i])
        cuda.atomic.sub(out, (1, -1), values[i])
        cuda.atomic.min(out, (2, 0), values[i])
        cuda.atomic.max(out, (2, 1), values[i])
        tickets[i] = cuda.atomic.add(out[1], 0, 1)

    values = np.random.default_rng(0).integers(5, 100, 4096).astype(dtype)
    out, tickets = np.array([[0, 0], [0, 10**6], [50, 50]], dtype), np.zeros(4096, int)
    kernel[32, 128](values, out, tickets)
    sums = [values[::2].sum(), values[1::2].sum()]
    assert out.tolist() == [sums, [4096, 10**6 - values.sum()], [values.min(), values.max()]]
    assert sorted(tickets) == list(range(4096))


@pytest.mark.parametrize("dtype", ["u4", "u8"])
def test_bitwise_and_counting_atomics(dtype):
    @cuda.jit
    def kernel(values, out):
        value = values[cuda.grid(1)]
        cuda.atomic.and_(out, 0, value | 9)
        cuda.atomic.or_(out, 1, value & 0xF0F0)
        cuda.atomic.xor(out, 2, value)
        cuda.atomic.inc(out, 3, 6)
        cuda.atomic.dec(out, 4, 6)

    values = np.random.default_rng(1).integers(0, 2**32, 100).astype(dtype)
    out = np.array([ALL, 0, 0, 0, 0], dtype)
    kernel[4, 25](values, out)
    assert out.tolist() == [9, 0xF0F0, functools.reduce(operator.xor, values), 100 % 7, -100 % 7]


def test_exchanges():
    @cuda.jit
    def kernel(cells, seen):
        i = cuda.grid(1)
        seen[0, i] = cuda.atomic.compare_and_swap(cells, -1, i)
        seen[1, i] = cuda.atomic.cas(cells, 1, -1, i)
        seen[2, i] = cuda.atomic.exch(cells, 2, i)

    cells, seen = np.full(3, -1), np.zeros((3, 200), int)
    kernel[4, 50](cells, seen)
    for winner, row in zip(cells[:2], seen, strict=False):
        assert row.tolist() == [-1 if i == winner else winner for i in range(200)]
    assert sorted([*seen[2], cells[2]]) == list(range(-1, 200))


def test_atomic_extremes_with_nan():
    @cuda.jit
    def kernel(out, values):
        i = cuda.grid(1)
        cuda.atomic.min(out, (0, i), values[i])
        cuda.atomic.max(out, (1, i), values[i])
        cuda.atomic.nanmin(out, (2, i), values[i])
        cuda.atomic.nanmax(out, (3, i), values[i])

    out = np.array([[NAN, 1, -1]] * 4)
    kernel[1, 3](out, np.array([5, NAN, -2]))
    assert_same(out, np.array([[NAN, 1, -2], [NAN, 1, -1], [5, 1, -2], [5, 1, -1]]))


def test_histogram_in_shared_memory():
    @cuda.jit
    def histogram(values, out):
        bins, t = cuda.shared.array(16, int32), cuda.threadIdx.x
        if t < 16:
            bins[t] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), len(values), cuda.gridsize(1)):
            cuda.atomic.add(bins, values[i], 1)
        cuda.syncthreads()
        if t < 16:
            cuda.atomic.add(out, t, bins[t])

    values, out = np.random.default_rng(2).integers(0, 16, 10**4, np.uint8), np.zeros(16, int)
    histogram[7, 96](values, out)
    assert_same(out, np.bincount(values))


def test_the_last_block_sees_what_the_others_fenced():
    @cuda.jit
    def kernel(partials, done, out):
        partials[cuda.blockIdx.x] = cuda.blockIdx.x
        cuda.threadfence_block()
        cuda.threadfence()
        if cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1:
            cuda.threadfence_system()
            out[0] = partials.sum()

    out = np.zeros(1, int)
    kernel[200, 1](np.zeros(200, int), np.zeros(1, np.int32), out)
    assert out[0] == sum(range(200))


def test_barriers_that_vote():
    @cuda.jit
    def kernel(flags, out):
        i = cuda.grid(1)
        out[i, 0] = cuda.syncthreads_count(flags[i])
        out[i, 1] = cuda.syncthreads_and(flags[i])
        out[i, 2] = cuda.syncthreads_or(flags[i] != 0)

    flags = np.array([[0] * 50, [2] * 50, [0, 1] * 25], np.int32)
    out = np.zeros((150, 3), int)
    kernel[3, 50](flags.ravel(), out)
    assert_same(out, np.repeat([[0, 0, 0], [50, 1, 1], [25, 0, 1]], 50, 0))


def test_tiled_matrix_product_with_a_barrier_in_a_device_function():
    @cuda.jit(device=True)
    def load(tile, matrix, row, column):
        cuda.syncthreads()
        is_inside = row < matrix.shape[0] and column < matrix.shape[1]
        tile[cuda.threadIdx.y, cuda.threadIdx.x] = matrix[row, column] if is_inside else 0
        cuda.syncthreads()

    @cuda.jit
    def product(a, b, out):
        left, right = cuda.shared.array((8, 8), a.dtype), cuda.shared.array((8, 8), b.dtype)
        column, row = cuda.grid(2)
        x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, 0
        for start in range(0, a.shape[1], 8):
            load(left, a, row, start + x)
            load(right, b, start + y, column)
            total += (left[y] * right[:, x]).sum()
        if row < out.shape[0] and column < out.shape[1]:
            out[row, column] = total

    rng, out = np.random.default_rng(3), np.zeros((13, 20), int)
    a, b = rng.integers(-9, 9, (13, 19)), rng.integers(-9, 9, (20, 19)).T
    product[(3, 2), (8, 8)](a, b, out)
    assert_same(out, a @ b)


def test_grid_sync():
    @cuda.jit
    def mirror(rows):
        i, group = cuda.grid(1), cuda.cg.this_grid()
        for row in range(1, len(rows)):
            rows[row, i] = rows[row - 1, -1 - i] + 1
            group.sync()

    rows = np.zeros((6, 128), int)
    rows[0] = np.arange(128)
    mirror[4, 32](rows)
    assert_same(rows[-1], np.arange(128)[::-1] + 5)


@pytest.mark.parametrize("dtype", ["i1", "i8", "f4", "c16"])
def test_shuffles(dtype):
    @cuda.jit
    def kernel(x, out):
        i = cuda.grid(1)
        out[0, i] = cuda.shfl_sync(ALL, x[i], 5)
        out[1, i] = cuda.shfl_up_sync(ALL, x[i], 3)
        out[2, i] = cuda.shfl_down_sync(-1, x[i], 3)
        out[3, i] = cuda.shfl_xor_sync(ALL, x[i], 9)

    i = np.arange(64)
    x, out = ((i - 20) * (1 + 2j if dtype == "c16" else 1)).astype(dtype), np.zeros((4, 64), dtype)
    kernel[1, 64](x, out)
    up, down = np.where(i % 32 < 3, i, i - 3), np.where(i % 32 > 28, i, i + 3)
    assert_same(out, x[np.array([i // 32 * 32 + 5, up, down, i ^ 9])])


def test_votes_and_matches():
    @cuda.jit
    def kernel(x, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = cuda.all_sync(ALL, x[i]), cuda.any_sync(ALL, x[i])
        out[i, 2], out[i, 3] = cuda.eq_sync(ALL, x[i]), cuda.ballot_sync(ALL, x[i])
        out[i, 4] = cuda.match_any_sync(ALL, x[i])
        out[i, 5], out[i, 6] = cuda.match_all_sync(ALL, x[i])
        out[i, 7] = cuda.lanemask_lt()

    warps, out = np.array([[0.0] * 32, [2.5] * 32, [0, 1, 2, 1] * 8]), np.zeros((96, 8), int)
    kernel[1, 96](warps.ravel(), out)
    for i, row in enumerate(out.tolist()):
        warp, bits = warps[i // 32], 1 << np.arange(32)
        same, is_one_value = bits[warp == warp[i % 32]].sum(), len(set(warp)) == 1
        votes = [warp.all(), warp.any(), warp.all() == warp.any(), bits[warp != 0].sum()]
        assert row == [*votes, same, ALL * is_one_value, is_one_value, bits[i % 32] - 1]


def test_part_of_a_warp():
    @cuda.jit
    def kernel(out):
        cells, lane = cuda.shared.array(32, int32), cuda.laneid
        cells[lane] = lane
        cuda.syncwarp()
        if lane < 8:
            value = cells[7 - lane]
            cuda.syncwarp(0xFF)
            out[lane] = cuda.shfl_xor_sync(0xFF, value, 1) + (cuda.activemask() >> 8)

    out = np.zeros(8, int)
    kernel[1, 32](out)
    assert out.tolist() == [6, 7, 4, 5, 2, 3, 0, 1]


def test_reduce():
    total, least = cuda.reduce(lambda a, b: a + b), cuda.reduce(lambda a, b: min(a, b))
    values = np.random.default_rng(4).integers(1, 1000, 300_001)
    for size in (0, 1, 2, 255, 257, 1000, len(values)):
        assert total(values[:size]) == values[:size].sum()
        assert least(values, size=size, init=500) == values[:size].min(initial=500)
    result = cuda.to_device(np.array([0, 7]))
    assert total(cuda.to_device(values), res=result, init=3, stream=cuda.stream()) is None
    cuda.synchronize()
    assert result.copy_to_host().tolist() == [values.sum() + 3, 7]
    with pytest.raises(TypeError, match="1D"):
        total(np.ones((2, 2)))


def test_random_states_are_numbas():
    def states(seed, start):
        return random.create_xoroshiro128p_states(2, seed, start).copy_to_host().tolist()

    first, second = 10451216379200822465, (8341117667364343960, 7824662623250379246)
    assert states(1, 0) == [(first, first), second]
    assert states(2**63 + 12345, 2)[1] == (283893504274305695, 2687453106568498067)
    again = cuda.device_array(1, random.xoroshiro128p_dtype)
    random.init_xoroshiro128p_states(again, 1, subsequence_start=1)
    assert again.copy_to_host().tolist() == [second]


def test_random_streams_are_numbas():
    @cuda.jit
    def draw(states, words, out):
        for i in range(3):
            words[i] = random.xoroshiro128p_next(states, 1)
        for i in range(3):
            out[0, i] = random.xoroshiro128p_uniform_float32(states, 1)
        for i in range(3):
            out[1, i] = random.xoroshiro128p_uniform_float64(states, 1)
        for i in range(3):
            out[2, i] = random.xoroshiro128p_normal_float32(states, 1)
        for i in range(3):
            out[3, i] = random.xoroshiro128p_normal_float64(states, 1)

    words, out = np.zeros(3, np.uint64), np.zeros((4, 3))
    draw[1, 1](random.create_xoroshiro128p_states(2, seed=1), words, out)
    # Recorded from Numba's simulator.
    assert words.tolist() == [16165780290614723206, 3878993970483516761, 7730684755345050747]
    assert_same(out[0].astype("f4"), np.array([0.08066693, 0.26479688, 0.13737324], "f4"))
    assert out[1].tolist() == [0.41318100063035146, 0.23441051541137548, 0.53296907558375]
    normals = [
        [0.7581978615075035, -1.6810549842350404, 2.515912534295364],
        [-0.07176644550098753, 0.5607251878960422, -0.20693436087171554],
    ]
    assert_same(out[2:], np.array(normals), rtol=1e-6)


def test_atomics_on_a_view_of_narrower_items():
    @cuda.jit
    def count(raw, start):
        cuda.atomic.add(raw[start : start + 8].view(np.int32), 1, 1)

    raw = cuda.to_device(np.zeros(16, np.uint8))
    count[2, 32](raw, 4)
    assert raw.copy_to_host().view(np.int32).tolist() == [0, 0, 64, 0]
    with pytest.raises(ValueError, match="needs an item that is aligned"):
        count[1, 1](raw, 1)
        cuda.synchronize()


def test_a_lock_that_backs_off():
    @cuda.jit
    def count(lock, total):
        while cuda.atomic.cas(lock, 0, 0, 1):
            cuda.nanosleep(20)
        cuda.threadfence()
        total[0] += 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    total = np.zeros(1, int)
    count[3, 40](np.zeros(1, np.int32), total)
    assert total[0] == 120
    assert "nanosleep.u32" in count.inspect_asm(count.signatures[0])
