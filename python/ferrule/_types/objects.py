"""The types of Python's objects: dtypes, classes, functions and modules."""

from types import ModuleType
from typing import Any

from ferrule import _core
from ferrule._public import public
from ferrule._types.base import Callable, Type, _WithItem, _wrap, typeof


@public("ferrule.types")
class DTypeSpec(_WithItem):
    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dtype,)


@public("ferrule.types")
class DType(DTypeSpec):
    """The type of `np.dtype(dtype)`."""

    def __new__(cls, dtype: Any) -> Any:
        return typeof(dtype.__numpy_dtype__)


@public("ferrule.types")
class NumberClass(DTypeSpec, Callable):
    """The type of a class such as `np.float32`."""

    def __new__(cls, instance_type: Type) -> Any:
        return typeof(instance_type)

    @property
    def instance_type(self) -> Any:
        return self.dtype


@public("ferrule.types")
class Function(Callable):
    """The type of one function or class."""

    @property
    def typing_key(self) -> Any:
        return self._native.object


@public("ferrule.types")
class Dispatcher(Callable):
    """The type of one compiled function."""

    @property
    def dispatcher(self) -> Any:
        return self._native.object


@public("ferrule.types")
class TypeRef(Callable):
    """The type of a type object such as `float64[:]`."""

    @property
    def instance_type(self) -> Any:
        return _wrap(self._native.item)


@public("ferrule.types")
class Module(Type): ...


@public("ferrule.types")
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


_CLASSES: dict[str, type[Type]] = {"dtype": DType, "number class": NumberClass, "choice": Callable}


def class_of(native: _core.NativeType) -> type[Type]:
    if native.kind != "object":
        return _CLASSES[native.kind]
    if native.item is not None:
        return TypeRef
    if isinstance(native.object, _core.Dispatcher):
        return Dispatcher
    if isinstance(native.object, ModuleType):
        return Module
    return Function if callable(native.object) else Type
