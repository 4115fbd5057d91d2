"""Each operation runs, and each new array lives, where its neighbours are."""

import numpy as np
import pytest
from offloading import check, counts, notes
from support import assert_same

from ferrule import TypingError, dpjit, njit, prange, to_device
from ferrule.tuples import build_full_slice_tuple, tuple_setitem

X = np.arange(1.0, 25.0).reshape(6, 4)
WEIGHTS = np.array([1.0, 2.0, 3.0, 4.0])
CUDA = "cuda:0"


def trimmed(arr, axes):
    starts, stops = np.ones(arr.ndim, np.int64), np.ones(arr.ndim, np.int64)
    for i, axis in enumerate(axes):
        starts[axis] = i
        stops[axis] = -i - 1
    stops += starts * 0 + 1
    slices = build_full_slice_tuple(arr.ndim)
    for i in range(arr.ndim):
        slices = tuple_setitem(slices, i, slice(starts[i], stops[i] if stops[i] else None))
    return arr[slices]


def test_index_arithmetic_stays_on_the_host(device):
    f = dpjit(trimmed)
    assert_same(f(X, (1, 0)), X[1:-1, :])
    assert_same(f(to_device(X, device), (1, 0)).copy_to_host(), X[1:-1, :])
    assert counts(f) == (0, 0)


def test_new_arrays_follow_their_use_through_a_loop(device):
    def f(x, steps):
        total, other = np.zeros(x.shape), np.ones(x.shape)
        for _ in range(steps):
            total, other = other, total + x
        return total, other

    assert counts(check(f, device, X, 3))[1] == 0


def test_host_work_beside_device_work():
    @dpjit
    def f(x, host):
        return x * np.sort(host)[0], host * 2

    scaled, doubled = f(to_device(X, CUDA), WEIGHTS + 1)
    assert_same((scaled.copy_to_host(), doubled), (X * 2, WEIGHTS * 2 + 2))
    assert counts(f) == (1, 0)


def test_an_array_that_both_sides_use_is_copied_when_it_is_read(device):
    def f(x):
        weights = np.empty(4)
        for step in range(2):
            for i in range(4):
                weights[i] = i + step
            x += weights[::-1]
        return weights[1]

    compiled = check(f, device, X)
    assert counts(compiled)[1] == 2
    [note] = notes(compiled, "transfer")
    assert note.line == f.__code__.co_firstlineno + 5
    assert f"copied to {device}" in note.text


def test_a_frozen_global_is_copied():
    def in_loop(x, steps):
        for _ in range(steps):
            x *= WEIGHTS

    def in_prange(x):
        for i in prange(len(x)):
            x[i, 0] = WEIGHTS[1:][i % 3]

    assert counts(check(lambda x: x * WEIGHTS, CUDA, X)) == (1, 1)
    assert counts(check(in_loop, CUDA, X, 3)) == (3, 1)
    assert counts(check(in_prange, CUDA, X)) == (1, 1)


def test_single_items(device):
    def f(x):
        x[0, 0] = 7.0
        x[1] /= x[1, 1]
        for i in range(3):
            x[2, i] += x[3, i]
        return x[5, 3] if x[0, 0] > 0 else 0.0

    check(f, device, X)


def test_an_array_that_collects_reductions_lives_on_the_device():
    def f(x):
        sums = np.empty(len(x))
        for row in range(len(x)):
            sums[row] = 2 * x[row].sum()
        return sums

    assert counts(check(f, CUDA, X))[1] == 0


def test_prange_with_a_reduction_and_a_callee(device):
    @njit(inline="never")
    def square(value):
        return value * value

    def f(x):
        out, total = np.empty(len(x)), 0.0
        for i in prange(len(x)):
            out[i] = square(x[i, 0])
            total += x[i, 1]
        return out, total

    check(f, device, X)


def test_lists_of_device_arrays():
    def f(x):
        rows = [x[0] * 2]
        for i in range(1, len(x)):
            rows.append(rows[-1] + x[i])
        return rows

    check(f, CUDA, X)


@njit
def countdown(x, n):
    return x[0, 0] if n == 0 else countdown(x, n - 1)


@njit
def factorial(n):
    return 1 if n == 0 else n * factorial(n - 1)


def test_recursion_on_the_host():
    check(lambda x: x * factorial(4), CUDA, X)


def sorts(x):
    return np.sort(x * 2)


def prints(x):
    print(x)


def recurses(x):
    return countdown(x, 2)


def walks(x):
    return sum([x[i, 0] for i in range(len(x))])


def chooses_a_global(x):
    return x * (WEIGHTS if len(x) > 1 else x[0])


def draws(x):
    for i in prange(len(x)): x[i, 0] = np.random.random()  # fmt: skip


def looks_up(x, n=3):
    for i in prange(len(x)): x[i, 0] = [1.0, 2.0, 3.0 * n][i % 3]  # fmt: skip


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (sorts, "runs only on the host"),
        (prints, "runs only on the host"),
        (recurses, "a recursive function"),
        (walks, "item by item, in sequence"),
        (chooses_a_global, "such as a copy"),
        (draws, "runs only on the host"),
        (looks_up, "a list"),
    ],
)
def test_what_a_device_cannot_do_is_refused_at_its_line(function, reason):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(TypingError, match=f"(?s){CUDA}.*{reason}") as raised:
        dpjit(function)(to_device(X, CUDA))
    assert f"test_residence.py:{line}" in str(raised.value)
