"""The prelude is imported a module at a time."""

from support import run_python

_LOADED = """
import math, sys
import ferrule

ferrule.njit(lambda x: {})(2.0)
print(*sorted(name.split(".")[2] for name in sys.modules if name.startswith("ferrule.prelude.")))
"""


def test_built_in_arithmetic_loads_nothing():
    assert run_python("-c", _LOADED.format("x * x + 1")) == ""


def test_scalar_math_loads_no_array_module():
    assert run_python("-c", _LOADED.format("math.sqrt(x)")) == "common math_functions"


def test_a_scalar_power_loads_no_operator_on_arrays():
    loaded = run_python("-c", _LOADED.format("x**x")).split()
    assert "powers" in loaded
    assert "operators" not in loaded


def test_array_operators_load_nothing_for_lists_or_strings():
    script = _LOADED.replace("import math,", "import numpy as np,")
    loaded = run_python("-c", script.format("(2 * np.ones(3) + x).copy().sum()")).split()
    assert "operators" in loaded
    assert not {"lists", "strings", "formatting"} & set(loaded)
