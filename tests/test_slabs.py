"""A stencil that updates its own array goes through a temporary of a few rows."""

import numpy as np
import pytest
from support import assert_same, function_from

from ferrule import njit

STORES = [
    "u[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]",
    "u[k:] = u[: len(u) - k] * 2 + u[k:]",
    "u[: len(u) - k, 1:] += u[k:, :-1]",
    "u[1:] = u[:-1][::-1] + u[1:]",
    "u[1:, :] = u[:-1, :] - u[0]",
    "u[1:][::-1] = u[:-1][::-1] + 1",
    "u[1:, 1:] = u[:-1, :-1] + other[1:, :-1]",
]
LAYOUTS = [lambda a: a, lambda a: a.T, lambda a: a[::2, ::-1], lambda a: a[::-1, 1::2]]


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("rank", [2, 3])
def test_the_result_is_numpys(store, rank):
    f = function_from(f"def f(u, other, k):\n    {store}")
    array = f"float64[{', '.join(':' * rank)}]"
    compiled = njit(f"({array}, {array}, int64)")(f)
    rng = np.random.default_rng(0)
    for shape in [(2, 2, 3), (7, 2100, 1), (300, 21, 2), (64, 64, 0), (37, 300, 3)]:
        for lay_out in LAYOUTS:
            ours = rng.random(shape[:rank])
            theirs = ours.copy()
            for k in (0, 1, 2, 29):
                for function, u in ((compiled, lay_out(ours)), (f, lay_out(theirs))):
                    if len(u):
                        function(u, u[::-1] if k == 2 else u, min(k, len(u)))
                assert_same(ours, theirs)


def test_a_dense_destination_is_shifted_too():
    f = function_from(f"def f(u, k):\n    {STORES[1]}")
    compiled = njit(f)
    for order in "CF":
        for k in (1, 5, 150):
            ours = np.random.default_rng(k).random((200, 130)).copy(order)
            theirs = ours.copy()
            compiled(ours, k), f(theirs, k)
            assert_same(ours, theirs)
