"""Whole records: as arguments, in copies, and in shared memory."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ferrule import cuda

pytestmark = pytest.mark.filterwarnings("ignore:Grid size", "ignore:Host array")

PADDED = np.dtype([("x", "f4"), ("n", "i8"), ("v", "f8", 3)], align=True)
PACKED = np.dtype([("x", "f4"), ("n", "i8"), ("v", "i1", 3)])


def numbered(dtype):
    records = np.zeros(8, dtype)
    records["x"], records["n"], records["v"] = range(8), range(10, 18), np.arange(24).reshape(8, 3)
    return records


@pytest.mark.parametrize(("dtype", "debug"), [(PADDED, False), (PACKED, True)])
def test_records_are_copied_whole(dtype, debug):
    @cuda.jit(debug=debug)
    def reverse(a, b):
        tile, t = cuda.shared.array(8, a.dtype), cuda.threadIdx.x
        tile[t] = a[t]
        cuda.syncthreads()
        a[t] = tile[7 - t]
        b[t, :] = tile

    a, b = numbered(dtype), np.zeros((8, 8), dtype)
    reverse[1, 8](a, b)
    assert_array_equal(a, numbered(dtype)[::-1])
    assert_array_equal(b, np.tile(numbered(dtype), (8, 1)))


def test_shared_records_have_the_alignment_that_is_asked_for():
    @cuda.jit
    def kernel(a):
        tile = cuda.shared.array(8, PADDED, alignment=16)
        tile[cuda.threadIdx.x].n = 1
        cuda.syncthreads()
        a[0] = tile[a[0]].n

    (ptx,) = kernel.specialize(np.zeros(1, int)).inspect_asm().values()
    assert re.findall(r"\.shared \.align (\d+)", ptx) == ["16"]


def test_a_record_argument_is_changed_in_place():
    @cuda.jit
    def bump(record):
        record.n += record.v[2]

    host, expected = numbered(PADDED), numbered(PADDED)
    device, alone = cuda.to_device(host), cuda.to_device(host[1])
    for record in (host[1], device[1], alone):
        bump[1, 1](record)
    expected["n"][1] += 5
    assert_array_equal(host, expected)
    assert_array_equal(device.copy_to_host(), expected)
    assert alone["n"] == 16
