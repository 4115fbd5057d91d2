"""Ordinary programs that a JIT for Python must not get wrong: recursion, signals and `except`."""

import math
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import check, check_raises, isolated

from ferrule import njit


def assert_interruptible(call):
    """SIGINT arrives during the call; SIGALRM ends a process that ignores it."""
    send = f"import os, time; time.sleep(0.2); os.kill({os.getpid()}, {signal.SIGINT:d})"
    signal.alarm(30)
    with pytest.raises(KeyboardInterrupt), subprocess.Popen([sys.executable, "-c", send]):
        call()
    signal.alarm(0)


@isolated
def test_runaway_recursion_raises_recursion_error():
    @njit
    def root_of(parent, node):
        if parent[node] == node:
            return node
        root = root_of(parent, parent[node])
        parent[node] = root
        return root

    check_raises(RecursionError, root_of, np.array([1, 2, 0]), 0)
    check(root_of, np.array([1, 2, 2]), 0)


@isolated
def test_ctrl_c_interrupts_a_long_loop():
    @njit
    def orbit(x, steps):
        for _ in range(steps):
            x = 3.9 * x * (1.0 - x)
        return x

    check(orbit, 0.2, 5, rtol=1e-12)
    assert_interruptible(lambda: orbit(0.2, 10**15))
    check(orbit, 0.2, 5, rtol=1e-12)


def test_except_matches_the_named_class_only():
    @njit
    def ratio(a, b):
        try:
            if a < 0:
                raise ValueError("negative")
            return a / b
        except ZeroDivisionError:
            return math.inf

    check(ratio, 3.0, 2.0)
    check(ratio, 3.0, 0.0)
    check_raises(ValueError, ratio, -3.0, 2.0, match="negative")
