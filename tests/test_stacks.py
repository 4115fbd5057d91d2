"""No program overflows its stack."""

import threading

import numpy as np
import pytest
from support import function_from, isolated, no_leaks

import ferrule
from ferrule import cuda, deferred_type, int64, njit, optional, prange, typed, types
from ferrule.experimental import jitclass

NEVER = -1


def on_thread(stack_bytes, work):
    results = []
    threading.stack_size(stack_bytes)
    thread = threading.Thread(target=lambda: results.append(work()))
    thread.start()
    thread.join()
    [result] = results
    return result


def assert_runs_away(f, *args):
    with no_leaks(), pytest.raises(RecursionError, match="maximum recursion depth"):
        f(*args)


@njit
def depth(n):
    return 0 if n == 0 else depth(n - 1) + 1


@njit
def ping(n):
    held = np.ones(n % 3 + 1)
    return 0 if n == 0 else pong(n - 1) + int(held[0])


@njit
def pong(n):
    return 0 if n == 0 else ping(n - 1) + 1


@njit
def countdown(n):
    if n != 0:
        yield n
        for item in countdown(n - 1):  # noqa: UP028
            yield item


@njit
def through_generator(n):
    return 0 if n == 0 else sum(through_generator(m) + 1 for m in (n - 1,))


Step = types.FunctionType(int64(int64))


@isolated
def test_every_kind_of_recursion_is_stopped_on_any_thread():
    @njit
    def catches(n):
        try:
            return catches(n + 1)
        except RecursionError:
            return n

    def recurse():
        for f in (depth, ping, through_generator):
            assert f(50) == 50
            assert_runs_away(f, NEVER)
        return catches(0)

    deepest = recurse()
    assert depth(20_000) == 20_000
    # Stacks of other sizes take over the same addresses.
    for size in (1 << 20, 1 << 16, 1 << 22, 1 << 17):
        assert 100 < on_thread(size, recurse) < deepest


@isolated
def test_generators_and_function_values_are_stopped():
    @njit
    def relay(source):
        for item in source:  # noqa: UP028
            yield item

    @njit
    def first_through(n):
        source = countdown(5)
        for _ in range(n):
            source = relay(source)
        return next(source)

    assert first_through(100) == 5
    assert_runs_away(first_through, 500_000)
    total = njit(lambda n: sum(countdown(n)))
    assert total(100) == 5050
    on_thread(1 << 16, lambda: assert_runs_away(total, NEVER))

    @njit
    def step(n):
        return 0 if n == 0 else apply(step, n - 1) + 1

    @njit(int64(Step, int64), inline="never")
    def apply(function, n):
        return function(n)

    assert step(50) == 50
    assert_runs_away(step, NEVER)


@isolated
def test_workers_and_kernels_are_stopped():
    @njit(parallel=True)
    def depths(limits):
        total = 0
        for i in prange(len(limits)):
            total += ping(limits[i])
        return total

    for bad in (0, 7):
        limits = np.full(8, 1000)
        assert depths(limits) == 8000
        limits[bad] = NEVER
        assert_runs_away(depths, limits)

    ferrule.config.ENABLE_CUDASIM = 1

    @cuda.jit
    def kernel(a):
        a[cuda.grid(1)] = depth(a[cuda.grid(1)])

    assert_runs_away(kernel[4, 2], cuda.to_device(np.array([3] * 7 + [NEVER])))


@isolated
def test_every_frame_runs_its_finally():
    @njit
    def walk(counts):
        try:
            counts[0] += 1
            for _ in range(counts[2]):
                walk(counts)
        finally:
            counts[1] += 1

    counts = np.array([0, 0, 2])
    assert_runs_away(walk, counts)
    assert counts[0] == counts[1] > 100


@isolated
def test_recursion_through_the_interpreter_is_stopped():
    @njit
    def bounce(n):
        with ferrule.objmode(below="int64"):
            below = back(n)
        return below + 1

    def back(n):
        return 0 if n == 0 else bounce(n - 1)

    assert bounce(5) == 6
    on_thread(1 << 17, lambda: assert_runs_away(bounce, NEVER))


def test_only_recursion_is_checked():
    once = njit(inline="never")(lambda n: n + 1)
    assert "stack_unsure" not in njit(lambda n: once(once(n)))._listing("scalar", "(int64,)")
    twice = njit(function_from("def f(n): return n if n < 2 else f(n - 1) + f(n - 2)"))
    twice.py_func.__globals__["f"] = twice
    assert twice._listing("scalar", "(int64,)").count("stack_unsure") == 1


@isolated
def test_long_chains_are_freed():
    link, fork = deferred_type(), deferred_type()

    @jitclass({"rest": optional(link)})
    class Link:
        def __init__(self, rest):
            self.rest = rest

    @jitclass({"children": types.ListType(fork), "named": types.DictType(int64, fork)})
    class Fork:
        def __init__(self, children, named):
            self.children, self.named = children, named

    link.define(Link.class_type.instance_type)
    fork.define(kind := Fork.class_type.instance_type)

    @njit
    def chain(n):
        head = Link(None)
        for _ in range(n):
            head = Link(head)
        return head

    @njit
    def nest(n):
        top = Fork(typed.List.empty_list(kind), typed.Dict.empty(int64, kind))
        for i in range(n):
            above = Fork(typed.List.empty_list(kind), typed.Dict.empty(int64, kind))
            if i % 2:
                above.children.append(top)
            else:
                above.named[i] = top
            top = above
        return len(top.children)

    with no_leaks():
        assert chain(1_000_000).rest.rest is not None
        assert nest(2) == on_thread(1 << 16, lambda: nest(100_000)) == 1


@isolated
def test_a_thread_with_a_small_stack_compiles():
    inner = njit(lambda a: np.median(a * 2))
    f = function_from("def f(a): return " + " + ".join(["g(np.sin(a))"] * 8), g=inner)
    a = np.arange(9.0)
    assert on_thread(1 << 16, lambda: njit(f)(a)) == pytest.approx(f(a))
