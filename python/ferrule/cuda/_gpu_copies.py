"""Cuts a copy between a strided device array and a dense host array into the driver's copies."""

import itertools
import operator
from collections.abc import Iterator
from typing import NamedTuple

from ferrule._devices.arrays import Array, DeviceArray, dense_strides


class Rows(NamedTuple):
    """`height` runs of `width` bytes. Offsets and pitches are in bytes."""

    device_offset: int
    device_pitch: int
    host_offset: int
    host_pitch: int
    width: int
    height: int


def in_memory_order(device: DeviceArray, host: Array) -> tuple[DeviceArray, Array]:
    """Flip and transpose both alike, so that the device's strides are positive and falling."""
    if device.is_c_contiguous():
        return device, host
    flips = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in device.strides)
    axes = sorted(range(device.ndim), key=lambda axis: -abs(device.strides[axis]))
    return device[flips].transpose(axes), host[flips].transpose(axes)


def rows_of(device: DeviceArray, max_pitch: int) -> Iterator[Rows]:
    """The array is in memory order, and the host's is dense in C order."""
    if device.is_c_contiguous():
        yield Rows(0, 0, 0, 0, device.nbytes, 1)
        return
    host_strides = dense_strides(device.shape, device.itemsize, "C")
    axes = [axis for axis in zip(device.shape, device.strides, host_strides) if axis[0] > 1]
    width = device.itemsize
    while axes and axes[-1][1] == width:
        width *= axes.pop()[0]
    pitched = [axis for axis in axes if width <= axis[1] and max(axis[1:]) <= max_pitch]
    height, device_pitch, host_pitch = longest = max(pitched, default=(1, 0, 0))
    if pitched:
        axes.remove(longest)
    for index in itertools.product(*(range(extent) for extent, _, _ in axes)):
        device_offset, host_offset = (
            sum(map(operator.mul, index, (axis[side] for axis in axes))) for side in (1, 2)
        )
        yield Rows(device_offset, device_pitch, host_offset, host_pitch, width, height)
