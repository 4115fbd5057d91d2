"""Variables that change their rank or dtype in the first pass of a loop."""

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit, prange
from ferrule.errors import TypingError


def jitted(body, **options):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return njit(**options)(function_from(f"def f(a, n):\n{lines}", prange=prange, STEPS=3))


@pytest.mark.parametrize(
    "body",
    [
        "x = 0\nfor i in range(STEPS):\n  x = x + a * i\nreturn x",
        "x = 0\nfor i in range(1):\n  t = a * n\n  x += t\nreturn x, t, i",
        "x = np.arange(4)\nfor w in (0.5, 0.25):\n  x = x * w + n\nreturn x",
        "x = 1.0\nfor i in range(n):\n  x = x * a\n  a[0] += x[1]\nreturn a",
        "x = 0\nwhile True:\n  x = x + a\n  if x.sum() > 9 * n:\n    break\nreturn x + 1.0",
        "x, gap = 1, 1.0\nwhile gap > 0.01:\n  x = (x + a / x) / 2\n  gap /= 4\nreturn x * 2 + a * n",
        "x = 0\nfor i in range(2):\n  for j in range(3):\n    x = x + a * (i - j)\nreturn x",
        (
            "x = y = 0\nfor i in range(4):\n  x = x + a\n  y = y + x\n  if i == n:\n    continue\n"
            "  if i > n:\n    return y - x\n  y = y * 2\nfor i in range(n):\n  y = y + i\nreturn y"
        ),
    ],
)
def test_accepted(body):
    f = jitted(body)
    for n in range(4):
        check(f, np.arange(1.0, 5.0), n)


@pytest.mark.parametrize(
    "body",
    [
        "x = 0\nfor i in range(n):\n  x = x + a\nreturn x",
        "x = 0\nfor i in range(0):\n  x = x + a\nreturn x",
        "x = 0\nfor i in range(3):\n  if i == n:\n    x = x + a\nreturn x",
        "x = a\nfor i in range(3):\n  x = x[None]\nreturn x",
        "x = 0\nfor i in prange(3):\n  x += a\nreturn x",
    ],
)
def test_refused_where_the_type_depends_on_the_run(body):
    with pytest.raises(TypingError, match="'x' has no single type"):
        jitted(body, parallel=True)(np.ones(4), 2)


def test_a_count_from_an_inlined_caller():
    total = jitted("x = 0\nfor i in range(n):\n  x = x + a\nreturn x")
    assert list(njit(lambda a: total(a, 3))(np.ones(2))) == [3.0, 3.0]
