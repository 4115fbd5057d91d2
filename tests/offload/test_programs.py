"""The benchmark's array programs run unchanged. They import Numba's name, so a child runs them."""

from pathlib import Path

from support import run_python


def test_array_programs_agree_with_numpy(device):
    assert run_python(str(Path(__file__).with_name("small_programs.py")), device) == "[]"
