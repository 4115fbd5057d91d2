"""The types of dicts and sets."""

from typing import Any

from ferrule import _core
from ferrule.types import IterableType, Type, _native_of, _WithItem, _wrap


class DictType(IterableType):
    """A dict, which Python and compiled code share."""

    def __new__(cls, keyty: Type, valty: Type) -> Any:
        return _wrap(_core.table_type(_native_of(keyty), _native_of(valty)))

    def __reduce__(self) -> tuple[Any, ...]:
        return DictType, (self.key_type, self.value_type)

    @property
    def keyvalue_type(self) -> Any:
        return _wrap(self._native.item)

    @property
    def key_type(self) -> Any:
        return self.keyvalue_type[0]

    @property
    def value_type(self) -> Any:
        return self.keyvalue_type[1]


class Set(_WithItem, IterableType):
    """A set. Every set that comes from Python is reflected, so `reflected` makes no other type."""

    def __new__(cls, dtype: Type, reflected: bool = False) -> Any:
        return _wrap(_core.table_type(_native_of(dtype)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Set, (self.dtype,)


def yielded_type(iterable: Any) -> Any:
    """Give the type of the items of a dict, a view of one or a set; None for anything else."""
    if isinstance(iterable, Set):
        return iterable.dtype
    if isinstance(iterable, DictType):
        return iterable.key_type
    view = iterable._native.text if isinstance(iterable, IterableType) else None
    if view not in ("dict_keys", "dict_values", "dict_items"):
        return None
    pair = _wrap(iterable._native.item)[0].keyvalue_type
    return pair if view == "dict_items" else pair[view == "dict_values"]
