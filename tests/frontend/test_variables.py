"""Locals that may be unset, and the globals and cells that are frozen."""

from support import check, check_raises, function_from

from ferrule import njit


def test_variable_set_on_one_branch():
    @njit
    def f(a, b):
        if a:
            x = 1.5
        if b:
            return x
        return 0.0

    check(f, 1, 1)
    check(f, 0, 0)
    check_raises(UnboundLocalError, f, 0, 1, match="'x'")


def test_variable_set_by_an_earlier_iteration():
    @njit
    def f(start):
        total = 0
        for i in range(start, 4):
            if i > 0:
                total += previous  # noqa: F821
            previous = i  # noqa: F841
        return total

    check(f, 0)
    check_raises(UnboundLocalError, f, 1, match="'previous'")


def test_loop_variable_after_an_empty_loop():
    @njit
    def f(n):
        for i in range(n):
            n += i
        return i

    check(f, 3)
    check_raises(UnboundLocalError, f, 0, match="'i'")


def test_del_unsets():
    @njit
    def f(x, times):
        for _ in range(times):
            del x
        if times == 1:
            x = 9
        return x

    check(f, 5, 0)
    check(f, 5, 1)
    check_raises(UnboundLocalError, f, 5, 2, match="'x'")


def test_dead_variable_may_differ_in_type_between_branches():
    @njit
    def f(a):
        if a:
            x = (a, a)
            y = x[0]
        else:
            x = 2
            y = x
        return y

    check(f, 0)
    check(f, 3)


def test_globals_are_frozen_and_hide_builtins():
    f = njit(function_from("def f(x): return x + abs", abs=10))
    assert f(1) == 11
    f.py_func.__globals__["abs"] = 20
    assert f(1) == 11


def test_cells_are_frozen():
    gain = 3

    @njit
    def f(x):
        return gain * x

    assert f(2) == 6
    gain = 4
    assert f(2) == 6


def test_names_beyond_ascii():
    f = njit(function_from("def f(α):\n if α: β = α\n return β"))
    check(f, 2)
    check_raises(UnboundLocalError, f, 0, match="'β'")
