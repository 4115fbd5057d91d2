"""Making device arrays, sharing them with other libraries, and passing arrays to kernels."""

import contextlib
import ctypes
import functools
import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ferrule import config
from ferrule._core import Shadow
from ferrule._devices.arrays import (
    Array,
    DeviceArray,
    address_of,
    lay_out,
    order_of,
    read_shape,
    shadow_at,
)
from ferrule.cuda._device import Device, current, warn
from ferrule.cuda._streams import LEGACY, Stream, handle_of


class DeviceNDArray(DeviceArray):
    """An array on a device. Only one on a CUDA device has CUDA's interfaces."""

    def __init__(self, shape: Any, strides: Any, dtype: Any, stream: Any = 0) -> None:
        self.device, self.stream = _device_for(stream), stream
        self._shadow = lay_out(self.device._allocate, shape, dtype, strides, "C").view(Shadow)

    @property
    def __cuda_ndarray__(self) -> bool:
        return isinstance(self.device, Device)

    def _select(self, key: Any) -> tuple[Self, bool]:
        """A record stays on the device as a 0-d array, so that kernels can change it."""
        if isinstance(key, str) and self.dtype.names:
            view = self._view(self._shadow[key])
            is_item = view.ndim == 0
        else:
            view, is_item = super()._select(key)
        return view, is_item and not view.dtype.names

    def _as_argument(self) -> Any:
        shadow = self._shadow
        return shadow[()] if not shadow.ndim and shadow.dtype.names else shadow

    @property
    def device_ctypes_pointer(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(address_of(self._shadow))

    @property
    def alloc_size(self) -> int:
        low, high = byte_bounds(self._shadow)
        return high - low if self.size else 0

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.__cuda_ndarray__:
            raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
        described = self._shadow.__array_interface__
        return {
            "version": 3,
            "data": (address_of(self._shadow), not self.flags.writeable),
            "stream": handle_of(self.stream, self.device) or LEGACY,
            **{key: described[key] for key in ("shape", "strides", "typestr", "descr")},
        }


class MappedNDArray(np.ndarray):
    """A host array that kernels use in place."""

    _is_mapped = False  # a copy of one is ordinary memory

    def __array_finalize__(self, source: Any) -> None:
        self._is_mapped = getattr(source, "_is_mapped", False) and np.may_share_memory(self, source)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self._is_mapped:
            raise AttributeError("a copy of a mapped array is not mapped")
        return {**self.__array_interface__, "version": 3}


def _device_for(stream: Any) -> Device:
    device = current()
    handle_of(stream, device)
    return device


def is_cuda_ndarray(obj: object) -> bool:
    return getattr(obj, "__cuda_ndarray__", False)


def require_cuda_ndarray(obj: object) -> None:
    if not is_cuda_ndarray(obj):
        raise ValueError(f"expected a device array, not {type(obj).__name__}")


def device_array(
    shape: Any, dtype: Any = np.float64, strides: Any = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    """Give an array on the device, with its items unset."""
    device = _device_for(stream)
    return DeviceNDArray._of(
        lay_out(device._allocate, shape, dtype, strides, order), device, stream
    )


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    return DeviceNDArray._empty_like(_as_array(ary), _device_for(stream), stream)


def to_device(
    obj: Any, stream: Any = 0, copy: bool = True, to: DeviceNDArray | None = None
) -> DeviceNDArray:
    """Copy to a new array on the device, or to `to`. What is there already is not copied."""
    source = _as_array(obj)
    if to is None and isinstance(source, DeviceNDArray):
        return source
    if to is None:
        to = device_array_like(source, stream)
    require_cuda_ndarray(to)
    if copy:
        to.copy_to_device(source, stream)
    return to


def _as_array(obj: Any) -> Any:
    if isinstance(obj, np.ma.MaskedArray):
        raise TypeError("a device array has no mask; pass the data of the masked array")
    return as_cuda_array(obj) if is_cuda_array(obj) else np.asarray(obj)


def pinned_array(
    shape: Any, dtype: Any = np.float64, strides: Any = None, order: str = "C"
) -> Array:
    """Give a host array that a stream can copy without waiting."""
    return lay_out(current()._allocate_pinned, shape, dtype, strides, order)


def pinned_array_like(ary: Any) -> Array:
    return pinned_array(ary.shape, ary.dtype, order=order_of(ary))


def mapped_array(
    shape: Any,
    dtype: Any = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    portable: bool = False,
    wc: bool = False,
) -> MappedNDArray:
    """Give a host array that kernels use in place. It is portable whether or not that is asked."""
    allocate = functools.partial(_device_for(stream)._allocate_pinned, write_combined=wc)
    return _as_mapped(lay_out(allocate, shape, dtype, strides, order))


def _as_mapped(array: Array) -> MappedNDArray:
    mapped = array.view(MappedNDArray)
    mapped._is_mapped = True
    return mapped


def managed_array(
    shape: Any,
    dtype: Any = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    attach_global: bool = True,
) -> MappedNDArray:
    """Give an array that the host and kernels both use, and that moves to whichever touches it."""
    allocate = functools.partial(_device_for(stream)._allocate_managed, is_global=attach_global)
    return _as_mapped(lay_out(allocate, shape, dtype, strides, order))


def mapped_array_like(
    ary: Any, stream: Any = 0, portable: bool = False, wc: bool = False
) -> MappedNDArray:
    return mapped_array(ary.shape, ary.dtype, None, order_of(ary), stream, portable, wc)


@contextlib.contextmanager
def pinned(*arrays: Array) -> Iterator[None]:
    """Pin host arrays for a while."""
    device = current()
    with contextlib.ExitStack() as stack:
        for array in arrays:
            if not isinstance(array, np.ndarray):
                raise TypeError(f"only a NumPy array can be pinned, not {type(array).__name__}")
            if array.size:
                device._pin(array)
                stack.callback(device._unpin, array)
        yield


def is_cuda_array(obj: object) -> bool:
    return hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """Share the memory of an object that has `__cuda_array_interface__`."""
    if isinstance(obj, DeviceNDArray) and is_cuda_ndarray(obj):
        return obj
    if not is_cuda_array(obj):
        raise TypeError(f"{type(obj).__name__} has no __cuda_array_interface__")
    return from_cuda_array_interface(obj.__cuda_array_interface__, obj, sync)


def from_cuda_array_interface(
    desc: dict[str, Any], owner: object = None, sync: bool = True
) -> DeviceNDArray:
    """Wrap memory that `owner` keeps alive. With `sync`, wait for the stream that `desc` names."""
    if missing := {"shape", "typestr", "data"} - desc.keys():
        raise ValueError(f"the __cuda_array_interface__ lacks {', '.join(sorted(missing))}")
    if desc.get("mask") is not None:
        raise NotImplementedError("masked arrays are not supported")
    dtype = np.dtype(desc["typestr"])
    if dtype.kind == "V" and desc.get("descr", [("",)])[0][0]:
        dtype = np.dtype(desc["descr"])
    address, readonly = desc["data"]
    strides = None if desc.get("strides") is None else tuple(desc["strides"])
    shadow = shadow_at(address, read_shape(desc["shape"]), strides, dtype, owner, readonly)
    device, handle = current(), desc.get("stream")
    stream = 0 if handle is None else Stream(device, operator.index(handle))
    array = _adopt(shadow, device, stream)
    if stream and sync and config.CUDA_ARRAY_INTERFACE_SYNC:
        device._wait_for(stream)
    return array


def from_dlpack(obj: Any) -> DeviceNDArray:
    """Share the memory of an object that has `__dlpack__`, and is on the current device."""
    from ferrule._devices import dlpack

    if not hasattr(obj, "__dlpack__"):
        raise TypeError(f"{type(obj).__name__} has no __dlpack__")
    device, (kind, index) = current(), obj.__dlpack_device__()
    is_shared = kind in (dlpack.CUDA_HOST, dlpack.CUDA_MANAGED)
    if (kind, index) != device._dlpack_device and not is_shared:
        raise BufferError(f"memory of DLPack device ({int(kind)}, {index}) is not on {device}")
    has_streams = kind in (dlpack.CUDA, dlpack.CUDA_MANAGED)
    return _adopt(dlpack.shadow_of(obj, LEGACY if has_streams else None), device, 0)


def _adopt(shadow: Array, device: Device, stream: Any) -> DeviceNDArray:
    array = DeviceNDArray._of(shadow, device, stream)
    if array.size:
        device._check_foreign(array)
    return array


_SCALARS = frozenset({int, float, bool, complex, np.float32, np.float64, np.int32, np.int64})


class staged:
    """Gives a kernel's arguments with shadows for arrays. Host arrays are copied in and back.

    Without `copies` nothing is moved, and the result is good only for its types.
    """

    __slots__ = ("_args", "_copies", "_device", "_pairs", "_stream")

    def __init__(self, args: tuple[Any, ...], stream: Any = 0, copies: bool = True) -> None:
        self._args, self._stream, self._copies = args, stream, copies
        self._pairs: list[tuple[Array, DeviceNDArray]] = []

    def __enter__(self) -> tuple[Any, ...]:
        self._device = current()
        return tuple(map(self._stage, self._args))

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind is not None or not self._pairs:
            return
        for host, copy in self._pairs:
            if host.flags.writeable:
                copy.copy_to_host(host, self._stream)
        self._device._wait_for(self._stream)

    def _stage(self, value: Any) -> Any:
        if type(value) is DeviceNDArray and value.device is self._device:
            return value._as_argument()
        if type(value) in _SCALARS:
            return value
        if isinstance(value, DeviceArray):
            if value.device is not self._device:
                raise ValueError(f"{value} cannot be passed to a kernel on {self._device}")
            return value._shadow
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(self._stage, value))
        if is_cuda_array(value):
            return as_cuda_array(value)._shadow
        if isinstance(value, np.ndarray):
            return self._stage_host_array(_as_array(value))
        if isinstance(value, np.void) and value.dtype.names:
            return self._stage_host_array(np.asarray(value))[()]
        if hasattr(value, "__dlpack__"):
            shadow = from_dlpack(value)._shadow
            self._device._hand_over(0, handle_of(self._stream, self._device) or None)
            return shadow
        return value

    def _stage_host_array(self, host: Array) -> Array:
        if not self._copies or not self._device._is_gpu:
            return host
        for known, copy in self._pairs:
            if known.__array_interface__ == host.__array_interface__:
                return copy._shadow
            if np.shares_memory(known, host) and (known.flags.writeable or host.flags.writeable):
                raise ValueError(
                    "two host arrays that overlap cannot be copied to a kernel and back; "
                    "copy their base with to_device(), and pass slices of that"
                )
        if config.CUDA_WARN_ON_IMPLICIT_COPY and not self._pairs:
            warn("Host array used in CUDA kernel will incur copy overhead to/from device.")
        copy = device_array_like(host, self._stream)
        copy.copy_to_device(host)
        copy._shadow.flags.writeable = host.flags.writeable
        self._pairs.append((host, copy))
        return copy._shadow
