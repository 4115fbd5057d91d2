"""What a run leaves behind, and the exact comparison of two such outcomes."""

from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

# Only generated statements raise exactly these, so their arguments are compared too.
_OWN_ERRORS = (RuntimeError, ArithmeticError)


class Outcome(NamedTuple):
    error: type[BaseException] | None
    result: Any  # for an exception, its arguments if they are the program's
    memory: list[Any]  # the whole buffers that the arguments are views of
    message: str = ""


def _fetched(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return type(value)(map(_fetched, value))
    return value.copy_to_host() if hasattr(value, "copy_to_host") else value


def observe(function: Callable[..., Any], given: CodeType, place: Callable = np.asarray) -> Outcome:
    """Call the function on new memory, each buffer of which has gone through `place`."""

    def buffer(dtype: str, count: int, pattern: list[Any]) -> Any:
        return place(np.tile(np.array(pattern, dtype), count // len(pattern) + 1)[:count])

    names = {"np": np, "buffer": buffer}
    exec(given, names)  # noqa: S102
    args, memory = names.pop("args"), names.pop("memory")
    try:
        result = function(*args)
    except Exception as error:  # noqa: BLE001
        own = error.args if type(error) in _OWN_ERRORS else None
        return Outcome(type(error), own, _fetched(memory), str(error))
    return Outcome(None, _fetched(result), _fetched(memory))


def _same_array(got: Any, want: np.ndarray) -> bool:
    if not isinstance(got, np.ndarray) or (got.dtype, got.shape) != (want.dtype, want.shape):
        return False
    if got.tobytes() == want.tobytes():
        return True
    if want.dtype.kind != "f":
        return False
    equal = (got == want) & (np.signbit(got) == np.signbit(want))
    return bool((equal | (np.isnan(got) & np.isnan(want))).all())


def is_same(got: Any, want: Any) -> bool:
    """The same kind, dtype, shape and bits, and for a dict the same order. All NaNs are one."""
    if isinstance(want, np.ndarray):
        return _same_array(got, want)
    if isinstance(want, dict):
        return isinstance(got, Mapping) and is_same(list(got.items()), list(want.items()))
    if type(got) is not type(want):
        return False
    if isinstance(want, (tuple, list)):
        return len(got) == len(want) and all(map(is_same, got, want))
    return repr(got) == repr(want) if isinstance(want, float) else got == want


def difference(got: Outcome, want: Outcome) -> str | None:
    if got.error is not want.error:
        return f"raised {got.error} {got.message!r}, not {want.error} {want.message!r}"
    if not is_same(got.result, want.result):
        return f"gave {got.result!r}, not {want.result!r}"
    if not is_same(got.memory, want.memory):
        return f"left the memory as {got.memory!r}, not {want.memory!r}"
    return None
