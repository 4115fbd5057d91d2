"""Raising, asserting and printing. The shared fixture checks that each failure frees everything."""

import sys

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit


class OutOfStock(LookupError):
    def __init__(self, item, missing):
        super().__init__(f"{missing} of item {item} missing")
        self.item = item


@pytest.mark.parametrize(
    "error", [ValueError, KeyError, StopIteration, KeyboardInterrupt, np.linalg.LinAlgError]
)
def test_class_and_instance(error):
    @njit
    def fail(bare):
        if bare:
            raise error
        raise error("100% {wrong}", 3)

    for bare, arguments in ((True, ()), (False, ("100% {wrong}", 3))):
        with pytest.raises(error) as caught:
            fail(bare)
        assert (type(caught.value), caught.value.args) == (error, arguments)


def test_run_time_arguments_reach_the_caller():
    @njit
    def fail(a, n):
        raise ValueError("bad " + str(n), n / 2, (n, None), a[1:], np.arange(n))

    a = np.arange(3.0)
    with pytest.raises(ValueError) as caught:
        fail(a, 3)
    assert_same(caught.value.args, ("bad 3", 1.5, (3, None), a[1:], np.arange(3)))


def test_user_class_is_constructed_with_its_arguments():
    @njit
    def take(stock, item, count):
        if stock[item] < count:
            raise OutOfStock(item, count - stock[item])
        stock[item] -= count

    check(take, np.array([5, 2]), 0, 3)
    with pytest.raises(OutOfStock, match="4 of item 1 missing") as caught:
        take(np.array([5, 2]), 1, 6)
    assert caught.value.item == 1


def test_assert():
    # Made from text, since pytest rewrites the asserts of this file.
    f = njit(function_from("def f(x):\n assert x\n assert x > 0, 'negative'\n return x"))
    check(f, 1)
    check_raises(AssertionError, f, 0, match="^$")
    check_raises(AssertionError, f, -1, match="^negative$")


def test_stores_before_the_failure_stay_and_later_ones_never_happen():
    @njit
    def reciprocals(a):
        for i in range(len(a)):
            a[i] = 100 // a[i]

    a = np.arange(-40, 40)
    with pytest.raises(ZeroDivisionError):
        reciprocals(a)
    assert_same(a, np.concatenate([100 // np.arange(-40, 0), np.arange(40)]))


def test_unused_result_still_raises():
    @njit
    def discard(a, b):
        a // b

    check_raises(ZeroDivisionError, discard, 1, 0)


@pytest.mark.parametrize("inline", ["always", "never"])
def test_failure_at_any_point_frees_what_is_live(inline):
    @njit(inline=inline)
    def step(a, at, fail_at):
        scratch = a * 2
        if at == fail_at:
            raise ArithmeticError(scratch)
        return scratch[::-1]

    @njit
    def pipeline(fail_at):
        a = np.arange(4.0)
        history = [step(a, 0, fail_at)]
        for at in range(1, 5):
            pair = (a + 1, history[-1])
            a = step(pair[0] + pair[1], at, fail_at).copy()
            history.append(a[::-1])
        return step(history[2], 5, fail_at)

    for fail_at in range(6):
        check_raises(ArithmeticError, pipeline, fail_at)
    check(pipeline, -1)


def test_failure_keeps_no_reference_to_an_argument():
    @njit
    def fail(a):
        raise ValueError(a, a[1:])

    a = np.zeros(3)
    before = sys.getrefcount(a)
    for _ in range(3):
        with pytest.raises(ValueError):
            fail(a)
    assert sys.getrefcount(a) == before


def test_impossible_allocations_raise():
    allocate = njit(lambda rows, columns: (np.ones(3), np.zeros((rows, columns))))
    check_raises(ValueError, allocate, -1, 2)
    for size in (2**28, 2**40):
        with pytest.raises((MemoryError, ValueError)):
            allocate(size, size)


def test_shapes_that_do_not_broadcast_raise():
    check_raises(ValueError, njit(lambda a, b: (a * 2 + b).sum()), np.ones(3), np.ones(4))


def test_print_writes_what_python_writes(capsys):
    @njit
    def report(a, n):
        print()
        print("n =", n, n / 3, n > 0, None, (n, 2.5), 1j * n, "%s {}")
        for row in a:
            print(row, row * 2)

    report.py_func(np.arange(4).reshape(2, 2), 7)
    want = capsys.readouterr().out
    report(np.arange(4).reshape(2, 2), 7)
    assert capsys.readouterr().out == want


def test_print_passes_on_a_failure_to_write(monkeypatch):
    class Full:
        def write(self, text):
            raise OSError("disk full")

    shout = njit(lambda n: print(np.ones(n)))
    monkeypatch.setattr(sys, "stdout", Full())
    with pytest.raises(OSError, match="disk full"):
        shout(3)
