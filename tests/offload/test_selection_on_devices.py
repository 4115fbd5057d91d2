"""Masks, gathers, scatters, histograms and products, whose forms on the host are sequential."""

import numpy as np
import pytest
from offloading import check

from ferrule import dpjit, to_device

CUDA = "cuda:0"
rng = np.random.default_rng(0)
X = rng.integers(-9, 10, (70, 5)).astype(np.float64)
AT = rng.integers(-70, 70, 200)


def masks(x):
    x[x > 5] = 0.0
    x[x < 0] = x[x < 0][::-1]
    return x[x > 1], x[x > 100]


def scatters(x, at):
    rows = x[at]
    x[at] = rows + np.arange(len(at))[:, None]
    return rows


def test_masks(device):
    check(masks, device, X)


def test_the_last_store_of_a_scatter_wins(device):
    check(scatters, device, X, AT)


def test_matrix_product(device):
    check(lambda a, b: a @ b, device, X, X[:5, :3])


def store_number(x, at):
    x[at, 1] = -1.0


def store_columns(x, at):
    x[:, at[:7] % 5] = x[:, :1] * np.arange(7)


def add_at(x, at):
    small = np.zeros(2, np.int8)
    np.add.at(small, np.array([1, 1]), 2)
    np.add.at(x, at, small[1])


def store_rows_by_mask(x, at):
    x[x[:, 0] > 0] = x[0]


@pytest.mark.parametrize(
    "function",
    [
        store_number,
        store_columns,
        store_rows_by_mask,
        add_at,
        lambda x, at: np.searchsorted(np.arange(-5, 5), x, "right"),
        lambda x, at: (x[at, at % 5], x[:, np.array([4, 0])], np.take(x, at)),
        lambda x, at: (np.nonzero(x > 0), np.flatnonzero(at > 0), x.T[x.T < 0]),
        lambda x, at: np.take_along_axis(x, at.reshape(40, 5), 0),
        lambda x, at: (np.bincount(at + 70), np.bincount(at[:70] + 70, x[:, 0])),
        lambda x, at: np.histogram(x, 7)[0],
        lambda x, at: (np.concatenate((x, x[:2])), np.roll(x, 2, 1)),
        lambda x, at: (x @ x[0], x[:, 0] @ x, x[0] @ x[1]),
        lambda x, at: (at.reshape(4, 10, 5) @ x.T, (x > 0) @ (x.T > 8), x[:, :0] @ x[:0]),
    ],
)
def test_other_forms(function):
    check(function, CUDA, X, AT)


def test_a_bad_store_changes_nothing():
    def by_mask(x, values):
        x[x > 0] = values

    x = to_device(X, CUDA)
    with pytest.raises(IndexError, match="index 70 is out of bounds"):
        dpjit(store_number)(x, to_device(np.array([0, 70]), CUDA))
    with pytest.raises(ValueError, match="cannot assign 5 input values"):
        dpjit(by_mask)(x, x[0])
    np.testing.assert_array_equal(x.copy_to_host(), X)
