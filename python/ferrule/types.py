"""The types of compiled code, with the classes and names that Numba gives them."""

import collections.abc as _abc
from importlib import import_module as _import_module
from types import ModuleType as _ModuleType
from typing import Any
from typing import cast as _cast
from typing import overload as _overload

import numpy as np

from ferrule import _core
from ferrule.errors import TypingError

# The names that the package also has at its top level.
__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "char", "complex64", "complex128", "double",
    "f4", "f8", "float32", "float64", "i1", "i2", "i4", "i8", "int8", "int16", "int32", "int64",
    "int_", "intc", "intp", "long_", "longlong", "none", "optional", "short", "size_t", "ssize_t",
    "u1", "u2", "u4", "u8", "uchar", "uint", "uint8", "uint16", "uint32", "uint64", "uintc",
    "uintp", "ulong", "ulonglong", "ushort", "void",
]  # fmt: skip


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
        for name, value in globals().items():
            if value is self:
                return name
        if self._native != _core.strong_type(self._native):
            return _weak_number, (self._native.plain.name,)
        if self._native.kind != "object":
            raise TypeError(f"the type {self} cannot be pickled")
        return typeof, (self._native.object,)

    def __deepcopy__(self, memo: object) -> "Type":
        return self

    @_overload
    def __call__(self, *args: "Type") -> "Signature": ...
    @_overload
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
        return Array(self, len(axes), layout)

    __iter__: Any = None  # Otherwise Python would iterate by indexing.

    def cast_python_value(self, value: Any) -> Any:
        raise TypeError(f"{self} cannot convert {value!r}; a signature takes types")


class Signature:
    """The types of a function's arguments, and of its result unless that is None."""

    def __init__(self, return_type: Type | None, args: _abc.Iterable[Type]) -> None:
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
        return __getattr__("FunctionType")(self)


class IterableType(Type): ...


class Sequence(IterableType): ...


class Callable(Type): ...


class _WithItem(Type):
    @property
    def dtype(self) -> Any:
        return _wrap(self._native.item)


class Generator(_WithItem, IterableType):
    yield_type = _WithItem.dtype


class _Scalar(Type):
    @property
    def bitwidth(self) -> int:
        return self._native.bits

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        return np.dtype(self._native.plain.name)

    def cast_python_value(self, value: Any) -> Any:
        return self.__numpy_dtype__.type(value)


class Boolean(_Scalar):
    def cast_python_value(self, value: Any) -> bool:
        return bool(value)


class Number(_Scalar):
    def __lt__(self, other: "Number") -> bool:
        return self.bitwidth < other.bitwidth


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


class Float(Number): ...


class Complex(Number):
    @property
    def underlying_float(self) -> Float:
        return _wrap(self._native.item)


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


class IntegerLiteral(Literal, Integer): ...


class BooleanLiteral(Literal, Boolean): ...


class StringLiteral(Literal): ...


class UnicodeType(IterableType): ...


class NoneType(Type): ...


class EllipsisType(Type): ...


class NumPyRandomGeneratorType(Type): ...


