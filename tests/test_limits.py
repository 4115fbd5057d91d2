"""Each limit in docs/limits.md, and large programs below them."""

import numpy as np
import pytest

from bench import shapes
from ferrule import errors, njit

ALWAYS = "@njit(inline='always')"
A = np.linspace(0.5, 1.5, 8)


def function(lines, result="x", name="f", decorator="@njit"):
    body = "\n".join([*lines, f"return {result}"]).replace("\n", "\n    ")
    return f"{decorator}\ndef {name}(a, x):\n    {body}\n"


def chain(count, lines, result, decorator="@njit"):
    """Each link calls the one before it as `g`."""
    links = (
        function(lines, result, f"g{i + 1}", decorator).replace("g(", f"g{i}(")
        for i in range(count)
    )
    first = function([], "x * a[0]", "g0", decorator)
    return "".join([first, *links, function([], f"g{count}(a, x)")])


def inner_chain(count, call):
    links = [f"def g{i + 1}(x): return {call}".replace("g(", f"g{i}(") for i in range(count)]
    return function(["def g0(x): return x + 1", *links], f"g{count}(x)")


def recursion(lines, result, start="x"):
    return function(lines, result, "g") + function([], f"g(a, {start})")


def nest(depth, body):
    return [*(f"{' ' * i}for i in range(len(a) - 7):" for i in range(depth)), " " * depth + body]


def shifts(count):
    lines = [f"v{i} = 0" for i in range(count)] + ["for i in range(3):"]
    lines += [f" v{i} = v{i + 1}" for i in range(count - 1)] + [f" v{count - 1} = x"]
    return function(lines, "v0")


def doubled(times):
    value = (1,)
    for _ in range(times):
        value = (value, value)
    return value


def wrapped(kind, times):
    value = 1
    for _ in range(times):
        value = kind([value])
    return value


def define(source, jit=njit):
    namespace = {"njit": jit, "np": np}
    exec(source, namespace)  # noqa: S102
    return namespace


def assert_as_python(source):
    plain = define(source, lambda function=None, **_: function or (lambda function: function))
    expected = plain["f"](A.copy(), 2.0)
    np.testing.assert_allclose(define(source)["f"](A.copy(), 2.0), expected, rtol=1e-12)


BRANCHING = ["if a[0] > 0: return g(a, x + (1,))"]
PAST_A_LIMIT = {
    "size": (function(["x = x * x + x * x + x * x + x"] * 30000), "at most 200000 operations"),
    "inlining": (chain(50, [], "g(a, g(a, x))", ALWAYS), "more than 128 MB"),
    "code while typing": (function(["t = (x,) * 1000", *["x = t[int(x)]"] * 2000]), "128 MB"),
    "loops": (chain(4, nest(17, "x = g(a, x)"), "x", ALWAYS), "nest more than 64 deep"),
    "inner depth": (inner_chain(40, "g(x)"), "more than 32 deep"),
    "calls": (chain(410, [], "g(a, x)"), "calls nest more than 400 deep"),
    "branching recursion": (recursion(BRANCHING, "g(a, x + (1.0,))", "(x,)"), "400 deep"),
    "specialisations": (
        recursion(["if len(x) > 30: return 0", *BRANCHING], "g(a, x + (1.0,))", "(x,)"),
        "at most 5000 times",
    ),
    "settling": (shifts(1010), "types in this function keep changing"),
    "joined tuple": (function(["t = (x,)", *["t = t + t"] * 60]), "at most 1000 items"),
    "repeated tuple": (function(["t = (x,) * 1001"]), "at most 1000 items"),
    "spread tuple": (function(["t = (x,) * 600", "t = (*t, *t)"]), "at most 1000 items"),
    "tuple values": (function(["t = (x,)", *["t = (t, t)"] * 60]), "at most 16384 values"),
    "doubling recursion": (recursion([], "g(a, (x, x))"), "at most 16384 values"),
    "nested tuples": (function(["x = (x,)"] * 200), "nested at most 128 deep"),
    "nested lists": (function(["x = [x]"] * 200), "nested at most 128 deep"),
    "nested dicts": (function(["x = {1: x}"] * 200), "nested at most 128 deep"),
    "nested iterators": (function(["a = zip(a, (1, 2))"] * 200), "nested at most 128 deep"),
    "rank of a new array": (function([], "np.empty((1,) * 33)"), "at most 32 dimensions"),
    "rank of a view": (function([], "a.reshape((1,) * 33)"), "at most 32 dimensions"),
    "rank in recursion": (recursion([], "g(a[None], x)"), "at most 32 dimensions"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit(case):
    source, message = PAST_A_LIMIT[case]
    with pytest.raises((errors.TypingError, errors.UnsupportedError), match=message):
        define(source)["f"](A, 2.0)


def test_inlining_depth_counts_callees_that_were_typed_before():
    namespace = define(chain(520, [], "g(a, x)", ALWAYS))
    assert namespace["g300"](A, 2.0) == 1.0
    with pytest.raises(errors.TypingError, match="inlined calls nest more than 500 deep"):
        namespace["f"](A, 2.0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: (1,) * 1001, "more than 1000 items"),
        (lambda: doubled(30), "more than 16384 values"),
        (lambda: wrapped(tuple, 33), "more than 32 deep"),
        (lambda: wrapped(list, 33), "more than 32 deep"),
        (lambda: np.empty((1,) * 33), "more than 32 dimensions"),
    ],
)
def test_argument_past_a_limit(make, message):
    with pytest.raises(errors.TypingError, match=message):
        njit(lambda x: 0)(make())


