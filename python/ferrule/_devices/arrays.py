"""Arrays in a device's memory, whatever the kind of device.

An array is described by its shadow: a NumPy array whose data pointer is the device's address. So
typing, unboxing and slicing are NumPy's. Only the device may read or write a shadow's items, and
copying or comparing one reads them.
"""

import math
import operator
from typing import Any, Literal, Protocol, Self

import numpy as np

from ferrule._core import Shadow

Array = np.ndarray[Any, np.dtype[Any]]


class Memory(Protocol):
    """What arrays need from a device. The two sides of a copy have the same shape and dtype."""

    def _allocate(self, nbytes: int) -> Array:
        """Give the shadow of that many bytes, which are freed with it."""

    def _write(self, to: "DeviceArray", source: Array, stream: Any) -> None: ...
    def _read(self, to: Array, source: "DeviceArray", stream: Any) -> None: ...
    def _copy(self, to: "DeviceArray", source: "DeviceArray", stream: Any) -> None: ...


class _Exporter:
    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__ = interface
        self.owner = owner


def shadow_at(
    address: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None,
    dtype: np.dtype[Any],
    owner: object,
    readonly: bool = False,
) -> Array:
    """Describe memory that `owner` keeps alive, without touching it."""
    _require_plain(dtype)
    if 0 in shape:
        return np.empty(shape, dtype)
    if not address:
        raise ValueError("an array that has items cannot be at address 0")
    interface = {
        "version": 3,
        "data": (address, readonly),
        "shape": shape,
        "strides": strides,
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(_Exporter(interface, owner)).view(dtype, Shadow)


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0]) if array.size else 0


def _require_plain(dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.itemsize:
        raise TypeError(f"a device cannot hold items of dtype {dtype}")


def read_shape(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if any(extent < 0 for extent in extents):
        raise ValueError("negative dimensions are not allowed")
    return extents


def dense_strides(shape: tuple[int, ...], itemsize: int, order: str) -> tuple[int, ...]:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    inner = [shape[axis + 1 :] if order == "C" else shape[:axis] for axis in range(len(shape))]
    return tuple(itemsize * math.prod(extents) for extents in inner)


def order_of(array: Any) -> Literal["C", "F"]:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def lay_out(allocate: Any, shape: Any, dtype: Any, strides: Any, order: str) -> Array:
    """Give an array in bytes that come from `allocate(nbytes)`."""
    shape, dtype = read_shape(shape), np.dtype(dtype)
    _require_plain(dtype)
    if strides is None:
        strides = dense_strides(shape, dtype.itemsize, order)
    strides = tuple(map(operator.index, strides if np.iterable(strides) else (strides,)))
    if len(strides) != len(shape):
        raise ValueError(f"strides {strides} do not suit shape {shape}")
    if 0 in shape:
        return np.empty(shape, dtype)
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides)]
    nbytes = sum(map(abs, reaches)) + dtype.itemsize
    if nbytes >= 1 << 63:
        raise ValueError(f"an array of shape {shape} is too big")
    offset = -sum(reach for reach in reaches if reach < 0)
    return np.ndarray(shape, dtype, allocate(nbytes), offset, strides)


def _basic_index(index: Any) -> Any:
    if index is None or index is ... or isinstance(index, slice):
        return index
    if isinstance(index, (int, np.integer)) and not isinstance(index, bool):
        return int(index)
    raise IndexError(
        f"a device array takes integers, slices, None and ... as indices, not {type(index).__name__}"
    )


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    return [extent for extent in shape if extent != 1]


def _match(array: Any, other: Any) -> Any:
    """Give a view of `other` with the shape of `array`, which may have more or fewer ones."""
    if other.dtype != array.dtype:
        raise TypeError(f"incompatible dtype: {array.dtype} vs. {other.dtype}")
    if other.shape == array.shape:
        return other
    if _without_ones(other.shape) != _without_ones(array.shape):
        raise ValueError(f"incompatible shape: {array.shape} vs. {other.shape}")
    return other.squeeze()[(*(None if n == 1 else slice(None) for n in array.shape), ...)]


def _forwarded(name: str) -> Any:
    return property(operator.attrgetter(f"_shadow.{name}"))


