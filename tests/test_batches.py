"""Inner loops that cannot be vectorised run for several iterations of the loop around them."""

import math

import numpy as np
import pytest
from support import assert_same, before_a_closed_page, check, check_raises, function_from, isolated

from ferrule import float64, njit, prange
from ferrule.experimental import jitclass
from ferrule.typed import List

rng = np.random.default_rng(0)
COUNTS = (0, 1, 7, 8, 9, 16, 29)


def is_batched(f):
    return "lanes" in f._listing("scalar", f.signatures[0])


def check_overlapping(f, make_args, memory):
    ours, theirs = memory.copy(), memory.copy()
    assert_same(f(*make_args(ours)), f.py_func(*make_args(theirs)))
    assert_same(ours, theirs)


@njit
def row_products(a, x, out):
    for i in range(a.shape[0]):
        total = 0.0
        for k in range(a.shape[1]):
            total += a[i, k] * x[k]
        out[i] = total


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_ordered_sums_keep_their_bits(dtype):
    for rows in COUNTS:
        for columns in (0, 1, 5):
            a = (rng.standard_normal((rows, columns)) * 100).astype(dtype)
            check(row_products, a, rng.random(columns), np.zeros(rows))
    assert is_batched(row_products)


@pytest.mark.parametrize("start", range(0, 140, 3))
def test_an_iteration_sees_what_earlier_ones_stored(start):
    def overlapping(memory):
        return memory[20:120].reshape(25, 4), memory[126:130], memory[start : start + 25]

    check_overlapping(row_products, overlapping, rng.random(170))


@pytest.mark.parametrize("stride", [0, 8, -8, 16])
def test_an_item_that_is_updated_may_be_shared_by_all_iterations(stride):
    @njit("(float64[:, ::1], float64[:])")
    def add_rows(a, out):
        for i in range(len(a)):
            total = out[i]
            for k in range(a.shape[1]):
                total += a[i, k]
            out[i] = total

    a = rng.random((20, 3))
    check_overlapping(
        add_rows,
        lambda memory: (a, np.lib.stride_tricks.as_strided(memory[30:], (20,), (stride,))),
        rng.random(80),
    )
    assert is_batched(add_rows)


def test_a_loop_that_reads_its_own_results_is_left_alone():
    @njit
    def substitute(lower, x):
        for i in range(len(x)):
            total = x[i]
            for k in range(i):
                total -= lower[i, k] * x[k]
            x[i] = total

    check(substitute, rng.random((20, 20)), rng.random(20))
    assert not is_batched(substitute)


def test_lanes_leave_a_loop_at_different_times():
    @njit
    def escape_times(points, limit):
        times, last = np.empty(len(points), np.int32), np.empty(len(points))
        for i in range(len(points)):
            z, n = 0j, 0
            while n < limit and z.real * z.real + z.imag * z.imag <= 4.0:
                z = z * z + points[i]
                n += 1
            times[i], last[i] = n, z.real
        return times, last

    for count in (*COUNTS, 400):
        for limit in (0, 1, 30):
            check(escape_times, np.linspace(-2.2, 0.6, count) + 0.25j, limit)
    assert is_batched(escape_times)


def test_a_batch_that_runs_too_long_is_done_again_alone():
    @njit
    def count_down(starts):
        out = np.empty(len(starts))
        for i in range(len(starts)):
            x, steps = starts[i], 0.0
            while x > 0:
                x, steps = x - 1.0, steps + 1.0
            out[i] = steps
        return out

    starts = np.array([3.0, 3e6, 0.0] * 9)
    assert_same(count_down(starts), starts)
    assert is_batched(count_down)


def test_windows_are_right_at_the_edges():
    @njit
    def windows(x, width):
        clamped, wrapped, tested = np.zeros((3, len(x)))
        for i in range(len(x)):
            total = 0.0
            for j in range(max(0, i - width), min(len(x), i + width + 1)):
                total += x[j]
            clamped[i] = total
        for i in range(len(x)):
            total = 0.0
            for k in range(width):
                total += x[i - k]
            wrapped[i] = total
        for i in range(len(x)):
            total = 0.0
            for k in range(-width, width):
                if 0 <= i + k < len(x):
                    total += x[i + k]
            tested[i] = total
        return clamped, wrapped, tested

    for count in (5, 9, 70):
        for width in (0, 1, 5):
            check(windows, rng.random(count), width)
    assert is_batched(windows)


