"""Types defined in Python, and the shared lists that give them mutable state."""

import weakref

import numpy as np
import pytest

from ferrule import _core, njit, types
from ferrule._intrinsics import fields_of, share, wrap
from ferrule._types.defined import Defined
from ferrule.errors import TypingError
from ferrule.extending import overload_attribute


class Tagged:
    def __init__(self, tag, held):
        self.tag, self.held = tag, held

    @property
    def _ferrule_type_(self):
        return TaggedType(types.typeof(self.held))


class TaggedType(Defined):
    _python_class = Tagged

    def __new__(cls, held):
        return cls._define(f"Tagged[{held}]", (types.unicode_type, held), held)

    def _to_python(self, fields):
        return Tagged(*fields)

    def _from_python(self, value):
        return value.tag, value.held


@overload_attribute(TaggedType, "held")
def _held(value):
    return lambda value: fields_of(value)[1]


def test_value_goes_in_and_comes_out():
    tagged_float = TaggedType(types.float64)

    @njit
    def total(value):
        return wrap(tagged_float, (fields_of(value)[0] + "!", value.held.sum()))

    result = total(Tagged("sum", np.arange(4)))
    assert (result.tag, result.held, type(result.held)) == ("sum!", 6.0, float)


def test_value_can_be_frozen_and_tested_for_its_class():
    frozen = Tagged("name", 2)
    f = njit(lambda: (fields_of(frozen), isinstance(frozen, Tagged), isinstance(frozen, int)))
    assert f() == (("name", 2), True, False)


def test_argument_stored_in_a_shared_list_lives_as_long_as_the_list():
    before = _core.live_owners()
    array = np.arange(3.0)
    alive = weakref.ref(array)
    cell = njit(lambda a: share([a]))(array)
    del array
    assert njit(lambda cell: cell[0])(cell) is alive()
    njit(lambda cell, a: cell.append(a[1:]))(cell, np.arange(5.0))
    assert njit(lambda cell: cell[1].sum())(cell) == 10.0
    del cell
    assert alive() is None
    assert _core.live_owners() == before


def test_shared_list_cannot_be_frozen():
    cell = njit(lambda: share([1]))()
    with pytest.raises(TypingError, match="pass it as an argument"):
        njit(lambda: cell[0])()
