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


def _map_one(function: Any, iterable: Any, /) -> Any:
    for item in iterable:
        yield function(item)


def _map_several(function: Any, /, *iterables: Any) -> Any:
    for items in zip(*iterables):
        yield function(*items)


@overload(map)
def _map(function: Any, iterable: Any, /, *more: Any) -> Impl:
    return _map_several if more else _map_one


def _kept(function: Any, iterable: Any, /) -> Any:
    for item in iterable:
        if item if function is None else function(item):
            yield item


@overload(filter)
def _filter(function: Any, iterable: Any, /) -> Impl:
    return _kept
