"""Attributes that are named by a constant string, and the helpers of namedtuples."""

from typing import Any

from ferrule import types
from ferrule._compiler.generating import generate, generate_with_keywords, listed
from ferrule._host.classes import has_attribute
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_attribute, overload_method
from ferrule.prelude.common import Impl, constant


def _name_in(name: Any) -> str:
    if not isinstance(text := constant(name, "name"), str):
        raise TypingError("an attribute's name must be a string")
    return text


@overload(hasattr, prefer_literal=True)
def _hasattr(value: Any, name: Any, /) -> Impl:
    answer = has_attribute(value._native, _name_in(name))
    return lambda value, name, /: answer


@overload(getattr, prefer_literal=True)
def _getattr(value: Any, name: Any, /, *default: Any) -> Impl:
    if len(default) > 1:
        return None
    if default and not has_attribute(value._native, _name_in(name)):
        return lambda value, name, default, /: default
    read = generate("getattr", "value, name, /, *default", ["return value.placeholder"])
    read.__code__ = read.__code__.replace(co_names=(_name_in(name),))
    return read


@overload(type)
def _type(value: Any, /) -> Impl:
    if not isinstance(value, types.BaseNamedTuple):
        return None
    named = value.instance_class
    return lambda value, /: named


@overload_attribute(types.BaseNamedTuple, "_fields")
def _fields(items: Any) -> Impl:
    names = items.fields
    return lambda items: names


@overload_method(types.BaseNamedTuple, "_replace")
def _replace(items: Any, /, **changes: Any) -> Impl:
    if unknown := [name for name in changes if name not in items.fields]:
        raise TypingError(f"{items.instance_class.__name__} has no field '{unknown[0]}'")
    places = {name: place for place, name in enumerate(changes)}
    values = listed(
        f"keyword{places[name]}" if name in places else f"items[{i}]"
        for i, name in enumerate(items.fields)
    )
    lines = [f"return named({values})"]
    return generate_with_keywords(
        "_replace", "items, /", changes, lines, named=items.instance_class
    )
