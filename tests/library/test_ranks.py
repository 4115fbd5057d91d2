"""Partitions and quantiles, at lengths on both sides of each change of method."""

import numpy as np
import pytest
from support import assert_same, check

from ferrule import njit

rng = np.random.default_rng(0)
LENGTHS = (1, 2, 64, 65, 66, 300, 4096, 4097)
REALS = (np.uint8, np.int16, np.int32, np.int64, np.uint64, np.float32, np.float64)


def samples(n, dtype):
    spread = rng.integers(-(10**6), 10**6, n)
    for values in (spread, np.sort(spread), np.sort(spread)[::-1], spread % 3, spread * 0):
        yield values.astype(dtype)


@njit
def partitions(a, rank):
    return np.partition(a, rank), a[np.argpartition(a, rank)]


def assert_partitioned(a, rank):
    want = np.sort(a)
    for got in partitions(a, rank):
        sides = np.sort(got[:rank]), got[rank : rank + 1], np.sort(got[rank + 1 :])
        assert_same(np.concatenate(sides), want)


@pytest.mark.parametrize("dtype", [*REALS, np.bool_, np.complex128, "m8[s]"])
def test_each_side_holds_its_own_items(dtype):
    for n in LENGTHS:
        for a in samples(n, dtype):
            for rank in {0, n // 3, n - 1}:
                assert_partitioned(a, rank)


@pytest.mark.parametrize(("dtype", "missing"), [("f8", np.nan), ("f4", -np.nan), ("m8[s]", "NaT")])
def test_what_is_missing_comes_last(dtype, missing):
    a = next(samples(300, dtype))
    a[::3] = missing
    for rank in (0, 199, 200, 299):
        assert_partitioned(a, rank)


@pytest.mark.parametrize("dtype", REALS)
def test_medians_and_percentiles(dtype):
    f = njit(lambda a: (np.median(a), np.percentile(a, (10, 75), method="lower")))
    for n in LENGTHS:
        for a in samples(n, dtype):
            check(f, a, rtol=1e-6)


def test_medians_along_an_axis_with_nans():
    f = njit(lambda a: (np.median(a, axis=1), np.nanmedian(a, axis=0), np.nanquantile(a, 0.3)))
    a = rng.random((130, 90))
    a[::7, ::5] = np.nan
    check(f, a, rtol=1e-14)
