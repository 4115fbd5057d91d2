"""Fields of records and of structured arrays, by name, position or attribute."""

import operator
from collections.abc import Iterable
from functools import cache
from math import prod
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import array_of_record, view
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, register_jitable
from ferrule.prelude.common import Function, Impl, dtype_of, is_array


def _has_fields(owner: Any) -> bool:
    return isinstance(owner.dtype if is_array(owner) else owner, types.Record)


@cache
def _viewer(field: np.dtype, offset: int) -> Function:
    """Give the function that sees one field of every record in an array."""
    item, shape = field.base, field.shape
    strides = tuple(item.itemsize * prod(shape[axis + 1 :]) for axis in range(len(shape)))

    def field_of(a: Any) -> Any:
        if a.ndim == 0:
            return view(a, offset, shape, None, item, "C")
        return view(a, offset, a.shape + shape, a.strides + strides, item, "A")

    return register_jitable(field_of)


def _field_view(owner: Any, key: Any) -> Function | None:
    if not _has_fields(owner) or not isinstance(key, types.Literal | str):
        return None
    dtype: Any = dtype_of(owner)
    name: Any = getattr(key, "literal_value", key)
    if not isinstance(name, str):
        if is_array(owner):
            return None
        if not -len(dtype.names) <= name < len(dtype.names):
            raise TypingError(f"a record of {len(dtype.names)} fields has no field {name}")
        name = dtype.names[name]
    if name not in dtype.fields:
        raise TypingError(f"there is no field {name!r}; the fields are {', '.join(dtype.names)}")
    return _viewer(*dtype.fields[name][:2])


@register_jitable
def _value_in(field: Any) -> Any:
    return field[()] if field.ndim == 0 else field


@overload(operator.getitem, prefer_literal=True)
def _get(owner: Any, key: Any) -> Impl:
    if (field_of := _field_view(owner, key)) is None:
        return None
    if is_array(owner):
        return lambda owner, key: field_of(owner)
    return lambda owner, key: _value_in(field_of(array_of_record(owner)))


@overload(setattr, prefer_literal=True)
@overload(operator.setitem, prefer_literal=True)
def _set(owner: Any, key: Any, value: Any) -> Impl:
    if (field_of := _field_view(owner, key)) is None:
        return None

    def in_array(owner: Any, key: Any, value: Any) -> None:
        field_of(owner)[...] = value

    def in_record(owner: Any, key: Any, value: Any) -> None:
        field_of(array_of_record(owner))[...] = value

    return in_array if is_array(owner) else in_record


@overload(len)
def _count_fields(record: Any) -> Impl:
    count = len(record.dtype.names or ()) if isinstance(record, types.Record) else None
    return None if count is None else lambda record: count


@cache
def _define_attribute(name: str) -> None:
    def typer(owner: Any) -> Impl:
        has_it = _has_fields(owner) and name in (dtype_of(owner).names or ())
        return (lambda owner: owner[name]) if has_it else None

    overload_attribute(types.Record, name)(typer)
    overload_attribute(types.Array, name)(typer)


def define_fields(names: Iterable[str]) -> None:
    for name in names:
        _define_attribute(name)
