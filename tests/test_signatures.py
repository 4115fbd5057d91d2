"""Signatures written as text."""

import random

import numpy as np
import pytest

from ferrule import njit, types
from ferrule.errors import TypingError


def ignore(x):
    pass


def type_named(text):
    ((declared,),) = njit(f"void({text})")(ignore).signatures
    return declared


def refusal(text):
    with pytest.raises(TypingError) as caught:
        njit(text)(ignore)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("f4[:]", "array(float32, 1d, A)"),
        ("f4[::]", "array(float32, 1d, A)"),
        ("f4[::1]", "array(float32, 1d, C)"),
        ("f4[:, ::1]", "array(float32, 2d, C)"),
        ("f4[::1, :]", "array(float32, 2d, F)"),
        ("f4[:, ::1, :]", "array(float32, 3d, A)"),
        (" f4 [ : ,\n\t: : 1 , ] ", "array(float32, 2d, C)"),
        ("float32[]", "array(float32, 0d, C)"),
        ("float32[()]", "array(float32, 0d, C)"),
        ("float32[F,F]", "array(float32, 2d, F)"),
        ("float32[C,C]", "array(float32, 2d, C)"),
        ("float32[F]", "array(float32, 1d, C)"),
        ("Array(int64, 0, 'C', readonly=True)", "readonly array(int64, 0d, C)"),
        ('Array(layout="F", ndim=2, dtype=b1, aligned=False)', "unaligned array(bool, 2d, F)"),
        ("UniTuple(i8, 2)", "UniTuple(int64 x 2)"),
        ("UniTuple(count=1, dtype=u1[:])", "UniTuple(array(uint8, 1d, A) x 1)"),
        ("Tuple((i8, f8))", "Tuple(int64, float64)"),
        ("Tuple([i8, i8,])", "UniTuple(int64 x 2)"),
        ("Tuple(())", "Tuple()"),
        ("optional(intp)", "OptionalType(int64)"),
        ("types.Optional(numba.types.c8)", "OptionalType(complex64)"),
        ("List(int64)", "list(int64)"),
        ("DType(f8)", "dtype(float64)"),
        ("NumberClass(f4)", "class(float32)"),
        ("slice2_type", "slice<a:b>"),
        ("range_state64_type", "range_state_int64"),
        ("string", "unicode_type"),
        ("none", "none"),
    ],
)
def test_type_is_read(text, printed):
    assert str(type_named(text)) == printed


def test_every_number_type_has_the_same_name_in_text():
    numbers = {
        name: value
        for name in types.__all__
        if isinstance(value := getattr(types, name), (types.Number, types.Boolean))
    }
    assert {"f8", "intp", "boolean", "complex64"} <= set(numbers)
    assert {name: type_named(name) for name in numbers} == numbers


@pytest.mark.parametrize("text", ["(f4, i2)", "f4, i2", "f4,i2,", "( f4 , i2 , )"])
def test_result_may_be_left_out(text):
    add = njit(text)(lambda x, n: x + n)
    assert add.signatures == [(types.float32, types.int16)]
    assert add(0.5, 2) == 2.5


def test_declared_result_is_applied():
    assert njit("f4(f8)")(lambda x: x)(0.1) == float(np.float32(0.1))
    assert repr(njit("f8()")(lambda: 3)()) == "3.0"


def test_lone_type_is_not_a_signature():
    with pytest.raises(TypeError, match="not a signature"):
        njit("f8[:]")(ignore)


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        ("flaot64(f8)", "flaot64", "did you mean 'float64'?"),
        ("f8(unituple(f8, 2))", "unituple", "did you mean 'UniTuple'?"),
        ("f8(int)", "int", "did you mean 'int64'?"),
        ("f8(größe)", "größe", "unknown type 'größe'"),
        ("f8(np.float64)", "np", "unknown module 'np'"),
        ("f8(f8 i4)", "i4", "expected ',' or ')'"),
        ("f8(f8,, i4)", ",", "expected a type"),
        ("f8(f8) extra", "extra", "expected the end"),
        ("f8(f8", "", "the signature ends here"),
        ("f8(f8[::2])", "2", "only step"),
        ("f8(f8[3])", "3", "expected ':' or '::1'"),
        ("f8(f8[C, F])", "F", "same layout"),
        ("f8(f8[:][:])", "f8[:][:]", "must be numbers"),
        ("f8(Array(f8, 33, 'C'))", "33", "at most 32 dimensions"),
        ("f8(Array(f8, 1, 'X'))", "'X'", "'C', 'F' or 'A'"),
        ("f8(Array(f8, 1, 'C))", "'", "a string in quotes"),
        ("f8(Array(f8, 1))", "Array(f8, 1)", "needs its 'layout'"),
        ("f8(Array(f8, 1, 'C', redonly=True))", "redonly", "did you mean 'readonly'?"),
        ("f8(Array(f8, 1, 'C', ndim=2))", "ndim", "given twice"),
        ("f8(UniTuple(dtype=f8, 2))", "2", "expected a keyword"),
        ("f8(UniTuple(f8, 2, 3))", "3", "expected ')'"),
        ("f8(UniTuple(f8, -1))", "-", "non-negative"),
        ("f8(UniTuple(f8, 4294967297))", "4294967297", "at most 4096 values"),
        ("f8(UniTuple(UniTuple(none, 99), 98))", "98", "at most 4096 values"),
        ("f8(Tuple(i8, f8))", "i8", "Tuple((int64, float64))"),
    ],
)
def test_fault_is_marked_and_explained(text, marked, words):
    message = refusal(text)
    lines = message.splitlines()
    (row,) = (i for i, line in enumerate(lines) if "^" in line)
    shown, carets = lines[row - 1], lines[row]
    assert shown.endswith(text)
    assert shown[carets.index("^") : carets.rindex("^") + 1] == marked
    assert words in message


def test_limits_are_stated():
    assert "at most 32 deep" in refusal("optional(" * 1000)
    assert "at most 16384 bytes" in refusal("f8," * 6000)


def test_text_is_never_evaluated(tmp_path):
    mark = tmp_path / "mark"
    assert "unknown type 'open'" in refusal(f"f8(open({str(mark)!r}, 'w'))")
    assert not mark.exists()


def test_damaged_text_is_refused_with_a_caret():
    whole = "Tuple((i8, f4[F,F]))(Array(b1, 2, 'C', readonly=True), UniTuple(f8[:, ::1], 2))"
    chance = random.Random(0)
    for length in range(len(whole)):
        assert "^" in refusal(whole[:length] + chance.choice("\0$é€\\=;"))
