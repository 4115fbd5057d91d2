"""Recursion, branches on data, and chains from one iteration to the next."""

import platform
import re

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from, isolated, no_leaks

from ferrule import njit, prange

RNG = np.random.default_rng(3)
RANDOM = RNG.integers(-9, 9, 200).astype(np.float64)
SAMPLES = [RANDOM[:0], RANDOM[:1], RANDOM[:2], RANDOM[:5], RANDOM, np.sort(RANDOM)]
SAMPLES.append(np.where(RANDOM == 3, np.nan, RANDOM))
# Long enough for a loop to change between branching and selecting, both ways.
PHASES = np.concatenate([np.tile(SAMPLES[-1], 6), np.full(11500, 4.0), np.tile(RANDOM, 15)])
LONG = [PHASES[:511], PHASES[:513], PHASES[1200:1776], PHASES[: 64 + 2048], PHASES]


def own_calls(f):
    """Count them after the entry point's."""
    return f._listing("scalar").count(" = call @") - 1


def is_branchless(f):
    return "!branchless" in f._listing("scalar")


def has_two_forms(f):
    return "fr_rt_plan_strip" in f._listing("scalar")


# Recursion


@njit
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@njit
def ackermann(m, n):
    if m == 0:
        return n + 1
    return ackermann(m - 1, 1) if n == 0 else ackermann(m - 1, ackermann(m, n - 1))


@njit
def subsets(bits):
    count = 1
    while bits:
        bits &= bits - 1
        count += subsets(bits)
    return count


def test_a_small_function_is_inlined_into_itself_once():
    assert [fibonacci(n) for n in range(-1, 10)] == [-1, 0, 1, 1, 2, 3, 5, 8, 13, 21, 34]
    assert own_calls(fibonacci) == 4
    assert [ackermann(m, 3) for m in range(4)] == [4, 5, 9, 61]


def test_a_loop_that_does_not_start_is_a_base_case():
    assert [subsets(bits) for bits in (0, 4, 5, 0b1011011)] == [1, 2, 4, 32]
    assert own_calls(subsets) == 1
    assert len(re.findall(r"= convert %\d+ +:: bool", subsets._listing("scalar"))) >= 2
    assert subsets._listing("scalar").count("store null, stack") == 1


def test_what_precedes_a_base_case_happens_once():
    @njit
    def visit(counts, n):
        counts[n] += 1
        if n > 1:
            visit(counts, n - 1)
            visit(counts, n - 2)

    counts = np.zeros(6, np.int64)
    visit(counts, 5)
    assert counts.tolist() == [3, 5, 3, 2, 1, 1]


def test_only_the_used_parts_of_an_array_are_passed_down():
    @njit
    def total(a, i):
        return 0.0 if i == len(a) else a[i] + total(a, i + 1)

    assert total(RANDOM, 0) == RANDOM.sum()
    assert re.search(r"call .*ptr poison, .* i64 poison", total._listing("llvm"))


