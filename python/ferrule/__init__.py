"""Ferrule compiles numerical Python to machine code."""

import sys as _sys
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _sys.implementation.name != "cpython" or not (3, 11) <= _sys.version_info[:2] <= (3, 15):
    raise ImportError(
        "Ferrule reads the bytecode of CPython 3.11 to 3.15, and this is "
        f"{_sys.implementation.name} {_sys.version_info[0]}.{_sys.version_info[1]}"
    )

from ferrule import config, dispatcher as dispatcher, errors, types
from ferrule._decorators import cfunc, dpjit, guvectorize, jit, jit_module, njit, stencil, vectorize
from ferrule._language.hints import literal_unroll, literally, objmode
from ferrule._language.threads import (
    get_num_threads,
    get_parallel_chunksize,
    get_thread_id,
    parallel_chunksize,
    pndindex,
    prange,
    set_num_threads,
    set_parallel_chunksize,
    threading_layer,
)
from ferrule._public import publish as _publish
from ferrule.errors import *
from ferrule.types import *
from ferrule.types import typeof

if _TYPE_CHECKING:
    from ferrule import experimental as experimental, extending, typed as typed
    from ferrule._language.pointers import carray, farray
    from ferrule._types.numpy_support import from_dtype
    from ferrule.cuda._arrays import DeviceNDArray as _DeviceNDArray

__version__ = "0.1.0"

__all__ = [
    "carray",
    "cfunc",
    "config",
    "deferred_type",
    "devices",
    "dpjit",
    "errors",
    "extending",
    "farray",
    "from_dtype",
    "get_num_threads",
    "get_parallel_chunksize",
    "get_thread_id",
    "guvectorize",
    "jit",
    "jit_module",
    "literal_unroll",
    "literally",
    "njit",
    "objmode",
    "parallel_chunksize",
    "pndindex",
    "prange",
    "set_num_threads",
    "set_parallel_chunksize",
    "stencil",
    "threading_layer",
    "to_device",
    "tune",
    "typeof",
    "types",
    "vectorize",
]
__all__ += errors.__all__
__all__ += types.__all__

_publish(globals())


# What is loaded when it is first used.
_LAZY_MODULES = ("experimental", "extending", "numpy_support", "typed")
_LAZY_NAMES = {
    "carray": "_language.pointers",
    "farray": "_language.pointers",
    "from_dtype": "_types.numpy_support",
}

if not _TYPE_CHECKING:  # A type checker would take any name for an attribute.

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return _import_module(f"ferrule.{name}")
        if name == "bool":  # As a global, it would hide the builtin.
            return types.boolean
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = found = getattr(_import_module(f"ferrule.{_LAZY_NAMES[name]}"), name)
        return found


def __dir__() -> list[str]:
    return sorted({*globals(), "bool", *_LAZY_MODULES, *_LAZY_NAMES})


def deferred_type() -> types.Type:
    """Give a type to use in a `jitclass`'s own fields; then `define` it as the instance type."""
    return types.DeferredType()


def devices() -> list[str]:
    """Give the names of this machine's devices: "cpu", then each "cuda:N" and "opencl:N"."""
    from ferrule._devices import lookup

    return lookup.names()


def to_device(array: object, device: object) -> "_DeviceNDArray":
    """Copy an array to a device: one of `devices()`, or another array's `.device`.

    An array that is there already is given back as it is.
    """
    from ferrule._devices import lookup

    return lookup.move(array, device)


def tune(function: object, /, *args: object, **kwargs: object) -> dict[str, int]:
    """Time a `dpjit` function's sizes and versions on these arguments, and keep the fastest.

    The result is also saved in the tuning file, which later runs load. Arrays are left as they were.
    """
    from ferrule._offload import tuning

    return tuning.tune(function, args, kwargs)
