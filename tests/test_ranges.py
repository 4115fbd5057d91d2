"""Random integer programs, in which a wrong interval drops a sign correction or decides a test."""

import numpy as np
import pytest
from support import assert_same, function_from

from ferrule import njit

LEAVES = ["x", "y", "z", "i", "len(a)", "0", "1", "2", "7", "-1", "-3"]
# No value leaves int64, and every index is within a's 64 items from either end.
EXPRESSIONS = [
    "({0} + {1})",
    "({0} - {1})",
    "({0} % 50 * ({1} % -9))",
    "(-{0})",
    "(~{0})",
    "abs({0})",
    "min({0}, {1})",
    "max({0}, {1})",
    "({0} // {1})",
    "({0} % {1})",
    "({0} // 3)",
    "({0} % 5)",
    "({0} & {1})",
    "({0} | {1})",
    "({0} ^ {1})",
    "({0} >> ({1} & 3))",
    "({0} % 9 << ({1} & 3))",
    "({0} if {1} < {2} else {1})",
    "int(np.int64(np.int8(np.int64({0} * 37))))",
    "int(np.int64(np.uint8(np.int64({0}))))",
    "int({0} <= {1})",
    "int({0} != {1})",
    "int(a[max(min({0}, 63), -64)])",
    "int(a[{0} % 9 - {1} % 4])",
    "len(a[{0}:{1}])",
]
HEADERS = [
    "if {0} < {1}:",
    "if {0} >= 0 and {1} <= {0}:",
    "if {0} == {1} or not {1}:",
    "if {0} != 0:",
    "for i in range({0} % 5, {1} % 9):",
    "for i in range({0} % 7, -3, -2):",
    "for i in range(-2, min({0}, 4)):",
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(LEAVES)
    return rng.choice(EXPRESSIONS).format(*(expression(rng, depth - 1) for _ in range(3)))


def statements(rng, depth):
    for _ in range(rng.integers(2, 4)):
        if depth < 2 and rng.random() < 0.5:
            yield rng.choice(HEADERS).format(expression(rng, 1), expression(rng, 0))
            yield from (f"    {line}" for line in statements(rng, depth + 1))
        else:
            name = rng.choice(list("xyz"))
            yield f"{name} = {expression(rng, 2)}"
            yield f"seen = (seen * 31 + {name}) % 1000003"


def outcome(f, *args):
    try:
        return f(*args)
    except ZeroDivisionError:
        return None


@pytest.mark.parametrize("seed", range(100))
def test_random_integer_programs(seed):
    rng = np.random.default_rng(seed)
    lines = ["y, z, i, seen = 0, 5, 1, 0", *statements(rng, 0), "return x, y, z, i, seen"]
    f = njit(function_from("def f(a, x):\n" + "".join(f"    {line}\n" for line in lines)))
    a = rng.integers(-9, 9, 64)
    for x in range(-8, 9):
        assert_same(outcome(f, a, x), outcome(f.py_func, a, x))
