import collections
import gc
import pickle
import random

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import njit, prange, types
from ferrule.errors import TypingError
from ferrule.typed import Dict, List

VECTOR = types.float64[:]
Point = collections.namedtuple("Point", "x y")


def check_dict(f, *args):
    got = f(*args)
    assert isinstance(got, Dict)
    assert_same(list(got.items()), list(f.py_func(*args).items()))


def test_displays_and_comprehensions():
    @njit
    def displays(n):
        squares = {i: i * i for i in range(n) if i != 2}
        nested = {(i, j): i - j for i in range(2) for j in range(n)}
        spread = {**squares, 1: -1, **{7: 8}, n: 0}  # noqa: PIE800
        named = dict(a=1.5, b=n / 2)  # noqa: C408
        pairs = dict(zip(range(n), range(n, 0, -1)))
        constant = {"x": 1, "y": 2 if n else 3}
        return (
            list(squares.items()),
            list(nested.items()),
            list(spread.items()),
            list(named.items()),
            list(dict(pairs).items()),
            list(constant.items()),
        )

    check(displays, 4)


def test_a_long_display():
    items = ", ".join(f"{i * 7}: x + {i}" for i in range(40))
    check_dict(njit(function_from(f"def f(x): return {{{items}}}")), 3)


@njit
def play(steps, keys):
    d, log = {}, []
    for i in range(len(steps)):
        step, key = steps[i], keys[i]
        if step < 4:
            d[key] = i
        elif step == 4:
            log.append(d.pop(key, -1))
        elif step == 5 and key in d:
            del d[key]
        elif step == 6:
            log.append(d.setdefault(key, i))
        elif step == 7 and d:
            log.append(d.popitem()[1])
        elif step == 8 and i % 97 == 0:
            d = d.copy()
        elif step == 8 and i % 499 == 0:
            d.clear()
        else:
            log.append(d.get(key, len(d)))
    return log, list(d.items()), list(reversed(d))


@pytest.mark.parametrize("scale", [1, -(2**40), 0.25])
@pytest.mark.parametrize("spread", [5, 300, 10**5])
def test_random_operations(spread, scale):
    rng = np.random.default_rng(spread)
    check(play, rng.integers(0, 10, 5000), rng.integers(-spread, spread, 5000) * scale)


@njit
def count(items):
    counts = {}
    for item in items:
        counts[item] = counts.get(item, 0) + 1
    return counts


@pytest.mark.parametrize(
    "items",
    [
        ("a", "", "é😀", "a", "abc", ""),
        (0.0, -0.0, 1.5, np.inf, 1.5),
        (True, False, True),
        (1j, 1 + 0j, 1j),
        ((1, "a", 0.0), (1, "b", 0.0), (1, "a", -0.0)),
        tuple((i % 3 - 1, -(2**62) * (i % 2)) for i in range(9)),
        (Point(1, 2), Point(2, 1), Point(1, 2)),
        np.array([-1, -2, 3, -1], np.int8),
        np.array([2**64 - 1, 7, 2**64 - 1], np.uint64),
        np.array([0.1, np.nan, 0.1, np.nan], np.float32),
        np.array(["2020-01-01", "2021-01-01", "2020-01-01"], "M8[D]"),
    ],
    ids=repr,
)
def test_types_of_keys(items):
    check_dict(count, items)


def test_keys_of_another_type_compare_by_value():
    @njit
    def look(small):
        ints, floats, narrow, pairs = {1: 1, -1: 2}, {2.0: 3}, {small: 4}, {(1, 2.0): 5}
        return (
            [1.0 in ints, 1.5 in ints, True in ints, np.inf in ints, "1" in ints, None in ints],
            [np.uint64(2**64 - 1) in ints, 1 + 0j in ints, 1 + 1j in ints, 2 in floats],
            [3 in narrow, 259 in narrow, (1.0, 2) in pairs, (1, 2, 3) in pairs],
            [2.0**63 in {2**63 - 1: 0}, -(2.0**63) in {-(2**63): 0}],
        )

    check(look, np.uint8(3))


def test_a_key_that_does_not_fit_is_not_stored():
    store = njit(lambda d, key: d.setdefault(key, 1))
    d = Dict.empty(types.int8, types.int64)
    with pytest.raises(ValueError, match=r"300 cannot be a key of DictType\[int8,int64\]"):
        store(d, 300)
    assert store(d, -3) == 1
    assert d == {-3: 1}


