"""np.apply_along_axis, for a function that compiled code can call."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, each, places, require
from ferrule.extending import register_jitable
from ferrule.prelude.common import implements
from ferrule.prelude.strided import checked_axis

_NO_LANES = "Cannot apply_along_axis when any iteration dimensions are 0"


@register_jitable
def _counted_from(first: int, place: int) -> int:
    return first + place


@implements(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any) -> Any:
    a = np.asarray(arr)
    along = checked_axis(axis, a.ndim)
    lanes = np.moveaxis(a, along, -1)
    outer = lanes.shape[:-1]
    require(0 not in outer, ValueError, _NO_LANES)
    origin = (0,) * len(outer)
    first = np.asarray(func1d(lanes[origin], *args))
    out = allocate(outer + first.shape, first.dtype, "C", False)
    out[origin] = first
    for point in np.ndindex(outer):
        if point != origin:
            out[point] = func1d(lanes[point], *args)
    if first.ndim == 0:
        return out
    own = places(first.shape)
    return np.moveaxis(
        out, each(_counted_from, (len(outer),), own), each(_counted_from, (along,), own)
    )
