"""`carray` and `farray`."""

from typing import Any

from ferrule import types
from ferrule._intrinsics import array_at, cast, each, require, view
from ferrule._language.pointers import _item_dtype, carray, farray
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, INTEGRAL, Impl, absent, are_scalars, chosen_dtype


@register_jitable
def _extent(dimension: Any) -> Any:
    extent = cast(dimension, INT64)
    require(extent >= 0, ValueError, "negative dimensions are not allowed")
    return extent


def _register(function: Any, layout: str) -> None:
    @overload(function)
    def typer(ptr: Any, shape: Any, dtype: Any = None) -> Impl:
        try:
            item = _item_dtype(ptr, None if absent(dtype) else chosen_dtype(dtype))
        except TypeError as error:
            raise TypingError(str(error)) from None
        is_tuple = isinstance(shape, types.BaseTuple)
        if not are_scalars(INTEGRAL, *(shape if is_tuple else [shape])):
            raise TypingError(f"a shape is an integer or a tuple of them, not {shape}")

        def see(ptr: Any, shape: Any, dtype: Any = None) -> Any:
            extents = each(_extent, (), shape if is_tuple else (shape,))
            return view(array_at(ptr, item), 0, extents, None, item, layout)

        return see


_register(carray, "C")
_register(farray, "F")
