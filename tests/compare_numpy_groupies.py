"""Compare numpy-groupies' Numba back end, on Ferrule, with its NumPy back end.

Usage: compare_numpy_groupies.py DTYPE. It prints each function that it compared.
"""

import itertools
import sys
import warnings

import ferrule.as_numba

# isort: split
import numba
import numpy as np
import numpy_groupies
from numpy_groupies import npg_numba, npg_numpy, npg_purepy
from numpy_groupies.npg_numba import mt
from numpy_groupies.registry import function_names
from support import assert_same, no_leaks

GROUPS = 60
SERIAL, THREADED = 3000, mt.MT_MIN_VALUES + 1
OPTIONS = {
    "quantile": [{"q": 0.3}, {"q": 0.3, "method": "nearest"}, {"method": "midpoint"}],
    "percentile": [{"q": 80.0}, {"q": 80.0, "method": "lower"}],
    "sort": [{}, {"reverse": True}],
    "topk": [{}, {"k": 40, "largest": False}],
    "var": [{}, {"ddof": 1}],
}


def make_input(dtype, count):
    """Group 0 is all NaN, groups 1 to 9 have some, and group 10 is empty."""
    rng = np.random.default_rng(count)
    groups = rng.integers(0, GROUPS, count)
    groups[groups == 10] = 11
    if dtype.kind in "biu":
        return groups, rng.integers(-3 if dtype.kind == "i" else 0, 6, count).astype(dtype)
    # Near 1, so that long products stay finite; rounded, so that values repeat.
    values = rng.uniform(0.9, 1.1, count).round(3).astype(dtype)
    if dtype.kind == "c":
        values += 1j * rng.uniform(-0.1, 0.1, count).round(2)
    values[(groups == 0) | ((groups < 10) & (rng.random(count) < 0.1))] = np.nan
    return groups, values


def expected(groups, values, function, **options):
    try:
        return npg_numpy.aggregate(groups, values, function, **options)
    except NotImplementedError:  # cumprod, cummin and cummax
        is_widened = function.endswith("prod") and values.dtype.kind in "bi"
        answer = npg_purepy.aggregate(groups, list(values), function, **options)
        return np.array(answer, np.int64 if is_widened else values.dtype)


def compare(groups, values, function, **options):
    try:
        want = expected(groups, values, function, **options)
    except TypeError:  # such as the skew of complex numbers
        np.testing.assert_raises(
            TypeError, npg_numba.aggregate, groups, values, function, **options
        )
        return
    got = npg_numba.aggregate(groups, values, function, **options)
    if want.dtype == object:
        assert_same([list(group) for group in got], [list(group) for group in want])
    elif want.dtype.kind in "fc":
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        tolerance = np.finfo(want.dtype).eps ** 0.5
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    else:
        assert_same(got, want)


def back_ends_differ(name, options, values):
    """These cases fail under Numba too, through faults in the package's handling of bools."""
    if values.dtype != bool:
        return False
    if name in ("quantile", "percentile"):  # NumPy cannot interpolate between bools
        return options.get("method") not in ("nearest", "lower")
    return name in ("var", "std") and len(values) == THREADED  # reads memory that it never set


def spread(values):
    return np.abs(values * 1.0 - values[0]).max()


def compare_labels(groups, values):
    for sort in (False, True):
        assert_same(
            npg_numba.to_labels(values, sort=sort), numpy_groupies.to_labels_np(values, sort=sort)
        )
    for name in ("step_count", "step_indices"):
        assert_same(getattr(npg_numba, name)(groups), getattr(npg_numpy, name)(groups))
    assert_same(npg_numba.unpack(groups, values[:GROUPS]), values[groups])


@numba.njit
def summary(groups, values):
    """The package's kernels are overloads, which users call from their own compiled code."""
    return npg_numba.nansum(groups, values), npg_numba.len(groups, values, fill_value=-1)


def main(dtype):
    assert numba.njit is ferrule.njit
    assert numpy_groupies.aggregate is npg_numba.aggregate
    inputs = [make_input(dtype, count) for count in (SERIAL, THREADED)]
    for name in function_names():
        print(name, flush=True)
        family = name.removeprefix("nan")
        for options, (groups, values) in itertools.product(OPTIONS.get(family, [{}]), inputs):
            if not back_ends_differ(family, options, values):
                compare(groups, values, name, **options)
    for groups, values in inputs:
        compare(groups, values, spread, dtype=np.float64)
        compare_labels(groups, values)
        assert_same(summary(groups, values), summary.py_func(groups, values), rtol=1e-3)
    for bad_groups in (groups - 1, groups + 1):
        np.testing.assert_raises(ValueError, npg_numba.aggregate, bad_groups, values, size=GROUPS)
    assert npg_numba.ops.reductions.sum_k.plain.mt_driver.signatures, "no threaded path was taken"


if __name__ == "__main__":
    warnings.simplefilter("error", numba.errors.NumbaPerformanceWarning)  # a loop lost its threads
    with no_leaks(), mt.forced_threads(2), np.errstate(all="ignore"):
        main(np.dtype(sys.argv[1]))
