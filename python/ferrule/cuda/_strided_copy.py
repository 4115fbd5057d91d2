"""The kernel that copies between strided arrays on the CPU or an OpenCL device."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ferrule import _core, cuda
from ferrule._compiler.template import compiling
from ferrule._devices.arrays import Array, address_of, shadow_at

_GROUP_SIZE, _MOST_GROUPS = 64, 1 << 16


@functools.cache
def _program(kernel: _core.Kernel, device: _core.Device) -> _core.DeviceProgram:
    with compiling:
        return _core.DeviceProgram(kernel, device)


@cuda.jit
def _copy_units(to: Any, source: Any, starts: Any, axes: Any, count: int) -> None:
    for position in range(cuda.grid(1), count, cuda.gridsize(1)):
        rest, (at, source_at) = position, starts
        for extent, step, source_step in axes:
            index = rest % extent
            rest //= extent
            at += index * step
            source_at += index * source_step
        to[at] = source[source_at]


def _span(shadow: Array, unit: int) -> tuple[Array, int]:
    """Give all units from the array's lowest to its highest, and where among them it starts."""
    low, high = byte_bounds(shadow)
    units = shadow_at(low, ((high - low) // unit,), None, np.dtype(f"u{unit}"), shadow)
    return units, (address_of(shadow) - low) // unit


def copy_strided(to: Array, source: Array, device: _core.Device) -> None:
    """Copy between two shadows of one shape and dtype, which have items and do not overlap."""
    strided = [axis for axis in zip(to.shape, to.strides, source.strides) if axis[0] > 1]
    strides = (stride for axis in strided for stride in axis[1:])
    unit = math.gcd(8, to.itemsize, address_of(to), address_of(source), *strides)
    axes = [(extent, step // unit, other // unit) for extent, step, other in strided]
    axes = [(to.itemsize // unit, 1, 1), *sorted(axes, key=lambda axis: abs(axis[1]))]
    (to, start), (source, source_start) = _span(to, unit), _span(source, unit)
    count = math.prod(axis[0] for axis in axes)
    args = (to, source, (start, source_start), tuple(axes), count)
    kernel, values = _copy_units._kernel_for(args)
    grid = min(-(-count // _GROUP_SIZE), _MOST_GROUPS), 1, 1
    _program(kernel.native, device).launch(grid, (_GROUP_SIZE, 1, 1), 0, values)
