"""Generator functions and generator expressions."""

import gc
import math
import re
import weakref

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from, plain

import ferrule as nb
from ferrule._core import live_owners
from ferrule.errors import TypingError
from ferrule.experimental import jitclass


@nb.njit
def count(n):
    for i in range(n):  # noqa: UP028
        yield i


@nb.njit
def positives(a):
    for x in a:
        if x > 0:
            yield x


@nb.njit
def rows(n):
    """Keeps arrays, a list and numbers of several widths across three yields."""
    small, seen, flag = np.zeros(2), [np.int8(1)], True
    yield small + 0.5
    for i in range(n):
        small[0] += np.float32(i)
        for j in range(i):
            yield small * j + flag
            flag = not flag
        seen.append(np.int8(i))
        yield np.full(2, len(seen) / (4 - i))


@nb.njit
def guarded(log, n):
    held = np.ones(200)
    try:
        for i in range(n):
            try:
                yield 6 // (i - 1)
            except ZeroDivisionError:
                yield -1
    finally:
        log[0] += held[0]


@nb.njit
def in_order(low, high):
    if low < high:
        middle = (low + high) // 2
        yield from in_order(low, middle)
        yield middle
        yield from in_order(middle + 1, high)


@nb.njit
def nested(log, n):
    yield from count(2)
    for i, x in zip(count(n), guarded(log, n + 1)):
        for row in rows(i):
            yield int(row[0]) + x


@nb.njit(inline="never")
def take(items, n):
    return [next(items) for _ in range(n)]


GENERATORS = {f.__name__: f for f in (count, positives, rows, guarded, in_order, nested, take)}


def check_source(source, *calls):
    """The oracle uses the undecorated generators too."""
    ours = nb.njit(function_from(source, **GENERATORS))
    theirs = function_from(source, **{name: plain(f) for name, f in GENERATORS.items()})
    for args in calls:
        try:
            want = theirs(*args)
        except Exception as error:  # noqa: BLE001
            with pytest.raises(type(error)):
                ours(*args)
        else:
            assert_same(ours(*args), want)
    return ours


def test_python_iterates():
    assert_same(list(rows(3)), list(rows.py_func(3)))
    assert list(in_order(0, 40)) == list(range(40))
    items = count(2)
    assert iter(items) is items
    assert [next(items, None) for _ in range(4)] == [0, 1, None, None]


def test_nothing_runs_until_asked_and_a_fault_ends_it():
    items = rows(9)
    with pytest.raises(ZeroDivisionError):
        list(items)
    assert list(items) == []
    a = np.array([-1.0, 2.0])
    items = positives(a)
    a[0] = 1
    assert list(items) == [1, 2]


@pytest.mark.parametrize("taken", range(4))
def test_dropping_frees_the_state(taken):
    before = live_owners()
    items = rows(3)
    for _ in range(taken):
        next(items)
    assert live_owners() > before
    del items
    assert live_owners() == before


def test_arguments_and_code_live_as_long_as_the_generator():
    a = np.arange(3.0)
    argument = weakref.ref(a)
    items = nb.njit(function_from("def f(a, s):\n yield a[1:], s\n yield a[2:], s"))(a, "é")
    del a
    gc.collect()
    assert_same(list(items), [(np.array([1.0, 2.0]), "é"), (np.array([2.0]), "é")])
    assert argument() is None


def test_closing_runs_finally():
    log = np.zeros(1)
    assert list(guarded(log, 3)) == [-6, -1, 6]
    guarded(log, 3).close()
    items = guarded(log, 3)
    next(items)
    items.close()
    assert (log[0], list(items)) == (2, [])
    next(guarded(log, 3))
    assert log[0] == 3


def test_generator_that_will_not_stop_is_stopped():
    @nb.njit
    def stubborn():
        held = np.ones(200)
        while True:
            try:
                yield held[0]
            except GeneratorExit:
                held += 1

    items = stubborn()
    next(items)
    with pytest.raises(RuntimeError, match="ignored GeneratorExit"):
        items.close()


