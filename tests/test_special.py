"""The functions that tell the compiler something: literally, literal_unroll and pndindex."""

import numpy as np
import pytest
from support import check

from ferrule import literally, njit, pndindex, types
from ferrule.errors import TypingError
from ferrule.extending import overload


def test_literally_specialises_on_that_argument_alone():
    @njit
    def pick(items, scale, which):
        return items[literally(which)] * scale

    for scale, which in ((1, 0), (2, 0), (3, 1)):
        check(pick, (1, 2.5), scale, which)
    assert [signature[1:] for signature in pick.signatures] == [
        (types.int64, types.literal(which)) for which in (0, 1)
    ]


def test_literally_reaches_through_callees_and_overloads():
    def width(name):
        return len(name)

    @overload(width)
    def _width(name):
        if not isinstance(name, types.Literal):
            return lambda name: literally(name)
        known = len(name.literal_value)
        return lambda name: known

    inner = njit(lambda name: width(name))
    check(njit(lambda name: inner(name) + inner("four")), "ab")


def test_literally_refuses_a_computed_value():
    with pytest.raises(TypingError, match="known at compile time"):
        njit(lambda a: literally(a.size))(np.ones(2))


@pytest.mark.parametrize("shape", [(0, 3), (5,), (7, 9, 2)])
def test_pndindex_is_a_parallel_loop(shape):
    @njit(parallel=True)
    def double(a):
        total = 0
        for point in pndindex(a.shape):
            a[point] *= 2
            total += a[point] * point[0]
        return total

    check(double, np.arange(np.prod(shape)).reshape(shape))
    assert "fork" in double._listing("lowered")
