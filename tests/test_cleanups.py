"""Failing paths release every live array, in code whose size is in proportion to their number."""

import random
import re

import numpy as np
import pytest
from support import function_from

from ferrule import njit


def program(order, lag, read_as="x += 1 / int(b{}[0])"):
    """Each array is read `lag` statements after it is made, by a division that may fail."""
    made = [f"b{i} = a + {i}" for i in range(len(order))]
    read = [read_as.format(i) for i in order]
    steps = [*made[:lag], *sum(zip(made[lag:], read, strict=False), ()), *read[-lag:]]
    return function_from("\n    ".join(["def f(a):", "x = 0.0", *steps, "return x"]))


def programs(count):
    shuffled = random.Random(1).sample(range(count), count)
    return {
        "queue": program(range(count), count),
        "window": program(range(count), count // 2),
        "shuffled": program(shuffled, count),
        "branching": program(shuffled, count, "if len(a) > 1: x += 1 / int(b{}[0])"),
    }


@pytest.mark.parametrize("name", programs(2))
def test_each_failure_frees_all(name):
    plain = programs(18)[name]
    f = njit(plain)
    assert f(np.ones(2)) == plain(np.ones(2))
    for zero_at in range(18):
        with pytest.raises(ZeroDivisionError):
            f(np.full(2, -float(zero_at)))


@pytest.mark.parametrize("name", programs(2))
def test_releases_grow_with_the_number_of_arrays(name):
    listing = njit(programs(200)[name])._listing("scalar", "(float64[::1],)")
    assert 200 <= len(re.findall(r"\brelease\b", listing)) <= 10 * 200
