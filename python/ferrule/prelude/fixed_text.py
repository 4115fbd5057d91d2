"""Arrays of strings and of bytes. An item of the first kind has a string's operations already."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import array_of_record, call_c, cast, elementwise, require, view
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import INT64, INTEGRAL, UINT8, Function, Impl, is_array, is_scalar
from ferrule.prelude.text import are_strings


def _kind_of(operand: Any) -> str | None:
    item = operand.dtype if is_array(operand) else operand
    if are_strings(item) or is_scalar(item, "U"):
        return "U"
    return "S" if is_scalar(item, "S") else None


@register_jitable
def _bytes_of(item: Any) -> Any:
    padded = array_of_record(item)
    length = call_c("fr_text_unpadded", INT64, padded, padded.itemsize, 1)
    return view(padded, 0, (length,), None, UINT8, "C")


@register_jitable
def _order(a: Any, b: Any) -> int:
    first, second = _bytes_of(a), _bytes_of(b)
    return call_c("fr_text_compare_bytes", INT64, first, len(first), second, len(second))


def _define_comparison(compare: Function, ufunc: Function) -> None:
    @register_jitable
    def of_items(a: Any, b: Any) -> bool:
        return compare(a, b)

    def typer(a: Any, b: Any) -> Impl:
        kind = _kind_of(a)
        if kind is None or kind != _kind_of(b):
            return None
        if is_array(a) or is_array(b):
            return lambda a, b: elementwise(of_items, _as_operand(a), _as_operand(b))
        return (lambda a, b: compare(_order(a, b), 0)) if kind == "S" else None

    overload(compare)(typer)
    overload(ufunc)(typer)


def _as_operand(operand: Any) -> Any:
    """NumPy makes an array of a string, which loses the NULs at its end."""


@overload(_as_operand)
def _as_operand_for(operand: Any) -> Impl:
    return (
        (lambda operand: operand.rstrip("\0")) if are_strings(operand) else lambda operand: operand
    )


_define_comparison(operator.eq, np.equal)
_define_comparison(operator.ne, np.not_equal)
_define_comparison(operator.lt, np.less)
_define_comparison(operator.le, np.less_equal)
_define_comparison(operator.gt, np.greater)
_define_comparison(operator.ge, np.greater_equal)


@overload(len)
def _len(item: Any) -> Impl:
    return (lambda item: len(_bytes_of(item))) if isinstance(item, types.CharSeq) else None


@overload(bool)
@overload(operator.truth)
def _bool(item: Any) -> Impl:
    return (lambda item: len(item) > 0) if isinstance(item, types.CharSeq) else None


@overload(operator.getitem)
def _getitem(item: Any, index: Any) -> Impl:
    def byte(item: Any, index: int) -> int:
        codes = _bytes_of(item)
        require(-len(codes) <= index < len(codes), IndexError, "index out of range")
        return cast(codes[index], INT64)

    return byte if isinstance(item, types.CharSeq) and is_scalar(index, INTEGRAL) else None
