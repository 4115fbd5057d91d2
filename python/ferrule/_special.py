"""Functions that tell the compiler something. This is what the interpreter runs."""

from typing import TypeVar

_T = TypeVar("_T")


def literally(obj: _T) -> _T:
    """Have the function compiled for each value of this integer, bool or string."""
    return obj


def literal_unroll(container: _T) -> _T:
    """In a `for`, compile the body once for each item of a tuple, whose types may differ."""
    return container
