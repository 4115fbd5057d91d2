"""Lists behave as Python's, and own their items."""

import itertools

import numpy as np
import pytest
from support import check, check_raises, function_from

from ferrule import errors, njit


def test_breadth_first_search():
    @njit
    def distances(adjacent, source):
        found = [-1] * len(adjacent)
        found[source] = 0
        queue = [source]
        while queue:
            u = queue.pop(0)
            for v in range(len(adjacent)):
                if adjacent[u, v] and found[v] < 0:
                    found[v] = found[u] + 1
                    queue.append(v)
        return found

    check(distances, np.eye(6, k=2), 1)


def test_changing_a_list_of_arrays():
    @njit
    def shuffle(i):
        rows = [np.full(2, k) for k in range(5)]
        last, chosen = rows.pop(), rows.pop(i)
        rows.pop()
        rows.insert(i, last + chosen)
        rows.insert(9 * i, last)
        rows.extend(rows)
        del rows[i]
        rows.reverse()
        rows *= 2
        before = rows.copy()
        rows.clear()
        return before, rows, chosen

    for i in (0, 2, -1, -4):
        check(shuffle, i)
    check_raises(IndexError, shuffle, 4, match="pop index out of range")


def test_an_empty_list_takes_its_type_from_any_way_of_adding():
    @njit
    def gather(n):
        stack, front, runs, pairs = [], list(), [], []  # noqa: C408
        for i in range(n):
            while stack and stack[-1] > i % 3:
                stack.pop()
            stack.append(i % 3)
            front.insert(0, i / 2)
            runs.clear()
            runs.extend(range(i))
            pairs = pairs + [(i, 0.5)]
            pairs += [(i, 1.5)]
        return stack, front, runs, pairs

    check(gather, 0)
    check(gather, 7)


def test_slices():
    @njit
    def cut(start, stop, step):
        items, rest = list(range(5)), list(range(5))
        del rest[start:stop:step]
        return items[start:stop:step], items[start:], items[:stop], items[::step], rest

    bounds = (-9, -5, -1, 0, 2, 5, 9)
    for arguments in itertools.product(bounds, bounds, (-2, -1, 1, 3)):
        check(cut, *arguments)
    check_raises(ValueError, cut, 0, 1, 0, match="step cannot be zero")


def test_storing_into_a_slice():
    @njit
    def replace(start, stop, step):
        rows = [np.full(1, k) for k in range(4)]
        rows[start:stop:step] = rows[:2]
        return rows

    for bounds in (0, 4, 1), (3, 1, 1), (-1, 9, 1), (0, 4, 2), (3, 1, -1):
        check(replace, *bounds)
    check_raises(ValueError, replace, 0, 1, 2, match="size 2 to extended slice of size 1")


def test_searching_and_comparing():
    @njit
    def search(x, n):
        items = n * [1, 2] + [3]
        found = items.count(x), items.index(x), items.index(3, -1), items == [1, 2, 3]
        items.remove(x)
        return found, items, items != [2, 3]

    for x, n in (1, 1), (2, 3), (3, -1):
        check(search, x, n)
    check_raises(ValueError, search, 7, 1, match="not in list")
    check_raises(MemoryError, search, 1, 2**62)


def test_sorting_is_stable():
    tens = njit(lambda x: x // 10)

    @njit
    def order(a, reverse):
        pairs = [(x % 3, x) for x in a]
        pairs.sort()
        return pairs, sorted(a, key=tens, reverse=reverse)

    for size, reverse in itertools.product((0, 1, 37), (False, True)):
        check(order, np.random.default_rng(size).integers(0, 50, size), reverse)


def test_popping_an_empty_list():
    check_raises(IndexError, njit(lambda n: list(range(n)).pop()), 0, match="pop from empty list")


@pytest.mark.parametrize("statement", ["a.insert(0, 0.5)", "a.extend([0.5])", "a.pop(0.0)"])
def test_a_float_is_never_truncated(statement):
    with pytest.raises(errors.TypingError):
        njit(function_from(f"def f(a): {statement}"))([1])
