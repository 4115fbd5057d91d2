"""Overloads and jitable functions."""

import functools
import gc
import math
import weakref

import numpy as np
import pytest

from ferrule import TypingError, float64, int64, njit, types
from ferrule.extending import (
    is_jitted,
    overload,
    overload_attribute,
    overload_method,
    register_jitable,
)


@pytest.fixture
def stub():
    def stub(*args, **kwargs):
        raise NotImplementedError

    return stub


def test_first_overload_that_takes_the_types_is_used(stub):
    overload(stub)(lambda x: (lambda x: x.size) if isinstance(x, types.Array) else None)
    overload(stub)(lambda x: (lambda x: -x) if isinstance(x, types.Number) else None)
    call = njit(lambda x: stub(x))
    assert (call(np.ones(3)), call(2.5)) == (3, -2.5)
    with pytest.raises(TypingError, match="stub"):
        call(None)


def test_typing_function_runs_once_and_sees_plain_types_and_its_own_defaults(stub):
    seen = []

    @overload(stub)
    def typer(x, scale=10, shift=None):
        seen.append((x, scale, shift))
        return lambda x, scale=10, shift=None: x * scale if shift is None else x * scale + shift

    assert njit(lambda: stub(1) + stub(2))() == 30
    assert njit(lambda: stub(3) + stub(1, shift=0.5))() == 40.5
    assert seen == [(int64, 10, None), (int64, 10, float64)]


def test_star_parameters(stub):
    overload(stub)(lambda first, *rest: lambda first, *rest: (first, rest))
    assert njit(lambda: (stub(1), stub(1, 2.0, 3)))() == ((1, ()), (1, (2.0, 3)))


def test_prefer_literal_specialises_the_implementation(stub):
    overload(stub, prefer_literal=True)(lambda items, i: lambda items, i: items[i])
    assert njit(lambda t: (stub(t, 1), stub(t, 0)))((1, 2.5)) == (2.5, 1)


def test_literals_are_offered_when_plain_types_are_declined(stub):
    @overload(stub)
    def typer(name):
        if isinstance(name, types.StringLiteral):
            value = getattr(math, name.literal_value)
            return lambda name: value
        return None

    assert njit(lambda: stub("tau"))() == math.tau


def test_typing_error_becomes_the_message_unless_another_overload_fits(stub):
    @overload(stub)
    def refuse(x):
        raise TypingError(f"needs 100% of an integer, not {x}")

    overload(stub)(lambda x: (lambda x: x) if x == int64 else None)
    call = njit(lambda x: stub(x))
    assert call(1) == 1
    with pytest.raises(TypingError, match=r"^needs 100% of an integer, not float64\n *-->"):
        call(1.0)


@pytest.mark.parametrize("error", [KeyError("k"), TypeError("f() t"), KeyboardInterrupt()])
def test_other_exceptions_reach_the_user(stub, error):
    @overload(stub)
    def fail(x):
        raise error

    callee = njit(lambda x: stub(x))
    with pytest.raises(type(error)) as caught:
        njit(lambda x: callee(x))(1)
    assert caught.value is error


def test_call_that_does_not_fit_the_typing_function(stub):
    overload(stub)(lambda x: lambda x: x)
    with pytest.raises(TypingError, match=r"^stub\(\) got an unexpected keyword argument 'axis'"):
        njit(lambda x: stub(x, axis=0))(1)


def test_typing_function_must_return_a_function(stub):
    overload(stub)(lambda x: 3)
    with pytest.raises(TypeError, match="must return None or a Python function, not 3"):
        njit(lambda x: stub(x))(1)


def test_typing_function_may_compile_and_call(stub):
    @overload(stub)
    def typer():
        table = njit(lambda n: n * n)(7)
        return lambda: table

    assert njit(lambda: stub())() == 49


def test_jit_options(stub):
    overload(stub, jit_options={"error_model": "numpy"}, inline="always")(lambda x: lambda x: 1 / x)
    assert njit(lambda x: stub(x))(0.0) == math.inf
    with pytest.raises(TypeError, match="unknown option"):
        overload(stub, jit_options={"speed": 11})(lambda: None)


def test_user_s_overload_comes_before_the_library_s():
    marker = types.UniTuple(types.complex64, 7)
    overload(np.sum)(lambda a: (lambda a: -1) if a == marker else None)
    total = njit(lambda a: np.sum(a))
    assert (total((np.complex64(1),) * 7), total(np.ones(2))) == (-1, 2.0)


def test_methods_and_attributes():
    @overload_method(types.Array, "item_from_end")
    def item_from_end(a, n=1):
        return lambda a, n=1: a[a.size - n]

    @overload_attribute(types.Integer, "is_odd")
    def is_odd(n):
        return lambda n: n % 2 == 1

    f = njit(lambda a: (a.item_from_end(), a.item_from_end(n=2).is_odd, (3).is_odd))
    assert f(np.arange(4)) == (3, False, True)
    with pytest.raises(TypingError, match="is_odd"):
        f(np.arange(4.0))
    with pytest.raises(TypeError, match="class of types"):
        overload_method(np.ndarray, "oops")(is_odd)


def test_jitable_stays_a_function_and_can_be_passed():
    def make(step):
        return register_jitable(lambda x, times=1: x + step * times)

    up, down = make(1), make(-1.5)
    apply = njit(lambda f, x: f(x))
    assert (up(1), is_jitted(up), is_jitted(apply)) == (2, False, True)
    assert njit(lambda x: (apply(up, x), down(x, times=2)))(1) == (2, -2.0)
    assert apply(down, 1) == -0.5


def test_jitable_takes_options():
    @register_jitable(error_model="numpy")
    def invert(x):
        return 1 / x

    @register_jitable(prefer_literal=True)
    def pick(items, i=1):
        return items[i]

    assert njit(lambda t: (invert(pick(t)), pick(t, 0)))((None, 0.0)) == (math.inf, None)


def test_wrapper_of_a_jitable_is_not_mistaken_for_it():
    inner = register_jitable(lambda x: x)
    wrapper = functools.wraps(inner)(lambda x: inner(x) + 1)
    with pytest.raises(TypingError, match="plain Python function"):
        njit(lambda x: wrapper(x))(1)


def test_jitable_is_freed_with_its_callers():
    helper = register_jitable(lambda x: x + 1)
    assert njit(lambda f: f(1))(helper) == 2
    alive = weakref.ref(helper)
    del helper
    gc.collect()
    assert alive() is None
