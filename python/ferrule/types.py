"""The types of compiled code, with the classes and names that Numba gives them."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING, Any as _Any, cast as _cast

from ferrule import _core
from ferrule._types.base import (
    Callable as Callable,
    IterableType as IterableType,
    Sequence as Sequence,
    Signature as Signature,
    Type as Type,
    _native_of,
    _wrap,
    typeof as typeof,
    unliteral as unliteral,
)
from ferrule._types.scalars import (
    Boolean as Boolean,
    BooleanLiteral as BooleanLiteral,
    Complex as Complex,
    EllipsisType as EllipsisType,
    Float as Float,
    Integer as Integer,
    IntegerLiteral as IntegerLiteral,
    Literal as Literal,
    NoneType as NoneType,
    NPDatetime as NPDatetime,
    NPTimedelta as NPTimedelta,
    Number as Number,
    NumPyRandomGeneratorType as NumPyRandomGeneratorType,
    Optional as Optional,
    RangeType as RangeType,
    Record as Record,
    SliceType as SliceType,
    StringLiteral as StringLiteral,
    UnicodeType as UnicodeType,
    _number,
)

if _TYPE_CHECKING:
    from ferrule._types.containers import (
        Array as Array,
        BaseAnonymousTuple as BaseAnonymousTuple,
        BaseNamedTuple as BaseNamedTuple,
        BaseTuple as BaseTuple,
        DictType as DictType,
        Generator as Generator,
        List as List,
        ListType as ListType,
        NamedTuple as NamedTuple,
        NamedUniTuple as NamedUniTuple,
        Set as Set,
        Tuple as Tuple,
        Undefined as Undefined,
        UniTuple as UniTuple,
    )
    from ferrule._types.objects import (
        Dispatcher as Dispatcher,
        DType as DType,
        DTypeSpec as DTypeSpec,
        Function as Function,
        Module as Module,
        NumberClass as NumberClass,
        Omitted as Omitted,
        TypeRef as TypeRef,
    )

# The names that the package also has at its top level.
__all__ = [
    "b1", "bool_", "boolean", "byte", "c8", "c16", "char", "complex64", "complex128", "double",
    "f4", "f8", "float32", "float64", "i1", "i2", "i4", "i8", "int8", "int16", "int32", "int64",
    "int_", "intc", "intp", "long_", "longlong", "none", "optional", "short", "size_t", "ssize_t",
    "u1", "u2", "u4", "u8", "uchar", "uint", "uint8", "uint16", "uint32", "uint64", "uintc",
    "uintp", "ulong", "ulonglong", "ushort", "void",
]  # fmt: skip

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
    "_types.addresses": """ArrayCTypes CPointer ExternalFunction FunctionType RawPointer
    StarArgTuple WrapperAddressProtocol voidptr""",
    "_types.buffers": "Buffer",
    "_types.containers": """Array BaseAnonymousTuple BaseNamedTuple BaseTuple DictType Generator
    List ListType NamedTuple NamedUniTuple Set Tuple Undefined UniTuple""",
    "_types.enums": "EnumMember IntEnumMember",
    "_types.families": "ArrayCompatible ConstSized Container Hashable MutableSequence Sized",
    "_types.fixed_text": "CharSeq UnicodeCharSeq",
    "_types.instances": "ClassInstanceType DeferredType",
    "_types.mixed_dicts": "LiteralStrKeyDict",
    "_types.objects": """DType DTypeSpec Dispatcher Function Module NumberClass Omitted TypeRef""",
    "experimental._structref": "StructRef",
}


def __getattr__(name: str) -> _Any:
    for module, names in _LAZY_NAMES.items():
        if name in names.split():
            globals()[name] = found = getattr(_import_module(f"ferrule.{module}"), name)
            return found
    # As a global, this name would hide the built-in class from a type checker.
    if name == "bool":
        return boolean
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), "bool", *" ".join(_LAZY_NAMES.values()).split()})
