"""Naming devices, and arrays and memory on them."""

import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from on_device import OPENCL, load

import ferrule
from ferrule import _core, cuda
from ferrule._devices.lookup import find

CUBE = np.arange(4 * 5 * 6, dtype=np.float32).reshape(4, 5, 6)
everywhere = pytest.mark.parametrize("name", ["cpu", "cuda:0", OPENCL])


def test_devices_are_listed_by_name():
    assert ferrule.devices()[0] == "cpu" and OPENCL in ferrule.devices()
    assert ("cuda:0" in ferrule.devices()) == cuda.is_available()


@everywhere
def test_round_trips(name):
    records = np.array([(1, 2.5)], [("a", "i1"), ("b", "f8")])
    times = np.array([3, 4], "M8[s]")
    for host in (CUBE, CUBE.T, CUBE[::2, ::-1], np.array(2j), np.empty((0, 3)), records, times):
        there = ferrule.to_device(host, name)
        assert type(there) is cuda.devicearray.DeviceNDArray and str(there.device) == name
        assert ferrule.to_device(there, there.device) is there
        assert_array_equal(there.copy_to_host(), host, strict=True)
        assert_array_equal(ferrule.to_device(there, OPENCL).copy_to_host(), host, strict=True)
    assert cuda.is_cuda_array(there) == (name == "cuda:0")


@pytest.mark.parametrize("name", ["cpu", OPENCL])
def test_views_read_and_write_only_their_items(name):
    host, there = CUBE.copy(), ferrule.to_device(CUBE, name)
    for key in (np.s_[1], np.s_[::2, ::-2, 1::3], np.s_[::-1, None, :, ::-1], np.s_[2:2]):
        assert str(there[key].device) == name
        assert_array_equal(there[key].copy_to_host(), host[key], strict=True)
        there[key] = host[key] = -host[key]
        assert_array_equal(there.copy_to_host(), host)
    there[1:], host[1:] = there[:-1], host[:-1]
    assert_array_equal(there.T.copy_to_host(np.empty((6, 5, 4), np.float32)), host.T)
    sparse = np.arange(1 << 19, dtype=np.float32).reshape(2, 2, -1)
    assert_array_equal(np.asarray(ferrule.to_device(sparse, name)[..., ::999]), sparse[..., ::999])


@pytest.mark.parametrize(
    ("device", "error", "message"),
    [
        ("gpu", ValueError, "'cpu', 'cuda:N' or 'opencl:N', not 'gpu'"),
        ("opencl:00", ValueError, "not 'opencl:00'"),
        ("opencl:99", LookupError, "there is no opencl:99; the last is opencl:"),
        ("cuda:99", LookupError, "there is no cuda:99; the last is cuda:"),
        (0, TypeError, "the name of a device"),
    ],
)
def test_a_device_that_is_not_there(device, error, message):
    with pytest.raises(error, match=message):
        ferrule.to_device(CUBE, device)


def test_memory_of_opencl_is_not_given_to_others():
    there = ferrule.to_device(CUBE, OPENCL)
    with pytest.raises(BufferError, match="cannot reach memory of opencl:0"):
        there.__dlpack__()
    with pytest.raises(ValueError, match="on opencl:0> cannot be passed to a kernel on cuda:0"):
        cuda.jit(lambda x: None).specialize(there)
    with pytest.raises(ValueError, match="opencl:0 has no streams"):
        there.copy_to_host(stream=cuda.stream())


@everywhere
def test_freed_memory_is_used_again(name):
    find(name)
    device = _core.Device(name)
    first, owner = device.allocate(100_000)
    second, _ = device.allocate(100_000)
    del owner
    gc.collect()
    assert first % 128 == 0 and first != second
    assert device.allocate(100_001)[0] == first
    with pytest.raises(MemoryError, match=f"{name} is out of memory: {1 << 60} bytes"):
        device.allocate(1 << 60)


@everywhere
@pytest.mark.parametrize("item", [b"x", b"\0" * 8, b"0123456789abcdef"])
def test_filling_from_any_address(name, item):
    there = ferrule.to_device(np.full(256, ord("."), np.uint8), name)
    for start in (0, 99):
        _core.Device(name).fill(there._shadow.ctypes.data + start, item, 5)
    want = (item * 5).ljust(99, b".") + (item * 5).ljust(157, b".")
    assert there.copy_to_host().tobytes() == want


@cuda.jit(debug=True)
def pick(x, i, out):
    out[0] = x[i]


@pytest.mark.parametrize("name", ["cpu", OPENCL])
def test_a_failure_reaches_the_thread_that_caused_it(name):
    x, outcomes = ferrule.to_device(np.arange(4), name), {}
    launch = load(pick, name, (x, 0, x))

    def work(i):
        out, seen = x[:1].copy(), outcomes.setdefault(i, set())
        for _ in range(20):
            try:
                launch(1, 1, x, i, out)
                seen.add(out[0])
            except IndexError as error:
                seen.add(str(error).split()[1])

    threads = [threading.Thread(target=work, args=(i,)) for i in (2, 3, 4, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes == {2: {2}, 3: {3}, 4: {"4"}, 5: {"5"}}

    launch(0, 1, x, 9, x)
    with pytest.raises(ValueError, match=f"2048 threads in a group, and {name} allows it from 1"):
        launch(1, (64, 32), x, 0, x)
    with pytest.raises(ValueError, match="bytes of dynamic shared memory"):
        launch(1, 1, x, 0, x, shared_bytes=1 << 40)
