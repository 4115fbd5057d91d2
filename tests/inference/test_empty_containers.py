"""An empty container takes its item type from later use."""

import heapq

import numpy as np
import pytest
from support import assert_same, check, function_from

from ferrule import njit, types
from ferrule._intrinsics import empty_list_of, fields_of, from_later_use, wrap
from ferrule._types.defined import Defined
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable


@register_jitable
def put(items, value):
    items.append(value)


@register_jitable
def put_twice(items, value):
    put(items, value)
    put(items, items[-1] * 1.5)
    return items


@register_jitable
def new_row(rows):
    rows.append([])


@register_jitable
def count_down(n, out):
    if n > 0:
        count_down(n - 1, out)
        out.append(n)


@register_jitable
def halves(items):
    if len(items) < 2:
        return len(items)
    left, right = [], []
    for i, item in enumerate(items):
        (left if i % 2 else right).append(item)
    return halves(left) + halves(right)


@register_jitable
def built_on_return(n):
    if n == 0:
        return []
    items = built_on_return(n - 1)
    items.append(n)
    return items


PROGRAMS = {
    "callee": "x = []; put(x, n); return x",
    "callee of a callee": "x = []; return put_twice(x, n * 1.0)",
    "nested": "x = [[] for _ in range(n)]; x[1].append(2.5); return x",
    "nested thrice": "x = [[[] for _ in range(2)] for _ in range(n)]; put(x[1][0], n); return x",
    "display of empty lists": "x = [[], []]; x[1].append(n); return x",
    "empty beside full": "x = []; x.append([]); x.append([n]); x.append([]); return x",
    "repeated": "x = [[]] * n; x[0].append(1); return x",
    "row made in a callee": "x = []; new_row(x); x[-1].append((n, 0.5)); return x",
    "in a tuple": "x = ([], []); x[0].append(n); put(x[1], 0.5); return x",
    "tuple in a list": "x = [(n, [])]; x[0][1].append(0.5); return x",
    "unpacked": "a, b = [], []; a.append(b); b.append(True); return a",
    "recursive callee": "x = []; count_down(n, x); return x",
    "recursion on new lists": "return halves(list(range(n)))",
    "recursive result": "return built_on_return(n)",
    "read before the store": "x = []; total = sum(x); x.append(n); return total + sum(x)",
    "array before the store": "x = []; a = np.array(x); x.append(0.5); return a",
    "extend": "x = []; x.extend(range(n)); return x",
    "insert": "x = []; x.insert(0, n); return x",
    "add in place": "x = []; x += [n]; return x",
    "add": "x = []; x = x + [n] + []; return x",
    "slice assignment": "x = []; x[:] = [n, n]; return x",
    "either of two": "a, b = [], []; (a if n else b).append(n); return a, b",
    "optional": "x = [] if n else None; x.append(n); return x",
    "never used": "x = []; return len(x), n in x, bool(x)",
    "heap": "x = []; heapq.heappush(x, (n, 0.5)); return x",
    "copy": "x = []; y = x.copy(); x.append(n); return y, x",
}


@pytest.mark.parametrize("body", PROGRAMS.values(), ids=PROGRAMS)
def test_later_use_decides(body):
    check(njit(function_from(f"def f(n): {body}", **{**globals(), "heapq": heapq})), 3)


def test_every_store_widens_the_type():
    @njit
    def f(n):
        x, sums = [], []
        x.append(n)
        x.append(x[-1] + 0.5)
        sums.append(n)
        sums.append(np.array(x).sum())
        return x, sums

    assert_same(f(1), ([1.0, 1.5], [1.0, 2.5]))


def test_a_store_behind_a_test_of_an_item():
    @njit
    def rising(a):
        kept = []
        for value in a:
            if len(kept) and max(kept) >= value:
                continue
            kept.append(value)
        return kept

    check(rising, np.array([1.0, 0.5, 2.0]))


def test_a_callee_is_specialised_only_for_the_final_type():
    note = njit(lambda items, value: items.append(value))

    @njit
    def f():
        x = []
        note(x, 1)
        return x

    assert f() == [1]
    assert note.signatures == [(types.List(types.int64), types.int64)]


def test_a_declared_signature_decides():
    size = njit((types.List(types.int32),))(lambda items: len(items))

    @njit
    def f():
        x = []
        x.append(1)
        return size(x), np.array(x)

    assert_same(f(), (1, np.array([1], np.int32)))


def test_an_overload_need_not_expect_an_open_type():
    def width(items): ...

    @overload(width)
    def _width(items):
        bits = items.dtype.bitwidth
        return lambda items: bits

    @njit
    def f():
        x = []
        x.append(np.float32(1))
        return width(x)

    assert f() == 32


@pytest.mark.parametrize(
    "body", ["return []", "x = []; return x[0] + 1", "x = []; x.append(x); return len(x)"]
)
def test_an_item_type_that_nothing_decides(body):
    with pytest.raises(TypingError, match="item type of an empty container is not known"):
        njit(function_from(f"def f(): {body}"))()


def test_conflicting_stores():
    with pytest.raises(TypingError, match="cannot convert"):
        njit(function_from("def f(): x = []; put(x, 1); put(x, (1, 2))", put=put))()


class Pairs(Defined):
    def __new__(cls, first, second):
        fields = [types.List(types.Tuple((first, second)))]
        return cls._define(f"Pairs[{first},{second}]", fields, first, second)

    def _to_python(self, fields):
        return fields[0]


def pairs(): ...


def make_pairs(first, second): ...


@overload(pairs)
def _pairs():
    return lambda: from_later_use(make_pairs, 2)


@overload(make_pairs)
def _make_pairs(first, second):
    made, record = Pairs(first.dtype, second.dtype), types.Tuple((first.dtype, second.dtype))
    return lambda first, second: wrap(made, (empty_list_of(record),))


@overload_method(Pairs, "add")
def _add(self, first, second):
    return lambda self, first, second: fields_of(self)[0].append((first, second))


@overload_method(Pairs, "last")
def _last(self):
    return lambda self: fields_of(self)[0][-1][1]


def test_a_defined_type_takes_its_parameters_from_later_use():
    @njit
    def f(n):
        a, b, nested = pairs(), pairs(), pairs()
        (a if n else b).add(n, 1)
        a.add(n, a.last() + 0.5)
        nested.add(0.5, [])
        nested.last().append(n)
        many = [pairs() for _ in range(2)]
        many[1].add(n, n)
        return a, b, nested, many

    assert_same(f(2), ([(2, 1.0), (2, 1.5)], [], [(0.5, [2])], [[], [(2, 2)]]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = [1]; x.append(0.5)", [1.0, 0.5]),
        ("x = [np.int32(1)]; x.append(2**40)", [1, 2**40]),
        ("x = [0] * 2; x[1] = 0.5", [0.0, 0.5]),
        ("x = [(0, 1)]; put(x, (0.5, 2))", [(0.0, 1), (0.5, 2)]),
        ("x = [None]; x.append(1)", [None, 1]),
        ("x = [[0], [1]]; x[1].append(0.5)", [[0.0], [1.0, 0.5]]),
        ("x = [np.int8(i) for i in range(1)]; x[0] = 257", [1]),
    ],
)
def test_a_display_widens_too(body, expected):
    assert_same(njit(function_from(f"def f(): {body}; return x", put=put))(), expected)
