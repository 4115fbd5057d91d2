"""Blocks that the interpreter runs."""

import fractions

import numpy as np
import pytest
from support import check, check_raises, function_from

import ferrule
from ferrule import njit, objmode, types
from ferrule.errors import TypingError, UnsupportedError
from ferrule.typed import List

VECTOR = types.float64[:]


def test_block_reads_variables_and_sets_outputs():
    log = {}

    @njit
    def f(a, *rest):
        total = 0.0
        for i in range(3):
            for x in a:
                with objmode(text="unicode_type", scaled=VECTOR, total=types.float64):
                    ratio = fractions.Fraction(i + 1, rest[0])
                    log[i] = text = str(ratio)
                    scaled = np.array([float(ratio * int(v)) for v in a])
                    if x > 1:
                        total += x
                    a[0] += 1
                total += scaled.sum() + len(text)
        return total, text

    check(f, np.arange(3.0), 4)
    assert log == {0: "1/4", 1: "1/2", 2: "3/4"}


def test_block_may_end_the_function_and_have_loops_and_handlers():
    seen = []

    @njit
    def f(n):
        if n > 0:
            with ferrule.objmode():
                for text in ("1", "x", "2", "3"):
                    try:
                        seen.append(int(text) * n)
                    except ValueError:
                        continue
                    if text == "2":
                        break

    f(5)
    assert seen == [5, 10]


def test_exception_reaches_compiled_handlers_and_the_caller():
    @njit
    def f(key):
        try:
            with objmode(value="int64"):
                value = {0: 7}[1 // key]
        except KeyError:
            value = -1
        return value

    check(f, 2)
    check(f, 1)
    check_raises(ZeroDivisionError, f, 0)


def test_block_in_a_function_without_source_and_in_an_inner_one():
    source = """
        def f(n):
            def inner(k):
                with objmode(r="int64"):
                    r = math.comb(n, k) + len(str(10**30))
                return r
            return inner(1) + inner(2)
    """
    check(njit(function_from(source, objmode=objmode)), 5)


def test_output_of_another_type_raises():
    @njit
    def f():
        with objmode(a="float64[:]"):
            a = np.arange(3)
        return a

    with pytest.raises(TypeError, match="expected"):
        f()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("with objmode():\n  if n: return 1", "cannot be left by"),
        ("for i in range(n):\n  with objmode():\n   break\n  n += 1", "cannot be left by"),
        ("with objmode(k='int64'):\n  print(n)", "does not set its output 'k'"),
        ("with objmode():\n  n = 2", "'n'"),
        ("k = [n]\n with objmode():\n  k.append(1)", "only a copy of a list"),
    ],
)
def test_what_would_go_wrong_silently_is_refused(body, message):
    f = njit(function_from(f"def f(n):\n {body}\n return n", objmode=objmode))
    with pytest.raises((TypingError, UnsupportedError, UnboundLocalError), match=message):
        f(1)


def test_argument_lives_on_in_a_typed_list_that_the_block_keeps():
    kept = []

    @njit
    def f(a):
        rows = List([a])
        with objmode():
            kept.append(rows)

    f(np.arange(3.0))
    f(np.ones(2))
    assert [rows[0].tolist() for rows in kept] == [[0, 1, 2], [1, 1]]
    kept.clear()
