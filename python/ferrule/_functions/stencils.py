"""The object that `stencil` puts in a kernel's place."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

from ferrule._compiler.generating import generate
from ferrule._compiler.registry import Overload, check_function
from ferrule._functions.dispatcher import Dispatcher
from ferrule._functions.portable import Portable

Neighborhood = tuple[tuple[int, int], ...]


def _read_neighborhood(given: Any) -> Neighborhood:
    try:
        pairs = tuple((operator.index(least), operator.index(most)) for least, most in given)
    except (TypeError, ValueError):
        raise TypeError(
            f"a neighborhood has a pair of integers for each axis, as ((-1, 1),), not {given!r}"
        ) from None
    if any(not -(1 << 56) < least <= most < 1 << 56 for least, most in pairs):
        raise ValueError(f"each pair of a neighborhood is (least, greatest) offset, not {given!r}")
    return pairs


class Stencil(Portable):
    """Call it with the kernel's arguments, and `out=` to write to an array that exists."""

    __name__: str

    def __init__(
        self,
        py_func: Any,
        neighborhood: Any = None,
        cval: Any = None,
        standard_indexing: str | Iterable[str] = (),
    ) -> None:
        self.py_func = function = getattr(py_func, "py_func", py_func)
        check_function(function, "a stencil is made from")
        functools.update_wrapper(self, function)
        self.neighborhood = None if neighborhood is None else _read_neighborhood(neighborhood)
        self.cval = cval
        is_one = isinstance(standard_indexing, str)
        self.standard_indexing = (standard_indexing,) if is_one else tuple(standard_indexing)
        self._names = function.__code__.co_varnames[: function.__code__.co_argcount]
        for name in self.standard_indexing:
            if name not in self._names[1:]:
                raise ValueError(
                    f"standard_indexing names {name!r}, which is not a parameter of "
                    f"{self.__name__}() after the first"
                )

    def __repr__(self) -> str:
        return f"<Stencil {self.__name__!r}>"

    def __call__(self, *args: Any, out: Any = None) -> Any:
        return self._caller(args, out)

    @functools.cached_property
    def _caller(self) -> Dispatcher:
        line = "return stencil(*args, out=out)"
        return Dispatcher(generate(self.__name__, "args, out", [line], stencil=self))

    @functools.cached_property
    def _ferrule_overload(self) -> Overload:
        from ferrule.prelude.stencils import typer_of

        return Overload(typer_of(self), {}, False)

    def _recipe(self) -> tuple[Any, ...]:
        return Stencil, (self.py_func, self.neighborhood, self.cval, self.standard_indexing)

    def _restore(self, state: None) -> None:
        functools.update_wrapper(self, self.py_func, updated=())
