"""Plain Python functions as the operators of `ferrule.algorithms`.

A lambda is a new object each time its line runs, so it is known by its code and what it refers to.
"""

import dis
from functools import lru_cache
from hashlib import blake2b
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from ferrule._compiler import registry
from ferrule._compiler.template import compiling
from ferrule._host.values import KNOWN_MODULES
from ferrule.errors import TypingError
from ferrule.extending import register_jitable


class _Closure(NamedTuple):
    """What compiled code can call as the function with `holder`'s code and these values."""

    holder: Any
    cells: tuple[Any, ...]
    defaults: tuple[Any, ...]


_twins: dict[Any, FunctionType] = {}


def is_plain(value: object) -> bool:
    """Say whether it is a function that compiled code could not otherwise call."""
    return (
        isinstance(value, FunctionType)
        and getattr(getattr(value, "_ferrule_template", None), "function", None) is not value
        and (value.__module__ or "").partition(".")[0] not in KNOWN_MODULES
        and not registry.of_function(value)
    )


@lru_cache(maxsize=256)
def names_in(code: CodeType, opname: str) -> tuple[str, ...]:
    """Give the operands of one instruction, in the code and in its inner functions."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == opname]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += names_in(constant, opname)
    return tuple(dict.fromkeys(names))


def _fingerprint(value: Any) -> Any:
    """Equal for values that compile alike. A twin keeps alive whatever is known by its id."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.dtype, value.shape, value.strides, blake2b(value.tobytes()).digest()
    if isinstance(value, tuple):
        return type(value), *map(_fingerprint, value)
    if isinstance(value, np.generic):
        return value.dtype, value.tobytes()
    if isinstance(value, (float, complex)):
        return type(value), repr(value)
    return (type(value), value) if isinstance(value, (int, str)) else id(value)


def _snapshot(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_snapshot, value))
    return value.copy("K") if isinstance(value, np.ndarray) else value


def _cell_values(function: FunctionType) -> tuple[Any, ...]:
    try:
        return tuple(cell.cell_contents for cell in function.__closure__ or ())
    except ValueError:
        raise NameError(f"{function.__name__}() uses a variable that has no value yet") from None


def _twin(function: FunctionType, cells: Any, defaults: Any, callers: tuple[Any, ...]) -> Any:
    """Give the one jitable function with this code, these values and the present globals."""
    code, scope, keywords = function.__code__, function.__globals__, function.__kwdefaults__ or {}
    names = [name for name in names_in(code, "LOAD_GLOBAL") if name in scope]
    groups = [scope[name] for name in names], cells, defaults, keywords.values()
    values = tuple(tuple(frozen(each, (*callers, function)) for each in group) for group in groups)
    key = code, code.co_filename, *names, _fingerprint(values)
    if (twin := _twins.get(key)) is None:
        used, cells, defaults, by_keyword = _snapshot(values)
        scope = {"__name__": function.__module__, **dict(zip(names, used, strict=True))}
        twin = FunctionType(code, scope, function.__name__, defaults, tuple(map(CellType, cells)))
        twin.__kwdefaults__ = dict(zip(keywords, by_keyword, strict=True))
        twin = _twins.setdefault(key, register_jitable(twin, forceinline=True))
        compiling.keep_for_a_while(_twins, key)
    return twin


def frozen(operator: Any, callers: tuple[Any, ...] = ()) -> Any:
    """Give what compiled code can call for `operator`, with all that it refers to as constants."""
    if not is_plain(operator):
        return operator
    if operator in callers:
        raise TypingError(
            f"the operator {operator.__name__}() is recursive; decorate it with @njit"
        )
    return _twin(operator, _cell_values(operator), operator.__defaults__ or (), callers)


def closed(operator: Any) -> Any:
    """Like `frozen`, but its variables and defaults are arguments, so new values compile nothing."""
    if not is_plain(operator):
        return operator
    if operator.__code__.co_kwonlyargcount or not (operator.__closure__ or operator.__defaults__):
        return frozen(operator)
    cells, defaults = _cell_values(operator), operator.__defaults__ or ()
    holder = _twin(operator, [None] * len(cells), (), ())
    return _Closure(holder, tuple(map(frozen, cells)), tuple(map(frozen, defaults)))
