"""Which Pythons are accepted, and what only the newer ones can say."""

import sys

import pytest
from support import check, function_from, run_python

from ferrule import njit

IMPORT_AS = """
import sys
sys.version_info = {}
try:
    import ferrule
except ImportError as error:
    print(error)
"""


@pytest.mark.parametrize("minor", [10, 16])
def test_another_python_is_refused_at_import(minor):
    printed = run_python("-c", IMPORT_AS.format((3, minor, 0)))
    assert printed.endswith(f"CPython 3.11 to 3.15, and this is cpython 3.{minor}")


def test_constants_that_have_their_own_instruction():
    check(njit(lambda x: (x, None, "", True, False, -1, 0, 255)), 7)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="new syntax")
@pytest.mark.parametrize(
    "expression",
    [
        "[*range(i) for i in range(n)]",
        "[*(i, j) for i in range(n) for j in range(i)]",
        "sorted({*range(i) for i in range(n)})",
        "sorted({**{i: n, -i: i} for i in range(n)}.items())",
        "sum(*range(i) for i in range(n))",
    ],
)
def test_unpacking_in_a_comprehension(expression):
    check(njit(function_from(f"def f(n): return {expression}")), 4)
