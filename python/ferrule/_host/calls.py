"""What a call, a method or an attribute means, when no rule of the compiler takes it."""

import sys
from enum import EnumType
from importlib import import_module
from types import FunctionType
from typing import Any

from ferrule import _core, types
from ferrule._compiler import registry
from ferrule._compiler.template import Params, Template, advised
from ferrule._host.values import KNOWN_MODULES, NUMBER_KINDS, enums, load_prelude

_Target = tuple[Any, ...] | None


def _operands(args: Params) -> str:
    """Say whether they are all numbers, or the first that is not is an array of numbers."""
    for arg in args:
        if arg.kind not in NUMBER_KINDS:
            return "arrays" if arg.kind == "array" and arg.item.kind in NUMBER_KINDS else "any"
    return "numbers"


def _load_member(receiver: _core.NativeType, name: str) -> None:
    load_prelude(f".{name}", _operands((receiver,)))


def resolve_object(callee: _core.NativeType, args: Params, keywords: tuple[str, ...]) -> _Target:
    function, name = callee.object, callee.text
    if "." in name:
        load_prelude(name)
    if name == "dict.fromkeys":  # Each read of a class method gives a new object.
        function = import_module("ferrule.prelude.dicts").fromkeys
    if isinstance(function, type) and issubclass(function, types.Type):
        function = import_module("ferrule.prelude.type_expressions").constructor(function)
    overloads = registry.of_function(function)
    target = registry.choose(overloads, name, tuple(map(_core.strong_type, args)), keywords)
    if target is not None:
        return target
    if isinstance(function, _core.Dispatcher):
        return function._template.target(name, args, keywords)  # type: ignore[attr-defined]
    if isinstance(function, EnumType):
        return Template(enums().by_value(function), {}).target(name, args, keywords)
    if not isinstance(function, FunctionType):
        return None
    template = getattr(function, "_ferrule_template", None)
    if template is not None and template.function is function:  # `wraps` copies attributes.
        return template.target(name, args, keywords)
    package = (function.__module__ or "").partition(".")[0]
    if overloads or package in KNOWN_MODULES:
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
    load_prelude(name, _operands(args) if name.startswith("operator.") else "any")
    for arg in args:
        if arg.kind in _OPERATORS_BY_KIND:
            import_module(f"ferrule.prelude.{_OPERATORS_BY_KIND[arg.kind]}")
    module, _, member = name.rpartition(".")
    function = getattr(sys.modules.get(module), member, None)
    return registry.choose(registry.of_function(function), name, args, keywords)


def own_member(receiver: _core.NativeType, name: str, is_method: bool) -> Template | None:
    function = receiver.object._member(name, is_method) if receiver.kind == "defined" else None
    if function is None:
        return None
    return getattr(function, "_template", None) or Template(function, {})


def resolve_method(name: str, args: Params, keywords: tuple[str, ...]) -> _Target:
    if own := own_member(args[0], name, True):
        return own.target(name, args, keywords)
    _load_member(args[0], name)
    return registry.choose(registry.methods.find(args[0], name), name, args, keywords)


def resolve_attribute(name: str, args: Params, keywords: tuple[str, ...]) -> _Target:
    if own := own_member(args[0], name, False):
        return own.target(name, args, keywords)
    _load_member(args[0], name)
    return registry.choose(registry.attributes.find(args[0], name), name, args, keywords)


def has_method(receiver: _core.NativeType, name: str) -> bool:
    _load_member(receiver, name)
    return bool(own_member(receiver, name, True) or registry.methods.find(receiver, name))
