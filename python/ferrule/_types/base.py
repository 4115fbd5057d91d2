"""What all types have in common, and the objects that stand for the extension's types."""

from collections import abc
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ferrule import _core
from ferrule._public import public
from ferrule.errors import TypingError

if TYPE_CHECKING:
    from ferrule._types.containers import Array


@public("ferrule.types")
class Type:
    """A type. Index it for an array type, as `float64[:, ::1]`; call it for a signature."""

    _native: _core.NativeType

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"compiled code has no values of a type made by {cls.__name__}(...)")

    @property
    def name(self) -> str:
        return self._native.name

    def is_precise(self) -> bool:
        return not self._native.is_open

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and type(self) is type(other) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> object:
        return self._native

    def __reduce__(self) -> Any:
        from ferrule import _stored, types

        for name, value in vars(types).items():
            if value is self:
                return name
        if self._native != _core.strong_type(self._native):
            return _stored.call(_weak_number, self._native.plain.name)
        if self._native.kind != "object":
            raise TypeError(f"the type {self} cannot be pickled")
        return typeof, (self._native.object,)

    def __deepcopy__(self, memo: object) -> "Type":
        return self

    @overload
    def __call__(self, *args: "Type") -> "Signature": ...
    @overload
    def __call__(self, *args: object) -> Any: ...
    def __call__(self, *args: Any) -> Any:
        if len(args) == 1 and not isinstance(args[0], Type):
            return self.cast_python_value(args[0])
        return Signature(self, args)

    def __getitem__(self, axes: Any) -> "Array":
        axes = axes if isinstance(axes, tuple) else (axes,)
        dense = [i for i, axis in enumerate(axes) if axis == slice(None, None, 1)]
        loose = [axis for axis in axes if axis == slice(None)]
        if len(dense) + len(loose) != len(axes) or dense not in ([], [0], [len(axes) - 1]):
            raise TypeError("each axis of an array type is ':', and the first or last may be '::1'")
        layout = "A" if not dense else "C" if dense == [len(axes) - 1] else "F"
        return _wrap(_core.array_type(self._native, len(axes), layout, False, False))

    __iter__: Any = None  # Otherwise Python would iterate by indexing.

    def cast_python_value(self, value: Any) -> Any:
        raise TypeError(f"{self} cannot convert {value!r}; a signature takes types")


@public("ferrule.types")
class Signature:
    """The types of a function's arguments, and of its result unless that is None."""

    def __init__(self, return_type: Type | None, args: abc.Iterable[Type]) -> None:
        self.return_type, self.args = return_type, tuple(args)
        for arg in self.args:
            _native_of(arg)

    def __repr__(self) -> str:
        return f"{self.args} -> {self.return_type}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def as_type(self) -> Any:
        """Give the type of the functions that have this signature."""
        from ferrule._types.addresses import FunctionType

        return FunctionType(self)


@public("ferrule.types")
class IterableType(Type): ...


@public("ferrule.types")
class Sequence(IterableType): ...


@public("ferrule.types")
class Callable(Type): ...


class _WithItem(Type):
    @property
    def dtype(self) -> Any:
        return _wrap(self._native.item)


# The kinds of type for which each module's `class_of` picks the class.
_KINDS = {
    "scalars": (
        *("bool", "int", "float", "complex", "string", "none", "ellipsis", "optional"),
        *("datetime", "timedelta", "record", "slice", "range", "rng"),
    ),
    "containers": ("array", "tuple", "list", "dict", "set", "open", "iterator", "generator"),
    "objects": ("dtype", "number class", "choice", "object"),
    "addresses": ("address", "function"),
}
_wrappers: dict[_core.NativeType, Type] = {}


@cache
def _chooser(kind: str) -> abc.Callable[[_core.NativeType], type[Type]]:
    for module, kinds in _KINDS.items():
        if kind in kinds:
            return import_module(f"ferrule._types.{module}").class_of
    return lambda native: Type


def _wrap(native: _core.NativeType | None) -> Any:
    if native is None:
        return None
    wrapper = _wrappers.get(native)
    if wrapper is None and native.kind == "defined":
        return native.object
    if wrapper is None:
        wrapper = object.__new__(_chooser(native.kind)(native))
        wrapper._native = native
        # Remembering the others would keep the user's functions, classes and constants.
        if not native.names_objects and native == native.plain:
            _wrappers[native] = wrapper
    return wrapper


def _native_of(typ: object) -> _core.NativeType:
    if not isinstance(typ, Type):
        raise TypeError(f"expected a type such as ferrule.float64, not {typ!r}")
    return typ._native


def _weak_number(name: str) -> Any:
    return _wrap(_core.typeof(np.dtype(name).type().item(), False, True))


@public("ferrule.types")
def typeof(value: object) -> Any:
    """Give the type that `value` has in compiled code; raise ValueError if it has none."""
    try:
        native = _core.typeof(value)
    except TypingError as error:
        raise ValueError(str(error)) from None
    if native.is_open:
        raise ValueError("an empty Python list has no item type")
    return _wrap(native)


@public("ferrule.types")
def unliteral(typ: Type) -> Any:
    """Give the type without literals, in tuples too."""
    return _wrap(_native_of(typ).plain)


def read_signature(sig: Any) -> tuple[tuple[_core.NativeType, ...], _core.NativeType | None]:
    if isinstance(sig, str):
        result, params = _core.parse_signature(sig)
        if params is None:
            raise TypeError(f"{sig!r} is a type, not a signature such as 'float64(float64)'")
        return params, result
    if isinstance(sig, tuple):
        sig = Signature(None, sig)
    if not isinstance(sig, Signature):
        raise TypeError(f"{sig!r} is not a signature, a string or a tuple of types")
    result = None if sig.return_type is None else _native_of(sig.return_type)
    return tuple(map(_native_of, sig.args)), result
