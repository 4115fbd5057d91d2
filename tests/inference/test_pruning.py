"""Branches that the types decide cause no conflict, whichever side is taken."""

import numpy as np
import pytest
from support import check, function_from

from ferrule import float32, float64, njit, prange, types

VECTOR, MATRIX = np.arange(3.0), np.ones((2, 2))


@pytest.mark.parametrize(
    "condition, when_true, when_false",
    [
        ("x is None", None, 1.0),
        ("x is not None", 1.0, None),
        ("None is x", None, 1.0),
        ("not x is None", 1.0, None),
        ("x == None", None, 1.0),
        ("x is not None and x.ndim == 1", VECTOR, None),
        ("x is None or x.ndim == 2", None, VECTOR),
        ("x.ndim == 1", VECTOR, MATRIX),
        ("x.ndim > 1", MATRIX, VECTOR),
        ("x.ndim in (2, 3)", MATRIX, VECTOR),
        ("len(x.shape) - 1", MATRIX, VECTOR),
        ("len(x) == 2", (1, 2), (1, 2, 3)),
        ("isinstance(x, float)", 1.0, 1),
        ("not isinstance(x, (int, float))", VECTOR, 1),
        ("isinstance(x, np.ndarray)", VECTOR, (1,)),
        ("x.dtype == np.float64", VECTOR, np.arange(2)),
    ],
)
def test_conditions_on_types(condition, when_true, when_false):
    f = njit(function_from(f"def f(x):\n    r = (1, 2) if {condition} else 0.5\n    return r"))
    assert (f(when_true), f(when_false)) == ((1, 2), 0.5)


@pytest.mark.parametrize(
    "condition, when_true, when_false",
    [
        ("SETTING", True, False),
        ("not SETTING", 0, 3),
        ("SETTING == 'fast'", "fast", "exact"),
        ("SETTING", 0.5, 0.0),
        ("SETTING > 1", 1.5, 0.5),
        ("SETTING != 0.25", np.float32(1), np.float32(0.25)),
    ],
)
def test_conditions_on_globals(condition, when_true, when_false):
    source = f"def f():\n    if {condition}:\n        return (1, 2)\n    return 0.5"
    for setting in (when_true, when_false):
        check(njit(function_from(source, SETTING=setting)))


def test_an_omitted_argument_may_be_reassigned():
    @njit
    def f(x, out=None, scale=None):
        if out is None:
            out = np.empty_like(x)
        scale = 2.0 if scale is None else scale
        if out is not None:
            out[:] = x * scale
        return out

    for args in ((), (None,), (np.zeros(3),), (None, 3)):
        check(f, VECTOR, *args)
    check(njit(lambda x: f(x, scale=4)), VECTOR)


@njit
def maybe(x, is_given):
    return x if is_given else None


def test_an_optional_found_to_be_none_does_not_conflict():
    @njit
    def assigned(x, is_given):
        x = maybe(x, is_given)
        if x is not None:
            x = x.sum()
        return x

    @njit
    def returned(x, is_given):
        x = maybe(x, is_given)
        if x is None:
            return x
        return x.sum()

    for f in (assigned, returned):
        check(f, VECTOR, True)
        check(f, VECTOR, False)


def test_an_optional_found_not_to_be_none_is_its_item():
    @njit
    def f(x):
        best = None
        for item in x:
            if best is None or item > best:
                best = item
        if best is None:
            best = -1.0
        return best

    check(f, VECTOR)
    check(f, VECTOR[:0])
    assert f.nopython_signatures[0].return_type == float64


def test_narrowing_ends_with_the_branch():
    @njit(parallel=True)
    def f(x, is_given):
        x, total = maybe(x, is_given), 0.0
        for i in prange(3):
            if x is not None:
                total += x[i]
        return total + x[0]

    check(f, VECTOR, True)
    with pytest.raises(TypeError, match="got None"):
        f(VECTOR, False)


@pytest.mark.parametrize(
    "bounds", [(3.0,), (3.9,), (np.float32(1.5), 4), (0, 6.0, 2.5), (2.0, -2.5, -1)]
)
def test_range_truncates_floats(bounds):
    f = njit(lambda bounds: np.array([i for i in range(*bounds)]))
    assert f(bounds).dtype == np.int64
    assert list(f(bounds)) == list(range(*map(int, bounds)))


@pytest.mark.parametrize("signature", ["float32[](float32[])", float32[()](float32[()])])
def test_zero_dimensional_arrays_in_signatures(signature):
    @njit(signature)
    def bump(x):
        x[()] += 1
        return x

    x = np.array(1.5, np.float32)
    assert bump(x) is x and x == 2.5
    assert bump.signatures == [(types.Array(float32, 0, "C"),)]
    with pytest.raises(TypeError, match="No matching definition"):
        bump(np.ones(1, np.float32))


def test_layout_letters_in_signatures():
    f = njit("float32(float32[F,F], float32[C,C])")(lambda f, c: f[1, 0] + c[1, 0])
    x = np.arange(4, dtype=np.float32).reshape(2, 2)
    assert f(x.T, x) == 3
    assert f.signatures == [(float32[::1, :], float32[:, ::1])]
