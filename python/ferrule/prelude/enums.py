"""Members of enums: comparing them, reading them and looking them up."""

import operator
from enum import Enum, Flag
from typing import Any

from ferrule import types
from ferrule._intrinsics import call_python, fields_of, wrap
from ferrule._types.enums import EnumMember, IntEnumMember
from ferrule.extending import overload, overload_attribute
from ferrule.prelude.common import Function, Impl

_name_of, _value_of = operator.attrgetter("name"), operator.attrgetter("value")


def _define_sameness(function: Function, answer: bool, is_identity: bool) -> None:
    @overload(function)
    def typer(a: Any, b: Any) -> Impl:
        members = [x for x in (a, b) if isinstance(x, EnumMember)]
        if members and a == b:
            return lambda a, b: (fields_of(a)[0] == fields_of(b)[0]) == answer
        if not members or (not is_identity and any(isinstance(x, IntEnumMember) for x in members)):
            return None
        if not is_identity and any(x.instance_class._member_type_ is not object for x in members):
            return lambda a, b: call_python(function, types.boolean, a, b)
        return lambda a, b: not answer


_define_sameness(operator.eq, True, False)
_define_sameness(operator.ne, False, False)
_define_sameness(operator.is_, True, True)
_define_sameness(operator.is_not, False, True)


def _is_flag(member: Any) -> bool:
    return isinstance(member, EnumMember) and issubclass(member.instance_class, Flag)


def _define_combination(combine: Function) -> None:
    @overload(combine)
    def typer(flag: Any, other: Any) -> Impl:
        if not _is_flag(flag) or other != flag:
            return None
        return lambda a, b: wrap(flag, (combine(a.value, b.value),))


for _combine in (operator.and_, operator.or_, operator.xor):
    _define_combination(_combine)


@overload(operator.contains)
def _contains(flag: Any, other: Any) -> Impl:
    return (lambda flag, other: flag & other == other) if _is_flag(flag) and other == flag else None


@overload(operator.invert)
def _invert(flag: Any) -> Impl:
    return (lambda value: call_python(operator.invert, flag, value)) if _is_flag(flag) else None


@overload(operator.truth)
def _truth(member: Any) -> Impl:
    if not isinstance(member, EnumMember):
        return None
    if _is_flag(member) or isinstance(member, IntEnumMember):
        return lambda member: member.value != 0
    return lambda member: call_python(bool, types.boolean, member)


@overload_attribute(EnumMember, "value")
def _value(member: Any) -> Impl:
    if member._members is None:
        return lambda member: fields_of(member)[0]
    values = tuple(map(_value_of, member._members))
    return lambda member: values[fields_of(member)[0]]


@overload_attribute(EnumMember, "name")
def _name(member: Any) -> Impl:
    return lambda member: call_python(_name_of, types.unicode_type, member)


def _enum_of(argument: Any) -> Any:
    found = getattr(argument, "typing_key", None)
    return found if isinstance(found, type) and issubclass(found, Enum) else None


@overload(operator.getitem)
def _by_name(enum: Any, name: Any) -> Impl:
    if _enum_of(enum) is None:
        return None
    member = EnumMember(_enum_of(enum))
    return lambda enum, name: call_python(operator.getitem, member, enum, name)


def by_value(enum: type[Enum]) -> Function:
    """Give what calling the class does."""
    member = EnumMember(enum)
    return lambda value: call_python(enum, member, value)
