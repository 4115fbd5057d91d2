"""Decorating, configuring and launching kernels, and what is refused on the way."""

import io
import pickle
import warnings

import numpy as np
import pytest
from support import function_from, run_python

from ferrule import NumbaPerformanceWarning, TypingError, config, cuda, float32, int64, njit, void
from ferrule.errors import UnsupportedError

pytestmark = pytest.mark.filterwarnings("ignore:Grid size")


def add_index(a):
    i = cuda.grid(1)
    if i < len(a):
        a[i] += i


@cuda.jit
def count_threads(out):
    cuda.atomic.add(out, 0, 1)


def test_ways_to_decorate():
    options = {"fastmath": True, "lineinfo": True, "cache": True, "max_registers": 32}
    for kernel in (
        cuda.jit(add_index),
        cuda.jit()(add_index),
        cuda.jit(func_or_sig=njit(add_index), launch_bounds=(4, 2), **options),
        cuda.jit(void(float32[:]))(add_index),
        cuda.jit(["void(int64[:])", (float32[::1],)])(add_index),
    ):
        a = np.ones(7, "f4")
        kernel[2, 4](a)
        assert a.tolist() == list(range(1, 8))


def test_a_signature_converts_numbers_and_refuses_other_arrays():
    kernel = cuda.jit("void(float64[:], int32)")(lambda a, n: a.fill(n))
    a = np.zeros(2)
    kernel[1, 1](a, 2.75)
    assert a.tolist() == [2, 2]
    with pytest.raises(TypeError, match="No matching definition"):
        kernel[1, 1](np.zeros(2, "f4"), 1)


def test_specialize_and_inspect_types():
    kernel, a = cuda.jit(add_index), np.zeros(3, int)
    special = kernel.specialize(a)
    assert special.specialized and not kernel.specialized
    assert special is kernel.specialize(a) and special.signatures == [(int64[::1],)]
    special[1, 3](a)
    assert a.tolist() == [0, 1, 2]
    with pytest.raises(TypeError, match="No matching definition"):
        special[1, 3](np.zeros(3))
    special.inspect_types(text := io.StringIO())
    assert "i = cuda.grid(1)" in text.getvalue() and ":: int64" in text.getvalue()


def test_recompile_sees_new_options():
    @cuda.jit
    def divide(a):
        a[0] = 1.0 / a[0]

    divide[1, 1](np.zeros(1))
    divide.targetoptions["debug"] = True
    divide.recompile()
    with pytest.raises(ZeroDivisionError):
        divide[1, 1](np.zeros(1))


def test_recompile_sees_new_globals():
    kernel, a = cuda.jit(function_from("def f(a): a[0] = VALUE", VALUE=1)), np.zeros(1)
    launch = kernel[1, 1]
    launch(a)
    kernel.py_func.__globals__["VALUE"] = 2
    kernel.recompile()
    launch(a)
    assert a[0] == 2


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(count_threads)) is count_threads


@pytest.mark.parametrize(
    ("grid", "block", "count"),
    [(np.int32(3), np.uint8(5), 15), ([2, 3], (4,), 24), ((1, 2, 3), [4, 5, 6], 720)],
)
def test_forms_of_configuration(grid, block, count):
    out = np.zeros(1, int)
    count_threads[grid, block](out)
    count_threads[grid, block, np.int64(0), 16](out)
    assert out[0] == 2 * count


def test_forall():
    kernel = cuda.jit(add_index, launch_bounds=64)
    for size, threads in [(0, 0), (1, 0), (1000, 0), (1000, 7)]:
        a = np.zeros(size, int)
        kernel.forall(size, threads)(a)
        assert a.tolist() == list(range(size))
    with pytest.raises(ValueError, match="negative"):
        kernel.forall(-1)


@pytest.mark.parametrize(
    ("configuration", "error", "message"),
    [
        (1, ValueError, r"\[grid, block\]"),
        ((0, 1), ValueError, "grid must be at least 1"),
        ((1, (2, -1)), ValueError, "block must be at least 1"),
        ((1.0, 1), TypeError, "grid must be an integer, not 1.0"),
        (((1, 1, 1, 1), 1), ValueError, "1, 2 or 3 dimensions, not 4"),
        ((1, 1, 0, -4), ValueError, "negative"),
        ((1, 1, 0, 0.5), TypeError, "shared memory must be an integer"),
        ((1, (33, 32)), ValueError, "1056 threads in a block, 32 more than .* limit of 1024"),
        ((1, (1, 1, 65)), ValueError, "65 threads along z of a block, 1 more than"),
        (((1, 65536), 1), ValueError, "65536 blocks along y of the grid, 1 more than"),
        ((2**32 + 1, 1), ValueError, "4294967297 blocks along x"),
        ((1, 1, 0, 10**6), ValueError, r"1000000 bytes of shared memory, \d+ more than"),
    ],
)
def test_bad_configurations(configuration, error, message):
    out = np.zeros(1, int)
    count_threads[1, 1](out)
    count_threads[1, 1, 0, 0](out)
    with pytest.raises(error, match=message):
        count_threads[configuration](out)
    assert out[0] == 2


