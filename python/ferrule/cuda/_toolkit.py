"""The two files that are used from NVIDIA's toolkit: libdevice and ptxas."""

import functools
import os
import sys
from collections.abc import Iterator

ADVICE = "Install the CUDA toolkit and set CUDA_HOME, or `pip install nvidia-cuda-nvcc nvidia-nvvm`"

# Where NVIDIA's wheels for CUDA 13 and 12 put things.
_IN_WHEELS = ("nvidia/cu13", "nvidia/cuda_nvcc", "nvidia/cuda_runtime")


def _roots() -> Iterator[str]:
    yield from (os.path.join(path, wheel) for path in sys.path if path for wheel in _IN_WHEELS)
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if root := os.environ.get(variable):
            yield root
    yield sys.prefix  # conda
    for folder in os.get_exec_path():
        if os.path.isabs(folder) and os.path.exists(ptxas := os.path.join(folder, "ptxas")):
            yield os.path.dirname(os.path.dirname(os.path.realpath(ptxas)))
    yield from ("/usr/local/cuda", "/usr/lib/cuda")


@functools.cache
def find(relative: str) -> str | None:
    paths = (os.path.join(root, relative) for root in _roots())
    return next(filter(os.path.isfile, paths), None)


def libdevice() -> str | None:
    return find("nvvm/libdevice/libdevice.10.bc")


def ptxas() -> str | None:
    return find("bin/ptxas")
