"""A function whose implementation is the LLVM IR that its author's code writes."""

import functools
from collections.abc import Callable
from typing import Any

from ferrule import _core, _intrinsics, types
from ferrule._compiler.template import Template, compiling
from ferrule._functions.portable import Portable
from ferrule.errors import TypingError
from ferrule.extending import overload


def _result_of(function: Any, args: tuple[types.Type, ...]) -> types.Type:
    with compiling:
        made = Template(function, {}).specialize((types.Tuple(args)._native,))
        made.infer()
        return types._wrap(made.result and made.result.plain)


class TypingContext:
    """The first argument of an intrinsic."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Ferrule lacks the typing context's {name}")

    def resolve_value_type(self, value: Any) -> types.Type:
        return types.typeof(value)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> types.Signature:
        if kws:
            raise TypingError("resolve_function_type() takes no keyword arguments of the call")
        callee = function._native.object if isinstance(function, types.Type) else function
        return types.Signature(_result_of(lambda *args: callee(*args), tuple(args)), args)

    def can_convert(self, fromty: types.Type, toty: types.Type) -> bool | None:
        return None if _core.conversion(fromty._native, toty._native) is None else True

    def unify_types(self, *typelist: types.Type) -> types.Type | None:
        try:
            return _result_of(lambda *args: args[0][args[1]], (types.Tuple(typelist), types.intp))
        except TypingError:
            return None


class Intrinsic(Portable):
    __name__: str

    def __init__(self, definition: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, definition)
        self._definition, self._options = definition, options
        overload(self, **options)(self._implement)

    def __repr__(self) -> str:
        return f"<intrinsic {self.__name__}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{self!r} can be called only from compiled code")

    def _recipe(self) -> tuple[Any, ...]:
        return Intrinsic, (self._definition, self._options)

    def _restore(self, state: None) -> None:
        functools.update_wrapper(self, self._definition)

    def _implement(self, *args: types.Type, **keywords: types.Type) -> Any:
        from inspect import signature

        # Each argument is known by its name in the function that is made.
        names = [f"_{i}" for i in range(len(args))]
        try:
            bound = signature(self._definition).bind(None, *names, **{key: key for key in keywords})
        except TypeError as error:
            raise TypingError(f"{self.__name__}(): {error}") from None
        answer = self._definition(TypingContext(), *args, **keywords)
        if answer is None:
            return None
        if not (isinstance(answer, tuple) and len(answer) == 2 and _is_complete(answer[0])):
            raise TypingError(f"{self!r} must return None or (signature, codegen), not {answer!r}")
        scope = {"__name__": "ferrule.prelude", "_call_llvm": _intrinsics.call_llvm}
        operands = _operands(bound, answer[0], scope)
        if len(operands) != len(answer[0].args):
            raise TypingError(f"{self!r} has {len(operands)} argument(s), unlike {answer[0]}")
        scope |= zip(("_symbol", "_text", "_type", "_used"), self._generate(*answer), strict=True)
        call = f"_call_llvm(_symbol, _text, _type, {', '.join([*operands, '_used'])})"
        return eval(f"lambda {', '.join([*names, *keywords])}: {call}", scope)

    def _generate(self, signature: types.Signature, codegen: Callable[..., Any]) -> Any:
        try:
            from ferrule._llvm.context import generate
        except ModuleNotFoundError as error:
            raise TypingError(f"{self!r} needs llvmlite: {error}") from None
        try:
            return generate(signature, codegen)
        except Exception as error:
            # These types may not be the last that inference tries.
            reason = error if isinstance(error, TypingError) else _described(error, codegen)
            raise TypingError(f"{self!r} failed to generate code: {reason}") from error


def _is_complete(signature: object) -> bool:
    return isinstance(signature, types.Signature) and signature.return_type is not None


def _described(error: Exception, codegen: Callable[..., Any]) -> str:
    from traceback import extract_tb

    file = getattr(getattr(codegen, "__code__", None), "co_filename", None)
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    place = f" (at {file}:{lines[-1]})" if lines else ""
    return f"{type(error).__name__}: {error}{place}"


def _operands(bound: Any, signature: types.Signature, scope: dict[str, Any]) -> list[str]:
    """Give an expression for each of the signature's arguments. Defaults are added to `scope`."""
    operands: list[str] = []
    for name, parameter in list(bound.signature.parameters.items())[1:]:
        if parameter.kind is parameter.VAR_POSITIONAL:
            rest = bound.arguments.get(name, ())
            declared = signature.args[len(operands) :][:1]
            is_packed = any(
                isinstance(t, types.BaseTuple) and len(t) == len(rest) for t in declared
            )
            operands += [f"({''.join(f'{each}, ' for each in rest)})"] if is_packed else rest
        elif name in bound.arguments:
            operands.append(bound.arguments[name])
        elif len(operands) < len(signature.args):
            scope[f"_default_{name}"] = parameter.default
            operands.append(f"_default_{name}")
    return operands
