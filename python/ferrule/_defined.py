"""Types that are defined in Python, as a name for a tuple of fields.

The prelude makes their values with `wrap` and opens them with `fields_of`. A Python object has such
a type if its class has the attribute `_ferrule_type_`.
"""

from collections.abc import Hashable, Iterable
from typing import Any, Self
from weakref import WeakValueDictionary

from ferrule import _core, types

_known: WeakValueDictionary[Any, Any] = WeakValueDictionary()


class Defined(types.Type):
    """A subclass's `__new__` returns `_define` of its own arguments."""

    _parameters: tuple[Any, ...]
    _python_class: type = object  # what `isinstance` takes a value for
    _decays = False  # is it taken for its only field where it does not fit?

    @classmethod
    def _define(cls, name: str, fields: Iterable[types.Type], *parameters: Hashable) -> Self:
        known = _known.get((cls, parameters))
        if known is None:
            made = object.__new__(cls)
            made._parameters = parameters
            made._native = _core.defined_type(made, name, types.Tuple(fields)._native, cls._decays)
            known = _known.setdefault((cls, parameters), made)
        return known

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._parameters

    def _member(self, name: str, is_method: bool) -> Any:
        """Give the function that a method or attribute of this one type is, ahead of overloads."""

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        raise TypeError(f"{self} cannot be passed back to Python")

    def _from_python(self, value: Any) -> tuple[Any, ...]:
        """Give values of exactly the fields' types, or of numbers that convert to them."""
        raise TypeError(f"{self} cannot be passed from Python")
