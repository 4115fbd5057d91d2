"""Structured arrays and their records."""

import numpy as np
import pytest
from support import assert_same, check

from ferrule import from_dtype, njit, typeof, void
from ferrule.errors import TypingError

FIELDS = [("tag", "i1"), ("mass", "f8"), ("at", "f4", (2, 3)), ("born", "M8[D]"), ("n", "u2")]
PACKED, ALIGNED = np.dtype(FIELDS), np.dtype(FIELDS, align=True)
NESTED = np.dtype([("id", "i4"), ("body", ALIGNED)], align=True)
either = pytest.mark.parametrize("dtype", [PACKED, ALIGNED], ids=["packed", "aligned"])


def bodies(dtype, count=6):
    a = np.zeros(count, dtype)
    for name in dtype.names:
        a[name] = np.arange(a[name].size).reshape(a[name].shape) + 1
    return a


@either
def test_fields_by_name_and_position(dtype):
    @njit
    def update(a):
        total = 0.0
        for body in a:
            body["mass"] += body["tag"] * body["at"][1, 2]
            body[-1] = len(body)
            body["at"][0] = body["at"][1]
            total += body[1]
        a["tag"] = 7
        a["born"] += a["n"]
        return total, a["at"] * 2, a["mass"][::2]

    check(update, bodies(dtype))
    check(update, bodies(dtype)[::-2])


@either
def test_fields_as_attributes(dtype):
    @njit
    def update(a):
        a[1].mass = a[0].tag + a.mass.sum()
        a[2].n += 3
        return a[1].mass

    ours, theirs = bodies(dtype), bodies(dtype).view(np.recarray)
    assert update(ours) == update.py_func(theirs)
    assert ours.tobytes() == theirs.tobytes()


@either
def test_records_are_copied_by_stores_and_shared_by_loads(dtype):
    @njit
    def shuffle(a, order):
        first = a[0]
        kept = a.copy()
        a[0] = a[3]
        a[1:] = a[:-1]
        a[:] = a[order]
        fresh = np.zeros(3, a.dtype)
        fresh[:2] = kept[4]
        return first["mass"], kept, fresh, a[a["tag"] > 2], np.zeros_like(a)[::2]

    check(shuffle, bodies(dtype), np.array([5, 4, 3, 0, 1, 2]))


def test_record_crosses_the_boundary_as_a_view():
    pick = njit(lambda a, i: a[i])

    @njit
    def feed(body):
        body["mass"] = 99.0
        return body["at"]

    a = bodies(ALIGNED)
    feed(pick(a, 2))[0, 0] = -1
    assert (a["mass"][2], a["at"][2, 0, 0]) == (99.0, -1)


def test_record_keeps_its_new_array_alive():
    @njit
    def make(n):
        a = np.zeros(n, NESTED)
        a[n - 1]["body"]["mass"] = 2.5
        return a[n - 1]

    assert make(1000)["body"]["mass"] == 2.5


def test_signature_from_a_dtype():
    record = from_dtype(PACKED)

    @njit(void(record[:]))
    def clear(a):
        a["mass"] = 0

    a = bodies(PACKED)
    clear(a)
    assert_same(a["mass"], np.zeros(6))
    assert typeof(a).dtype == record != from_dtype(ALIGNED)


def test_read_only_records_refuse_stores():
    @njit
    def feed(a):
        a[0]["mass"] = 1.0

    a = bodies(ALIGNED)
    a.flags.writeable = False
    with pytest.raises(TypingError, match="readonly"):
        feed(a)


def test_unknown_field_is_named():
    with pytest.raises(TypingError, match="no field 'weight'; the fields are tag, mass"):
        njit(lambda a: a["weight"])(bodies(PACKED))
