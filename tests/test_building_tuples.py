"""ferrule.tuples, which Numba's users find in its `unsafe` modules."""

import numpy as np
import pytest
from support import check, check_raises, run_python

from ferrule import TypingError, njit
from ferrule.tuples import build_full_slice_tuple, to_fixed_tuple, tuple_setitem


@njit
def trim(arr, widths):
    starts, stops = np.ones(arr.ndim, np.int64), np.ones(arr.ndim, np.int64)
    for axis, width in enumerate(widths):
        starts[axis] = width
        stops[axis] = -width
    starts += np.ones(arr.ndim, np.int64)
    index = build_full_slice_tuple(arr.ndim)
    for axis in range(arr.ndim):
        stop = None if stops[axis] == 0 else stops[axis]
        index = tuple_setitem(index, axis, slice(starts[axis], stop))
    return arr[index]


def test_an_index_is_built_axis_by_axis():
    check(trim, np.arange(7.0), (0,))
    check(trim, np.arange(210).reshape(5, 6, 7), (1, 0, 2))


def test_a_slice_with_a_step_goes_among_those_without():
    @njit
    def reverse(x, axis):
        return x[tuple_setitem(build_full_slice_tuple(2), axis, slice(None, None, -1))]

    for axis in (0, 1, -1):
        check(reverse, np.arange(6).reshape(2, 3), axis)
    check_raises(IndexError, reverse, np.ones((1, 1)), 2)


def test_setting_an_item_copies_and_keeps_the_type():
    @njit
    def replace(items, i, value):
        return tuple_setitem(items, i, value), items

    check(replace, (1, 2, 3), 1, 9)
    check(replace, (np.ones(1), np.ones(2)), 0, np.zeros(3))
    assert replace((1, 2), 0, 7.5)[0] == (7, 2)
    with pytest.raises(TypingError, match="no common type"):
        replace((1, 2), 0, "text")


def test_an_array_becomes_a_tuple():
    @njit
    def zeros(shape):
        return np.zeros(to_fixed_tuple(shape, 3)), to_fixed_tuple(shape, 0)

    check(zeros, np.array([2, 0, 3, 0, 1, 9])[::2])
    check_raises(IndexError, zeros, np.array([2, 3]), match="size 2")
    with pytest.raises(TypingError, match="must be a constant"):
        njit(lambda x, n: to_fixed_tuple(x, n))(np.ones(3), 2)


def test_numbas_paths():
    program = """
import ferrule.as_numba, ferrule.tuples as own
from numba.cpython.unsafe.tuple import build_full_slice_tuple, tuple_setitem
from numba.np.unsafe.ndarray import to_fixed_tuple
print(all(globals()[name] is getattr(own, name) for name in own.__all__))
"""
    assert run_python("-c", program) == "True"
