"""The built-ins that make a generator, and those that cannot ask for its length."""

from typing import Any

from ferrule import types
from ferrule.extending import overload
from ferrule.prelude.common import Impl


def _each(iterable: Any, /) -> Any:
    yield from iterable


@overload(iter)
def _iter(iterable: Any, /) -> Impl:
    return (lambda iterable, /: iterable) if isinstance(iterable, types.Generator) else _each


@overload(min)
def _min(items: Any, /, *more: Any, **keywords: Any) -> Impl:
    if isinstance(items, types.Generator) and not more and not keywords:
        return lambda items, /: min(item for item in items)
    return None


@overload(max)
def _max(items: Any, /, *more: Any, **keywords: Any) -> Impl:
    if isinstance(items, types.Generator) and not more and not keywords:
        return lambda items, /: max(item for item in items)
    return None
