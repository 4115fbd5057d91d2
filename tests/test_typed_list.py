"""The list that Python and compiled code share."""

import copy
import gc
import pickle
import random
import weakref
from collections.abc import MutableSequence

import numpy as np
import pytest
from support import assert_same, function_from, isolated, run_python

from ferrule import njit, prange, typeof, types
from ferrule.errors import TypingError
from ferrule.typed import List

ROW = types.float64[::1]


def outcome(operation, items):
    try:
        result = operation(items)
    except (IndexError, ValueError) as error:
        return type(error)
    return list(result) if isinstance(result, List) else result


def random_operation(rng, make):
    i, value = rng.randint(-7, 7), make(rng.randint(0, 4))
    values = [make(rng.randint(0, 4)) for _ in range(rng.randint(0, 3))]
    part = slice(rng.choice([None, i]), rng.choice([None, -2, 3]), rng.choice([None, 2, -1]))
    return rng.choice([
        lambda x: x.append(value), lambda x: x.extend(values), lambda x: x.insert(i, value),
        lambda x: x.pop(), lambda x: x.pop(i), lambda x: x.remove(value), lambda x: x.reverse(),
        lambda x: x.index(value), lambda x: x.index(value, i), lambda x: x.count(value),
        lambda x: x[i], lambda x: x[part], lambda x: x.copy(), lambda x: value in x,
        lambda x: x.__setitem__(i, value), lambda x: x.__setitem__(part, values),
        lambda x: x.__delitem__(i), lambda x: x.__delitem__(part), lambda x: x.__iadd__(values),
        lambda x: x.__setitem__(part, x), lambda x: list(reversed(x)), lambda x: x < values,
        lambda x: x.sort(key=lambda item: len(str(item)), reverse=i > 0), lambda x: x == values,
        lambda x: x.extend(x) if len(x) < 5 else x.clear(),
    ])  # fmt: skip


@pytest.mark.parametrize("make", [int, lambda n: "ab" * n, lambda n: (n / 2, str(n), n > 1)])
def test_from_python_it_behaves_as_a_list(make):
    rng = random.Random(0)
    for _ in range(60):
        ours, theirs = List(), []
        for _ in range(40):
            operation = random_operation(rng, make)
            assert outcome(operation, ours) == outcome(operation, theirs)
            assert list(ours) == theirs


STATEMENTS = [
    "x.append(4); x.insert(0, 9); x.extend(x); x.extend((5, 6)); x += [7]",
    "return x.pop(), x.pop(0), x.index(1), x.count(1), 1 in x, len(x), bool(x)",
    "x.remove(3); x.reverse(); x[0] = 8; del x[-1]",
    "x[1:] = x; del x[::2]; x.sort(reverse=True)",
    "return x == x.copy(), x != x[1:], x < x[::-1], x >= x",
    "return sum(x), min(x), max(x), sorted(x), np.array(x), [v for v in reversed(x)]",
    "x.clear()",
]


@pytest.mark.parametrize("body", STATEMENTS)
def test_in_compiled_code_it_behaves_as_a_list(body):
    f = function_from(f"def f(x): {body}")
    ours, theirs = List([3, 1, 2]), [3, 1, 2]
    assert_same(njit(f)(ours), f(theirs))
    assert list(ours) == theirs


def test_constructors_in_compiled_code():
    @njit
    def f(a):
        late, rows = List(), List.empty_list(ROW, allocated=4)
        late.append(a[0])
        rows.append(a)
        nested = List([List() for _ in range(2)])
        nested[1].append(len(a))
        return late, rows, nested, List(range(2)), List.empty_list(types.int8), late[:0]

    late, rows, nested, counted, small, part = f(a := np.ones(2))
    assert (late, nested, counted, small) == ([1.0], [[], [2]], [0, 1], [])
    assert rows[0] is a and all(type(made) is List for made in (nested[0], part))
    assert typeof(small) == types.ListType(types.int8)
    assert typeof(nested) == types.ListType(types.ListType(types.int64))


def test_types_of_results():
    @njit
    def f(x):
        return x + x, 2 * x, list(x), List.empty_list(types.ListType(types.int8))

    *lists, nested = f(List([1]))
    assert list(map(type, lists)) == [List, List, list]
    assert typeof(nested) == types.ListType(types.ListType(types.int8))


def test_both_sides_see_one_list():
    inner = List([1])
    outer = List([inner, inner])
    njit(lambda rows: rows[0].append(2))(outer)
    outer[1].append(3)
    njit(lambda row: row)(inner).append(4)
    assert inner == [1, 2, 3, 4]
    assert njit(lambda x: (isinstance(x, List), isinstance(x, list)))(inner) == (True, False)


def test_signatures_and_locals():
    numbers = types.ListType(types.float32)
    for signature in ("f4(ListType(f4))", types.float32(numbers)):
        assert njit(signature)(lambda x: x.getitem_unchecked(0))(List(np.ones(1, "f4"))) == 1
    with pytest.raises(TypeError, match="No matching definition"):
        njit("f4(ListType(f4))")(lambda x: x[0])(List([1.0]))

    @njit(locals={"x": numbers})
    def f():
        x = List()
        x.append(1.0)
        return x

    assert typeof(f()) == numbers


