"""The types of enums' members."""

from enum import Enum
from typing import Any

from ferrule import types
from ferrule._public import public
from ferrule._types.defined import Defined


def _is_int64(value: object) -> bool:
    return type(value) is int and types.int64.minval <= value <= types.int64.maxval


@public("ferrule.types")
class EnumMember(Defined):
    """A member is held as its value if all values are integers, and otherwise as its position."""

    instance_class: Any
    _members: tuple[Enum, ...] | None

    def __new__(cls, instance_class: type[Enum], dtype: object = None) -> Any:
        members = tuple(dict.fromkeys(instance_class.__members__.values()))
        holds_value = all(_is_int64(member.value) for member in members)
        is_number = holds_value and issubclass(instance_class, int)
        name = f"{'Int' * is_number}Enum({instance_class.__name__})"
        made = (IntEnumMember if is_number else EnumMember)._define(
            name, (types.int64,), instance_class
        )
        made.instance_class = made._python_class = instance_class
        made._members = None if holds_value else members
        return made

    @property
    def dtype(self) -> Any:
        return types.int64 if self._members is None else types.typeof(self._members[0].value)

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        (held,) = fields
        return self.instance_class(held) if self._members is None else self._members[held]

    def _from_python(self, value: Any) -> tuple[Any, ...]:
        return (value.value if self._members is None else self._members.index(value),)


@public("ferrule.types")
class IntEnumMember(EnumMember):
    _decays = True
