"""The operators and built-in functions of strings."""

import operator
from typing import Any

from ferrule import types
from ferrule._intrinsics import cast, code_points, require, string_of
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, INTEGRAL, Function, Impl, is_scalar
from ferrule.prelude.text import are_strings, between, order, position, put, room

_LAST_POINT = 0x10FFFF
_LONGEST = 1 << 56


@register_jitable
def _equal(a: str, b: str) -> bool:
    if len(a) != len(b):
        return False
    return code_points(a)[0] == code_points(b)[0] if len(a) == 1 else order(a, b) == 0


def _define_operator(function: Function, body: Function) -> None:
    overload(function)(lambda a, b: body if are_strings(a, b) else None)


def _define_comparison(compare: Function) -> None:
    _define_operator(compare, lambda a, b: compare(order(a, b), 0))


def _joined(a: str, b: str) -> str:
    points = room(len(a) + len(b))
    put(points, put(points, 0, a), b)
    return string_of(points)


_define_operator(operator.add, _joined)
_define_operator(operator.eq, lambda a, b: _equal(a, b))
_define_operator(operator.ne, lambda a, b: not _equal(a, b))
_define_operator(operator.contains, lambda a, b: position(a, b) >= 0)
for _compare in (operator.lt, operator.le, operator.gt, operator.ge):
    _define_comparison(_compare)


def _repeated(text: str, count: int) -> str:
    times = cast(count, INT64) if count > 0 and text else 0
    require(times <= _LONGEST // max(len(text), 1), OverflowError, "repeated string is too long")
    points = room(len(text) * times)
    for i in range(times):
        put(points, i * len(text), text)
    return string_of(points)


@overload(operator.mul)
def _mul(a: Any, b: Any) -> Impl:
    if are_strings(a) and is_scalar(b, INTEGRAL):
        return _repeated
    return (lambda a, b: b * a) if are_strings(b) and is_scalar(a, INTEGRAL) else None


def _character(text: str, index: int) -> str:
    require(-len(text) <= index < len(text), IndexError, "string index out of range")
    at = cast(index, INT64) + (len(text) if index < 0 else 0)
    return between(text, at, at + 1)


@overload(operator.getitem)
def _getitem(text: Any, index: Any) -> Impl:
    if are_strings(text) and is_scalar(index, INTEGRAL):
        return _character
    if not are_strings(text) or not isinstance(index, types.SliceType):
        return None
    if index.has_step:
        return lambda text, index: string_of(code_points(text)[index].copy())
    return lambda text, index: string_of(code_points(text)[index])


def _define_extreme(builtin: Function, beats: Function) -> None:
    @overload(builtin)
    def typer(*texts: Any, **keywords: Any) -> Impl:
        if keywords or len(texts) < 2 or not are_strings(*texts):
            return None

        def extreme(*texts: str) -> str:
            best = texts[0]
            for text in texts[1:]:
                best = text if beats(text, best) else best
            return best

        return extreme


_define_extreme(min, operator.lt)
_define_extreme(max, operator.gt)


@overload(ord)
def _ord(text: Any) -> Impl:
    def point(text: str) -> int:
        message = "ord() expected a character, but string of length {} found"
        require(len(text) == 1, TypeError, message, len(text))
        return cast(code_points(text)[0], INT64)

    return point if are_strings(text) else None


@overload(chr)
def _chr(point: Any) -> Impl:
    def character(point: int) -> str:
        require(0 <= point <= _LAST_POINT, ValueError, "chr() arg not in range(0x110000)")
        points = room(1)
        points[0] = point
        return string_of(points)

    return character if is_scalar(point, INTEGRAL) else None