def test_values_that_own_memory():
    @njit
    def group(a):
        lists, arrays, dicts = {}, {}, {}
        for i, x in enumerate(a):
            lists.setdefault(x % 3, []).append(i)
            arrays[str(x % 2)] = a[i:] * 2
            if x % 2 not in dicts:
                dicts[x % 2] = {}
            dicts[x % 2][x] = "v" + str(i)
        kept = arrays.pop("0")
        arrays.update({"2": kept + 1})
        return list(lists.items()), list(arrays.copy().items()), kept, list(dicts[1].items())

    check(group, np.arange(8))


def test_a_callee_or_a_wider_store_decides_the_types():
    @njit
    def fill(d, n):
        for i in range(n):
            d[i] = 0
            d[i] += 0.5

    @njit
    def filled(n):
        d = Dict()
        fill(d, n)
        return d

    assert_same(list(filled(2).items()), [(0, 0.5), (1, 0.5)])


def test_views_and_operators():
    @njit
    def use(n):
        d = {i: 2.0 * i for i in range(n)}
        del d[1]
        keys, other = d.keys(), {0: 5.0, 9: 1.0}
        a, b = other
        other |= {3: 0.5}
        return (
            (len(keys), 2 in keys, 4.0 in d.values(), (2, 4.0) in d.items(), a, b, d.get(77)),
            (sum(d.values()), max(d), min(d.values()), sorted(keys, reverse=True), list(keys)),
            (list(enumerate(d)), list(zip(d, other.values())), list((d | other).items())),
            (d == d.copy(), d != other, d == {0: 0}, d is d, isinstance(d, dict), not d),  # noqa: PLR0124
            np.array(list(d.values())),
        )

    check(use, 4)


