"""`math`, `cmath` and the scalar operators that the prelude defines."""

import cmath
import itertools
import math

import numpy as np
import pytest
from samples import agree, both_raise, compiled, edges, result_type, run
from support import assert_same

import ferrule

FLOATS = edges(float).tolist()
_PARTS = [0.0, -0.0, 0.5, -1.0, 1.0, 1.0000001, -3.25, 30.0, 710.0, 1e-200, -1e-320, 1e200, 1.7e308]
# Versions of CPython disagree about a zero beside inf or nan.
COMPLEXES = [
    complex(x, y)
    for x, y in itertools.product([*_PARTS, math.inf, -math.inf, math.nan], repeat=2)
    if (x and y) or math.isfinite(x + y)
]
_UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh degrees erf erfc exp exp2 expm1 fabs
floor frexp gamma isfinite isinf isnan lgamma log log10 log1p log2 modf radians sin sinh sqrt tan
tanh trunc ulp""".split()
_BINARY = "atan2 copysign fmod hypot isclose log nextafter pow remainder".split()


def _agree_where_defined(source, rows, rtol=1e-14):
    f = compiled(source, tuple("abc"[: len(rows[0])]))
    checked = 0
    for row in rows:
        try:
            want = f.py_func(*row)
        except (ValueError, ArithmeticError):
            continue
        assert_same((row, f(*row)), (row, want), rtol)
        checked += 1
    assert checked


@pytest.mark.parametrize("name", _UNARY)
def test_unary(name):
    limit = 2.0**63 if name in ("ceil", "floor", "trunc") else math.inf
    _agree_where_defined(f"math.{name}(a)", [(x,) for x in FLOATS if not abs(x) > limit])
    _agree_where_defined(f"math.{name}(a)", [(n,) for n in (-3, 0, 1, 5)])


@pytest.mark.parametrize("name", _BINARY)
def test_binary(name):
    _agree_where_defined(f"math.{name}(a, b)", list(itertools.product(FLOATS, repeat=2)))


@pytest.mark.parametrize(
    "name",
    """acos acosh asin asinh atan atanh cos cosh exp isfinite isinf isnan log log10 phase polar sin
    sinh sqrt tan tanh""".split(),
)
def test_cmath(name):
    f = compiled(f"cmath.{name}(a)", ("a",))
    for z in COMPLEXES:
        try:
            want = f.py_func(z)
        except (ValueError, OverflowError):
            continue
        if cmath.isnan(z) and cmath.isnan(np.sum(want)):
            assert cmath.isnan(np.sum(f(z))), z
            continue
        # Each part on its own, so that a small one cannot hide behind a large one.
        got, want = (np.array(w, complex, ndmin=1).view(float) for w in (f(z), want))
        np.testing.assert_allclose(got, want, rtol=1e-14, atol=1e-310, err_msg=repr(z))


@pytest.mark.parametrize(
    "source",
    ["a * b", "a / b", "a ** b", "abs(a), a.conjugate()", "cmath.log(a + 5, b + 5)"],
)
def test_complex_arithmetic(source):
    values = edges(complex).tolist()
    _agree_where_defined(source, list(itertools.product(values, repeat=2)))


def test_float_division_has_pythons_signs():
    rows = list(itertools.product(FLOATS, repeat=2))
    _agree_where_defined("a // b, a % b, divmod(a, b), math.copysign(1, a % b * 0)", rows[:300], 0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_division_near_whole_quotients(dtype):
    rng = np.random.default_rng(0)
    b = rng.normal(size=20_000).astype(dtype)
    a = b * np.rint(rng.normal(size=b.size) * 2.0 ** rng.integers(0, 60, b.size)).astype(dtype)
    agree("a // b, a % b", a=a, b=b)


@pytest.mark.parametrize("source", ["a // b", "a % b", "divmod(a, b)[0]", "(a + 0j) / b"])
def test_division_by_zero_follows_the_callers_error_model(source):
    both_raise(ZeroDivisionError, source, a=1.0, b=0.0)
    lenient = ferrule.njit(error_model="numpy")(compiled(source, ("a", "b")).py_func)
    assert not cmath.isfinite(lenient(1.0, 0.0))


def test_powers():
    _agree_where_defined("a ** 0, a ** 1, a ** 2, a ** 7, a ** 40", [(x,) for x in FLOATS])
    _agree_where_defined("a ** -2, pow(a, -1)", [(x,) for x in FLOATS[:15]])
    _agree_where_defined("a ** 0.5", [(x,) for x in FLOATS if x >= 0 or x == -math.inf], 0)
    _agree_where_defined("a ** b", list(itertools.product(FLOATS, (-3, 0, 2, 65))))
    _agree_where_defined("a ** b, a ** 5", list(itertools.product((-3, 0, 1, 7), (0, 1, 2, 22))))
    assert run("a ** b", a=np.uint64(3), b=40) == 3**40
    with pytest.raises(ValueError, match="negative"):
        run("a ** b", a=2, b=-1)


def test_round():
    values = [*FLOATS, 2.675, 0.285, 1.005, 0.125, -0.375, 25.0, 35.0, 1e22, 5e15 + 0.5]
    _agree_where_defined("round(a)", [(x,) for x in values if abs(x) < 2**63])
    digits = (-400, -30, -2, -1, 0, 1, 2, 3, 15, 400)
    _agree_where_defined("round(a, b)", list(itertools.product(values, digits)), 0)
    thousandths = [(n / 1000, 2) for n in range(5, 5000, 10)]
    _agree_where_defined("round(a, b)", thousandths, 0)
    large = [(2.0**bits / 100 + step / 128, 2) for bits in (51, 52, 53) for step in range(-4, 5)]
    _agree_where_defined("round(a, b)", large, 0)
    assert ferrule.njit(fastmath=True)(lambda a: round(a, 2))(2.675) == round(2.675, 2)
    integers = (-(2**62), -25, -15, 0, 14, 15, 25, 250, 10**18 + 51)
    _agree_where_defined("round(a), round(a, b)", list(itertools.product(integers, digits)))


@pytest.mark.parametrize("name", ["gcd", "lcm", "comb", "perm"])
def test_integer_functions(name):
    rows = list(itertools.product((-12, 0, 1, 5, 12, 18, 20), repeat=2))
    _agree_where_defined(f"math.{name}(a, b)", rows)


@pytest.mark.parametrize(
    "source",
    [
        "math.comb(66, 33), math.factorial(20), math.factorial(0), math.perm(5)",
        "math.isqrt(2**62 - 1), math.isqrt(2**63 - 1), math.isqrt(0), math.isqrt(n * n)",
        "math.ldexp(x, n), math.ldexp(x, -1074), math.ldexp(5e-324, 2000), math.ldexp(x, -10**9)",
        "math.fsum([1e100, x, -1e100, 1e-9]), math.fsum((1e16, 1.0, 1e-16)), math.fsum(range(n))",
        "math.prod((2, x)), math.prod(range(1, n), start=2), math.dist((0, 0), (3.0, n - 3))",
        "math.hypot(2, 3, 6), math.isclose(x, 1.6, abs_tol=0.2), cmath.isclose(1j, 1j + 1e-12)",
        "cmath.rect(x, 0.0), cmath.sqrt(-4), x * 1j, 1 / (1 + 1j)",
        "np.float64(x).view(np.int64), np.float32(x).item(), np.int64(n).astype(np.float32)",
    ],
)
def test_expression(source):
    agree(source, x=1.5, n=7)


@pytest.mark.parametrize(
    ("error", "source"),
    [
        (OverflowError, "math.floor(x)"),
        (ValueError, "math.ceil(x - x)"),
        (OverflowError, "round(x)"),
        (ValueError, "math.isqrt(-1)"),
        (ValueError, "math.factorial(-1)"),
        (ValueError, "math.isclose(x, x, rel_tol=-1.0)"),
        (ValueError, "math.fsum((x, -x))"),
    ],
)
def test_raises_as_python_does(error, source):
    both_raise(error, source, x=math.inf)


def test_results_outside_the_domain_or_range():
    assert_same(run("math.sqrt(x), math.log(x + 1)", x=-1.0), (math.nan, -math.inf))
    with pytest.raises(OverflowError):
        run("math.factorial(n)", n=21)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ("math.sin(x)", "f4"),
        ("math.atan2(x, x)", "f4"),
        ("math.atan2(x, 1)", "f8"),
        ("math.degrees(x)", "f4"),
        ("math.frexp(x)[0]", "f4"),
        ("x ** 2", "f4"),
        ("x ** n", "f4"),
        ("x ** 0.5", "f8"),
        ("x // x", "f4"),
        ("x % n", "f8"),
        ("round(x, 1)", "f4"),
        ("math.sqrt(n)", "f8"),
        ("math.floor(x)", "i8"),
        ("n ** n", "i8"),
        ("cmath.exp(x)", "c8"),
        ("np.complex64(x) * x", "c8"),
        ("abs(np.complex64(x))", "f4"),
    ],
)
def test_result_type(source, dtype):
    assert result_type(source, x=np.float32(1.5), n=np.int32(3)) == dtype
