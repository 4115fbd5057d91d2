"""Compiled code calls users' ufuncs. The oracle is the same call from the interpreter."""

import numpy as np
import pytest
from support import assert_same, check, check_raises

from ferrule import guvectorize, njit, types, vectorize
from ferrule.errors import TypingError

A = np.arange(24.0).reshape(2, 3, 4)


@vectorize
def lazy(a, b):
    return a * 2 - b


@vectorize(["i8(i8, i8)", "f8(f8, f8)"], identity=1)
def seeded(a, b):
    return a * 2 - b


@vectorize(["f8(f8, f8)"], identity="reorderable")
def larger(a, b):
    return max(a, b)


@vectorize(["f8(f8, f8, f8)"])
def within(x, low, high):
    if low > high:
        raise ValueError("empty interval")
    return min(max(x, low), high)


@guvectorize(["f8[:], f8, f8[:], f8[:]"], "(n),()->(n),()")
def shifted(x, by, out, total):
    out[:] = x + by
    total[0] = x.sum()


@guvectorize("(m,n),(n)->(m)")
def product(m, v, out):
    for i in range(m.shape[0]):
        out[i] = (m[i] * v).sum()


def test_scalars_arrays_and_outputs():
    check(
        njit(lambda a, n: (lazy(n, 2), seeded(n, 2.5), within(a, n, a[0] + 5), lazy(a, [1.0] * 4))),
        A,
        3,
    )
    check(njit(lambda a, out: (seeded(a, 1, out), lazy(out, a, out=out))), A, np.empty_like(A))
    check(njit(lambda a: (seeded(a, a), seeded(a, a, dtype=np.float64))), np.arange(4, dtype="i2"))
    check_raises(ValueError, njit(lambda a: within(a, 5.0, a).sum()), A, match="empty interval")


def test_times_are_converted_to_the_loops_unit():
    milliseconds = types.NPTimedelta("ms")
    twice = vectorize([milliseconds(milliseconds)])(lambda span: span + span)
    check(njit(lambda spans: twice(spans)), np.array([1, 2], "m8[s]"))


def test_fixed_sizes():
    @guvectorize(["f8[:], f8[:]"], "(4)->(2)")
    def ends(x, out):
        out[0], out[1] = x[0], x[3]

    f = njit(lambda a: ends(a))
    check(f, A)
    check_raises(ValueError, f, np.ones((1, 2, 3)), match="core dimension")


def test_one_ufunc_calls_another():
    assert_same(vectorize(lambda a: lazy(a, 1) + 1)(A), A * 2)


def test_call_fuses_with_its_neighbours():
    f = njit(lambda a, b: (lazy(a + 1, b) * 3).sum())
    check(f, A[0, 0], A[0, 1])
    assert "allocate" not in f._listing("fused")


def test_body_with_effects_runs_once_for_each_item():
    noisy = vectorize(lambda a: a + np.random.random())
    result = njit(lambda row, grid: noisy(row) + grid)(np.zeros(4), np.zeros((3, 4)))
    assert len(set(result[0])) == 4 and (result == result[0]).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda a: (lazy.reduce(a[0, 0]), lazy.reduce(a, axis=1), lazy.nin),
        lambda a: (seeded.reduce(a[0, 0]), seeded.reduce(a[:0]), seeded.reduce(a, 2, initial=5)),
        lambda a: (larger.reduce(a, None), larger.reduce(-a, (2, 0))),
        lambda a: larger.reduce(a, (1,), keepdims=True, initial=2.0, where=a % 3 == 0),
        lambda a: (seeded.accumulate(a, 1), lazy.outer(a[0, 0], a[1])),
        lambda a: seeded.reduceat(a[1, 1], np.array([0, 3, 1])),
        lambda a: lazy.at(a[0, 0], np.array([0, 0, 2]), 1.0),
    ],
)
def test_methods(call):
    check(njit(call), A)


def test_generalised_call_broadcasts_and_makes_missing_outputs():
    check(njit(lambda a: (shifted(a[0, 0], 1), shifted(a[0], a[:, :, 0]))), A)
    outputs = np.empty((3, 4), np.float32), np.empty(3)
    check(njit(lambda a, x, y: shifted(a, 2.0, x, y)), np.arange(12).reshape(4, 3).T, *outputs)
    check(njit(lambda a, out: product(a, A[0, 0], out=out)), A, np.empty((2, 3)))


def test_generalised_call_checks_its_shapes():
    f = njit(lambda m, v, out: product(m, v, out))
    check_raises(ValueError, f, A, np.ones(5), np.empty((2, 3)), match="core dimension")
    check_raises(ValueError, f, A, np.ones(4), np.empty((3, 3)), match="broadcast")
    check_raises(ValueError, f, A, np.ones(4), np.empty((1, 3)))


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda a: lazy(a), "takes 2 inputs"),
        (lambda a: seeded(a, 1j), "not supported for the input types"),
        (lambda a: lazy(a, "text"), "takes arrays and scalars"),
        (lambda a: lazy(a, a, a.astype(np.int64)), "cannot cast"),
        (lambda a: lazy.reduce(a, None), "not reorderable"),
        (lambda a: product(a, a), "Too few arguments"),
        (lambda a: shifted(1.0, 1.0), "lacks core axes"),
    ],
)
def test_refusals(call, match):
    with pytest.raises(TypingError, match=match):
        njit(call)(A)
