"""The type of a dict display whose values have no common type."""

from typing import Any

from ferrule import types
from ferrule._public import public
from ferrule._types.defined import Defined


@public("ferrule.types")
class LiteralStrKeyDict(Defined):
    """It has a value of each of `value_types`, under the constant strings in `fields`."""

    _python_class = dict

    def __new__(cls, fields: tuple[str, ...], value_types: tuple[types.Type, ...]) -> Any:
        items = ", ".join(f"{key!r}: {typ}" for key, typ in zip(fields, value_types, strict=True))
        return cls._define(f"LiteralStrKey[Dict]({{{items}}})", value_types, fields, value_types)

    @property
    def fields(self) -> tuple[str, ...]:
        return self._parameters[0]

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        return dict(zip(self.fields, fields, strict=True))
