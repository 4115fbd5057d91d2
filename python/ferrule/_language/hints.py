"""Functions that tell the compiler something. This is what the interpreter runs."""

from contextlib import nullcontext
from typing import TypeVar

_T = TypeVar("_T")


def literally(obj: _T) -> _T:
    """Have the function compiled for each value of this integer, bool or string."""
    return obj


def literal_unroll(container: _T) -> _T:
    """In a `for`, compile the body once for each item of a tuple, whose types may differ."""
    return container


def objmode(**outputs: object) -> nullcontext[None]:
    """Have the interpreter run a `with` block. Each keyword gives the type of a variable it sets."""
    return nullcontext()
