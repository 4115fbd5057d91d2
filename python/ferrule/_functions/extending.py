"""The decorators that register overloads and intrinsics."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ferrule._compiler import registry
from ferrule._compiler.registry import Overload
from ferrule._compiler.template import Template
from ferrule._functions.dispatcher import Dispatcher

_F = TypeVar("_F", bound=Callable[..., Any])


def _registrar(
    register: Callable[[Overload], None],
    jit_options: Mapping[str, Any] | None = None,
    strict: bool = True,
    inline: Any = None,
    prefer_literal: bool = False,
    target: str = "cpu",
) -> Callable[[_F], _F]:
    if target not in ("cpu", "generic"):
        raise ValueError(f"target must be 'cpu' or 'generic', not {target!r}")
    options = dict(jit_options or {})
    if inline is not None:
        options["inline"] = inline

    def decorate(typer: _F) -> _F:
        register(Overload(typer, options, prefer_literal))
        return typer

    return decorate


def overload(func: Any, *args: Any, **options: Any) -> Callable[[_F], _F]:
    """Say how compiled code calls `func`.

    The decorated function is given the types of a call's arguments. It returns a function to compile
    in place of `func`, or None if it does not take these types; it may raise `TypingError` to say
    why not. It sees literal types first if `prefer_literal` is set, and otherwise only after it has
    declined the plain ones. `jit_options` and `inline` are `njit`'s, for the function it returns.
    """
    return _registrar(lambda made: registry.add_function(func, made), *args, **options)


def overload_method(typ: Any, attr: str, **options: Any) -> Callable[[_F], _F]:
    """Like `overload`, for a method of a type or class of types. The receiver is passed first."""
    return _registrar(lambda made: registry.methods.add(typ, attr, made), **options)


def overload_attribute(typ: Any, attr: str, **options: Any) -> Callable[[_F], _F]:
    """Like `overload_method`, for an attribute that can be read."""
    return _registrar(lambda made: registry.attributes.add(typ, attr, made), **options)


def register_jitable(function: Any = None, *, prefer_literal: bool = False, **options: Any) -> Any:
    """Let compiled code call a function that stays plain Python for everyone else.

    It takes `njit`'s options. With `prefer_literal`, it is specialised on literal arguments.
    """

    def decorate(function: Any) -> Any:
        if not is_jitted(function):
            registry.check_function(function, "register_jitable takes")
            function._ferrule_template = Template(function, options, prefer_literal)
        return function

    return decorate if function is None else decorate(function)


def is_jitted(function: object) -> bool:
    """Say whether `function` was made by `njit` or `jit`."""
    return isinstance(function, Dispatcher)


def intrinsic(function: Any = None, **options: Any) -> Any:
    """Define a function of compiled code by the LLVM IR that it writes with llvmlite.

    The decorated function is given a typing context and the types of a call's arguments. It returns
    None, or a signature and `codegen(context, builder, signature, args)`. The options are
    `overload`'s.
    """

    def decorate(function: Any) -> Any:
        from ferrule._llvm.intrinsic import Intrinsic

        registry.check_function(function, "intrinsic takes")
        return Intrinsic(function, options)

    return decorate if function is None else decorate(function)


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """Give the address of a C function that a Cython module exports."""
    from ferrule._foreign.objects import cython_address

    return cython_address(module_name, function_name)
