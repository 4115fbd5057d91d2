"""Lists of a set's items are compared, so these hold the order to CPython's as well."""

import numpy as np
import pytest
from support import check, check_raises

from ferrule import njit, types
from ferrule.errors import TypingError
from ferrule.extending import register_jitable


def test_displays_and_comprehensions():
    @njit
    def displays(n):
        return (
            list({n, 8, 16, n}),
            list({5, 40, 3, 99, 1000, 17}),
            list({i * j for i in range(n) for j in range(n)}),
            list({n, *range(20, 30), 1}),
            list(set({i * 9: i for i in range(n)})),
            list(set((n, 3))),  # noqa: C405
            list({(i % 5, -i) for i in range(4 * n)} | {(0, 0)}),
            sorted({"b", "a", str(n)}),
            sorted(set("banana")),
            n in {1, 2, 7},
        )

    check(displays, 7)


@njit
def play(steps, keys):
    s, log = set(), []
    for i in range(len(steps)):
        if steps[i] < 5:
            s.add(keys[i])
        elif steps[i] < 7:
            s.discard(keys[i])
        elif steps[i] == 7 and keys[i] in s:
            s.remove(keys[i])
        elif steps[i] == 8 and s:
            log.append(s.pop())
        elif i % 97 == 0:
            log.extend(s)
            s = s.copy()
        elif i % 499 == 0:
            s.clear()
    return log, list(s), len(s)


@pytest.mark.parametrize("scale", [1, -(2**40), 0.3])
@pytest.mark.parametrize("spread", [5, 300, 10**5])
def test_random_operations(spread, scale):
    rng = np.random.default_rng(spread)
    check(play, rng.integers(0, 10, 5000), rng.integers(-spread, spread, 5000) * scale)


def test_the_order_of_a_large_set():
    check(
        njit(lambda a: np.array(list(set(a)))), np.random.default_rng(0).integers(0, 2**40, 90_000)
    )


@njit
def operators(x, y):
    a, b = set(x), set(y)
    log = [list(a | b), list(a & b), list(a - b), list(a ^ b), list(a & a), list(a - a)]
    tests = a <= b, a < b, a >= b, a > b, a == b, a != b, a.isdisjoint(b)
    alias = a
    a ^= b
    log.append(list(alias))
    a -= b
    log.append(list(alias))
    a |= b
    log.append(list(alias))
    a &= b
    log.append(list(alias))
    return log, tests


@njit
def methods(x, y):
    a = set(x)
    log = [list(a.union(y, x)), list(a.intersection(y)), list(a.difference(y)), list(a.union())]
    log.append(list(a.symmetric_difference(y)))
    tests = a.issubset(y), a.issuperset(y), a.isdisjoint(y)
    a.symmetric_difference_update(y)
    log.append(list(a))
    a.difference_update(y)
    log.append(list(a))
    a.update(y, x)
    a.intersection_update(y)
    return log, tests, list(a)


@pytest.mark.parametrize("f", [operators, methods])
def test_algebra(f):
    rng = np.random.default_rng(1)
    for _ in range(300):
        spread, sizes = rng.choice([4, 50, 5000]), rng.choice([0, 3, 12, 60, 200], 2)
        check(f, *(rng.integers(0, spread, size) for size in sizes))


def test_sets_of_different_types():
    @njit
    def mix(n):
        ints, floats = {1, n}, {1.0, 2.5}
        return sorted(ints | floats), len(ints & floats), list(ints - floats), {1} == {1.0}

    assert mix(3) == mix.py_func(3)


def test_an_empty_set_takes_its_type_from_later_use():
    @register_jitable
    def visit(seen, x):
        if x not in seen:
            seen.add(x)

    @njit
    def grow(n):
        by_callee, by_update, by_union = set(), set(), set()
        for i in range(n):
            visit(by_callee, (i % 2, "a"))
            by_update |= {i}
            by_union = by_union | {i / 2}
        return by_callee, by_update, by_union

    check(grow, 3)


def test_errors_are_pythons():
    @njit
    def fail(which):
        s = {1}
        s.remove(which)
        s.pop()

    @njit
    def grow(s):
        for x in s:
            s.add(x + 1)

    check_raises(KeyError, fail, 5, match="^5$")
    check_raises(KeyError, fail, 1, match="pop from an empty set")
    check_raises(RuntimeError, grow, {1}, match="Set changed size during iteration")


def test_arguments_are_reflected():
    @njit
    def change(a, b, item, fails):
        order = list(a)
        a.add(item)
        if fails:
            raise ValueError
        return order, a is b, a

    s = set(range(0, 900, 7))
    s -= set(range(0, 900, 21))
    before = list(s)
    order, is_same, result = change(s, s, 1, False)
    assert (order, is_same, s) == (before, True, {*before, 1})
    assert result is s
    words = {"a", "b"}
    with pytest.raises(ValueError):
        change(words, {"c"}, "a" * 3, True)
    assert words == {"a", "b", "aaa"}


def test_signatures_and_refused_arguments():
    size = njit(types.int64(types.Set(types.int64)))(lambda s: len(s))
    assert size({1, 2}) == njit("int64(Set(int64))")(lambda s: len(s))({3, 4}) == 2
    with pytest.raises(TypingError, match="cannot be both"):
        size({1, 2.5})
    with pytest.raises(TypingError, match="empty set"):
        size(set())
