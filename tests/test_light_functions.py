"""A lightly optimised function gives LLVM no long-lived value and no counter to study."""

import numpy as np
import pytest

from bench import shapes
from ferrule import errors, njit

pytestmark = pytest.mark.filterwarnings("ignore:this function is only lightly optimised")

SIGNATURE = "(float64[::1], float64)"
ROW = [f"for i in range(len(a)):\n    x += a[i] * {i}" for i in range(210)]


def indented(lines):
    return ["    " + line.replace("\n", "\n    ") for line in lines]


def source_of(lines, name="f"):
    return "\n".join(["@njit(inline='never')", f"def {name}(a, x):", *indented(lines), ""])


def jit(function=None, **_):
    return function or jit


PROGRAMS = {
    "types": source_of(
        [
            "big, small, half, z = x > 1, int(x) % 3, a[1] / 2, complex(x, 1)",
            *ROW,
            "return (x if big else -x) + small + half + z.imag",
        ]
    ),
    "swapped in a long loop": source_of(
        [
            "p, q = 1.0, 2.0",
            "for t in range(3):",
            *indented([*ROW, "p, q = q + t, p"]),
            "return x + p * 1e3 + q * 1e5",
        ]
    ),
    "made in a short loop": source_of(
        [
            "last = total = 0.0",
            "for k in range(len(a)):\n    last = total\n    if a[k] > 1:\n        total += a[k]",
            *ROW,
            "for k in range(3):\n    for j in range(k):\n        x += last * j + total",
            "return x",
        ]
    ),
    "caught": source_of(
        [
            "b = a * 2",
            "try:",
            *indented([*ROW, "x = float(x) / float(a[0] - 0.5)"]),
            "except ZeroDivisionError:\n    x += b[3]",
            "return x",
        ]
    ),
    "parameters": source_of([*ROW, "return x + a[2]"], "g") + source_of(["return g(a[1:], x)"]),
    "generator": source_of(
        ["y = x * 3", "for t in range(2):", *indented([*ROW, "yield x + y"])], "g"
    )
    + source_of(["for v in g(a, x):\n    x += v", "return x"]),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_parked_values_are_right(name):
    a = np.linspace(0.5, 1.5, 8)
    source = PROGRAMS[name]
    f = shapes.define(source, njit)
    assert f(a, 2.0) == pytest.approx(shapes.define(source, jit)(a, 2.0), rel=1e-12)
    assert "load volatile" in f._listing("llvm")


def test_loops_load_parked_values_beforehand_and_hide_their_counters():
    llvm = shapes.define(shapes.loops(420), njit)._listing("llvm", SIGNATURE)
    bodies = [block for block in llvm.split("\n\n") if "!llvm.loop" in block]
    assert len(bodies) == 210
    assert llvm.count("load volatile") >= 210
    assert all("freeze" in body and "volatile" not in body for body in bodies)


def test_other_functions_park_nothing():
    assert "volatile" not in shapes.define(shapes.owners(80), njit)._listing("llvm", SIGNATURE)


def test_crowded_function_is_light_and_frees_all_on_failure():
    f = shapes.define(shapes.owners(1200), njit)
    with pytest.warns(errors.NumbaPerformanceWarning, match="too many values alive"):
        result = f(np.ones(8), 2.0)
    assert result == pytest.approx(shapes.define(shapes.owners(1200), jit)(np.ones(8), 2.0))
    for first, x in [(1.0, 0.0), (-4.0, 2.0)]:
        with pytest.raises(ZeroDivisionError):
            f(np.full(8, first), x)
    assert f._listing("llvm").count("store volatile") >= 600
