"""The only private module that a pickle names. It must keep its place, and its table every key.

What a key stands for may move, but must go on taking the arguments that old pickles hold. A pickle
that an older Ferrule could not read needs a new `FORMAT`.
"""

from importlib import import_module
from typing import Any

FORMAT = 1

_HOMES = {
    # Functions
    "by_name": "_pickles.parcels:find",
    "by_value": "_pickles.parcels:load",
    "class_of_main": "_pickles.parcels:class_of_main",
    "cfunc": "_foreign.cfunc:CFunc",
    "cuda_ufunc": "ufuncs._cuda:CUDAUFunc",
    "dpjit": "_offload.dispatcher:OffloadDispatcher",
    "intrinsic": "_llvm.intrinsic:Intrinsic",
    "jitable": "_compiler.template:Template",
    "kernel": "cuda._dispatcher:CUDADispatcher",
    "numba_module": "_numba.stand_in:unpickle",
    "stencil": "_functions.stencils:Stencil",
    "ufunc": "ufuncs._base:_remake",
    # Types
    "scalar_type": "_types.scalars:_number",
    "struct_type": "experimental._structref:_with_fields",
    "weak_type": "_types.base:_weak_number",
    # Classes and values
    "_Instance": "experimental._jitclass:_Instance",
    "blank_instance": "experimental._jitclass:_blank",
    "class_memo": "experimental._jitclass:_Unpickled",
    "default_init": "experimental._jitclass:_do_nothing",
    "field": "experimental._jitclass:_Field",
    "same_instance": "experimental._jitclass:_itself",
    "struct_constructor": "experimental._structref:_type_constructor",
    "typed_list": "typed._list:_restored",
    # Errors
    "out_of_memory": "cuda._errors:OutOfMemoryError",
    "unsupported_dtype": "_host.failures:UnsupportedDtype",
}
_KEYS = {f"ferrule.{home}": key for key, home in _HOMES.items()}


def call(maker: Any, /, *args: Any) -> tuple[Any, tuple[Any, ...]]:
    """Give what a `__reduce__` returns for `maker(*args)`. The maker must be in the table."""
    return rebuild, (FORMAT, _KEYS[f"{maker.__module__}:{maker.__qualname__}"], *args)


def reference(value: Any) -> tuple[Any, tuple[Any, ...]] | None:
    """Give the same for a class or a function itself, or None if it is not in the table."""
    key = _KEYS.get(f"{value.__module__}:{value.__qualname__}")
    return None if key is None else (find, (FORMAT, key))


# What pickles name


def find(version: int, key: str = "", /, *later: Any) -> Any:
    if version != FORMAT or key not in _HOMES:
        from pickle import UnpicklingError

        what = f"holds {key!r}" if version == FORMAT else f"is in format {version!r}"
        raise UnpicklingError(
            f"this pickle {what}, and this Ferrule reads format {FORMAT}; "
            "load it with the version that wrote it, or a later one"
        )
    module, _, name = _HOMES[key].partition(":")
    return getattr(import_module(f"ferrule.{module}"), name)


def rebuild(version: int, key: str = "", /, *args: Any) -> Any:
    return find(version, key)(*args)


def __getattr__(key: str) -> Any:
    """A base class is pickled by its bare name."""
    if key not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {key!r}")
    return find(FORMAT, key)
