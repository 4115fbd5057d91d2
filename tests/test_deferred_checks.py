"""A loop that divides is vectorised where nobody can tell that it raises only at its end."""

import re

import numpy as np
import pytest
from support import check, function_from, isolated

from ferrule import njit, prange


def divides_vectors(f):
    return re.search(r"fdiv [a-z ]*<", f._listing("llvm")) is not None


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("where", [0, 17, 39])
def test_loop_that_fills_a_new_array_is_vectorised_and_raises(parallel, where):
    @njit(parallel=parallel)
    def ratios(a, b):
        out = np.empty(len(a))
        for i in prange(len(a)):
            out[i] = a[i] / b[i] + 1 / (a[i] + 1)
        return out

    a, b = np.arange(40.0), np.arange(1, 41)
    check(ratios, a, b)
    assert divides_vectors(ratios)
    b[where] = 0
    with pytest.raises(ZeroDivisionError):
        ratios(a, b)


def test_parallel_sum_is_vectorised():
    @njit(parallel=True)
    def harmonic(n):
        total = 0.0
        for i in prange(n):
            total += 1 / (i + 0.5)
        return total

    check(harmonic, 1000, rtol=1e-13)
    assert divides_vectors(harmonic)


@pytest.mark.parametrize(
    "before",
    ["out = seen[0]", "out = np.zeros(40); seen[0] = out", "out = np.zeros(40); seen.append(out)"],
)
def test_stores_that_can_be_seen_stop_at_the_fault(before):
    f = function_from(f"""
        def f(seen, b):
            {before}
            for i in range(40):
                out[i] = 1 / b[i]
    """)
    seen, b = [np.zeros(40)], np.ones(40)
    b[17] = 0
    with pytest.raises(ZeroDivisionError):
        njit(f)(seen, b)
    assert seen[-1].tolist() == [1] * 17 + [0] * 23


def test_nothing_is_indexed_by_what_a_fault_would_have_stopped():
    @njit
    def look_up(table, b):
        total = 0.0
        for i in range(len(b)):
            total += table[np.int64(1 / b[i]) // 1024]
        return total

    with pytest.raises(ZeroDivisionError):
        look_up(np.ones(4), np.array([1.0, 0.0]))


def test_earlier_of_two_kinds_of_fault_wins():
    @njit
    def bins(a, b):
        out = np.empty(len(a))
        for i in range(len(a)):
            out[i] = int(a[i]) + 1 / b[i]
        return out

    with pytest.raises(ZeroDivisionError):
        bins(np.array([1.0, np.nan]), np.array([0.0, 1.0]))


@isolated
def test_a_fault_ends_a_loop_that_would_hardly_end_otherwise():
    @njit
    def harmonic(start, n):
        total = 0.0
        for i in range(n):
            total += 1 / (start - i)
        for i in range(n):
            total += 2 / (start - i)
        return total

    for start in (3.0, 9e6):
        with pytest.raises(ZeroDivisionError):
            harmonic(start, 10**17)
    assert harmonic(0.5, 3) == harmonic.py_func(0.5, 3)
    n = 9_000_001
    assert harmonic(-1.0, n) == pytest.approx(-3 * (np.log(n) + np.euler_gamma))
