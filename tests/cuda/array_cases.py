"""Tests of device arrays that hold on every device. They use whichever is current."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ferrule import cuda

CUBE = np.arange(4 * 5 * 6, dtype=np.float32).reshape(4, 5, 6)
KEYS = [
    np.s_[1],
    np.s_[-1, 1:4],
    np.s_[:, 2],
    np.s_[..., 3],
    np.s_[::2, ::-2, 1::3],
    np.s_[::-1, None, :, ::-1],
    np.s_[1:3, 1:4, 2:5],
    np.s_[2:2],
    np.s_[1, 2, 3, ...],
    np.s_[np.int8(2), :1],
]


def test_round_trips_keep_items_and_order():
    records = np.array([(1, 2.5)], [("a", "i1"), ("b", "f8")])
    for host in (CUBE, CUBE.T, CUBE[::2, ::-1], np.array(2j), np.empty((0, 3)), records):
        device = cuda.to_device(host)
        assert (device.shape, device.dtype, device.nbytes) == (host.shape, host.dtype, host.nbytes)
        assert (device.ndim, device.size) == (host.ndim, host.size)
        assert_array_equal(device.copy_to_host(), host, strict=True)
    assert cuda.to_device(CUBE.T).is_f_contiguous()
    assert cuda.device_array_like(CUBE.T).strides == CUBE.T.strides
    assert cuda.to_device(np.broadcast_to(1.0, 5)).strides == (8,)
    assert cuda.to_device([1, 2]).copy_to_host().tolist() == [1, 2]


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize("order", "CF")
def test_views_read_and_write_only_their_items(key, order):
    host = CUBE.copy(order)
    device = cuda.to_device(host)
    assert_array_equal(device[key].copy_to_host(), host[key], strict=True)
    assert_array_equal(device[key].copy().copy_to_host(), host[key], strict=True)
    for value in (-host[key], 7):
        device[key] = host[key] = value
        assert_array_equal(device.copy_to_host(), host)
    device[key] = cuda.to_device(CUBE)[key]
    assert_array_equal(device.copy_to_host(), CUBE)


def test_overlapping_copy_reads_before_it_writes():
    device = cuda.to_device(np.arange(6))
    device[1:] = device[:-1]
    assert device.copy_to_host().tolist() == [0, 0, 1, 2, 3, 4]


def test_items_and_zero_dimensions():
    device = cuda.to_device(CUBE)
    assert device[1, 2, -1] == CUBE[1, 2, -1] and type(device[0, 0, 0]) is np.float32
    assert list(device[0, 0]) == list(CUBE[0, 0])
    single = cuda.device_array((), np.int16)
    single[()] = 5
    assert single[()] == 5 and single.copy_to_host().shape == ()


def test_copies_to_given_arrays():
    device, wide = cuda.to_device(CUBE), np.zeros((4, 5, 12), np.float32)
    out = wide[..., ::2]
    assert device.copy_to_host(out) is out
    assert_array_equal(out, CUBE)
    assert not wide[..., 1::2].any()
    device.copy_to_device(np.asfortranarray(CUBE + 1)[None])
    assert_array_equal(device.copy_to_host(), CUBE + 1)
    assert cuda.to_device(CUBE, to=device) is device and cuda.to_device(device) is device
    assert_array_equal(np.asarray(device), CUBE)


def test_other_views():
    device = cuda.to_device(CUBE)
    for view in (
        lambda x: x.reshape(20, -1),
        lambda x: x.ravel(),
        lambda x: x.T,
        lambda x: x.view(np.int32),
        lambda x: x[:1].squeeze(),
        lambda x: x[:, 0, 0].reshape(4, 1),
    ):
        assert_array_equal(view(device).copy_to_host(), view(CUBE), strict=True)
    assert "float32, shape (4, 5, 6)" in repr(device)
    copy.deepcopy(device)[0] = -1
    assert device[0, 0, 0] == 0


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda x: x[[0, 1]], IndexError, "not list"),
        (lambda x: x[True], IndexError, "not bool"),
        (lambda x: x[4], IndexError, "out of bounds"),
        (lambda x: x[:, ::2].ravel(), NotImplementedError, "needs a copy"),
        (lambda x: x.copy_to_host(np.empty(x.shape)), TypeError, "incompatible dtype"),
        (lambda x: x.copy_to_device(CUBE[1:]), ValueError, "incompatible shape"),
        (lambda x: x.copy_to_host(np.broadcast_to(CUBE, x.shape)), ValueError, "read-only"),
        (lambda x: x.copy_to_host(stream=5), TypeError, "expected a stream"),
        (pickle.dumps, TypeError, "copy_to_host"),
        (lambda x: cuda.to_device([object()]), TypeError, "dtype object"),
        (lambda x: cuda.device_array(-1), ValueError, "negative"),
        (lambda x: cuda.device_array((1 << 40, 1 << 40)), ValueError, "too big"),
        (lambda x: cuda.device_array(1 << 58), MemoryError, "allocate"),
    ],
)
def test_misuse_is_refused(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(cuda.to_device(CUBE))


def test_streams_and_events():
    stream, start, end = cuda.stream(), cuda.event(), cuda.event(timing=True)
    source, result = cuda.pinned_array_like(CUBE), np.empty_like(CUBE)
    source[...] = CUBE
    start.record(stream)
    with cuda.pinned(result), stream.auto_synchronize():
        cuda.to_device(source, stream).copy_to_host(result, stream)
        end.record(stream=stream)
    end.wait(0)
    end.synchronize()
    assert_array_equal(result, CUBE)
    assert stream.query() and end.query() and cuda.event_elapsed_time(start, end) > 0
    for default in (0, np.int64(0), np.uint8(0), cuda.default_stream()):
        assert_array_equal(cuda.to_device(CUBE, default).copy_to_host(stream=default), CUBE)
    with pytest.raises(ValueError, match="timing=False"):
        cuda.event(timing=False).elapsed_time(end)
    with pytest.raises(ValueError, match="until it is recorded"):
        start.elapsed_time(cuda.event())


class Foreign:
    """Another library's array."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


