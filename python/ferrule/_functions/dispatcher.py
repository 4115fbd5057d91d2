"""The object that a decorator puts in a function's place."""

import functools
from collections import Counter
from collections.abc import Mapping
from types import CellType, FunctionType
from typing import TYPE_CHECKING, Any

from ferrule import _core, config, types
from ferrule._compiler.options import compiler_options
from ferrule._compiler.template import Params, Template, compiling
from ferrule._functions.inspection import Inspectable
from ferrule._functions.portable import Portable
from ferrule._types.base import read_signature

if TYPE_CHECKING:
    from ferrule._compiler.disk_cache import Stats
    from ferrule._reports.explaining import Report


class CompileResult:
    """One specialisation, as `Dispatcher.overloads` gives it."""

    def __init__(self, dispatcher: "Dispatcher", signature: types.Signature) -> None:
        self._dispatcher, self.signature = dispatcher, signature

    @property
    def entry_point(self) -> "Dispatcher":
        """A function that has only this specialisation."""
        return self._dispatcher.compile(self.signature)


class Dispatcher(_core.Dispatcher, Inspectable, Portable):
    """A function that is compiled for each list of argument types that it is called with."""

    __name__: str
    __qualname__: str

    def __init__(self, py_func: FunctionType, options: Mapping[str, Any] | None = None) -> None:
        functools.update_wrapper(self, py_func)
        self.targetoptions = {**(options or {}), "nopython": True}
        self._template = Template(py_func, self.targetoptions)
        self._has_weak_scalars = self._template.options["weak_scalars"]
        self._declared_results: dict[Params, _core.NativeType | None] = {}

    def __repr__(self) -> str:
        return f"Dispatcher({self.py_func!r})"

    @property
    def nopython_signatures(self) -> list[types.Signature]:
        """The argument and result types of each specialisation."""
        return [
            types.Signature(types._wrap(made.result.plain), map(types._wrap, params))
            for params, made in list(self._template.specializations.items())
            if made.result is not None
        ]

    @property
    def signatures(self) -> list[tuple[types.Type, ...]]:
        """The argument types of each specialisation."""
        return [signature.args for signature in self.nopython_signatures]

    @property
    def overloads(self) -> dict[tuple[types.Type, ...], Any]:
        """Each specialisation, by its argument types."""
        return {each.args: CompileResult(self, each) for each in self.nopython_signatures}

    @property
    def stats(self) -> "Stats":
        """The cache's folder, and its hits and misses by argument types."""
        from ferrule._compiler.disk_cache import Stats

        if self._template.cache is None:
            return Stats(None, Counter(), Counter(self.signatures))
        for params in self._declared_results:
            self._compile_for(params)
        return self._template.cache.stats()

    def enable_caching(self) -> None:
        """Do as `cache=True` does, for what is compiled from now on."""
        with compiling:
            self._template.enable_caching()
            self.targetoptions["cache"] = True

    def compile(self, sig: Any) -> "Dispatcher":
        """Compile for a signature now, and give a function that has only that specialisation."""
        params, result = read_signature(sig)
        single = type(self)(self.py_func, self.targetoptions)
        single._template.specializations[params] = self._compile_exactly(params, result)
        single._declared_results[params] = result
        single.disable_compile()
        return single

    def recompile(self) -> None:
        """Compile every specialisation again, with globals and `targetoptions` as they are now."""
        with compiling:
            self._read_options()
            template = self._template
            old, could_specialize = template.specializations, template.can_specialize
            template.specializations, template.can_specialize = {}, True
            try:
                for params in old:
                    self._compile_exactly(params, self._declared_results.get(params))
            except BaseException:
                template.specializations = old
                raise
            finally:
                template.can_specialize = could_specialize
                self._forget_routes()

    def disable_compile(self, val: bool = True) -> None:
        """Make no more specialisations, and convert arguments to suit the ones that exist."""
        with compiling:
            if val and not self._template.specializations:
                raise RuntimeError(f"{self.__name__}() has not been compiled for any types")
            self._template.can_specialize = not val
            self._forget_routes()

    def explain(self, signature: Any = None) -> "Report":
        """Say, by source line, what the compiler did with one specialisation or with each."""
        from ferrule._reports.explaining import Report, explain

        with compiling:
            if signature is None:
                chosen = self._inspected(None)
            else:
                params, result = read_signature(signature)
                chosen = {params: self._compile_exactly(params, result)}
            if not chosen:
                raise ValueError(
                    f"call {self.__name__}() before explaining it, or give a signature"
                )
            return Report(explain(self.py_func, *each) for each in chosen.items())

    def _read_options(self) -> None:
        options = self._template_options()
        if compiler_options(options)["weak_scalars"] != self._has_weak_scalars:
            raise ValueError("promotion cannot be changed: it decides the types of the arguments")
        self._template.set_options(options)

    def _template_options(self) -> Mapping[str, Any]:
        return self.targetoptions

    def _recipe(self) -> tuple[Any, ...]:
        return type(self), (self.py_func, self.targetoptions)

    def _state(self) -> tuple[bool, list[types.Signature]]:
        """Give the signatures that decide a result: all if they are fixed, or those with one."""
        can_specialize, signatures = self._template.can_specialize, []
        for params in list(self._template.specializations):
            result = self._declared_results.get(params)
            if result is not None or not can_specialize:
                signatures.append(types.Signature(types._wrap(result), map(types._wrap, params)))
        return can_specialize, signatures

    def _restore(self, state: tuple[bool, list[types.Signature]]) -> None:
        functools.update_wrapper(self, self.py_func)
        self._template.can_specialize, signatures = state
        self._declared_results = dict(map(read_signature, signatures))
        for params, result in self._declared_results.items():
            self._template.specialize(params, result)

    def _resume(self) -> None:
        for params in self._declared_results:
            self._template.specializations[params].infer()

    def _compile_exactly(
        self, params: Params, result: _core.NativeType | None
    ) -> _core.Specialization:
        with compiling:
            if params not in self._template.specializations:
                if not self._template.can_specialize:
                    raise RuntimeError("compilation disabled")
                self._template.specialize(params, result)
                self._declared_results[params] = result
            return self._compile_for(params)

    def _declare(self, params: Params) -> None:
        """Type a decorator's signature. Many are never called, so their code waits for a call."""
        # What is wrong with a parallel loop is found after typing.
        if self._template.options["parallel"] or config.EXPLAIN:
            self._compile_for(params)
        else:
            self._template.specializations[params].infer()

    def _compile_for(self, args: Params) -> _core.Specialization:
        """Called by the extension for argument types that it has not met."""
        with compiling:
            made = self._template.select(self._template.closed(args))
            warnings = made.compile()
        if config.EXPLAIN:
            from ferrule._reports.explaining import explain_at_exit

            explain_at_exit(self._template, made)
        if warnings:
            from ferrule._compiler.diagnostics import warn

            warn(warnings)
        return made

    def _learn_literals(self, error: Exception, *values: object) -> bool:
        """Called by the extension when a call does not compile. Should it try again?"""
        from ferrule._compiler.literals import NEED, needed_arguments

        chosen = needed_arguments(self._template, values) if NEED in str(error) else None
        self._literal_arguments |= sum(1 << i for i in chosen or ())
        return chosen is not None

    def _listing(self, stage: str, signature: Any = None) -> str:
        """Give a specialisation, by default the only one, as text at a stage of compilation."""
        with compiling:
            if signature is not None:
                made = self._template.specialize(*read_signature(signature))
            elif len(self._template.specializations) == 1:
                [made] = self._template.specializations.values()
            else:
                raise ValueError("a signature is needed unless there is exactly one specialisation")
            return made.listing(getattr(_core, f"STAGE_{stage.upper()}"))


