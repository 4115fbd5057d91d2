"""Signal handlers run in the middle of compiled code. A failure may hang, so children run it."""

import contextlib
import faulthandler
import itertools
import re
import signal
import subprocess
import sys
import threading
import types

import numpy as np
import pytest
from support import check, function_from, isolated, no_leaks

from ferrule import _host, cfunc, config, cuda, get_thread_id, njit, prange
from ferrule.experimental import jitclass

FOR_EVER = 10**17


@contextlib.contextmanager
def signalled(handler, every=0.0):
    """Counting the processor's time, the signal cannot come before the work has begun."""
    faulthandler.dump_traceback_later(30, exit=True)
    signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, every)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def assert_interrupted(f, *args):
    with no_leaks(), pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        f(*args)


@njit
def orbit(steps):
    x = 0.2
    for _ in range(steps):
        x = 3.9 * x * (1.0 - x)
    return x


@njit
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@njit
def naturals(n):
    for i in range(n):  # noqa: UP028
        yield i


LONG_LOOPS = [
    "for i in range(n): s += i * i % 7",
    "for i in range(n, 0, -3): s += i * i % 7",
    "while s < n: s += a[s % 4]",
    "while s < n: s += 1; a[s % 4] = s",
    "for i in range(n):\n        if i < 4: s += a[i]\n        else: s ^= i * i",
    "for i in range(n):\n        if a[i - s] > 1: break\n        if i - s > 2: s = i",
    "for i in range(n): s = s * s % 7 + a[i * (len(a) & 2)]",
    "for i in range(n): s += np.sort(np.full(50, i))[3]",
    "for i in naturals(n): s += i * i % 7",
    "s += sum(i * i % 7 for i in range(n))",
    "for x in np.ones(n // 10**11):\n        for y in np.ones(n // 10**11): s += int(x * y)",
    "for x in np.ones(n // 10**11): s += int(np.sin(np.full(n // 10**11, x)).sum())",
    "s += fibonacci(n // 10**15)",
]


def long_function(loop):
    source = f"def f(n):\n    a, s = np.ones(4 + n % 2, np.int64), 0\n    {loop}\n    return s + a"
    return function_from(source, naturals=naturals, fibonacci=fibonacci)


@isolated
def test_every_kind_of_long_loop_stops_and_frees_its_arrays():
    for i, loop in enumerate(LONG_LOOPS):
        f = njit(long_function(loop), nogil=i % 2 == 1)
        check(f, 100)
        assert_interrupted(f, FOR_EVER)
        check(f, 9)


@isolated
def test_the_handler_decides_what_happens():
    @njit
    def wait(ticks):
        spins = 0
        while ticks[0] < 3:
            spins += 1
        return spins > 0

    @njit
    def tidy(log):
        try:
            orbit(FOR_EVER)
        except ArithmeticError:
            log[0] = 1
        except KeyboardInterrupt:
            log[1] = 1
        finally:
            log[2] = 1
        return orbit(100)

    def tick(*_):
        ticks[0] += 1

    def complain(*_):
        raise error

    ticks, error = np.array([3]), TimeoutError("too slow")
    wait(ticks)
    ticks[0] = 0
    with signalled(tick, every=0.005):
        assert wait(ticks)

    want, log = orbit(100), np.zeros(3, np.int64)
    with pytest.raises(TimeoutError) as caught, signalled(complain):
        orbit(FOR_EVER)
    assert caught.value is error

    tidy.compile("(int64[::1],)")
    with signalled(signal.default_int_handler):
        assert tidy(log) == want
    assert list(log) == [0, 1, 1]


GUARDED_LOOPS = [
    "for i in range(n): s += 1; log[2] ^= s * s",
    "for i in prange(n): s += 1; log[2] ^= s * s",
    "while s < n: s += 1; log[2] ^= s * s",
    "while True:\n            s += 1\n            if s * s % 4 == 3 or n == 1: break",
    "while s < n:\n            try: s += 1 + 0 // (s % 9)\n            except: s += 1",
    (
        "while True:\n            try: s += 1 + 0 // (s % 9)\n            except: s += 1\n"
        "            if s >= n: break"
    ),
]


