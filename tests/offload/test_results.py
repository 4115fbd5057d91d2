"""New arrays that are returned are on the device, unless host arguments alone make them."""

import numpy as np
import pytest
from offloading import check, counts, notes
from support import assert_same

from ferrule import dpjit, to_device

X = np.arange(1.0, 13.0).reshape(3, 4)
CUDA = "cuda:0"


def test_new_arrays_are_made_on_the_device(device):
    def f(x, n):
        return np.zeros_like(x), np.ones(n), np.full_like(x, 2)[1:], np.arange(len(x))

    assert counts(check(f, device, X, 5))[1] == 0


def test_what_the_host_computes_is_copied_once(device):
    def f(x, n):
        out = np.zeros(n)
        for i in range(1, n):
            out[i] = out[i - 1] + i
        return out, out[::-2]

    compiled = check(f, device, X, 100)
    assert counts(compiled) == (0, 1)
    assert len(notes(compiled, "transfer")) == 1
    whole, part = compiled(to_device(X, device), 3)
    whole[2] = -1.0
    assert part[0] == -1.0


def either(x, n):
    if n == 0:
        return None
    return np.sort(-np.arange(n)) if n > 2 else np.zeros(len(x), np.int64)


def listed(x, n):
    return [np.ones_like(x) for _ in range(n)], "ab" + "c"[:n]


@pytest.mark.parametrize("function", [either, listed])
def test_branches_optionals_and_lists(function):
    f = dpjit(function)
    for n in (0, 1, 5):
        check(f, CUDA, X, n)


def test_what_comes_from_host_arguments_alone_stays_there():
    @dpjit
    def f(x, host):
        return np.zeros_like(host), np.cumsum(host) * 2, host * x.sum()

    zeros, sums, scaled = f(to_device(X, CUDA), X[0])
    assert_same((zeros, sums), (np.zeros(4), np.cumsum(X[0]) * 2))
    assert_same(scaled.copy_to_host(), X[0] * X.sum())
