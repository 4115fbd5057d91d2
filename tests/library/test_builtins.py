"""Built-ins over containers, and strings."""

import numpy as np
import pytest
from samples import agree, both_raise, run


@pytest.mark.parametrize("items", ["a", "a[::-2]", "[n, 0, -4]", "range(n, -3, -2)", "(n, 2, 0)"])
def test_consumers(items):
    source = f"c = {items}; return sum(c), sum(c, 0.5), min(c), max(c), any(c), all(c), n in c"
    agree(source, a=np.array([4, -1, 7, 0, 2]), n=7)


@pytest.mark.parametrize(
    "source",
    [
        "sum((n, 0.5, True)), sum(()), any((0, 0.0)), all((n, 0.5)), any(()), all(())",
        "sum(a[:0]) == 0, any(a[:0]), all(a[:0])",
        "min(a), max(a), min(a[1:]), max(a[1:])",
        "2.0 in a, 5 in a, np.nan in a, 2 in a.reshape(2, 2), 9 not in a",
        "3.0 in range(n), 3.5 in range(n), 0 in range(0), -2**63 in range(-2**63, 2**63 - 1, 3)",
    ],
)
def test_expression(source):
    agree(source, a=np.array([1.0, np.nan, 2.0, -3.0]), n=7)


def test_membership_of_ranges():
    for n in range(-9, 10):
        agree("n in range(-4, 8, 3), n in range(7, -5, -4), n in range(3)", n=n)


def test_sum_keeps_the_top_bit_of_uint64():
    assert run("sum(a)", a=np.array([2**63, 5], np.uint64)) == 2**63 + 5


@pytest.mark.parametrize("source", ["min(a)", "max(a)", "max(range(len(a)))"])
def test_extreme_of_nothing(source):
    both_raise(ValueError, source, a=np.zeros(0))


@pytest.mark.parametrize(
    "n", [0, 7, -7, 10, 2**63 - 1, -(2**63), np.uint64(2**64 - 1), True, False]
)
def test_str(n):
    agree("str(n), 'n = ' + str(n) + '\u00e9', len(str(n)), str(str(n))", n=n)


def test_string_comparison():
    for n in (1, 12, 13):
        agree("str(n) == '12', str(n) != '12', '' == str(n), 1 if str(n) else 0", n=n)


def test_a_number_is_found_at_every_place_of_an_array():
    source = "[x in a[:n] for n in range(11) for x in range(-1, 11)], 4 in a[::-2], 5 in a[::-2]"
    agree(source, a=np.arange(10))
