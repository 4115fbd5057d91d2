"""Displays with constant string keys whose values have no common type. They cannot be changed."""

import operator
from typing import Any

from ferrule import types
from ferrule._compiler.template import advised
from ferrule._intrinsics import each, fields_of, mixed_dict, wrap
from ferrule._types.mixed_dicts import LiteralStrKeyDict
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import Impl


@overload(mixed_dict, prefer_literal=True)
def _make(keys: Any, values: Any) -> Impl:
    if not all(isinstance(key, types.StringLiteral) for key in keys):
        return None
    names = tuple(key.literal_value for key in keys)
    if len(set(names)) < len(names):
        raise advised("a dict whose values differ in type cannot repeat a key", None)
    made = LiteralStrKeyDict(names, types.unliteral(values).types)
    return lambda keys, values: wrap(made, values)


def _position(mixed: Any, key: Any) -> int | None:
    if not isinstance(key, types.StringLiteral):
        raise advised(
            "a dict whose values differ in type can be indexed only by a constant string",
            "give its values one type",
        )
    return mixed.fields.index(key.literal_value) if key.literal_value in mixed.fields else None


@overload(operator.getitem, prefer_literal=True)
def _getitem(mixed: Any, key: Any) -> Impl:
    if not isinstance(mixed, LiteralStrKeyDict):
        return None
    position = _position(mixed, key)
    if position is None:
        raise advised(f"the key {key.literal_value!r} is not in {mixed}", None)
    return lambda mixed, key: fields_of(mixed)[position]


@overload_method(LiteralStrKeyDict, "get", prefer_literal=True)
def _get(mixed: Any, key: Any, default: Any = None) -> Impl:
    if _position(mixed, key) is None:
        return lambda mixed, key, default=None: default
    return lambda mixed, key, default=None: mixed[key]


@overload(operator.setitem)
@overload(operator.delitem)
def _change(mixed: Any, *_: Any) -> None:
    if isinstance(mixed, LiteralStrKeyDict):
        message = "a dict whose values differ in type cannot be changed"
        raise advised(message, "give its values one type")


@overload(len)
def _len(mixed: Any) -> Impl:
    return (lambda mixed: len(fields_of(mixed))) if isinstance(mixed, LiteralStrKeyDict) else None


@overload(operator.contains)
def _contains(mixed: Any, key: Any) -> Impl:
    if not isinstance(mixed, LiteralStrKeyDict):
        return None
    names = mixed.fields
    return lambda mixed, key: key in names


@overload_method(LiteralStrKeyDict, "keys")
def _keys(mixed: Any) -> Impl:
    names = mixed.fields
    return lambda mixed: names


@overload_method(LiteralStrKeyDict, "values")
def _values(mixed: Any) -> Impl:
    return lambda mixed: fields_of(mixed)


@register_jitable
def _pair(key: Any, value: Any) -> Any:
    return key, value


@overload_method(LiteralStrKeyDict, "items")
def _items(mixed: Any) -> Impl:
    names = mixed.fields
    return lambda mixed: each(_pair, (), names, fields_of(mixed))


@overload_method(LiteralStrKeyDict, "copy")
def _copy(mixed: Any) -> Impl:
    return lambda mixed: mixed