class Optional(Type):
    """A value of `typ`, or None."""

    def __new__(cls, typ: Type) -> Any:
        return _wrap(_core.optional_type(_native_of(typ)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Optional, (self.type,)

    @property
    def type(self) -> Type:
        return _wrap(self._native.item)


class Array(_WithItem, IterableType):
    """An array whose `layout` is "C" or "F" if it is dense in that order, or "A" for any."""

    def __new__(
        cls, dtype: Type, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> Any:
        return _wrap(_core.array_type(_native_of(dtype), ndim, layout, readonly, not aligned))

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (self.dtype, self.ndim, self.layout, not self.mutable, self.aligned)

    def __repr__(self) -> str:
        return "Array({}, {}, {!r}, {}, aligned={})".format(*self.__reduce__()[1])

    @property
    def ndim(self) -> int:
        return self._native.ndim

    @property
    def layout(self) -> str:
        return self._native.layout

    @property
    def mutable(self) -> bool:
        return not self._native.is_readonly

    @property
    def aligned(self) -> bool:
        return not self._native.is_unaligned

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C"

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.layout == "C" and self.ndim <= 1)

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> "Array":
        """Give this type with some of its properties changed."""
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            self.layout if layout is None else layout,
            not self.mutable if readonly is None else readonly,
            self.aligned,
        )


class BaseTuple(Type):
    """Any tuple. One whose items have a single type is a `UniTuple` or a `NamedUniTuple`."""

    @classmethod
    def from_types(cls, tys: _abc.Iterable[Type], pyclass: type | None = None) -> Any:
        items = tuple(map(_native_of, tys))
        if pyclass is None or pyclass is tuple:
            return _wrap(_core.tuple_type(items))
        return _wrap(_core.tuple_type(items, _core.typeof(pyclass)))

    def __reduce__(self) -> tuple[Any, ...]:
        return BaseTuple.from_types, (self.types, self._native.object)

    @property
    def types(self) -> tuple[Any, ...]:
        return tuple(map(_wrap, self._native.items))

    @property
    def count(self) -> int:
        return len(self._native.items)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> _abc.Iterator[Any]:
        return iter(self.types)

    def __getitem__(self, index: Any) -> Any:
        return self.types[index]


class _UniformTuple(BaseTuple, Sequence):
    @property
    def dtype(self) -> Any:
        return _wrap(self._native.items[0])


class BaseAnonymousTuple(BaseTuple): ...


class Tuple(BaseAnonymousTuple):
    def __new__(cls, types: _abc.Iterable[Type]) -> Any:
        return cls.from_types(types)

    def __repr__(self) -> str:
        return f"Tuple({self.types})"


class UniTuple(BaseAnonymousTuple, _UniformTuple):
    def __new__(cls, dtype: Type, count: int) -> Any:
        if count < 0:
            raise ValueError(f"a tuple cannot have {count} items")
        return cls.from_types([dtype] * count)

    def __repr__(self) -> str:
        return f"UniTuple({self.dtype!r}, {self.count})"


class BaseNamedTuple(BaseTuple):
    @property
    def instance_class(self) -> Any:
        return self._native.object

    @property
    def fields(self) -> tuple[str, ...]:
        return self.instance_class._fields


class NamedTuple(BaseNamedTuple):
    def __new__(klass, types: _abc.Iterable[Type], cls: type) -> Any:
        return klass.from_types(types, cls)


class NamedUniTuple(BaseNamedTuple, _UniformTuple):
    def __new__(klass, dtype: Type, count: int, cls: type) -> Any:
        return klass.from_types([dtype] * count, cls)


class List(_WithItem, Sequence):
    """A list. Its `dtype` is `Undefined` until something has shown its items' type."""

    def __new__(cls, dtype: Type, reflected: bool = False) -> Any:
        # Any list that comes from Python is reflected, so one type serves for both.
        return _wrap(_core.list_type(_native_of(dtype)))

    def __reduce__(self) -> tuple[Any, ...]:
        return List, (self.dtype,)


class ListType(_WithItem, Sequence):
    """A list that Python and compiled code share."""

    def __new__(cls, itemty: Type) -> Any:
        return _wrap(_core.shared_list_type(_native_of(itemty)))

    def __reduce__(self) -> tuple[Any, ...]:
        return ListType, (self.dtype,)

    item_type = _WithItem.dtype


class Undefined(Type):
    """An item type of an empty container, while later use has yet to decide it."""


class SliceType(Type):
    @property
    def has_step(self) -> bool:
        return self._native.has_step


class RangeType(_WithItem, IterableType): ...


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


class NPDatetime(_Time):
    _code = "M"


class NPTimedelta(_Time):
    _code = "m"


class Record(Type):
    """An item of a structured array. `from_dtype` gives it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _number, (self.dtype,)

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


_CLASSES: dict[str, type[Type]] = {
    "bool": Boolean,
    "int": Integer,
    "float": Float,
    "complex": Complex,
    "none": NoneType,
    "ellipsis": EllipsisType,
    "optional": Optional,
    "array": Array,
    "slice": SliceType,
    "range": RangeType,
    "string": UnicodeType,
    "list": List,
    "open": Undefined,
    "datetime": NPDatetime,
    "timedelta": NPTimedelta,
    "record": Record,
    "rng": NumPyRandomGeneratorType,
    "dtype": DType,
    "number class": NumberClass,
    "iterator": IterableType,
    "choice": Callable,
    "generator": Generator,
}
_LITERAL_CLASSES = {"bool": BooleanLiteral, "int": IntegerLiteral, "string": StringLiteral}
_wrappers: dict[_core.NativeType, Type] = {}


def _class_of(native: _core.NativeType) -> type[Type]:
    if native.literal is not None:
        return _LITERAL_CLASSES[native.kind]
    if native.kind == "tuple":
        is_uniform = len(set(native.items)) == 1
        if native.object is None:
            return UniTuple if is_uniform else Tuple
        return NamedUniTuple if is_uniform else NamedTuple
    if native.kind in ("dict", "set"):
        return __getattr__("DictType" if native.kind == "dict" else "Set")
    if native.kind == "record" and native.item is not None:
        return __getattr__("CharSeq" if native.object.kind == "S" else "UnicodeCharSeq")
    if native.is_shared:
        return ListType
    if native.kind == "object":
        if native.item is not None:
            return TypeRef
        if isinstance(native.object, _core.Dispatcher):
            return Dispatcher
        if isinstance(native.object, _ModuleType):
            return Module
        return Function if callable(native.object) else Type
    if native.kind in ("address", "function"):
        return _import_module("ferrule._foreign_types").class_of(native)
    return _CLASSES.get(native.kind, Type)


def _wrap(native: _core.NativeType | None) -> Any:
    if native is None:
        return None
    wrapper = _wrappers.get(native)
    if wrapper is None and native.kind == "defined":
        return native.object
    if wrapper is None:
        wrapper = object.__new__(_class_of(native))
        wrapper._native = native
        # Remembering the others would keep the user's functions, classes and constants.
        if not native.names_objects and native == native.plain:
            _wrappers[native] = wrapper
    return wrapper


def _native_of(typ: object) -> _core.NativeType:
    if not isinstance(typ, Type):
        raise TypeError(f"expected a type such as ferrule.float64, not {typ!r}")
    return typ._native


def _number(name: Any) -> Any:
    return _wrap(_core.typeof(np.dtype(name)).item)


def _weak_number(name: str) -> Any:
    return _wrap(_core.typeof(np.dtype(name).type().item(), False, True))


def typeof(value: object) -> Any:
    """Give the type that `value` has in compiled code; raise ValueError if it has none."""
    try:
        native = _core.typeof(value)
    except TypingError as error:
        raise ValueError(str(error)) from None
    if native.is_open:
        raise ValueError("an empty Python list has no item type")
    return _wrap(native)


def unliteral(typ: Type) -> Any:
    """Give the type without literals, in tuples too."""
    return _wrap(_native_of(typ).plain)


literal = Literal
optional = Optional

boolean = bool_ = b1 = _cast(Boolean, _number("bool"))
int8 = i1 = char = _cast(Integer, _number("int8"))
int16 = i2 = short = _cast(Integer, _number("int16"))
int32 = i4 = intc = _cast(Integer, _number("int32"))
int64 = i8 = int_ = intp = long_ = longlong = ssize_t = _cast(Integer, _number("int64"))
uint8 = u1 = byte = uchar = _cast(Integer, _number("uint8"))
uint16 = u2 = ushort = _cast(Integer, _number("uint16"))
uint32 = u4 = uintc = _cast(Integer, _number("uint32"))
uint64 = u8 = uint = uintp = ulong = ulonglong = size_t = _cast(Integer, _number("uint64"))
float32 = f4 = _cast(Float, _number("float32"))
float64 = f8 = double = _cast(Float, _number("float64"))
complex64 = c8 = _cast(Complex, _number("complex64"))
complex128 = c16 = _cast(Complex, _number("complex128"))
none: Type = typeof(None)
void = none
ellipsis = typeof(...)
unicode_type = string = typeof("")
npy_rng = _wrap(_core.parse_signature("npy_rng")[0])
slice2_type = typeof(slice(None))
slice3_type = typeof(slice(None, None, 1))
range_state64_type = typeof(range(0))

signed_domain = frozenset({int8, int16, int32, int64})
unsigned_domain = frozenset({uint8, uint16, uint32, uint64})
integer_domain = signed_domain | unsigned_domain
real_domain = frozenset({float32, float64})
complex_domain = frozenset({complex64, complex128})
number_domain = integer_domain | real_domain | complex_domain


# The names that are loaded when they are first used, by module.
_LAZY_NAMES = {
    "_abstract_types": "ArrayCompatible ConstSized Container Hashable MutableSequence Sized",
    "_buffers": "Buffer",
    "_enums": "EnumMember IntEnumMember",
    "_fixed_text": "CharSeq UnicodeCharSeq",
    "_foreign_types": """ArrayCTypes CPointer ExternalFunction FunctionType RawPointer
    StarArgTuple WrapperAddressProtocol voidptr""",
    "_instances": "ClassInstanceType DeferredType",
    "_mixed_dicts": "LiteralStrKeyDict",
    "_table_types": "DictType Set",
    "experimental.structref": "StructRef",
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY_NAMES.items():
        if name in names.split():
            return getattr(_import_module(f"ferrule.{module}"), name)
    # As a global, this name would hide the built-in class from the code above.
    if name == "bool":
        return boolean
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
