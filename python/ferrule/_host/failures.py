"""The errors that the extension has Python raise, and the diagnostics that stand for Python's."""

from types import FunctionType
from typing import Any, NoReturn

from ferrule import _core
from ferrule._compiler.template import compiling
from ferrule.errors import TypingError


class UnsupportedDtype(TypingError, NotImplementedError):
    """Numba raises the first for some dtypes and the second for others."""

    def __reduce__(self) -> tuple[Any, ...]:
        from ferrule import _stored

        return *_stored.call(UnsupportedDtype, *self.args), vars(self)


def refuse(reason: str) -> NoReturn:
    raise TypingError(reason)


def check_result(value: object, expected: _core.NativeType) -> None:
    """Raise unless what Python gave back converts to the type that compiled code expects."""
    try:
        if _core.conversion(_core.typeof(value), expected) is not None:
            return
    except TypingError:
        pass
    raise TypeError(f"compiled code expected {expected.name}, and got a {type(value).__name__}")


def blame_argument(function: str, parameter: str, error: BaseException) -> NoReturn:
    if isinstance(error, TypingError):
        cls = UnsupportedDtype if isinstance(error, UnsupportedDtype) else TypingError
        raise cls(f"argument '{parameter}' of {function}(): {error}")
    raise error


def explain(error: BaseException, name: str | None) -> tuple[bool, str, str | None]:
    """Give (is it a typing error, message, help) for the diagnostic that stands for `error`."""
    if not isinstance(error, TypingError):
        compiling.exception = error
        return False, type(error).__name__, None
    message = f"'{name}': {error}" if name else str(error)
    return True, message, next(iter(getattr(error, "__notes__", ())), None)


def raise_diagnostic(diagnostic: Any, missing: str | None = None) -> NoReturn:
    from ferrule._compiler.diagnostics import as_error

    if diagnostic[0] == "host" and compiling.exception is not None:
        raise compiling.exception
    if missing and not diagnostic[2]:
        from ferrule._compiler.advice import for_missing

        diagnostic = (*diagnostic[:2], for_missing(missing), *diagnostic[3:])
    raise as_error(diagnostic)


def refuse_keyword_collector(function: FunctionType) -> NoReturn:
    code = function.__code__
    place = (code.co_filename, code.co_name, code.co_firstlineno, 0, 0, None)
    message = f"{function.__name__}() takes **keywords, which is not supported"
    raise_diagnostic(("unsupported", message, "name each parameter", [place], []))


def refuse_signature(text: bytes, message: str, help: str | None, start: int, end: int) -> NoReturn:
    from ferrule._compiler.diagnostics import render_signature_error

    raise TypingError(render_signature_error(text, message, help, start, end))
