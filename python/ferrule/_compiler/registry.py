"""The registered overloads, and the choice among them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

from ferrule import _core, types
from ferrule._compiler.options import compiler_options
from ferrule._compiler.template import (
    Params,
    Template,
    are_particular,
    compiling,
    is_library,
    misfit,
)
from ferrule.errors import TypingError


def check_function(function: object, context: str) -> None:
    if not isinstance(function, FunctionType):
        raise TypeError(f"{context} a Python function, not {function!r}")


class Overload:
    def __init__(
        self, typer: Callable[..., Any], options: Mapping[str, Any], prefers_literals: bool
    ) -> None:
        if options:
            compiler_options(options)  # A bad option is reported where it is written.
        self.typer, self.options, self.prefers_literals = typer, options, prefers_literals
        self._answers: dict[tuple[Params, tuple[str, ...]], Template | None] = {}

    def attempts(self, args: Params) -> Iterable[Params]:
        plain = tuple(arg.plain for arg in args)
        return dict.fromkeys((args, plain) if self.prefers_literals else (plain, args))

    def template(self, name: str, args: Params, keywords: tuple[str, ...]) -> Template | None:
        if (args, keywords) not in self._answers:
            self._answers[args, keywords] = self._ask(name, args, keywords)
            if are_particular(args):
                compiling.keep_for_a_while(self._answers, (args, keywords))
        return self._answers[args, keywords]

    def _ask(self, name: str, args: Params, keywords: tuple[str, ...]) -> Template | None:
        wrapped = [types._wrap(arg) for arg in args]
        split = len(args) - len(keywords)
        positional, named = wrapped[:split], dict(zip(keywords, wrapped[split:], strict=True))
        try:
            function = self.typer(*positional, **named)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            # The typing function never ran: the call does not fit its parameters.
            message = f"{name}() {str(error).partition('() ')[2] or error}"
            raise misfit(message.removeprefix("builtins."), self.typer, keywords) from None
        if function is None:
            return None
        function = function.py_func if isinstance(function, _core.Dispatcher) else function
        check_function(function, f"an overload of {name} must return None or")
        has_literals = any(arg != arg.plain for arg in args)
        return Template(function, self.options, self.prefers_literals or has_literals)


def choose(
    overloads: Iterable[Overload], name: str, args: Params, keywords: tuple[str, ...]
) -> tuple[Any, ...] | None:
    """Give the target of the first overload that takes the call, trying users' ones first."""
    refusal = None
    for overload in sorted(overloads, key=lambda overload: is_library(overload.typer)):
        for attempt in overload.attempts(args):
            try:
                template = overload.template(name, attempt, keywords)
                if template is not None and (attempt == args or not template.needs_literals):
                    return template.target(name, attempt, keywords)
            except TypingError as error:
                refusal = refusal or error
            except Exception:
                # It is asked again once the types of empty containers are known.
                if not any(arg.is_open for arg in args):
                    raise
    if refusal is not None:
        raise refusal
    return None


class _Members:
    """Overloads of methods, or of attributes."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[tuple[Any, Overload]]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def add(self, typ: Any, name: str, overload: Overload) -> None:
        if not isinstance(typ, types.Type) and not (
            isinstance(typ, type) and issubclass(typ, types.Type)
        ):
            raise TypeError(f"expected a type or a class of types, not {typ!r}")
        self._by_name.setdefault(name, []).append((typ, overload))

    def find(self, receiver: _core.NativeType, name: str) -> list[Overload]:
        forms = types._wrap(receiver), types._wrap(receiver.plain)
        return [
            overload
            for typ, overload in self._by_name.get(name, ())
            if any(
                isinstance(form, typ) if isinstance(typ, type) else form == typ for form in forms
            )
        ]


methods, attributes = _Members(), _Members()

# By id, since a callable need not be hashable. Holding it keeps the id from being used again.
_functions: dict[int, tuple[object, list[Overload]]] = {}


def add_function(function: object, overload: Overload) -> None:
    _functions.setdefault(id(function), (function, []))[1].append(overload)


def of_function(function: object) -> list[Overload]:
    registered = _functions.get(id(function), (None, []))[1]
    # An object may keep its own, so that the two are freed together.
    has_own = hasattr(type(function), "_ferrule_overload")
    return [*registered, function._ferrule_overload] if has_own else registered  # type: ignore[attr-defined]


_MEMBERS = {"method": methods, "attribute": attributes}


def registered() -> Iterator[tuple[str, Any, Overload]]:
    """Give each overload with its kind and subject: a function, or a type and a member's name."""
    for function, overloads in list(_functions.values()):
        yield from (("function", function, overload) for overload in overloads)
    for kind, members in _MEMBERS.items():
        for name, entries in list(members._by_name.items()):
            yield from ((kind, (typ, name), overload) for typ, overload in entries)


def register(kind: str, subject: Any, overload: Overload) -> None:
    """Add what `registered` gave in another process."""
    if kind == "function":
        add_function(subject, overload)
    else:
        _MEMBERS[kind].add(subject[0], subject[1], overload)
