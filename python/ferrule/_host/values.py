"""The types of the values that the extension does not recognise."""

import sys
from enum import Enum, EnumType
from functools import cache, lru_cache
from importlib import import_module
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from ferrule import _core, types
from ferrule._compiler.template import advised, is_library
from ferrule.errors import TypingError

# The compiler knows the members of these by name.
KNOWN_MODULES = (
    "builtins",
    "operator",
    "math",
    "cmath",
    "numpy",
    "numpy.linalg",
    "numpy.fft",
    "numpy.lib.stride_tricks",
    "numpy.random",
    "random",
    "heapq",
    "ferrule",
    "ferrule._intrinsics",
)
NUMBER_KINDS = ("bool", "int", "float", "complex")
_FOREIGN_MODULES = ("ctypes", "_ctypes", "cffi.api", "_cffi_backend")
_NEAREST_DTYPES = {"e": "float32", "g": "float64", "G": "complex128", "O": "a numeric dtype"}


@lru_cache(maxsize=1024)
def load_prelude(name: str, operands: str = "any") -> None:
    from ferrule import prelude

    prelude.load(name, operands)


def _name_of(value: object) -> str:
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return type(value).__name__
    home = getattr(value, "__module__", None)
    if home == "ferrule._intrinsics":  # The prelude names many.
        return f"{home}.{name}"
    if home == "ferrule.cuda":
        return f"cuda.{value.__qualname__}"  # type: ignore[attr-defined]
    if home == "ferrule.typed.typeddict":
        return "builtins.dict" if name == "Dict" else f"typed.Dict.{name}"
    if getattr(value, "__self__", None) is dict:
        return f"dict.{name}"
    if not isinstance(value, ModuleType):
        for module in KNOWN_MODULES:
            if getattr(sys.modules.get(module), "__dict__", {}).get(name) is value:
                return f"{module}.{name}"
    return name.rpartition(".")[2]


def _classify_subclass(array: np.ndarray[Any, Any]) -> _core.NativeType:
    cls = type(array)
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(array, masked.MaskedArray):
        raise TypingError("masked arrays are not supported, since the mask would be lost")
    if isinstance(array, np.matrix) or any(
        getattr(cls, hook) is not getattr(np.ndarray, hook)
        for hook in ("__array_ufunc__", "__array_function__")
    ):
        raise TypingError(
            f"the ndarray subclass {cls.__name__} is not supported; pass np.asarray(...) of it"
        )
    return _core.typeof(array.view(np.ndarray))


def item_of_array(array: np.ndarray[Any, Any]) -> _core.NativeType:
    """Give the type of items that are not plain numbers, or say why the array has no type."""
    if array.ndim > _core.MAX_RANK:
        raise TypingError(f"arrays of more than {_core.MAX_RANK} dimensions are not supported")
    dtype = _core.typeof(array.dtype)
    if dtype.kind != "dtype":
        _refuse_dtype(array.dtype)
    return dtype.item


def _refuse_dtype(dtype: np.dtype[Any]) -> NoReturn:
    from ferrule._host.failures import UnsupportedDtype

    if not dtype.isnative and dtype.fields is None:
        raise TypingError(
            f"the byte-swapped dtype {dtype} is not supported; convert it to native byte order"
        )
    family = "record " if dtype.fields else "string " if dtype.kind in "SUT" else ""
    nearest = _NEAREST_DTYPES.get(dtype.char)
    hint = f"; convert it to {nearest}" if nearest else ""
    raise UnsupportedDtype(f"the {family}dtype {dtype} is not supported{hint}")


@cache
def _opaque_dtype(dtype: np.dtype[Any]) -> _core.NativeType:
    """Let an unsupported dtype be passed around, so that only using it is an error."""
    return _core.object_type(dtype, dtype.name if dtype.isnative else dtype.str)


def _is_ufunc_method(value: Any) -> bool:
    is_bound = isinstance(value, BuiltinMethodType | MethodType) and isinstance(
        value.__self__, np.ufunc
    )
    return is_bound and value.__name__ in ("reduce", "accumulate", "reduceat", "outer", "at")


def enums() -> Any:
    return import_module("ferrule.prelude.enums")


@lru_cache(maxsize=1024)
def _member_type(enum: EnumType) -> _core.NativeType:
    """The cache keeps the type alive while the rest of a tuple or of a call is typed."""
    return enums().EnumMember(enum)._native


