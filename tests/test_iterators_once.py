"""`enumerate`, `zip` and `reversed` objects keep no position, so a second use is refused."""

import numpy as np
import pytest
from support import check, function_from

from ferrule import TypingError, njit

A = np.arange(4)


def function(lines):
    return function_from("def f(a, n):\n    " + lines.replace("\n", "\n    "))


@pytest.mark.parametrize(
    "lines",
    [
        "it = reversed(a)\nreturn list(it), list(it)",
        "t = (enumerate(a), n)\nreturn list(t[0]), list(t[0])",
        "t = (n, zip(a, a))\nreturn list(t[1]), list(t[-1])",
        "t = (n, zip(a, a))\nu = t\nreturn list(t[1]), list(u[1])",
        "t = ((reversed(a), n), n)\nreturn list(t[0][0]), list(t[0][0])",
        "t = (reversed(a), n)\nx, _ = t\ny, _ = t\nreturn list(x), list(y)",
        "t = (reversed(a), n)\nreturn [list(t[0]) for _ in range(n)]",
        "t = [reversed(a), reversed(a)]\nreturn list(t[0]), list(t[n])",
        "t = [reversed(a)]\nu = t.copy()\nreturn list(t.pop()), list(u.pop())",
        "t = [reversed(a)]\nreturn [list(it) for _ in range(n) for it in t]",
        "t = {1: reversed(a)}\nreturn list(t[1]), list(t[1])",
        "it = reversed(a)\nreturn list(map(lambda _: list(it), range(n)))",
        "return list(zip(*(reversed(a),) * 2))",
        "return [list(it) for it in [reversed(a)] * n]",
    ],
)
def test_a_second_use_is_refused(lines):
    with pytest.raises(TypingError, match="can be used only once"):
        njit(function(lines))(A, 2)


@pytest.mark.parametrize(
    "lines",
    [
        "t = (enumerate(a), zip(a, a), n)\nreturn list(t[0]), list(t[1]), t[2], t[2], len(t)",
        "t = (reversed(a), zip(a, a))\nx, y = t\nreturn list(x), list(y)",
        "t = (reversed(a), enumerate(a))\nreturn list(zip(*t))",
        "t = [reversed(a[i:]) for i in range(n)]\nreturn [list(it) for it in t]",
        "t = []\nfor i in range(n): t.append(reversed(a[i:]))\nreturn [list(it) for it in t]",
        "t = (iter(zip(a, a)), n)\nreturn next(t[0]), next(t[0])",
    ],
)
def test_each_is_taken_from_its_container_once(lines):
    check(njit(function(lines)), A, 2)
