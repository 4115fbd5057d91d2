"""The decorators that compile a function."""

from collections.abc import Callable
from typing import Any

from ferrule import config, types
from ferrule._options import compiler_options
from ferrule.dispatcher import Dispatcher, _make

__all__ = ["cfunc", "dpjit", "jit", "njit"]


def njit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function to machine code. Use it as `@njit` or `@njit(signatures, **options)`.

    Without signatures, the function is compiled at its first call with each list of argument types.
    With one, or a list of them, it is compiled now, and arguments are converted to suit. A signature
    is a string such as "float64(float64[:], int64)", the same as an expression, or a tuple of types.

    Options:
        parallel: share `prange` loops and array expressions among threads.
        fastmath: let floating-point arithmetic be rearranged; True or a set of LLVM's flags.
        nogil: let other Python threads run during a call.
        cache: keep the machine code on disk for later processes.
        boundscheck: raise IndexError for an index that is out of bounds.
        error_model: with "python", dividing by zero raises; with "numpy", it does not.
        inline: "always" or "never", for calls from compiled code.
        locals: a dict that gives the types of local variables.
    """
    return _decorator(_make, signature_or_function, options)


def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function as `njit` does. There is no object mode to fall back on."""
    return njit(signature_or_function, **options)


def dpjit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function whose array work runs on the device that its arrays are on.

    It takes `njit`'s signatures and options. With host arrays, or none, it is `parallel=True`.
    """
    from ferrule._offload import make

    if not options.setdefault("parallel", True):
        raise ValueError("dpjit is always parallel; use njit for one thread")
    return _decorator(make, signature_or_function, options)


def cfunc(sig: Any, **options: Any) -> Callable[[Any], Any]:
    """Compile a function now, for C to call through its `address`, `ctypes` or `cffi`.

    It takes `njit`'s options. An exception is reported as unraisable, and C gets zero.
    """
    from ferrule._cfunc import CFunc

    compiler_options(options)
    typ = types.FunctionType(sig)

    def decorate(function: Any) -> CFunc:
        made = CFunc(function, typ, options)
        made._compiled()
        return made

    return decorate


def _decorator(make: Callable[..., Dispatcher], first: Any, options: dict[str, Any]) -> Any:
    compiler_options(options)  # A bad option is reported even if nothing is compiled.

    def decorate(function: Any, signatures: list[Any] | None) -> Any:
        if isinstance(function, Dispatcher):
            name = function.__name__
            raise TypeError(f"{name}() is compiled already; its `py_func` is the original")
        return function if config.DISABLE_JIT else make(function, options, signatures)

    if callable(first) and not isinstance(first, types.Type):
        return decorate(first, None)
    signatures = first if first is None or isinstance(first, list) else [first]
    return lambda function: decorate(function, signatures)