class DeviceArray:
    """An array on `device`. Its copies go on `stream` unless they are given another."""

    _shadow: Array
    device: Any
    stream: Any

    shape = _forwarded("shape")
    strides = _forwarded("strides")
    dtype = _forwarded("dtype")
    ndim = _forwarded("ndim")
    size = _forwarded("size")
    itemsize = _forwarded("itemsize")
    nbytes = _forwarded("nbytes")
    flags = _forwarded("flags")

    @classmethod
    def _of(cls, shadow: Array, device: Memory, stream: Any = 0) -> Self:
        self = cls.__new__(cls)
        self._shadow = shadow if type(shadow) is Shadow else shadow.view(Shadow)
        self.device, self.stream = device, stream
        return self

    @classmethod
    def _empty_like(cls, model: Any, device: Memory, stream: Any = 0) -> Self:
        shadow = lay_out(device._allocate, model.shape, model.dtype, None, order_of(model))
        return cls._of(shadow, device, stream)

    def _view(self, shadow: Array) -> Self:
        return self._of(shadow, self.device, self.stream)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.dtype}, shape {self.shape}, on {self.device}>"

    def __len__(self) -> int:
        return len(self._shadow)

    def __reduce__(self) -> Any:
        raise TypeError("a device array cannot be pickled; use copy_to_host()")

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def is_c_contiguous(self) -> bool:
        return self._shadow.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self._shadow.flags.f_contiguous

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        """Fill this array from a host or device array of the same shape and dtype."""
        if not self._shadow.flags.writeable:
            raise ValueError("assignment destination is read-only")
        if not isinstance(ary, DeviceArray):
            self.device._write(self, _match(self, np.asarray(ary)), stream or self.stream)
        elif ary.device is self.device:
            self.device._copy(self, _match(self, ary), stream or self.stream)
        else:
            self.copy_to_device(np.asarray(ary), stream)

    def copy_to_host(self, ary: Array | None = None, stream: Any = 0) -> Array:
        """Copy to `ary` or to a new array. On a stream, a copy to pinned memory does not wait."""
        if ary is None:
            ary = np.empty(self.shape, self.dtype, order_of(self))
        elif not isinstance(ary, np.ndarray):
            raise TypeError(f"expected a NumPy array to copy to, not {type(ary).__name__}")
        elif not ary.flags.writeable:
            raise ValueError("the array to copy to is read-only")
        self.device._read(_match(self, np.asarray(ary)), self, stream or self.stream)
        return ary

    def copy(self, stream: Any = 0) -> Self:
        """Give a dense copy on the same device."""
        result = self._empty_like(self, self.device, stream or self.stream)
        result.copy_to_device(self)
        return result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a device array reaches the host only as a copy")
        host = self.copy_to_host()
        return host if dtype is None else host.astype(dtype, copy=False)

    def _select(self, key: Any) -> tuple[Self, bool]:
        """Give the view, and whether NumPy would give a scalar. The ellipsis keeps it from that."""
        indices = [*map(_basic_index, key if isinstance(key, tuple) else (key,))]
        if ... in indices:
            return self._view(self._shadow[tuple(indices)]), False
        view = self._view(self._shadow[(*indices, ...)])
        return view, view.ndim == 0

    def __getitem__(self, key: Any) -> Any:
        view, is_item = self._select(key)
        return view.copy_to_host()[()] if is_item else view

    def __setitem__(self, key: Any, value: Any) -> None:
        view, _ = self._select(key)
        is_alike = isinstance(value, (DeviceArray, np.ndarray)) and value.dtype == view.dtype
        if not (is_alike and value.shape == view.shape):
            items = np.empty(view.shape, view.dtype)
            items[...] = value
            value = items
        view.copy_to_device(value)

    def reshape(self, *shape: Any, order: str = "C") -> Self:
        """Give a view with another shape, which needs the items to be dense in that order."""
        if order not in ("C", "F"):
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        if self._shadow.flags[order]:  # type: ignore[index]
            return self._view(self._shadow.reshape(*shape, order=order))  # type: ignore[call-overload]
        wanted = np.broadcast_to(0, self.shape).reshape(*shape).shape
        if _without_ones(wanted) != _without_ones(self.shape):
            raise NotImplementedError("this reshape needs a copy; call copy() first")
        return _match(np.broadcast_to(np.empty((), self.dtype), wanted), self)

    def ravel(self, order: str = "C") -> Self:
        return self.reshape(-1, order=order)

    def squeeze(self, axis: Any = None) -> Self:
        return self._view(self._shadow.squeeze(axis))

    def transpose(self, *axes: Any) -> Self:
        return self._view(self._shadow.transpose(*axes))

    @property
    def T(self) -> Self:
        return self.transpose()

    def view(self, dtype: Any) -> Self:
        _require_plain(np.dtype(dtype))
        return self._view(self._shadow.view(dtype))

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device._dlpack_device

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> object:
        from ferrule._devices.dlpack import export

        return export(self, stream, max_version, dl_device, copy)
