"""Type objects, signatures and `typeof`."""

import collections
import copy
import pickle

import numpy as np
import pytest

import ferrule
from ferrule import errors, float32, float64, int64, typeof, types
from ferrule.numpy_support import as_dtype, from_dtype

Point = collections.namedtuple("Point", "x y")

DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float32",
    "float64",
]
DTYPES += ["complex64", "complex128"]


@pytest.mark.parametrize(
    ("value", "name", "cls"),
    [
        (True, "bool", types.Boolean),
        (-(2**63), "int64", types.Integer),
        (2**63, "uint64", types.Integer),
        (np.longlong(1), "int64", types.Integer),
        (0.5, "float64", types.Float),
        (np.complex64(1), "complex64", types.Complex),
        (None, "none", types.NoneType),
        (..., "...", types.EllipsisType),
        ("text", "unicode_type", types.UnicodeType),
        ((), "Tuple()", types.Tuple),
        ((1, 2), "UniTuple(int64 x 2)", types.UniTuple),
        ((1, 2.0), "Tuple(int64, float64)", types.Tuple),
        (Point(1, 2), "Point(int64 x 2)", types.NamedUniTuple),
        (Point(1, 2.0), "Point(int64, float64)", types.NamedTuple),
        (slice(1, 2), "slice<a:b>", types.SliceType),
        (slice(1, 2, 3), "slice<a:b:c>", types.SliceType),
        (np.dtype("f4"), "dtype(float32)", types.DType),
        (np.float32, "class(float32)", types.NumberClass),
        (float32, "class(float32)", types.NumberClass),
        (np.zeros(()), "array(float64, 0d, C)", types.Array),
        (np.zeros((2, 3), order="F"), "array(float64, 2d, F)", types.Array),
        (np.zeros((1, 1), order="F"), "array(float64, 2d, C)", types.Array),
        (np.zeros(4, "i2")[::2], "array(int16, 1d, A)", types.Array),
        (np.broadcast_to(1.0, (2,)), "readonly array(float64, 1d, A)", types.Array),
    ],
)
def test_typeof(value, name, cls):
    assert (str(typeof(value)), type(typeof(value))) == (name, cls)


def test_typeof_a_list_needs_one_item_type():
    assert typeof([1.0, 2.0]) == types.List(float64)
    for value in ([], [1, ""], object()):
        with pytest.raises(ValueError, match="list|Python object"):
            typeof(value)


@pytest.mark.parametrize("name", DTYPES)
def test_dtypes_convert_both_ways(name):
    scalar = from_dtype(np.dtype(name))
    assert scalar is getattr(types, name) is typeof(np.dtype(name).type(0))
    assert as_dtype(scalar) == np.dtype(name)
    assert scalar.bitwidth == 8 * np.dtype(name).itemsize


def test_dtypes_without_a_type_are_refused():
    with pytest.raises(errors.NumbaNotImplementedError, match="float16"):
        from_dtype(np.float16)
    with pytest.raises(errors.NumbaNotImplementedError, match="array"):
        as_dtype(float64[:])


def test_short_names():
    assert (ferrule.f4, ferrule.intp, ferrule.void) == (float32, int64, types.none)
    assert (types.u1, types.b1, types.c16) == (types.uint8, types.boolean, types.complex128)


def test_integer_limits():
    for scalar in types.integer_domain:
        limits = np.iinfo(as_dtype(scalar))
        assert (scalar.minval, scalar.maxval) == (limits.min, limits.max)
        assert types.Integer.from_bitwidth(scalar.bitwidth, scalar.signed) is scalar


def test_indexing_gives_array_types():
    assert float64[:] == types.Array(float64, 1, "A")
    assert float64[::1] == typeof(np.zeros(2))
    assert float64[:, ::1] == typeof(np.zeros((2, 2)))
    assert float64[::1, :] == typeof(np.zeros((2, 2)).T)
    assert float32[()] == typeof(np.zeros((), "f4"))


@pytest.mark.parametrize("axes", [0, np.s_[1:], np.s_[::2], np.s_[::1, ::1], np.s_[:, ::1, :]])
def test_meaningless_axes_are_refused(axes):
    with pytest.raises(TypeError, match="each axis"):
        float64[axes]


def test_array_properties_and_copy():
    array = types.Array(int64, 2, "F", readonly=True)
    assert (array.dtype, array.ndim, array.layout, array.mutable) == (int64, 2, "F", False)
    assert array.copy(dtype=float32, layout="C", readonly=False) == float32[:, ::1]
    assert array.copy(ndim=0).ndim == 0


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: types.Array(float64, 33, "C"), ValueError, "dimensions"),
        (lambda: types.Array(float64, 1, "K"), ValueError, "layout"),
        (lambda: types.Array(np.float64, 1, "C"), TypeError, "expected a type"),
        (lambda: types.none[:], TypeError, "arrays of none"),
        (lambda: types.UniTuple(int64, -1), ValueError, "-1 items"),
        (lambda: types.NamedTuple([int64], Point), TypeError, "1 fields"),
        (lambda: types.IntegerLiteral("a"), TypeError, "IntegerLiteral"),
        (lambda: types.CharSeq(0), ValueError, "CharSeq"),
        (lambda: float64(int64, 3), TypeError, "expected a type"),
    ],
)
def test_bad_types_are_refused(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_tuples():
    assert types.Tuple((int64, int64)) == types.UniTuple(int64, 2)
    mixed = types.Tuple([int64, float64])
    assert (list(mixed), len(mixed), mixed[1]) == ([int64, float64], 2, float64)
    point = typeof(Point(1, 2.0))
    assert point == types.NamedTuple(mixed, Point) != mixed
    assert (point.fields, point.instance_class) == (("x", "y"), Point)


def test_literals():
    three = types.IntegerLiteral(3)
    assert (str(three), three.literal_value, three.bitwidth) == ("Literal[int](3)", 3, 64)
    assert isinstance(three, types.Integer) and three != int64
    assert types.literal(False).literal_value is False
    assert types.literal("").literal_type is types.unicode_type
    assert types.unliteral(types.Tuple([three, int64])) == types.UniTuple(int64, 2)


def test_calling_gives_a_signature_or_a_number():
    signature = float64(int64, float32[:])
    assert (signature.return_type, signature.args) == (float64, (int64, float32[:]))
    assert signature == float64(int64, float32[:]) != int64(int64, float32[:])
    assert types.void().args == ()
    assert repr(float32(3)) == repr(np.float32(3))
    assert types.boolean(3) is True


@pytest.mark.parametrize(
    "typ",
    [
        int64,
        types.none,
        types.unicode_type,
        types.slice3_type,
        types.Array(int64, 0, "C", readonly=True),
        types.optional(float64[::1]),
        types.List(types.Tuple([int64, types.literal("a")])),
        types.DType(float32),
        types.NumberClass(float32),
        types.NamedUniTuple(int64, 2, Point),
        types.Omitted(2),
    ],
    ids=str,
)
def test_types_can_be_copied_and_pickled(typ):
    for clone in (pickle.loads(pickle.dumps(typ)), copy.deepcopy(typ)):
        assert (clone, hash(clone)) == (typ, hash(typ))


def test_families_of_types():
    kinds = types.float64[:], types.List(types.int64), types.UniTuple(types.int8, 2), types.int8
    assert [isinstance(typ, types.Sized) for typ in kinds] == [False, True, True, False]
    assert [isinstance(typ, types.Hashable) for typ in kinds] == [False, False, True, True]