def test_bad_launches():
    a = np.zeros(1, int)
    with pytest.raises(ValueError, match="launch configuration was not specified"):
        count_threads(a)
    with pytest.raises(ValueError, match="36 more than launch_bounds' limit of 64"):
        cuda.jit(add_index, launch_bounds=64)[1, 100](a)
    with pytest.raises(TypeError, match="device function"):
        cuda.jit(add_index, device=True)[1, 1](a)
    with pytest.raises(TypeError, match="positional argument"):
        count_threads[1, 1](a, a)
    with pytest.raises(TypingError, match="'out'"):
        count_threads[1, 1](object())
    with pytest.raises(TypingError, match="argument 'text' is .*, which a kernel cannot take"):
        cuda.jit(lambda text: None)[1, 1]("text")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"max_register": 8}, TypeError, "did you mean 'max_registers'"),
        ({"parallel": True}, TypeError, "unknown option"),
        ({"max_registers": -1}, ValueError, "from 1 to 255"),
        ({"launch_bounds": "big"}, TypeError, "must be an integer"),
        ({"link": ["other.cu"]}, UnsupportedError, "link"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        cuda.jit(**options)


def test_low_occupancy_warning(monkeypatch):
    kernel = cuda.jit(add_index)
    monkeypatch.setattr(config, "CUDA_LOW_OCCUPANCY_WARNINGS", 1)
    with pytest.warns(NumbaPerformanceWarning, match="Grid size 6 ") as caught:
        kernel[(2, 3), 1]
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        kernel[128, 1]
        config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
        kernel[1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b = np.zeros(4); b[0] = 1; a[0] = b[n]", "needs a new array"),
        ("a[0] = (a * 2)[n]", "needs a new array"),
        ("b = cuda.local.array(4, float); c = b * 2; b[0] = 1; a[:] = c", "needs a new array"),
        ("a[0] = [1, 2, n][n]", "needs a container"),
        ("a[0] = np.sort(a)[0]", "which a kernel cannot"),
        ("return a[0]", "must return None, not float64"),
        ("cuda.shared.array(n, np.int32)", "must be known when the kernel is compiled"),
        ("cuda.shared.array(-1, np.int32)", "negative dimensions"),
        ("cuda.shared.array((0, 2), np.int32)", "one dimension"),
        ("cuda.shared.array(4, np.int32, alignment=3)", "power of two"),
        ("cuda.local.array((1 << 40, 1 << 40), np.int32)", "larger than the limit"),
        ("cuda.grid(4)", "1, 2 or 3"),
        ("cuda.atomic.xor(a, 0, 1)", "needs integers of 32 or 64 bits, not float64"),
        ("cuda.atomic.add(a, (0, 0), 1)", "needs 1 index, not 2"),
        ("cuda.atomic.add(TABLE, 0, 1)", "cannot change"),
        ("cuda.const.array_like(a)", "not supported"),
        ("print(a)", "prints numbers, their tuples and constant strings"),
    ],
)
def test_refusals_name_the_line(line, message):
    source = f"def f(a, n):\n    n += 1\n    {line}\n"
    kernel = cuda.jit(function_from(source, cuda=cuda, TABLE=np.ones(2)))
    for _ in range(2):
        with pytest.raises(TypingError, match=message) as caught:
            kernel[1, 1](np.zeros(4), 1)
        assert "<string>:3" in str(caught.value)


@pytest.mark.parametrize(
    "line",
    ["a[0] = cuda.threadIdx.x", "cuda.atomic.add(a, 0, 1)", "cuda.local.array(1, int)"],
)
def test_host_code_cannot_use_the_kernel_language(line):
    shared = njit(function_from(f"def f(a):\n    {line}\n", cuda=cuda))
    cuda.jit(lambda a: shared(a))[1, 1](np.zeros(1))
    with pytest.raises(TypingError, match="works only in a CUDA kernel(.|\n)*<string>:2"):
        shared(np.zeros(1))
    with pytest.raises(RuntimeError, match="only in a kernel"):
        cuda.syncthreads()


def test_a_recursive_function_cannot_wait():
    @cuda.jit(device=True)
    def wait(n):
        cuda.syncthreads()
        if n:
            wait(n - 1)

    with pytest.raises(TypingError, match="a recursive function cannot"):
        cuda.jit(lambda n: wait(n))[1, 1](2)


def test_under_numbas_names():
    program = """
import ferrule.as_numba, numpy as np
from numba import cuda, float32
from numba.core import config
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float64
import numba

config.CUDA_LOW_OCCUPANCY_WARNINGS = 0

@numba.cuda.jit
def draw(states, out):
    cell = numba.cuda.shared.array(1, float32)
    cell[0] = xoroshiro128p_uniform_float64(states, cuda.threadIdx.x)
    out[numba.cuda.laneid] = cell[0]

out = np.zeros(1)
draw[1, 1](create_xoroshiro128p_states(1, seed=1), out)
print(f"{out[0]:.4f}")
"""
    assert run_python("-c", program) == "0.1331"
