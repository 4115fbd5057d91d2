"""The types and addresses of the functions and pointers of ctypes, cffi and Cython."""

import ctypes
import sys
from functools import cache, lru_cache
from importlib import import_module
from types import BuiltinMethodType, FunctionType
from typing import Any

import numpy as np

from ferrule import _core, types
from ferrule.errors import TypingError
from ferrule.extending import register_jitable
from ferrule.prelude.adapters import adapter_of

_CTYPES_FUNCTION: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]
_CTYPES_POINTERS = (ctypes._Pointer, ctypes.c_void_p, ctypes.c_char_p, _CTYPES_FUNCTION)
_CFFI_FLOATS = {"float": types.float32, "double": types.float64, "_Bool": types.boolean}


def check_suits_c(signature: types.Signature) -> None:
    result = () if signature.return_type == types.none else (signature.return_type,)
    for typ in (*result, *signature.args):
        if types._native_of(typ).kind not in ("bool", "int", "float", "address"):
            raise TypingError(f"a C function takes and gives real numbers and pointers, not {typ}")


def _pointer_to(item: Any, read: Any) -> types.Type:
    """Give void * where the items have no type of their own."""
    try:
        return types.CPointer(read(item))
    except (TypingError, TypeError):
        return types.voidptr


# ctypes


@lru_cache(maxsize=256)
def _from_ctypes(cls: Any) -> types.Type:
    if cls is None:
        return types.none
    if isinstance(cls, type) and issubclass(cls, ctypes._Pointer):
        return _pointer_to(cls._type_, _from_ctypes)
    if isinstance(cls, type) and issubclass(cls, _CTYPES_POINTERS):
        return types.voidptr
    code = getattr(cls, "_type_", None)
    if not isinstance(code, str) or code not in "?cbBhHiIlLqQfd":
        raise TypingError(f"the ctypes type {getattr(cls, '__name__', cls)} is not supported")
    return types._number("b" if code == "c" else code)


def to_ctypes(typ: Any) -> Any:
    if isinstance(typ, types.CPointer):
        is_known = typ.dtype._native.kind in ("bool", "int", "float", "address")
        return ctypes.POINTER(to_ctypes(typ.dtype)) if is_known else ctypes.c_void_p
    if typ in (types.none, types.voidptr):
        return None if typ == types.none else ctypes.c_void_p
    return np.ctypeslib.as_ctypes_type(typ.__numpy_dtype__)


def _of_ctypes_function(function: Any) -> types.Type:
    if function.argtypes is None:
        raise TypingError("a ctypes function needs its `argtypes` set")
    if function.errcheck is not None:
        raise TypingError("compiled code cannot run a ctypes function's `errcheck`")
    return _function_type(function.restype, tuple(function.argtypes), _from_ctypes)


@lru_cache(maxsize=256)
def _function_type(result: Any, params: tuple[Any, ...], read: Any) -> types.Type:
    return types.FunctionType(types.Signature(read(result), map(read, params)))


# cffi


@cache
def ffi() -> Any:
    return import_module("_cffi_backend").FFI()


def _from_cffi(ctype: Any) -> types.Type:
    if ctype.kind in ("pointer", "array"):
        return _pointer_to(ctype.item, _from_cffi)
    if ctype.kind in ("void", "function"):
        return types.none if ctype.kind == "void" else types.voidptr
    if ctype.cname in _CFFI_FLOATS:
        return _CFFI_FLOATS[ctype.cname]
    if (
        ctype.kind not in ("primitive", "enum")
        or "double" in ctype.cname
        or "omplex" in ctype.cname
    ):
        raise TypingError(f"the C type {ctype.cname} is not supported")
    is_signed = int(ffi().cast(ctype, -1)) < 0 or ctype.cname == "char"
    return types.Integer.from_bitwidth(8 * ffi().sizeof(ctype), is_signed)


def to_c(typ: Any) -> str:
    if isinstance(typ, types.CPointer):
        is_known = typ.dtype._native.kind in ("bool", "int", "float", "address")
        return f"{to_c(typ.dtype) if is_known else 'void'} *"
    names = {types.none: "void", types.voidptr: "void *", types.intc: "int"}
    names |= {typ: name for name, typ in _CFFI_FLOATS.items()}
    return names.get(typ, f"{typ}_t")


