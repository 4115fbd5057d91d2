"""A function with its options and specialisations, and the lock under which they are made."""

import os
from _thread import RLock
from collections import deque
from collections.abc import Mapping
from functools import cached_property
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeVar

from ferrule import _core, config
from ferrule._compiler.options import compiler_options, default_options
from ferrule.errors import TypingError

if TYPE_CHECKING:
    from ferrule._compiler.disk_cache import FunctionCache

Params = tuple[_core.NativeType, ...]

_CO_VARARGS, _CO_VARKEYWORDS = 4, 8
_MOST_KEPT_FOR_A_WHILE = 512


class _Compiling:
    """Held while anything is compiled. Overloads may compile too, so it is re-entrant."""

    def __init__(self) -> None:
        self._lock = lock = RLock()
        self._depth = 0
        self.made: list[tuple[Template, Params]] = []
        # Callees that are typed only to learn what they store in an empty container.
        self.probes: dict[tuple[Template, Params], _core.Specialization] = {}
        self.exception: BaseException | None = None  # the one behind a "host" diagnostic
        self._kept_for_a_while: deque[tuple[dict[Any, Any], object]] = deque()
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )

    def __enter__(self) -> None:
        self._lock.acquire()
        self._depth += 1

    def __exit__(self, *raised: object) -> None:
        try:
            if self._depth == 1:
                self._forget_failures()
                self._forget_oldest()
        finally:
            self._depth -= 1
            self._lock.release()

    def keep_for_a_while(self, memo: dict[Any, Any], key: object) -> None:
        """Let an entry go once many newer ones have come, but never during a compilation."""
        self._kept_for_a_while.append((memo, key))

    def _forget_oldest(self) -> None:
        while len(self._kept_for_a_while) > _MOST_KEPT_FOR_A_WHILE:
            memo, key = self._kept_for_a_while.popleft()
            memo.pop(key, None)

    def _forget_failures(self) -> None:
        """Let the next call see a global that the user has defined or changed since."""
        self.exception = None
        self.probes.clear()
        while self.made:
            template, params = self.made.pop()
            made = template.specializations.get(params)
            if made is not None and made.result is None:
                del template.specializations[params]


compiling = _Compiling()

_T = TypeVar("_T")


class compiled_property(cached_property[_T]):
    """A cached property that may compile.

    Python 3.11's holds a lock of its own, which must not be taken before `compiling`.
    """

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        with compiling:
            return super().__get__(instance, owner)


def advised(message: str, advice: str | None) -> TypingError:
    """Give an error whose advice becomes the help line of the diagnostic."""
    error = TypingError(message)
    if advice:
        error.add_note(advice)
    return error


def misfit(message: str, function: Any, keywords: tuple[str, ...]) -> TypingError:
    """Give the error for a call whose arguments do not fit the function's parameters."""
    from ferrule._compiler.advice import for_keywords

    return advised(message.partition(". Did you mean")[0], for_keywords(function, keywords))


def is_library(function: object) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("ferrule.prelude")


def are_particular(types: Params) -> bool:
    """Say whether they hold a constant, a function or a class, of which there is no end."""
    return any(typ.names_objects or typ != typ.plain for typ in types)


class _Argument(int):
    """Stands for a call's argument while it is matched to a parameter."""


