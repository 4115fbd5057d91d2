"""The dict that Python shares with compiled code."""

import sys
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from numbers import Number
from typing import Any, Self

import numpy as np

from ferrule import _core, types
from ferrule._types.containers import DictType


def _as_scalar(value: Any, wanted: Any) -> Any:
    """Floats round to the type's precision, but nothing else may be lost."""
    try:
        if isinstance(wanted, types.Complex):
            return complex(value)
        if isinstance(wanted, types.Float):
            return float(value.real) if value.imag == 0 else NotImplemented
        is_time = isinstance(value, np.datetime64 | np.timedelta64)
        converted = np.array(value if is_time else int(value.real), wanted)[()]
    except (OverflowError, ValueError):
        return NotImplemented
    return converted if converted == value else NotImplemented


def _as_type(value: Any, wanted: Any) -> Any:
    """Give an equal value that can be unboxed as `wanted`, or else NotImplemented."""
    if isinstance(wanted, types.Optional):
        return None if value is None else _as_type(value, wanted.type)
    if isinstance(wanted, types.BaseTuple):
        if not isinstance(value, tuple) or len(value) != len(wanted):
            return NotImplemented
        items = tuple(map(_as_type, value, wanted))
        return NotImplemented if any(item is NotImplemented for item in items) else items
    if isinstance(value, np.datetime64 | np.timedelta64):
        is_alike = value.dtype.kind == getattr(wanted, "_code", None)
        return _as_scalar(value, wanted) if is_alike else NotImplemented
    if isinstance(value, Number | np.bool_) and isinstance(wanted, types.Number | types.Boolean):
        return _as_scalar(value, wanted)
    if isinstance(wanted, types.IntEnumMember) and isinstance(value, Number):
        value = next((each for each in wanted.instance_class if each == value), value)
    try:
        given = types.typeof(value)
    except ValueError:
        return NotImplemented
    return NotImplemented if _core.conversion(given._native, wanted._native) is None else value


class _Items(ItemsView[Any, Any]):
    _mapping: "Dict"

    def __iter__(self) -> Iterator[Any]:
        return self._mapping._walk(1, True)


class _Values(ValuesView[Any]):
    _mapping: "Dict"

    def __iter__(self) -> Iterator[Any]:
        return (value for _, value in self._mapping._walk(1, True))


class Dict(_core.SharedDict, MutableMapping[Any, Any]):
    """A dict with one type of key and one of value, which compiled code uses without a copy.

    `Dict()` takes its types from the first item that is stored. It takes the arguments of `dict`.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, items: Any = (), /, *, dcttype: Any = None, **named: Any) -> None:
        if dcttype is not None:
            self._begin(types._native_of(dcttype))
        self.update(items, **named)

    @staticmethod
    def empty(key_type: Any, value_type: Any, n_keys: int = 0) -> "Dict":
        """Make an empty dict of these types. `n_keys` is a hint that changes no result."""
        if n_keys < 0:
            raise RuntimeError("expecting *n_keys* to be >= 0")
        return Dict(dcttype=DictType(key_type, value_type))

    @property
    def _dict_type(self) -> Any:
        return types._wrap(self._native_type)

    @property
    def _numba_type_(self) -> Any:
        if self._native_type is None:
            raise TypeError("invalid operation on untyped dictionary")
        return self._dict_type

    def _take_types_of(self, key: Any, value: Any) -> None:
        try:
            self._begin(DictType(types.typeof(key), types.typeof(value))._native)
        except ValueError as error:
            raise TypeError(str(error)) from None

    def _key_to_find(self, key: Any) -> Any:
        hash(key)
        return _as_type(key, self._dict_type.key_type)

    def _key_to_store(self, key: Any) -> Any:
        converted = self._key_to_find(key)
        if converted is NotImplemented:
            raise TypeError(f"{key!r} cannot be a key of {self._dict_type}")
        return converted

    def _value_to_store(self, value: Any) -> Any:
        converted = _as_type(value, self._dict_type.value_type)
        if converted is NotImplemented:
            raise TypeError(f"{value!r} cannot be stored in {self._dict_type}")
        return converted

    def _walk(self, step: int, has_values: bool) -> Iterator[Any]:
        count, position = len(self), 0 if step > 0 else sys.maxsize
        for remaining in range(count, -1, -1):
            if len(self) != count:
                raise RuntimeError("dictionary changed size during iteration")
            found = self._item_from(position, step, has_values)
            if found is None:
                return
            if remaining == 0:
                raise RuntimeError("dictionary keys changed during iteration")
            position = found[0] + step
            yield found[1]

    def __iter__(self) -> Iterator[Any]:
        return self._walk(1, False)

    def __reversed__(self) -> Iterator[Any]:
        return self._walk(-1, False)

    def items(self) -> _Items:
        return _Items(self)

    def values(self) -> _Values:
        return _Values(self)

    def __ior__(self, other: Any) -> Self:
        self.update(other)
        return self

    def __or__(self, other: Any) -> Self:
        return self.copy().__ior__(other) if isinstance(other, Mapping) else NotImplemented

    def __copy__(self) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        typ = self._dict_type
        maker = (Dict.empty, (typ.key_type, typ.value_type)) if typ else (Dict, ())
        return *maker, None, None, iter(self.items())

    def __str__(self) -> str:
        return "{" + ", ".join(f"{key}: {value}" for key, value in self.items()) + "}"

    def __repr__(self) -> str:
        return f"{self._dict_type or 'DictType[Undefined,Undefined]'}({self})"
