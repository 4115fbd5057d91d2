"""A loop runs in segments that end where an index wraps or a test of its counter changes."""

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit, prange

rng = np.random.default_rng(0)
LENGTHS = (0, 1, 31, 32, 33, 100)
LEAST, MOST = -(2**63), 2**63 - 1


def is_cut(f):
    return "conceal" in f._listing("scalar")


def sweep(statement, steps="n"):
    return njit(
        function_from(f"""
            def f(a, k):
                n, out = len(a), np.zeros_like(a)
                for i in range({steps}):
                    {statement}
                return out
        """)
    )


@pytest.mark.parametrize(
    ("statement", "steps"),
    [
        ("out[i] = a[i] - a[i - k]", "n"),
        ("out[i] = a[k - i - 1]", "n"),
        ("out[i] += a[i]", "-k, n"),
        ("out[i] = a[i - k]", "n - 1, -1, -1"),
        ("out[i] = a[(i + 1) % n] + a[(i - 1) % n]", "n"),
        ("out[(i + 50 * k) % n] = a[(k - i) % n]", "n"),
        ("out[i] = a[i - 1] + a[i + 1] if 0 < i < n - 1 else -1.0", "n"),
        ("out[i] = a[i - k] if k <= i else 1.0 if i == 2 else 2.0", "n"),
    ],
)
def test_each_bend_is_vectorised(statement, steps):
    f = sweep(statement, steps)
    for n in LENGTHS:
        for k in {0, min(n, 1), n // 2, n}:
            check(f, rng.random(n), k)
    assert is_cut(f)
    assert "x double>" in f._listing("llvm")


def wrapped(x):
    return (x - LEAST) % 2**64 + LEAST


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "==", "!="])
@pytest.mark.parametrize("moving", ["k + i", "k - i"])
def test_a_tested_sum_may_overflow(operator, moving):
    f = njit(
        function_from(f"""
            def f(out, k, edge):
                for i in range(len(out)):
                    out[i] = {moving} {operator} edge
        """)
    )
    holds = function_from(f"def f(x, edge): return x {operator} edge")
    out, sign = np.zeros(40, np.int64), 1 if "+" in moving else -1
    for k in (MOST - 9, LEAST + 9, 0):
        for edge in (LEAST, LEAST + 1, LEAST + 5, -3, 3, MOST - 5, MOST):
            f(out, k, edge)
            assert list(out) == [holds(wrapped(k + sign * i), edge) for i in range(40)]
    assert is_cut(f)


@njit
def phases(first, n, k):
    out = np.zeros(max(n - first, 0), np.int64)
    for i in range(first, n):
        out[i - first] = (k + i) % n - 100 * ((k - i) % n)
    return out


def test_a_period_may_be_short_negative_or_zero():
    for n in (1, 2, 7, 40, -1, -7):
        for k in (0, 5, -1000):
            check(phases, -60, n, k)
        for k in (MOST - 20, LEAST + 20):
            want = [wrapped(k + i) % n - 100 * (wrapped(k - i) % n) for i in range(-60, n)]
            assert list(phases(-60, n, k)) == want
    check_raises(ZeroDivisionError, phases, -60, 0, 1)
    assert is_cut(phases)


def test_a_level_division_raises_only_where_it_is_reached():
    f = sweep("out[i] = a[i - 7 // k] if a[i] < 0 else 1.0")
    check(f, rng.random(50), 0)
    check(f, -rng.random(50), 2)
    check_raises(ZeroDivisionError, f, -rng.random(50), 0)
    assert is_cut(f)


@njit
def add_shifted(out, a, shifts):
    for p in range(len(shifts)):
        for i in range(len(out)):
            out[i] = a[i - shifts[p]]


@pytest.mark.parametrize("start", [0, 10, 50])
def test_a_shift_that_is_loaded_may_be_overwritten(start):
    ours = rng.integers(0, 40, 60)
    theirs, a = ours.copy(), rng.integers(0, 40, 50)
    add_shifted(ours[:50], a, ours[start : start + 2])
    add_shifted.py_func(theirs[:50], a, theirs[start : start + 2])
    assert_same(ours, theirs)
    assert is_cut(add_shifted)


def test_shortest_paths_pass_the_item_that_they_read():
    @njit
    def shorten(d):
        for k in range(len(d)):
            for i in range(len(d)):
                for j in range(len(d)):
                    d[i, j] = min(d[i, j], d[i, k] + d[k, j])

    check(shorten, rng.random((35, 35)) - 0.02)
    assert is_cut(shorten)
    assert "maskmov" not in shorten.inspect_asm(shorten.signatures[0])


def test_a_function_rounds_alike_in_short_and_long_runs():
    f, a = sweep("out[i] = math.sin(a[i - k]) + math.exp(a[i - k])"), rng.random(3100) * 9
    assert_same(np.concatenate([f(part, 0) for part in np.split(a, 100)]), f(a, 0))
    assert is_cut(f)


def test_threads_cut_their_own_chunks():
    @njit(parallel=True)
    def differences(a):
        out = np.empty_like(a)
        for i in prange(len(a)):
            out[i] = a[i] - a[i - 1]
        return out

    check(differences, rng.random(5000))


@pytest.mark.parametrize(
    ("statement", "steps"),
    [("out[i] = a[i - k]", "8"), ("out[i] = a[i % k]", "n"), ("out[int(a[i - k])] = 1", "n")],
)
def test_what_is_short_or_stays_scalar_is_left(statement, steps):
    f = sweep(statement, steps)
    check(f, rng.random(40), 3)
    assert not is_cut(f)
