"""Arrays whose items are strings or bytes."""

import pickle

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit, typeof, types, vectorize
from ferrule.errors import TypingError
from ferrule.numpy_support import as_dtype, from_dtype

WORDS = np.array(["pear", "", "fig", "a\0b", "apple", "fig", "a"])
WIDE = np.array(["\U0001f350", "\u0100", "é", "z\u0100"])
BYTES = np.array([*WORDS.astype("S"), b"\xff"])
both = pytest.mark.parametrize("a", [WORDS, BYTES], ids=["U", "S"])


def compiled(expression):
    return njit(function_from(f"def f(a): return {expression}", WORDS=WORDS))


@pytest.mark.parametrize(
    ("dtype", "typ", "name"),
    [("U5", types.UnicodeCharSeq(5), "[unichr x 5]"), ("S3", types.CharSeq(3), "[char x 3]")],
)
def test_types(dtype, typ, name):
    assert typeof(np.empty(1, dtype)) == typ[::1]
    assert (from_dtype(dtype), as_dtype(typ), str(typ)) == (typ, np.dtype(dtype), name)
    assert pickle.loads(pickle.dumps(typ)).count == int(dtype[1])


@both
def test_an_item_keeps_its_value_when_the_array_changes(a):
    @njit
    def reverse(a):
        kept = [item for item in a]
        for i in range(len(a) // 2):
            a[i], a[-1 - i] = a[-1 - i], a[i]
        return kept

    check(reverse, a)


@pytest.mark.parametrize("a", [WORDS, WIDE, BYTES], ids=["U", "wide", "S"])
def test_items_compare_and_have_a_length(a):
    check(compiled("[(x < y, x == y, x >= y, len(x), 1 if x else 0) for x in a for y in a]"), a)


@both
@pytest.mark.parametrize(
    "expression",
    [
        "a[0], a[1], a[3], a[0][-1], a.dtype, a.dtype.kind, a.itemsize, isinstance(a[0], str)",
        "a[::-2].copy(), a[np.array([2, 0])], a.view(np.uint8), np.zeros_like(a), np.full(2, a[4])",
        "a == a[2], a[::-1] < a, np.not_equal(a[0], a), a[a > a[2]]",
        "np.concatenate((a, a)), np.where(a == a[2], a[0], a), np.repeat(a, 2)",
        "np.sort(a), np.argsort(a, kind='stable'), np.partition(a, 3)[3], np.unique(a)",
        "np.sort(a[:6].reshape(3, 2), 0), np.lexsort((a, a.astype('{kind}1')))",
        "a.astype('{kind}2'), a.astype('{kind}9')",
    ],
)
def test_array_operations(a, expression):
    check(compiled(expression.format(kind=a.dtype.kind)), a)


@pytest.mark.parametrize(
    "expression",
    [
        "a[0].upper(), a[2] + '!', 'i' in a[2], str(a[4]), f'{a[0]}.', a[0][1:], max(a[0], a[2])",
        "a[0] if len(a) > 9 else 'none', WORDS[2] == a[2], [c for c in a[0]]",
        "a == 'fig', a == 'a\\0', np.full(2, 'abc'), np.full(2, a[0] + '!', 'U7'), np.zeros(2, 'U3')",
    ],
)
def test_an_item_serves_as_a_string(expression):
    check(compiled(expression), WORDS)


def test_sorting_is_by_code_point():
    check(compiled("np.sort(a), np.argsort(a, stable=True)"), np.tile(WIDE, 20))


def test_items_are_keys():
    @njit
    def count(a):
        counts = {}
        for word in a:
            counts[word] = counts.get(word, 0) + 1
        return counts["fig"], len(counts), len(set(a))

    check(count, WORDS)


def test_a_store_cuts_or_pads():
    @njit
    def store(a, text, wider):
        a[0], a[2], a[3] = text, "x", wider[0]
        a[4:6] = text[:2]
        a[6:].fill(text)

    check(store, WORDS, "much too long", np.array(["seventeen"]))


def test_bytes_constants_and_scalars():
    @njit
    def store(a, item):
        a[0], a[1], a[4] = b"x", item, b""
        return a == b"fig", a[2] == b"fig", a[0] if len(a) > 9 else item

    check(store, BYTES, np.bytes_(b"much too long"))
    check_raises(IndexError, compiled("a[2][3]"), BYTES)


def test_fields_of_packed_records():
    @njit
    def rename(table):
        old = table[0]["name"]
        table[0]["name"] = table[1]["name"] + "s"
        return old, table["name"]

    check(rename, np.array([(1, "fig"), (2, "pear")], [("n", "u1"), ("name", "U6")]))


def test_a_string_converts_to_a_declared_item():
    assert_same(njit((types.UnicodeCharSeq(3),))(lambda item: item)("pear"), "pea")


@pytest.mark.parametrize(
    "expression",
    ["a + 1", "a.sum()", "np.sqrt(a)", "a.astype(np.int64)", "a[0] == b'a'", "b'a\\0'", "a.max()"],
)
def test_refusals(expression):
    with pytest.raises(TypingError):
        compiled(expression)(WORDS)


def test_a_ufunc_refuses_them():
    with pytest.raises(TypingError, match="string dtype"):
        vectorize(lambda word: len(word))(WORDS)
