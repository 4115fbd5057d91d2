"""The executor's random kernels, without warps, on OpenCL."""

import re

import numpy as np
import pytest
from test_executor_model import Writer, define, run_model

import ferrule
from ferrule import _core, cuda


class WithoutWarps(Writer):
    def synchronising(self):
        lines = super().synchronising()
        return self.synchronising() if "ALL" in lines[0] else lines


@pytest.mark.parametrize("seed", [*range(8), 14, 37])
def test_random_kernel(seed):
    source = WithoutWarps(seed).source()
    real = define(re.sub(r"WAIT\((\w+)(, )?", r"cuda.\1(", source), cuda=cuda)
    host = np.random.default_rng(seed).integers(0, 100, 124), np.zeros(120, int), np.zeros(1, int)
    expected = [array.tolist() for array in host]
    assert run_model(source, 3, (8, 5), *expected, 17)

    arrays = [ferrule.to_device(array, "opencl:0") for array in host]
    args = (*(array._shadow for array in arrays), 17)
    kernel = cuda.jit(real, debug=seed % 8 == 7)._kernel_for(args)[0].native
    _core.DeviceProgram(kernel, arrays[0].device._native).launch((3, 1, 1), (8, 5, 1), 0, args)
    assert [array.copy_to_host().tolist() for array in arrays] == expected, source
