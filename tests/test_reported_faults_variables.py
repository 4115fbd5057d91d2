"""Ordinary programs that a JIT for Python must not get wrong: variables, inner functions and error messages."""

import numpy as np
import pytest
from support import assert_same, check, check_raises, isolated, plain

from ferrule import njit


def assert_readable(error, f, line_offset):
    """The message is short, gives the line at fault and shows no internals."""
    text = str(error)
    assert str(plain(f).__code__.co_firstlineno + line_offset) in text
    assert len([line for line in text.splitlines() if line.strip()]) <= 10, text
    for jargon in ("$", "Function(<", "pipeline", "<iv=", " at 0x"):
        assert jargon not in text, text


def test_reading_a_variable_that_no_branch_set_raises():
    @njit
    def first_above(a, level):
        for i in range(a.size):
            if a[i] > level:
                found = i
                break
        return found

    check(first_above, np.arange(5.0), 2.5)
    check_raises(UnboundLocalError, first_above, np.arange(5.0), 9.0)


@isolated
def test_reading_an_array_set_in_a_loop_that_never_ran_raises():
    @njit
    def last_state(start, steps):
        for k in range(steps):
            state = start * k
        return state

    check(last_state, np.ones(3), 4)
    check_raises(UnboundLocalError, last_state, np.ones(3), 0)


def test_inner_function_with_a_comprehension_keeps_its_stores():
    @njit
    def visit_all(n):
        seen = np.zeros(n, np.int64)

        def visit(node):
            seen[node] = node + 1
            return [m for m in (node - 1, node + 1)]

        visit(1)
        visit(3)
        return seen

    check(visit_all, 5)


def test_float_index_error_is_short_and_names_the_line():
    @njit
    def middle(a):
        half = a.size / 2
        return a[half]

    with pytest.raises(Exception, match="float") as caught:
        middle(np.arange(4.0))
    assert_readable(caught.value, middle, 3)


def test_empty_list_takes_its_type_from_a_callee():
    @njit
    def note_if_peak(peaks, a, i):
        if a[i - 1] < a[i] > a[i + 1]:
            peaks.append(i)

    @njit
    def find_peaks(a):
        peaks = []
        for i in range(1, a.size - 1):
            note_if_peak(peaks, a, i)
        return np.array(peaks)

    assert_same(find_peaks(np.array([0.0, 2.0, 1.0, 3.0, 5.0, 4.0])), np.array([1, 4]))
