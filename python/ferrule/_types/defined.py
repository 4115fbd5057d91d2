"""Types that are defined in Python, as a name for a tuple of fields.

The prelude makes their values with `wrap` and opens them with `fields_of`. A Python object has such
a type if its class has the attribute `_ferrule_type_`.
"""

from collections.abc import Hashable, Iterable
from typing import Any, Self
from weakref import WeakValueDictionary, ref

from ferrule import _core, types

_known: WeakValueDictionary[Any, Any] = WeakValueDictionary()


class Defined(types.Type):
    """A subclass's `__new__` returns `_define` of its own arguments."""

    _parameters: tuple[Any, ...]
    _python_class: type = object  # what `isinstance` takes a value for
    _decays = False  # is it taken for its only field where it does not fit?

    @classmethod
    def _define(cls, name: str, fields: Iterable[types.Type], *parameters: Hashable) -> Self:
        return object.__new__(cls)._interned(name, fields, parameters)

    def _interned(
        self, name: str, fields: Iterable[types.Type], parameters: tuple[Hashable, ...]
    ) -> Self:
        """Give the one type of this class with these parameters, which is `self` if it is new."""
        # A class may keep its own type, so the key must not keep the class.
        key = type(self), *(ref(each) if isinstance(each, type) else each for each in parameters)
        known = _known.get(key)
        if known is None:
            self._parameters = parameters
            self._native = _core.defined_type(self, name, types.Tuple(fields)._native, self._decays)
            known = _known.setdefault(key, self)
        return known

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._parameters

    def _member(self, name: str, is_method: bool) -> Any:
        """Give the function that a method or attribute of this one type is, ahead of overloads."""

    def _hidden_fields(self) -> _core.NativeType:
        """Give the tuple of what its values refer to, beyond the fields that the type lists."""
        return types.Tuple(())._native

    def _to_python(self, fields: tuple[Any, ...]) -> object:
        raise TypeError(f"{self} cannot be passed back to Python")

    def _from_python(self, value: Any) -> tuple[Any, ...]:
        """Give values of exactly the fields' types, or of numbers that convert to them."""
        raise TypeError(f"{self} cannot be passed from Python")
