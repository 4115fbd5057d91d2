"""Functions that carry the values of their variables, and the other forms an operator can take."""

from collections.abc import Iterator
from inspect import CO_VARARGS
from types import CodeType, FunctionType
from typing import Any

from ferrule import types
from ferrule._functions.operators import _Closure, frozen, is_plain, names_in
from ferrule._intrinsics import (
    call_closure,
    call_operator,
    closure,
    each,
    inner_function,
    read_only,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    Function,
    Impl,
    chosen_dtype,
    implements,
    is_array,
    is_scalar,
    jitable,
)

implements(closure)(lambda holder, cells, defaults: _Closure(holder, cells, defaults))


@overload(inner_function)
def _inner_function(holder: Any) -> Impl:
    function = register_jitable(holder.typing_key)
    return lambda holder: function


def _check_body(code: CodeType) -> None:
    changed = [name for name in names_in(code, "STORE_DEREF") if name in code.co_freevars]
    if changed:
        raise TypingError(
            f"a function that is passed on cannot change '{changed[0]}', a variable outside it"
        )
    if code.co_kwonlyargcount:
        raise TypingError("a function that is passed on cannot have keyword-only parameters")


def _shell(holder: FunctionType, ndefaults: int, nargs: int) -> Function:
    """Give a function that defines the holder's code as an inner function, and calls it."""
    code = holder.__code__
    _check_body(code)
    most = nargs if code.co_flags & CO_VARARGS else code.co_argcount
    if not code.co_argcount - ndefaults <= nargs <= most:
        raise TypingError(
            f"the operator {code.co_name}() cannot be called with {nargs} argument(s)"
        )
    cells = "".join(f"cell{i:05}, " for i in range(len(code.co_freevars)))
    defaults = ", ".join(f"default{i}=defaults[{i}]" for i in range(ndefaults))
    items = ", ".join(f"items[{i}]" for i in range(nargs))
    scope: dict[str, Any] = {}
    exec(  # noqa: S102
        f"def shell(cells, defaults, items): ({cells}) = cells; "
        f"return (lambda {defaults}: ({cells}))({items})",
        scope,
    )
    model = scope["shell"].__code__
    shell = model.replace(
        co_consts=tuple(code if isinstance(old, CodeType) else old for old in model.co_consts),
        co_name=code.co_name,
        co_filename=code.co_filename,
        co_firstlineno=code.co_firstlineno,
    )
    return register_jitable(FunctionType(shell, holder.__globals__), inline="always")


def _protected(value: Any) -> Any:
    """Keep an operator from writing to an array: the compiler may drop or repeat its calls."""


@overload(_protected)
def _protect(value: Any) -> Impl:
    if value._native.object is _Closure:
        return lambda value: _Closure(value[0], _protected(value[1]), _protected(value[2]))
    if isinstance(value, types.BaseTuple) and not value._native.object:
        return lambda value: each(_protected, (), value)
    return (lambda value: read_only(value)) if is_array(value) else lambda value: value


@overload(call_closure)
def _call_closure(function: Any, arguments: Any) -> Impl:
    holder, counts = function[0].typing_key, (len(function[2]), len(arguments))
    shells = vars(holder).setdefault("_ferrule_shells", {})  # They are freed with it.
    shell = shells.get(counts) or shells.setdefault(counts, _shell(holder, *counts))
    return lambda function, arguments: shell(function[1], function[2], arguments)


implements(call_operator)(lambda function, arguments: call_closure(_protected(function), arguments))


def callable_form(operator: Any) -> Any:
    """Give something that compiled code can call, even for a plain Python function."""


@overload(callable_form)
def _callable_form(operator: Any) -> Impl:
    if not is_plain(function := getattr(operator, "typing_key", None)):
        return lambda operator: operator
    twin = frozen(function)
    return lambda operator: twin


def numbers_in(value: Any) -> Any:
    """Give the numbers in a closure or a tuple, as a flat tuple."""


@overload(numbers_in)
def _numbers_in(value: Any) -> Impl:
    if isinstance(value, types.BaseTuple) and len(value) > 0:
        return lambda value: numbers_in(value[0]) + numbers_in(value[1:])
    return (lambda value: (value,)) if is_scalar(value) else lambda value: ()


_applied = jitable(lambda numbers, make: make(numbers))


def rebuilder(typ: Any, places: Iterator[int]) -> Function:
    """Give the inverse of `numbers_in` for a type. It reads its numbers at `places` of a tuple."""
    if is_scalar(typ):
        place = next(places)
        return register_jitable(lambda numbers: numbers[place])
    if isinstance(typ, types.BaseTuple):
        makers = tuple(rebuilder(item, places) for item in typ.types)
        items = register_jitable(lambda numbers: each(_applied, (numbers,), makers))
        named = typ._native.object
        return register_jitable(lambda numbers: named(*items(numbers))) if named else items
    if isinstance(typ, types.DTypeSpec):
        value = chosen_dtype(typ).type
    elif typ._native.kind == "object":
        value = typ._native.object
    else:
        raise TypingError(
            f"an operator that combines items can capture only numbers and functions, not {typ}; "
            "pass an array among the items, in a tuple"
        )
    return register_jitable(lambda numbers: value)
