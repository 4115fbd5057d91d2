"""Ferrule's own vector math. VECTOR_MATH_ROUNDS=1000 in the environment makes a long sweep."""

import math
import os
import platform
import re
from pathlib import Path

import numpy as np
import pytest

from ferrule import njit, vectorize

ROUNDS = int(os.environ.get("VECTOR_MATH_ROUNDS", "1"))
COUNT = 4096  # a multiple of every vector's length
LONG = np.longdouble
IS_WIDE = {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())
PI = 4 * np.arctan(LONG(1))

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def long_erf(x):
    """Sum a series whose terms all have one sign."""
    x = np.clip(x, -7, 7)
    term = total = x
    for n in range(3, 400, 2):
        term = term * (2 * x * x) / n
        total = total + term
    return 2 / np.sqrt(PI) * np.exp(-x * x) * total


FUNCTIONS = {
    "log": (np.log, np.log),
    "log2": (np.log2, np.log2),
    "log10": (np.log10, np.log10),
    "log1p": (np.log1p, np.log1p),
    "exp": (np.exp, np.exp),
    "tanh": (np.tanh, np.tanh),
    "erf": (math.erf, long_erf),
}


@njit
def powers(x, y):
    return x**y


def looped(name):
    function = FUNCTIONS[name][0]

    @njit
    def loop(x):
        out = np.empty_like(x)
        for i in range(len(x)):
            out[i] = function(x[i])
        return out

    return loop


def own_routines(function):
    return set(re.findall(r"call [^@]*@fr_(\w+_f\d\d)x[248]\(", function._listing("llvm")))


def skip_unless_own(name, dtype):
    is_single = dtype is np.float32
    is_narrow = platform.machine() == "aarch64" and is_single and name != "pow"
    if (name == "exp" and is_single) or not (IS_WIDE or is_narrow):
        pytest.skip("SLEEF or libm does this here")


def edges(dtype):
    limits = np.finfo(dtype)
    ends = np.array([limits.max, limits.tiny, limits.smallest_subnormal], dtype)
    points = [0, 0.5, 0.75, 1, 2, 3, 0.5**0.5, 2**0.5 - 1, 1 - 0.5**0.5, 708, 746, np.inf, np.nan]
    points = np.array([*points, *ends, *np.log(ends), limits.eps / 2, 1 / limits.eps], dtype)
    with np.errstate(all="ignore"):
        near = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])
    return np.concatenate([near, -near])


def samples(rng, dtype):
    """Give every kind of argument, mixed, so that lanes which need care sit beside the usual."""
    patterns = np.frombuffer(rng.bytes(COUNT * np.dtype(dtype).itemsize), dtype)
    small = rng.uniform(-1, 1, COUNT) * 2.0 ** rng.integers(-60, 0, COUNT)
    spans = [1, 2, 7, 25, 1.1 * np.log(np.finfo(dtype).max)]
    parts = [small, 1 + small, *(rng.uniform(-span, span, COUNT) for span in spans)]
    parts += [np.resize(edges(dtype), COUNT)]
    with np.errstate(all="ignore"):
        quiet = patterns * dtype(1)
    return rng.permutation(np.concatenate([quiet, *parts], dtype=dtype))


def check_accuracy(got, oracle, *args):
    with np.errstate(all="ignore"):
        want = oracle(*(arg.astype(LONG) for arg in args))
        rounded = want.astype(got.dtype)
        limits = np.finfo(got.dtype)
        ulp = np.ldexp(LONG(limits.eps), np.maximum(np.frexp(want)[1] - 1, limits.minexp))
        is_exact = ~np.isfinite(rounded) | (want == 0)
        errors = np.where(is_exact, 0, abs(got - want) / ulp)
    np.testing.assert_array_equal(got[is_exact], rounded[is_exact])
    assert (np.signbit(got) == np.signbit(rounded))[~np.isnan(want)].all()
    assert errors.max() < 1, [arg[errors.argmax()] for arg in args]


def check_everywhere(function, oracle, rng, *args):
    got = function(*args)
    check_accuracy(got, oracle, *args)
    order = np.argsort(args[0])
    np.testing.assert_array_equal(function(*(arg[order] for arg in args)), got[order])
    some = rng.integers(len(got), size=300)
    alone = [function(*(arg[i : i + 1] for arg in args))[0] for i in some]
    np.testing.assert_array_equal(alone, got[some])


@both_types
@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_vectorised_and_within_one_ulp_in_any_position(name, dtype):
    skip_unless_own(name, dtype)
    function, rng = looped(name), np.random.default_rng(0)
    for _ in range(ROUNDS):
        check_everywhere(function, FUNCTIONS[name][1], rng, samples(rng, dtype))
    assert own_routines(function) == {f"{name}_f{np.finfo(dtype).bits}"}


