"""Functions that are chosen at run time."""

import ctypes
import gc
import pickle
import time

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from, isolated

from ferrule import TypingError, cfunc, njit, prange, typed, types

REAL = types.FunctionType(types.float64(types.float64))


@njit
def double(x):
    return x * 2


@njit
def halve(x):
    return x / 2


@njit
def root(x, limit=0):
    if x < limit:
        raise ValueError("negative", x)
    return x**0.5


@cfunc("float64(float64)")
def negate(x):
    return -x


@cfunc("float64(float64)")
def successor(x):
    return x + 1


class Negation(types.WrapperAddressProtocol):
    def __wrapper_address__(self):
        return negate.address

    def signature(self):
        return types.float64(types.float64)


def test_a_branch_chooses_among_functions_that_stay_generic():
    @njit
    def f(which, x):
        g = double if which == 0 else halve
        if which == 2:
            g = np.sqrt
        return g(x), g(np.arange(3.0)), g is halve, g != double

    for which in range(3):
        check(f, which, 9.0)
    assert "call_c" not in njit(lambda c: (double if c else halve)(1.0))._listing(
        "lowered", "(b1,)"
    )


def test_tuples_and_lists_of_functions_are_indexed_and_iterated():
    @njit
    def f(functions, i, x):
        later = [root, halve]
        later.append(root)
        for g in functions:
            x = g(x)
        return functions[i](x), [g(x) for g in later], later[i](x=x)

    for functions in [(double, halve, root, double), (successor,) * 2, (negate, double, negate)]:
        for i in (0, -1):
            assert_same(f(functions, i, 4.0), f.py_func(functions, i, 4.0))
    with pytest.raises(ValueError, match="negative"):
        f((double, root), 0, -1.0)


def test_a_chosen_function_is_returned_and_passed_on():
    pick = njit(lambda c: double if c else halve)
    apply = njit(lambda g, x: g(x), inline="never")
    assert (pick(True), pick(False)) == (double, halve)
    check(njit(lambda c: apply(pick(c), 3.0)), False)


def test_chosen_functions_need_one_result_type():
    pair = njit(lambda x: (x, x))
    with pytest.raises(TypingError, match=r"no single type: function\(double\) gives int64"):
        njit(lambda c: print((double if c else pair)(1), c, c))(True)


def test_one_specialisation_takes_every_kind_of_function():
    @njit(types.Tuple([types.float64, REAL])(REAL, types.float64))
    def apply(g, x):
        return g(x), g

    cases = [(double, 8), (root, 2), (negate, -4), (negate.ctypes, -4), (Negation(), -4)]
    for g, want in [*cases, (np.sqrt, 2)]:
        assert apply(g, 4) == (want, g)
    check(njit(lambda c: apply(double if c else root, 9.0)[0]), False)
    check_raises(ValueError, njit(lambda: apply(root, -1.0)[0]), match="negative")
    with pytest.raises(ValueError, match="negative"):
        apply(root, -1)
    with pytest.raises(TypingError, match="plain Python function"):
        apply(lambda x: x, 1)
    with pytest.raises(TypingError, match=r"is no FunctionType.*missing required argument 'y'$"):
        apply(njit(lambda x, y: x), 1)
    with pytest.raises(TypeError, match="No matching definition"):
        apply(cfunc("i8(i8)")(lambda n: n), 1)
    assert len(apply.signatures) == 1


def test_arrays_and_threads_through_function_types():
    rows = types.float64[::1](types.float64[::1]).as_type()

    @njit(types.float64(types.UniTuple(rows, 2), types.float64[:, ::1]), parallel=True)
    def f(functions, a):
        total = 0.0
        for i in prange(len(a)):
            total += functions[i % 2](a[i]).sum()
        return total

    check(f, (double, halve), np.arange(60.0).reshape(20, 3))


def test_a_function_can_pass_itself():
    step = types.FunctionType("int64(int64)")
    apply = njit(types.int64(step, types.int64))(lambda g, n: g(n))

    @njit
    def factorial(n):
        return n * apply(factorial, n - 1) if n else 1

    assert factorial(6) == 720


def test_recompiling_changes_later_values():
    offset = 1
    shift = njit("f8(f8)")(lambda x: x + offset)
    apply = njit(types.float64(REAL))(lambda g: g(0))
    assert apply(shift) == 1
    offset = 2
    shift.recompile()
    assert apply(shift) == 2


