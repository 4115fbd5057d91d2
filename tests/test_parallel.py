"""`parallel=True`: prange, reductions, array expressions and the thread pool."""

import multiprocessing
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from, isolated

from ferrule import get_num_threads, get_thread_id, njit, prange, set_num_threads
from ferrule.errors import NumbaPerformanceWarning

# A loop that falls back to one thread would pass most of these tests for the wrong reason.
pytestmark = pytest.mark.filterwarnings("error::ferrule.errors.NumbaPerformanceWarning")

parallel = njit(parallel=True)
SIZES = (0, 1, 2, 3, 1001)


def loop_over(start, body):
    source = f"""
        def f(a):
            r = {start}
            for i in prange(len(a)):
                {body}
            return r
    """
    return parallel(function_from(source, prange=prange))


def numbers(*shape):
    return np.random.default_rng(3).integers(-1000, 1000, shape)


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("5", "r += a[i]"),
        ("5", "r = a[i] + r"),
        ("5", "r -= a[i]"),
        ("5", "r = r + a[i] - 2 * i"),
        ("5", "r += a[i]; r -= 1"),
        ("5.0", "r += a[i] / 4"),
        ("5j", "r += a[i] * (1 + 2j)"),
        ("3", "r *= 2 if i % 100 == 0 else -1"),
        ("3.0", "r *= 0.5 if a[i] > 0 else 2.0"),
        ("0xFFFF0", "r &= ~(1 << (a[i] % 12))"),
        ("1 << 20", "r |= 1 << (a[i] % 12)"),
        ("5", "r ^= a[i]"),
        ("True", "r &= a[i] < 990"),
        ("False", "r |= a[i] > 990"),
        ("5", "r = min(r, a[i])"),
        ("2000", "r = min(a[i], r)"),
        ("-2000", "r = max(r, -abs(a[i]) - 1)"),
        ("-np.inf", "r = max(r, a[i] / 2)"),
        ("5", "if a[i] > 0: r += a[i]"),
        ("5", "for j in range(i % 4): r += a[i] * j"),
        ("5", "for j in prange(i % 4): r += a[i] * j"),
    ],
)
def test_scalar_reductions(start, body):
    f = loop_over(start, body)
    for size in SIZES:
        check(f, numbers(size))


@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("np.ones(3)", "r += a[i]"),
        ("np.ones(3)", "r -= a[i]"),
        ("np.ones(3)", "r = r + a[i]"),
        ("np.ones(3)", "r += a[i, 0]"),
        ("np.ones((2, 3))", "r += a[i]"),
        ("np.full(3, 3.0)", "r *= 1 - 2 * (a[i] > 0)"),
        ("np.ones(3, np.int64)", "r ^= a[i]"),
    ],
)
def test_array_reductions(start, body):
    f = loop_over(start, body)
    for size in SIZES:
        check(f, numbers(size, 3))


def test_reduction_changes_an_argument_only_if_it_is_in_place():
    @parallel
    def add_rows(changed, kept, rows):
        for i in prange(len(rows)):
            changed += rows[i]
            kept = kept + rows[i]
        return changed, kept

    check(add_rows, np.ones(3), np.ones(3), numbers(500, 3))


def test_several_reductions_with_continue():
    @parallel
    def statistics(a):
        count, total, peak = 0, 0.0, 0
        for i in prange(len(a)):
            if a[i] < 0:
                continue
            count += 1
            total += a[i]
            peak = max(peak, a[i])
        return count, total, peak

    check(statistics, numbers(1000))


def test_parallel_loop_inside_a_serial_one():
    @parallel
    def relax(a, sweeps):
        change = 0.0
        for _ in range(sweeps):
            b = a.copy()
            for i in prange(1, len(a) - 1):
                b[i] = (a[i - 1] + a[i + 1]) / 2
                change += abs(b[i] - a[i])
            a = b
        return a, change

    check(relax, numbers(300) * 1.0, 5)


