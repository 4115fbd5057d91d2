"""One process holds Ferrule, Numba and PoCL, each with its own LLVM."""

import pickle
import subprocess
import sys
from pathlib import Path

import numba
from common import SAMPLES, check_sleef_is_bundled, check_waves, loaded, waves

import ferrule

WITHOUT_CLOUDPICKLE = """
import pickle, sys
sys.modules["cloudpickle"] = None
print(pickle.load(sys.stdin.buffer)(3))
"""


def check_compilers():
    on_device = ferrule.to_device(SAMPLES, "opencl:0")
    # Twice, so that each compiles after the others have.
    for _ in range(2):
        check_waves(numba.njit(waves)(SAMPLES))
        check_waves(ferrule.njit(waves)(SAMPLES))
        check_waves(ferrule.dpjit(waves)(on_device).copy_to_host())
    assert loaded("llvmlite") and loaded("pocl")
    check_sleef_is_bundled()


def check_pickles_pass_between_cloudpickles():
    assert pickle.loads(Path("cube.pickle").read_bytes())(2) == 8
    square = pickle.dumps(ferrule.njit(lambda x: x * x))
    assert "ferrule._bundled.cloudpickle" not in sys.modules
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_CLOUDPICKLE], input=square)
    assert printed == b"9\n"


check_compilers()
check_pickles_pass_between_cloudpickles()
print("works with Numba, PoCL and cloudpickle")
