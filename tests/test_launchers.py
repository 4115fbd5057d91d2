"""A function that only starts parallel loops is optimised lightly; one that works itself is not."""

import re

import numpy as np
import pytest
from support import check

from ferrule import njit, prange


def total(a, steps):
    s = 0.0
    for i in prange(len(a)):
        s += a[i]
    return s / steps


def stepped(a, steps):
    for t in range(steps):
        for _ in range(2):
            for i in prange(len(a)):
                a[i] += t


def array_style(a, steps):
    return a * steps + 1


def with_a_serial_loop(a, steps):
    for i in prange(len(a)):
        a[i] += steps
    for i in range(1, len(a)):
        a[i] += a[i - 1]


def seldom_launches(a, steps):
    s = 0
    for t in range(steps):
        s ^= t * t
        if t == 1:
            for i in prange(len(a)):
                a[i] += s
    return s


def light_functions(compiled):
    listing = compiled._listing("llvm", "(float64[::1], int64)")
    groups = re.findall(r"^attributes (#\d+) = .*\boptnone\b", listing, re.MULTILINE)
    found = re.findall(r"^define .*@fr\d+\.(\w+)\(.* (#\d+)", listing, re.MULTILINE)
    return [name for name, group in found if group in groups]


@pytest.mark.parametrize(
    ("function", "is_light"),
    [
        (total, True),
        (stepped, True),
        (array_style, True),
        (with_a_serial_loop, False),
        (seldom_launches, False),
    ],
)
@pytest.mark.filterwarnings("error")
def test_only_a_launcher_is_light(function, is_light):
    compiled = njit(function, parallel=True)
    assert light_functions(compiled) == [function.__name__] * is_light
    for size in (0, 1, 1000):
        check(compiled, np.arange(size, dtype=np.float64), 3)
