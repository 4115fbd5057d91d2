"""Strings that are known only at run time: enough for messages."""

import operator
from typing import Any

from ferrule import types
from ferrule._intrinsics import allocate, cast, code_points, select, string_of
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import UINT32, UINT64, Impl, is_scalar

_MINUS, _ZERO = ord("-"), ord("0")
_LONGEST_INTEGER = 20


def _are_strings(*arguments: Any) -> bool:
    return all(isinstance(text, types.UnicodeType | types.StringLiteral) for text in arguments)


@register_jitable(inline="never")
def _equal(a: str, b: str) -> bool:
    left, right = code_points(a), code_points(b)
    if len(left) != len(right):
        return False
    for i in range(len(left)):
        if left[i] != right[i]:
            return False
    return True


@register_jitable(inline="never")
def _joined(a: str, b: str) -> str:
    left, right = code_points(a), code_points(b)
    points = allocate((len(left) + len(right),), UINT32, "C", False)
    for i in range(len(points)):
        points[i] = left[i] if i < len(left) else right[i - len(left)]
    return string_of(points)


@register_jitable(inline="never")
def _decimal(size: Any, is_negative: bool) -> str:
    points = allocate((_LONGEST_INTEGER + 1,), UINT32, "C", False)
    first = len(points)
    while size or first == len(points):
        first -= 1
        points[first] = _ZERO + size % 10
        size //= 10
    points[first - 1] = _MINUS
    return string_of(points[first - is_negative :])


@overload(operator.eq)
def _eq(a: Any, b: Any) -> Impl:
    return (lambda a, b: _equal(a, b)) if _are_strings(a, b) else None


@overload(operator.ne)
def _ne(a: Any, b: Any) -> Impl:
    return (lambda a, b: not _equal(a, b)) if _are_strings(a, b) else None


@overload(operator.add)
def _add(a: Any, b: Any) -> Impl:
    return (lambda a, b: _joined(a, b)) if _are_strings(a, b) else None


@overload(len)
def _len(text: Any) -> Impl:
    return (lambda text: len(code_points(text))) if _are_strings(text) else None


@overload(operator.truth)
def _truth(text: Any) -> Impl:
    return (lambda text: len(text) > 0) if _are_strings(text) else None


@overload(str)
def _str(value: Any) -> Impl:
    if _are_strings(value):
        return lambda value: value
    if is_scalar(value, "b"):
        return lambda value: select(value, "True", "False")
    if is_scalar(value, "iu"):
        return lambda value: _decimal(
            select(value < 0, -cast(value, UINT64), cast(value, UINT64)), value < 0
        )
    return None


@overload(float, prefer_literal=True)
def _float(text: Any) -> Impl:
    if not isinstance(text, types.StringLiteral):
        return None
    try:
        number = float(text.literal_value)
    except ValueError as error:
        raise TypingError(str(error)) from None
    return lambda text: number
