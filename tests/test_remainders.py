"""A remainder of a sum is guessed before it is divided for."""

import re

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

LEAST, MOST = -(2**63), 2**63 - 1


def remainders(dividend, loop="range(len(a))"):
    return njit(
        function_from(f"""
            def f(a, k, n, out):
                for i in {loop}:
                    out[i] = ({dividend}) % n
        """)
    )


def guesses(f):
    return " max " in f._listing("scalar")


@pytest.mark.parametrize("dividend", ["i + 1", "a[i] - 1", "a[i] + k", "k - a[i]", "i + n - 1"])
def test_every_distance_from_the_range(dividend):
    f, a = remainders(dividend), np.arange(-25, 25)
    for n in (1, 2, 7, 50, -1, -7):
        check(f, a, 3, n, np.zeros_like(a))
    check(f, a[:0], 3, 0, a[:0])
    with pytest.raises(ZeroDivisionError):
        f(a, 3, 0, np.zeros_like(a))
    assert guesses(f)


def test_the_ends_of_int64():
    f, a = remainders("a[i] + k"), np.array([LEAST, LEAST + 1, -1, 0, 1, MOST - 1, MOST])
    for n in (MOST, 2**62, 3, -1, LEAST):
        check(f, a, 0, n, np.zeros_like(a))


@pytest.mark.parametrize(
    ("dividend", "loop"),
    [("k + 1", "range(len(a))"), ("a[i] * 31 + k", "range(len(a))"), ("i + k", "range(3)")],
)
def test_what_is_invariant_far_or_unrolled_only_divides(dividend, loop):
    f, a = remainders(dividend, loop), np.arange(9)
    check(f, a, 3, 4, np.zeros_like(a))
    assert not guesses(f)


def test_trial_division_only_divides():
    @njit
    def count_factors(limit):
        count = 0
        for n in range(2, limit):
            for divisor in range(2, n):
                count += n % divisor == 0
        return count

    check(count_factors, 30)
    assert "!branchless" not in count_factors._listing("scalar")


def test_a_while_loop_keeps_its_quotient_and_remainder_together():
    @njit
    def reverse(k):
        turned = 0
        while k > 0:
            k, digit = divmod(k, 10)
            turned = turned * 10 + digit
        return turned

    for k in (-1, 0, 7, 120, 987654321):
        check(reverse, k)
    assert len(re.findall(r"= u(?:div|rem) ", reverse._listing("llvm"))) <= 2
