"""The interface to devices on a GPU, against the stand-in for the CUDA driver."""

import ctypes
import os
import re

import numpy as np
import pytest
from on_device import load
from support import run_on_stand_in

import ferrule
from ferrule import _core, cuda


def on_the_stand_in():
    driver = ctypes.CDLL(os.environ["FERRULE_CUDA_DRIVER"])
    calls = (ctypes.c_char * (1 << 20)).in_dll(driver, "calls")
    assert ferrule.devices()[:3] == ["cpu", "cuda:0", "cuda:1"]
    device = _core.Device("cuda:1")
    assert (device.facts()["model"], device.facts()["compute_units"]) == ("Stand-in 1", 10)

    address, _owner = device.allocate(12)
    device.write(address, b"ab")
    device.copy(address + 2, address, 2)
    device.fill(address + 4, b"--", 1)
    device.fill(address + 6, b"xy", 3)
    device.read(address, host := bytearray(12))
    assert host == b"abab--xyxyxy"
    with pytest.raises(MemoryError, match="cuda:1 is out of memory"):
        device.allocate(6 << 30)
    device.allocate(1000)
    calls.value = b""
    with pytest.raises(MemoryError), cuda.gpus[1]:
        cuda.device_array(6 << 30, np.uint8)
    assert re.findall("cuMem[A-Za-z]+", calls.value.decode())[:3] == [
        "cuMemAlloc",
        "cuMemFree",
        "cuMemAlloc",
    ]

    @cuda.jit(debug=True)
    def clear(x, i):
        x[i] = 0

    x = ferrule.to_device(np.ones(3), "cuda:1")
    launch = load(clear, "cuda:1", (x, 0))
    launch(5, 64, x, 2)
    assert f"cuLaunchKernel 5 1 1 64 1 1 0 0 {x._shadow.ctypes.data} 3 8 2" in calls.value.decode()

    state = ctypes.c_uint64.in_dll(driver, "module_state")
    (ctypes.c_int64 * 3).from_address(state.value)[:] = 1, 7, 3
    with pytest.raises(IndexError, match="index 7 is out of bounds for axis 0 with size 3"):
        launch(1, 1, x, 7)
    launch(1, 1, x, 0)

    (ctypes.c_char * 64).in_dll(driver, "failing_call").value = b"cuModuleLoadDataEx"
    ctypes.c_int.in_dll(driver, "failing_status").value = 218
    with pytest.raises(RuntimeError, match="(?s)cuda:1 failed: cuModuleLoadDataEx.*line 1; fatal"):
        load(clear, "cuda:1", (x, 0))


def test_memory_launches_and_failures(tmp_path):
    run_on_stand_in("import test_cuda_programs as t; t.on_the_stand_in()", tmp_path)