def test_a_base_case_may_raise_or_return_an_array():
    @njit
    def tail(a, n):
        if 6 // (n + 1) > 5:
            return a
        return tail(a[1:], n - 2)

    with no_leaks():
        for n in (0, 2, 4, 6):
            assert_same(tail(RANDOM, n), RANDOM[n // 2 :])
            with pytest.raises(ZeroDivisionError):
                tail(RANDOM, n + 1)


# Branches


@njit
def keep_above(a, out, limit):
    k = 0
    for i in range(len(a)):
        if a[i] > limit:
            out[k] = a[i]
            k += 1
    return k


@njit
def partition(a):
    i = -len(a)
    for j in range(len(a)):
        if a[j] < a[-1]:
            a[i], a[j] = a[j], a[i]
            i += 1
    return i


@njit
def split(a):
    out, low, high = np.zeros(len(a), np.int32), 0, -1
    for i, x in enumerate(a):
        if x < 0:
            out[low] = i
            low += 1
        else:
            out[high] = i
            high -= 1
    return out


@njit
def keep_while(a):
    before = 0
    i, k, last = -(len(a) // 3), -len(a), 0.5
    while i < len(a):
        last, before = a[i] * 2, k
        if a[i] > 0:
            a[k] = i
            k += 1
        i += 1
    return i, k, last, before


@njit
def sift_down(heap):
    root = 0
    while 2 * root + 1 < len(heap):
        child = 2 * root + 1
        if child + 1 < len(heap) and heap[child] < heap[child + 1]:
            child += 1
        heap[root], heap[child] = heap[child], heap[root]
        root = child
    return root


@pytest.mark.parametrize("f", [partition, split, keep_while, sift_down])
def test_filters_and_heaps_select(f):
    for a in SAMPLES + LONG:
        check(f, a)
    assert is_branchless(f)
    assert has_two_forms(f) == (f is not sift_down)
    assert "!unpredictable" in f._listing("llvm")
    assert ("prefetch" in f._listing("scalar")) == (f is sift_down)


@pytest.mark.parametrize("shift", [-3, -1, 0, 1, 3, 100])
def test_a_filter_touches_only_what_it_keeps(shift):
    ours, theirs = PHASES.copy(), PHASES.copy()
    for f, memory in ((keep_above, ours), (keep_above.py_func, theirs)):
        memory[0] = f(memory[5:-200], memory[5 + shift :], 0.0)
        assert f(memory, memory[7:7], np.inf) == 0
    assert_same(ours, theirs)
    assert is_branchless(keep_above)


def test_a_filter_stops_where_it_raises():
    @njit
    def keep_until_zero(a, out):
        k = 0
        for x in a:
            if 12 // x > 3:
                out[k] = x
                k += 1

    out = np.zeros(4, np.int64)
    with pytest.raises(ZeroDivisionError):
        keep_until_zero(np.array([2, 9, 3, 0, 1]), out)
    assert out.tolist() == [2, 3, 0, 0]
    out = np.zeros(2000, np.int64)
    with pytest.raises(ZeroDivisionError):
        keep_until_zero(np.tile([2, 9, 3, 9, 9, 1, 9], 200) * (np.arange(1400) != 700), out)
    assert out.tolist() == [2, 3, 1] * 100 + [0] * 1700
    assert is_branchless(keep_until_zero)
    checked = njit(boundscheck=True)(keep_above.py_func)
    check_raises(IndexError, checked, RANDOM, np.zeros(3), 0.0)


def test_a_loop_that_tests_last_runs_once_from_the_greatest_integer():
    def total(a, b, i, stop):
        result = 0.0
        while True:
            if i >= len(a):
                raise ValueError("past the end")
            if a[i] > 0:
                result += b[i] * 2
            i += 1
            if not i < stop:
                return result

    def tested_first(a, b, i, stop):
        result = 0.0
        while i < stop:
            if i >= len(a):
                raise ValueError("past the end")
            if a[i] > 0:
                result += b[i] * 2
            i += 1
        return result

    total, tested_first = njit(total), njit(tested_first)
    check_raises(ValueError, total, RANDOM, RANDOM, 2**63 - 1, 100)
    for start in (-5, 0, 150):
        check(total, RANDOM, RANDOM, start, 100)
        check(tested_first, RANDOM, RANDOM, start, 100)
    assert has_two_forms(tested_first)


@isolated
def test_a_loop_that_only_an_exception_ends_does_not_upset_the_next():
    @njit
    def keep_from(a, out, i, stop):
        k = 0
        while i < stop:
            if i >= len(a):
                raise ValueError("past the end")
            if a[i] > 0:
                out[k] = a[i]
                k += 1
            i += 1

    @njit
    def keep_spans(a, out, spans):
        for r in range(len(spans)):
            try:
                keep_from(a, out[r], spans[r, 0], spans[r, 1])
            except ValueError:
                out[r, -1] = -1

    a = PHASES[:600]
    for start in range(-520, -505):
        out, want = np.zeros((2, 2, 1200))
        keep_spans(a, out, np.array([[start, 2**63 - 1], [0, 10]]))
        for row, items in zip(want, (np.append(a[start:], a), a[:10]), strict=True):
            row[: (items > 0).sum()] = items[items > 0]
        want[0, -1] = -1
        assert_same(out, want)
    assert has_two_forms(keep_spans)


def test_filters_run_in_threads_and_generators():
    @njit
    def counts(rows, out):
        for row in rows:
            yield keep_above(row, out, 0.0)

    @njit(parallel=True)
    def by_rows(rows, out):
        for i in prange(len(rows)):
            keep_above(rows[i], out[i], 0.0)

    for rows in (RANDOM.reshape(20, 10), PHASES.reshape(10, -1), PHASES.reshape(-1, 10)):
        check(by_rows, rows, np.zeros_like(rows))
        assert list(counts(rows, np.zeros(rows.size))) == (rows > 0).sum(axis=1).tolist()


@pytest.mark.parametrize(
    "loops",
    [
        "for i in range(len(a)):\n  for j in range(a.shape[1]):",
        "for i in range(len(a) - 1, -len(a), -2):\n  for j in range(-a.shape[1], 0):",
        "for i in range(len(a)):\n  for j in range(i % 7, min(i, a.shape[1])):",
        "for j in (0, -1, 0):\n  for i in range(a.shape[0] * (a.shape[1] > 0)):",
    ],
)
def test_strips_of_rows_cover_each_item_once(loops):
    f = njit(
        function_from(
            f"def f(a, out):\n k, total = 0, 0.0\n {loops}\n"
            "   if a[i, j] > 0 and a[i, j] != 7:\n"
            "    out[k] = i; k += 1; total += a[i, j] * 0.3\n"
            " return k, total"
        )
    )
    for shape in [(0, 5), (900, 0), (15700, 1), (1570, 10), (157, 100), (10, 1570)]:
        check(f, PHASES[: shape[0] * shape[1]].reshape(shape), np.zeros(48000, np.int32))
    assert has_two_forms(f)


def test_only_the_form_that_selects_wraps_its_counter():
    @njit
    def keep_between(a, out, low, high):
        k = np.uint64(0)
        for i in range(low, high):
            if a[i] > 0:
                out[k] = a[i]
                k += np.uint64(1)

    for low, high in [(0, 9), (-1, 1), (-9, -2), (-15000, 15000), (3, 15000), (5, -5)]:
        check(keep_between, PHASES, np.zeros(30000), low, high)
    assert keep_between._listing("scalar").count("wrap_index") == 1


def test_a_loop_that_cannot_have_two_forms_keeps_its_branch():
    @njit
    def near(points, out):
        k = 0
        for i in range(len(points)):
            distance = 0.0
            for x in points[i]:
                distance += x * x
            if distance < 50:
                out[k] = i
                k += 1

    check(near, RANDOM.reshape(100, 2), np.zeros(100))
    assert not is_branchless(near)


def test_one_term_under_one_test_is_always_masked():
    @njit
    def positive_total(a):
        total = 0.0
        for x in a:
            if x > 0:
                total += x
        return total

    for a in SAMPLES:
        check(positive_total, a / 7)
    assert is_branchless(positive_total)
    assert not has_two_forms(positive_total)


@pytest.mark.parametrize("operator", "+-*")
def test_a_total_that_skips_items_keeps_every_bit(operator):
    f = njit(
        function_from(f"""
            def f(total, keys, terms):
                for i in range(len(keys)):
                    if keys[i] < 5 and keys[i] > -2:
                        total {operator}= terms[i]
                return np.array([total]).view(np.int64)
            """)
    )
    for total in (0.0, -0.0, 1.5, -np.inf):
        check(f, total, np.full(9, 7.0), RANDOM[:0])
        check(f, total, np.full(700, 7.0), RANDOM[:0])
    for keys in SAMPLES + LONG:
        terms = np.resize(RANDOM + 0.5, len(keys)) / 7
        check(f, 0.5, keys, np.where(keys < 5, terms, np.nan))
    assert is_branchless(f)
    selected = "i64" if platform.machine() == "x86_64" else "double"
    assert re.search(rf"select i1 %\d+, {selected} .* !unpredictable", f._listing("llvm"))


def test_a_row_of_tests_that_only_count_selects():
    @njit
    def walk(steps):
        x = y = 0
        for step in steps:
            if step < -4:
                x += 1
            elif step < 0:
                x -= 1
            elif step < 4:
                y += 1
            else:
                y -= 1
        return x, y

    for steps in SAMPLES:
        check(walk, steps)
    assert walk._listing("scalar").count(" branch %") == 1


def test_counts_on_two_arms_are_vectorised():
    @njit
    def signs(a):
        above = below = 0
        for i in range(len(a)):
            if a[i] > 2:
                above += 1
            elif a[i] < 2:
                below += 1
        return above, below

    for a in SAMPLES:
        check(signs, a)
    assert re.search(r"load <(vscale x )?\d+ x ", signs._listing("llvm"))


def test_a_loop_that_ends_in_a_branch_is_vectorised():
    @njit
    def rises_and_falls(a):
        rises = falls = 0
        for i in range(1, len(a)):
            if a[i] > a[i - 1]:
                rises += 1
            elif a[i] < a[i - 1]:
                falls += 1
        return rises, falls

    for a in SAMPLES:
        check(rises_and_falls, a)
    assert re.search(r"load <(vscale x )?\d+ x ", rises_and_falls._listing("llvm"))


def test_a_branch_stays_where_the_next_condition_would_wait_for_it():
    @njit
    def merge(a, b, out):
        i = j = 0
        while i < len(a) and j < len(b):
            if a[i] <= b[j]:
                out[i + j] = a[i]
                i += 1
            else:
                out[i + j] = b[j]
                j += 1

    check(merge, RANDOM[:20], RANDOM[20:40], np.zeros(40))
    assert not is_branchless(merge)


@pytest.mark.parametrize("side", ["left", "right"])
def test_single_searches_agree_at_every_size(side):
    search = njit(lambda a, values: [np.searchsorted(a, v, side) for v in values])
    values = np.append(np.arange(-10, 10, 0.5), np.nan)
    for size in [*range(70), 127, 128, 200]:
        a = np.sort(SAMPLES[-1][:size])
        assert search(a, values) == np.searchsorted(a, values, side).tolist()


# Chains


@njit
def align(a, b, row):
    for x in a:
        diagonal = row[0]
        for j in range(len(b)):
            above = row[j + 1]
            row[j + 1] = max(row[j] - 1, 0, above - 1, diagonal + 3 * (x == b[j]) - 1)
            diagonal = above
    return row[-1]


def test_the_last_cell_joins_a_chain_of_maxima_last():
    for a in SAMPLES:
        check(align, RANDOM[:9], a, np.zeros(len(a) + 1, np.int64))
    check(align, RANDOM[:3], RANDOM[:4], np.array([-(2**62), 2**62, 0, -5, 2**63 - 9]))
    code = align._listing("llvm")
    [cell] = re.findall(r"= freeze i64 .*\n +(%\d+) = call i64 @llvm.smax", code)
    assert f"store i64 {cell}," in code


def test_a_loop_with_many_functions_keeps_its_polls():
    f = function_from(f"""
        def f(a, b):
            total = 0.0
            for i in range(len(a)):
                if {"math.atan(" * 20}a[i]{")" * 20} > 0.1:
                    total += b[i]
            return total
    """)
    f = njit(f)
    check(f, np.linspace(-1, 1, 9), np.arange(9.0))
    assert "unpolled" not in f._listing("scalar")


@isolated
def test_a_division_by_zero_ends_an_endless_loop_beside_one_that_selects():
    @njit
    def f(a, count):
        total = 0.0
        for x in a:
            if x > 0.5:
                total += x
        for i in range(count):
            total += 1 / (float(i) - 5.0)
        return total

    with pytest.raises(ZeroDivisionError):
        f(np.ones(3), 10**15)


@isolated
def test_a_division_by_zero_ends_an_endless_while_loop_that_branches_on_data():
    @njit
    def f(a, b):
        i, total, inverses = 0, 0.0, 0.0
        while i < 10**15:
            x = a[i & 7]
            inverses += 1.0 / x
            if x > 0.5:
                total += b[i & 7] * 2
            i += 1
        return total, inverses

    with pytest.raises(ZeroDivisionError):
        f(np.arange(8.0), np.ones(8))
