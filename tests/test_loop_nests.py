"""Loops that write memory are rearranged without changing what they leave there."""

import math
import re
import signal

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from, isolated, plain

from ferrule import njit, prange, typeof

random = np.random.default_rng(3).random


def innermost_loops(f):
    """The operations in each loop of the scalar IR that is one block, and the loop's flags."""
    blocks = re.split(r"^b(?=\d+:)", f._listing("scalar"), flags=re.MULTILINE)[1:]
    found = []
    for block in blocks:
        preds, back = re.match(r"\d+: <- b(\d+)\n", block), re.search(r"jump -> b(\d+)(.*)", block)
        if preds and back and preds[1] == back[1]:
            found.append((re.findall(r"^    (?:%\d+ = )?(\w+)", block, re.MULTILINE), back[2]))
    return found


def stores_in_fast_loops(f):
    return [ops.count("store") for ops, flags in innermost_loops(f) if "scalar_loop" not in flags]


def outcome(f, args):
    try:
        return f(*args)
    except (ZeroDivisionError, IndexError, ValueError) as error:
        return type(error).__name__


def check_views(f, views, buffer):
    """`views` cuts the arguments from one buffer, which must end as it does in the interpreter."""
    ours, theirs = buffer.copy(), buffer.copy()
    assert_same(outcome(f, views(ours)), outcome(plain(f), views(theirs)))
    assert_same(ours, theirs)


def test_sum_in_a_new_array_is_kept_in_a_register():
    @njit
    def convolve(image, kernel, rows, columns):
        out = np.zeros((3, 5))
        for i in range(3):
            for j in range(5):
                for u in range(rows):
                    for v in range(columns):
                        out[i, j] += kernel[u, v] * image[i - u, j - v]
        return out

    for rows, columns in [(3, 3), (0, 3), (3, 0), (1, 1), (2, -1)]:
        check(convolve, random((3, 5)), random((3, 3)), rows, columns)
    assert set(stores_in_fast_loops(convolve)) == {0}


def test_sum_in_an_argument_may_overlap_its_terms():
    @njit
    def row_sums(out, a):
        for i in range(a.shape[0]):
            for k in range(a.shape[1] - 1, -1, -1):
                out[i] += a[i, k]

    for start in range(0, 36, 3):
        check_views(row_sums, lambda b, s=start: (b[s : s + 4], b[8:28].reshape(4, 5)), random(40))
    check(row_sums, np.ones(0), np.ones((3, 0)))
    assert set(stores_in_fast_loops(row_sums)) == {0}


@pytest.mark.parametrize(
    ("ends", "stores"),
    [("i", 0), ("i + 1, len(x)", 0), ("i + 1", 1), ("i, len(x)", 1), ("i - len(x), 0", 1)],
)
def test_other_items_of_the_same_array(ends, stores):
    f = njit(
        function_from(f"""
        def f(x):
            for i in range(len(x)):
                for k in range({ends}):
                    x[i] -= 0.5 * x[k]
        """)
    )
    check(f, random(9))
    assert set(stores_in_fast_loops(f)) == {stores}


@pytest.mark.parametrize(
    "other", ["seen += out[0]", "if i > 0: out[0] += 1", "for y in b: out[0] += y"]
)
def test_item_is_used_beside_an_inner_loop_that_does_not_run(other):
    f = njit(
        function_from(f"""
        def f(a, b, n):
            out, seen = np.zeros(2), 0.0
            out[0] = 5
            for i in range(n):
                for x in a:
                    out[0] += x
                {other}
            return out, seen
        """)
    )
    for length, other_length, n in [(0, 3, 2), (3, 0, 2), (3, 3, 2), (0, 0, 2), (3, 3, 0)]:
        check(f, random(length), random(other_length), n)
    assert set(stores_in_fast_loops(f)) == {0}


def test_overlap_is_found_where_unused_indices_overflow():
    @njit
    def add_samples(out, a, step):
        for k in range(len(a)):
            out[0] += 1
            j = k * step
            if 0 <= j < len(a):
                out[0] += a[j]

    for step in [1, 7, 2**31 - 2, 2**55, 10**17, -(10**17)]:
        check_views(add_samples, lambda b, s=step: (b[:1], b, s), random(40))


def test_item_that_is_never_reached_is_left_alone():
    @njit
    def count(a, slots):
        out = np.zeros(2, np.int64)
        for i in range(len(slots)):
            slot = slots[i]
            for k in range(len(a)):
                if a[k] > 0.5 and slot < 2:
                    out[slot] += 1
        return out

    check(count, random(20), np.array([0, 2**40, -1, 2, 1]))


