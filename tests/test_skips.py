"""A search or a running extreme skips the blocks of iterations that would do nothing."""

import numpy as np
import pytest
from support import before_a_closed_page, check, check_raises, function_from, isolated

from ferrule import njit

rng = np.random.default_rng(0)
PLACES = (0, 127, 128, 129, 159, 160, 161, 511, 512, 700, 1199)


def skips(f):
    return "lane_bits" in f._listing("scalar", f.signatures[0])


def scan(statement, steps="len(a)"):
    return njit(
        function_from(f"""
            def f(a, k):
                best, at = a[0], 0
                for i in range({steps}):
                    {statement}
                return best, at
        """)
    )


def spiked(dtype, *places):
    a = rng.integers(0, 2, 1200).astype(dtype)
    a[list(places)] = np.arange(len(places)) + 9
    return a


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.int16, np.uint8])
@pytest.mark.parametrize(
    "statement",
    [
        "if a[i] > best: best, at = a[i], i",
        "if a[i] >= best and i != k: best, at = a[i], i",
        "if a[i] > a[at]: at = i",
        "if a[i] > k: return a[i], i",
    ],
)
def test_an_event_is_found_wherever_it_is(dtype, statement):
    f = scan(statement)
    for place in PLACES:
        check(f, spiked(dtype, place), 5)
    check(f, spiked(dtype, *PLACES), 160)
    check(f, np.sort(spiked(dtype)), 5)
    assert skips(f)


@pytest.mark.parametrize("first", [np.nan, -0.0, -np.inf])
def test_nans_and_zeros_keep_pythons_order(first):
    f, a = scan("best = max(best, a[i])"), np.full(900, -1.0)
    a[[0, 300, 400, 500]] = first, np.nan, 0.0, -0.0
    assert str(f(a, 0)[0]) == str(f.py_func(a, 0)[0])
    assert skips(f)


def test_an_index_may_pass_zero():
    f = scan("if a[i] > best: best, at = a[i], i", "k, len(a)")
    for place in (3, 700, 1190):
        for k in (-1200, -150, -140, 0):
            check(f, spiked(np.float64, place), k)
    assert skips(f)


def test_a_block_sees_what_an_event_stored():
    f = scan("if a[i] > best: best, at = a[i], i; a[min(i + k, 1199)] = best + 1")
    for k in (1, 20, 200):
        check(f, spiked(np.float64, 300), k)
    assert skips(f)


def test_what_the_loop_only_sets_is_right_after_it():
    @njit
    def find(a, k):
        before = -1.0
        for i, x in enumerate(a):
            if x > k:
                break
            before = x + i
        return i, x, before

    for place in (*PLACES, 192, 193, 224):
        check(find, spiked(np.float64, place), 5)
    for n in range(600, 640):
        check(find, rng.random(n), 5)
    assert skips(find)
    assert "skip iterations that do nothing" in str(find.explain())


def test_an_error_is_raised_in_its_turn():
    @njit
    def validate(a):
        for x in a:
            if x > 9:
                raise OverflowError
            if x == 9:
                raise ValueError

    check(validate, spiked(np.int64))
    check_raises(ValueError, validate, spiked(np.int64, 700, 701))
    check_raises(OverflowError, validate, spiked(np.int64, 701, 700))
    assert skips(validate)


@isolated
def test_a_search_for_a_marker_reads_no_page_past_it():
    f = scan("if a[i] < 0: return a[i], i", "k")
    for n in range(300, 340):
        a = before_a_closed_page(np.r_[np.ones(n), -1.0])
        assert f(a, 10**9) == (-1.0, n)
    assert skips(f)


@pytest.mark.parametrize(
    "statement",
    ["if a[i] > k: at += 1", "if a[i] > best: best = a[i]", "if a[i] > k and a[i - 1] > 0: break"],
)
def test_counts_plain_extremes_and_loads_under_a_test_are_left(statement):
    f = njit(
        function_from(
            f"def f(a, k):\n best, at = 0, 0\n for i in range(len(a)):\n  {statement}\n return best, at"
        )
    )
    check(f, spiked(np.int64, 700), 5)
    assert not skips(f)
