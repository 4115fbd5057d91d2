"""Arrays as a kernel's arguments."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any


def staged(args: tuple[Any, ...], stream: Any) -> AbstractContextManager[tuple[Any, ...]]:
    return nullcontext(args)
