"""Python's buffers, and the conversions between arrays and bytes."""

import operator
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, fields_of, read_only, require, wrap
from ferrule._types.buffers import Buffer, buffer_type
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    UINT8,
    UINT64,
    Impl,
    chosen_dtype,
    dtype_of,
    is_array,
    is_scalar,
)

_BYTES = buffer_type(bytes, types.Array(types.uint8, 1, "C", readonly=True))


def _python_dtype(buffer: Buffer) -> np.dtype:
    """Python reads an item as an int or a float of full width."""
    dtype = dtype_of(buffer._array)
    return {"i": INT64, "u": dtype if dtype == UINT64 else INT64, "f": FLOAT64}.get(
        dtype.kind, dtype
    )


@register_jitable
def _checked(buffer: Any, index: int) -> Any:
    items = fields_of(buffer)[0]
    require(-len(items) <= index < len(items), IndexError, "index out of range")
    return items


@overload(len)
def _len(buffer: Any) -> Impl:
    return (lambda buffer: len(fields_of(buffer)[0])) if isinstance(buffer, Buffer) else None


@overload(bool)
@overload(operator.truth)
def _truth(buffer: Any) -> Impl:
    return (lambda buffer: len(buffer) > 0) if isinstance(buffer, Buffer) else None


@overload(operator.getitem)
def _getitem(buffer: Any, index: Any) -> Impl:
    if not isinstance(buffer, Buffer):
        return None
    if buffer == _BYTES and isinstance(index, types.SliceType):
        return lambda b, index: wrap(_BYTES, (np.ascontiguousarray(fields_of(b)[0][index]),))
    dtype = _python_dtype(buffer)
    return (lambda b, i: cast(_checked(b, i)[i], dtype)) if is_scalar(index, INTEGRAL) else None


@overload(operator.setitem)
def _setitem(buffer: Any, index: Any, value: Any) -> Impl:
    def store(buffer: Any, index: int, value: Any) -> None:
        _checked(buffer, index)[index] = value

    return store if isinstance(buffer, Buffer) and is_scalar(index, INTEGRAL) else None


@overload_method(Buffer, "__iter__")
def _iter(buffer: Any) -> Impl:
    dtype = _python_dtype(buffer)

    def each(buffer: Any) -> Any:
        for item in fields_of(buffer)[0]:
            yield cast(item, dtype)

    return each


@overload(sum)
def _sum(buffer: Any, /, *start: Any, **keywords: Any) -> Impl:
    if not isinstance(buffer, Buffer) or keywords:
        return None
    return lambda buffer, /, *start: sum(iter(buffer), *start)


@register_jitable
def _equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(a[i] == b[i] for i in range(len(a)))


def _are_bytes(a: Any, b: Any) -> bool:
    return _BYTES in (a, b) and all(x == _BYTES or isinstance(x, types.CharSeq) for x in (a, b))


@overload(operator.eq)
def _eq(a: Any, b: Any) -> Impl:
    return _equal if _are_bytes(a, b) else None


@overload(operator.ne)
def _ne(a: Any, b: Any) -> Impl:
    return (lambda a, b: not _equal(a, b)) if _are_bytes(a, b) else None


@overload_method(types.Array, "tobytes")
def _tobytes(a: Any) -> Impl:
    return lambda a: wrap(_BYTES, (read_only(a.flatten().view(UINT8)),))


@overload(np.frombuffer, prefer_literal=True)
def _frombuffer(buffer: Any, dtype: Any = None, count: Any = -1, offset: Any = 0) -> Impl:
    is_wrapped = isinstance(buffer, Buffer)
    array = buffer._array if is_wrapped else buffer
    if not is_array(array) or array.layout != "C":
        return None
    item = chosen_dtype(dtype, FLOAT64)
    size = item.itemsize

    def frombuffer(buffer: Any, dtype: Any = None, count: int = -1, offset: int = 0) -> Any:
        raw = (fields_of(buffer)[0] if is_wrapped else buffer).reshape(-1).view(UINT8)
        require(0 <= offset <= len(raw), ValueError, "offset must be within the buffer")
        most, rest = divmod(len(raw) - offset, size)
        require(
            count >= 0 or rest == 0, ValueError, "buffer size must be a multiple of element size"
        )
        require(count <= most, ValueError, "buffer is smaller than requested size")
        part = raw[offset : offset + (most if count < 0 else count) * size]
        is_aligned = len(part) == 0 or part.ctypes.data % alignment == 0
        require(is_aligned, ValueError, "the buffer's items are not aligned")
        return part.view(item)

    alignment = item.alignment
    return frombuffer