def test_the_types_pickle_and_have_names():
    for typ, name in [
        (REAL, "FunctionType[float64(float64)]"),
        (types.voidptr, "void*"),
        (types.CPointer(types.int8), "int8*"),
    ]:
        assert str(typ) == name and pickle.loads(pickle.dumps(typ)) == typ


def test_typed_lists_hold_functions():
    functions = typed.List.empty_list(REAL)
    for g in (double, negate, Negation(), njit(lambda x: x + 3)):
        functions.append(g)
    njit(lambda items: items.append(root))(functions)
    gc.collect()
    assert njit(lambda items: [g(4) for g in items])(functions) == [8, -4, -4, 7, 2]
    assert (functions[0], functions[-1]) == (double, root)
    assert njit(lambda items: items[1](2))(typed.List([negate, successor])) == 3
    for items in ([double, halve], [double, successor]):
        check(njit(lambda items: [g(2.0) for g in items]), items)


@njit
def twice(g, x):
    return g(g(x))


def test_inner_functions_are_passed_to_compiled_functions():
    def f(twice, a, n):
        def note(i, step=n):
            a[i] += step
            return i + 1

        total = twice(lambda x: x * x, 3) + twice(note, 0)
        for k in range(n):
            total += twice(x=k, g=lambda x: x * k + note(2))  # noqa: B023
        return total

    ours, theirs = np.zeros(3), np.zeros(3)
    assert_same((njit(f)(twice, ours, 3), ours), (f(twice.py_func, theirs, 3), theirs))


def test_inner_functions_without_variables_are_values():
    apply = njit(types.float64(REAL, types.float64))(lambda g, x: g(x))

    def f(apply, i, x):
        steps = (lambda x: x + 1, lambda x: x * x, halve)
        return steps[i](x=x), apply(steps[i], x), (double if i else lambda x: -x)(x)

    for i in range(3):
        assert_same(njit(f)(apply, i, 3.0), f(apply.py_func, i, 3.0))


def test_a_passed_function_cannot_go_stale_or_change_variables():
    same = njit(lambda g: (g, 1))

    def returned(x):
        return same(lambda: x)[1]

    def stored(x):
        items = []
        items.append(lambda: x)

    def changes(x):
        def add(y):
            nonlocal x
            x += y
            return x

        return twice(add, 1)

    for f, message in [(returned, "outlive"), (stored, "outlive"), (changes, "cannot change 'x'")]:
        with pytest.raises(TypingError, match=message):
            njit(f)(1)


@pytest.mark.parametrize(
    ("empty", "store"),
    [
        ("{}", "kept[1] = f"),
        ("{}", "kept.update({1: f})"),
        ("[]", "kept += [f]"),
        ("[]", "kept.append((f, 1))"),
        ("([], 1)", "kept[0].append([f])"),
    ],
)
def test_a_callee_cannot_leave_an_inner_function_in_its_callers_container(empty, store):
    keep = njit(function_from(f"def f(f, kept): {store}"))
    source = f"def f(x): kept = {empty}; keep(lambda: x, kept); return len(kept)"
    with pytest.raises(TypingError, match="outlive"):
        njit(function_from(source, keep=keep))(1)


def test_a_callee_may_hold_an_inner_function_until_it_returns():
    add = njit(lambda f, others: f() + others[0]())
    twice = njit(lambda f: add(f, [f]))
    assert njit(lambda x: twice(lambda: x))(4) == 8


def test_an_exception_through_an_address_is_caught():
    @njit(types.float64(REAL, types.float64))
    def f(g, x):
        try:
            return g(x)
        except ValueError:
            return -1.0

    check(f, root, -4.0)
    check(f, root, 4.0)


@isolated
def test_threads_behind_an_address_can_take_the_gil():
    callback = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: time.sleep(0.002) or 1)

    @njit(parallel=True)
    def count(n):
        total = 0.0
        for _ in prange(int(n)):
            total += callback()
        return total

    assert njit(types.float64(REAL))(lambda g: g(40))(count) == 40


def test_function_stored_by_compiled_code_outlives_its_last_name():
    stored = typed.List.empty_list(types.FunctionType(types.int64(types.int64)))
    njit(lambda stored, f: stored.append(f))(stored, njit(lambda x: x + 1))
    gc.collect()
    assert njit(lambda stored: stored[0](2))(stored) == 3
