"""Marks for tests of how the CPU runs kernels."""

import pytest

from ferrule import cuda

ON_CPU = [
    pytest.mark.skipif(cuda.get_current_device()._is_gpu, reason="it is about the CPU"),
    pytest.mark.filterwarnings("ignore::ferrule.errors.NumbaPerformanceWarning"),
]
