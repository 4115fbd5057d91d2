"""What is not compiled is refused at its line, with one reason."""

import pytest
from support import check

from ferrule import errors, njit

REFUSED = (errors.UnsupportedError, errors.TypingError)


def compile_lines(*lines):
    """The body starts on line 2 of example.py."""
    namespace = {}
    exec(compile("\n ".join(["def f(x):", *lines]), "example.py", "exec"), namespace)  # noqa: S102
    return njit(namespace["f"])


@pytest.mark.parametrize(
    ("reason", "line", "body"),
    [
        ("'with'", 3, ["x += 1", "with x:", " pass"]),
        ("cannot be a generator", 3, ["def g(): yield x", "return sum(g())"]),
        ("generator expression", 2, ["return (i for i in range(x))"]),
        ("cannot return a value", 3, ["yield x", "return x"]),
        ("yields both", 3, ["yield x", "yield x, x"]),
        ("'import'", 3, ["x += 1", "import math"]),
        ("'class'", 2, ["class A: pass"]),
        ("global variable", 3, ["global y", "y = x"]),
        ("attribute", 2, ["del x.real"]),
        ("patterns", 3, ["match x:", " case [a, b]: return a"]),
        ("'raise' without", 2, ["raise"]),
        ("given to map", 3, ["m = map(lambda y: x * y, (1, 2))", "x += 1", "return sum(m)"]),
        ("'**'", 2, ["return abs(**x)"]),
        ("name 'missing' is not defined", 3, ["x += 1", "return missing"]),
        ("only be called", 2, ["return lambda: x"]),
        ("only be called", 3, ["def g(): return x", "h = g", "return h()"]),
        ("set once", 3, ["g = lambda: 1", "if x: g = lambda: 2", "return g()"]),
        ("set once", 3, ["g = abs", "if x: g = lambda y: 2", "return g(x)"]),
        ("recursive", 2, ["def g(n): return g(n - 1) if n else 0", "return g(x)"]),
        ("missing the argument 'b'", 3, ["def g(a, b): return a", "return g(x)"]),
        ("too many", 3, ["def g(): return 1", "return g(x)"]),
        ("unexpected keyword argument 'b'", 3, ["def g(a=1): return a", "return g(b=x)"]),
        ("multiple values", 3, ["def g(a): return a", "return g(x, a=x)"]),
        ("'**' parameter", 3, ["def g(**k): return 1", "return g(a=x)"]),
    ],
)
def test_refusal_gives_its_reason_and_line(reason, line, body):
    with pytest.raises(REFUSED) as caught:
        compile_lines(*body)(1)
    assert reason in str(caught.value)
    assert f"example.py:{line}" in str(caught.value)


def test_store_to_a_cell_of_the_closure():
    count = 0

    def f():
        nonlocal count
        count += 1

    with pytest.raises(REFUSED, match="changing 'count'"):
        njit(f)()


def test_empty_cell():
    def f():
        return later

    with pytest.raises(REFUSED, match="name 'later' is not defined"):
        njit(f)()
    later = 1


def test_refusal_on_a_pruned_branch_does_not_matter():
    check(compile_lines("if x is None:", " import math", " return {1: missing}", "return x"), 2)
