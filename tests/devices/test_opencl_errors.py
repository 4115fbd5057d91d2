"""What OpenCL cannot do, and devices that lack something."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from on_device import OPENCL, load
from support import run_python

import ferrule
from ferrule import cuda


def shuffles(x):
    x[0] = cuda.shfl_down_sync(-1, x[1], 1)


def prints(x):
    print(x[0])


def syncs_the_grid(x):
    cuda.cg.this_grid().sync()


def fences(x):
    cuda.threadfence()


def mixes_memories(x):
    (x if x[0] else cuda.shared.array(4, np.int64))[1] += 2 if x[1] else 3


@cuda.jit(device=True)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recurses(x):
    x[0] = fibonacci(x[1])


@pytest.mark.parametrize(
    ("function", "need"),
    [
        (shuffles, "warps"),
        (prints, "printing"),
        (syncs_the_grid, "a barrier between groups"),
        (fences, "a fence between groups"),
        (mixes_memories, "one variable for arrays in two kinds of memory"),
        (recurses, "recursion"),
    ],
)
def test_refusals(function, need):
    with pytest.raises(RuntimeError) as refusal:
        load(cuda.jit(function), OPENCL, (np.zeros(2, np.int64),))
    place = f"{__file__}:{function.__code__.co_firstlineno + 1}"
    assert str(refusal.value) == (
        f"{place}: {function.__name__}() needs {need}, which opencl:0 does not have"
    )


def in_child(function, **env):
    program = f"import test_opencl_errors; test_opencl_errors.{function.__name__}()"
    run_python("-c", program, env=env)


def without_a_device():
    assert not any(name.startswith("opencl") for name in ferrule.devices())
    with pytest.raises(LookupError, match=os.environ["EXPECTED"]):
        ferrule.to_device([1], OPENCL)


def test_no_library_and_no_driver(tmp_path):
    missing = str(tmp_path / "missing.so")
    in_child(without_a_device, FERRULE_OPENCL_DRIVER=missing, EXPECTED="no OpenCL on this machine")
    in_child(without_a_device, OCL_ICD_VENDORS=str(tmp_path), EXPECTED="no OpenCL device: install")


def on_a_lesser_device():
    @cuda.jit
    def count(x):
        cuda.atomic.add(x, 0, 1)

    for dtype, message in [
        (np.float64, "needs float64, which opencl:0 does not have"),
        (np.int64, "needs 64-bit atomics"),
        (np.int32, r"(?s)could not build count\(\).*out of order"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            load(count, OPENCL, (np.zeros(1, dtype),))

    ferrule.to_device(np.zeros(200_000, np.uint8), OPENCL)
    held = ferrule.to_device(np.ones(1_000_000, np.uint8), OPENCL)
    with pytest.raises(MemoryError, match="opencl:0 is out of memory: 100000 bytes were asked"):
        ferrule.to_device(np.zeros(100_000, np.uint8), OPENCL)

    if os.fork() == 0:
        try:
            held.copy_to_host()
        except RuntimeError as error:
            os._exit("before this process was forked" not in str(error))
        os._exit(1)
    assert os.wait()[1] == 0 and held.copy_to_host().all()


def test_a_lesser_device(tmp_path):
    source, driver = Path(__file__).with_name("lesser_driver.c"), tmp_path / "lesser.so"
    command = ["cc", "-shared", "-fPIC", source, "-Wl,--no-as-needed", "-l:libOpenCL.so.1"]
    subprocess.run([*command, "-o", driver], check=True)
    in_child(on_a_lesser_device, FERRULE_OPENCL_DRIVER=str(driver))
