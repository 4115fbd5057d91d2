"""Loops, branches and conditions run as they do in the interpreter."""

import itertools
import random

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit


def while_else(a, b, c):
    while a < 5:
        a += 1
        if a == b:
            break
        if a == c:
            continue
        b += 2
    else:
        b = -b
    return a, b


def for_else(a, b, c):
    total = 0
    for i in range(a, 4):
        if i == b:
            continue
        if i == c:
            break
        total += i
    else:
        total += 100
    return total


def nested_loops(a, b, c):
    total = 0
    for i in range(a + 2):
        for j in range(b + 2):
            if i * j > c + 3:
                return -total
            if j > i:
                break
            total += i + j
        else:
            continue
        total *= 2
    return total


def endless_loop(a, b, c):
    while True:
        a += 1
        if a > b and a > c:
            return a


def compound_loop_test(a, b, c):
    while (a < 3 or b < 2) and not c > 6:
        a, b, c = a + 1, b + 1, c + 1
    return a, b, c


def loop_that_never_repeats(a, b, c):
    for i in range(a, b):
        return i
    return c


def loop_variable_is_reassigned(a, b, c):
    total = 0
    for i in range(a + 2):
        i += b
        a += 1
        total += i * c
    return total


def chained_comparisons(a, b, c):
    if a < b <= c:
        return True, a == b == c
    return a >= b > c != 1, not a <= b <= c


def and_or_values(a, b, c):
    return a and b, a or b, a and b or c, (a or b) and c, not (a and b), not not a  # noqa: SIM208


def conditional_expressions(a, b, c):
    return a + (b if c else a if b else 7) * (1 if a < b else -1), max(a, b if a else c)


def discarded_values_need_no_common_type(a, b, c):
    a and (b, c)  # noqa: B018
    (a, b) if c else 0.5  # noqa: B018
    return a


def elif_chain(a, b, c):
    if a > b:
        kind = 1
    elif a > c:
        kind = 2
    elif b in (0, 1):
        kind = 3
    elif c not in {2, 3}:
        kind = 4
    else:
        kind = 5
    return kind


def walrus(a, b, c):
    while (gap := b - a) > 0:
        a += 1
        c += gap
    return gap, c, (twice := 2 * c) + twice


def match_values(a, b, c):
    match a:
        case 0 | 1:
            return b
        case 2 if b > c:
            return c
        case other:
            return 10 * other


def constant_displays(a, b, c):
    for step in (1, 2, 3):
        a += step * b
    for step in [4, 5, 6]:
        a -= step * c
    return a


@pytest.mark.parametrize(
    "function",
    [
        while_else,
        for_else,
        nested_loops,
        endless_loop,
        compound_loop_test,
        loop_that_never_repeats,
        loop_variable_is_reassigned,
        chained_comparisons,
        and_or_values,
        conditional_expressions,
        discarded_values_need_no_common_type,
        elif_chain,
        walrus,
        match_values,
        constant_displays,
    ],
)
def test_matches_the_interpreter(function):
    compiled = njit(function)
    for args in itertools.product(range(-1, 4), repeat=3):
        check(compiled, *args)


def test_conditions_evaluate_only_what_they_need_and_in_order():
    @njit
    def note(log, value):
        log[0] = log[0] * 10 + value + 1
        return value

    @njit
    def conditions(log, a, b, c):
        ordered = note(log, a) < note(log, b) < note(log, c)
        return ordered, note(log, a) and note(log, b) or note(log, c)

    for args in itertools.product(range(3), repeat=3):
        check(conditions, np.zeros(1, np.int64), *args)


def test_tests_against_none():
    @njit
    def scale(x, factor=None):
        if factor is None:
            return x
        while factor is not None and x < 50:
            x *= factor
        return x

    check(scale, 3)
    check(scale, 3, None)
    check(scale, 3, 2)


def test_assert_and_raise():
    # From text, because pytest rewrites the assertions of this file.
    source = """
        def f(x):
            assert x != 1
            assert x != 2, "two"
            if x == 3:
                raise KeyError
            if x == 4:
                raise ValueError("four")
            return x
    """
    f = njit(function_from(source))
    check(f, 0)
    check_raises(AssertionError, f, 1)
    check_raises(AssertionError, f, 2, match="two")
    check_raises(KeyError, f, 3)
    check_raises(ValueError, f, 4, match="four")


def test_jumps_constants_and_locals_beyond_one_byte():
    lines = ["def f(n):", " v0 = 0", " for i in range(n):", "  if i == 1: continue"]
    lines += [f"  v{k + 1} = v{k} + {1000 + k}" for k in range(300)]
    lines += ["  v0 = v300 - i", " return v0"]
    f = njit(function_from("\n".join(lines)))
    check(f, 0)
    check(f, 4)


def random_value(rng, depth=2):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice("aabbccxy0123")
    form = rng.choice(
        [
            "({} + {}) % 7",
            "({} and {})",
            "({} or {})",
            "({} if {} else {})",
            "(1 if {} < {} <= {} else 0)",
            "(x := {})",
            "(2 if not {} else {})",
        ]
    )
    return form.format(*(random_value(rng, depth - 1) for _ in range(3)))


def random_block(rng, depth, in_loop):
    forms = ["{v} = {e}", "{v} = {e}", "{v}, {w} = {w}, {e}", "{v} += 1", "if {e}: return {v}"]
    forms += ["if {e}: break", "if {e}: continue"] * in_loop
    forms += ["if {e}:", "for {v} in range({e} % 3):", "while (fuel := fuel - 1) > 0 and {e}:"] * (
        2 * (depth > 0)
    )
    for _ in range(rng.randint(1, 3)):
        v, w = rng.sample("abcxy", 2)
        line = rng.choice(forms).format(v=v, w=w, e=random_value(rng))
        yield line
        if line.endswith(":"):
            inner = random_block(rng, depth - 1, in_loop or not line.startswith("if"))
            yield from (" " + text for text in inner)
            if rng.random() < 0.4:
                yield "else:"
                yield from (" " + text for text in random_block(rng, depth - 1, in_loop))


def random_program(seed):
    """`y` is set on some paths only."""
    rng = random.Random(seed)
    body = ["fuel = 20", "x = 1", "if a: y = 2"]
    body += [*random_block(rng, 3, False), *random_block(rng, 3, False), "return a + 9 * b + c * x"]
    return "\n ".join(["def f(a, b, c):", *body])


@pytest.mark.parametrize("seed", range(40))
def test_random_programs(seed):
    f = njit(function_from(random_program(seed)))
    for args in itertools.product(range(3), repeat=3):
        try:
            want = f.py_func(*args)
        except UnboundLocalError:
            check_raises(UnboundLocalError, f, *args, match="'y'")
        else:
            assert_same(f(*args), want)
