"""Reductions, scans and the methods of ufuncs, against NumPy."""

import math
import warnings

import numpy as np
import pytest
from samples import agree, both_raise, compiled, refused, run
from support import assert_same, check, function_from

from ferrule import njit

RNG = np.random.default_rng(0)
CUBE = RNG.integers(-4, 5, (3, 5, 37)).astype(np.float64)
HOLED = np.where(RNG.random(CUBE.shape) < 0.02, np.nan, CUBE)
HOLED[0, 0, :] = np.nan
MATRIX, VECTOR = CUBE[1].copy(), CUBE[1, 1].copy()
PLACES = np.array([0, 2, -1, 2, 2])


@pytest.fixture(autouse=True)
def numpy_may_warn():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def layouts(cube):
    strided = [cube[::-1, :, ::2], cube.transpose(2, 0, 1), cube[:, ::2, :1]]
    return [cube, cube[:, :1].copy(), cube[..., :1].copy(), np.asfortranarray(cube), *strided]


@pytest.mark.parametrize("function", "sum max argmin cumsum var".split())
def test_every_axis_of_every_layout(function):
    for a in layouts(CUBE) + layouts(HOLED):
        for axis in range(-3, 3):
            agree(f"np.{function}(a, k)", 1e-12, a=a, k=axis)


@pytest.mark.parametrize(
    "function",
    """prod min mean std any all argmax ptp count_nonzero cumprod nansum nanprod nanmin nanmax
    nanmean nanvar nanstd nancumsum nancumprod""".split(),
)
def test_every_function_whole_and_along_axes(function):
    for a in (HOLED[0, :, :9].copy(), MATRIX[:, :9].copy()):
        agree(f"np.{function}(a), np.{function}(a, 0), np.{function}(a, axis=-1)", 1e-12, a=a)


@pytest.mark.parametrize("dtype", "? i1 u2 i8 u8 f4 c16".split())
def test_dtypes(dtype):
    a = np.abs(MATRIX).astype(dtype)
    agree("a.sum(0), a.max(1), a.argmax(1), a.argmin(), a.mean(1), a.cumsum(0)", 1e-6, a=a)
    agree("a.std(1, ddof=1)", 1e-5, a=a)


@pytest.mark.parametrize(
    "source",
    [
        "a.sum((0, 2)), a.sum((-1, 1), keepdims=True), a.min((0, 1)), a.sum(())",
        "a.sum(keepdims=True), a.max((2, 0, 1)), a.argmax(keepdims=True)",
        "a.argmax(1, keepdims=True), a.mean((0, 2), keepdims=True)",
        "a.sum(1, np.int32), a.cumsum(2, np.float32), a.mean(0, dtype=np.float32)",
        "a.sum(1, initial=5), a.max(2, initial=3.5, where=a < 3), a.all(0, where=a > 0)",
        "a[:, None].sum(1), a[..., None].sum(2), a[None].cumsum(0), a[..., None].cumsum(2)",
        "a - a.max(axis=-1, keepdims=True), (a * a[0]).sum(1), (a + 1).cumsum(1)",
        "np.nanargmax(a, 1), np.nanargmin(a), a.T.sum(0), a.T.cumsum(1), a.T.cumsum()",
    ],
)
def test_options(source):
    agree(source, 1e-6, a=CUBE)


def test_a_scan_leaves_its_first_item_alone():
    agree("a.cumprod()[:1], np.signbit(b.cumsum())", a=np.array([np.inf, 2j]), b=-np.zeros(2))


def test_tuples_of_axes_known_at_run_time():
    for axes in [(0, 1), (2, 0), (-1, 1)]:
        agree("a.sum(k), a.max(k, keepdims=True)", a=CUBE, k=axes)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0)])
def test_empty_arrays(shape):
    a = np.zeros(shape)
    agree("a.sum(0), a.prod(1), a.mean(0), a.cumsum(0), a.cumsum(1), a.all(0)", a=a)
    axis = shape.index(0)
    both_raise(ValueError, "a.max(k)", "zero-size", a=a, k=axis)
    both_raise(ValueError, "a.argmax(k)", "empty", a=a, k=axis)
    if 3 in shape:
        agree("a.max(k)", a=a, k=1 - axis)


@pytest.mark.parametrize("a", [np.array(2.5), 2.5, (1, 2, 3), ((1.0, 2.0), (3.0, 5.0))])
def test_scalars_and_sequences(a):
    agree("np.sum(a), np.max(a), np.mean(a), np.var(a), np.argmax(a), np.cumsum(a)", a=a)


