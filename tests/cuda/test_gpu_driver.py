"""Everything that reaches the CUDA driver, against a stand-in that records its calls."""

import ctypes
import gc
import re
import struct
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from array_cases import *
from array_cases import CUBE, Foreign

from ferrule import config, cuda
from ferrule.cuda import _gpu, _toolkit
from ferrule.cuda.cudadrv.driver import CudaAPIError
from ferrule.errors import NumbaPerformanceWarning

ILLEGAL_ADDRESS = 700


class StandIn:
    def __init__(self, path):
        self.path, self.library = str(path), ctypes.CDLL(path)
        self.state = (ctypes.c_uint64 * 2).in_dll(self.library, "module_state")

    def number(self, name):
        return ctypes.c_int.in_dll(self.library, name)

    def text(self, name, size):
        return (ctypes.c_char * size).in_dll(self.library, name)

    def take_calls(self, pattern="(?!cuCtxGetCurrent)"):
        log = self.text("calls", 1 << 20)
        lines, log.value = log.value.decode().splitlines(), b""
        return [line.strip() for line in lines if line and re.match(pattern, line)]

    def fail(self, call, status=ILLEGAL_ADDRESS):
        self.text("failing_call", 64).value = call.encode()
        self.number("failing_status").value = status


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    path, source = tmp_path_factory.mktemp("driver") / "libcuda.so", "stand_in_driver.c"
    header = _toolkit.find("include/cuda.h")
    assert header, "cuda.h is missing; install requirements/test.txt"
    command = ["cc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-isystem", Path(header).parent]
    subprocess.run([*command, Path(__file__).with_name(source), "-o", path], check=True)
    return StandIn(path)


@pytest.fixture(autouse=True)
def gpus(driver, monkeypatch):
    monkeypatch.setattr(config, "CUDA_LOW_OCCUPANCY_WARNINGS", 0)
    monkeypatch.setattr(config, "CUDA_WARN_ON_IMPLICIT_COPY", 0)
    driver.number("registers").value = 32
    driver.library.cuCtxSetCurrent(None)
    found = _gpu.find_gpus(driver.path)
    driver.take_calls()
    with found[0]:
        yield found
    driver.fail("")


def make_kernel():
    @cuda.jit
    def fill(x, value):
        x[cuda.grid(1)] = value

    return fill


def address(array):
    return array.__cuda_array_interface__["data"][0]


def test_devices_are_described_without_making_a_context(driver, gpus):
    first, second = gpus
    assert (first.name, first.compute_capability, second.id) == ("Stand-in 0", (8, 6), 1)
    assert first._limits == (1024, (1024, 512, 64), (2**31 - 1, 65535, 4095), 49152, 101376, 65536)
    assert cuda.get_current_device().MULTIPROCESSOR_COUNT == 10
    assert not driver.take_calls("cuDevicePrimaryCtxRetain")
    assert cuda.current_context().get_memory_info() == (5 << 30, 8 << 30)


def test_attribute_numbers_are_the_header_s():
    header = Path(_toolkit.find("include/cuda.h")).read_text()
    numbers = dict(re.findall(r"CU_DEVICE_ATTRIBUTE_(\w+) *= *(\d+)", header))
    assert {name: int(numbers[name]) for name in _gpu._ATTRIBUTES} == _gpu._ATTRIBUTES


def test_a_driver_that_cannot_start_is_no_gpu(driver):
    with pytest.raises(cuda.CudaSupportError, match="undefined symbol: cu"):
        _gpu.find_gpus("libm.so.6")
    driver.fail("cuInit", 100)
    with pytest.raises(cuda.CudaSupportError, match="finds no GPU.*cuInit"):
        _gpu.find_gpus(driver.path)


