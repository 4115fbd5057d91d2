"""Makes a public module the home of its classes and functions.

Pickles and reprs then name that module, and not the private one that defines them, which may move.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

_T = TypeVar("_T")


def _move(value: Any, old_home: str, home: str) -> None:
    value.__module__ = home
    for member in vars(value).values() if isinstance(value, type) else ():
        member = member.__func__ if type(member) in (staticmethod, classmethod) else member
        if isinstance(member, (type, FunctionType)) and member.__module__ == old_home:
            _move(member, old_home, home)


def publish(namespace: dict[str, Any]) -> None:
    """Adopt what a module has imported from private ones. `namespace` is its `globals()`."""
    for name, value in namespace.items():
        if name[0] == "_" or not hasattr(value, "__qualname__"):
            continue
        if value.__module__.startswith("ferrule.") and "._" in value.__module__:
            if namespace.get(value.__qualname__) is not value:
                value.__name__ = value.__qualname__ = name
            _move(value, value.__module__, namespace["__name__"])


def public(home: str) -> Callable[[_T], _T]:
    """Name the home of a class or a function where it is defined, as one that loads late must."""

    def decorate(value: _T) -> _T:
        value.__module__ = home
        return value

    return decorate
