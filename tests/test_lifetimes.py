"""What is dropped is freed, with its types and its code, and what is still in use is not."""

import collections
import enum
import gc
import itertools

import numpy as np
import pytest

import ferrule
from ferrule import _core, cuda, float64, int64, njit, typed, types
from ferrule._compiler import template
from ferrule._host import values
from ferrule.experimental import jitclass

PROGRAMS = {
    "constants": """
@njit
def f(a):
    if len(a) > {n}:
        raise ValueError("more than {n}", {n})
    return np.full(2, {n})[1] + a[0]
assert f(A) == {n} + 1
""",
    "functions": """
g = njit(lambda k: k + {n})
assert njit(lambda pair: pair[0](pair[1]))((g, 1)) == {n} + 1
""",
    "closures": """
assert njit(lambda k: min([1, 2], key=lambda v: v * k + {n}))(-1) == 2
""",
    "instances": """
TABLE = np.arange(3.0)
@jitclass({{"x": float64}})
class Box{n}:
    def __init__(self, x):
        self.x = x + TABLE[1]
assert typed.List([Box{n}(1.0)])[0].x == 2
""",
    "enums": """
Side = enum.Enum("Side{n}", "LEFT RIGHT")
assert njit(lambda side: side == Side.LEFT)(Side.LEFT)
""",
    "namedtuples": """
Point = collections.namedtuple("Point{n}", "x y{n}")
table = typed.Dict()
table[Point(1, 2)] = 3
assert njit(lambda p: Point(p.x, {n}))(Point(1, 2)) == (1, {n})
""",
    "lists of functions": """
assert njit(lambda fs: fs[0](1) + {n})(FUNCTIONS) == {n} + 2
""",
    "kernels": """
@cuda.jit
def fill(a):
    a[0] = {n}
fill[1, 1](np.zeros(1))
""",
    "refusals": """
with pytest.raises(ferrule.errors.TypingError):
    njit(lambda x: (x + {n}).missing{n})(1)
""",
}
STEP = types.FunctionType(int64(int64))
_numbers = itertools.count(100)


def collect():
    values._member_type.cache_clear()
    values._is_foreign_class.cache_clear()
    while gc.collect():
        pass


def live_counts():
    collect()
    return _core.live_types(), sum(type(each) is _core.Specialization for each in gc.get_objects())


@pytest.fixture(autouse=True)
def _remembers_nothing(monkeypatch):
    monkeypatch.setattr(template, "_MOST_KEPT_FOR_A_WHILE", 0)
    gc.freeze()  # Collections need not look at what earlier tests left.
    yield
    gc.unfreeze()


@pytest.mark.filterwarnings("ignore::ferrule.errors.NumbaPerformanceWarning")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_dropped_program_leaves_no_type_and_no_code(name):
    functions = typed.List.empty_list(STEP)
    functions.append(njit(lambda x: x + 1))
    names = {
        **{module.__name__: module for module in (collections, enum, ferrule, pytest)},
        "np": np,
        "njit": njit,
        "jitclass": jitclass,
        "typed": typed,
        "float64": float64,
        "cuda": cuda,
        "A": np.ones(3),
        "FUNCTIONS": functions,
    }

    def run_and_count():
        exec(PROGRAMS[name].format(n=next(_numbers)), dict(names))  # noqa: S102
        return live_counts()

    assert run_and_count() == run_and_count()


def test_a_type_lasts_while_anything_holds_it():
    before = live_counts()
    inner = _core.typeof(987_654_321, True)
    outer = _core.tuple_type((inner, inner))
    del inner
    assert outer.name == "UniTuple(Literal[int](987654321) x 2)"
    assert outer.items[0] == _core.typeof(987_654_321, True)
    del outer
    assert live_counts() == before


def test_a_callee_raises_after_the_caller_that_compiled_it_has_gone():
    @njit(inline="never")
    def callee(k):
        raise KeyError("only the callee says this", (k, 123_456_789))

    with pytest.raises(KeyError):
        njit(lambda k: callee(k))(1)
    collect()
    with pytest.raises(KeyError) as caught:
        njit(lambda k: callee(k + 1))(1)
    assert caught.value.args == ("only the callee says this", (2, 123_456_789))


def test_a_literal_outlives_the_function_that_stored_it():
    words = typed.List.empty_list(types.unicode_type)
    njit(lambda words: words.append("stored by code that has gone"))(words)
    collect()
    assert list(words) == ["stored by code that has gone"]


def test_a_string_from_a_frozen_array_outlives_the_function_that_stored_it():
    def store(words):
        table = np.array(["pear", "fig"] * 50_000)
        njit(lambda words: words.append(table[0]))(words)

    words = typed.List.empty_list(types.unicode_type)
    store(words)
    collect()
    assert list(words) == ["pear"]


def test_a_function_outlives_the_code_that_stored_it_in_an_instance():
    @jitclass({"step": STEP})
    class Walker:
        def __init__(self, step):
            self.step = step

    def store(walker):
        double = njit(lambda x: 2 * x)

        @njit
        def set_step(walker):
            walker.step = double

        set_step(walker)

    walker = Walker(njit(lambda x: x))
    store(walker)
    collect()
    assert njit(lambda walker: walker.step(4))(walker) == 8


def test_a_frozen_array_outlives_the_function_value_that_gave_it():
    frozen = types.Array(float64, 1, "C", readonly=True)

    @njit(types.void(types.ListType(frozen), types.FunctionType(frozen())))
    def append_result(arrays, function):
        arrays.append(function())

    def store(arrays):
        table = np.arange(100_000.0)
        append_result(arrays, njit(lambda: table))

    arrays = typed.List.empty_list(frozen)
    store(arrays)
    collect()
    assert arrays[0][-1] == 99_999


def test_a_generator_in_a_container_outlives_the_function_that_made_it():
    def make():
        @njit
        def count(n):
            yield from range(n)

        return njit(lambda: typed.List([count(3)]))()

    generators = make()
    collect()
    assert njit(lambda generators: next(generators[0]) + next(generators[0]))(generators) == 1