def test_array_interface_shares_memory_and_keeps_its_owner():
    device = cuda.to_device(CUBE)
    assert device.__cuda_array_interface__["strides"] is None
    assert device[:0].__cuda_array_interface__["data"] == (0, False)
    foreign = Foreign(device[::-1, 1])
    shared, owner = cuda.as_cuda_array(foreign)[0], weakref.ref(foreign)
    del foreign
    shared[2] = -1
    assert device[3, 1, 2] == -1 and owner()
    del shared
    assert not owner()
    address = device.__cuda_array_interface__["data"][0]
    with pytest.raises(ValueError, match="read-only"):
        cuda.as_cuda_array(Foreign(device, data=(address, True)))[0] = 1
    with pytest.raises(ValueError, match="memory that .* cannot reach"):
        cuda.as_cuda_array(Foreign(device, data=(4096, False)))


def test_mapped_arrays_are_shared_and_their_copies_are_not():
    mapped = cuda.mapped_array(4, np.int32)
    mapped[:] = 3
    cuda.as_cuda_array(mapped[1:])[0] = 9
    assert mapped.tolist() == [3, 9, 3, 3] and not cuda.is_cuda_array(mapped + 1)


@pytest.mark.parametrize("is_versioned", [False, True])
def test_dlpack_shares_memory(is_versioned):
    class Producer:
        def __init__(self, array):
            self.array, self.__dlpack_device__ = array, array.__dlpack_device__

        def __dlpack__(self, stream=None):
            return self.array.__dlpack__(stream=stream)

    device = cuda.to_device(CUBE)
    shared = cuda.from_dlpack(device[1:, ::2] if is_versioned else Producer(device[1:, ::2]))
    shared[0, 1, 0] = -1
    assert device[1, 2, 0] == -1
    expected = device[1:, ::2].copy_to_host()
    del device
    gc.collect()
    assert_array_equal(shared.copy_to_host(), expected)
    assert_array_equal(np.from_dlpack(shared, device="cpu"), expected)


def test_records_and_fields_are_views():
    device = cuda.to_device(np.zeros(3, [("a", "i1"), ("b", "f8")]))
    device[1]["b"] = 2.5
    device["a"][2] = 7
    device[0] = device[1]
    assert device[1]["b"] == 2.5
    assert device.copy_to_host().tolist() == [(0, 2.5), (0, 2.5), (7, 0.0)]


def test_a_managed_array_is_on_both_sides():
    array = cuda.managed_array((2, 3), np.int32, order="F")
    array[...] = 4
    device = cuda.as_cuda_array(array)
    device[1, 2] = 9
    assert array.flags.f_contiguous and array.tolist() == [[4, 4, 4], [4, 4, 9]]
    assert device.device_ctypes_pointer.value == array.ctypes.data
