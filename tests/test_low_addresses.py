"""Valgrind and some emulators load libraries in the first 4 GB, where linkers take short cuts."""

import pytest
from support import IS_SANITIZED, run_python

PROGRAM = """
import ctypes, itertools, mmap
import numpy as np

def mappings():
    with open("/proc/self/maps") as lines:
        return [([int(end, 16) for end in line.split()[0].split("-")], line) for line in lines]

reserve = ctypes.CDLL(None).mmap
reserve.argtypes = [ctypes.c_size_t] * 6
below_stack = itertools.takewhile(lambda row: "[stack]" not in row[1], mappings())
for ((_, start), _), ((stop, _), _) in itertools.pairwise([([0, 0], ""), *below_stack]):
    start = max(start, 1 << 32)
    if start < stop:
        reserve(start, stop - start, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)

import ferrule
is_low = all(stop < 1 << 32 for (_, stop), line in mappings() if ferrule._core.__file__ in line)
print(is_low, ferrule.njit(lambda n: np.arange(n))(3))
"""


@pytest.mark.skipif(IS_SANITIZED, reason="ASan lays out memory")
def test_compiled_code_calls_a_routine_at_a_low_address():
    is_low, result = run_python("-c", PROGRAM).split(maxsplit=1)
    if is_low != "True":
        pytest.skip("this system put the library elsewhere")
    assert result == "[0 1 2]"
