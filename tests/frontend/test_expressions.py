"""Operators, subscripts, displays, unpacking and every way to pass an argument."""

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

ARITHMETIC = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]


@njit
def digits(a, b, c=7, *rest):
    return 100 * a + 10 * b + c, len(rest)


@njit
def weigh(a, b=2, *, scale=1):
    return scale * (10 * a + b)


def compile_body(parameters, *lines):
    source = "\n ".join([f"def f({parameters}):", *lines])
    return njit(function_from(source, digits=digits, weigh=weigh, PAIR=(8, 9)))


@pytest.mark.parametrize("symbol", ARITHMETIC)
def test_binary_and_in_place_operators(symbol):
    check(compile_body("a, b", f"c = a {symbol} b", f"a {symbol}= b", "return a, c"), 13, 3)


def test_comparisons_and_unary_operators():
    f = compile_body("a, b", "return a < b, a <= b, a == b, a != b, a > b, a >= b, -a, +a, ~a")
    for a in (1, 2, 3):
        check(f, a, 2)


@pytest.mark.parametrize(
    "index", ["i", "1:3", "i:", ":i", "::2", "::-1", "i:4:2", ":", "1:, 0", ":, i", "..., :2"]
)
def test_subscripts_load_store_and_update(index):
    f = compile_body(
        "a, i", f"a[{index}] += 5", f"old = np.sum(a[{index}])", f"a[{index}] = -1", "return old"
    )
    check(f, np.arange(20).reshape(5, 4), 2)


@pytest.mark.parametrize(
    "statement",
    [
        "a, b = b, a",
        "a, b, c = c, a, b",
        "a, b, c, a = b, c, a, 9",
        "a = b = c + 1",
        "(a, b), c = (c, a), b",
        "[a, (b, c)] = t[0], t",
        "a, a = t",
        "for a, (b, c) in enumerate((t, t)): c += a",
        "a, b, c = a, *t",
        "a, b, c = (*t, a)",
        "a, b, c = len((*t, a, *t, *PAIR)), *PAIR",
    ],
)
def test_assignments(statement):
    check(compile_body("a, b, c, t", statement, "return a, b, c"), 1, 2, 3, (4, 5))


def test_swap_of_array_items():
    check(compile_body("v, i", "v[i], v[0] = v[0], v[i]", "i, v[i] = 1, 50"), np.arange(4), 3)


@pytest.mark.parametrize(
    "call",
    [
        "digits(a, 2)",
        "digits(b=a, a=2)",
        "digits(a, c=1, b=2)",
        "digits(*t)",
        "digits(a, *t)",
        "digits(*t, a)",
        "digits(a, *t, a, *t)",
        "digits(*t, c=a)",
        "digits(*PAIR, a)",
        "digits(*(a, 1), 2)",
        "digits(*t, 1 if a else 2)",
        "weigh(*t, scale=a)",
        "weigh(*(a,), scale=3 if a else 4, b=t[0])",
        "digits(" + "a, " * 40 + ")",
        "math.hypot(*t)",
        "np.arange(a).sum()",
    ],
)
def test_calls(call):
    check(compile_body("a, t", f"return {call}"), 5, (3, 4))


@pytest.mark.parametrize(
    "display", ["[a]", "[1, 2, 3]", "[a, 1 if a else 2]", "[*PAIR, a]", "[" + "a, " * 40 + "]"]
)
def test_list_displays(display):
    check(compile_body("a", f"return {display}"), 5)


def test_one_list_with_two_names():
    check(compile_body("a", "x = y = [a]", "x.append(1)", "return y"), 5)


def test_list_display_is_new_in_each_iteration():
    f = compile_body("n", "for i in range(n):", " x = [1, 2, 3]", " x.append(i)", "return x")
    check(f, 3)


def test_parameters_of_every_kind():
    @njit
    def f(a, /, b=2, *rest, scale=3):
        return scale * (10 * a + b), rest

    assert f(1) == f.py_func(1)
    assert f(1, 5, 6, 7, scale=2) == f.py_func(1, 5, 6, 7, scale=2)


def test_lambda():
    check(njit(lambda x, y=2: x * y if x else -y), 4)
