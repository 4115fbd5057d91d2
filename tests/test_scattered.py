"""Loops over items that are not side by side use vectors only where there is work for them."""

import platform

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit

rng = np.random.default_rng(0)
EACH = "range(len(a))"


def checked(statement, over, layout):
    """Give the loop's note and its code."""
    body = f"out = np.zeros(len(a))\n for i in {over}:\n  {statement}\n return out"
    source = f"def f(a, places, k):\n {body}"
    f = njit(f"(f8[{layout}], i8[::1], i8)", error_model="numpy")(function_from(source))
    for count in (0, 1, 3, 4, 5, 37):
        check(f, rng.integers(9, size=count) * 1.0, rng.permutation(count) - count // 2, 3)
    [code] = f.inspect_llvm().values()
    return [note.text for note in f.explain()[0].notes if note.kind == "loop"][-1], code


@pytest.mark.parametrize(
    ("statement", "over", "layout"),
    [
        ("out[i] = a[places[i]]", EACH, "::1"),
        ("out[places[i]] = a[i] * 2", EACH, "::1"),
        ("out[i] = a[i] + a[i]", EACH, ":"),
        ("out[i] = 1.0", "range(0, len(a), k)", "::1"),
    ],
)
def test_a_loop_that_only_moves_items_stays_scalar(statement, over, layout):
    note, code = checked(statement, over, layout)
    assert note.endswith("not vectorised: it does little but move items that are not side by side")
    assert " x double>" not in code


@pytest.mark.parametrize(
    "statement",
    ["out[i] = np.sqrt(a[places[i]]) / np.sqrt(a[i] + 1)", "out[i] = a[i] * a[places[0]]"],
)
def test_other_loops_keep_their_vectors(statement):
    assert " x double>" in checked(statement, EACH, "::1")[1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors are left to LLVM")
def test_no_vector_is_gathered_or_scattered():
    _, code = checked("out[places[i]] = np.sqrt(a[places[i]]) * a[i] + a[i] * 3 - 1", EACH, "::1")
    assert "llvm.masked" not in code