@pytest.mark.parametrize("caught", [False, True])
def test_fault_in_mid_loop_leaves_the_partial_sums(caught):
    body = """
            for i in range(2):
                for k in range(len(a)):
                    out[i, 0] += a[k]
                    out[i, 1] += 1 / int(a[k])
    """
    if caught:
        head = "def f(out, a):\n        out = out.copy()\n        try:"
        source = f"{head}{body}    except Exception:\n            pass\n        return out"
    else:
        source = f"def f(out, a):{body}"
    f = njit(function_from(source))
    buffer = np.arange(1.0, 25)
    for zero in (None, 4, 13):
        if zero:
            buffer = np.where(np.arange(24) == zero, 0.0, np.arange(1.0, 25))
        check_views(f, lambda b: (b[:4].reshape(2, 2), b[4:]), buffer)


def test_threads_keep_their_own_rows():
    @njit(parallel=True)
    def pulls(x):
        out = np.zeros((len(x), 2))
        for i in prange(len(x)):
            for j in range(len(x)):
                if i != j:
                    out[i, 0] += x[j] - x[i]
                    out[i, 1] -= x[j]
        return out

    check(pulls, random(30))


def test_task_knows_that_a_new_array_is_no_argument():
    @njit(parallel=True)
    def smooth(a, b):
        out = np.empty(len(a) - 1)
        for i in prange(len(out)):
            out[i] = a[i] + a[i + 1] - b[i]
        return out

    check(smooth, random(50), random(50))
    assert "fadd <" in smooth._listing("llvm")
    assert "found.conflict" not in smooth._listing("llvm")
    assert "!separate" in smooth._listing("scalar")


def test_task_that_has_another_way_to_a_new_array():
    @njit(parallel=True)
    def twice(a, flag):
        out = np.zeros(len(a))
        other = out if flag else a
        for i in prange(len(a)):
            out[i] = 1
            other[i] = 2
            out[i] += 3
        return out

    check(twice, random(40), True)
    check(twice, random(40), False)


@njit
def add_product(out, a, b):
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            scale = a[i, k]
            for j in range(b.shape[1]):
                out[i, j] += scale * b[k, j]


def test_product_updates_two_rows_four_times_in_a_pass():
    for rows, inner, columns in [(4, 8, 9), (5, 7, 13), (1, 9, 5), (2, 3, 1), (2, 0, 3), (3, 5, 0)]:
        check(add_product, random((rows, columns)), random((rows, inner)), random((inner, columns)))
    passes = [(ops.count("store"), ops.count("mul")) for ops, _ in innermost_loops(add_product)]
    assert sorted(passes) == [(1, 1), (2, 2), (2, 8)]


@pytest.mark.parametrize("start", [0, 10, 24, 25, 49, 50, 74, 75, 99, 100])
def test_product_whose_result_overlaps_a_factor(start):
    def views(buffer):
        return [buffer[at : at + 25].reshape(5, 5) for at in (start, 25, 75)]

    check_views(add_product, views, random(125) / 4)


def test_column_sums_take_four_rows_in_a_pass():
    @njit
    def column_sums(out, a, first):
        for i in range(len(a)):
            for j in range(1, a.shape[1]):
                out[j] = out[j] * first[0] + a[i, j]

    for start in (0, 6, 30, 59, 60):
        for at in (start + 3, 69):

            def views(b, start=start, at=at):
                return b[start : start + 6], b[6:60].reshape(9, 6), b[at:]

            check_views(column_sums, views, random(70))
    assert sorted(ops.count("mul") for ops, _ in innermost_loops(column_sums)) == [1, 4]


def takes_roots_of_vectors(f):
    return re.search(r"call [a-z ]*<[^>]*> @llvm.sqrt", f._listing("llvm")) is not None


@njit
def add_forces(force, x):
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            dx, dy = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1]
            pull = 1.0 / math.sqrt(dx * dx + dy * dy)
            force[i, 0] += pull * dx
            force[i, 1] += pull * dy
            force[j, 0] -= pull * dx
            force[j, 1] -= pull * dy


@pytest.mark.parametrize("count", [0, 1, 5, 13, 65, 66, 131])
def test_costly_terms_are_vectorised_ahead_of_ordered_updates(count):
    check(add_forces, random((count, 2)), random((count, 2)))
    assert takes_roots_of_vectors(add_forces)


@pytest.mark.parametrize("start", [0, 1, 30, 79, 80])
def test_costly_terms_that_read_what_the_loop_writes(start):
    def views(buffer):
        return buffer[start : start + 80].reshape(40, 2), buffer[:80].reshape(40, 2)

    check_views(add_forces, views, random(160))


