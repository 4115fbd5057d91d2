"""A length that is only compared is compared by its square, with the same answer."""

import re

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

rng = np.random.default_rng(0)


def compares_squares(f):
    return "fabs" in f._listing("scalar", f.signatures[0])


def awkward(dtype):
    info = np.finfo(dtype)
    ends = [0, info.smallest_subnormal, info.tiny, info.tiny**0.5, 1, 3, 4, 5, info.max**0.5]
    near = [np.nextafter(dtype(x), dtype(to)) for x in ends for to in (0, x, np.inf)]
    return np.array([*near, -0.0, -5, info.max, np.inf, -np.inf, np.nan], dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("operator", ["<", "<=", ">", ">="])
def test_ties_and_the_ends_of_the_range(dtype, operator):
    f = njit(
        function_from(f"""
            def f(x, y, limit, out):
                for i in range(len(out)):
                    out[i] = np.hypot(x[i], y[i]) {operator} limit[i]
                    if out[i] > 1:
                        break
        """)
    )
    x, y, limit = (each.ravel() for each in np.meshgrid(*[awkward(dtype)] * 3))
    with np.errstate(all="ignore"):
        check(f, x, y, limit, np.zeros(len(x), np.int64))
        x, y = rng.random((2, 500)).astype(dtype)
        check(f, x, y, np.hypot(x, y), np.zeros(500, np.int64))
    assert compares_squares(f)


def test_escape_times_of_complex_numbers_are_batched():
    @njit
    def escape_times(points):
        times = np.zeros(len(points), np.int64)
        for i in range(len(points)):
            z, count = points[i], 0
            while abs(z) <= 2 and count < 50:
                z, count = z * z + points[i], count + 1
            times[i] = count
        return times

    check(escape_times, np.r_[np.linspace(-2, 2, 33) + 0j, np.linspace(-2, 1, 99) + 0.3j])
    assert re.search(r"lt .* 3\.9+\d*:float64 lanes", escape_times._listing("scalar"))


def test_a_length_that_is_used_again_is_left():
    @njit
    def first_outside(z):
        for each in z:
            length = abs(each)
            if length > 1:
                return length
        return 0.0

    check(first_outside, np.array([0.5j, 3 + 4j]))
    assert not compares_squares(first_outside)
