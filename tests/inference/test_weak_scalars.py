"""With promotion="numpy", every value has the dtype that the interpreter gives it."""

import math
import pickle
import warnings
from collections import namedtuple

import numpy as np
import pytest
from support import assert_same, check, check_raises, function_from

from ferrule import float32, float64, njit, prange

weak = njit(promotion="numpy")
X = np.array([0.1, 2.5, -3.25], np.float32)
Pair = namedtuple("Pair", "strong scale")


def result_of(f):
    return str(f.nopython_signatures[-1].return_type)


def check_dtypes(expressions, *args, **namespace):
    """Each expression is put in an array, so that its type shows."""
    items = "".join(f"np.asarray({text}), " for text in expressions)
    f = function_from(f"def f(x, y):\n return ({items})", **namespace)
    with warnings.catch_warnings(action="ignore"):
        wanted = f(*args)
    for text, got, want in zip(expressions, weak(f)(*args), wanted, strict=True):
        assert got.dtype == want.dtype, text
        assert_same(got, want, rtol=1e-6)


OPERATORS = ["x + y", "y - x", "x * y", "x / y", "x ** y", "x == y", "-x", "np.multiply(x, y)"]
ON_REALS = ["x // y", "y % x", "divmod(x, y)[1]", "np.maximum(y, x)", "np.where(x > y, x, y)"]


@pytest.mark.parametrize("dtype", ["i1", "u1", "u4", "u8", "f4", "c8"])
@pytest.mark.parametrize("number", [3, 0.1, 2j])
def test_scalars_with_python_numbers(dtype, number):
    is_real = dtype != "c8" and number != 2j
    check_dtypes(OPERATORS + ON_REALS * is_real, np.dtype(dtype).type(100), number)


@pytest.mark.parametrize(
    "dtype, other",
    [
        ("u1", 3),
        ("i2", 0.1),
        ("f4", 0.1),
        ("f4", 2j),
        ("f4", np.float64(0.1)),
        ("f4", np.int64(2)),
        ("f4", np.array([1, 2], np.int32)),
    ],
)
def test_arrays(dtype, other):
    check_dtypes(["x + y", "y / x", "x ** y", "x ** 2", "x == y"], np.array([7, 100], dtype), other)


def test_what_the_interpreter_holds_as_python_numbers_is_weak():
    numbers = [
        *("2.0", "SCALE", "np.pi", "len(x)", "x.shape[0]", "x.size", "float(x[1])", "int(x[1])"),
        *("round(x[1])", "math.sqrt(x[1])", "x[1].item()", "(y / 3 + 1) ** 2", "max(y, 0.5)"),
        *("abs(-y)", "(y > 0) * 0.5", "(0.5, 1.5)[y]", "(x[0], 1.5)[1]", "0.5 if y else 2"),
        *(
            "Pair(x[0], 0.5).scale",
            "PAIR.scale",
            "(y * 2j).imag",
            "sum(range(4))",
            "max(*(y, 0.5))",
        ),
    ]
    strong = ["np.float64(y)", "np.sqrt(2.0)", "STRONG", "PAIR.strong", "(x[0] > 0) * 0.5"]
    pair = Pair(np.float64(3), 0.5)
    namespace = {"SCALE": 0.3, "STRONG": np.float64(2), "Pair": Pair, "PAIR": pair}
    expressions = [f"x[0] * ({text})" for text in numbers + strong]
    check_dtypes([*expressions, "sum(x)", "max(x[1], 0.0)", "math.sin(x[0])"], X, 1, **namespace)


def test_float32_code_has_no_doubles():
    def step(x, y, scale):
        x[0] += y[0] + 2.0
        total = 0.0
        for i, item in enumerate(y):
            total += item * scale / (i + 1)
        for i in range(len(x)):
            x[i] -= 0.5 * i**2
        x += np.maximum(y, 0.1) * total
        return total

    check(weak(step), X, X, 0.3)

    def constants(x, y):
        x[0] += y[0] + 2.0
        x *= np.sqrt(y * y + 0.1) / 3

    ours, default = weak(constants), njit(constants)
    check(ours, X, X)
    default(X.copy(), X)
    assert "float64" not in ours._listing("scalar") and "float64" in default._listing("scalar")


def test_python_and_numpy_arguments_are_told_apart():
    f = weak(lambda x, scale=0.1: (x * scale)[0])
    for args, result in [((), "float32"), ((np.float64(0.1),), "float64"), ((2,), "float32")]:
        check(f, X, *args)
        assert result_of(f) == result
    assert [str(args[1]) for args in f.signatures] == ["weak(float64)", "float64", "weak(int64)"]
    assert pickle.loads(pickle.dumps(f.signatures)) == f.signatures
    assert "fmul" in f.inspect_llvm(f.signatures[0])
    check(weak(lambda x, pair: (x * pair[0], x * pair[1])), X, (0.1, np.float64(0.1)))


def test_a_declared_type_is_strong():
    f = njit("(float32, float64)", promotion="numpy")(lambda x, y: (x * y, x * 2.0))
    assert f(1, 0.1) == (0.1, 2.0)
    assert tuple(f.nopython_signatures[0].return_type) == (float64, float32)


@pytest.mark.parametrize("inline", ["always", "never"])
def test_weakness_passes_between_functions_that_ask_for_it(inline):
    halve = njit(promotion="numpy", inline=inline)(lambda x, by=0.5: x * by)
    default = njit(lambda x: x * 0.5)
    for f, result in [
        (weak(lambda x: x * halve(3.0) + halve(x, 3)), "float32"),
        (weak(lambda x: x * default(3.0)), "float64"),
        (njit(lambda x: x * halve(3)), "float64"),
    ]:
        check(f, X[1])
        assert result_of(f) == result


def test_integers_that_do_not_fit_raise():
    f = weak(lambda x, n: x + n)
    for x, n in [(np.int8(1), 128), (np.ones(2, np.uint8), -1), (np.uint64(1), -1)]:
        check_raises(OverflowError, f, x, n, match="out of bounds|negative|too large")
    check(weak(lambda x, n: (x < n, x / n, min(x, n), max(x, -n))), np.uint8(1), 1000)


def test_a_variable_takes_an_integer_type_only_if_it_is_known_to_fit():
    @weak
    def f(x, flag):
        small, large = 0, -1
        if flag:
            small = large = x
        return small, large

    check(f, np.uint8(200), False)
    assert result_of(f) == "Tuple(uint8, int64)"


def test_parallel_reductions():
    @njit(promotion="numpy", parallel=True)
    def f(x):
        total, count, product = 0.0, 0, 1j
        for i in prange(len(x)):
            total += x[i] * math.pi
            count += i
            product *= 1j
        return total, count, product

    check(f, X, rtol=1e-6)
    assert result_of(f) == "Tuple(float32, int64, complex128)"


def test_unknown_promotion_is_refused():
    with pytest.raises(ValueError, match="promotion must be"):
        njit(promotion="c")(lambda: 1)
