"""Devices by name, and copies to those that ferrule.cuda does not drive."""

import atexit
import contextlib
import itertools
import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ferrule import _core
from ferrule._devices.arrays import Array, DeviceArray, address_of, order_of, shadow_at

if TYPE_CHECKING:
    from ferrule.cuda._arrays import DeviceNDArray

_DLPACK_HOST, _DLPACK_OPENCL = 1, 4
_CHEAP_TO_READ = 1 << 20


def _bytes_of(dense: Array) -> Array:
    return dense.ravel("K").view(np.uint8)


def _are_dense_alike(first: Any, second: Any) -> bool:
    return any(first.flags[order] and second.flags[order] for order in "CF")


class Device:
    """The CPU or an OpenCL device. It has one queue of work, and so no streams."""

    def __init__(self, name: str) -> None:
        self._native = _core.Device(name)
        self._name, self.name = name, self._native.facts()["model"]
        kind, _, index = name.partition(":")
        self._dlpack_device = (_DLPACK_HOST if kind == "cpu" else _DLPACK_OPENCL, int(index or 0))
        atexit.register(self._finish)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<device {self._name} '{self.name}'>"

    def _finish(self) -> None:
        """A driver may crash if it is torn down in the middle of a kernel."""
        with contextlib.suppress(RuntimeError):
            self.synchronize()

    def synchronize(self) -> None:
        """Wait for all work on the device."""
        self._native.synchronize()

    def _allocate(self, nbytes: int) -> Array:
        address, owner = self._native.allocate(nbytes)
        return shadow_at(address, (nbytes,), None, np.dtype(np.uint8), owner)

    def _hand_over(self, stream: Any, consumer: int | None) -> None:
        if self._dlpack_device[0] != _DLPACK_HOST:
            raise BufferError(f"other libraries cannot reach memory of {self}; use copy_to_host()")

    def _refuse_stream(self, stream: Any) -> None:
        if stream:
            raise ValueError(f"{self} has no streams")

    def _write(self, to: DeviceArray, source: Array, stream: Any) -> None:
        self._refuse_stream(stream)
        order = order_of(to)
        if not to.flags[order]:
            dense = to._empty_like(to, self)
            self._write(dense, source, 0)
            self._copy(to, dense, 0)
        elif to.size:
            self._native.write(address_of(to._shadow), _bytes_of(np.asarray(source, order=order)))

    def _read(self, to: Array, source: DeviceArray, stream: Any) -> None:
        self._refuse_stream(stream)
        if not source.size:
            return
        start, (low, high) = address_of(source._shadow), byte_bounds(source._shadow)
        if _are_dense_alike(to, source):
            self._native.read(start, _bytes_of(to))
        elif high - low > 2 * source.nbytes + _CHEAP_TO_READ:
            self._read(to, source.copy(), 0)
        else:
            span = np.empty(high - low, np.uint8)
            self._native.read(low, span)
            to[...] = np.ndarray(source.shape, source.dtype, span, start - low, source.strides)

    def _copy(self, to: DeviceArray, source: DeviceArray, stream: Any) -> None:
        self._refuse_stream(stream)
        if not to.size:
            return
        if np.may_share_memory(to._shadow, source._shadow):
            source = source.copy()
        if _are_dense_alike(to, source):
            self._native.copy(address_of(to._shadow), address_of(source._shadow), to.nbytes)
        else:
            from ferrule.cuda._strided_copy import copy_strided

            copy_strided(to._shadow, source._shadow, self._native)


_open: dict[str, Device] = {}


def _cuda_device(name: str, index: int) -> Any:
    from ferrule.cuda import _device

    found, problem = _device._found()
    if index < len(found):
        return found[index]
    last = f"the last is cuda:{len(found) - 1}" if found else problem
    raise LookupError(f"there is no {name}; {last}")


def find(name: str) -> Any:
    """Give the one object for a device. `_core.Device(name)` works from then on."""
    if match := re.fullmatch("cuda:(0|[1-9][0-9]{0,5})", name):
        return _cuda_device(name, int(match[1]))
    return _open.get(name) or _open.setdefault(name, Device(name))


def names() -> list[str]:
    from ferrule.cuda._device import gpus

    found = ["cpu", *map(str, gpus)]
    with contextlib.suppress(LookupError):
        for index in itertools.count():
            found.append(str(find(f"opencl:{index}")))
    return found


def move(array: Any, device: Any) -> "DeviceNDArray":
    from ferrule.cuda import _arrays, _device

    if not isinstance(device, (str, Device, _device.Device)):
        raise TypeError(f"expected the name of a device, as 'opencl:0', not {device!r}")
    target = find(device) if isinstance(device, str) else device
    source = array if isinstance(array, DeviceArray) else _arrays._as_array(array)
    if isinstance(source, _arrays.DeviceNDArray) and source.device is target:
        return source
    result = _arrays.DeviceNDArray._empty_like(source, target)
    result.copy_to_device(source)
    return result
