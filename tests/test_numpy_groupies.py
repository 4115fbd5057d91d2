"""A package written for Numba runs unchanged."""

import importlib.util
from pathlib import Path

import pytest
from support import run_python


@pytest.mark.skipif(not importlib.util.find_spec("numpy_groupies"), reason="needs numpy-groupies")
@pytest.mark.parametrize("dtype", ["bool", "int64", "float64", "complex128"])
def test_numba_back_end_agrees_with_numpy_back_end(dtype, tmp_path):
    script = Path(__file__).with_name("compare_numpy_groupies.py")
    # The package creates and sweeps this folder when it is imported.
    compared = run_python(script, dtype, env={"NUMBA_CACHE_DIR": str(tmp_path)}).split()
    assert {"sum", "nanmedian", "sort", "array", "nancummin"} <= set(compared)
