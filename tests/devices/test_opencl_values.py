"""OpenCL C means what the host's code means. Builds are slow, so each kernel does many things."""

import itertools
import math
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from on_device import OPENCL, opencl_source, run

import ferrule
from ferrule import cuda, njit
from ferrule._intrinsics import math as ir_math

INTEGERS = [0, 1, -1, 2, -2, 7, -7, 63, 200, 2**31, -(2**31), 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.3, -0.75, 1.0, 2.5, -3.5, 41.7, 1e-30, 3e9, math.inf, -math.inf, math.nan]


def pairs(values, dtype):
    return [np.array(side).astype(dtype) for side in zip(*itertools.product(values, repeat=2))]


def on_both(function, x, y, dtype):
    """Gives OpenCL's results for each pair, and the host's. `function` fills a row."""
    function = njit(function, error_model="numpy")

    @cuda.jit
    def kernel(x, y, out):
        i = cuda.grid(1)
        if i < len(x):
            function(x[i], y[i], out[i])

    got, want = np.zeros((2, len(x), 40), dtype)
    run(kernel, OPENCL, -(-len(x) // 16), 16, x, y, got)
    for arguments in zip(x, y, want):
        function(*arguments)
    return got, want


def test_integers_wrap_and_floor():
    def function(a, b, out):
        out[0], out[1], out[2], out[3] = a + b, a - b, a * b, -a
        out[4], out[5], out[6], out[7] = a // b, a % b, a // 7, a % -8
        out[8], out[9], out[10] = a << (b & 63), a >> (b & 63), (a & b) ^ (a | ~b)
        out[11], out[12], out[13], out[14] = min(a, b), max(a, b), abs(a), a + 1 > a
        u, v = np.uint64(a), np.uint64(b)
        out[15], out[16], out[17], out[18] = u // v, u % v, u >> np.uint64(b & 63), u < v
        out[19], out[20], out[21] = np.int8(a), np.uint16(a), np.uint32(a) <= np.int32(b)
        out[22], out[23] = np.multiply(np.uint16(a), np.uint16(b)), np.negative(np.int8(a))
        out[24] = np.floor_divide(np.int8(a), np.int8(b))
        out[25], out[26] = np.add(np.int32(a), np.int32(b)), ir_math("popcount", np.int16(a))
        out[27], out[28] = ir_math("leading_zeros", np.int32(a)), ir_math("trailing_zeros", a)
        out[29], out[30] = (a != 0) ^ (b < 0), np.remainder(np.int32(a), np.int32(b))
        out[31] = ir_math("trailing_zeros", np.int8(a))

    x, y = pairs(INTEGERS, np.int64)
    got, want = on_both(function, x, y, np.int64)
    assert_array_equal(got, want)
    with np.errstate(all="ignore"):
        assert_array_equal(got[:, [2, 4, 5]].T, [x * y, x // y, x % y])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_round_as_on_the_host(dtype):
    def function(a, b, out):
        out[0], out[1], out[2], out[3], out[4] = a + b, a - b, a * b, a / b, -a
        out[5], out[6], out[7], out[8] = a // b, a % b, np.sqrt(a), a * a - b * a
        out[9], out[10], out[11], out[12] = a < b, a <= b, a == b, a != b
        out[13], out[14] = np.minimum(a, b), np.maximum(a, b)
        out[15], out[16], out[17] = np.fmin(a, b), np.fmax(a, b), np.copysign(a, b)
        out[18], out[19], out[20], out[21] = np.floor(a), np.ceil(a), np.rint(a), np.trunc(a)
        out[22], out[23], out[24] = np.float32(a), bool(a), np.nextafter(a, b)
        if abs(a) < 1e10:
            out[25], out[26] = np.int64(a), np.uint64(abs(a) * 2.0**32)

    got, want = on_both(function, *pairs(FLOATS, dtype), dtype)
    assert_array_equal(got, want)


def test_math_is_close_to_the_hosts():
    def function(a, b, out):
        out[0], out[1], out[2], out[3] = np.sin(a), np.cos(a), np.tan(a), np.arctan2(a, b)
        out[4], out[5], out[6], out[7] = np.exp(a), np.expm1(a), np.log(a), np.log1p(a)
        out[8], out[9], out[10], out[11] = np.power(a, b), np.hypot(a, b), np.tanh(a), np.cbrt(a)
        out[12], out[13], out[14] = math.erf(a), np.arcsinh(a), np.log10(a)
        out[15] = abs(complex(a, b) * 1j) if abs(a) + abs(b) < 100 else 0

    assert_allclose(*on_both(function, *pairs(FLOATS, np.float64), np.float64), rtol=4e-15)


def test_only_fastmath_contracts():
    def product_and_sum(x):
        x[0] = x[1] * x[2] + x[3]

    x = np.array([0, 1 + 2**-30, 1 - 2**-30, -1])
    strict, fast = cuda.jit(product_and_sum), cuda.jit(fastmath=True)(product_and_sum)
    run(strict, OPENCL, 1, 1, x)
    assert x[0] == 0
    assert "FP_CONTRACT ON" in opencl_source(fast, x)
    run(fast, OPENCL, 1, 1, x)
    assert x[0] in (0, -(2**-60))


def test_arguments_views_and_unaligned_records():
    table, primes = np.arange(20_000) ** 2, (2, 3, 5, 7, 11, 13)

    @cuda.jit
    def kernel(records, out, empty, flag, small, real):
        i = cuda.grid(1)
        own = cuda.local.array(4, np.int32)
        for k in range(4):
            own[k] = k * small
        chosen = table if flag else out[0]
        records[i].x += real + len(empty)
        out[1, i] = own[i % 4] + chosen[-1 - i] + primes[i] + records[i].n

    records = np.array([(i, i / 2) for i in range(6)], [("n", "i1"), ("x", "f8")])
    out = ferrule.to_device(np.zeros((3, 12), np.int64), OPENCL)
    args = np.empty(0), True, np.int8(-3), np.float32(0.25)
    run(kernel, OPENCL, 2, 3, records, out[1:, ::-2], *args)
    i = np.arange(6)
    assert_array_equal(records["x"], i / 2 + 0.25)
    assert_array_equal(out[2, ::-2].copy_to_host(), i % 4 * -3 + table[-1 - i] + primes + i)


def test_no_name_of_the_users_is_in_the_source():
    def secret(secret_x):
        secret_y = secret_x[0]
        if secret_y < 0:
            raise ValueError("secret */ text")

    secret.__code__ = secret.__code__.replace(co_name="secret; }", co_filename="secret\n.py")
    source = opencl_source(cuda.jit(debug=True)(secret), np.zeros(1))
    assert "atomic_cmpxchg" in source and not re.search("secret|text", source)
