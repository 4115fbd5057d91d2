"""Tuples, namedtuples, optionals, slices, constant strings and lists."""

import itertools
from collections import namedtuple
from typing import NamedTuple

import numpy as np
import pytest
from support import assert_same, check, check_raises

from ferrule import njit
from ferrule.errors import TypingError

Point = namedtuple("Point", "x y")
WEIGHTS = (0.25, 0.5, 0.25)
ORIGIN = Point(1, -2.5)


class Tally(NamedTuple):
    counts: np.ndarray
    label: int


def test_values_pass_through_unchanged():
    identity = njit(lambda value: value)
    for value in [(), (1,), (1, 2.5, True, None, 3j), ((1, 2), (np.arange(3), ())), "naïve 𝄞"]:
        check(identity, value)
    for value in [None, slice(1, 5), slice(None, -1, 2), ORIGIN]:
        assert type(identity(value)) is type(value)
        assert identity(value) == value


def test_constant_indexes_slices_and_concatenation():
    @njit
    def pieces(t):
        return t[0], t[-1], t[1:], t[::-1], t[:0], t + t[:1], len(t), tuple(t), (*t, 4)

    check(pieces, (1, 2.5, np.arange(2)))


def test_run_time_index_into_a_uniform_tuple():
    pick = njit(lambda t, i: t[i])
    for i in range(-3, 3):
        check(pick, (4, 5, 6), i)
        check(pick, (np.ones(1), np.ones(2), np.ones(3)), i)
    for i in (3, -4):
        check_raises(IndexError, pick, (4, 5, 6), i)


def test_run_time_index_into_a_mixed_tuple_is_refused():
    with pytest.raises(TypingError):
        njit(lambda t, i: t[i])((1, np.ones(2)), 0)


def test_comparison_and_membership():
    @njit
    def compare(a, b):
        return a == b, a != b, a < b, a <= b, a > b, a >= b, a[0] in b, a[1] not in b

    for a, b in itertools.product([(1, 2), (1, 3), (2, 0)], [(1, 2), (1.0, 2.5), (1,), (1, 2, 0)]):
        check(compare, a, b)


def test_unpacking_and_swapping():
    @njit
    def fibonacci(state, steps):
        (a, b), scale = state
        for _ in range(steps):
            a, b = b, a + b
        return a * scale, b

    check(fibonacci, ((0, 1), 0.5), 20)


def test_unpacking_the_wrong_count_is_refused():
    @njit
    def halves(t):
        a, b = t
        return a + b

    with pytest.raises(TypingError):
        halves((1, 2, 3))


def test_iteration_over_a_global_tuple():
    @njit
    def smooth(a, at):
        total = 0.0
        for offset, weight in enumerate(WEIGHTS):
            total += weight * a[at + offset - 1]
        return total

    check(smooth, np.arange(5.0) ** 2, 2)


def test_tuples_unify_item_by_item():
    @njit
    def best(a):
        found = (0, 0)
        for i in range(len(a)):
            if a[i] > found[1]:
                found = (i, a[i])
        return found

    check(best, np.array([0.5, 2.5, 1.0]))


def test_namedtuples_keep_their_class():
    @njit
    def shifted(p):
        x, _ = p
        return Point(y=p[1] + ORIGIN.y, x=x + p.x)

    result = shifted(Point(3, 4.0))
    assert type(result) is Point
    assert_same(result, Point(6, 1.5))


def test_namedtuple_of_arrays_is_changed_by_a_callee():
    @njit
    def count(tally, value):
        tally.counts[value] += 1

    @njit
    def histogram(values):
        tally = Tally(np.zeros(4, np.int64), 7)
        for value in values:
            count(tally, value)
        return tally

    check(histogram, np.array([3, 1, 3]))


def test_unknown_field_is_refused_by_name():
    with pytest.raises(TypingError, match="depth"):
        njit(lambda p: p.depth)(ORIGIN)


@njit
def first_negative(a):
    for i in range(len(a)):
        if a[i] < 0:
            return i
    return None


def test_optional_results():
    @njit
    def after(a):
        at = first_negative(a)
        return at, at is None, a[:0] if at is None else a[at + 1 :]

    check(after, np.array([1, -1, 5]))
    check(after, np.array([1, 1]))


def test_using_an_absent_optional_raises():
    successor = njit(lambda a: first_negative(a) + 1)
    check(successor, np.array([-1]))
    check_raises(TypeError, successor, np.array([1]))


def test_optional_array_in_a_loop():
    @njit
    def total_of_rows(a):
        total = None
        for row in a:
            total = row.copy() if total is None else total + row
        return total

    check(total_of_rows, np.arange(6.0).reshape(3, 2))
    check(total_of_rows, np.zeros((0, 2)))


def test_none_argument_prunes_the_other_branch():
    @njit
    def weighted(a, weights=None):
        if weights is None:
            weights = np.ones(len(a))
        return (a * weights).sum()

    check(weighted, np.arange(3.0))
    check(weighted, np.arange(3.0), None)
    check(weighted, np.arange(3.0), np.array([2, 0, 1]))


def test_slices_are_values():
    @njit
    def windows(a, start, stop):
        forward, backward = slice(start, stop), slice(None, start, -2)
        return a[forward], a[backward], a[slice(stop)], forward.start, forward.stop, backward.step

    check(windows, np.arange(9), 2, -1)


def test_strings_select_a_branch():
    @njit
    def rounded(x, how):
        if how == "down":
            return np.floor(x), "went " + how
        if how != "up":
            raise ValueError("unknown way: " + how)
        return np.ceil(x), "went up"

    check(rounded, 2.5, "down")
    check(rounded, 2.5, "up")
    check_raises(ValueError, rounded, 2.5, "sideways", match="unknown way: sideways")


def test_lists_grow_and_index():
    @njit
    def squares(n):
        items = [-1]
        for i in range(n):
            items.append(i * i)
        items[0] = items[-1]
        return items, len(items), bool(items), [item / 2 for item in items if item % 2]

    for n in (0, 1, 1000):
        check(squares, n)


def test_list_index_is_checked():
    pick = njit(lambda i: [4, 5][i])
    check(pick, -2)
    check_raises(IndexError, pick, 2)
    check_raises(IndexError, pick, -3)


def test_list_may_grow_while_it_is_walked():
    @njit
    def breadth_first(limit):
        queue = [1]
        for node in queue:
            if 2 * node < limit:
                queue.append(2 * node)
                queue.append(2 * node + 1)
        return queue

    check(breadth_first, 200)


def test_list_owns_its_arrays():
    @njit
    def ramps(n):
        rows = [(i, np.arange(i)) for i in range(n)]
        kept = rows[1][1]
        rows[1] = rows[2]
        rows[2] = (0, np.arange(7))
        return rows, kept

    check(ramps, 4)


def test_nested_lists_share_their_items():
    @njit
    def table(n):
        row = [0]
        rows = [row, row, [n]]
        row.append(n)
        return rows

    check(table, 3)


def test_empty_list_may_be_searched_before_its_first_append():
    @njit
    def distinct(values):
        seen = []
        for value in values:
            if value not in seen:
                seen.append(value)
        return seen

    check(distinct, np.array([3, 1, 3, 2, 1]))