def test_stop_iteration_inside_is_an_error():
    @nb.njit
    def pairs(items):
        while True:
            yield next(items), next(items)

    items = pairs(count(3))
    assert next(items) == (0, 1)
    with pytest.raises(RuntimeError, match="raised StopIteration"):
        next(items)


def test_generator_may_yield_the_same_array_again():
    @nb.njit
    def doubling(steps):
        state = np.arange(4.0)
        for _ in range(steps):
            state *= 2.0
            yield state

    def record(generator):
        return [state.copy() for state in generator(20)]

    assert_same(record(doubling), record(plain(doubling)))


def test_generator_left_early_is_freed():
    @nb.njit
    def first_positive(n):
        for x in positives(np.ones(n)):
            return x
        return 0.0

    assert (first_positive(250_000), first_positive(0)) == (1, 0)


@pytest.mark.parametrize(
    "expression",
    [
        "list(rows(n)), sorted(count(n))",
        "sum(count(n)), any(count(n)), all(count(n)), 2 in count(n)",
        "min(count(n)), max(count(n))",
        "[(i, x) for i, (x, y) in enumerate(zip(rows(n), count(4)), 2)]",
        "[pair for pair in zip(g, g)], list(g)",
        "list(zip(range(2), g)), list(zip(g, range(1))), list(g)",
        "next(g), next(g, -1), next(g, None), take(g, 1), list(iter(g))",
        "take(iter(np.arange(n)), 2), take(in_order(0, n), 3)",
        "list(nested(np.zeros(1), n)), take(nested(np.zeros(1), n), 4)",
        "[a - b for a, b in [count(n), count(2)]]",
    ],
)
def test_compiled_code_consumes(expression):
    check_source(f"def f(n):\n g = count(n)\n return {expression}", (0,), (2,), (4,), (7,))


def test_break_closes_and_faults_are_caught():
    source = """
        def f(n):
            log = np.zeros(2)
            for x in guarded(log, n):
                if x < 0 and n > 2:
                    break
            try:
                for row in rows(n):
                    log[1] += row[0]
            except ZeroDivisionError:
                log[1] += 1000
            return log
    """
    check_source(source, (0,), (2,), (3,), (6,))


def test_closing_reaches_inner_generators():
    source = """
        def f(n):
            log = np.zeros(1)
            for i, _ in enumerate(nested(log, 3)):
                if i == n:
                    break
            return log
    """
    f = check_source(source, (0,), (2,), (4,), (99,))
    assert "fr_rt_new_generator" not in f._listing("scalar")


def test_python_and_compiled_code_share_one():
    items = count(5)
    assert (next(items), take(items, 2), list(items)) == (0, [1, 2], [3, 4])


def test_local_generator_is_a_plain_loop():
    f = check_source("def f(n):\n t = 0\n for i in count(n):\n  t += i * i\n return t", (9,))
    assert set(re.findall(r"fr_rt_\w+", f._listing("llvm"))) <= {
        "fr_rt_signal_flag",
        "fr_rt_attend",
    }
    assert "alloca" not in f._listing("llvm")


def test_threads_make_their_own_and_never_share():
    @nb.njit(parallel=True)
    def own(n):
        total = 0
        for i in nb.prange(n):
            total += sum(count(i))
        return total

    @nb.njit(parallel=True)
    def shared(n):
        total, items = 0, count(n)
        for _ in nb.prange(n):
            total += next(items)
        return total

    @nb.njit(parallel=True)
    def sums(a):
        for i in nb.prange(2):
            yield (a * i).sum()

    check(own, 100)
    with pytest.warns(Warning, match="share a generator"):
        check(shared, 100)
    with pytest.warns(Warning, match="it yields"):
        assert list(sums(np.ones(100_000))) == [0, 100_000]


def test_kernel_takes_expressions_and_refuses_generators():
    from ferrule import cuda

    def compiled(body):
        kernel = function_from(f"def f(a): a[0] = {body}", count=count)
        return cuda.compile_ptx(kernel, (nb.float32[:],), cc=(7, 5))[0]

    assert "mul" in compiled("sum(x * x for x in a)")
    with pytest.raises(TypingError, match="generators are not supported in kernels"):
        compiled("sum(count(3))")


