"""Differences, convolution, interpolation and statistics."""

import numpy as np
import pytest
from samples import DTYPES, agree, both_raise, edges, refused, run

_RNG = np.random.default_rng(0)
_GRID = _RNG.random((4, 6)) * 20 + 1
LAYOUTS = {"C": _GRID, "F": np.asfortranarray(_GRID), "strided": np.tile(_GRID, 2)[::-1, ::-2]}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_each_dtype(dtype):
    a = np.array([3, 0, 9, 4, 1, 7, 2]).astype(dtype)
    agree("np.diff(a), np.convolve(a, a[:3]), np.correlate(a[:4], a, 'same')", a=a)
    if dtype.char in "hLfD":
        source = "np.gradient(a), np.trapezoid(a), np.polyval(a[:2], a), np.average(a, weights=a)"
        agree(source + ", np.angle(a), np.cov(a, a[::-1])", rtol=1e-6, a=a)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "source",
    [
        "np.diff(a, axis=k), np.diff(a, k + 2, k), np.diff(a, 1, k, 0, a), np.ediff1d(a, 1, a[0])",
        "np.gradient(a, 0.5, axis=k), np.unwrap(a, axis=k), np.trapezoid(a, a * a, axis=k)",
        "np.average(a, k), np.average(a, k, a * a, True), np.average(a, -1, a[0], keepdims=True)",
        "np.cov(a, rowvar=k), np.corrcoef(a, a[::-1], k), np.interp(a, (2, 9, 15), a[0, :3])",
    ],
)
def test_any_layout_and_axis(source, layout):
    for axis in 0, -1:
        agree(source, rtol=1e-12, a=LAYOUTS[layout], k=axis)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolution_of_any_lengths(mode, dtype):
    for n, m in (1, 1), (5, 4), (4, 5), (4, 9), (3, 8), (200, 3), (6, 200), (300, 70):
        a, v = (
            _RNG.integers(-9, 9, 2 * size).astype(dtype[0].replace("c", "f8")) for size in (n, m)
        )
        a, v = (x.view(dtype) if dtype == "c16" else x[::2].astype(dtype) for x in (a, v))
        agree(f"np.convolve(a, v, '{mode}'), np.correlate(a, v, '{mode}')", a=a, v=v)


@pytest.mark.parametrize(
    "source",
    [
        "np.diff(v, 0), np.diff(v, 9), np.diff(v[:0]), np.diff([1, n]), np.ediff1d(v[:1], to_begin=n)",
        "np.diff(t), np.diff(t, 2), np.diff(np.diff(t)), np.ediff1d(t)",
        "np.gradient(m), np.gradient(m, 2, v[:3]), np.gradient(v[:2])",
        "np.gradient(v * v, v, edge_order=2), np.gradient(m, n, axis=(1, 0), edge_order=2)",
        "np.trapezoid(v, dx=0.1), np.trapezoid(m, v[:3]), np.trapezoid(v[:0]), np.trapezoid(v, v)",
        "np.interp(n, v, v * v), np.interp(-n, v, v, -1, 2), np.interp(v, v[:1], v[:1], right=0)",
        "np.interp(v - 1, v, v * 1j + 2), np.interp(v, v, v[::-1], period=n), np.interp(np.array(n), v, v)",
        "np.polyval(v, n), np.polyval((1, 2, n), m), np.polyval(v[:0], v), np.polyval([1, 2], 1j)",
        "np.sinc(v), np.sinc(0), np.sinc(m.astype('f4') / 7), np.angle(v + 1j, True), np.angle(-n)",
        "np.isposinf(1 / v), np.isneginf(-1 / v), np.isreal(v * 1j), np.iscomplex(n), np.isreal(m)",
        "np.isrealobj(m), np.iscomplexobj([1j]), np.isclose((0, n), v[:2]), np.allclose([n], n)",
        "np.vecdot(v * 1j, v), np.vecdot(m, m[0]), np.matvec(m, v[:3]), np.vecmat(m * 1j, m)",
        "np.unwrap(v * n, 5), np.unwrap(m, period=4), np.unwrap(v[:0]), np.unwrap(v, period=1.0)",
        "np.average(v), np.average(m, returned=True), np.average(m, (1, 0), m.T), np.average(m, 0, v[:3], True)",
        "float(np.cov(v)), np.cov(m, bias=True), np.cov(m, m[0], ddof=2), np.cov(m, dtype='f4')",
        "np.cov(m, fweights=(1, 2, n)), np.cov(m, aweights=v[1:4], fweights=m[0]), np.cov(m * (1 + 2j))",
        "np.corrcoef(v), np.corrcoef(v, v * v), np.corrcoef(m + 1j * m.T), np.corrcoef(m * 0)",
    ],
)
def test_keywords_and_small_cases(source):
    v, m = np.array([0.0, 0.7, 2.5, 3.2, 7.1]), np.array([[3, 1, 8], [2, 4, 1], [9, 6, 5]])
    t = np.array(["2020-01-01", "2020-03-01", "NaT", "2021-01-01"], "M8[D]")
    agree(source, rtol=1e-6, n=3, v=v, m=m, t=t)


@pytest.mark.parametrize("window", ["bartlett", "blackman", "hamming", "hanning"])
def test_windows(window):
    for n in -1, 0, 1, 2, 9, 64:
        got = run(f"np.{window}(n)", n=n)
        np.testing.assert_allclose(got, getattr(np, window)(n), 0, 1e-15, strict=True)


def test_interpolation_of_special_values():
    xp, x = np.array([-2.5, 0.0, 0.0, 0.5, 1.5, 3.0]), edges("f8")
    for fp in xp * xp, np.array([1, np.inf, np.inf, np.inf, 2, np.nan]):
        for points in x, np.sort(x):
            agree("np.interp(x, p, q)", x=points, p=xp, q=fp)


@pytest.mark.parametrize(
    ("error", "source"),
    [
        (ValueError, "np.diff(v, -1)"),
        (ValueError, "np.diff(v, axis=1)"),
        (ValueError, "np.gradient(v[:1])"),
        (ValueError, "np.gradient(v, v[1:])"),
        (ValueError, "np.convolve(v, v[:0])"),
        (ValueError, "np.interp(1, v, v[1:])"),
        (ValueError, "np.interp(1, v[:0], v[:0])"),
        (ValueError, "np.vecdot(v, v[1:])"),
        (ValueError, "np.cov(v, v[1:])"),
        (ValueError, "np.cov(v, aweights=-v)"),
        (ValueError, "np.average(v[None], 0, v)"),
        (ZeroDivisionError, "np.average(v, weights=v * 0)"),
    ],
)
def test_bad_values(error, source):
    both_raise(error, source, v=np.array([1.0, 2.0, 3.0]))


def test_refusals():
    m = np.ones((2, 2))
    refused("1 or more dimensions", "np.diff(m[0, 0])", m=m)
    refused("must be 1-dimensional", "np.convolve(m, m)", m=m)
    refused("mode must be", "np.correlate(m[0], m[0], 'wrap')", m=m)