def test_code_suits_the_device_and_the_driver(driver, gpus):
    kernel = make_kernel()
    for gpu in gpus:
        with gpu:
            kernel[1, 1](cuda.device_array(1), 1)
    # The second is newer than anything that its driver's PTX can name.
    assert driver.take_calls("cuModuleLoad") == [
        "cuModuleLoadDataEx 7.1 sm_86",
        "cuModuleLoadDataEx 7.8 sm_90",
    ]


def test_a_launch_is_one_call_with_each_parameter_in_its_own_width(driver):
    @cuda.jit
    def kernel(x, flag, small, single, pair):
        x[0, 0] = flag + small + single + pair[0].imag + pair[1][0]

    x, stream = cuda.device_array((3, 4), np.float32)[1:, ::2], cuda.stream()
    args = x, True, np.int16(-2), np.float32(1.5), (3j, Foreign(x[0], stream=None))
    kernel[(2, 3), (4, 5, 6), stream, 128](*args)
    single, double = struct.unpack("IQ", struct.pack("fd", 1.5, 3.0))
    words = [2, 3, 1, 4, 5, 6, 128, stream.handle, address(x), 2, 2, 16, 8, 1, 65534, single]
    words += [0, double, address(x), 2, 8]
    assert driver.take_calls("cuLaunch") == ["cuLaunchKernel " + " ".join(map(str, words))]

    launch = make_kernel()[1, 1, np.int64(0)]
    launch(x[0], 1)
    driver.take_calls()
    launch(x[0], 1)
    assert driver.take_calls() == [f"cuLaunchKernel 1 1 1 1 1 1 0 0 {address(x)} 2 8 1"]


def test_host_arrays_are_copied_in_and_back_once(driver, monkeypatch):
    @cuda.jit
    def kernel(x, y, z):
        x[0] = y[0] + z[0]

    monkeypatch.setattr(config, "CUDA_WARN_ON_IMPLICIT_COPY", 1)
    x, constant = np.arange(4.0), np.frombuffer(bytes(16))
    with pytest.warns(NumbaPerformanceWarning, match="Host array"):
        kernel[1, 1](x, x, constant)
    calls = [call.split()[:2] for call in driver.take_calls("cuMemcpy|cuLaunch")]
    assert [size if "cpy" in name else "run" for name, size in calls] == ["32", "16", "run", "32"]
    assert x.tolist() == [0, 1, 2, 3]
    monkeypatch.setattr(config, "CUDA_WARN_ON_IMPLICIT_COPY", 0)
    with pytest.raises(ValueError, match="overlap"):
        kernel[1, 1](x[1:], x[:-1], constant)


def test_only_copies_of_pinned_memory_are_left_running(driver):
    stream, pinned = cuda.stream(), cuda.pinned_array(4)
    device = cuda.to_device(pinned, stream)
    assert not stream.query()
    device.copy_to_host(stream=stream)
    assert stream.query()


def test_strided_copies_take_few_calls_and_respect_the_largest_pitch(driver):
    host = np.arange(3 * 1000.0).reshape(3, 1000)
    device = cuda.to_device(host)
    driver.take_calls()
    assert device[0, ::-10].copy_to_host().tolist() == host[0, ::-10].tolist()
    assert driver.take_calls("cuMemcpy") == ["cuMemcpy2DAsync_v2 8 100 0"]
    assert device[:, 5:7].copy_to_host().tolist() == host[:, 5:7].tolist()
    assert driver.take_calls("cuMemcpy") == ["cuMemcpyAsync 16 0"] * 3


def test_limits_say_which_and_by_how_much(driver):
    driver.number("registers").value = 128
    kernel, x = make_kernel(), cuda.device_array(1)
    for configuration, message in [
        ((1, 2048), "2048 threads in a block, 1024 more"),
        ((1, (1, 600)), "600 threads along y of a block, 88 more"),
        (((1, 1, 4096), 1), "4096 blocks along z of the grid, 1 more"),
        ((1, 1024), r"131072 registers in a block \(128 for each of 1024 threads\), 65536 more"),
        ((1, 1, 0, 101377), "101377 bytes of shared memory, 1 more"),
    ]:
        with pytest.raises(ValueError, match=message):
            kernel[configuration](x, 1)
    assert not driver.take_calls("cuLaunch")
    kernel[1, 512, 0, 101376](x, 1)
    kernel[1, 512, 0, 60000](x, 1)
    assert driver.take_calls("cuFuncSet") == ["cuFuncSetAttribute 101376"]