def _knowing_its_name(dispatcher: Dispatcher) -> FunctionType:
    """Give the function as it will be once the decorator has returned and its name is bound."""
    function = dispatcher.py_func
    name, code = function.__name__, function.__code__

    def is_stale(value: object) -> bool:
        return isinstance(value, Dispatcher) and value.__qualname__ == function.__qualname__

    namespace, cells = function.__globals__, list(function.__closure__ or ())
    if name in code.co_freevars:
        index = code.co_freevars.index(name)
        if cells[index] != CellType() and not is_stale(cells[index].cell_contents):
            return function
        cells[index] = CellType(dispatcher)
    elif name in code.co_names and name == function.__qualname__:
        is_bound = name in namespace or name in function.__builtins__
        if is_bound and not is_stale(namespace.get(name)):
            return function
        namespace = namespace | {name: dispatcher}
    else:
        return function
    twin = FunctionType(code, namespace, name, function.__defaults__, tuple(cells))
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def _make(function: Any, options: Mapping[str, Any], signatures: list[Any] | None) -> Dispatcher:
    return _with_signatures(Dispatcher(function, options), signatures)


def _with_signatures(dispatcher: Dispatcher, signatures: list[Any] | None) -> Dispatcher:
    if signatures:
        with compiling:
            template = dispatcher._template
            template.function = _knowing_its_name(dispatcher)
            # All are declared first, so that one may call another.
            declared = dispatcher._declared_results = dict(map(read_signature, signatures))
            for params, result in declared.items():
                template.specialize(params, result)
            for params in declared:
                dispatcher._declare(params)
            template.function = dispatcher.py_func
            dispatcher.disable_compile()
    return dispatcher