def test_an_exception_comes_in_its_own_iteration():
    @njit
    def inverse_gaps(x, out):
        for i in range(len(x)):
            total = 0.0
            for j in range(len(x)):
                if i != j:
                    total += 1.0 / float(x[i] - x[j])
            out[i] = total

    x, out = np.arange(30.0), np.zeros(30)
    check(inverse_gaps, x, out)
    x[25] = x[13]
    check_raises(ZeroDivisionError, inverse_gaps, x, out)
    with pytest.raises(ZeroDivisionError):
        inverse_gaps(x, out)
    assert list(np.flatnonzero(out)) == list(range(13))
    assert is_batched(inverse_gaps)


def test_no_lane_runs_past_a_check_that_it_would_fail():
    @njit
    def halvings(x, out):
        for i in range(len(x)):
            y, count = 1.0 / float(x[i]), 0
            while y > 1.0:
                y, count = y * 0.5, count + 1
            out[i] = count

    x = np.full(20, 0.01)
    x[11] = 0.0
    check_raises(ZeroDivisionError, halvings, x, np.zeros(20))
    assert is_batched(halvings)


@isolated
def test_no_lane_reads_past_a_marker_that_ends_the_loop():
    @njit
    def marked_inside(a, out):
        for i in range(len(out)):
            total = 0.0
            for k in range(a.shape[1]):
                if a[i, k] < 0:
                    raise ValueError("the end")
                total += a[i, k]
            out[i] = total

    @njit
    def marked_before(a, out):
        for i in range(len(out)):
            assert a[i, 4] >= 0
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k]
            out[i] = total

    a = before_a_closed_page(np.ones((11, 5)))
    a[-1, -1] = -1
    for f, error in [(marked_inside, ValueError), (marked_before, AssertionError)]:
        out = np.zeros(100)
        with pytest.raises(error):
            f(a, out)
        assert list(out) == [5] * 10 + [0] * 90


@isolated
def test_no_lane_reads_past_a_marker_that_an_option_makes_the_end():
    @njit
    def marked(a, out, is_strict):
        for i in range(len(out)):
            total = 0.0
            for k in range(a.shape[1]):
                x = a[i, k]
                if x < 0 and is_strict:
                    raise ValueError("the end")
                total = total * 0.5 + x
            out[i] = total

    a, out = before_a_closed_page(np.ones((11, 2))), np.zeros(100)
    a[-1, -1] = -1
    with pytest.raises(ValueError, match="the end"):
        marked(a, out, True)
    assert list(out) == [1.5] * 10 + [0] * 90


@isolated
def test_no_lane_reads_past_the_end_of_a_list_that_ends_the_loop():
    @njit
    def with_next(a, weights, out):
        for i in range(len(out)):
            total = 0.0
            for k in range(a.shape[1]):
                total = total * 0.5 + a[i, k]
            for _ in range(a.shape[1]):
                total = total * 0.5 + weights[i + 1]
            out[i] = total

    out = np.zeros(100)
    with pytest.raises(IndexError):
        with_next(before_a_closed_page(np.ones((11, 2))), List([1.0] * 11), out)
    assert list(out) == [1.875] * 10 + [0] * 90


def test_a_raise_that_is_the_same_in_all_iterations_allows_batches():
    @njit
    def products(a, x, out):
        for i in range(len(a)):
            if a.shape[1] != len(x):
                raise ValueError("the lengths differ")
            total = 0.0
            for k in range(len(x)):
                total += a[i, k] * x[k]
            out[i] = total

    check(products, rng.random((20, 3)), rng.random(3), np.zeros(20))
    check_raises(ValueError, products, rng.random((20, 3)), rng.random(4), np.zeros(20))
    assert is_batched(products)


def test_equal_inputs_give_equal_results_in_and_out_of_a_batch():
    @njit
    def anomalies(means):
        out = np.empty(len(means))
        for i in range(len(means)):
            x = means[i]
            for _ in range(30):
                x = means[i] + 0.9 * math.sin(x)
            out[i] = x
        return out

    for mean in rng.random(40) * 6:
        assert len(set(anomalies(np.full(13, mean)))) == 1
    check(anomalies, rng.random(20), rtol=1e-12)
    assert is_batched(anomalies)


