"""Values on their way into and out of compiled code."""

import collections
import enum
import gc
import math
import sys
import weakref

import numpy as np
import pytest
from support import assert_same, function_from

import ferrule
from ferrule import TypingError, _core, njit

Point = collections.namedtuple("Point", "x y")


def identity():
    return njit(lambda value: value)


def unaligned(values):
    array = np.zeros(8 * len(values) + 1, np.uint8)[1:].view(np.float64)
    array[:] = values
    assert not array.flags.aligned
    return array


@pytest.mark.parametrize(
    "value",
    [
        *(True, False, 0, -1, -(2**63), 2**63 - 1, 2**64 - 1, -0.5, math.inf, 1 - 2j, None, ...),
        *((), ((), None), (1, (2.5, True), "x"), Point(1, 2.5), "", "naïve \U0001f40d\0"),
        *(slice(None), slice(1, None), slice(None, -2), slice(4, 1, -1), range(9, -3, -2)),
        *(np.dtype("u2"), np.float32, int, math.sin, np.add, np, ValueError, Point),
    ],
    ids=ascii,
)
def test_round_trip(value):
    result = identity()(value)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize("code", "bhilqBHILQ")
def test_numpy_integers_come_back_as_ints(code):
    same, limits = identity(), np.iinfo(code)
    for value in (limits.min, limits.max):
        result = same(np.dtype(code).type(value))
        assert (result, type(result)) == (value, int)


@pytest.mark.parametrize("value", [np.True_, np.float32(0.1), np.complex64(0.1j), np.str_("a")])
def test_other_numpy_scalars_come_back_as_python_s(value):
    result = identity()(value)
    assert (result, type(result)) == (value.item(), type(value.item()))


def test_int_enum_is_its_value():
    assert identity()(enum.IntEnum("Level", "LOW HIGH").HIGH) == 2


@pytest.mark.parametrize(
    "array",
    [
        np.array(3.0),
        np.zeros((0, 3)),
        np.arange(24).reshape(2, 3, 4)[::-1, 1:, ::2],
        np.ones((3, 2), "c8").T,
        np.ones(2, np.longlong),
        np.ones((1,) * 32, bool),
        np.broadcast_to(1.0, (2, 3)),
        unaligned([1.0, 2.0]),
    ],
)
def test_returning_an_argument_gives_the_same_array(array):
    same = identity()
    same(array)
    references = sys.getrefcount(array)
    assert same(array) is array
    assert sys.getrefcount(array) == references


def test_plain_subclass_is_accepted():
    class Tagged(np.ndarray):
        pass

    array = np.arange(3.0).view(Tagged)
    assert identity()(array) is array


class Quantity(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


def nested(depth):
    return (nested(depth - 1),) if depth else ()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2**64, "65 bits"),
        (-(2**63) - 1, "neither int64 nor uint64"),
        ((1, {}), "Python dict"),
        (object(), "Python object"),
        (np.ma.array([1.0]), "masked"),
        (np.ones((1, 1)).view(np.matrix), "matrix"),
        (np.ones(1).view(Quantity), "Quantity"),
        (np.ones(1, np.dtype("f8").newbyteorder()), "byte-swapped"),
        (np.ones(1, "f2"), "float16"),
        (np.float16(1), "float16"),
        (np.ones(1, ">M8[s]"), "byte-swapped"),
        (np.array(["a"], "T"), "string dtype"),
        (np.ones(1, "i4,O"), "record dtype"),
        (np.array([None]), "dtype object"),
        (np.ones((1,) * 33), "32 dimensions"),
        (slice(0.5), "bounds of a slice"),
        ((0,) * 1001, "1000 items"),
        (nested(40), "nested"),
    ],
)
def test_unsupported_argument_is_refused_by_name(value, words):
    with pytest.raises(TypingError, match=f"argument 'value' of <lambda>.*{words}"):
        identity()(value)


def test_unsupported_dtype_is_also_not_implemented():
    with pytest.raises(NotImplementedError, match="float16"):
        identity()(np.ones(1, "f2"))


