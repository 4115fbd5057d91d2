"""libdevice and ptxas come from NVIDIA's wheels."""

import math

from common import SAMPLES, is_installed_here

from ferrule import cuda
from ferrule.cuda import _toolkit


@cuda.jit
def sines(x):
    x[cuda.grid(1)] = math.sin(x[cuda.grid(1)])


for path in _toolkit.libdevice(), _toolkit.ptxas():
    assert path and is_installed_here(path), path
assert sines.specialize(SAMPLES).get_regs_per_thread() > 0
print("works with the cuda extra")