def test_signature_names_only_the_arguments():
    assert list(nb.njit("(int32,)")(count.py_func)(2)) == [0, 1]
    with pytest.raises(TypingError, match="declared to return int64, but yields"):
        nb.njit("int64(int64)")(count.py_func)


@pytest.mark.parametrize(
    "expression",
    [
        "sum((x * k for x in a if x > 1), 0.5), sum(x > k for x in a)",
        "min(x + k for x in a), max(x * y for x in a for y in a)",
        "any(6 // (3 - int(x)) > k for x in a), all(6 // (3 - int(x)) <= k for x in a)",
        "list(i + x for i, x in enumerate(a)), sorted(-x for x in a)",
        "next((x for x in a if x > k), -1.0), next(i for i in count(len(a)) if i > 1)",
        "sum(max(twice(y) for y in range(int(x) + 1)) for x in a), math.prod(int(x) for x in a)",
    ],
)
def test_generator_expressions(expression):
    source = f"def f(a, k):\n def twice(y): return y * k\n return {expression}"
    check_source(source, (np.arange(1.0, 5.0), 3), (np.arange(0.0), 1), (np.arange(5.0), 9))


@pytest.mark.parametrize(
    "body",
    [
        "c = []; c.extend(x for x in a if x not in c)",
        "c = [1]; c.extend(c[-1] * 2 for _ in a)",
        "c = {}; c.update((x, c.get(x, 0) + 1) for x in a); c = list(c.items())",
        "c = {0}; c.update(x + len(c) for x in a); c = sorted(c)",
        "c = [1]\n try: c.extend(6 // (2 - int(x)) for x in a)\n except ZeroDivisionError: pass",
    ],
)
def test_a_container_takes_each_item_of_an_expression_as_it_comes(body):
    check_source(f"def f(a):\n {body}\n return c", (np.array([1, 1, 2, 2, 3]),))


def test_a_users_update_is_called_once():
    @jitclass([("calls", nb.int64)])
    class Tally:
        def __init__(self):
            self.calls = 0

        def update(self, items):
            self.calls += 1
            return self.calls, sum(items)

    assert nb.njit(lambda n: Tally().update(2 * i for i in range(n)))(4) == (1, 12)


def test_threads_do_not_extend_one_list_together():
    @nb.njit(parallel=True)
    def f(n):
        items = [0]
        for i in nb.prange(n):
            items.extend(i + j for j in range(2))
        return items

    with pytest.warns(Warning, match="would race"):
        check(f, 100)


def test_generator_expression_makes_no_list_and_keeps_the_first_nan():
    @nb.njit
    def f(a):
        try:
            return min(1 / x for x in a)
        except ZeroDivisionError:
            return math.inf

    for a in ([math.nan, 1.0], [1.0, math.nan, 2.0]):
        check(f, np.array(a))
    assert f(np.array([1.0, 0.0])) == math.inf
    check_raises(ValueError, f, np.zeros(0), match="empty")
    assert "list" not in f._listing("scalar")


def test_list_may_change_between_items():
    @nb.njit
    def watch(items):
        for item in items:
            yield 0.0
            yield item[0]

    @nb.njit
    def grow(items):
        while True:
            items[0] = np.full(200, -1.0)
            items.append(np.full(200, 1.0 * len(items)))
            yield

    @nb.njit
    def f():
        items, seen = [np.ones(200)], []
        for x in watch(items):
            seen.append(x)
            if len(items) < 3:
                items[0] = np.zeros(200)
                items.append(np.full(200, 7.0))
        items = [np.full(200, 5.0)]
        grower = grow(items)
        for item in items:
            if len(items) < 3:
                next(grower)
            seen.append(item[0])
        return seen

    assert f() == [0, 1, 0, 7, 0, 7, 5, 1, 2]


def test_a_list_is_read_afresh_after_a_dropped_generator_has_changed_it():
    @nb.njit
    def regrows(items):
        try:
            yield 1
            yield 2
        finally:
            items.extend(range(1000))
            items[1] = 77

    @nb.njit
    def f(n):
        items = [n, n]
        source = regrows(items)
        next(source)
        if items[0] + len(items) > 0:
            return len(items), items[1]
        return 0, next(source)

    assert f(5) == (1002, 77)
