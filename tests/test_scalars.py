"""Operators on every pair of scalar types, at the edges of their ranges."""

import itertools
import math
import operator

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit
from ferrule.errors import TypingError

SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
INTEGERS = SIGNED + UNSIGNED
FLOATS = [np.float32, np.float64]
COMPLEXES = [np.complex64, np.complex128]
REALS = [np.bool_, *INTEGERS, *FLOATS]


def edge_values(kind):
    if kind is np.bool_:
        return [np.False_, np.True_]
    rng = np.random.default_rng(7)
    if kind in INTEGERS:
        low, high = np.iinfo(kind).min, np.iinfo(kind).max
        near = [low, low + 1, -7, -1, 0, 1, 2, 7, 2**53 + 1, high // 2 + 1, high - 1, high]
        return [kind(v) for v in near if low <= v <= high] + list(rng.integers(low, high, 2, kind))
    if kind in FLOATS:
        info = np.finfo(kind)
        near = [-math.inf, -7.5, -1, -0.0, 0, info.tiny, 0.1, 2, 7, 2**53, 2**63, info.max]
        return [kind(v) for v in [*near, math.inf, math.nan, *rng.normal(size=2)]]
    return [kind(v) for v in (0, 1, -1j, 3 - 4j, -0.5 + 0.25j, 1e10 + 1e-10j)]


def edge_pairs(left, right):
    return itertools.product(edge_values(left), edge_values(right))


def wrapped(value, unsigned):
    return value % 2**64 if unsigned else (value + 2**63) % 2**64 - 2**63


def assert_identical(got, want, *operands):
    """Unlike ==, this tells -0.0 from 0.0 and True from 1, and lets NaN equal NaN."""
    want = tuple(v.item() if isinstance(v, np.generic) else v for v in want)
    assert repr(got) == repr(want), operands


@njit
def ring_operators(a, b):
    return a + b, a - b, a * b, a & b, a | b, a ^ b


@njit
def divisions(a, b):
    return a // b, a % b


@njit
def comparisons(a, b):
    return a < b, a <= b, a == b, a != b, a >= b, a > b


@pytest.mark.parametrize("left", INTEGERS)
def test_integers_widen_to_64_bits_and_wrap(left):
    for right in INTEGERS:
        unsigned = left in UNSIGNED and right in UNSIGNED
        for a, b in edge_pairs(left, right):
            want = [wrapped(v, unsigned) for v in ring_operators.py_func(int(a), int(b))]
            assert_identical(ring_operators(a, b), want, a, b)


@pytest.mark.parametrize("left", INTEGERS)
def test_integer_division_rounds_down(left):
    for right in INTEGERS:
        unsigned = left in UNSIGNED and right in UNSIGNED
        for a, b in edge_pairs(left, right):
            x, y = int(a), int(b)
            if y == 0:
                with pytest.raises(ZeroDivisionError):
                    divisions(a, b)
            else:
                assert_identical(
                    divisions(a, b), [wrapped(v, unsigned) for v in divmod(x, y)], a, b
                )


@pytest.mark.parametrize("left", [np.bool_, *INTEGERS])
def test_integers_compare_exactly(left):
    for right in [np.bool_, *INTEGERS]:
        for a, b in edge_pairs(left, right):
            assert_identical(comparisons(a, b), comparisons.py_func(int(a), int(b)), a, b)


@pytest.mark.parametrize("left", REALS)
def test_floats_compare_as_in_numpy(left):
    for right in FLOATS:
        for a, b in edge_pairs(left, right):
            assert_identical(comparisons(a, b), comparisons.py_func(a, b), a, b)


@pytest.mark.parametrize("kind", INTEGERS)
def test_shifts_keep_the_sign_of_the_left_side(kind):
    @njit
    def shifts(a, count):
        return a << count, a >> count

    for a, count in itertools.product(edge_values(kind), (0, 1, 7, 31, 32, 63, 64, 65, 200)):
        want = [wrapped(v, kind in UNSIGNED) for v in shifts.py_func(int(a), count)]
        assert_identical(shifts(a, count), want, a, count)


@pytest.mark.parametrize("left", REALS)
def test_float_arithmetic_is_ieee(left):
    @njit(error_model="numpy")
    def arithmetic(a, b):
        return a + b, a - b, b - a, a * b, a / b, b / a, a // b, a % b

    for right in FLOATS:
        for a, b in edge_pairs(left, right):
            wide = np.uint32(a) if left is np.uint16 else a  # As in Numba, it widens a float32.
            with np.errstate(all="ignore"):
                assert_identical(arithmetic(a, b), arithmetic.py_func(wide, b), a, b)


@pytest.mark.parametrize("left", [np.int16, np.int64, *FLOATS, *COMPLEXES])
def test_complex_arithmetic(left):
    @njit
    def arithmetic(a, b):
        return a + b, a - b, -b, +b, a == b, a != b, b.real, b.imag, not b, a * b

    for right in COMPLEXES:
        for a, b in edge_pairs(left, right):
            if 1e-20 < abs(a.item()) < 1e20:
                check(arithmetic, a, b, rtol=1e-6)


def test_complex_division_power_and_magnitude():
    @njit
    def operations(a, b):
        return a / b, a**2, a**b, abs(a), a.conjugate()

    for a, b in itertools.product((1j, 3 - 4j, -0.5 + 0.25j), (2 + 0j, 1 - 1j, -0.1 + 3j)):
        check(operations, a, b, rtol=1e-14)
    check_raises(ZeroDivisionError, operations, 1j, 0j)


def test_bools_are_integers_except_in_logic():
    for a, b in itertools.product((False, True), repeat=2):
        check(ring_operators, a, b)
        check(ring_operators, a, 6)
    check(divisions, True, True)


@pytest.mark.parametrize("kind", [*SIGNED, *FLOATS])
def test_unary_operators(kind):
    @njit
    def unary(a):
        return -a, +a, abs(a), not a, bool(a), a.real, a.imag

    for a in edge_values(kind):
        if kind in FLOATS or a != np.iinfo(kind).min:
            assert_identical(unary(a), unary.py_func(a.item()), a)


def test_invert():
    invert = njit(lambda a: ~a)
    for a in (0, -1, 5, 2**63 - 1, np.int8(-128), np.uint64(5), np.True_):
        check(invert, a)


@pytest.mark.parametrize("source", REALS)
def test_number_classes_convert_as_astype_does(source):
    targets = [np.bool_, *FLOATS, *COMPLEXES] + ([] if source in FLOATS else INTEGERS)
    calls = ", ".join(f"np.{target.__name__}(a)" for target in targets)
    convert = njit(function_from(f"def f(a): return {calls}"))
    for a in edge_values(source):
        with np.errstate(over="ignore"):
            assert_identical(convert(a), [a.astype(target) for target in targets], a)


def test_builtin_conversions():
    @njit
    def convert(a):
        return bool(a), int(a), float(a), complex(a), complex(a, a), round(a), np.int32(a)

    for a in (True, 0, -3, 2.5, 3.5, -0.99, np.float32(7.75), np.uint8(200)):
        check(convert, a)


def test_min_and_max_keep_the_first_of_unordered_values():
    @njit
    def extremes(a, b, c):
        return min(a, b), max(a, b), min(a, b, c), max((a, b, c))

    for values in itertools.product((math.nan, -0.0, 0.0, 1.5), repeat=3):
        assert_identical(extremes(*values), extremes.py_func(*values), values)
    check(extremes, 3, -9, 4)


def test_min_and_max_compare_exactly_across_signs():
    extremes = njit(lambda a, b: (min(a, b), min(b, a), np.uint64(max(a, b))))
    for a, b in itertools.product(edge_values(np.uint64), edge_values(np.int64)):
        least, greatest = sorted((int(a), int(b)))
        assert extremes(a, b) == (least, least, greatest)


@pytest.mark.parametrize("kind", FLOATS)
@pytest.mark.parametrize("convert", [int, round])
def test_a_float_becomes_an_integer_only_if_it_fits(kind, convert):
    whole = njit(lambda a: convert(a))
    for a in (-(2.0**63), np.nextafter(kind(2**63), 0), -2.5, 0.0):
        check(whole, kind(a))
    check_raises(ValueError, whole, kind("nan"))
    for a in (2.0**63, np.nextafter(kind(-(2**63)), -np.inf), np.inf, -np.inf):
        with pytest.raises(OverflowError):
            whole(kind(a))


def test_float_reads_a_constant_string():
    check(njit(lambda: (float("inf"), float("-Infinity"), float("nan"), float(" 1e3"))))
    check_raises(ValueError, njit(lambda: float("one")), match="could not convert")


def test_a_negative_power_of_zero_follows_the_error_model():
    def power(a, n):
        return a**n

    for a, n in (0, -1), (0.0, -1), (-0.0, -0.5), (0j, -2), (0.0, 1j):
        check_raises(ZeroDivisionError, njit(power), a, n)
    check_raises(ZeroDivisionError, njit(lambda a: pow(a, -2)), 0.0)
    check(njit(power), 0.0, math.nan)
    assert njit(error_model="numpy")(power)(0.0, -1) == math.inf


def test_powers():
    @njit
    def powers(a, n):
        return a**n, a**2, a**3, a**0, pow(a, n)

    for a, n in itertools.product((-3, 0, 1, 7, 2.5, -1.5), (0, 1, 2, 13)):
        check(powers, a, n, rtol=1e-15)
    check(powers, 2.5, -3, rtol=1e-15)
    check(powers, 2.5, 0.3, rtol=1e-15)


@pytest.mark.parametrize("divide", [operator.truediv, operator.floordiv, operator.mod, divmod])
def test_dividing_by_zero_follows_the_error_model(divide):
    def f(a, b):
        return divide(a, b)

    for a, zero in ((7, 0), (7.0, 0.0), (-7.0, 0)):
        check_raises(ZeroDivisionError, njit(f), a, zero)
        with np.errstate(all="ignore"):
            want = divide(np.array(a)[()], np.array(zero)[()])
        assert_same(njit(error_model="numpy")(f)(a, zero), want)


def test_constant_divisors_agree_with_python():
    @njit
    def by_constants(a):
        return a // 1, a // 4, a % 4, a // 7, a % 7, a // -4, a % -4, a % -1, a / 8

    for a in edge_values(np.int64):
        check(by_constants, int(a))


def test_float32_widens_with_a_float_constant():
    tenth = np.float32(0.1)
    assert njit(lambda a: a * 3.0)(tenth) == float(tenth) * 3.0
    assert njit(lambda a: a * np.float32(3))(tenth) == float(tenth * np.float32(3))


def test_uint64_stays_unsigned_with_a_non_negative_literal():
    @njit
    def with_literals(a):
        return a + 1, a - 1, a // 3, a % 10, a >> 1, a & 0xFF, max(a, 0), a if a else 0

    assert with_literals(np.uint64(2**64 - 2)) == with_literals.py_func(2**64 - 2)


def test_chains_and_short_circuits():
    @njit
    def logic(a, b, c):
        return a < b <= c, a and b, a or b or c, b != 0 and a // b > 1, a if b > c else c

    for values in itertools.product((0, 1, 5), repeat=3):
        check(logic, *values)


@pytest.mark.parametrize("kind", [np.uint8, np.uint64])
def test_the_items_of_an_unsigned_range_can_go_below_zero(kind):
    @njit
    def look_back(a, n):
        return [(a[i - 1], -i, i - 2 < 0, i - j) for i in range(n) for j in range(n)]

    check(look_back, np.arange(5), kind(3))


def test_ranges_of_every_direction():
    @njit
    def walk(start, stop, step):
        steps = range(start, stop, step)
        return [i for i in steps], [i for i in reversed(steps)], len(steps), steps.step

    for arguments in itertools.product((-4, 0, 5), (-5, 0, 7), (-3, -1, 1, 2, 100)):
        check(walk, *arguments)
    check(walk, 2**63 - 4, 2**63 - 1, 2)
    check(walk, -(2**63), 2**63 - 1, 2**62)
    check_raises(ValueError, walk, 0, 5, 0)


@pytest.mark.parametrize("expression", ["1.5 * a & a", "a << 0.5", "1j * a < a", "a + None"])
def test_operators_that_python_rejects_are_refused(expression):
    with pytest.raises(TypingError):
        njit(function_from(f"def f(a): return {expression}"))(3)
