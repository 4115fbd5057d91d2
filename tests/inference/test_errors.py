"""Each file in errors/ holds a program, a rule, and the message that the program must raise."""

import math
import runpy
import traceback
from pathlib import Path

import numpy as np
import pytest

from ferrule import njit, prange
from ferrule.errors import TypingError

SEPARATOR = "-" * 40 + "\n"
CASES = sorted(Path(__file__).with_name("errors").glob("*.txt"))


def message_of(program, folder):
    script = folder / "example.py"
    script.write_text(program)
    with pytest.raises(TypingError) as caught:
        runpy.run_path(str(script), {"np": np, "math": math, "njit": njit})
    return str(caught.value).replace(str(script), script.name)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_message(case, tmp_path):
    program, expected = case.read_text().split(SEPARATOR)
    assert message_of(program, tmp_path) == expected.rstrip()
    assert len(expected.splitlines()) <= 10


def last_frame(error, f, *args):
    with pytest.raises(error) as caught:
        f(*args)
    frame = traceback.extract_tb(caught.value.__traceback__)[-1]
    return frame.filename, frame.name, frame.line


def test_traceback_ends_at_the_line_that_raised():
    @njit
    def f(x):
        if x < 0:
            raise ValueError("negative")
        return 1 // x

    assert last_frame(ValueError, f, -1) == (__file__, "f", 'raise ValueError("negative")')
    assert last_frame(ZeroDivisionError, f, 0) == (__file__, "f", "return 1 // x")


@pytest.mark.parametrize("inline", ["always", "never"])
def test_traceback_ends_in_the_callee(inline):
    @njit(inline=inline, boundscheck=True)
    def pick(x, i):
        return x[i]

    f = njit(lambda x: pick(x, 5))
    assert last_frame(IndexError, f, np.ones(2)) == (__file__, "pick", "return x[i]")


def test_traceback_from_the_library_or_a_thread_shows_the_users_line():
    @njit(parallel=True)
    def f(x, y):
        for i in prange(len(x)):
            x[i] = 1 // int(x[i])
        return x + y

    assert last_frame(ValueError, f, np.ones(2), np.ones(3))[1:] == ("f", "return x + y")
    assert last_frame(ZeroDivisionError, f, np.zeros(9), np.ones(9))[2] == "x[i] = 1 // int(x[i])"