def test_stored_arrays_live_as_long_as_the_list():
    a, b = np.arange(3.0), np.arange(4.0)
    watchers = weakref.ref(a), weakref.ref(b)
    rows = List([a])
    njit(lambda rows, b: rows.append(b[1:]))(rows, b)
    del a, b
    assert_same(list(rows), [np.arange(3.0), np.arange(1.0, 4.0)])
    rows.pop()
    assert [watch() is None for watch in watchers] == [False, True]
    del rows
    assert watchers[0]() is None


@isolated
def test_a_frozen_array_outlives_the_function_that_stored_it():
    def make():
        table = np.arange(100_000.0)
        return njit(lambda: List([table[5:]]))()

    rows = make()
    gc.collect()
    assert rows[0].sum() == np.arange(5.0, 100_000.0).sum()


def test_items_convert_but_keep_their_kind():
    numbers = List.empty_list(types.float32)
    numbers.extend([1, 0.5, True])
    assert numbers == [1.0, 0.5, 1.0]
    for items, value in [
        (List([1]), 1.5),
        (List([1]), "a"),
        (List([(1, 2)]), (1, 0.5)),
        (List([np.ones(2)]), np.ones((2, 2))),
        (List([List([1])]), List([1.0])),
    ]:
        with pytest.raises(TypingError, match="cannot be stored in ListType"):
            items.append(value)
        with pytest.raises(TypingError, match="cannot be stored in ListType"):
            items[:] = [items[0], value]
        assert len(items) == 1


def test_one_without_an_item_type_is_refused():
    with pytest.raises(TypingError, match="argument 'x'.*List.empty_list"):
        njit(lambda x: len(x))(List())
    with pytest.raises(TypingError, match="Python object"):
        List([object()])


def test_a_global_one_is_refused():
    items = List([1])
    with pytest.raises(TypingError, match="'items'.*pass it as an argument"):
        njit(lambda: items[0])()


def test_text():
    assert (repr(List()), str(List())) == ("ListType[Undefined]([])", "[]")
    assert repr(List([List([1]), List([2, 3])])) == "ListType[ListType[int64]]([[1], [2, 3]])"
    assert isinstance(List(), MutableSequence)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_pickling_keeps_the_type(duplicate):
    for items in (List.empty_list(types.int8), List([List(["a"])]), List(np.ones(2, "f4"))):
        twin = duplicate(items)
        assert twin == items and typeof(twin) == typeof(items)
    columns = List(np.eye(3).T)
    assert_same(list(duplicate(columns)), list(columns))
    assert duplicate(List()) == []


def test_threads_read_it():
    @njit(parallel=True)
    def total(rows):
        result = 0.0
        for i in prange(len(rows)):
            result += rows[i].sum()
        return result

    assert total(List(np.ones((500, 2)))) == 1000


def test_access_is_inlined():
    f = njit(lambda x, i: x[i] + x[-1])
    assert f(List([1, 2]), 0) == 3
    assert "fr_rt_list" not in f._listing("scalar")


def test_numbas_names_and_no_compilation_from_python():
    script = """if 1:
        import sys, ferrule.as_numba, numba
        from numba.typed.typedlist import List
        x = numba.typed.List([2, 1])
        x.sort()
        print(type(x) is List, x, "ferrule.prelude" in sys.modules)"""
    assert run_python("-c", script) == "True [1, 2] False"


def test_an_item_is_counted_only_where_it_could_leave_the_list():
    @njit
    def read(rows):
        total = 0.0
        for i in range(len(rows)):
            total += rows[i][0][0]
        return total

    @njit
    def replace(n):
        rows = List([List([np.full(n, 7.0)])])
        row = rows[0][0]
        rows[0] = List([np.zeros(n)])
        return np.zeros(n).sum() + np.ones(n).sum() + row.sum()

    assert read(List([List([np.ones(1)])])) == 1
    assert "retain" not in read._listing("scalar")
    assert replace(100) == 800


def test_a_loop_over_items_is_vectorised():
    @njit
    def halve(x):
        for i in range(len(x)):
            x[i] *= 0.5

    halve(x := List(np.full(100, 2.0)))
    assert x == [1.0] * 100
    assert " x double>" in halve._listing("llvm")


def test_a_length_is_read_again_after_it_may_have_changed():
    @njit
    def drain(x, alias, limit):
        total = 0
        for i in range(len(x)):
            total += x[i]
            for _ in range(2):
                if total > limit:
                    alias.pop()
        return total

    x = List(range(5))
    assert drain(x, x, 10) == 10
    with pytest.raises(IndexError, match="out of range"):
        drain(x, x, 0)
    assert x == [0]


def test_a_generator_keeps_its_item_while_it_is_suspended():
    @njit
    def sums(rows):
        row = rows[0]
        yield len(rows)
        yield int(row.sum()) + len(rows)

    rows = njit(lambda: List([np.ones(100)]))()
    running = sums(rows)
    assert next(running) == 1
    rows.clear()
    other = njit(lambda: np.zeros(100))()
    assert next(running) == 100 + other.sum()
