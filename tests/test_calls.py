"""Calls between compiled functions."""

import gc

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import float32, int8, njit
from ferrule.errors import TypingError


@njit
def affine(x, scale=2, *, shift=0.5):
    return x * scale + shift


@njit
def total(first, *rest):
    for value in rest:
        first += value
    return first


@njit
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


@njit
def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def test_defaults_and_keywords():
    @njit
    def every_way(x):
        return affine(x), affine(x, 3), affine(x, shift=1), affine(shift=x, scale=0.5, x=4)

    check(every_way, 7)
    check(every_way, np.arange(3.0))


def test_star_parameters_and_star_calls():
    @njit
    def spread(t):
        return total(*t), total(1, *t), total(1, 2, 3), affine(*t[:2]), max(*t)

    check(spread, (4, 5, 6))


@pytest.mark.parametrize(
    "call", ["affine()", "affine(1, 2, 3)", "affine(1, x=1)", "affine(1, slope=2)"]
)
def test_arguments_that_do_not_fit_are_refused(call):
    with pytest.raises(TypingError, match="affine"):
        njit(function_from(f"def f(): return {call}", affine=affine))()


def test_undecorated_callee_is_refused_by_name():
    def helper(x):
        return x

    with pytest.raises(TypingError, match="helper"):
        njit(lambda x: helper(x))(1)


def test_closures_over_values_and_dispatchers():
    def polynomial(coefficients, offset, finish):
        @njit
        def evaluate(x):
            value = 0.0
            for coefficient in coefficients:
                value = value * x + coefficient
            return finish(value + offset)

        return evaluate

    check(polynomial((1.0, 2.0), 3, affine), 1.5)
    check(polynomial(np.array([4.0, 0.0, -1.0]), 0.25, njit(lambda v: -v)), 1.5)


def test_globals_freeze_at_compile_time():
    f = function_from("def f(x): return x * GAIN", GAIN=2)
    compiled = njit(f)
    assert compiled(5) == 10
    f.__globals__["GAIN"] = 3
    assert (compiled(5), compiled(5.0)) == (10, 15.0)


def test_closure_flag_prunes_code_that_cannot_be_typed():
    def reader(is_pair):
        return njit(lambda value: value[0] if is_pair else value + 1)

    check(reader(True), (4, 5))
    check(reader(False), 4)


def test_functions_as_arguments():
    @njit
    def twice(f, x):
        return f(f(x))

    @njit
    def indirectly(f, x):
        return twice(f, x), twice(affine, x)

    assert_same(indirectly(njit(lambda x: x * x), 3), (81, 13.5))
    assert_same(indirectly(njit(lambda x: x - 1), 3), (1, 13.5))


def test_unsupported_dtype_may_be_passed_along_but_not_used():
    choose = njit(lambda numbers, others: np.zeros(2, numbers))
    for unsupported in map(np.dtype, (object, np.float16)):
        assert_same(choose(np.dtype(np.int8), unsupported), np.zeros(2, np.int8))
        with pytest.raises(TypingError, match=unsupported.name):
            choose(unsupported, unsupported)
        with pytest.raises(TypingError, match=unsupported.name):
            njit(lambda dtype: dtype == np.float16)(unsupported)


def test_inner_functions_and_lambdas():
    @njit
    def centred(a, level):
        def offset(i, scale=1.0):
            return scale * (a[i] - level)

        square = lambda x: x * x
        level += 1
        return square(offset(0)) + offset(1, 2.0)

    check(centred, np.array([4.0, 9.0]), 2)


def test_self_recursion():
    @njit
    def fibonacci(n):
        if n > 1:
            return fibonacci(n - 1) + fibonacci(n - 2)
        return n

    assert fibonacci(20) == 6765


def test_recursion_widens_its_result():
    @njit
    def halved(n):
        return 1 if n == 0 else halved(n - 1) / 2

    assert_same((halved(0), halved(3)), (1.0, 0.125))


def test_recursion_with_other_argument_types():
    @njit
    def depth(a):
        if a.ndim == 1:
            return 1
        return 1 + depth(a[0])

    assert depth(np.zeros((2, 2, 2))) == 3


def test_mutual_recursion():
    assert (is_even(10), is_odd(10), is_even(7)) == (True, False, False)


def test_recursion_returns_new_arrays():
    @njit
    def fold_in_half(a):
        if len(a) == 1:
            return a.copy()
        if len(a) % 2:
            raise ValueError("odd length")
        return fold_in_half(a[: len(a) // 2] + a[len(a) // 2 :])

    assert_same(fold_in_half(np.arange(16)), np.array([120]))
    with pytest.raises(ValueError, match="odd length"):
        fold_in_half(np.arange(24))


@pytest.mark.parametrize("inline", ["always", "never"])
def test_inlining_changes_no_result(inline):
    @njit(inline=inline)
    def longer(a, b):
        if len(a) == len(b):
            raise ValueError("a tie")
        return (a, len(b)) if len(a) > len(b) else (b, len(a))

    @njit
    def caller(a, n):
        kept, length = longer(a, np.ones(n))
        kept[0] = length
        return kept

    check(caller, np.zeros(3), 2)
    check(caller, np.zeros(3), 4)
    check_raises(ValueError, caller, np.zeros(3), 3)


def test_callee_keeps_its_own_options():
    lenient = njit(error_model="numpy")(lambda a, b: a / b)
    guarded = njit(boundscheck=True)(lambda a, i: a[i])
    assert njit(lambda a: lenient(a, 0.0))(1.0) == np.inf
    with pytest.raises(IndexError):
        njit(lambda a: guarded(a, 3))(np.zeros(3))


def test_callee_with_a_signature_converts():
    narrow = njit("float32(float32)")(lambda x: x)
    assert njit(lambda x: narrow(x))(0.1) == float(np.float32(0.1))


def test_locals_fix_a_variable_s_type():
    @njit(locals={"count": int8, "tenth": float32})
    def narrowed(n):
        count = 0
        for _ in range(n):
            count += 1
        tenth = 0.1
        return count, tenth

    assert narrowed(130) == (-126, float(np.float32(0.1)))


def test_large_callee_serves_callers_that_come_and_go():
    steps = "".join(f"    a[{i % 5}] += a[{i * 3 % 5}] // n + {i}\n" for i in range(80))
    large = njit(function_from(f"def f(a, n):\n{steps}    return a[1:] * 2"))

    def caller(offset):
        return njit(lambda a, n: large(a, n)[offset] + large(a, n + 1)[0])

    first, second = caller(1), caller(2)
    for f in (first, second):
        got, want = np.arange(5), np.arange(5)
        offset = 1 if f is first else 2
        assert f(got, 3) == large.py_func(want, 3)[offset] + large.py_func(want, 4)[0]
        assert_same(got, want)
    del first
    gc.collect()
    check(second, np.arange(5), 3)
    check(large, np.arange(5), 3)
    with pytest.raises(ZeroDivisionError):
        second(np.arange(5), 0)


def test_callee_sees_aliased_arguments():
    @njit
    def running(source, target):
        for i in range(1, len(source)):
            target[i] = source[i - 1] + 1

    @njit
    def in_place(n):
        a = np.zeros(n)
        running(a, a)
        return a

    assert_same(in_place(100), np.arange(100.0))
