"""An item that one iteration stores and the next loads is passed in a register."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from support import assert_same, check, function_from

from ferrule import njit

rng = np.random.default_rng(0)


def diffusion(steps="1, m - 1", on="+", also="pass"):
    return njit(
        function_from(f"""
            def f(a, k):
                n, m = a.shape
                for y in range(n - 1):
                    for x in range({steps}):
                        error = a[y, x] - 0.5
                        a[y, x {on} 1] += error * 0.5
                        a[y + k, x] += error * 0.25
                        {also}
        """)
    )


def is_relayed(f):
    return any("phi" in line and "float64" in line for line in f._listing("scalar").splitlines())


@pytest.mark.parametrize(("steps", "on"), [("1, m - 1", "+"), ("m - 2, 0, -1", "-")])
def test_in_both_directions_and_when_the_rows_are_one(steps, on):
    f = diffusion(steps, on, f"a[y + k, x {on} 1] *= 0.75")
    for m in (0, 2, 9, 10, 40):
        for k in (1, 0, -1):
            check(f, rng.random((4, m)), k)
    assert is_relayed(f)


def test_a_later_store_to_the_item_counts():
    check(diffusion(also="if error > 0: a[y, x + 1] = 0.125"), rng.random((4, 40)), 1)


@pytest.mark.parametrize("stride", [0, 8, 24, 320])
def test_rows_that_overlap(stride):
    f, ours = diffusion(), rng.random(200)
    theirs = ours.copy()
    f(as_strided(ours, (4, 40), (stride, 8)), 1)
    f.py_func(as_strided(theirs, (4, 40), (stride, 8)), 1)
    assert_same(ours, theirs)
