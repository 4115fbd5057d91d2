"""Edge values for each dtype, and a check that compiles one expression."""

import cmath
import copy
import functools

import numpy as np
import pytest
from support import assert_same, function_from

import ferrule

DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16".split()]
_FLOATS = [0.0, -0.0, 0.1, -0.5, 0.5, 1.0, -1.0, 1.5, 2.0, -2.5, 3.0, 7.25, -20.0, 1e-10, 1e10]
_SPECIALS = [np.inf, -np.inf, np.nan]


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        near = [info.min, info.min + 1, -64, -7, -1, 0, 1, 2, 3, 7, 8, 31, 32, 63, 64, info.max]
        return np.array([n for n in near if n >= info.min], dtype)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return np.array([*_FLOATS, *_SPECIALS, info.max, info.tiny, info.smallest_subnormal], dtype)
    parts = [0.0, -0.0, 0.5, -1.0, 1.0, 2.0, -3.25]
    return np.array([complex(x, y) for x in parts for y in parts], dtype)


@functools.cache
def compiled(source, parameters):
    """Compile an expression, or statements that end in `return`, of one-letter parameters."""
    body = source if "return" in source else f"return {source}"
    text = f"def f({', '.join(parameters)}):\n    {body}"
    return ferrule.njit(function_from(text, cmath=cmath))


def agree(source, rtol=0.0, **arguments):
    """The result matches Python's. Arguments keep their layout, and must not be changed."""
    f = compiled(source, tuple(arguments))
    before = copy.deepcopy(tuple(arguments.values()))
    with np.errstate(all="ignore"):
        want = f.py_func(*arguments.values())
    assert_same(f(*arguments.values()), want, rtol)
    assert_same(tuple(arguments.values()), before)


def both_raise(error, source, match=None, **arguments):
    f = compiled(source, tuple(arguments))
    for version in (f.py_func, f):
        with pytest.raises(error, match=match):
            version(*copy.deepcopy(tuple(arguments.values())))


def run(source, **arguments):
    return compiled(source, tuple(arguments))(*arguments.values())


def result_type(source, **arguments):
    """The dtype of a scalar result, which Python's numbers do not show."""
    return run(f"np.array({source})", **arguments).dtype


def refused(match, source, **arguments):
    with pytest.raises(ferrule.errors.TypingError, match=match):
        run(source, **arguments)
