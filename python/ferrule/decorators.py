"""The decorators that compile a function."""

from collections.abc import Callable
from typing import Any

from ferrule import config, types
from ferrule._options import compiler_options
from ferrule.dispatcher import Dispatcher, _make

__all__ = ["jit", "njit"]


def njit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function to machine code. Use it as `@njit` or `@njit(signatures, **options)`.

    Without signatures, the function is compiled at its first call with each list of argument types.
    With one, or a list of them, it is compiled now, and arguments are converted to suit. A signature
    is a string such as "float64(float64[:], int64)", the same as an expression, or a tuple of types.

    Options:
        parallel: share `prange` loops and array expressions among threads.
        fastmath: let floating-point arithmetic be rearranged; True or a set of LLVM's flags.
        nogil: let other Python threads run during a call.
        boundscheck: raise IndexError for an index that is out of bounds.
        error_model: with "python", dividing by zero raises; with "numpy", it does not.
        inline: "always" or "never", for calls from compiled code.
        locals: a dict that gives the types of local variables.
    """
    compiler_options(options)  # A bad option is reported even if nothing is compiled.
    first = signature_or_function
    if callable(first) and not isinstance(first, types.Type):
        return _decorate(first, options, None)
    signatures = first if first is None or isinstance(first, list) else [first]
    return lambda function: _decorate(function, options, signatures)


def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function as `njit` does. There is no object mode to fall back on."""
    return njit(signature_or_function, **options)


def _decorate(
    function: Callable[..., Any], options: dict[str, Any], signatures: list[Any] | None
) -> Any:
    if isinstance(function, Dispatcher):
        raise TypeError(f"{function.__name__}() is compiled already; its `py_func` is the original")
    return function if config.DISABLE_JIT else _make(function, options, signatures)
