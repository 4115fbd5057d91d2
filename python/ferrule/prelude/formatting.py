"""Conversions to and from text. CPython's own routines do all but the commonest."""

import operator
from contextlib import suppress
from typing import Any

from ferrule import types
from ferrule._compiler.generating import generate_with_keywords, listed
from ferrule._intrinsics import call_python, cast, select, string_of
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import UINT64, Function, Impl, is_scalar
from ferrule.prelude.text import are_strings, room

_TEXT = types.unicode_type
_MINUS, _ZERO = ord("-"), ord("0")
_LONGEST_INTEGER = 20


@register_jitable(inline="never")
def _decimal(size: Any, is_negative: bool) -> str:
    points = room(_LONGEST_INTEGER + 1)
    first = len(points)
    while size or first == len(points):
        first -= 1
        points[first] = _ZERO + size % 10
        size //= 10
    points[first - 1] = _MINUS
    return string_of(points[first - is_negative :])


def _in_python(function: Function, result: types.Type = _TEXT) -> Function:
    return lambda *args: call_python(function, result, *args)


def _define_display(builtin: Function) -> None:
    @overload(builtin)
    def typer(*args: Any) -> Impl:
        value = args[0] if len(args) == 1 else None
        if are_strings(value) and builtin in (str, format):
            return lambda value: value
        if is_scalar(value, "b"):
            return lambda value: select(value, "True", "False")
        if is_scalar(value, "iu"):
            return lambda value: _decimal(
                select(value < 0, -cast(value, UINT64), cast(value, UINT64)), value < 0
            )
        return _in_python(builtin)


for _builtin in (str, format, repr, ascii):
    _define_display(_builtin)


def _define_base(builtin: Function) -> None:
    overload(builtin)(lambda number: _in_python(builtin) if is_scalar(number, "iu") else None)


for _spell in (bin, oct, hex):
    _define_base(_spell)


@overload(operator.mod)
def _interpolate(text: Any, values: Any) -> Impl:
    return _in_python(operator.mod) if are_strings(text) else None


def _define_method(name: str) -> None:
    result = types.boolean if name.startswith("is") else _TEXT
    overload_method(types.UnicodeType, name)(lambda *args: _in_python(getattr(str, name), result))


for _name in """capitalize casefold center expandtabs format isascii isidentifier isprintable
istitle ljust rjust swapcase title zfill""".split():
    _define_method(_name)


@overload_method(types.UnicodeType, "format")
def _format_by_name(text: Any, /, *args: Any, **keywords: Any) -> Impl:
    if not keywords:
        return None

    def fill(text: str, args: tuple[Any, ...], *values: Any) -> str:
        return text.format(*args, **dict(zip(keywords, values, strict=True)))

    values = listed(f"keyword{i}" for i in range(len(keywords)))
    lines = [f"return call_python(fill, result, text, args, {values})"]
    names = {"call_python": call_python, "fill": fill, "result": _TEXT}
    return generate_with_keywords("format", "text, /, *args", keywords, lines, **names)


def _parse_integer(*args: Any) -> int:
    number = int(*args)
    if not types.int64.minval <= number <= types.int64.maxval:
        raise OverflowError(f"{number} does not fit in int64")
    return number


@overload(int)
def _int(text: Any, *base: Any) -> Impl:
    return _in_python(_parse_integer, types.int64) if are_strings(text) else None


@overload(float, prefer_literal=True)
def _float(text: Any) -> Impl:
    if isinstance(text, types.StringLiteral):
        with suppress(ValueError):
            number = float(text.literal_value)
            return lambda text: number
    return _in_python(float, types.float64) if are_strings(text) else None
