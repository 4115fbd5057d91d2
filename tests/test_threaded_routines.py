"""Masks, histograms and ufunc.at under parallel=True."""

import numpy as np
import pytest
from support import assert_same, check
from test_fusion import jitted
from test_structure import count

SIZE = 600_000


def test_masks():
    body = "b = a[m]\na[m] = b[::-1]\nreturn b, np.nonzero(m), np.flatnonzero(m)"
    f, rng = jitted("a, m", body, parallel=True), np.random.default_rng(0)
    for shape in [(SIZE // 3, 3), (3, SIZE // 3 + 1), (1, SIZE), (0, 5), (2, 2)]:
        check(f, rng.integers(0, 99, shape, np.int16), rng.random(shape) < 0.4)
    ours, mask = rng.random((700, 900))[::-1, ::2], (rng.random((450, 700)) < 0.9).T
    theirs = ours.copy()
    assert_same((f(ours, mask), ours), (f.py_func(theirs, mask), theirs))


@pytest.mark.parametrize(
    "body",
    [
        "return np.bincount(k), np.bincount(k, w)",
        "return np.histogram(w, 7), np.histogram(k, np.array([0, 3, 40]), weights=w)",
        "a = np.full(60, -0.0)\nnp.add.at(a, k, w)\nreturn a, np.signbit(a)",
        "a = np.full((60, 2), -5)\nnp.maximum.at(a, k, k[:, None] - 20)\nreturn a",
        "a = np.zeros(120, np.int8)\nnp.add.at(a[::-2], k, 1)\nreturn a",
    ],
)
def test_tallies(body):
    f, rng = jitted("k, w", body, parallel=True), np.random.default_rng(0)
    for size in (1, 3, 100_001):
        check(f, rng.integers(0, 50, size), rng.integers(1, 9, size).astype(float))
    assert count(f, "lowered", "fork") > 0


def test_steps_that_cannot_be_regrouped_stay_in_order():
    body = "a = np.zeros(5, np.int64)\nnp.add.at(a, k, w)\nnp.subtract.at(a, k, k)\nreturn a"
    f, rng = jitted("k, w", body, parallel=True), np.random.default_rng(0)
    check(f, rng.integers(0, 5, 100_000), rng.normal(0, 2, 100_000))
    assert count(f, "lowered", "fork") == 0


def test_no_threads_unless_they_are_asked_for():
    f = jitted("k", "return np.bincount(k)")
    check(f, np.arange(5))
    assert count(f, "lowered", "fork") == 0