def test_float_reduction_repeats_exactly():
    total = loop_over("0.0", "r += a[i]")
    a = np.random.default_rng(0).normal(size=100_000)
    assert len({total(a) for _ in range(20)}) == 1


def test_every_iteration_runs_once_for_any_start_and_step():
    @parallel
    def visit(start, stop, step):
        visits = np.zeros(100, np.int64)
        for i in prange(start, stop, step):
            visits[i] += 1
        return visits

    for bounds in [(0, 100, 1), (3, 98, 7), (99, -1, -1), (90, 4, -9), (-30, 30, 2), (5, 5, 1)]:
        check(visit, *bounds)
    check(visit, 9, 2, 1)
    check_raises(ValueError, visit, 0, 9, 0)


def test_arrays_and_lists_made_in_the_body_are_private():
    @parallel
    def spans(table):
        out = np.empty(len(table))
        for i in prange(len(table)):
            row = table[i] * 2.0
            row += 1
            positive = [x for x in row if x > 0]
            out[i] = row.max() - row.min() + len(positive)
        return out

    check(spans, numbers(2000, 9))


@pytest.mark.parametrize("order", ["C", "F"])
def test_array_expressions(order):
    @parallel
    def expressions(a, row):
        b = a * 2 + row
        b[1:] -= b[:-1]
        return b, (a * a).sum(), b.min(), np.max(a - row), a.mean()

    for rows in (1, 700):
        check(expressions, np.asarray(numbers(rows, 300), order=order), numbers(300))


def test_prange_without_the_option_is_a_range():
    check(njit(loop_over("0", "r = r * 3 % 1001 + a[i]").py_func), numbers(100))


@pytest.mark.parametrize(
    "body",
    [
        "r = r * 3 % 1001 + a[i]",
        "r = a[i] - r",
        "r += a[i]; a[i] = r",
        "r += 1; r *= -1",
        "r += a[i]\n                if r > 900: break",
        "if a[i] > 900: return i",
    ],
)
def test_loop_that_must_run_in_order_does_so_with_a_warning(body):
    with pytest.warns(NumbaPerformanceWarning):
        check(loop_over("1", body), numbers(1000))


def test_variable_read_after_the_loop_has_its_last_value():
    with warnings.catch_warnings(action="ignore", category=NumbaPerformanceWarning):
        check(loop_over("1", "r = a[i]"), numbers(1000))


@pytest.mark.parametrize("body", ["r[0] += a[i]", "r[1] = r[1] * a[i]"])
def test_update_of_one_shared_element_never_races(body):
    with pytest.warns(NumbaPerformanceWarning, match="race"):
        check(loop_over("np.ones(2)", body), numbers(50))


@pytest.mark.parametrize("body", ["r[0] = a * i", "del r[0]", "r.pop()", "r.insert(0, a)"])
def test_changing_one_shared_list_never_races(body):
    with pytest.warns(NumbaPerformanceWarning, match="race"):
        check(loop_over("[a] * 50", body), numbers(50))


def test_a_callee_that_grows_a_shared_list_never_races():
    @njit
    def note(seen, item):
        seen.append(item)

    @njit
    def count_above(limits, item):
        above = [limit for limit in limits if limit > item]
        return len(above)

    @parallel
    def gather(a):
        seen = [0]
        for i in prange(len(a)):
            note(seen, a[i])
        return seen

    @parallel
    def rank(a):
        limits, total = [3, 20, 40], 0
        for i in prange(len(a)):
            total += count_above(limits, a[i])
        return total

    with pytest.warns(NumbaPerformanceWarning, match="race"):
        assert gather(np.arange(5000)) == [0, *range(5000)]
    assert rank(np.arange(50)) == 3 + 20 + 40


def test_an_array_reduction_that_another_name_sees_is_serial():
    @parallel
    def running(a):
        total, out = np.zeros(1), np.empty(len(a))
        same = total
        for i in prange(len(a)):
            total += a[i]
            out[i] = same[0]
        return out

    with pytest.warns(NumbaPerformanceWarning, match="'total'"):
        check(running, numbers(50))


