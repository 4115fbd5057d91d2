"""The benchmark's array programs run unchanged. They import Numba's name, so a child runs them."""

from pathlib import Path

from support import run_python


def test_array_programs_agree_with_numpy(device):
    """CI runs the group "plain" too, whose many kernels take long to build."""
    script = str(Path(__file__).with_name("small_programs.py"))
    assert run_python(script, device, "arrays") == f"6 programs agree with NumPy on {device}"
