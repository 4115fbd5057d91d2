"""The types of pointers, and of functions that are known only at run time."""

from abc import ABC, abstractmethod
from typing import Any

from ferrule import _core, types
from ferrule._public import public
from ferrule._types.base import _WithItem, read_signature


@public("ferrule.types")
class RawPointer(types.Type):
    """The class of `voidptr`."""

    def __reduce__(self) -> str:
        return "voidptr"


@public("ferrule.types")
class CPointer(_WithItem):
    """A pointer to numbers, records or pointers, which can be indexed."""

    def __new__(cls, dtype: types.Type) -> Any:
        return types._wrap(_core.address_type(types._native_of(dtype)))

    def __reduce__(self) -> tuple[Any, ...]:
        return CPointer, (self.dtype,)


@public("ferrule.types")
class ArrayCTypes(_WithItem):
    """The type of an array's `ctypes`."""


@public("ferrule.types")
class FunctionType(types.Callable):
    """Any function with this signature: compiled, a `cfunc`, or C's."""

    def __new__(cls, signature: Any) -> Any:
        params, result = read_signature(signature)
        if result is None:
            raise TypeError(f"the signature {signature!r} needs a result type")
        return types._wrap(_core.function_type(_core.tuple_type((result, *params))))

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionType, (self.signature,)

    @property
    def signature(self) -> types.Signature:
        result, *params = map(types._wrap, self._native.item.items)
        return types.Signature(result, params)

    @property
    def nargs(self) -> int:
        return len(self.signature.args)


@public("ferrule.types")
class WrapperAddressProtocol(ABC):
    """A C function that compiled code can be given, and can call."""

    @abstractmethod
    def __wrapper_address__(self) -> int: ...

    @abstractmethod
    def signature(self) -> types.Signature: ...

    @property
    def _ferrule_type_(self) -> FunctionType:
        return FunctionType(self.signature())


@public("ferrule.types")
class ExternalFunction(WrapperAddressProtocol):
    """The C function of this name, in a library that the process has loaded globally."""

    def __init__(self, symbol: str, sig: Any) -> None:
        self.symbol, self.sig = symbol, FunctionType(sig).signature

    def __repr__(self) -> str:
        return f"ExternalFunction({self.symbol!r}, {self.sig})"

    def __wrapper_address__(self) -> int:
        from ferrule._foreign.objects import symbol_address

        return symbol_address(self.symbol)

    def signature(self) -> types.Signature:
        return self.sig


@public("ferrule.types")
class StarArgTuple(types.Tuple):
    """Makes the type of an intrinsic's `*args`, which is a plain tuple."""


def class_of(native: _core.NativeType) -> type[types.Type]:
    if native.kind == "function":
        return FunctionType
    return ArrayCTypes if native.text else CPointer if native.item else RawPointer


def __getattr__(name: str) -> Any:
    # Wrapping a pointer's type needs this module to be complete.
    if name == "voidptr":
        return types._wrap(_core.address_type(None))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
