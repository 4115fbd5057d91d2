"""`float64[:, ::1]` and `UniTuple(int64, 2)` in compiled code, as for the items of a container."""

import operator
from functools import cache
from typing import Any

from ferrule import types
from ferrule._compiler.generating import generate_with_keywords
from ferrule._intrinsics import fold, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import Function, Impl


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


def known_value(argument: Any) -> Any:
    """Give the one value that has this type."""
    if isinstance(argument, types.Literal):
        return argument.literal_value
    if isinstance(argument, types.TypeRef | types.NumberClass):
        return argument.instance_type
    if isinstance(argument, types.BaseTuple):
        return tuple(map(known_value, argument))
    if isinstance(argument, types.Function | types.Dispatcher):
        return argument._native.object
    raise TypingError(f"expected a type or a constant int, bool or string, not {argument}")


def evaluating(function: Function) -> Function:
    """Give the typer that calls `function` at once, with arguments that are all known."""

    def typer(*args: Any, **keywords: Any) -> Impl:
        named = {name: known_value(typ) for name, typ in keywords.items()}
        try:
            made = function(*map(known_value, args), **named)
        except (TypeError, ValueError) as error:
            raise TypingError(str(error)) from None
        return generate_with_keywords(function.__name__, "*args", named, ["return it"], it=made)

    return typer


@cache
def constructor(cls: type[types.Type]) -> type[types.Type]:
    """Let compiled code call a class of types, and give it back."""
    overload(cls, prefer_literal=True)(evaluating(cls))
    return cls
