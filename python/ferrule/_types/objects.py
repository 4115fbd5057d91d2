"""The types of Python's objects: dtypes, classes, functions, modules and random generators."""

from types import ModuleType
from typing import Any

from ferrule import _core
from ferrule._types.base import CLASSES, Callable, Type, _WithItem, _wrap, typeof


class DTypeSpec(_WithItem):
    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dtype,)


class DType(DTypeSpec):
    """The type of `np.dtype(dtype)`."""

    def __new__(cls, dtype: Any) -> Any:
        return typeof(dtype.__numpy_dtype__)


class NumberClass(DTypeSpec, Callable):
    """The type of a class such as `np.float32`."""

    def __new__(cls, instance_type: Type) -> Any:
        return typeof(instance_type)

    @property
    def instance_type(self) -> Any:
        return self.dtype


class Function(Callable):
    """The type of one function or class."""

    @property
    def typing_key(self) -> Any:
        return self._native.object


class Dispatcher(Callable):
    """The type of one compiled function."""

    @property
    def dispatcher(self) -> Any:
        return self._native.object


class TypeRef(Callable):
    """The type of a type object such as `float64[:]`."""

    @property
    def instance_type(self) -> Any:
        return _wrap(self._native.item)


class Module(Type): ...


class NumPyRandomGeneratorType(Type): ...


class Omitted(Type):
    """In a signature, stands for the type of a parameter's default `value`."""

    value: Any

    def __new__(cls, value: Any) -> Any:
        self = object.__new__(cls)
        self._native, self.value = _core.typeof(value), value
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Omitted, (self.value,)

    @property
    def name(self) -> str:
        return f"omitted(default={self.value!r})"


def _class_of_object(native: _core.NativeType) -> type[Type]:
    if native.item is not None:
        return TypeRef
    if isinstance(native.object, _core.Dispatcher):
        return Dispatcher
    if isinstance(native.object, ModuleType):
        return Module
    return Function if callable(native.object) else Type


def _class_of_address(native: _core.NativeType) -> type[Type]:
    from ferrule._types.addresses import class_of

    return class_of(native)


CLASSES.update(
    {
        "dtype": lambda native: DType,
        "number class": lambda native: NumberClass,
        "rng": lambda native: NumPyRandomGeneratorType,
        "object": _class_of_object,
        "address": _class_of_address,
        "function": _class_of_address,
    }
)
