"""What machine code could get wrong: traps, vector math and the ends of vectorised loops."""

import re

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

LEAST = np.iinfo(np.int64).min
INTEGERS = [LEAST, LEAST + 1, -1001, -8, -7, -1, 0, 1, 7, 8, 1001, -(LEAST + 1)]

VECTOR_MATH = [
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "tanh",
    "arctanh",
    "sinh",
    "cosh",
    "arcsinh",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "cbrt",
]


def wrapped(value):
    return (value - LEAST) % 2**64 + LEAST


def looped(expression):
    source = f"""
        def f(a):
            out = np.empty_like(a)
            for i in range(len(a)):
                x = a[i]
                out[i] = {expression}
            return out
        """
    return njit(function_from(source))


def test_division_by_a_variable_rounds_down_and_never_traps():
    divide = njit(lambda x, d: (x // d, x % d, x % d == 0))
    for x in INTEGERS:
        for d in filter(None, INTEGERS):
            assert divide(x, d) == (wrapped(x // d), x % d, x % d == 0)


@pytest.mark.parametrize("d", [1, 2, 7, 8, 1000, 2**62, 2**63 - 1, -1, -7, -8])
def test_division_by_a_constant_rounds_down(d):
    a = np.array(INTEGERS * 4)
    assert looped(f"x // {d}")(a).tolist() == [wrapped(x // d) for x in a.tolist()]
    assert looped(f"x % {d}")(a).tolist() == [x % d for x in a.tolist()]


@pytest.mark.parametrize("choice", [0, 1, 2])
def test_an_array_that_may_be_either_of_two_aliases_both(choice):
    @njit
    def running(given, choice):
        first, second = np.ones(len(given)), np.ones(len(given))
        made = first if choice == 0 else second
        target = given if choice == 2 else made
        for i in range(1, len(given)):
            made[i] = first[i - 1] + second[i - 1] - 0.5
        for i in range(1, len(given)):
            target[i] = given[i - 1] + first[i - 1] + second[i - 1]
        return first, second

    check(running, np.arange(70.0), choice)


def test_a_fault_comes_back_through_recursion():
    @njit
    def descend(n):
        return 1 // n if n < 2 else descend(n - 2) + 1

    assert descend(9) == 5
    with pytest.raises(ZeroDivisionError):
        descend(8)


def test_products_are_rounded_before_they_are_added():
    check(looped("x * x - 1.0"), 1 + np.arange(70) * 2.0**-30)


def test_a_sum_keeps_its_order_when_its_terms_are_vectorised():
    @njit
    def total(a):
        result = 0.0
        for x in a:
            result += np.exp(0.0 * x) * x
        return result

    check(total, np.random.default_rng(0).normal(size=200) * 10.0 ** (np.arange(200) % 20))


def test_any_nonzero_byte_is_true():
    flags = (np.arange(100, dtype=np.uint8) % 7).view(np.bool_)
    assert looped("not x")(flags).tolist() == [i % 7 == 0 for i in range(100)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", VECTOR_MATH)
def test_math_in_a_loop_is_accurate_and_the_same_in_every_position(name, dtype):
    limits = np.finfo(dtype)
    overflow = np.log(limits.max)
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, limits.max, limits.tiny, overflow + 0.5]
    edges += [np.nextafter(overflow, 0), overflow - 1e-6]
    rng = np.random.default_rng(0)
    a = np.concatenate((edges, rng.uniform(-1, 1, 200), rng.uniform(-80, 80, 200))).astype(dtype)
    f = looped(f"np.{name}(x)")

    got = f(a)
    with np.errstate(all="ignore"):
        want = getattr(np, name)(a.astype(np.longdouble)).astype(dtype)
    finite = np.isfinite(want)
    np.testing.assert_array_equal(got[~finite], want[~finite])
    np.testing.assert_array_max_ulp(got[finite], want[finite], 2 if name.endswith("h") else 1)
    alone = np.concatenate([f(a[i : i + 1]) for i in range(len(a))])
    np.testing.assert_array_equal(alone, got)


@pytest.mark.parametrize("fastmath", [False, True])
def test_vectors_of_int64_round_to_float64_as_scalars_do(fastmath):
    @njit(fastmath=fastmath)
    def halved(a):
        out = np.empty(len(a))
        for i in range(len(a)):
            out[i] = a[i] * 0.5
        return out

    rng = np.random.default_rng(0)
    a = rng.integers(-(2**63), 2**63, 4096) >> rng.integers(0, 64, 4096)
    a[:8] = [0, -1, 2**63 - 1, -(2**63), 2**53 + 1, -(2**53) - 3, 2**32, 2**31]
    assert halved(a).tobytes() == (a * 0.5).tobytes()


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4"])
@pytest.mark.parametrize("divisor", [7, 2**31 - 1, 2**32 + 1])
def test_narrow_integers_are_divided_in_32_bits(dtype, divisor):
    @njit
    def f(a):
        out = np.empty((2, len(a)), np.int64)
        for i in range(len(a)):
            out[0, i], out[1, i] = np.int64(a[i]) // divisor, np.int64(a[i]) % divisor
        return out

    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = [low, low + 1, max(low, -8), max(low, -7), max(low, -1), 0, 6, 7, high - 1, high]
    check(f, np.array(near * 9, dtype))
    assert divisor > 2**31 or not re.search(r"div (<\d+ x )?i64", f._listing("llvm"))