def test_unsupported_dtype_may_be_passed_but_not_used():
    assert identity()(np.dtype(object)) == np.dtype(object)
    with pytest.raises(TypingError, match="float16"):
        njit(lambda dtype: np.zeros(1, dtype))(np.dtype("f2"))


def test_failure_to_unbox_frees_earlier_arguments():
    with pytest.raises(OverflowError, match="stop must fit in int64"):
        identity()(("text", range(2**70)))


def test_view_keeps_its_argument_alive():
    array = np.arange(6.0)
    view = njit(lambda a: a[1::2])(array)
    assert view.base is array
    view[0] = -1.0
    assert array[1] == -1.0


def test_view_of_a_read_only_array_is_read_only():
    assert not njit(lambda a: a[1:])(np.broadcast_to(1.0, (3,))).flags.writeable


def test_unaligned_array_is_read_and_written():
    @njit
    def swap(a):
        a[0], a[1] = a[1], a[0]

    array = unaligned([1.0, 2.0])
    swap(array)
    assert array.tolist() == [2.0, 1.0]


def test_new_array_lives_as_long_as_any_view_of_it():
    @njit
    def halves(n):
        whole = np.ones(n)
        return whole[: n // 2], whole[n // 2 :]

    gc.collect()
    before = _core.live_owners()
    first, second = halves(10)
    del first
    assert _core.live_owners() == before + 1
    assert second.tolist() == [1.0] * 5 and second.flags.writeable
    del second
    assert _core.live_owners() == before


def test_global_array_is_a_read_only_copy_that_outlives_the_code():
    table = np.arange(6.0)[::2]
    get = njit(function_from("def f(): return TABLES[1]", TABLES=(1, table)))
    get()
    table[0] = 9.0
    result, alive = get(), weakref.ref(get)
    del get
    gc.collect()
    assert alive() is None
    assert result.tolist() == [0.0, 2.0, 4.0] and not result.flags.writeable


def test_unsupported_global_is_refused_by_name():
    with pytest.raises(TypingError, match="'WEIGHTS'.*list"):
        njit(function_from("def f(): return WEIGHTS[0]", WEIGHTS=[1.0]))()


def test_optional_result():
    first = njit(lambda a: a[:1] if a.size else None)
    assert first(np.zeros(0)) is None
    assert first(np.ones(2)).tolist() == [1.0]


def test_list_result_with_arrays_among_its_items():
    @njit
    def tails(a):
        return [(i, a[i:], 0.5, np.ones(i)) for i in range(a.size)]

    assert_same(tails(np.arange(3)), tails.py_func(np.arange(3)))


def test_function_and_class_arguments():
    convert = njit(lambda function, x: function(x))
    assert convert(ferrule.int8, 258) == convert(np.uint8, 2) == convert(int, 2.5) == 2
    assert convert(math.sqrt, 4.0) == 2.0


@pytest.mark.parametrize(
    ("value", "classes"),
    [
        (True, (bool, int, np.bool_)),
        (1, (int, np.int64, np.integer)),
        (np.int8(1), (np.integer,)),
        (0.5, (float, np.floating)),
        (np.float32(1), (np.float32, np.floating)),
        (Point(1, 2), (tuple, Point)),
        ("a", (str,)),
        (np.ones(1), (np.ndarray,)),
    ],
)
def test_isinstance(value, classes):
    every = (bool, int, float, tuple, str, Point, np.bool_, np.int64, np.float32)
    every += (np.integer, np.floating, np.ndarray)
    tests = ", ".join(f"isinstance(x, C{i})" for i in range(len(every)))
    names = {f"C{i}": cls for i, cls in enumerate(every)}
    answers = njit(function_from(f"def f(x): return {tests}", **names))(value)
    assert answers == tuple(cls in classes for cls in every)


def test_float32_prints_as_numpy_prints_it(capsys):
    njit(lambda x: print(x, (x,)))(np.float32(0.1))
    assert capsys.readouterr().out == "0.1 (np.float32(0.1),)\n"