@cache
def _foreign() -> Any:
    return import_module("ferrule._foreign.objects")


@lru_cache(maxsize=64)
def _is_foreign_class(cls: type) -> bool:
    return any(base.__module__ in _FOREIGN_MODULES for base in cls.__mro__)


def _is_foreign(value: Any) -> bool:
    """Say whether it is an object of ctypes or cffi, or a method of one."""
    owner = value.__self__ if isinstance(value, (BuiltinMethodType, MethodType)) else value
    return _is_foreign_class(type(owner))  # type: ignore[arg-type]


def classify(value: Any) -> _core.NativeType:
    """Give the type of a value that the extension does not recognise, or say why it has none."""
    if type(value) is FunctionType:  # The prelude asks about little else.
        return _core.object_type(value, value.__name__ if is_library(value) else _name_of(value))
    if hasattr(type(value), "_ferrule_type_"):
        return value._ferrule_type_._native
    if _is_foreign(value) and (found := _foreign().type_of_foreign(value)) is not None:
        return found
    if isinstance(value, (types.Number, types.Boolean)):
        return _core.typeof(value.__numpy_dtype__.type)
    if isinstance(value, np.ndarray):
        return _classify_subclass(value)
    if isinstance(value, types.Type) and hasattr(value, "__numpy_dtype__"):
        return _core.dtype_type(value._native)
    if isinstance(value, types.Type):
        return _core.type_reference(value, value._native)
    dtype = value.dtype if isinstance(value, np.generic) else value
    if isinstance(dtype, np.dtype) and dtype.kind in "mMVSU":
        from ferrule._host.dtypes import type_of_value

        if (found := type_of_value(value, dtype)) is not None:
            return found
    if isinstance(value, np.generic):
        _refuse_dtype(value.dtype)
    if isinstance(value, np.dtype):
        return _opaque_dtype(value)
    if type(value) is getattr(sys.modules.get("numpy.random"), "Generator", None):
        return types.npy_rng._native
    if isinstance(value, Enum):
        return _member_type(type(value))
    if type(value) in (bytes, bytearray, memoryview) or type(value).__module__ == "array":
        import ferrule.prelude.buffers  # noqa: F401
        from ferrule._types.buffers import type_of_buffer

        return type_of_buffer(value)._native
    if _is_ufunc_method(value):
        from ferrule.prelude.ufunc_methods import stand_in

        return _core.object_type(stand_in(value.__self__, value.__name__), value.__name__)
    if isinstance(value, EnumType):
        enums()
    if isinstance(value, type) and hasattr(value, "class_type"):
        return _core.type_reference(value, value.class_type._native)
    if callable(value) or isinstance(value, ModuleType):
        return _core.object_type(value, _name_of(value))
    for name in ("mgrid", "ogrid", "r_", "c_"):
        if value is getattr(np, name):
            load_prelude(f"numpy.{name}")
            return _core.object_type(value, f"numpy.{name}")
    if type(value) is int:
        raise TypingError(f"an int of {value.bit_length()} bits fits neither int64 nor uint64")
    hint = "use an array or a tuple"
    if isinstance(value, dict):
        hint = "pass typed.Dict(...) of it as an argument"
    if type(value) is list:
        hint = "pass it as an argument, or use an array or a tuple"
    if hasattr(type(value), "__array__"):
        hint = "use np.asarray(...) of it"
    if hasattr(type(value), "copy_to_host"):
        hint = "pass it to a dpjit function as an argument, or use copy_to_host()"
    if hasattr(type(value), "__cuda_stream__"):
        hint = "pass it to a dpjit function as an argument, beside arrays on a CUDA device"
    raise TypingError(f"a Python {type(value).__name__} cannot be used in compiled code; {hint}")


def addresses_of(value: Any, native: _core.NativeType) -> tuple[int, ...]:
    """Give the parts, but for the owner, of a pointer or a function."""
    return _foreign().addresses_of(value, native)


def dict_class() -> type:
    from ferrule.typed.typeddict import Dict

    return Dict


def attribute(owner: object, name: str) -> object:
    try:
        return getattr(owner, name)
    except AttributeError as error:
        from ferrule._compiler.advice import nearest

        found = nearest(name, dir(owner))
        raise advised(str(error).splitlines()[0], found and f"did you mean '{found}'?") from None
