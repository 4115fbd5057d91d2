"""Floats that are worked out from small integers become integers with no check."""

import itertools

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit

LEAVES = ["float(x)", "float(y)", "float(x * y)", "0.5", "-0.25", "3.0", "255.0", "1e-3"]
FORMS = [
    "({0} + {1})",
    "({0} - {1})",
    "({0} * {1})",
    "({0} / (abs({1}) + 2.0))",
    "(-{0})",
    "math.sqrt(abs({0}))",
    "float(math.floor({0}))",
    "float(np.float32({0}))",
    "max({0}, {1})",
]
PAIRS = np.array(list(itertools.product([-128, -127, -1, 0, 1, 2, 126, 127], repeat=2)), np.int8)


def expression(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    return rng.choice(FORMS).format(expression(rng, depth - 1), expression(rng, depth - 1))


def over_pairs(value):
    return function_from(f"""
        def f(pairs):
            out = np.zeros((len(pairs), 4), np.int64)
            for i in range(len(pairs)):
                x, y = np.int64(pairs[i, 0]), np.int64(pairs[i, 1])
                n = int({value})
                out[i, 0], out[i, 1], out[i, 2], out[i, 3] = n, n // 7, min(n, 255), max(n, 0)
            return out
    """)


@pytest.mark.parametrize("seed", range(25))
def test_random_expressions_at_their_operands_extremes(seed):
    check(njit(over_pairs(expression(np.random.default_rng(seed), 2))), PAIRS)


@pytest.mark.parametrize("fastmath", [False, True])
@pytest.mark.parametrize("value", ["math.sqrt(x * x + y * y)", "0.25 * x - y / 4 + 0.5"])
def test_a_bounded_float_is_converted_in_32_bits_unchecked(value, fastmath):
    f = njit(fastmath=fastmath)(over_pairs(value))
    check(f, PAIRS)
    scalar = f._listing("scalar")
    assert "fits_int32" in scalar
    assert "fabs" not in scalar


def test_a_float_beyond_int32_keeps_its_value():
    check(njit(over_pairs("x * 2.0**24 + y * 2.0**50")), PAIRS)
    check(njit(over_pairs("-x * 2.0**24")), PAIRS)


def test_a_float_that_may_not_fit_is_still_checked():
    check_raises(OverflowError, njit(over_pairs("x * 2.0**57")), PAIRS)
    with np.errstate(all="ignore"):
        check_raises(ValueError, njit(over_pairs("np.sqrt(x * y * 1.0)")), PAIRS)
        check_raises(OverflowError, njit(over_pairs("np.float32(x * 1e38) / 1e38")), PAIRS)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_remainder_whose_quotient_is_rounded_up(dtype):
    divisors = np.array([0.1, 1.0, 2 * np.pi, 1e30, -0.1], dtype)
    multiples = np.arange(-40, 40, dtype=dtype)[:, None] * divisors
    near = np.stack([np.nextafter(multiples, dtype(way)) for way in (-np.inf, np.inf)])
    mod = njit(lambda a, b: a % b)
    for a in (multiples, near, -multiples):
        got, want = mod(a.reshape(-1, 5), divisors), a.reshape(-1, 5) % divisors
        assert_same((got, np.signbit(got)), (want, np.signbit(want)))
