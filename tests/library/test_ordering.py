"""Sorting, searching, counting, distinct items and quantiles."""

import numpy as np
import pytest
from samples import DTYPES, agree, both_raise, edges, refused, run

import ferrule

_RNG = np.random.default_rng(0)
_CUBE = _RNG.integers(-9, 9, (4, 5, 6)) / 2
_HOLED = np.where(_RNG.random(_CUBE.shape) < 0.05, np.nan, _CUBE)
LAYOUTS = {
    "C": _HOLED,
    "F": np.asfortranarray(_HOLED),
    "strided": np.tile(_HOLED, 2)[::-1, :, ::-2],
}
TIMES = [np.dtype("M8[s]"), np.dtype("m8[D]")]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def scrambled(dtype, count):
    """Edge values with repeats, NaN and NaT among them."""
    if dtype.kind in "mM":
        values = edges("i8")[[0, 2, 3, 4, 5, 6, 9]].view(dtype)
    elif dtype.kind == "c":
        values = np.append(edges(dtype), complex(np.nan, 1)).astype(dtype)
    else:
        values = edges(dtype)
    return np.random.default_rng(count).choice(values, count)


@pytest.mark.parametrize("dtype", DTYPES + TIMES, ids=str)
def test_each_dtype(dtype):
    for count in 0, 1, 40, 700:
        a = scrambled(dtype, count)
        agree("np.sort(a), a.argsort(stable=True), a[np.argsort(a)], np.unique(a)", a=a)
        source = "np.searchsorted(s, a), s.searchsorted(a, 'right')"
        agree(source, s=np.sort(scrambled(dtype, 33)), a=a)


@pytest.mark.parametrize("dtype", DTYPES + TIMES, ids=str)
def test_partitions(dtype):
    spread = _RNG.integers(0, 10**6, 9000).astype(dtype)
    for a in scrambled(dtype, 9), scrambled(dtype, 700), spread, np.sort(spread):
        want = np.sort(a)
        for kth in [0], [-1], [len(a) // 2], [7, 2, 2, -3]:
            values, order = run("np.partition(a, k), a.argpartition(k)", a=a, k=np.array(kth))
            assert np.array_equal(np.sort(order), np.arange(len(a)))
            cuts = sorted({k % len(a) + extra for k in kth for extra in (0, 1)})
            for got in values, a[order]:
                pieces = [np.sort(piece) for piece in np.split(got, cuts)]
                np.testing.assert_array_equal(np.concatenate(pieces), want)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "source",
    [
        "np.sort(a, k), np.argsort(a, k, 'stable'), np.lexsort((a, a > 0), k), np.lexsort(a)",
        "np.partition(a, 2, k)[2, 2, 2], np.sort(a, None), a.argsort(None, 'mergesort')",
        "np.median(a, k), np.nanmedian(a, (k, k - 1), keepdims=True), np.nanmedian(a)",
        "np.percentile(a, 30, k), np.nanquantile(a, ((0, 0.3), (0.9, 1)), k, keepdims=True)",
        "np.searchsorted(np.arange(3), a), np.digitize(a, (2, 1, -1)), np.isin(a, (1, 0.5))",
        "np.unique(a, True, True, True), np.histogram(a, 4, (-3, 3), weights=a > 0)",
    ],
)
def test_any_layout_and_axis(source, layout):
    for axis in 0, 1, -1:
        agree(source, rtol=1e-15, a=LAYOUTS[layout], k=axis)


def test_sorts_in_place_along_any_axis():
    unaligned = np.zeros(_HOLED.size * 8 + 1, "u1")[1:].view("f8").reshape(_HOLED.shape)
    for a in np.empty_like(_HOLED), np.empty((4, 5, 12))[::-1, :, ::2], unaligned:
        for axis in 0, 1, -1:
            a[...] = _HOLED
            run("a.sort(k)", a=a, k=axis)
            np.testing.assert_array_equal(a, np.sort(_HOLED, axis))


def test_selects_in_a_parallel_loop():
    @ferrule.njit(parallel=True)
    def medians(a):
        out = np.empty(len(a))
        for i in ferrule.prange(len(a)):
            out[i] = np.median(a[i])
        return out

    a = _RNG.random((40, 1000))
    assert np.array_equal(medians(a), np.median(a, 1))


@pytest.mark.parametrize("dtype", ["i1", "u8", "f4", "f8"])
def test_quantiles(dtype):
    for count in 1, 2, 9, 1000, 1001:
        a = _RNG.integers(0, 60, count).astype(dtype)
        source = "np.median(a), np.quantile(a, 0.37), np.percentile(a, q), np.median(a[None], 1)"
        agree(source, rtol=1e-6, a=a, q=np.array([0, 12.5, 50, 99, 100]))
        agree("np.nanpercentile(a, (10, 75))", rtol=1e-6, a=a)