@pytest.mark.filterwarnings("ignore:this function is only lightly optimised")
def test_call_past_a_limit():
    with pytest.raises(ValueError, match="at most 16384 machine words"):
        njit(lambda x: x)(((1,) * 1000,) * 16)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("int64, " * 3000 + "int64", "16384"),
        ("UniTuple(" * 40 + "int64" + ", 1)" * 40, "32"),
        ("UniTuple(UniTuple(int64, 100), 100)", "4096"),
    ],
    ids=["length", "depth", "values"],
)
def test_signature_past_a_limit(parameters, message):
    with pytest.raises(errors.TypingError, match=message):
        njit(f"int64({parameters})")(lambda x: 0)


WITHIN_THE_LIMITS = {
    "calls": chain(398, [], "g(a, x) + 1", ALWAYS),
    "doubling calls": chain(12, [], "g(a, g(a, x)) + 1"),
    "loops": chain(3, nest(20, "x = g(a, x)"), "x", ALWAYS),
    "inner functions": inner_chain(31, "g(x)"),
    "tuple": function(["t = (x,) * 500", "t = t + t"], "t[999]"),
    "nested lists": function(["x = [x]"] * 100, "x" + "[0]" * 100),
    "rank": function(["b = np.ones((1,) * 32)"], "(b + b.T * x).sum()"),
    "expression": function([], "(x + " * 150 + "1" + ")" * 150),
    "many returns": function([f"if x == {i}: return a[{i % 8}]" for i in range(100, 0, -1)]),
}


@pytest.mark.parametrize("case", WITHIN_THE_LIMITS)
def test_within_the_limits(case):
    assert_as_python(WITHIN_THE_LIMITS[case])


@pytest.mark.parametrize("shape", shapes.SHAPES)
def test_shapes_of_the_benchmark(shape):
    assert_as_python(shapes.SHAPES[shape](20))


def test_long_chain_of_array_operations_is_fused_in_pieces():
    source = function(["a = a + x"] * 300, "a")
    assert_as_python(source)
    fused = define(source)["f"]._listing("fused", "(float64[::1], float64)")
    assert fused.count(" fill ") == 3


def test_ranges_are_proved_in_each_of_a_row_of_loops():
    scalar = define(shapes.loops(100))["f"]._listing("scalar", "(float64[::1], float64)")
    assert "wrap_index" not in scalar


@pytest.mark.parametrize("source", [shapes.loops(420), shapes.lists(1400)], ids=["loops", "size"])
def test_large_function_is_lightly_optimised(source):
    with pytest.warns(errors.NumbaPerformanceWarning, match="only lightly optimised"):
        assert_as_python(source)
