"""Lengths past 2^31. They need 7 GB and a minute, so they run only with FERRULE_SLOW_TESTS=1."""

import operator
import os

import numpy as np
import pytest

from ferrule import algorithms

pytestmark = pytest.mark.skipif(not os.environ.get("FERRULE_SLOW_TESTS"), reason="slow")

N = 2**31 + 5


@pytest.fixture
def a():
    items = np.ones(N, np.uint8)
    items[-3:] = 9, 0, 7
    return items


def test_reduce_and_scan(a):
    total = (N + 13) % 256
    assert algorithms.reduce(operator.add, a, 0) == total
    assert algorithms.scan(operator.add, a, 0)[-1] == total


def test_gather_partition_and_sort(a):
    assert algorithms.gather(a, np.array([N - 1, N - 3])).tolist() == [7, 9]
    result, count = algorithms.partition(lambda x: x == 1, a)
    assert (count, result[-4:].tolist()) == (N - 3, [1, 9, 0, 7])
    algorithms.radix_sort(a, out=result)
    assert result[[0, 1, -3, -2, -1]].tolist() == [0, 1, 1, 7, 9]