@pytest.mark.parametrize("twin", [1, 20, 65, 66, 99])
def test_fault_in_the_second_stage_stops_the_stores(twin):
    buffer = random(400)
    buffer[2 * twin : 2 * twin + 2] = buffer[:2]
    check_views(add_forces, lambda b: (b[200:].reshape(100, 2), b[:200].reshape(100, 2)), buffer)


@isolated
def test_updated_item_whose_index_is_a_quotient_waits_for_the_check():
    @njit
    def add_to_bin(a, time, step):
        bins = np.zeros(5)
        for i in range(len(a)):
            bins[np.int64(min(time / step, 1e12))] += a[i]
        return bins

    check(add_to_bin, random(30), 1.0, 0.5)
    check_raises(ZeroDivisionError, add_to_bin, random(30), 1.0, 0.0)


@isolated
def test_item_whose_index_is_a_quotient_waits_for_the_check():
    @njit
    def smooth(out, x, weights, time, step):
        level = 0.0
        for i in range(len(x)):
            level = level * 0.5 + math.sqrt(x[i] * weights[np.int64(min(time / step, 1e12))])
            out[i] = level

    for step in [0.5, 0.0]:
        check_views(
            smooth, lambda b, step=step: (b[:100], b[100:200], b[200:], 1.0, step), random(210)
        )


def test_recurrence_and_scatter_after_a_function():
    @njit
    def decay(bins, x, start):
        out, level, i = np.zeros(7), 0.0, -1
        for i in range(start, len(x)):
            level = level * math.exp(-x[i]) + 1
            out[bins[i]] += level
        return out, level, i

    for count, start in [(0, 0), (3, 0), (64, 0), (150, 0), (150, 21), (150, -5), (10, 20)]:
        check(decay, np.arange(count) % 14 - 7, random(count), start, rtol=1e-13)


@isolated
def test_interrupt_finds_memory_as_python_would_have_it():
    @njit
    def count(out, a):
        for _ in range(10**15):
            out[0] += 1
            for k in range(len(a)):
                out[1] += a[k]

    @njit
    def multiply(out, a, b):
        for _ in range(10**15):
            add_product(out, a, b)

    def interrupt(f, *args):
        f.compile(tuple(map(typeof, args)))
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.03)
        with pytest.raises(KeyboardInterrupt):
            f(*args)

    out = np.zeros(2)
    interrupt(count, out, np.ones(1000))
    assert out[0] > 0
    assert out[1] / 1000 in (out[0], out[0] - 1)

    out = np.zeros((40, 40))
    interrupt(multiply, out, np.ones((40, 41)), np.ones((41, 40)))
    assert (out == out[:, :1]).all()
    assert (np.diff(out[:, 0]) <= 0).all()
    assert np.count_nonzero(out[:, 0] % 41) <= 1


def test_ordered_sum_of_roots_is_vectorised():
    @njit
    def potential(x):
        total = 0.0
        for i in range(len(x)):
            for j in range(i):
                total += 1 / math.sqrt(x[i] + x[j])
        return total

    check(potential, random(40))
    assert takes_roots_of_vectors(potential)


def test_item_on_the_stack_that_was_never_set_is_stored():
    @njit
    def last_positive(a):
        last = np.empty(2)
        for k in range(len(a)):
            if a[k] > 0:
                last[0] = a[k]
        return last[0]

    check(last_positive, np.array([1.0, -2, 5.5, -1]))


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("where", ["inside", "outside"])
def test_item_that_was_never_set_takes_any_value(parallel, where):
    inside, outside = "np.empty(2)", "np.empty(2 * len(a))"
    f = function_from(
        f"""
        def f(a):
            out, shared = np.empty(len(a)), {outside}
            for i in prange(len(a)):
                last, at = {f"{inside}, 0" if where == "inside" else "shared, 2 * i"}
                for k in range(a.shape[1]):
                    if a[i, k] >= 0:
                        last[at] = a[i, k]
                out[i] = last[at]
            return out
        """,
        prange=prange,
    )
    check(njit(parallel=parallel)(f), np.array([[1.0, -2, 3.5, -1], [4, 0, -1, -1], [-1, 7, 8, 9]]))


def test_sum_of_many_functions_still_polls():
    f = function_from(f"""
        def f(out, a):
            for k in range(len(a)):
                out[0] += {"math.atan(" * 20}a[k]{")" * 20}
    """)
    f = njit(f)
    check(f, np.zeros(1), random(5), rtol=1e-12)
    assert "unpolled" not in f._listing("scalar")


def test_bytes_that_are_seen_as_bools_stay_as_they_are():
    @njit
    def mark(a):
        data = np.full(len(a), 2, np.uint8)
        flags = data.view(np.bool_)
        for k in range(len(a)):
            if a[k] > 1:
                flags[0] = False
        return data

    check(mark, random(5))