@pytest.mark.parametrize("method", ["lower", "higher", "nearest", "midpoint"])
def test_methods_of_quantiles(method):
    for a in _RNG.integers(0, 99, (2, 400)), _HOLED[0].astype("f4"):
        agree(f"np.quantile(a, q, 1, method='{method}')", a=a, q=np.array([0, 0.3, 0.5], "f4"))


@pytest.mark.parametrize(
    "source",
    [
        "np.sort([n, 1]), np.argsort((2.5, n)), np.argsort(np.array(n)), np.sort(m[:0], 0)",
        "np.median(v[:0]), np.median(n), np.median([1, n]), np.median(m[:0], 1), np.median(m, ())",
        "np.nanmedian(v * np.nan), np.median(m, 0, np.zeros(3)), np.median(v * np.inf)",
        "np.searchsorted(v, 2, sorter=np.argsort(v)), np.searchsorted((1, 2), n), np.digitize(n, (1, 9))",
        "np.searchsorted(v[:0], v), np.searchsorted(k[:2], np.array(2.5)), np.digitize(v, k[:2], True)",
        "np.bincount(k), np.bincount(k, v), np.bincount(k[::-2], minlength=9), np.bincount(k[:0])",
        "np.bincount(k > 1), np.bincount(k.astype('u1'), k, n), np.bincount([1, n])",
        "np.histogram(v), np.histogram(k, n), np.histogram(v[:0], 2), np.histogram(v[:1], 2)",
        "np.histogram(m, (0, 1, 1, n)), np.histogram(v, v[:1]), np.histogram(v, n, weights=k)",
        "np.histogram(v, n, density=True), np.histogram(k, [0.0, 2.5, 9.0], None, True, v)",
        "np.histogram(v.astype('f4'), 7), np.histogram_bin_edges(v, n, (0, 1))",
        "np.unique(k, return_counts=True), np.unique(k[:0], True, True, True), np.unique(n)",
        "np.unique(m, True, True, True, 0), np.unique(m, axis=-1), np.unique(v * np.nan, equal_nan=False)",
        "np.isin(k, m), np.isin(k, (n, 2**60), invert=True), np.isin(v, np.arange(40) / 2), np.isin(n, k[:0])",
        "np.union1d(k, v), np.intersect1d(k, m), np.setdiff1d(k, (1, 2)), np.setxor1d(m, k)",
        "np.intersect1d(k, m, return_indices=True), np.setdiff1d(v, k, True), np.setxor1d(k[:0], k[:0])",
    ],
)
def test_keywords_and_small_cases(source):
    v, k = np.array([2.5, 0.1, 7.0, 1.0, 3.0]), np.array([1, 4, 1, 0, 7])
    agree(source, rtol=1e-15, n=3, v=v, k=k, m=np.array([[3, 1, 3], [0, 4, 0], [3, 1, 3]]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_values_on_the_edges_of_bins(dtype):
    for count in 1, 3, 10, 49, 1000:
        a = np.linspace(-0.3, 1.1, 2 * count + 1).astype(dtype)
        agree("np.histogram(a, n), np.histogram(a, n, (0.1, 0.7))", a=a, n=count)


@pytest.mark.parametrize(
    "source",
    [
        "np.sort(v, 1)",
        "np.partition(v, 3)",
        "np.argpartition(v, (0, -4))",
        "np.lexsort((v, v[1:]))",
        "np.searchsorted(v, 9.0, sorter=np.array([0, 1, 7]))",
        "np.digitize(1, v)",
        "np.bincount(np.array([1, -1]))",
        "np.bincount((1, 2), v)",
        "np.histogram(v, 0)",
        "np.histogram(v, v)",
        "np.histogram(v * np.inf)",
        "np.histogram(v, 2, (1, 0))",
        "np.quantile(v, 1.5)",
        "np.percentile(v, v * np.nan)",
        "np.median(v[None], (0, -2))",
    ],
)
def test_bad_values(source):
    both_raise(ValueError, source, v=np.array([2.0, 1.0, 3.0]))


def test_refusals():
    v = np.ones(3)
    refused("real numbers", "np.median(v * 1j)", v=v)
    refused("the method must be one of", "np.quantile(v, 0.5, method='hazen')", v=v)
    refused("array of integers", "np.bincount(v)", v=v)
    refused("'bins' must be", "np.histogram(v, 'auto')", v=v)
    refused("must be a constant", "np.unique(v, b)", v=v, b=True)