@isolated
def test_an_interrupt_reaches_the_handlers_around_its_loop():
    for loop in GUARDED_LOOPS:
        source = f"""def f(n, log):
    s = 0
    try:
        {loop}
    except KeyboardInterrupt:
        log[0] = s
        raise
    finally:
        log[1] += 1"""
        f, log = njit(function_from(source, prange=prange)), np.zeros(3, np.int64)
        f(1, log)
        assert_interrupted(f, FOR_EVER, log)
        assert log[0] > 1 and log[1] == 2, loop


@isolated
def test_a_heavy_pass_over_an_array_is_cut_short():
    @njit
    def settle(a):
        for i in range(len(a)):
            for _ in range(40):
                a[i] = np.cos(a[i])

    settle(np.zeros(1))
    a = np.zeros(10**7)
    assert_interrupted(settle, a)
    assert a[0] > 0 and a[-1] == 0


class Callable:
    def __init__(self):
        pass

    def __call__(self):
        return 3

    def __iter__(self):
        yield 3


@pytest.mark.parametrize("body", ["a.sum()", "Thing()()", "sum([x for x in Thing()])"])
def test_an_interrupt_while_methods_are_sought_is_no_typing_error(monkeypatch, body):
    real, patience = _host.has_method, 0

    def interrupted(*args):
        nonlocal patience
        patience -= 1
        if patience == -1:
            raise KeyboardInterrupt
        return real(*args)

    monkeypatch.setattr(_host, "has_method", interrupted)
    for attempt in itertools.count():
        f = njit(function_from(f"def f(a): return {body}", Thing=jitclass([])(Callable)))
        patience = attempt
        try:
            assert f(np.ones(3)) == 3
        except KeyboardInterrupt:
            continue
        assert attempt > 0
        assert patience >= 0
        break


@isolated
def test_an_interrupt_while_a_callee_is_looked_up_is_not_lost():
    def lazily(name):
        if name != "g":
            raise AttributeError(name)
        module.g = sum
        raise KeyboardInterrupt

    module = types.ModuleType("lazy")
    module.__getattr__ = lazily
    with pytest.raises(KeyboardInterrupt):
        njit(function_from("def f(x): return module.g(v for v in range(x))", module=module))(3)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="Python code cannot upset 3.11's check")