class Template:
    def __init__(
        self, function: FunctionType, options: Mapping[str, Any], keeps_literals: bool = False
    ) -> None:
        self.function = function
        self.keeps_literals = keeps_literals
        self.needs_literals = False  # `literally` has failed without them
        self.can_specialize = True
        self.specializations: dict[Params, _core.Specialization] = {}
        self.adapters: dict[object, Any] = {}
        self.cache: FunctionCache | None = None
        self.set_options(options)

    def set_options(self, options: Mapping[str, Any]) -> None:
        """They hold for the specialisations that are made from now on."""
        is_ours = is_library(self.function)
        self.options = compiler_options(options, is_ours) if options else default_options(is_ours)
        self._given_options = options
        if options.get("cache"):
            self.enable_caching()
        else:
            self.cache = None

    def enable_caching(self) -> None:
        if self.cache is None:
            from ferrule._compiler.disk_cache import FunctionCache

            self.cache = FunctionCache()
            for params, made in self.specializations.items():
                self.cache.serve(made, self.function, params, self.options)

    def __reduce__(self) -> tuple[Any, ...]:
        from ferrule import _stored

        return _stored.call(Template, self.function, self._given_options, self.keeps_literals)

    def specialize(
        self, params: Params, result: _core.NativeType | None = None
    ) -> _core.Specialization:
        """Give the specialisation for exactly these types. It is inferred when first needed."""
        if params not in self.specializations:
            self.specializations[params] = self.instantiate(params, result)
            compiling.made.append((self, params))
        return self.specializations[params]

    def instantiate(self, params: Params, result: _core.NativeType | None) -> _core.Specialization:
        """Give a new specialisation, which compiled callers do not see."""
        if self.function.__code__.co_flags & _CO_VARKEYWORDS:
            from ferrule._host.failures import refuse_keyword_collector

            refuse_keyword_collector(self.function)
        options = self.options
        if config.BOUNDSCHECK is not None and not options["is_library"]:
            options = options | {"boundscheck": config.BOUNDSCHECK}
        if config._IGNORE_SIGNALS:
            options = options | {"ignores_signals": True}
        made = _core.Specialization(self.function, params, result, **options)
        if self.cache is not None:
            self.cache.serve(made, self.function, params, options)
        if not options["is_library"] and not any(param.is_open for param in params):
            _dump_as_configured(self.function, params, made)
        return made

    def closed(self, args: Params) -> Params:
        """Give each empty list from Python the item type that the function stores in it."""
        if not self.can_specialize or not any(arg.is_open for arg in args):
            return args
        trial = self.instantiate(args, None)
        trial.infer()
        return trial.closed_params

    def select(self, args: Params) -> _core.Specialization:
        """Give the specialisation that takes these types, by conversion if no more may be made."""
        if self.can_specialize and any(arg.is_open for arg in args):
            if (self, args) not in compiling.probes:
                compiling.probes[self, args] = self.instantiate(args, None)
            return compiling.probes[self, args]
        if self.can_specialize or args in self.specializations:
            return self.specialize(args)
        costs = {params: _cost(args, params) for params in self.specializations}
        candidates = {params: cost for params, cost in costs.items() if cost is not None}
        if not candidates:
            known = " or ".join(f"({_names(params)})" for params in costs) or "no types"
            raise TypeError(
                f"No matching definition for argument type(s) {_names(args)}\n"
                f"{self.function.__name__}() is compiled for {known}"
            )
        return self.specializations[min(candidates, key=candidates.__getitem__)]

    def target(self, name: str, args: Params, keywords: tuple[str, ...]) -> tuple[Any, ...]:
        """Give the callee for a call in compiled code, and where each parameter's value is from."""
        declares_types = not self.can_specialize or self.options["locals"]
        if declares_types and self._given_options.get("inline") == "always":
            return self._undeclared.target(name, args, keywords)
        try:
            sources = self._sources(name, len(args) - len(keywords), keywords)
            params = tuple(self._as_parameter(_type_from(how, args, keywords)) for how in sources)
            is_new = params not in self.specializations
            if is_new and self.options["is_library"] and are_particular(params):
                compiling.keep_for_a_while(self.specializations, params)
            return self.select(params), sources
        except TypeError as error:
            raise TypingError(str(error)) from None

    @compiled_property
    def _undeclared(self) -> "Template":
        """What is always inlined is typed as part of its caller, whatever Python must pass."""
        return Template(self.function, {**self._given_options, "locals": {}}, self.keeps_literals)

    def _as_parameter(self, arg: _core.NativeType) -> _core.NativeType:
        keeps_literals = self.keeps_literals or self.needs_literals
        if self.options["weak_scalars"]:
            return arg if keeps_literals else _core.weak_parameter(arg)
        return _core.strong_type(arg) if keeps_literals else arg.plain

    def _sources(self, name: str, npositional: int, keywords: tuple[str, ...]) -> tuple[Any, ...]:
        named = {keyword: _Argument(npositional + i) for i, keyword in enumerate(keywords)}
        try:
            values = _core.bind(self.function, name, *map(_Argument, range(npositional)), **named)
        except TypeError as error:
            raise misfit(str(error), self.function, keywords) from None
        sources = [
            (_core.FROM_ARGUMENT, value, None)
            if isinstance(value, _Argument)
            else (_core.FROM_DEFAULT, 0, value)
            for value in values
        ]
        if self.function.__code__.co_flags & _CO_VARARGS:
            sources[-1] = (_core.FROM_REST, npositional - len(values[-1]), None)
        return tuple(sources)


def _type_from(source: tuple[int, int, Any], args: Params, keywords: tuple[str, ...]) -> Any:
    how, index, default = source
    if how == _core.FROM_ARGUMENT:
        return args[index]
    if how == _core.FROM_DEFAULT:
        return _core.typeof(default, True, True)
    return _core.tuple_type(args[index : len(args) - len(keywords)])


def _cost(args: Params, params: Params) -> tuple[int, ...] | None:
    conversions = list(map(_core.conversion, args, params))
    if None in conversions:
        return None
    return tuple(conversions.count(kind) for kind in (_core.UNSAFE, _core.SAFE, _core.PROMOTES))


def _dump_as_configured(function: FunctionType, params: Params, made: _core.Specialization) -> None:
    if config.DUMP_IR:
        print(f"IR DUMP: {function.__qualname__}".center(80, "-"))
        for _, text in made.annotations(False):
            print(f"{text}:" if text.startswith("label ") else f"    {text}")
    if config.DEBUG_TYPEINFER:
        print(f"TYPE INFERENCE: {heading(function, params)}".center(80, "-"))
        made.trace_types()


def heading(function: FunctionType, params: Params) -> str:
    return f"{function.__qualname__} ({_names(params)}{',' * (len(params) == 1)})"


def _names(params: Params) -> str:
    return ", ".join(param.name for param in params)
