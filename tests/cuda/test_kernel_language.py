"""What one thread can do: coordinates, memories, calls, arithmetic and arrays."""

import math
from collections import namedtuple

import numpy as np
import pytest
from support import assert_same, function_from

from ferrule import cuda, float32, int32, njit, prange

pytestmark = pytest.mark.filterwarnings("ignore:Grid size")

TABLE = np.arange(12, dtype=np.int16).reshape(3, 4) ** 2
Pair = namedtuple("Pair", "scale items")


def test_coordinates_in_three_dimensions():
    @cuda.jit
    def where(out, sizes):
        x, y, z = cuda.grid(3)
        t, b = cuda.threadIdx, cuda.blockIdx
        for i, value in enumerate((t.x, t.y, t.z, b.x, b.y, b.z, cuda.laneid)):
            out[x, y, z, i] = value
        b, g = cuda.blockDim, cuda.gridDim
        for i, value in enumerate((b.x, b.y, b.z, g.x, g.y, g.z, cuda.warpsize)):
            sizes[i] = value
        sizes[7], sizes[8], sizes[9] = cuda.gridsize(3)

    out, sizes = np.full((10, 12, 12, 7), -1), np.zeros(10, int)
    where[(2, 3, 4), (5, 4, 3)](out, sizes)
    x, y, z = np.indices(out.shape[:3])
    lane = (x % 5 + y % 4 * 5 + z % 3 * 20) % 32
    assert_same(out, np.stack([x % 5, y % 4, z % 3, x // 5, y // 4, z // 3, lane], -1))
    assert sizes.tolist() == [5, 4, 3, 2, 3, 4, 32, 10, 12, 12]


def test_coordinates_have_numbas_types():
    @cuda.jit
    def widths(out):
        out[0] = cuda.threadIdx.x.dtype.itemsize
        out[1] = cuda.grid(1).dtype.itemsize
        out[2] = cuda.gridsize(2)[1].dtype.itemsize
        out[3] = (cuda.blockIdx.x * cuda.blockDim.x).dtype.itemsize

    out = np.zeros(4, int)
    widths[1, 1](out)
    assert out.tolist() == [4, 8, 8, 8]


def test_a_plain_kernel_has_no_wraparound_and_no_checks():
    @njit
    def bucket(x, width):
        return int(x / width) + math.floor(x)

    @cuda.jit
    def kernel(x, out, width):
        for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
            out[i] = bucket(x[i], width) // cuda.blockDim.x

    x, out = np.arange(100.0), np.zeros(100, int)
    kernel[3, 8](x, out, 3.0)
    assert_same(out, (x // 3 + x).astype(int) // 8)
    [compiled] = kernel._compiled_kernels().values()
    for op in ("wrap_index", "check", "call", "retain"):
        assert op not in compiled.native.listing()


def test_shared_arrays_take_shape_and_dtype_from_a_closure():
    def transposer(side, dtype):
        @cuda.jit
        def transpose(a, out):
            tile = cuda.shared.array(shape=(side, side + 1), dtype=dtype)
            x, y = cuda.threadIdx.x, cuda.threadIdx.y
            tile[y, x] = a[y, x]
            cuda.syncthreads()
            out[y, x] = tile[x, y]

        return transpose

    for side, dtype in [(4, np.int8), (np.int32(7), np.dtype("f4"))]:
        a = np.arange(side * side).reshape(side, side) * 20.5
        out = np.zeros_like(a)
        transposer(side, dtype)[1, (side, side)](a, out)
        assert_same(out, a.T.astype(int if side == 4 else float).astype(dtype).astype(float))


def test_each_place_has_one_shared_array():
    @cuda.jit(device=True)
    def scratch(size):
        return cuda.shared.array(size, int32)

    @cuda.jit
    def kernel(out):
        a, b = cuda.shared.array(3, np.int8), cuda.shared.array(3, out.dtype)
        a[:], b[:], scratch(2)[1] = 1, 2, 3
        out[0], out[1], out[2] = a[2], b[0], scratch(2)[1]

    out = np.zeros(3)
    kernel[1, 1](out)
    assert out.tolist() == [1, 2, 3]
    [compiled] = kernel._compiled_kernels().values()
    assert compiled.native.static_shared_bytes == 8 + 24 + 8


def test_dynamic_shared_arrays_overlay_each_other_and_not_static_ones():
    @cuda.jit
    def kernel(out):
        fixed = cuda.shared.array(3, np.int8)
        floats, integers = cuda.shared.array(0, float32), cuda.shared.array(0, int32)
        floats[:] = 1.0
        fixed[:] = 7
        out[0], out[1], out[2], out[3] = len(floats), integers[0], integers[-1], fixed[0]

    out = np.zeros(4, int)
    kernel[1, 1, 0, 42](out)
    assert out.tolist() == [10, 0x3F800000, 0x3F800000, 7]


def test_local_arrays_are_private_across_barriers():
    @cuda.jit
    def kernel(out):
        mine = cuda.local.array((2, 3), np.int16, alignment=32)
        i = cuda.grid(1)
        for j in range(6):
            mine[j // 3, j % 3] = i * j
        cuda.syncthreads()
        out[i] = mine[i % 2].sum()

    out = np.zeros(80, int)
    kernel[2, 40](out)
    assert out.tolist() == [i * (12 if i % 2 else 3) for i in range(80)]


def test_constant_arrays_and_tuples():
    primes, tables = (2, 3, 5, 7, 11, 13), (1.5, TABLE.T, np.zeros(0))

    @cuda.jit
    def kernel(out):
        i = cuda.grid(1)
        out[i] = cuda.const.array_like(TABLE)[i % 3, 3] + primes[i] * tables[1][3, i % 3]
        out[i] += tables[2].sum()

    out = np.zeros(6, int)
    kernel[1, 6](out)
    assert out.tolist() == [TABLE[i % 3, 3] * (1 + primes[i]) for i in range(6)]


def test_device_functions_lambdas_and_njit_functions():
    double = cuda.jit(lambda x: 2 * x, device=True)

    @cuda.jit("float32(float32, float32)", device=True, inline=True)
    def mean(a, b):
        return (a + b) / 2

    @njit(parallel=True)
    def total(row):
        result = 0
        for i in prange(len(row)):
            result += row[i]
        return result

    @cuda.jit
    def kernel(a, out, offset=1):
        i = cuda.grid(1)
        out[i] = mean(double(total(a[i])), offset)

    a, out = np.arange(12).reshape(4, 3), np.zeros(4)
    assert total(a[1]) == 12
    kernel[1, 4](a, out)
    assert_same(out, a.sum(1) + 0.5)


def test_recursion():
    @njit
    def gcd(a, b):
        return a if b == 0 else gcd(b, a % b)

    @cuda.jit
    def kernel(out):
        i = cuda.grid(1)
        out[i] = gcd(i, 12)

    out = np.zeros(40, int)
    assert gcd(8, 12) == 4
    kernel[1, 40](out)
    assert_same(out, np.gcd(np.arange(40), 12))


def test_kinds_of_argument():
    @cuda.jit
    def kernel(out, pair, flag, z, nothing, small, *rest):
        out[0] = pair.scale * pair.items[1] + z
        out[1] = small if flag and nothing is None else 0
        out[2] = rest[0] + rest[1][()]

    out = np.zeros(3, complex)
    pair = Pair(np.float32(2), np.arange(6)[::-2])
    kernel[1, 1](out, pair, True, 1j, None, np.int8(-3), 4, np.array(5))
    assert out.tolist() == [6 + 1j, -3, 9]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_math(dtype):
    @cuda.jit
    def kernel(x, out):
        i = cuda.grid(1)
        v = x[i]
        out[0, i] = math.sin(v) + math.exp(v) * math.sqrt(v)
        out[1, i] = math.atan2(v, v + v) + v**3 + cuda.cbrt(v)
        out[2, i] = cuda.fma(v, v, v) + cuda.selp(i % 2, v, max(v, 1)) + math.ceil(v)

    x, out = np.linspace(0.1, 3, 50, dtype=dtype), np.zeros((3, 50), dtype)
    kernel[2, 25](x, out)
    chosen = np.where(np.arange(50) % 2, x, np.maximum(x, 1))
    first, second = np.sin(x) + np.exp(x) * np.sqrt(x), np.arctan2(x, x + x) + x**3 + np.cbrt(x)
    want = np.array([first, second, x * x + x + chosen + np.ceil(x)])
    assert_same(out, want, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["i4", "u4", "u8"])
def test_bit_functions(dtype):
    @cuda.jit
    def kernel(x, out):
        i = cuda.grid(1)
        out[i, 0], out[i, 1] = cuda.popc(x[i]), cuda.clz(x[i])
        out[i, 2], out[i, 3] = cuda.ffs(x[i]), cuda.brev(x[i])

    x = np.array([0, 1, -1, 40, -(2**31), 0x12345678_9ABCDE00]).astype(dtype)
    out, width = np.zeros((6, 4), dtype), 8 * x.itemsize
    kernel[1, 6](x, out)
    for value, row in zip(x.tolist(), out.view(f"u{x.itemsize}").tolist(), strict=True):
        bits = format(value % 2**width, f"0{width}b")
        zeros = width - len(bits.lstrip("0"))
        assert row == [bits.count("1"), zeros, bits[::-1].find("1") + 1, int(bits[::-1], 2)]


def test_division_by_zero_and_unset_variables_are_not_checked():
    @cuda.jit
    def kernel(x, out):
        if x[0] == 0:
            value = 1.0 / x[0]
        out[0] = value

    out = np.zeros(1)
    kernel[1, 1](np.ones(1), out)
    kernel[1, 1](np.zeros(1), out)
    assert out[0] == np.inf


def test_array_expressions_that_allocate_nothing():
    def rows(a, b, out):
        i = cuda.grid(1)
        out[i, 0] = a[i].sum() + (a[i] * b[:, i]).max() + a[i, ::2].mean()
        out[i, 1:] = a[i] * 2 + b[:, i]
        out[i, 1:] += 1

    a, out = np.arange(20.0).reshape(4, 5), np.zeros((4, 6))
    cuda.jit(rows)[1, 4](a, a.T + 1, out)
    assert_same(out[:, 0], a.sum(1) + (a * (a + 1)).max(1) + a[:, ::2].mean(1))
    assert_same(out[:, 1:], 3 * a + 2)


def test_a_tuple_is_stored_item_by_item():
    @cuda.jit
    def kernel(a, stop):
        row = cuda.local.array(3, "float32")
        row[:] = 1, 2.5, stop
        a[:stop, 1] = row[2], row[1], row[0]
        a[:, 0] = (7,)

    a = np.zeros((4, 2))
    kernel[1, 1](a, 3)
    assert a.T.tolist() == [[7] * 4, [3, 2.5, 1, 0]]
    with pytest.raises(ValueError, match=r"from shape \(3,\) into shape \(2,\)"):
        kernel[1, 1](a, 2)
        cuda.synchronize()


def test_overlapping_slices_are_copied_in_a_safe_order():
    @cuda.jit
    def shift(a, to, source, rows, columns):
        a[to[0] : to[0] + rows, to[1] : to[1] + columns] = (
            a[source[0] : source[0] + rows, source[1] : source[1] + columns] + 100
        )

    rng = np.random.default_rng(0)
    for _ in range(40):
        to, source = map(tuple, rng.integers(0, 3, (2, 2)).tolist())
        sizes = rng.integers(0, 5, 2).tolist()
        got, want = np.arange(42).reshape(6, 7), np.arange(42).reshape(6, 7)
        shift[1, 1](got, to, source, *sizes)
        shift.py_func(want, to, source, *sizes)
        assert_same(got, want)


def test_an_overlap_with_no_safe_order_raises():
    @cuda.jit
    def reverse(a):
        a[:] = a[::-1]

    with pytest.raises(ValueError, match="overlap in a way that needs a temporary"):
        reverse[1, 1](np.arange(5))
        cuda.synchronize()


def test_records():
    @cuda.jit
    def move(points):
        point = points[cuda.grid(1)]
        point.x += point["steps"]

    points = np.array([(1.5, 2), (4.0, -1)], np.dtype([("x", "f8"), ("steps", "i4")], align=True))
    move[1, 2](points)
    assert points["x"].tolist() == [3.5, 3.0]


def test_print(capfd):
    @cuda.jit
    def greet(x):
        if cuda.grid(1) == 2:
            print("thread", cuda.threadIdx.x, "has 100%", x[2])

    greet[1, 4](np.arange(4) * 7)
    cuda.synchronize()
    assert capfd.readouterr().out == "thread 2 has 100% 14\n"


def test_raise_and_assert_reach_the_host():
    # As text, which keeps pytest from rewriting the assertion.
    source = """
    def f(x):
        i = cuda.grid(1)
        assert x[i] >= 0, "negative"
        cuda.syncthreads()
        if x[i] > 9:
            raise OverflowError("too large")
    """
    kernel = cuda.jit(function_from(source, cuda=cuda))
    kernel[2, 2](np.array([0, 1, 2, 3]))
    for last, error, message in [(-1, AssertionError, "negative"), (10, OverflowError, "large")]:
        with pytest.raises(error, match=message):
            kernel[2, 2](np.array([0, 1, 2, last]))
            cuda.synchronize()


def test_debug_checks_the_kernel_and_what_it_calls():
    @cuda.jit(device=True)
    def ratio(x, i, by):
        return x[i] / by

    @cuda.jit(debug=True, opt=False)
    def kernel(x, i, j, by):
        cuda.atomic.add(x, j, ratio(x, i, by))

    for error, *args in [
        (IndexError, 3, 0, 1),
        (IndexError, 0, 3, 1),
        (ZeroDivisionError, 0, 0, 0),
    ]:
        with pytest.raises(error):
            kernel[1, 1](np.ones(3), *args)
            cuda.synchronize()


@pytest.mark.parametrize(("promotion", "width"), [("numba", 8), ("numpy", 4)])
def test_promotion(promotion, width):
    @cuda.jit(promotion=promotion)
    def kernel(x, scale):
        x[0] = (x[0] * scale + 2.0).dtype.itemsize

    x = np.ones(1, "f4")
    kernel[1, 1](x, 0.5)
    assert x[0] == width


def test_tuples_are_printed(capfd):
    @cuda.jit
    def show(x):
        print(cuda.grid(2), (x.shape, True))

    show[1, 1](np.zeros(3))
    cuda.synchronize()
    assert capfd.readouterr().out == "(0, 0) ((3,), True)\n"
    text = ", ".join(map(str, b"(%lld, %lld) ((%lld,), %s)\n"))
    assert text in show.inspect_asm(show.signatures[0])


def test_a_dtype_may_be_a_code():
    @cuda.jit
    def narrow(out):
        single, byte = cuda.local.array(1, "f4"), cuda.shared.array(1, "u1")
        single[0], byte[0] = 0.1, 200
        out[0], out[1] = single[0], byte[0]

    out = np.zeros(2)
    narrow[1, 1](out)
    assert out.tolist() == [float(np.float32(0.1)), 200]


def test_a_device_function_shows_its_code():
    add = cuda.jit("float32(float32, float32)", device=True)(lambda a, b: a + b)
    assert "add.rn.f32" in add.inspect_asm((float32, float32))
    assert "fadd float" in add.inspect_llvm()[float32, float32]


def test_a_recursive_function_prints(capfd):
    @cuda.jit(device=True)
    def count_down(n):
        if n:
            print(n)
            count_down(n - 1)

    cuda.jit(lambda n: count_down(n))[1, 1](3)
    cuda.synchronize()
    assert capfd.readouterr().out == "3\n2\n1\n"
