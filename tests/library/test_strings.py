"""Strings against CPython."""

import itertools

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit, prange

TEXTS = [
    "",
    "a",
    "abcabc",
    " two  words\t",
    "Straße ǅ İ",
    "1²½",
    "a,b,,c,",
    "x\r\ny\n\u2028z",
    "ÀB 🙂",
]
PARTS = ["", "a", "bc", ",", " ", "🙂", "abcabcd"]
BOUNDS = [-100, -2, 0, 1, 6, 7]


def outcome(f, args):
    try:
        return f(*args)
    except (ValueError, IndexError, TypeError, OverflowError) as error:
        return type(error).__name__


def compare(parameters, expression, *columns):
    plain = function_from(f"f = lambda {parameters}: {expression}")
    compiled = njit(plain)
    for args in itertools.product(*columns):
        assert outcome(compiled, args) == outcome(plain, args), args


@pytest.mark.parametrize(
    "expression",
    [
        "(s.isalnum(), s.isalpha(), s.isdecimal(), s.isdigit(), s.isnumeric(), s.isspace())",
        "(s.islower(), s.isupper(), s.istitle(), s.isascii(), s.lower(), s.upper())",
        "(s.title(), s.capitalize(), s.casefold(), s.swapcase(), s.zfill(5), s.center(9, '*'))",
        "(s.strip(), s.lstrip(), s.rstrip(), s.split(), s.rsplit(maxsplit=1), s.split(None, 1))",
        "(s.splitlines(), s.splitlines(keepends=True), list(s), [c for c in reversed(s)])",
        "(s[::-1], s[1:], s[-3:100], s[::2], s * 2, -1 * s, repr(s), bool(s), len(s))",
        "'-'.join([chr(ord(c) + i) for i, c in enumerate(s)])",
        "('<%s>' % s, '{}:{:>4}'.format(s, 2), f'{s!r:^20}|{s}', s.startswith(('a', '1')))",
        "ord(s)",
    ],
)
def test_one_string(expression):
    compare("s", expression, TEXTS)


@pytest.mark.parametrize(
    "expression",
    [
        "(s == t, s != t, s < t, s <= t, s > t, s >= t, t in s, s + t, min(s, t), max(s, t))",
        "(s.strip(t), s.removeprefix(t), s.removesuffix(t), t.join(s), t.join((s, s)))",
        "(s.replace(t, '__'), s.replace(t, '', 1))",
        "(s.split(t), s.split(sep=t, maxsplit=1), s.rsplit(t, 2), s.partition(t), s.rpartition(t))",
        "(s.index(t), s.rindex(t))",
    ],
)
def test_two_strings(expression):
    compare("s, t", expression, TEXTS, PARTS)


def test_searching_between_bounds():
    calls = (f"s.{name}(t, i, j)" for name in ("find", "rfind", "count", "startswith", "endswith"))
    compare("s, t, i, j", f"({', '.join(calls)}, s.find(t, i))", TEXTS, PARTS, BOUNDS, BOUNDS)


def test_indexing_checks_bounds():
    compare("s, i", "s[i]", TEXTS, BOUNDS)


def test_parsing():
    texts = ["12", " -7 ", "1_000", "2.5", "nan?", ""]
    compare("s", "(int(s), int(s, 16))", texts)
    compare("s", "float(s)", texts)
    with pytest.raises(OverflowError, match="does not fit in int64"):
        njit(lambda s: int(s))("9" * 20)


def test_fstring_formats_floats_and_widths():
    @njit
    def progress(step, loss):
        return f"step {step:04d}: {loss:.3f} ({loss}) {step:>{step}} {(step, loss)} {hex(step)}"

    check(progress, 12, 0.15625)
    check(progress, 3, 1e22)
    check(njit(lambda x: (f"{x}", str(x))), np.float32(0.1))
    check_raises(ValueError, njit(lambda x: f"{x:d}"), 1.5, match="format code 'd'")


def test_constant_strings_have_the_methods():
    check(njit(lambda n: [word.upper() for word in "ab cd".split()] + ["-".join("xyz")[n]]), 2)


def test_formatting_on_threads():
    @njit(parallel=True)
    def lengths(a):
        out = np.empty(a.size, np.int64)
        for i in prange(a.size):
            out[i] = len(f"{a[i]:.2f}")
        return out

    a = np.arange(2000.0)
    assert_same(lengths(a), lengths.py_func(a))
