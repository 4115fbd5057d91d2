"""Makes a public module the home of its classes and functions.

Pickles and reprs then name that module, and not the private one that defines them, which may move.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)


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


def public(home: str) -> Callable[[_Class], _Class]:
    """Do the same for a class that may have instances before its home is imported."""

    def decorate(cls: _Class) -> _Class:
        _move(cls, cls.__module__, home)
        return cls

    return decorate
