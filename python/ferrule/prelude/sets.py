"""The operations on whole sets. The compiler itself has those on one item.

Two sets of one type go to the runtime. The loops here take the steps that CPython takes with any
other iterable, since the steps decide the order of the result.
"""

import operator
from collections.abc import Callable
from typing import Any

from ferrule._intrinsics import call_c, combine_tables, empty_table, fold, require, spread_in_set
from ferrule._types.containers import DictType, Set
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import INT64, Function, Impl

_NO_ROOM = "out of memory for a set"


def _by_operand(alike: Function, unlike: Function) -> Function:
    """Give a function that is `alike` for two sets of one type, and otherwise `unlike`."""

    def chosen(items: Any, other: Any) -> Any:
        raise NotImplementedError("it exists only in compiled code")

    overload(chosen)(lambda items, other: alike if items == other else unlike)
    return chosen


def _in_runtime(symbol: str) -> Function:
    def change(items: Any, other: Any) -> Any:
        require(call_c(symbol, INT64, items, other), MemoryError, _NO_ROOM)
        return items

    return change


def _add_each(items: Any, other: Any) -> Any:
    for item in other:
        items.add(item)
    return items


def _discard_each(items: Any, other: Any) -> Any:
    for item in other:
        items.discard(item)
    require(call_c("fr_rt_set_tidy", INT64, items), MemoryError, _NO_ROOM)
    return items


def _toggle_each(items: Any, other: Any) -> Any:
    for item in set(other):
        if item in items:
            items.remove(item)
        else:
            items.add(item)
    return items


def _find_each(items: Any, other: Any) -> Any:
    shared = empty_table(items)
    for item in other:
        if item in items:
            shared.add(item)
    return shared


def _toggled_copy(items: Any, other: Any) -> Any:
    both = set()
    both.update(other)
    both.symmetric_difference_update(items)
    return both


def _holds_each(items: Any, other: Any) -> bool:
    for item in other:
        if item not in items:
            return False
    return True


def _holds_none(items: Any, other: Any) -> bool:
    for item in other:
        if item in items:
            return False
    return True


_update = _by_operand(_in_runtime("fr_rt_table_update"), _add_each)
_difference_update = _by_operand(_in_runtime("fr_rt_set_difference_update"), _discard_each)
_symmetric_update = _by_operand(_in_runtime("fr_rt_set_symmetric_difference_update"), _toggle_each)
_intersection = _by_operand(
    lambda items, other: combine_tables("fr_rt_set_intersection", items, other), _find_each
)
_difference = _by_operand(
    lambda items, other: combine_tables("fr_rt_set_difference", items, other),
    lambda items, other: _difference_update(items.copy(), other),
)
_symmetric_difference = _by_operand(
    lambda items, other: _symmetric_update(other.copy(), items), _toggled_copy
)
_is_superset = _by_operand(
    lambda items, other: call_c("fr_rt_set_is_subset", INT64, other, items) != 0, _holds_each
)
_is_subset = _by_operand(
    lambda items, other: _is_superset(other, items),
    lambda items, other: len(_intersection(items, other)) == len(items),
)
_is_disjoint = _by_operand(
    lambda items, other: call_c("fr_rt_set_is_disjoint", INT64, items, other) != 0, _holds_none
)


@register_jitable
def _intersection_update(items: Any, other: Any) -> Any:
    call_c("fr_rt_set_swap", None, items, _intersection(items, other))
    return items


def _method(name: str, body: Function) -> None:
    overload_method(Set, name)(lambda *args: body)


@register_jitable
def _union(items: Any, /, *others: Any) -> Any:
    every = set()  # Its items may need a wider type.
    every.update(items)
    return fold(_update, every, others)


def _intersection_with_all(items: Any, /, *others: Any) -> Any:
    return fold(_intersection, items, others) if len(others) > 0 else items.copy()


def _difference_with_all(items: Any, /, *others: Any) -> Any:
    if len(others) == 0:
        return items.copy()
    return fold(_difference_update, _difference(items, others[0]), others[1:])


def _with_each(change: Function) -> Function:
    def method(items: Any, /, *others: Any) -> None:
        fold(change, items, others)

    return method


def _define_operator(function: Callable[[Any, Any], Any], body: Function) -> None:
    @overload(function)
    def typer(a: Any, b: Any) -> Impl:
        return body if isinstance(a, Set) and isinstance(b, Set) else None


def _toggle(items: Any, other: Any, /) -> None:
    _symmetric_update(items, other)


_method("union", _union)
_method("intersection", _intersection_with_all)
_method("difference", _difference_with_all)
_method("update", _with_each(_update))
_method("intersection_update", _with_each(_intersection_update))
_method("difference_update", _with_each(_difference_update))
_method("symmetric_difference", lambda items, other, /: _symmetric_difference(items, other))
_method("symmetric_difference_update", _toggle)
_method("issubset", lambda items, other, /: _is_subset(items, other))
_method("issuperset", lambda items, other, /: _is_superset(items, other))
_method("isdisjoint", lambda items, other, /: _is_disjoint(items, other))

overload(spread_in_set)(lambda items, more: lambda items, more: _update(items, more))

_define_operator(operator.or_, lambda a, b: _union(a, b))
_define_operator(operator.and_, lambda a, b: _intersection(a, b))
_define_operator(operator.sub, lambda a, b: _difference(a, b))
_define_operator(operator.xor, lambda a, b: _symmetric_difference(a, b))
_define_operator(operator.ior, lambda a, b: _update(a, b))
_define_operator(operator.iand, _intersection_update)
_define_operator(operator.isub, lambda a, b: _difference_update(a, b))
_define_operator(operator.ixor, lambda a, b: _symmetric_update(a, b))
_define_operator(operator.le, lambda a, b: _is_superset(b, a))
_define_operator(operator.ge, lambda a, b: _is_superset(a, b))
_define_operator(operator.lt, lambda a, b: len(a) < len(b) and _is_superset(b, a))
_define_operator(operator.gt, lambda a, b: len(a) > len(b) and _is_superset(a, b))
_define_operator(operator.eq, lambda a, b: len(a) == len(b) and _is_superset(a, b))
_define_operator(operator.ne, lambda a, b: len(a) != len(b) or not _is_superset(a, b))


def _keys_of(items: Any, /) -> Any:
    keys: Any = set()
    require(call_c("fr_rt_set_reserve", INT64, keys, len(items)), MemoryError, _NO_ROOM)
    keys.update(items)
    return keys


@overload(set)
def _set(items: Any, /) -> Impl:
    if isinstance(items, Set):
        return lambda items, /: items.copy()
    if isinstance(items, DictType):
        return _keys_of
    return lambda items, /: {item for item in items}