def test_an_output_may_overlap_the_input():
    check(compiled("a.sum(0, out=a[1]), a.cumsum(1, out=a[::-1])", ("a",)), MATRIX)
    check(compiled("a.mean(1, out=b), a.argmax(1, b.astype(np.int64))", "ab"), MATRIX, np.ones(5))


def test_bad_arguments():
    both_raise(np.exceptions.AxisError, "a.sum(k)", "axis -3 is out of bounds", a=MATRIX, k=-3)
    both_raise(np.exceptions.AxisError, "a.cumsum(2)", a=MATRIX)
    both_raise(ValueError, "a.sum((0, -3))", "duplicate", a=CUBE)
    both_raise(ValueError, "a.sum(0, out=b)", a=MATRIX, b=np.ones(1))
    both_raise(ValueError, "np.nanargmax(a, 2)", "All-NaN", a=HOLED)
    refused("'keepdims' must be a constant", "a.sum(keepdims=k)", a=MATRIX, k=True)
    refused("an axis must be", "a.sum(1.0)", a=MATRIX)
    refused("must be constants", "a.sum(k)", a=np.ones((1,) * 9), k=(0, 1, 2, 3))
    refused("not reorderable", "np.subtract.reduce(a, None)", a=MATRIX)
    refused("two inputs", "np.sqrt.reduce(a)", a=MATRIX)
    refused("cannot cast", "np.add(a, 1, dtype=np.int64)", a=MATRIX)


def test_sums_along_an_axis_are_as_accurate_as_numpys():
    tenths = np.full((2, 200_000), 0.1, np.float32)
    exact = math.fsum(tenths[0].tolist())
    for a, axis in [(tenths, 1), (tenths[:1].T.copy(), 0), (tenths[:, ::-1].T, 0), (tenths.T, 0)]:
        assert np.all(abs(run("a.sum(k)", a=a, k=axis) - exact) < 5e-7 * exact)


@pytest.mark.parametrize(
    "source",
    [
        "np.add.reduce(a), np.maximum.reduce(a, (0, 1)), np.logical_and.reduce(a, 1)",
        "np.hypot.reduce(a, -1), np.bitwise_and.reduce(k), np.gcd.reduce(k * 6)",
        "np.subtract.reduce(a, 1, keepdims=True), np.subtract.reduce(k, initial=3)",
        "np.maximum.accumulate(a, 1), np.subtract.accumulate(a, 1), np.add.accumulate(k > 0)",
        "np.add.outer(k, a), np.minimum.outer(a[:, 0], k), np.multiply.outer(2, [1, 2])",
        "np.add(k, 1, dtype=np.float32), np.sqrt([1.0, 4.0]), k * (1, 2, 3, 4, 5), [1] + k",
        "np.divide(1.0, a, out=np.zeros_like(a), where=a != 0)",
    ],
)
def test_ufunc_methods_and_keywords(source):
    agree(source, 1e-12, a=MATRIX, k=PLACES)


@pytest.mark.parametrize(
    "source",
    [
        "np.add.at(a[0], k, 1), np.negative.at(a[1], k)",
        "np.add.at(a, k, a[::-1]), np.maximum.at(a, (k, k[::-1]), k)",
        "np.add.at(a, (slice(1, 3), k), 2.0), np.multiply.at(a, a > 0, 2)",
    ],
)
def test_at_applies_each_repeat(source):
    check(compiled(source, "ak"), MATRIX, PLACES)


def test_at_checks_before_it_stores():
    a = np.zeros(2)
    with pytest.raises(IndexError, match="index 2 is out of bounds"):
        run("np.add.at(a, k, 1.0)", a=a, k=PLACES)
    assert not a.any()


@pytest.mark.parametrize(
    "source",
    ["a.sum(0), a.max(1)", "a.argmax(0), a.argmax()", "a.cumsum(0), a.cumsum(1), a.cumsum()"],
)
def test_on_threads(source):
    f = njit(parallel=True)(function_from(f"def f(a): return {source}"))
    for shape in [(700, 900), (200_000, 2), (3, 3)]:
        a = RNG.integers(0, 1000, shape).astype(np.float64)
        assert_same(f(a), f.py_func(a))
    assert "fr_rt_parallel" in f._listing("scalar")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_short_sums_of_every_length(dtype):
    a = np.random.default_rng(0).integers(-99, 99, 210).astype(dtype)
    agree("[(a[:n].sum(), a[: 3 * n : 3].sum()) for n in range(70)]", a=a)
