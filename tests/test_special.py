"""The functions that tell the compiler something: literally, literal_unroll and pndindex."""

import numpy as np
import pytest
from support import check

import ferrule
from ferrule import literal_unroll, literally, njit, pndindex, types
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


@pytest.mark.parametrize("count", [0, 1, 3, 40])
def test_literal_unroll_takes_items_of_any_types(count):
    @njit
    def sizes(arrays, limit):
        total = 0
        for a in literal_unroll(arrays):
            if a.size == 2:
                continue
            for part in literal_unroll((a.shape, "ab")):
                total += len(part)
            while total % 3:
                total += 1
            if total > limit:
                break
        else:
            total = -total
        return total

    arrays = tuple(np.ones((2,) * (i % 3), "fi"[i % 2]) for i in range(count))
    check(sizes, arrays, 4)
    check(sizes, arrays, 1000)


def test_literal_unroll_inside_try_keeps_constants_literal():
    fields = ("x", "y")

    @njit
    def ratios(record):
        total = 0.0
        for name in literal_unroll(fields):
            try:
                total += 1 / int(record[name][0])
            except ZeroDivisionError:
                total -= 1
        return total

    check(ratios, np.array([(0, 2.0)], [("x", "i4"), ("y", "f4")]))


def test_chunk_size_is_set_for_a_while_and_changes_no_result():
    @njit(parallel=True)
    def total(n):
        before = ferrule.set_parallel_chunksize(3)
        found = 0
        for i in ferrule.prange(n):
            found += i
        return found, before, ferrule.set_parallel_chunksize(before)

    with ferrule.parallel_chunksize(7):
        assert total(100) == (4950, 7, 3)
        assert njit(lambda: ferrule.get_parallel_chunksize())() == 7
    assert ferrule.get_parallel_chunksize() == 0


def test_always_inlined_ufunc_keeps_its_signature():
    halve = ferrule.vectorize(["int32(float64)"], inline="always")(lambda x: x / 2)
    assert njit(lambda x: halve(x) * 2)(3.0) == 2
