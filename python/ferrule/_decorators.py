"""The decorators that compile a function."""

import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Protocol, TypeVar, overload

from ferrule import config, types
from ferrule._compiler.options import compiler_options
from ferrule._functions.dispatcher import Dispatcher, _make

if TYPE_CHECKING:
    from ferrule._offload.dispatcher import OffloadDispatcher

    _P = ParamSpec("_P")
    _R = TypeVar("_R")

    class _Compiled(Dispatcher, Generic[_P, _R]):
        """To a type checker, a dispatcher has its function's parameters and result."""

        def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R: ...

    class _Decorator(Protocol):
        def __call__(self, function: Callable[_P, _R], /) -> _Compiled[_P, _R]: ...

    _Offloader = Callable[[Callable[..., Any]], OffloadDispatcher]
    _Signatures = str | types.Signature | tuple[Any, ...] | list[Any] | None


@overload
def njit(signature_or_function: "_Signatures" = None, **options: Any) -> "_Decorator": ...
@overload
def njit(signature_or_function: "Callable[_P, _R]", **options: Any) -> "_Compiled[_P, _R]": ...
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


@overload
def jit(signature_or_function: "_Signatures" = None, **options: Any) -> "_Decorator": ...
@overload
def jit(signature_or_function: "Callable[_P, _R]", **options: Any) -> "_Compiled[_P, _R]": ...
def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function as `njit` does. There is no object mode to fall back on."""
    return njit(signature_or_function, **options)


def jit_module(**options: Any) -> None:
    """Apply `jit(**options)` to each function that the calling module has defined so far."""
    scope = sys._getframe(1).f_globals
    for name, value in list(scope.items()):
        if isinstance(value, FunctionType) and value.__module__ == scope["__name__"]:
            scope[name] = jit(value, **options)


@overload
def dpjit(signature_or_function: "_Signatures" = None, **options: Any) -> "_Offloader": ...
@overload
def dpjit(signature_or_function: Callable[..., Any], **options: Any) -> "OffloadDispatcher": ...
def dpjit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function whose array work runs on the device that its arrays are on.

    It takes `njit`'s signatures and options. With host arrays, or none, it is `parallel=True`.
    """
    from ferrule._offload.dispatcher import make

    if not options.setdefault("parallel", True):
        raise ValueError("dpjit is always parallel; use njit for one thread")
    return _decorator(make, signature_or_function, options)


def cfunc(sig: Any, **options: Any) -> Callable[[Any], Any]:
    """Compile a function now, for C to call through its `address`, `ctypes` or `cffi`.

    It takes `njit`'s options. An exception is reported as unraisable, and C gets zero.
    """
    from ferrule._foreign.cfunc import CFunc

    compiler_options(options)
    typ = types.FunctionType(sig)
    return lambda function: CFunc(function, typ, options).compile()


def vectorize(ftylist_or_function: Any = (), **options: Any) -> Any:
    """Make a NumPy ufunc from a function of scalars. Use it as `@vectorize` or with signatures.

    Without signatures it gains a loop for each list of dtypes that it is called with. With them,
    operands are cast to the first that holds them safely.

    It takes `njit`'s options, and:
        target: "cpu", "parallel" to share the items among threads, or "cuda".
        identity: 0 or 1, where reductions start; or "reorderable" to reduce several axes without.
    """
    if callable(ftylist_or_function) and not isinstance(ftylist_or_function, types.Type):
        return _ufunc_decorator((), None, options)(ftylist_or_function)
    return _ufunc_decorator(ftylist_or_function, None, options)


def guvectorize(*signatures_and_layout: Any, **options: Any) -> Any:
    """Make a generalised ufunc from a function that fills its last arguments, the outputs.

    Use it as `@guvectorize(signatures, "(m,n),(n)->(m)")`. With the layout alone, each call must
    pass the outputs. It takes `vectorize`'s options, and:
        writable_args: the names or positions of the inputs that the function writes to.
    """
    if len(signatures_and_layout) not in (1, 2) or not isinstance(signatures_and_layout[-1], str):
        raise TypeError("guvectorize takes a layout such as '(n)->()', after any signatures")
    *signatures, layout = signatures_and_layout
    return _ufunc_decorator(signatures[0] if signatures else (), layout, options)


def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    """Make a function of arrays from a kernel whose indices are relative to each point.

    Options:
        neighborhood: the least and greatest offset along each axis, unless all are constants.
        cval: the value of the border, where the kernel would reach outside the array.
        standard_indexing: the names of the arrays whose indices are not relative.
    """
    from ferrule._functions.stencils import Stencil

    if callable(func_or_mode):
        return Stencil(func_or_mode, **options)
    if func_or_mode != "constant":
        raise ValueError(f"Unsupported mode style {func_or_mode!r}: the only one is 'constant'")
    return lambda function: Stencil(function, **options)


def _ufunc_decorator(signatures: Any, layout: str | None, options: dict[str, Any]) -> Any:
    from ferrule.ufuncs._base import check_options
    from ferrule.ufuncs._host import DUFunc, GUFunc

    check_options(options)
    cls: Any = DUFunc if layout is None else GUFunc
    if options.get("target") == "cuda":
        from ferrule.ufuncs._cuda import CUDAUFunc as cls
    is_one = isinstance(signatures, (str, types.Signature)) or (
        isinstance(signatures, tuple) and signatures and isinstance(signatures[0], types.Type)
    )
    every = [signatures] if is_one else list(signatures or ())

    def decorate(function: Any) -> Any:
        made = cls(function, layout, **options)
        for signature in every:
            made.add(tuple(signature) if isinstance(signature, list) else signature)
        if every:
            made.disable_compile()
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
