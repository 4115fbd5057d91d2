"""Ordinary programs that a JIT for Python must not get wrong: memory."""

import gc
import os
import weakref

import numpy as np
import pytest
from support import check_raises, isolated, measures_memory

from ferrule import njit


def resident_megabytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def assert_no_growth(action):
    """Each action allocates 2 MB, so a leak shows as 200 MB."""
    action()
    before = resident_megabytes()
    for _ in range(100):
        action()
    gc.collect()
    growth = resident_megabytes() - before
    assert growth < 50, f"grew by {growth:.0f} MB"


@measures_memory
@isolated
def test_arrays_are_freed_when_a_callee_raises():
    @njit
    def require_converged(residual):
        if residual > 1e-6:
            raise ArithmeticError("no convergence")

    @njit
    def solve(n):
        work = np.ones(n)
        require_converged(work[n // 2])
        return work

    assert_no_growth(lambda: check_raises(ArithmeticError, solve, 250_000))


def test_argument_is_released_after_an_exception():
    @njit
    def portion(people):
        return 100 // people

    @njit
    def share_out(pots, people):
        each = portion(people)
        pots[:] = each

    pots = np.zeros(4)
    alive = weakref.ref(pots)
    with pytest.raises(ZeroDivisionError):
        share_out(pots, 0)
    del pots
    gc.collect()
    assert alive() is None


@measures_memory
@isolated
def test_generator_left_early_frees_its_arrays():
    @njit
    def positives(a):
        for x in a:
            if x > 0:
                yield x

    @njit
    def first_positive(n):
        for x in positives(np.ones(n)):
            return x
        return 0.0

    assert_no_growth(lambda: first_positive(250_000))
