"""Structs that are passed by reference."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from support import assert_same, run_python

from ferrule import float64, int64, njit, typeof, types
from ferrule.errors import TypingError
from ferrule.experimental import structref
from ferrule.extending import overload_method
from ferrule.typed import List


@structref.register
class PairType(types.StructRef):
    def preprocess_fields(self, fields):
        return tuple((name, types.unliteral(typ)) for name, typ in fields)


class Pair(structref.StructRefProxy):
    @property
    def left(self):
        return left_of(self)


structref.define_proxy(Pair, PairType, ["left", "right"])


@njit
def left_of(pair):
    return pair.left


@overload_method(PairType, "total")
def _total(self):
    return lambda self: self.left + self.right


def test_fields_take_their_types_from_values():
    pair = Pair(1, np.arange(3.0))
    assert type(pair) is Pair
    assert typeof(pair) == pair._numba_type_ == PairType([("left", int64), ("right", float64[::1])])
    assert typeof(pair).field_dict == {"left": int64, "right": float64[::1]}
    assert typeof(Pair(1.0, 2)) != typeof(Pair(1, 2))
    assert_same(njit(lambda pair: pair.total())(pair), np.arange(1.0, 4.0))
    assert Pair("text", None).left == "text"
    assert Pair(None, None).left is None
    assert list(Pair(List([1, 2]), 0).left) == [1, 2]
    assert Pair(Pair(5, 6), 0).left.left == 5


def test_every_holder_sees_a_store():
    @njit
    def bump(pair):
        others = [pair, Pair(right=0, left=0)]
        others[0].left += 10
        return others[0] is pair, others[1] is pair

    pair = Pair(1, 2)
    assert bump(pair) == (True, False)
    assert pair.left == 11


def test_a_struct_keeps_its_arrays_and_then_frees_them():
    array = np.arange(4)
    alive, pair = weakref.ref(array), Pair(array, 0)
    del array
    assert_same(pair.left, np.arange(4))
    del pair
    assert alive() is None


def test_a_frozen_array_outlives_the_function_that_stored_it():
    frozen = np.arange(100_000.0)
    pair = njit(lambda: Pair(frozen, 0))()
    gc.collect()
    np.ones(100_000)
    assert np.array_equal(pair.left, frozen)


def test_new_with_a_type_that_has_its_own_parameters():
    class CellType(types.StructRef):
        def __init__(self, dtype):
            self.dtype = dtype
            super().__init__([("value", dtype), ("history", types.ListType(dtype))])

    cell = CellType(float64)
    assert cell == CellType(float64) != CellType(int64)

    @njit
    def make(x):
        made = structref.new(cell)
        made.value = x
        return made

    assert repr(njit(lambda x: make(x).value)(3)) == "3.0"
    with pytest.raises(AttributeError, match="CellType has no value for 'history'"):
        njit(lambda: len(make(1).history))()
    with pytest.raises(TypeError, match="without define_boxing"):
        make(1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: Pair(1), "one each of: left, right"),
        (lambda: Pair(1, left=2), "one each of: left, right"),
        (lambda: Pair(1, 2).middle, "middle"),
        (lambda: structref.new(3), "takes the type of a struct"),
    ],
)
def test_misuse_in_compiled_code(function, message):
    with pytest.raises(TypingError, match=message):
        njit(function)()


def test_bad_definitions():
    with pytest.raises(ValueError, match="register a subclass"):
        structref.register(types.StructRef)
    with pytest.raises(TypeError, match="pairs a name with a type"):
        PairType([(0, int64)])
    with pytest.raises(ValueError, match="cannot be the name of a field"):
        structref.define_constructor(Pair, PairType, ["a=print()"])
    with pytest.raises(TypeError, match="subclass of StructRefProxy"):
        structref.define_boxing(PairType, dict)


def test_a_type_pickles_and_a_struct_does_not():
    pair = Pair(1, 2.0)
    assert pickle.loads(pickle.dumps(typeof(pair))) == typeof(pair)
    with pytest.raises(TypeError, match="needs a __reduce__"):
        copy.copy(pair)


def test_it_has_numbas_names():
    run_python(
        "-c",
        "import ferrule.as_numba\n"
        "from numba import types\n"
        "from numba.experimental import structref\n"
        "assert structref.register(type('T', (types.StructRef,), {})).__name__ == 'T'",
    )
