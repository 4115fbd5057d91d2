"""Starred targets, lazy built-ins, reflection, and types that are named in compiled code."""

import itertools
from collections import namedtuple
from types import ModuleType

import numpy as np
import pytest
from support import check, check_raises, function_from

from ferrule import float64, int64, njit, objmode, stencil, typeof, types
from ferrule.errors import TypingError, UnsupportedError
from ferrule.extending import is_jitted
from ferrule.typed import Dict, List

Point = namedtuple("Point", "x items")


@njit
def ends(items):
    first, *middle, last = items
    return first, middle, last


@pytest.mark.parametrize("items", [(1, 2), ("a", 2, 3, 1.5), [1, 2, 3], "abcd", range(5)])
def test_starred_target(items):
    check(ends, items)


def test_starred_target_needs_enough_items():
    check_raises(ValueError, ends, [1], match=r"expected at least 2, got 1")
    with pytest.raises(TypingError, match="expected at least 2, got 1"):
        ends((1,))


@pytest.mark.parametrize(
    "expression",
    [
        "list(map(lambda y: x * y, range(3))), list(map(max, [1, 5], (3, 4, 9)))",
        "list(filter(lambda y: y > x, [1, 4])), list(filter(None, (0, x)))",
        "next(map(lambda y: x // y, [1, 0]))",
        "hasattr(x, 'shape'), hasattr(np.ones(x), 'shape'), hasattr(np, 'pi'), hasattr('', 'a b')",
        "getattr(Point(x, 2), 'x'), getattr(x, 'size', 7), getattr('a', 'upper')()",
        "Point(x, 2)._replace(items='a'), Point(x, 2)._fields",
        "'{0}{text:>3}{keyword0}'.format(x, text='a', keyword0=1.5)",
        "type(Point(x, 2))(1.5, x), (1, x, 3.0).index(3), (x, 1, x).count(x), ('a', 'b').index('b')",
        "list(dict.fromkeys('aba', x).items())",
    ],
)
def test_builtin(expression):
    check(njit(function_from(f"def f(x): return {expression}", Point=Point)), 3)


def test_types_are_made_in_compiled_code():
    @njit
    def f():
        with objmode(pair=types.UniTuple(int64, 2)):
            pair = divmod(7, 2)
        rows = List.empty_list(types.Array(float64, 2, "C", readonly=True))
        return pair, rows, Dict.empty(types.Tuple((int64, float64)), types.ListType(int64))

    pair, rows, table = f()
    assert pair == (3, 1)
    assert typeof(rows).dtype == types.Array(float64, 2, "C", readonly=True)
    assert typeof(table) == types.DictType(types.Tuple((int64, float64)), types.ListType(int64))
    with pytest.raises(TypingError, match="constant"):
        njit(lambda n: types.UniTuple(int64, n))(2)


def test_a_stencil_is_made_in_compiled_code():
    f = njit(lambda a: stencil(lambda x: x[-1] + x[1], neighborhood=((-2, 1),), cval=9)(a))
    assert f(np.arange(5.0)).tolist() == [9, 9, 4, 6, 9]


@pytest.mark.parametrize("default", [2, -1.5e-30, 1e20, 0.5, True, None, "a"])
def test_omitted_in_a_signature_string(default):
    f = njit(f"(Omitted({default!r}),)")(lambda x=default: x)
    assert f() == default and f.signatures == [(typeof(default),)]


def test_function_type_in_a_signature_string():
    f = njit("float64(FunctionType(float64(float64)), float64)")(lambda g, x: g(x))
    assert f(njit(lambda x: x + 1), 1) == 2


def test_jit_module_compiles_only_the_modules_own_functions():
    module = ModuleType("made")
    source = "from os.path import join\ndef f(x): return 1 / x\nimport ferrule"
    exec(f"{source}\nferrule.jit_module(error_model='numpy')", vars(module))  # noqa: S102
    assert module.f(0) == np.inf and not is_jitted(module.join)


def test_a_generator_cannot_keep_a_variable_that_changes():
    @njit
    def applied(f, n):
        for i in range(n):
            yield f(i)

    def late(gain):
        items = applied(lambda x: gain * x, 3)
        gain += 1
        return sum(items)

    def early(gain):
        items = applied(lambda x, gain=gain: gain * x, 3)
        gain += 1
        return sum(items)

    with pytest.raises(UnsupportedError, match="'gain' cannot change"):
        njit(late)(1)
    assert njit(early)(1) == 3


def test_tuple_index_of_what_is_absent():
    check_raises(ValueError, njit(lambda x: (1, 2).index(x)), 3, match="not in tuple")


def test_slice_indices():
    f = njit(lambda part, length: part.indices(length))
    for bounds in itertools.product((None, -9, -2, 0, 3, 9), (None, -9, -1, 2, 9), (None, -2, 3)):
        for length in (0, 5):
            check(f, slice(*bounds), length)


@pytest.mark.parametrize(
    ("parts", "wanted"), [({"fusion": False}, True), ({"prange": False}, False)]
)
def test_parallel_takes_a_dict(parts, wanted):
    assert njit(parallel=parts)(lambda: 1)._template.options["parallel"] is wanted
    with pytest.raises(TypeError, match="did you mean 'prange'"):
        njit(parallel={"prang": True})(lambda: 1)
