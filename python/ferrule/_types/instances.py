"""The types of instances of compiled classes and structs.

An instance is a counted record. Its type does not spell out the fields, so they may refer to it.
"""

from functools import cached_property
from typing import Any

from ferrule import types
from ferrule._public import public
from ferrule._types.defined import Defined
from ferrule.errors import TypingError

_RECORD = (types.ListType(types.none),)
_ZERO_IS_A_VALUE = (types.Number, types.Boolean, types.Array, types.UnicodeType, types.Optional)


@public("ferrule.types")
class DeferredType(Defined):
    """Stands for a compiled class in the fields of that class, or of one defined before it."""

    _defined: Any = None

    def __new__(cls) -> Any:
        return cls._define("DeferredType", _RECORD, object())

    def __reduce__(self) -> tuple[Any, ...]:
        return DeferredType, (), {"_defined": self._defined}

    def define(self, typ: "ClassInstanceType") -> None:
        if not isinstance(typ, ClassInstanceType) or self._defined is not None:
            raise TypeError("a deferred type is defined once, as a compiled class's instance type")
        self._defined = typ


def _resolved(typ: Any) -> Any:
    if isinstance(typ, DeferredType):
        if typ._defined is None:
            raise TypingError("a deferred type is used before its define() is called")
        return typ._defined
    if isinstance(typ, types.Optional):
        return types.Optional(_resolved(typ.type))
    if isinstance(typ, types.List | types.ListType):
        return type(typ)(_resolved(typ.dtype))
    if isinstance(typ, types.DictType):
        return types.DictType(typ.key_type, _resolved(typ.value_type))
    if isinstance(typ, types.BaseTuple):
        return typ.from_types(map(_resolved, typ.types), typ._native.object)
    return typ


class InstanceType(Defined):
    """What compiled classes and structs share: named fields in a record."""

    _python_class: Any

    @property
    def struct(self) -> dict[str, Any]:
        raise NotImplementedError

    def _marks_if_set(self, name: str) -> bool:
        """A record starts as zeros, which are no value of a type that holds a list."""
        return not isinstance(self.struct[name], _ZERO_IS_A_VALUE)

    @cached_property
    def _layout(self) -> Any:
        return types.Tuple(
            types.Tuple((types.boolean, typ)) if self._marks_if_set(name) else typ
            for name, typ in self.struct.items()
        )

    def _hidden_fields(self) -> Any:
        return self._layout._native

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        instance = object.__new__(self._python_class)
        instance._record = fields
        return instance

    def _from_python(self, value: Any) -> tuple[Any, ...]:
        return value._record


@public("ferrule.types")
class ClassInstanceType(InstanceType):
    def __new__(cls, compiled_class: type) -> Any:
        made = cls._define(f"instance.jitclass.{compiled_class.__name__}", _RECORD, compiled_class)
        made._python_class = compiled_class
        return made

    @property
    def instance_type(self) -> "ClassInstanceType":
        return self

    @cached_property
    def struct(self) -> dict[str, Any]:
        return {name: _resolved(typ) for name, typ in self._python_class._spec.items()}

    def _member(self, name: str, is_method: bool) -> Any:
        from ferrule.prelude.instances import member

        return member(self, name, is_method)
