"""The types of single values: numbers, literals, strings, times, records, slices and so on."""

from typing import Any

import numpy as np

from ferrule import _core
from ferrule._public import public
from ferrule._types.base import IterableType, Type, _native_of, _WithItem, _wrap, unliteral


class _Scalar(Type):
    @property
    def bitwidth(self) -> int:
        return self._native.bits

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        return np.dtype(self._native.plain.name)

    def cast_python_value(self, value: Any) -> Any:
        return self.__numpy_dtype__.type(value)


@public("ferrule.types")
class Boolean(_Scalar):
    def cast_python_value(self, value: Any) -> bool:
        return bool(value)


@public("ferrule.types")
class Number(_Scalar):
    def __lt__(self, other: "Number") -> bool:
        return self.bitwidth < other.bitwidth


@public("ferrule.types")
class Integer(Number):
    @classmethod
    def from_bitwidth(cls, bitwidth: int, signed: bool = True) -> "Integer":
        return _number(f"{'' if signed else 'u'}int{bitwidth}")

    @property
    def signed(self) -> bool:
        return self._native.is_signed

    @property
    def minval(self) -> int:
        return -(1 << (self.bitwidth - 1)) if self.signed else 0

    @property
    def maxval(self) -> int:
        return (1 << (self.bitwidth - self.signed)) - 1


@public("ferrule.types")
class Float(Number): ...


@public("ferrule.types")
class Complex(Number):
    @property
    def underlying_float(self) -> Float:
        return _wrap(self._native.item)


@public("ferrule.types")
class Literal(Type):
    """The type of one value that is known at compile time."""

    def __new__(cls, value: bool | int | str) -> Any:
        made = _wrap(_core.typeof(value, True))
        if not isinstance(made, cls):
            raise TypeError(f"{value!r} is not a value for {cls.__name__}")
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Literal, (self.literal_value,)

    @property
    def literal_value(self) -> Any:
        return self._native.literal

    @property
    def literal_type(self) -> Type:
        return unliteral(self)


@public("ferrule.types")
class IntegerLiteral(Literal, Integer): ...


@public("ferrule.types")
class BooleanLiteral(Literal, Boolean): ...


@public("ferrule.types")
class StringLiteral(Literal): ...


@public("ferrule.types")
class UnicodeType(IterableType): ...


@public("ferrule.types")
class NoneType(Type): ...


@public("ferrule.types")
class EllipsisType(Type): ...


@public("ferrule.types")
class SliceType(Type):
    @property
    def has_step(self) -> bool:
        return self._native.has_step


@public("ferrule.types")
class RangeType(_WithItem, IterableType): ...


@public("ferrule.types")
class NumPyRandomGeneratorType(Type): ...


@public("ferrule.types")
class Optional(Type):
    """A value of `typ`, or None."""

    def __new__(cls, typ: Type) -> Any:
        return _wrap(_core.optional_type(_native_of(typ)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Optional, (self.type,)

    @property
    def type(self) -> Type:
        return _wrap(self._native.item)


class _Time(Type):
    _code: str

    def __new__(cls, unit: str) -> Any:
        return _wrap(_core.typeof(np.dtype(f"{cls._code}8[{unit or 'generic'}]")).item)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.unit,)

    @property
    def unit(self) -> str:
        return self._native.text

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        return np.dtype(f"{self._code}8[{self.unit or 'generic'}]")

    def cast_python_value(self, value: Any) -> Any:
        return np.array(value, self.__numpy_dtype__)[()]


@public("ferrule.types")
class NPDatetime(_Time):
    _code = "M"


@public("ferrule.types")
class NPTimedelta(_Time):
    _code = "m"


@public("ferrule.types")
class Record(Type):
    """An item of a structured array. `from_dtype` gives it."""

    def __reduce__(self) -> tuple[Any, ...]:
        from ferrule import _stored

        return _stored.call(_number, self.dtype)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._native.object

    __numpy_dtype__ = dtype

    @property
    def size(self) -> int:
        return self.dtype.itemsize

    @property
    def mutable(self) -> bool:
        return not self._native.is_readonly


def _number(name: Any) -> Any:
    return _wrap(_core.typeof(np.dtype(name)).item)


_CLASSES: dict[str, type[Type]] = {
    "bool": Boolean,
    "int": Integer,
    "float": Float,
    "complex": Complex,
    "string": UnicodeType,
    "none": NoneType,
    "ellipsis": EllipsisType,
    "optional": Optional,
    "datetime": NPDatetime,
    "timedelta": NPTimedelta,
    "record": Record,
    "slice": SliceType,
    "range": RangeType,
    "rng": NumPyRandomGeneratorType,
}
_LITERAL_CLASSES = {"bool": BooleanLiteral, "int": IntegerLiteral, "string": StringLiteral}


def class_of(native: _core.NativeType) -> type[Type]:
    if native.literal is not None:
        return _LITERAL_CLASSES[native.kind]
    if native.kind == "record" and native.item is not None:
        from ferrule._types.fixed_text import CharSeq, UnicodeCharSeq

        return CharSeq if native.object.kind == "S" else UnicodeCharSeq
    return _CLASSES[native.kind]
