"""Enums against CPython."""

import enum
import gc

import numpy as np
import pytest
from support import check, check_raises, isolated

from ferrule import njit, vectorize
from ferrule.extending import overload
from ferrule.typed import Dict

Colour = enum.Enum("Colour", "RED GREEN BLUE")
Level = enum.IntEnum("Level", {"LOW": 0, "HIGH": 2})
Unit = enum.Enum("Unit", {"FOOT": 0.3048, "METRE": 1.0})
Mode = enum.StrEnum("Mode", "FAST EXACT")
Access = enum.Flag("Access", "READ WRITE")


@pytest.mark.parametrize("member", [*Colour, *Level, *Unit, *Mode, *Access], ids=repr)
def test_member_is_read_compared_and_returned(member):
    first = next(iter(type(member)))
    check(njit(lambda m: (m, m.name, m.value, bool(m), f"{m}", m == first, m is not first)), member)
    check(njit(lambda m: (m == Colour.GREEN, m != 2, m == "fast", m is Level.HIGH)), member)


def test_members_are_chosen_and_kept_in_lists():
    @njit
    def classify(a):
        found = [Colour.RED if x < 0 else Colour.BLUE for x in a]
        return found, Colour.RED in found, isinstance(found[0], Colour)

    check(classify, np.array([-1, 1]))


def test_lookup_by_value_and_name():
    check(njit(lambda n, name: (Colour(n), Colour[name], Unit(1.0))), 2, "BLUE")
    check_raises(ValueError, njit(lambda n: Colour(n)), 7, match="7 is not a valid Colour")


def test_int_enum_serves_as_an_integer():
    @njit
    def use(level, a):
        a[level] = Level.HIGH
        total = level
        for _ in range(Level.HIGH):
            total += a[Level.LOW]
        return total, level < 1, a * level, np.zeros(level), np.int32(level), a[:level]

    check(use, Level.HIGH, np.arange(1, 4))
    assert njit("int64(int64)")(lambda n: n + 1)(Level.HIGH) == 3


def test_flags_combine():
    check(
        njit(lambda a: (a | Access.READ, bool(a & Access.READ), Access.READ in a, ~a)), Access.WRITE
    )


def test_members_have_one_type_across_a_collection():
    Status = enum.Enum("Status", "GOOD BAD")

    def collect(): ...

    @overload(collect)
    def _collect():
        gc.collect()
        return lambda: None

    @njit
    def status(x):
        found = Status.GOOD
        collect()
        if x:
            found = Status.BAD
        return found

    assert (status(0), status(1)) == (Status.GOOD, Status.BAD)


@isolated
def test_a_frozen_member_keeps_its_type_alive():
    from ferrule._host import values

    Fresh = enum.Enum("Fresh", "A B")
    f = njit(lambda: (Fresh.B, {1: Fresh.A}))
    f()
    values._member_type.cache_clear()
    gc.collect()
    litter = [Exception(i) for i in range(10_000)]
    assert f() == (Fresh.B, {1: Fresh.A}) and litter


def test_integer_members_go_in_arrays_and_through_ufuncs():
    check(njit(lambda: np.array([Level.LOW, Level.HIGH])))
    grade = vectorize(lambda x, y: Level.HIGH if x > y else Level.LOW)
    assert grade(np.arange(4), Level.HIGH).tolist() == [0, 0, 0, 2]
    assert njit(lambda a: grade(a, Level.HIGH))(np.arange(4)).tolist() == [0, 0, 0, 2]


def test_python_finds_an_integer_member_by_its_value():
    names = Dict({Level.HIGH: "high"})
    assert names[2] == "high" and 0 not in names and 7 not in names
