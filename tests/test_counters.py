"""Loops that are kept from LLVM's strength reduction, and those that need it."""

import platform
import re

import numpy as np
import pytest
from support import check

from ferrule import njit

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 hides counters")


def neighbours(a, out, start):
    for i in range(start, len(a) - 1):
        out[i] = a[i - 1] + a[i + 1]


def last_counter(a, limit):
    i = -1
    for i in range(len(a)):
        if a[i] > limit:
            break
        a[i] += i
    return i


def copy(a, out):
    for i in range(len(a)):
        out[i] = a[i] + 1


compiled_neighbours = njit(neighbours)


@pytest.mark.parametrize("start", [-2, 1, 3])
@pytest.mark.parametrize("shift", [None, 0, 1, 5])
def test_every_length_and_overlap_agrees_with_python(start, shift):
    for size in range(4, 45):
        results = []
        for function in (neighbours, compiled_neighbours):
            memory = np.arange(120.0) ** 2
            at = 60 if shift is None else shift
            function(memory[:size], memory[at : at + size], start)
            results.append(memory)
        np.testing.assert_array_equal(*results)


def test_the_counter_is_right_after_either_exit():
    compiled = njit(last_counter)
    for size, limit in [(0, 0), (1, 5), (9, -1), (9, 4), (9, 100)]:
        check(compiled, np.arange(size), limit)


@on_x86
def test_a_contiguous_loop_and_its_remainders_are_hidden():
    listing = njit(copy)._listing("llvm", "(float64[::1], float64[::1])")
    assert listing.count("= freeze i64") >= 2


@on_x86
def test_a_strided_loop_still_multiplies_nothing():
    assembly = njit(copy)._listing("assembly", "(float64[:], float64[:])")
    loops = re.findall(r"^(\.LBB\w+):\n((?:\t.*\n)*?)\tj\w+\t\1$", assembly, re.MULTILINE)
    stores = [body for _, body in loops if "addsd" in body]
    assert stores
    assert not any("imul" in body for body in stores)
