"""Loops that write memory are rearranged without changing what they leave there."""

import re

import numpy as np
import pytest
from support import assert_same, check, function_from, plain

from ferrule import njit, prange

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
