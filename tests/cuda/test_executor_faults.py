"""Deadlocks, races and failed checks on the CPU."""

import inspect

import numpy as np
import pytest
from on_cpu import ON_CPU

from ferrule import cuda, int8, int64

pytestmark = ON_CPU


def line(kernel, text):
    lines, first = inspect.getsourcelines(kernel.py_func)
    (offset,) = [i for i, source in enumerate(lines) if text in source]
    return f"{__file__}:{first + offset}"


def message(error, launch, *args):
    with pytest.raises(error) as caught:
        launch(*args)
    return str(caught.value)


def test_a_deadlock_names_each_place():
    @cuda.jit
    def kernel(out):
        t = cuda.threadIdx.x
        if cuda.blockIdx.x == 2 and t == 5:
            out[t] = cuda.shfl_sync(0xFFFFFFFF, t, 0)
        cuda.syncthreads()

    assert message(RuntimeError, kernel[4, 40], np.zeros(40)).splitlines() == [
        "deadlock in block (2, 0, 0):",
        f"  thread (0, 0, 0) and 38 more wait for the block at {line(kernel, 'syncthreads')}",
        f"  thread (5, 0, 0) waits for the warp at {line(kernel, 'shfl')}",
    ]


def test_a_lock_held_at_a_barrier_is_a_deadlock():
    @cuda.jit
    def kernel():
        lock = cuda.shared.array(1, int64)
        lock[0] = 0
        cuda.syncthreads_or(True)
        while cuda.atomic.cas(lock, 0, 0, 1):
            pass
        cuda.syncthreads()
        cuda.atomic.exch(lock, 0, 0)

    assert message(RuntimeError, kernel[1, 8]).splitlines()[1:] == [
        f"  thread (0, 0, 0) waits for the block at {line(kernel, 'syncthreads()')}",
        "  thread (1, 0, 0) and 6 more wait for a change to shared memory at "
        + line(kernel, "atomic.cas"),
    ]


def test_a_block_barrier_does_not_meet_the_grid_s():
    @cuda.jit
    def kernel():
        if cuda.threadIdx.x:
            cuda.syncthreads()
        else:
            cuda.cg.this_grid().sync()

    assert f"waits for the grid at {line(kernel, 'this_grid')}" in message(
        RuntimeError, kernel[3, 2]
    )


def test_an_access_out_of_bounds_names_its_line_block_and_thread():
    @cuda.jit(debug=True)
    def kernel(out):
        x, y = cuda.grid(2)
        cuda.syncthreads()
        out[x + (x == 7 and y == 5) * 9] = 1

    text = message(IndexError, kernel[(2, 2), (4, 3)], np.zeros(8))
    assert "16" in text
    assert text.endswith(f"(at {line(kernel, 'out[')}, in block (1, 1, 0), thread (3, 2, 0))")


def test_a_user_s_exception_keeps_its_class():
    class Refused(Exception):
        def __init__(self):
            super().__init__()

    @cuda.jit(debug=True)
    def kernel(out):
        if cuda.grid(1) == 1:
            raise Refused
        out[cuda.grid(1)] = 1

    out = np.zeros(4)
    expected = f"at {line(kernel, 'raise')}, in block (0, 0, 0), thread (1, 0, 0)"
    assert message(Refused, kernel[1, 4], out) == expected


@pytest.mark.parametrize("waits", [False, True])
def test_a_failure_stops_the_launch(waits):
    @cuda.jit(debug=True)
    def kernel(flag):
        if cuda.blockIdx.x == 0:
            raise ValueError("first")
        while waits and cuda.atomic.add(flag, 0, 0) == 0:
            pass

    with pytest.raises(ValueError, match="first"):
        kernel[(2**31 - 1, 65535), 2](np.zeros(1, int))


def racing(first, between, second):
    """Give a kernel that does `first` and then `second` to a shared array."""
    first, between, second = (cuda.jit(part, device=True) for part in (first, between, second))

    @cuda.jit(debug=True)
    def kernel(out):
        s, t = cuda.shared.array(64, int64), cuda.threadIdx.x
        out[t] = first(s, t)
        between(t)
        out[t] += second(s, t)

    return kernel


def write_own(s, t):
    s[t] = t
    return 0


def write_next(s, t):
    s[t ^ 1] = t
    return 0


def read_next(s, t):
    return s[t ^ 1]


def read_other_warp(s, t):
    return s[t ^ 32]


def read_first(s, t):
    return s[0]


def add_to_first(s, t):
    return cuda.atomic.add(s, 0, 1)


def nothing(t):
    pass


def sync_block(t):
    cuda.syncthreads()


def sync_warp(t):
    cuda.syncwarp()


def sync_alternate_lanes(t):
    cuda.syncwarp(0x55555555 << t % 2)


@pytest.mark.parametrize(
    ("first", "between", "second", "races"),
    [
        (write_own, nothing, read_next, True),
        (write_own, nothing, write_next, True),
        (read_next, nothing, write_own, True),
        (read_first, sync_warp, write_own, True),
        (write_own, nothing, add_to_first, True),
        (write_own, sync_warp, read_other_warp, True),
        (write_own, sync_alternate_lanes, read_next, True),
        (write_own, nothing, write_own, False),
        (read_next, nothing, read_first, False),
        (add_to_first, nothing, add_to_first, False),
        (write_own, sync_block, read_other_warp, False),
        (read_next, sync_warp, write_own, False),
    ],
)
def test_races(first, between, second, races):
    launch, out = racing(first, between, second)[3, 64], np.zeros(64, int)
    if races:
        assert message(RuntimeError, launch, out).startswith("race on shared memory")
    else:
        launch(out)


def test_a_race_names_both_lines_and_threads():
    @cuda.jit(debug=True)
    def kernel(out):
        wide, narrow = cuda.shared.array(0, int64), cuda.shared.array(0, int8)
        if cuda.threadIdx.y == 1:
            wide[1] = 1
        if cuda.blockIdx.x == 1 and cuda.threadIdx.y == 2:
            out[0] = narrow[15]

    assert message(RuntimeError, kernel[2, (1, 3), 0, 16], np.zeros(1)).splitlines() == [
        "race on shared memory in block (1, 0, 0), with no barrier between:",
        f"  thread (0, 1, 0) writes at {line(kernel, 'wide[1]')}",
        f"  thread (0, 2, 0) reads at {line(kernel, 'narrow[15]')}",
    ]