def _as_cdata(value: Any) -> Any:
    """A function of a compiled cffi module looks like a built-in one."""
    if isinstance(value, BuiltinMethodType):
        return ffi().addressof(value.__self__, value.__name__)
    return value


def _of_cdata(value: Any) -> types.Type | None:
    ctype = ffi().typeof(value)
    if ctype.kind != "function":
        return _from_cffi(ctype) if ctype.kind in ("pointer", "array") else None
    # cffi also sets `ellipsis` where it cannot call the function itself.
    if ctype.cname.endswith("...)"):
        raise TypingError(f"the variadic C function {ctype.cname} is not supported")
    return _function_type(ctype.result, ctype.args, _from_cffi)


@register_jitable(inline="always")
def from_buffer(array: Any) -> Any:
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("from_buffer() needs a contiguous array")
    return array.ctypes


def _of_cffi(value: Any) -> _core.NativeType | None:
    backend = sys.modules["_cffi_backend"]
    is_method = hasattr(value, "__self__") and not isinstance(value, ffi().CData)
    if is_method and not isinstance(value.__self__, backend.Lib):
        return _core.typeof(from_buffer) if value.__name__ == "from_buffer" else None
    if is_method or isinstance(value, ffi().CData):
        typ = _of_cdata(_as_cdata(value))
        return None if typ is None else typ._native
    return _core.object_type(value, type(value).__name__.replace(".", "_"))


def type_of_foreign(value: Any) -> _core.NativeType | None:
    if isinstance(value, _CTYPES_FUNCTION):
        return _of_ctypes_function(value)._native
    if isinstance(value, _CTYPES_POINTERS):
        return _from_ctypes(type(value))._native  # type: ignore[arg-type]
    if isinstance(value, ctypes.CDLL):
        return _core.object_type(value, "library")
    homes = (cls.__module__ for cls in type(getattr(value, "__self__", value)).__mro__)
    return _of_cffi(value) if any("cffi" in home for home in homes) else None


# Addresses


def address_of(pointer: Any) -> int:
    if isinstance(pointer, _CTYPES_POINTERS):
        return ctypes.c_size_t.from_address(ctypes.addressof(pointer)).value
    if pointer is None or isinstance(pointer, (int, np.integer)):
        return int(pointer or 0)
    return int(ffi().cast("uintptr_t", _as_cdata(pointer)))


def _c_entry(function: Any) -> object:
    """Give what a C function says its address is, or None for any other function."""
    if isinstance(function, _CTYPES_FUNCTION):
        return address_of(function)
    if isinstance(function, (_core.Dispatcher, FunctionType)):
        return None
    if isinstance(function, types.WrapperAddressProtocol):
        check_suits_c(function.signature())
        return function.__wrapper_address__() or 0
    return address_of(function) if _core.typeof(function).kind == "function" else None


def _entries_of(function: Any, native: _core.NativeType) -> tuple[int, int]:
    if hasattr(type(function), "_ferrule_entries_"):
        return function._ferrule_entries_
    address = _c_entry(function)
    if address is None:
        return adapter_of(function, native).entries()
    if not isinstance(address, (int, np.integer)) or not 0 < int(address) < 2**64:
        raise ValueError(f"{function!r} has the address {address!r}, where there is no function")
    return 0, int(address)


def addresses_of(value: Any, native: _core.NativeType) -> tuple[int, ...]:
    if native.kind == "address":
        return (address_of(value),)
    if native.kind == "choice":
        return (native.item.items.index(_core.typeof(value)),)
    return id(value), *_entries_of(value, native)


def global_address(symbol: str) -> int | None:
    function = getattr(ctypes.CDLL(None), symbol, None)
    return address_of(function) if isinstance(function, _CTYPES_FUNCTION) else None


def symbol_address(symbol: str) -> int:
    """Find a C function among those that llvmlite was told of, or else the process's own."""
    binding = sys.modules.get("llvmlite.binding")
    address = (binding and binding.address_of_symbol(symbol)) or global_address(symbol)
    if not address:
        raise TypingError(
            f"there is no C function named '{symbol}'; load its library with "
            "ctypes.CDLL(path, ctypes.RTLD_GLOBAL) first"
        )
    return address


def cython_address(module_name: str, function_name: str) -> int:
    capsule = getattr(import_module(module_name), "__pyx_capi__", {}).get(function_name)
    if capsule is None:
        raise ValueError(f"No function '{function_name}' found in __pyx_capi__ of '{module_name}'")
    name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    name = name_of(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    return pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
