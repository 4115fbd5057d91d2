"""Python's lists as arguments."""

import sys

import numpy as np
import pytest
from support import assert_same, check, function_from

from ferrule import cuda, dpjit, njit, to_device, types
from ferrule.errors import TypingError

CASES = {
    "read": ("return sum(x), len(x)", [1.5, 2.0]),
    "grow": ("x.append(3); x[0] = 7", [1, 2]),
    "shrink": ("return x.pop(0)", [True, False, True]),
    "clear": ("x.clear()", ["a", "bc"]),
    "tuples": ("x.sort()", [(2, "a"), (1, "b")]),
    "optionals": ("x[0], x[1] = x[1], x[0]", [None, 1.5]),
    "nested": ("x[0].append(5); x.append([6]); x.reverse()", [[1], [], [2, 3]]),
    "in a tuple": ("x[1].append(x[0])", (1, [2])),
    "arrays": ("x[0][0] = 5.0; x.append(x[1][1:] * 2)", [np.ones(2), np.ones(3)]),
    "sets": ("x[0].add(3); x.append(x[0])", [{1}, {2}]),
    "empty": ("x.append(0.5); return x[0]", []),
    "empty rows": ("x[1].append((1, 2.5))", [[], []]),
    "empty and unused": ("return len(x)", []),
    "many rows": ("x[25].append(1)", [[0]] * 2 + [[i] for i in range(20)] * 2),
}


@pytest.mark.parametrize(("body", "argument"), CASES.values(), ids=CASES)
def test_the_caller_sees_the_changes(body, argument):
    check(njit(function_from(f"def f(x): {body}")), argument)


def test_changes_before_an_exception_are_kept():
    @njit
    def f(x):
        x[0].append(2)
        return x[5]

    x = [[1]]
    with pytest.raises(IndexError):
        f(x)
    assert x == [[1, 2]]


def test_the_same_list_twice_is_one_list():
    @njit
    def f(a, b, rows):
        a.append(2)
        rows[0].append(len(b))
        return a is b

    x = [1]
    assert f(x, x, [x]) and x == [1, 2, 2]


def test_objects_keep_their_identity():
    @njit
    def f(rows, arrays, numbers):
        rows.reverse()
        arrays.reverse()
        numbers[1] = 5
        return rows, rows.pop()

    a, b, u, v, first = [1], [2], np.ones(1), np.ones(2), np.int64(1)
    rows, arrays, numbers = [a, b], [u, v], [first, 2]
    counts = sys.getrefcount(u), sys.getrefcount(b)
    result, popped = f(rows, arrays, numbers)
    assert result is rows and popped is a and rows[0] is b
    assert arrays[0] is v and numbers[0] is first
    assert (sys.getrefcount(u), sys.getrefcount(b)) == counts


def test_items_of_several_types_unify():
    first = njit(lambda x: x[0])
    mixed = [1, 2.5]
    assert_same((first(mixed), mixed), (1.0, [1, 2.5]))
    assert_same(first([np.eye(2), np.eye(2).T]), np.eye(2))


def test_each_empty_list_has_its_own_type():
    check(njit(lambda a, b: (a.append(1), b.append("x"))), [], [])
    with pytest.raises(TypeError, match="one list cannot be passed as"):
        njit(lambda a, b: (a.append(1), b.append("x")))(*[[]] * 2)


def test_declared_types():
    for signature in ("i8(List(i4, reflected=True))", (types.List(types.int32, reflected=True),)):
        size = njit(signature)(lambda x: len(x))
        assert (size([np.int32(1)]), size([])) == (1, 0)
        with pytest.raises(TypeError, match="No matching definition"):
            size([0.5])


def test_beside_an_array_on_a_device():
    @dpjit
    def f(log, a):
        log.append(a.sum())

    log, a = [], to_device(np.ones(2), "cpu")
    f(log, a)
    f(log, a)
    assert log == [2.0, 2.0]


def test_a_kernel_refuses_them():
    for argument in ([], [1.0]):
        with pytest.raises(TypingError, match="which a kernel cannot take"):
            cuda.jit(lambda x: None)[256, 1](argument)


def containing_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ([1, "a"], "argument 'x'.*cannot hold both int64 and unicode_type"),
        ([-1, 2**63], "cannot hold both int64 and uint64"),
        ([[1], [0.5]], r"cannot hold both list\(int64\) and list\(float64\)"),
        ([object()], "Python object"),
        (containing_itself(), "nested more than 32 deep"),
        ([], "item type of an empty container is not known"),
    ],
    ids=lambda value: str(value).partition(" at 0x")[0],
)
def test_refusals(argument, message):
    with pytest.raises(TypingError, match=message):
        njit(lambda x: x[0] + 1)(argument)


def test_a_list_that_changes_while_the_function_is_compiled():
    from ferrule.extending import overload

    arrays = [np.ones(1)]

    def meddle(): ...

    @overload(meddle)
    def _meddle():
        arrays[0] = "no array"
        return lambda: None

    with pytest.raises(TypingError, match="unicode_type cannot be stored"):
        njit(lambda x: (meddle(), x[0]))(arrays)
