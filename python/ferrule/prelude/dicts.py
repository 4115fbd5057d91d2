"""The operations on whole dicts. The compiler itself has those on one item."""

import operator
from typing import Any

from ferrule import types
from ferrule._intrinsics import call_c, empty_table, require
from ferrule._types.containers import DictType
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import INT64, Impl
from ferrule.typed.typeddict import Dict


def _are_dicts(*arguments: Any) -> bool:
    return all(isinstance(argument, DictType) for argument in arguments)


def _named_type(name: Any) -> Any:
    if not isinstance(name, types.TypeRef | types.DTypeSpec):
        raise TypingError(f"Dict.empty() takes types such as types.int64, not {name}")
    return name.instance_type if isinstance(name, types.TypeRef) else name.dtype


@overload(Dict.empty)
def _empty(key_type: Any, value_type: Any, n_keys: Any = 0) -> Impl:
    try:
        wanted = DictType(_named_type(key_type), _named_type(value_type))
    except TypeError as error:
        raise TypingError(str(error)) from None

    def empty(key_type: Any, value_type: Any, n_keys: Any = 0) -> Any:
        require(n_keys >= 0, RuntimeError, "expecting *n_keys* to be >= 0")
        return empty_table(wanted)

    return empty


@overload(Dict)
@overload(dict)
def _dict(items: Any, /) -> Impl:
    if _are_dicts(items):
        return lambda items, /: items.copy()
    return lambda items, /: {key: value for key, value in items}


@register_jitable
def fromkeys(iterable: Any, value: Any = None, /) -> Any:
    return {key: value for key in iterable}


def _update_alike(target: Any, items: Any, /) -> None:
    has_room = call_c("fr_rt_table_update", INT64, target, items)
    require(has_room, MemoryError, "out of memory for a dict")


def _update_with_pairs(target: Any, items: Any, /) -> None:
    for key, value in items:
        target[key] = value


@overload_method(DictType, "update")
def _update(target: Any, items: Any, /) -> Impl:
    if items == target:
        return _update_alike
    if _are_dicts(items):
        return lambda target, items, /: target.update(items.items())
    return _update_with_pairs


def _updated(target: Any, items: Any) -> Any:
    target.update(items)
    return target


def _merged_alike(first: Any, second: Any) -> Any:
    merged = first.copy()
    merged.update(second)
    return merged


def _merged(first: Any, second: Any) -> Any:
    merged = {}
    merged.update(first)
    merged.update(second)
    return merged


@overload(operator.ior)
def _ior(target: Any, items: Any) -> Impl:
    return _updated if _are_dicts(target) else None


@overload(operator.or_)
def _or(first: Any, second: Any) -> Impl:
    if not _are_dicts(first, second):
        return None
    return _merged_alike if first == second else _merged


@register_jitable
def _equal(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if len(first) != len(second):
        return False
    for key, value in first.items():
        if key not in second or second[key] != value:
            return False
    return True


@overload(operator.eq)
def _eq(a: Any, b: Any) -> Impl:
    return _equal if _are_dicts(a, b) else None


@overload(operator.ne)
def _ne(a: Any, b: Any) -> Impl:
    return (lambda a, b: not _equal(a, b)) if _are_dicts(a, b) else None
