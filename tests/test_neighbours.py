"""A loop that reads neighbouring items loads each vector afresh; a scalar one carries the item."""

import re

import numpy as np
import pytest
from support import check, function_from

from ferrule import njit


def code_of(statement):
    body = f"out = np.zeros(len(a))\n for i in range(1, len(a) - 1):\n  {statement}\n return out"
    f = njit(function_from(f"def f(a):\n {body}"))
    for count in (0, 2, 3, 9, 14, 75):
        check(f, np.random.default_rng(count).random(count))
    [code] = f.inspect_llvm().values()
    return code


@pytest.mark.parametrize(
    "statement", ["out[i] = a[i - 1] - 2 * a[i] + a[i + 1]", "out[i] = a[i + 1] * a[i]"]
)
def test_a_stencil_shuffles_no_vectors(statement):
    code = code_of(statement)
    assert re.search(r"store <\d+ x double>", code)
    assert not re.search(r"phi <\d+ x double>", code)


def test_a_recurrence_beside_a_stencil_stays_in_a_register():
    assert "phi double" in code_of("out[i] = out[i - 1] * a[i] + a[i + 1]")


def test_neighbours_on_two_arms_are_not_gathered():
    code = code_of("if a[i] > 0.5: out[i] = a[i] - a[i - 1]\n  else: out[i] = a[i + 1] - a[i]")
    assert "gather" not in code
    assert "insertelement" not in code
