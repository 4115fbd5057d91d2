"""`float64[:, ::1]` in compiled code, where it names the items of a container."""

import operator
from typing import Any

from ferrule import types
from ferrule._intrinsics import fold, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import Impl


@register_jitable
def _is_still_whole(is_whole: bool, axis: Any) -> bool:
    has_unit_step = axis.step is None or axis.step == 1
    return is_whole and axis.start is None and axis.stop is None and has_unit_step


@overload(operator.getitem)
def _array_type(item: Any, axes: Any) -> Impl:
    is_one = isinstance(axes, types.SliceType)
    each = axes.types if isinstance(axes, types.BaseTuple) else (axes,)
    if not isinstance(item, types.NumberClass) or not all(
        isinstance(axis, types.SliceType) for axis in each
    ):
        return None
    try:
        named = item.dtype[tuple(slice(None, None, 1 if a.has_step else None) for a in each)]
    except TypeError as error:
        raise TypingError(str(error)) from None

    def array_type(item: Any, axes: Any) -> Any:
        # A slice's type does not tell its bounds.
        is_whole = fold(_is_still_whole, True, (axes,) if is_one else axes)
        require(is_whole, TypeError, "each axis of an array type is ':' or '::1'")
        return named

    return array_type