def test_a_grid_that_synchronises_is_launched_cooperatively(driver):
    @cuda.jit
    def kernel():
        cuda.cg.this_grid().sync()

    kernel[40, 256]()
    assert driver.take_calls("cuLaunch|cuStreamWait|cuEventRecord") == [
        "cuStreamWaitEvent 0",
        "cuLaunchCooperativeKernel 40 1 1 256 1 1 0 0",
        "cuEventRecord 0",
    ]
    assert kernel.overloads[()].max_cooperative_grid_blocks((16, 16)) == 40
    with pytest.raises(ValueError, match="41 blocks that synchronise with each other, 1 more"):
        kernel[41, 256]()


@pytest.mark.parametrize("wait", ["synchronize", "copy", "event"])
def test_a_failure_is_raised_once_at_the_next_wait(driver, wait):
    @cuda.jit
    def kernel(x):
        if x[0] < 0:
            raise ValueError("negative", x[0])

    x = cuda.device_array(1, np.float32)
    waits = {"synchronize": cuda.synchronize, "copy": x.copy_to_host}
    wait = waits.get(wait) or cuda.event().synchronize
    kernel[1, 1](x)
    wait()
    kernel[1, 1](x)
    del kernel
    gc.collect(1)
    # As the first thread to fail would.
    (ctypes.c_char * 12).from_address(driver.state[0]).raw = struct.pack("Qf", 1, -2.5)
    driver.state[1] = 1
    with pytest.raises(ValueError, match=r"'negative', -2\.5") as raised:
        wait()
    assert raised.traceback[-1].name.endswith("kernel") and driver.state[1] == 0
    wait()


def test_a_traceback_may_show_every_variable(driver):
    driver.fail("cuLaunchKernel")
    with pytest.raises(CudaAPIError) as raised:
        make_kernel()[1, 1](cuda.device_array(3), 1)
    assert "<3 items of float64 on a device>" in str(raised.getrepr(showlocals=True))


def test_counts_come_from_the_driver(driver):
    driver.number("registers").value = 77
    kernel = make_kernel().specialize(np.zeros(1), 1)
    assert kernel._func.get().attrs[:5] == (77, 0, 24, 40, 768)
    assert "on sm_86: registers 77" in str(kernel.explain())
    assert not driver.take_calls("cuMemAlloc")


def use_everything():
    @cuda.jit(debug=True)
    def kernel(x):
        x[1] = 1
        cuda.cg.this_grid().sync()

    stream, start, host = cuda.stream(), cuda.event(), CUBE.copy()
    start.record(stream)
    with cuda.pinned(host):
        x = cuda.as_cuda_array(Foreign(cuda.to_device(host)))[0, :, 0]
    kernel[1, 1, stream, 50000](x)
    make_kernel()[1, 1](x, 1)
    x.copy_to_host(cuda.pinned_array_like(x))
    start.query(), stream.query(), start.elapsed_time(start)
    cuda.current_context().get_memory_info()
    cuda.synchronize()


def test_everything_is_released(driver):
    gc.collect()
    before = driver.number("live_handles").value
    use_everything()
    gc.collect()
    assert driver.number("live_handles").value == before