def test_an_unknown_interpreter_gives_a_warning():
    program = (
        "import _signal; _signal.SIG_IGN = 7; import ferrule; print(ferrule.njit(lambda: 3)())"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout == "3\n" and "Ctrl-C will not stop" in done.stderr


@isolated
def test_parallel_loops_stop_on_every_thread():
    @njit(parallel=True)
    def shared(steps):
        total = 0.0
        for i in prange(2):
            total += (np.ones(3 + i) * orbit(steps)).sum()
        return total

    @njit(parallel=True)
    def counted(n):
        total = 0
        for i in prange(n):
            total += i * i % 7
        return total

    @njit(parallel=True)
    def leaves_the_caller_waiting(started):
        for _ in prange(2):
            if get_thread_id() == 0:
                while first_of(started) == 0:
                    pass
            else:
                started[0] = 1
                started[0] += orbit(started[1]) > 2

    @njit(inline="never")
    def first_of(a):
        return a[0]

    for f in (shared, counted):
        check(f, 1000, rtol=1e-12)
        assert_interrupted(f, FOR_EVER)
        check(f, 1000, rtol=1e-12)
    leaves_the_caller_waiting(np.array([1, 1]))
    assert_interrupted(leaves_the_caller_waiting, np.array([0, FOR_EVER]))

    ticks = []
    with signalled(lambda *_: ticks.append(1), every=0.005):
        while not ticks:
            assert counted(7 * 10**6) == 14 * 10**6


@isolated
def test_kernels_on_the_cpu_stop():
    config.ENABLE_CUDASIM, config.CUDA_LOW_OCCUPANCY_WARNINGS = 1, 0

    @cuda.jit
    def loops(a, steps):
        for k in range(steps):
            a[cuda.grid(1) % 64] += k

    @cuda.jit
    def waits(a, steps):
        while cuda.atomic.add(a, 0, 1) < steps:
            pass

    @cuda.jit
    def brief(a, steps):
        a[cuda.threadIdx.x] = steps

    for kernel, grid in ((loops, 4), (waits, 4), (brief, (2**31 - 1, 65535))):
        a = cuda.to_device(np.zeros(64, np.int64))
        kernel[1, 64](a, 1)
        assert_interrupted(kernel[grid, 64], a, FOR_EVER)


@isolated
def test_an_interrupt_waits_until_c_code_has_returned():
    callback = cfunc("float64(int64)")(orbit.py_func).ctypes

    def call_from_c():
        callback(FOR_EVER)
        for _ in range(100):
            pass

    assert_interrupted(call_from_c)
    assert callback(5) == orbit(5)


@isolated
def test_other_threads_run_on():
    f = njit(orbit.py_func, nogil=True)
    want, got = f(10**7), []
    thread = threading.Thread(target=lambda: got.append(f(10**7)))
    with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
        thread.start()
        f(FOR_EVER)
    thread.join()
    assert got == [want]


def polls_in(source):
    f = njit(function_from(source))
    listing = f._listing("llvm", "(float64[::1], int64)")
    return len(re.findall(r"load volatile", listing)), bool(re.search(r"<\d+ x ", listing))


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(n): a[i] += 1",
        "for i in range(1, len(a) - 1):\n        if n > i: a[i] += 1",
        "while n > 0: n -= 1; a[n] += 1",
        "for i in range(n):\n        for k in range(2): a[2 * i + k] += k\n        a[2 * i] += 1",
        "return (a.reshape(n, -1) * 2).sum(axis=0)",
    ],
)
def test_one_pass_over_memory_has_no_poll(body):
    assert polls_in(f"def f(a, n):\n    {body}")[0] == 0


@pytest.mark.parametrize(
    "body",
    [
        "for i in range(n): s ^= i + (i >> 3)",
        "for i in range(n, 5, -1): s ^= i + (i >> 3)",
        "i = 0\n    while i < n: s ^= i + (i >> 3); i += 1",
        "for _ in range(n):\n        for i in range(len(a)): a[i] += 1",
    ],
)
def test_polls_leave_loops_vectorised(body):
    polls, is_vectorised = polls_in(f"def f(a, n):\n    s = 0\n    {body}\n    return s")
    assert polls > 0 and is_vectorised


@pytest.mark.parametrize(
    ("loop", "may_go_on"),
    [
        ("while n: s += 1; n &= n - 1", False),
        ("while n != 0: s += 1; n ^= n & -n", False),
        ("while n > 0: s += n % 10; n //= 10", False),
        ("while True:\n        n >>= 1; s += n\n        if n < 2: break", False),
        ("while n: s += n & 1; n >>= 1", True),  # n may be negative
        ("while n >= 0: s += n + 1; n //= 2", True),
        ("while n != 1: s += 1; n &= n - 1", True),
        ("while n: s += 1; n &= n - 2", True),
        ("while True:\n        n //= 2; s += 2\n        if s == 7 and n < 1: break", True),
    ],
)
def test_a_loop_that_uses_up_an_integer_has_no_poll(loop, may_go_on):
    assert polls_in(f"def f(a, n):\n    s = 0\n    {loop}\n    return s")[0] == may_go_on


def test_strips_cover_each_iteration_once():
    @njit
    def sums(low, high):
        up = down = tested_last = 0
        for i in range(low, high):
            up += i - low
        for i in range(high, low, -1):
            down += high - i
        i = low
        while i <= high - 1:
            tested_last += i - low
            i += 1
        return up, down, tested_last

    count = 9_000_001
    for low in (0, -5, -(2**63), 2**63 - 1 - count):
        assert sums(low, low + count) == (count * (count - 1) // 2,) * 3
    assert sums(2**63 - 1, 2**63 - 1) == sums(5, -5) == (0, 0, 0)