def test_searching_a_shared_list_is_threaded():
    check(loop_over("0; seen = [1, 2, 1]", "r += seen.count(a[i])"), numbers(50) % 3)


def test_failure_in_any_chunk_frees_every_thread_s_arrays():
    @parallel
    def shares(people):
        total = np.zeros(3)
        for i in prange(len(people)):
            pot = np.full(3, 60.0)
            if people[i] < 0:
                raise ValueError("negative count at", i, pot)
            total += pot * (60 // people[i])
        return total

    for at in (0, 499, 999):
        people = np.full(1000, 4)
        people[at] = -1
        with pytest.raises(ValueError) as caught:
            shares(people)
        assert caught.value.args[1] == at
    with pytest.raises(ZeroDivisionError):
        shares(np.zeros(1000, np.int64))
    check(shares, np.full(1000, 4))


def test_the_earliest_error_wins_though_a_later_one_comes_sooner():
    @parallel
    def fail(seen, first):
        for i in prange(len(seen)):
            if i >= first:
                raise ValueError(i)
            seen[i] = np.sin(np.arange(2000) + i).sum() != 0

    for first in (1, 200, 499, 500, 700):
        seen = np.zeros(1000, np.bool_)
        with pytest.raises(ValueError) as caught:
            fail(seen, first)
        assert (caught.value.args, seen.sum()) == ((first,), first)


def test_print_from_every_thread(capsys):
    loop_over("0", "print(i)")(np.zeros(50))
    assert sorted(capsys.readouterr().out.split(), key=int) == [str(i) for i in range(50)]


@parallel
def triangle(n):
    total = 0
    for i in prange(n + 1):
        total += i
    return total


@parallel
def thread_ids(n):
    ids = np.empty(n, np.int64)
    for i in prange(n):
        ids[i] = get_thread_id()
    return ids


@isolated
def test_parallel_callee_inside_a_parallel_loop():
    @parallel
    def tetrahedron(n):
        total = 0
        for i in prange(n + 1):
            total += triangle(i)
        return total

    assert tetrahedron(300) == 300 * 301 * 302 // 6


@isolated
def test_concurrent_callers():
    sizes = list(range(1000, 1400))
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(triangle, sizes)) == [n * (n + 1) // 2 for n in sizes]


def assert_threads_share_the_work():
    seen = set()
    for _ in range(2000):
        seen.update(np.unique(thread_ids(100_000)))
        if len(seen) > 1:
            break
    assert seen == {0, 1}


@isolated
def test_threads_share_the_work_before_and_after_a_fork():
    assert_threads_share_the_work()
    child = multiprocessing.get_context("fork").Process(target=assert_threads_share_the_work)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert_threads_share_the_work()


def test_thread_id_indexes_private_accumulators():
    @parallel
    def histogram(values):
        counts = np.zeros((get_num_threads(), 10), np.int64)
        for i in prange(len(values)):
            counts[get_thread_id(), values[i]] += 1
        return counts

    values = numbers(200_000) % 10
    assert_same(histogram(values).sum(axis=0), np.bincount(values))


@isolated
def test_set_num_threads():
    @njit
    def use(count):
        set_num_threads(count)
        return get_num_threads()

    set_num_threads(1)
    assert not thread_ids(1_000_000).any()
    assert (use(2), get_num_threads()) == (2, 2)
    for count in (0, 3):
        for change in (set_num_threads, use):
            with pytest.raises(ValueError):
                change(count)


@pytest.mark.parametrize(
    ("start", "body"), [("0", "r += a[i] if a.ndim == 2 else 0"), ("3", "r *= 1"), ("-2", "r |= 0")]
)
def test_a_reduction_that_is_known_to_stay_as_it_is(start, body):
    check(loop_over(start, body), np.arange(5))
