"""Stencils, against the same sums written with slices."""

import numpy as np
import pytest
from support import assert_same

from ferrule import njit, stencil
from ferrule.errors import TypingError

A = np.arange(35.0).reshape(5, 7) ** 2
ROW = np.arange(9) ** 2
STEP = 2


@stencil
def uneven(a):
    return a[-1, 0] + 2 * a[0, STEP] - a[0, -STEP + 1]


def uneven_by_slices(a, border=0.0):
    want = np.full(a.shape, border)
    want[1:, 1:-2] = a[:-1, 1:-2] + 2 * a[1:, 3:] - a[1:, :-3]
    return want


def test_neighborhood_is_found_from_constant_indices():
    for a in (A, A.T, A[::2, ::-1], A[:1], A[:, :3], A[:0]):
        assert_same(uneven(a), uneven_by_slices(a))
    assert_same(stencil(lambda a: a[1] > a[2] - 6)(ROW), np.arange(9) < 2)
    assert_same(stencil(lambda a: a[-3] + a[3])(ROW[:2]), np.zeros(2, int))


def test_output_keeps_its_border_unless_there_is_a_cval():
    out = np.full(A.shape, 9.0)
    assert uneven(A, out=out) is out
    assert_same(out, uneven_by_slices(A, 9.0))
    marked = stencil(cval=np.nan)(uneven.py_func)
    assert_same(marked(A, out=out), uneven_by_slices(A, np.nan))
    assert_same(marked(A), out)


def test_neighborhood_allows_variable_indices_and_slices():
    @stencil(neighborhood=((-2, 0),), standard_indexing=("weights",))
    def weighted(a, weights, scale=10):
        total = 0
        for i in range(len(weights)):
            total += a[-i] * weights[i]
        return total * scale

    weights = np.array([1, 2, 3])
    assert_same(weighted(ROW, weights)[2:], np.convolve(ROW, weights, "valid") * 10)
    box = stencil(lambda a, b: np.sum(a[-1:2, 0:2]) + b[0, 0], neighborhood=((-1, 1), (0, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(A, (3, 2)).sum((2, 3))
    assert_same(box(A, np.ones((6, 8)))[1:-1, :-1], windows + 1)
    with pytest.raises(ValueError, match="smaller than its first"):
        box(A, A[1:])
    with pytest.raises(ValueError, match="smaller than its first"):
        box(A, A, out=np.empty((5, 6)))


@pytest.mark.parametrize("parallel", [False, True])
def test_compiled_caller_decides_on_threads(parallel):
    f = njit(lambda a: uneven(uneven(a), out=a.copy()), parallel=parallel)
    want = A.copy()
    want[1:, 1:-2] = uneven_by_slices(uneven_by_slices(A))[1:, 1:-2]
    assert_same(f(A), want)
    assert ("fork" in f._listing("lowered")) == parallel
    assert "fadd <" in f._listing("llvm")


@pytest.mark.parametrize(
    ("kernel", "options", "match"),
    [
        (lambda a: a[a[0]], {}, "'neighborhood' option required"),
        (lambda a: a[2], {"neighborhood": ((-1, 1),)}, "outside the stencil's neighborhood"),
        (lambda a: a[0], {"neighborhood": ((0, 0), (0, 0))}, "2 dimensional neighborhood"),
        (lambda a: a[0, 0], {}, "takes 1 relative indices"),
        (lambda a: a[0.5], {}, "an integer or a slice"),
        (lambda a: (a[0], a[1]), {}, "must return a scalar"),
        (lambda a: a[0], {"cval": 1j}, "cval type"),
    ],
)
def test_bad_kernels(kernel, options, match):
    with pytest.raises(TypingError, match=match):
        stencil(kernel, **options)(ROW)


def test_bad_uses():
    @stencil
    def writes(a):
        a[0] = 1
        return 0

    with pytest.raises(TypingError, match="cannot assign"):
        writes(ROW)
    with pytest.raises(TypingError, match="must be an array"):
        uneven(1.0)
    with pytest.raises(ValueError, match="Unsupported mode"):
        stencil("wrap")
    with pytest.raises(ValueError, match="standard_indexing names 'b'"):
        stencil(lambda a: a[0], standard_indexing=("b",))
    with pytest.raises(TypeError, match="a pair of integers"):
        stencil(lambda a: a[0], neighborhood=(-1, 1))
