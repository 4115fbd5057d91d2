"""Answers to the questions that the extension asks while it types values and functions."""

import sys
from enum import Enum, EnumType
from functools import cache, lru_cache
from importlib import import_module
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from ferrule import _core, _overloads, types
from ferrule._template import Params, Template, advised, compiling, is_library
from ferrule.errors import TypingError

_Target = tuple[Any, ...] | None

# The compiler knows the members of these by name.
_KNOWN_MODULES = (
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
_NUMBER_KINDS = ("bool", "int", "float", "complex")
_FOREIGN_MODULES = ("ctypes", "_ctypes", "cffi.api", "_cffi_backend")


# Values


def _name_of(value: object) -> str:
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return type(value).__name__
    if getattr(value, "__module__", None) == "ferrule.cuda._language":
        return f"cuda.{value.__qualname__}"  # type: ignore[attr-defined]
    if getattr(value, "__module__", None) == "ferrule.typed.typeddict":
        return "builtins.dict" if name == "Dict" else f"typed.Dict.{name}"
    if getattr(value, "__self__", None) is dict:
        return f"dict.{name}"
    if not isinstance(value, ModuleType):
        for module in _KNOWN_MODULES:
            if getattr(sys.modules.get(module), "__dict__", {}).get(name) is value:
                return f"{module}.{name}"
    return name.rpartition(".")[2]


def _classify_array(array: np.ndarray[Any, Any]) -> _core.NativeType:
    cls = type(array)
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(array, masked.MaskedArray):
        refuse("masked arrays are not supported, since the mask would be lost")
    if isinstance(array, np.matrix) or any(
        getattr(cls, hook) is not getattr(np.ndarray, hook)
        for hook in ("__array_ufunc__", "__array_function__")
    ):
        refuse(f"the ndarray subclass {cls.__name__} is not supported; pass np.asarray(...) of it")
    if array.ndim > _core.MAX_RANK:
        refuse(f"arrays of more than {_core.MAX_RANK} dimensions are not supported")
    if _core.typeof(array.dtype).kind != "dtype":
        _refuse_dtype(array.dtype)
    if array.dtype.kind in "mMVSU":
        from ferrule._dtypes import type_of_array

        return type_of_array(array)
    return _core.typeof(array.view(np.ndarray))


_NEAREST_DTYPES = {"e": "float32", "g": "float64", "G": "complex128", "O": "a numeric dtype"}


class _UnsupportedDtype(TypingError, NotImplementedError):
    """Numba raises the first for some dtypes and the second for others."""


def _refuse_dtype(dtype: np.dtype[Any]) -> NoReturn:
    if not dtype.isnative and dtype.fields is None:
        refuse(f"the byte-swapped dtype {dtype} is not supported; convert it to native byte order")
    family = "record " if dtype.fields else "string " if dtype.kind in "SUT" else ""
    nearest = _NEAREST_DTYPES.get(dtype.char)
    hint = f"; convert it to {nearest}" if nearest else ""
    raise _UnsupportedDtype(f"the {family}dtype {dtype} is not supported{hint}")


@cache
def _opaque_dtype(dtype: np.dtype[Any]) -> _core.NativeType:
    """Let an unsupported dtype be passed around, so that only using it is an error."""
    return _core.object_type(dtype, dtype.name if dtype.isnative else dtype.str)


def _is_ufunc_method(value: Any) -> bool:
    is_bound = isinstance(value, BuiltinMethodType | MethodType) and isinstance(
        value.__self__, np.ufunc
    )
    return is_bound and value.__name__ in ("reduce", "accumulate", "reduceat", "outer", "at")


def _enums() -> Any:
    return import_module("ferrule.prelude.enums")


@lru_cache(maxsize=1024)
def _member_type(enum: EnumType) -> _core.NativeType:
    """The cache keeps the type alive while the rest of a tuple or of a call is typed."""
    return _enums().EnumMember(enum)._native


@cache
def _foreign() -> Any:
    return import_module("ferrule._foreign")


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
        return _classify_array(value)
    if isinstance(value, types.Type) and hasattr(value, "__numpy_dtype__"):
        return _core.dtype_type(value._native)
    if isinstance(value, types.Type):
        return _core.type_reference(value, value._native)
    dtype = value.dtype if isinstance(value, np.generic) else value
    if isinstance(dtype, np.dtype) and dtype.kind in "mMVSU":
        from ferrule._dtypes import type_of_value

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
        from ferrule._buffers import type_of_buffer

        return type_of_buffer(value)._native
    if _is_ufunc_method(value):
        from ferrule.prelude.ufunc_methods import stand_in

        return _core.object_type(stand_in(value.__self__, value.__name__), value.__name__)
    if isinstance(value, EnumType):
        _enums()
    if isinstance(value, type) and hasattr(value, "class_type"):
        return _core.type_reference(value, value.class_type._native)
    if callable(value) or isinstance(value, ModuleType):
        return _core.object_type(value, _name_of(value))
    for name in ("mgrid", "ogrid", "r_", "c_"):
        if value is getattr(np, name):
            _load_prelude(f"numpy.{name}")
            return _core.object_type(value, f"numpy.{name}")
    if type(value) is int:
        refuse(f"an int of {value.bit_length()} bits fits neither int64 nor uint64")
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
    refuse(f"a Python {type(value).__name__} cannot be used in compiled code; {hint}")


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
        from ferrule._advice import nearest

        found = nearest(name, dir(owner))
        raise advised(str(error).splitlines()[0], found and f"did you mean '{found}'?") from None


# Calls


def _load_prelude(name: str, is_numeric: bool = False) -> None:
    from ferrule import prelude

    prelude.load(name, is_numeric)


def _is_numeric(args: Params) -> bool:
    """Say whether they are all numbers, or the first that is not is an array of numbers."""
    for arg in args:
        if arg.kind not in _NUMBER_KINDS:
            return arg.kind == "array" and arg.item.kind in _NUMBER_KINDS
    return True


def _load_member(receiver: _core.NativeType, name: str) -> None:
    _load_prelude(f".{name}", _is_numeric((receiver,)))


def resolve_object(callee: _core.NativeType, args: Params, keywords: tuple[str, ...]) -> _Target:
    function, name = callee.object, callee.text
    if "." in name:
        _load_prelude(name)
    if name == "dict.fromkeys":  # Each read of a class method gives a new object.
        function = import_module("ferrule.prelude.dicts").fromkeys
    if isinstance(function, type) and issubclass(function, types.Type):
        function = import_module("ferrule.prelude.type_expressions").constructor(function)
    overloads = _overloads.of_function(function)
    target = _overloads.choose(overloads, name, tuple(map(_core.strong_type, args)), keywords)
    if target is not None:
        return target
    if isinstance(function, _core.Dispatcher):
        return function._template.target(name, args, keywords)  # type: ignore[attr-defined]
    if isinstance(function, EnumType):
        return Template(_enums().by_value(function), {}).target(name, args, keywords)
    if not isinstance(function, FunctionType):
        return None
    template = getattr(function, "_ferrule_template", None)
    if template is not None and template.function is function:  # `wraps` copies attributes.
        return template.target(name, args, keywords)
    package = (function.__module__ or "").partition(".")[0]
    if overloads or package in _KNOWN_MODULES:
        return None
    raise advised(
        f"'{name}' is a plain Python function, which compiled code cannot call",
        f"decorate '{name}' with @njit",
    )


def resolve_offloaded(callee: _core.NativeType, args: Params, keywords: tuple[str, ...]) -> _Target:
    from ferrule.prelude.offloaded import form_of

    if "ferrule.algorithms" in sys.modules:
        import ferrule.prelude.algorithms_offloaded  # noqa: F401

    form = form_of(callee.object)
    return form and resolve_object(_core.object_type(form, callee.text), args, keywords)


def resolve_adapter(callee: _core.NativeType, args: Params, keywords: tuple[str, ...]) -> _Target:
    from ferrule.prelude.adapters import adapter_of

    return adapter_of(callee.object, args[0]).specialization(), ()


# These are not loaded by name, or every operation on arrays would load them.
_OPERATORS_BY_KIND = {"dict": "dicts", "set": "sets", "number class": "type_expressions"}


def resolve_builtin(name: str, args: Params, keywords: tuple[str, ...]) -> _Target:
    _load_prelude(name, name.startswith("operator.") and _is_numeric(args))
    for arg in args:
        if arg.kind in _OPERATORS_BY_KIND:
            import_module(f"ferrule.prelude.{_OPERATORS_BY_KIND[arg.kind]}")
    module, _, member = name.rpartition(".")
    function = getattr(sys.modules.get(module), member, None)
    return _overloads.choose(_overloads.of_function(function), name, args, keywords)


def _own_member(receiver: _core.NativeType, name: str, is_method: bool) -> Template | None:
    function = receiver.object._member(name, is_method) if receiver.kind == "defined" else None
    if function is None:
        return None
    return getattr(function, "_template", None) or Template(function, {})


def resolve_method(name: str, args: Params, keywords: tuple[str, ...]) -> _Target:
    if own := _own_member(args[0], name, True):
        return own.target(name, args, keywords)
    _load_member(args[0], name)
    return _overloads.choose(_overloads.methods.find(args[0], name), name, args, keywords)


def resolve_attribute(name: str, args: Params, keywords: tuple[str, ...]) -> _Target:
    if own := _own_member(args[0], name, False):
        return own.target(name, args, keywords)
    _load_member(args[0], name)
    return _overloads.choose(_overloads.attributes.find(args[0], name), name, args, keywords)


def has_method(receiver: _core.NativeType, name: str) -> bool:
    _load_member(receiver, name)
    return bool(_own_member(receiver, name, True) or _overloads.methods.find(receiver, name))


# isinstance

_CLASS_BY_KIND = {
    "none": type(None),
    "ellipsis": type(...),
    "array": np.ndarray,
    "slice": slice,
    "range": range,
    "string": str,
    "list": list,
    "set": set,
    "datetime": np.datetime64,
    "timedelta": np.timedelta64,
    "number class": type,
}
_PYTHON_NUMBERS = {"bool": bool, "int64": int, "float64": float, "complex128": complex}


def _classes_of(value: _core.NativeType) -> list[type]:
    """Give the classes that a value of this type could have in the interpreter."""
    if value.kind in _NUMBER_KINDS:
        numpy_class = np.dtype(value.name).type
        return [numpy_class, _PYTHON_NUMBERS.get(value.name, numpy_class)]
    if value.kind in ("tuple", "exception"):
        return [value.object or tuple]
    if value.kind == "object":
        return [type(value.object)]
    if value.kind == "list" and value.is_shared:
        from ferrule.typed.typedlist import List

        return [List]
    if value.kind == "defined":
        return [value.object._python_class]
    if value.kind == "dict":
        return [dict, dict_class()]
    if value.kind == "record":
        return [np.void if value.item is None else value.object.type]
    if value.kind == "rng":
        return [np.random.Generator]
    if value.kind == "dtype":
        return [type(types._wrap(value.item).__numpy_dtype__)]
    return [_CLASS_BY_KIND.get(value.kind, object)]


def is_instance(value: _core.NativeType, classes: _core.NativeType) -> bool:
    if classes.kind == "tuple":
        return any(is_instance(value, item) for item in classes.items)
    if classes.kind == "number class":
        return value.plain == classes.item
    if classes.kind != "object" or not isinstance(classes.object, type):
        refuse(f"isinstance() takes a class or a tuple of classes, not {classes.name}")
    return any(issubclass(cls, classes.object) for cls in _classes_of(value.plain))


def has_attribute(value: _core.NativeType, name: str) -> bool:
    """Answer as the interpreter would, and count what overloads have added."""
    if value.kind == "object":
        return hasattr(value.object, name)
    if value.kind == "record" and name in value.object.fields:
        return True
    if all(hasattr(cls, name) for cls in _classes_of(value.plain)):
        return True
    added = _overloads.methods.find(value, name) + _overloads.attributes.find(value, name)
    # The library gives Python's numbers the attributes of NumPy's, which `hasattr` must not see.
    is_added = any(value.kind == "defined" or not is_library(each.typer) for each in added)
    return is_added or bool(_own_member(value, name, False))


# Failures


def refuse(reason: str) -> NoReturn:
    raise TypingError(reason)


def check_result(value: object, expected: _core.NativeType) -> None:
    """Raise unless what Python gave back converts to the type that compiled code expects."""
    try:
        if _core.conversion(_core.typeof(value), expected) is not None:
            return
    except TypingError:
        pass
    raise TypeError(f"compiled code expected {expected.name}, and got a {type(value).__name__}")


def blame_argument(function: str, parameter: str, error: BaseException) -> NoReturn:
    if isinstance(error, TypingError):
        cls = _UnsupportedDtype if isinstance(error, _UnsupportedDtype) else TypingError
        raise cls(f"argument '{parameter}' of {function}(): {error}")
    raise error


def explain(error: BaseException, name: str | None) -> tuple[bool, str, str | None]:
    """Give (is it a typing error, message, help) for the diagnostic that stands for `error`."""
    if not isinstance(error, TypingError):
        compiling.exception = error
        return False, type(error).__name__, None
    message = f"'{name}': {error}" if name else str(error)
    return True, message, next(iter(getattr(error, "__notes__", ())), None)


def raise_diagnostic(diagnostic: Any, missing: str | None = None) -> NoReturn:
    from ferrule._diagnostics import as_error

    if diagnostic[0] == "host" and compiling.exception is not None:
        raise compiling.exception
    if missing and not diagnostic[2]:
        from ferrule._advice import for_missing

        diagnostic = (*diagnostic[:2], for_missing(missing), *diagnostic[3:])
    raise as_error(diagnostic)


def refuse_keyword_collector(function: FunctionType) -> NoReturn:
    code = function.__code__
    place = (code.co_filename, code.co_name, code.co_firstlineno, 0, 0, None)
    message = f"{function.__name__}() takes **keywords, which is not supported"
    raise_diagnostic(("unsupported", message, "name each parameter", [place], []))


def refuse_signature(text: bytes, message: str, help: str | None, start: int, end: int) -> NoReturn:
    from ferrule._diagnostics import render_signature_error

    raise TypingError(render_signature_error(text, message, help, start, end))
