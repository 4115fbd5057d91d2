"""The host's side of CUDA on the device that is current, and how that is chosen."""

import os
import subprocess
import sys

import pytest
from array_cases import *

LAUNCH_TWICE = """
import warnings
import ferrule.as_numba
import numpy as np
from numba import cuda
from numba.core import config
from numba.cuda.cudadrv.devicearray import DeviceNDArray, is_cuda_ndarray, require_cuda_ndarray
from numba.cuda.cudadrv.driver import Stream

warnings.simplefilter("always")
config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
print(cuda.is_available(), len(cuda.gpus))
x = cuda.to_device(np.zeros(1))
require_cuda_ndarray(x)
assert isinstance(x, DeviceNDArray) and isinstance(cuda.stream(), Stream)
assert not is_cuda_ndarray(np.zeros(1)) and cuda.select_device(0) is cuda.get_current_device()

@cuda.jit
def bump(x):
    x[0] += 1

bump[1, 1](x)
bump[1, 1](x)
print(x[0])
"""


def run_without_a_driver(**settings):
    env = {k: v for k, v in os.environ.items() if "CUDA_DEVICE" not in k and "CUDASIM" not in k}
    env |= {"FERRULE_CUDA_DRIVER": "libmissing.so", **settings}
    command = [sys.executable, "-c", LAUNCH_TWICE]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_falling_back_to_the_cpu_warns_once():
    result = run_without_a_driver()
    assert result.stdout == "False 0\n2.0\n"
    assert result.stderr.count("running on the CPU") == 1 and "<string>:22" in result.stderr


@pytest.mark.parametrize("setting", [{"FERRULE_CUDA_DEVICE": "cpu"}, {"NUMBA_ENABLE_CUDASIM": "1"}])
def test_choosing_the_cpu_is_silent(setting):
    result = run_without_a_driver(**setting)
    assert (result.stdout, result.stderr) == ("True 1\n2.0\n", "")


def test_demanding_a_gpu_raises_without_one():
    result = run_without_a_driver(FERRULE_CUDA_DEVICE="gpu")
    assert result.stdout == "False 0\n"
    assert "CudaSupportError: FERRULE_CUDA_DEVICE=gpu, but" in result.stderr