def test_errors_are_pythons():
    @njit
    def fail(which):
        d = {(1, 2): 3}
        if which == 0:
            return d[which, 5]
        if which == 1:
            del d[which, 5]
        if which == 2:
            d.popitem()
            d.popitem()
        for key in d:
            if which == 4:
                del d[key]
            d[key[0] + 1, 0] = 0
        return 0

    check_raises(KeyError, fail, 0, match=r"^\(0, 5\)$")
    check_raises(KeyError, fail, 1, match=r"^\(1, 5\)$")
    check_raises(KeyError, fail, 2, match="dictionary is empty")
    check_raises(RuntimeError, fail, 3, match="dictionary changed size during iteration")
    check_raises(RuntimeError, fail, 4, match="dictionary keys changed during iteration")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{np.zeros(1): 1}", "cannot be hashed"),
        ("{1: 1, 'a': 2}", "keys cannot be both int64 and unicode_type"),
        ("{1: 1}.setdefault('a', 1)", "unicode_type cannot be a key of"),
        ("{1: 1}.setdefault(2, 0.5)", "float64 cannot be stored in"),
        ("{1: 1}.get(2, 'a')", "the default is unicode_type"),
        ("Dict.empty(1, 2)", "takes types such as"),
        ("{1: 1, 2: 'a'}", "values cannot be both"),
        ("{'a': 1, 'b': 'c'}['x']", "the key 'x' is not in"),
        ("{'a': 1, 'b': 'c'}[str(np.ones(1).size)]", "only by a constant string"),
        ("np.array({1, 2})", "not supported"),
        ("{}", "not known"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(TypingError, match=message):
        njit(function_from(f"def f(): return {body}", Dict=Dict))()


def test_python_and_compiled_code_share_a_dict():
    @njit("DictType(unicode_type, float64[:])(DictType(unicode_type, float64[:]), float64[:])")
    def keep(d, a):
        d["kept"] = a
        return d

    @njit
    def make():
        return Dict.empty(key_type=types.unicode_type, value_type=types.float64[:])

    d = make()
    again = keep(d, np.arange(3.0))
    del keep
    gc.collect()
    again["more"] = np.ones(4)[::2]
    assert_same(list(d.items()), [("kept", np.arange(3.0)), ("more", np.ones(2))])
    assert types.typeof(d) == types.DictType(types.unicode_type, VECTOR)


def test_the_mapping_methods():
    rng, ours, theirs = random.Random(0), Dict(), {}
    for i in range(1000):
        key = (rng.randrange(9), str(rng.randrange(9)))
        name, *args = rng.choice(
            [("__setitem__", key, i), ("setdefault", key, i), ("pop", key, -1), ("get", key)]
            + [("__contains__", key), ("update", {key: i}), ("popitem",)][: 2 + bool(theirs)]
        )
        assert getattr(ours, name)(*args) == getattr(theirs, name)(*args)
    for copy in (ours, ours.copy(), Dict(theirs), pickle.loads(pickle.dumps(ours))):
        assert list(copy.items()) == list(theirs.items())
    assert list(reversed(ours)) == list(reversed(theirs))
    assert list(ours.values()) == list(theirs.values())


def test_python_converts_times_and_bools_by_value():
    day = np.datetime64("2020-01-02")
    d = Dict({(day, True): np.timedelta64(1, "s")})
    d[day.astype("M8[h]"), 1] = np.timedelta64(1, "m")
    assert list(d.items()) == [((day, True), np.timedelta64(60, "s"))]
    assert (day + np.timedelta64(1, "h"), True) not in d
    assert (day, 2) not in d
    assert 10**400 not in Dict({1.0: 1})


def test_python_converts_by_value():
    d = Dict.empty(types.int32, types.float32)
    d[1], d[2.0], d[np.uint8(3)] = 1, 2.5, True
    assert repr(d) == "DictType[int32,float32]({1: 1.0, 2: 2.5, 3: 1.0})"
    assert [key in d for key in (1.0, 1.5, 2**32 + 1, "1", np.nan, None)] == [True] + [False] * 5
    for key, value in [(1.5, 0), (2**40, 0), (1, "a"), (1, 1j), ([], 0)]:
        with pytest.raises(TypeError):
            d[key] = value
    with pytest.raises(KeyError, match=r"\(1, 2\)"):
        d[1, 2]
    with pytest.raises(TypeError, match="cannot be hashed"):
        Dict.empty(VECTOR, VECTOR)
    with pytest.raises(TypingError, match="has no type yet"):
        njit(lambda d: len(d))(Dict())
    with pytest.raises(RuntimeError, match="changed size"):
        for key in d:
            del d[key]


@pytest.mark.filterwarnings("ignore::ferrule.errors.NumbaPerformanceWarning")
def test_threads_read_a_dict_but_never_store_in_it_at_once():
    @njit(parallel=True)
    def total(n):
        d, result = {-1: 0}, 0
        for i in prange(n):
            d[i] = i
        for i in prange(n):
            result += d[i]
        return result

    check(total, 50_000)


def test_hashes_are_pythons():
    hashed = njit(lambda x: hash(x))
    floats = np.random.default_rng(0).integers(0, 0x7FF << 52, 200).view(float).tolist()
    for x in [
        *(0, -1, -2, 2**61 - 1, 2**61, -(2**63), 2**64 - 1, True, np.int8(-1), np.float32(0.1)),
        *(-0.0, -1.0, 0.5, 5e-324, np.inf, -np.inf, 2.0**61, *floats, 1.5 - 2j, -1 + 0j),
        *((), (1, -1), (1, (2.5, True), 2**63)),
    ]:
        assert hashed(x) == hash(x), x
    assert hashed("ab") == njit(lambda: hash("ab"))() != hashed("ba")


def test_constant_keys_may_have_values_of_any_types():
    @njit
    def options(n, name):
        d = {"size": n, "name": name, "weights": np.ones(n)}
        d["weights"][0] = d["size"]
        answers = len(d), name in d, "size" in d, d.get("name"), d.get("other", 2)
        return answers, d.keys(), d.copy().values(), d.items()[1], {"a": n, "b": name}

    items = ("size", "name", "weights"), (1, "x", np.ones(1)), ("name", "x")
    assert_same(options(1, "x"), ((3, False, True, "x", 2), *items, {"a": 1, "b": "x"}))

    @njit
    def change():
        d = {"a": 1, "b": "c"}
        d["a"] = 2

    with pytest.raises(TypingError, match="cannot be changed"):
        change()


def test_array_types_are_written_in_compiled_code():
    dense = njit(lambda: Dict.empty(types.int8, types.float32[:, ::1]))()
    assert types.typeof(dense) == types.DictType(types.int8, types.float32[:, ::1])
    with pytest.raises(TypeError, match="each axis"):
        njit(lambda: Dict.empty(types.int8, types.float32[::2]))()


def test_a_generator_keeps_its_place_in_a_dict():
    @njit
    def pairs(d):
        for key, value in d.items():
            yield key, sum(other for other in d if other < key) + value

    d = Dict({i: i * i for i in range(20)})
    del d[3]
    assert list(pairs(d)) == list(pairs.py_func(d))


def test_typed_lists_and_dicts_hold_each_other():
    @njit
    def extend(dicts):
        for d in dicts:
            for key, items in d.items():
                items.append(key)
        taken = dicts[0][1]
        dicts[0].clear()
        return taken, [key for key in dicts[1]]

    inner = List([5])
    dicts = List([Dict({1: inner}), Dict({2: inner})])
    taken, keys = extend(dicts)
    assert (list(taken), keys, len(dicts[0])) == ([5, 1, 2], [2], 0)
    assert list(dicts[1][2]) == list(inner) == [5, 1, 2]
