"""Assigning the shape of a parameter changes the caller's array."""

import numpy as np
import pytest
from support import check, check_raises

from ferrule import njit
from ferrule.errors import TypingError

pytestmark = pytest.mark.filterwarnings("ignore:.*shape.*:DeprecationWarning")


@njit
def regroup(a, b, rows):
    a.shape = rows, -1
    totals = a.sum(axis=1)
    a.shape = -1, 1, rows
    return totals + b[0], a


def test_the_caller_sees_the_shape():
    check(regroup, np.arange(12.0), np.ones(2), 3)
    a = np.arange(24.0)[::2]
    assert regroup(a, a[:], 4)[1] is a
    assert a.shape == (3, 1, 4)


def test_a_shape_that_does_not_fit():
    check_raises(ValueError, regroup, np.arange(12.0), np.ones(2), 5)


def test_one_array_in_two_arguments():
    a = np.arange(12.0)
    with pytest.raises(ValueError, match="two arguments"):
        regroup(a, a, 3)
    assert a.shape == (12,)


def test_a_compiled_caller_is_refused():
    with pytest.raises(TypingError, match="call from Python"):
        njit(lambda a, b: regroup(a, b, 3))(np.arange(12.0), np.ones(2))