def test_every_status_is_checked(driver):
    def start_afresh():
        driver.library.cuCtxSetCurrent(None)
        with _gpu.Gpu(driver.path, 0):
            use_everything()

    start_afresh()
    names = {call.split()[0] for call in driver.take_calls("cu(?!.*(Free|Destroy|Unload))")}
    assert len(names) > 25
    gc.collect()
    gc.disable()  # A release that fails can only be printed.
    try:
        for name in sorted(names - {"cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxSynchronize"}):
            driver.fail(name)
            with pytest.raises(CudaAPIError, match=name.removesuffix("_v2")) as raised:
                start_afresh()
            assert raised.value.code == 700 and "ILLEGAL_ADDRESS" in str(raised.value)
            assert ("line 1; fatal" in str(raised.value)) == (name == "cuModuleLoadDataEx")
    finally:
        driver.fail("")
        gc.enable()
    del raised
    gc.collect()
    for name in ("cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxSynchronize"):
        driver.library.cuCtxSetCurrent(None)
        driver.fail(name)
        with pytest.raises(CudaAPIError, match=name):
            cuda.synchronize()
        driver.fail("")


def test_any_thread_may_call_and_another_context_is_put_back(driver, gpus):
    device, results = cuda.to_device(CUBE), []
    thread = threading.Thread(target=lambda: results.append(device[1, 1, 1]))
    thread.start()
    thread.join()
    assert results == [CUBE[1, 1, 1]]

    current = ctypes.c_void_p()
    driver.library.cuCtxSetCurrent(ctypes.c_void_p(1234))
    assert device[1, 1, 1] == CUBE[1, 1, 1]
    driver.library.cuCtxGetCurrent(ctypes.byref(current))
    assert current.value == 1234
    with gpus[1], pytest.raises(ValueError, match="cannot be passed to a kernel on cuda:1"):
        make_kernel()[1, 1](device[0, 0], 1)


def test_other_libraries_wait_and_are_waited_for(driver):
    stream = cuda.stream()
    device = cuda.device_array(4, stream=stream)
    assert device.__dlpack_device__() == (2, 0)
    driver.take_calls()
    device.__dlpack__(stream=77)
    assert driver.take_calls("cuEventRecord|cuStreamWait") == [
        f"cuEventRecord {stream.handle}",
        "cuStreamWaitEvent 77",
    ]
    cuda.as_cuda_array(Foreign(device))
    assert driver.take_calls("cuStreamSync") == [f"cuStreamSynchronize {stream.handle}"]
    with pytest.raises((BufferError, RuntimeError), match="[Uu]nsupported device"):
        np.from_dlpack(device)
    with pytest.raises(BufferError, match=r"device \(1, 0\) is not on"):
        cuda.from_dlpack(CUBE)


def test_a_host_record_is_copied_in_and_back(driver):
    records = np.ones(2, [("a", "f8"), ("b", "i8")])
    cuda.jit(lambda record: None)[1, 1](records[1])
    calls = [call.split()[0] for call in driver.take_calls("cuMemcpy|cuLaunch")]
    assert calls == ["cuMemcpyAsync", "cuLaunchKernel", "cuMemcpyAsync"]
    assert records.tolist() == [(1, 1)] * 2


def test_managed_memory_is_attached_as_asked(driver):
    cuda.managed_array(1), cuda.managed_array(2, attach_global=False)
    assert driver.take_calls("cuMemAlloc") == [
        "cuMemAllocManaged 8 global",
        "cuMemAllocManaged 16 host",
    ]


def test_cleanup_can_be_deferred(driver):
    gc.collect()
    driver.take_calls()
    with cuda.defer_cleanup():
        with cuda.defer_cleanup():
            cuda.device_array(1)
        assert not driver.take_calls("cuMemFree|cuCtxSynchronize")
    assert driver.take_calls("cuMemFree") == ["cuMemFree_v2"]


def test_closing_waits_and_keeps_arrays(driver, gpus):
    with gpus[1]:
        array = cuda.to_device([1])
        driver.take_calls()
        cuda.close()
        assert driver.take_calls("cuCtxSynchronize") and cuda.get_current_device() is not gpus[1]
    assert array[0] == 1