def test_batches_run_inside_threads():
    @njit(parallel=True)
    def distances(points):
        out = np.empty((len(points), len(points)))
        for i in prange(len(points)):
            for j in range(len(points)):
                squared = 0.0
                for k in range(points.shape[1]):
                    squared += (points[i, k] - points[j, k]) ** 2
                out[i, j] = math.sqrt(squared)
        return out

    check(distances, rng.random((21, 3)))
    assert is_batched(distances)


def test_an_inner_loop_that_vectorises_is_left_alone():
    fast = njit(fastmath=True)(row_products.py_func)
    check(fast, rng.random((20, 9)), rng.random(9), np.zeros(20), rtol=1e-12)
    assert not is_batched(fast)


def test_the_report_says_so():
    f = njit("(float64[:, ::1], float64[::1], float64[::1])")(row_products.py_func)
    assert "vectorised across 8 iterations of a loop around it" in str(f.explain())


def test_results_that_an_exception_left_unused_are_dropped():
    @njit
    def row_inverses(a):
        out = np.zeros(a.shape[:2])
        for r in range(len(a)):
            try:
                for i in range(a.shape[1]):
                    total = 0.0
                    for k in range(a.shape[2]):
                        total += a[r, i, k]
                    out[r, i] = total
                    out[r, i] += 1.0 / float(total)
            except ZeroDivisionError:
                out[r, 0] = -1.0
        return out

    a = rng.random((4, 20, 3))
    a[1, 3] = a[2, 12] = 0.0
    check(row_inverses, a)


# Items of other types, and from other places


def decaying(term, rows="len(a)"):
    return njit(
        function_from(f"""
            def f(a, b):
                out = np.zeros({rows})
                for i in range({rows}):
                    total = 0.0
                    for k in range(len(b)):
                        total = total * 0.5 + {term}
                    out[i] = total
                return out
        """)
    )


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "u4", "u8", "c8", "c16"])
def test_lanes_take_items_of_every_width(dtype):
    f = decaying("(a[k, i].real if b[k] else a[k, i].imag)", "a.shape[1]")
    for count in COUNTS:
        a = rng.integers(-(2**15), 2**15, (5, count)) * (rng.random((5, count)) < 0.7)
        check(f, a.astype(dtype), np.array([1, 1, 0, 1, 1]))
    assert is_batched(f)


@pytest.mark.parametrize("align", [False, True])
def test_lanes_take_the_fields_of_records(align):
    f = decaying("a[i]['terms'][k] * a[i]['scale']")
    a = np.zeros(29, np.dtype([("scale", "i1"), ("terms", "f8", 3)], align=align))
    a["scale"], a["terms"] = rng.integers(-9, 9, 29), rng.random((29, 3))
    check(f, a, np.zeros(3))
    assert is_batched(f)


def test_lanes_take_the_items_of_a_list():
    f = decaying("a[i] * b[k]")
    a, b = List(rng.random(29).tolist()), List(rng.random(3).tolist())
    assert_same(f(a, b), f.py_func(a, b))
    assert is_batched(f)


def test_an_iteration_sees_the_field_that_the_last_one_assigned():
    @jitclass([("level", float64)])
    class Tank:
        def __init__(self):
            self.level = 1.0

    @njit
    def fill(a, source, sink, out):
        for i in range(len(a)):
            total = 0.0
            for k in range(a.shape[1]):
                total = total * 0.5 + a[i, k] * source.level
            out[i] = sink.level = total

    a = rng.random((29, 3))
    for is_shared in (False, True):
        ours, theirs = np.zeros((2, 29))
        for f, out in ((fill, ours), (fill.py_func, theirs)):
            source = Tank()
            f(a, source, source if is_shared else Tank(), out)
        assert_same(ours, theirs)

    f, tank = decaying("a[i, k] * b[0].level"), Tank()
    assert_same(f(a, (tank,)), f.py_func(a, (tank,)))
    assert is_batched(f)


@pytest.mark.parametrize("update", ["total += term", "steps[t, j] += term"])
def test_a_step_reads_the_row_of_an_earlier_one(update):
    f = njit(
        function_from(f"""
            def f(steps, a, lag):
                for t in range(1, len(steps)):
                    for j in range(len(a)):
                        total = 0.0
                        for i in range(len(a)):
                            term = steps[t - lag, i] * a[i, j]
                            {update}
                        steps[t, j] += total
        """)
    )
    for n in COUNTS:
        for lag in (1, 0):
            check(f, rng.random((3, n)), rng.random((n, n)), lag)
    assert is_batched(f)