@both_types
def test_pow_is_vectorised_and_within_one_ulp_in_any_position(dtype):
    skip_unless_own("pow", dtype)
    function, rng = njit(powers.py_func), np.random.default_rng(0)
    pairs = [grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype))]
    check_everywhere(function, np.power, rng, *pairs)
    for _ in range(ROUNDS):
        x = samples(rng, dtype)
        with np.errstate(all="ignore"):
            # Results from end to end of the range magnify the logarithm's error most.
            y = samples(rng, dtype) / np.log(abs(x))
        check_everywhere(function, np.power, rng, x, np.where(x < 0, np.rint(y), y))
    assert own_routines(function) == {f"pow_f{np.finfo(dtype).bits}"}


@both_types
def test_results_that_the_type_can_hold_are_exact(dtype):
    skip_unless_own("pow", dtype)
    limits = np.finfo(dtype)
    counts = np.arange(limits.minexp - limits.nmant, limits.maxexp).astype(dtype)
    twos = np.ldexp(dtype(1), counts.astype(int))
    np.testing.assert_array_equal(looped("log2")(twos), counts)
    np.testing.assert_array_equal(powers(np.full_like(counts, 2), counts), twos)
    np.testing.assert_array_equal(njit(lambda y: dtype(2) ** y)(counts), twos)

    tens = [10**n for n in range(23) if int(dtype(10**n)) == 10**n]
    assert looped("log10")(np.array(tens, dtype)).tolist() == list(range(len(tens)))
    assert looped("exp")(np.zeros(19, dtype)).tolist() == [1] * 19

    whole = [(x, y, x**y) for x in range(-300, 300) for y in range(34)]
    most = 2 ** (limits.nmant + 1)
    x, y, want = np.array([row for row in whole if abs(row[2]) <= most], dtype).T.copy()
    np.testing.assert_array_equal(powers(x, y), want)
    roots = np.arange(250, dtype=dtype)
    np.testing.assert_array_equal(powers(roots * roots, np.full_like(roots, 1.5)), roots**3)


@both_types
def test_a_constant_base_of_two_is_as_accurate(dtype):
    rng, ends = np.random.default_rng(0), np.array([128, 1024, -150, -1075], dtype)
    y = np.concatenate([ends, np.nextafter(ends, 0), 1.5 * samples(rng, dtype).clip(-1e9, 1e9)])
    check_everywhere(njit(lambda y: dtype(2) ** y), np.exp2, rng, y)


def test_a_simple_constant_exponent_needs_no_call():
    function = njit(lambda x: x**2.0 + x**0.5 + x**-1.0)
    x = np.arange(1.0, 100)
    np.testing.assert_array_equal(function(x), x * x + np.sqrt(x) + 1 / x)
    assert not own_routines(function)


@pytest.mark.parametrize(
    ("function", "argument", "warning"),
    [(np.log, 0.0, "divide by zero"), (np.log, -1.0, "invalid"), (np.exp, 710.0, "overflow")],
)
def test_a_ufunc_warns_as_numpy_does(function, argument, warning):
    ufunc = vectorize(["float64(float64)"])(lambda x: function(x))
    x = np.ones(64)
    x[5] = argument
    with pytest.warns(RuntimeWarning, match=warning) as caught:
        ufunc(x)
    assert len(caught) == 1


def test_a_variable_that_feeds_a_call_and_outlives_it():
    @njit
    def orbit(x, y, n):
        for _ in range(n):
            x, y = x * math.exp(0.5 - x) + math.sin(x + y), x
        return x, y

    for n in (0, 1, 9):
        assert orbit(0.3, 0.4, n) == orbit.py_func(0.3, 0.4, n)
    assert ("call double asm" in orbit._listing("llvm")) == (platform.machine() == "x86_64")


@pytest.mark.parametrize("exponent", [-1.5, -0.5, 2.5, 3.0, -6.0])
def test_fast_math_multiplies_out_a_power_of_so_many_halves(exponent):
    def powers(a):
        out = np.empty_like(a)
        for i in range(len(a)):
            out[i] = a[i] ** exponent
        return out

    a, fast = np.linspace(0.1, 9, 37), njit(powers, fastmath=True)
    np.testing.assert_allclose(fast(a), a**exponent, rtol=1e-14)
    assert not re.search(r"\b(call|bl)\w*\s.*pow(?!ers)", fast._listing("assembly"))
