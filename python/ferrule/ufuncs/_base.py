"""What ufuncs have in common, whatever their target: a function, a layout and a list of loops."""

import functools
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from ferrule import _core, types
from ferrule._compiler.options import compiler_options
from ferrule._compiler.registry import Overload, check_function
from ferrule._compiler.template import Params, advised, compiling
from ferrule._functions.portable import Portable
from ferrule._types.base import read_signature
from ferrule.errors import TypingError
from ferrule.ufuncs._choice import (
    Fits,
    Fixed,
    Operand,
    as_asked,
    choose,
    is_allowed,
    is_same,
    own_dtype,
    tests_for,
)
from ferrule.ufuncs._layout import Layout, read_layout
from ferrule.ufuncs._loops import Loop

# NumPy's PyUFunc_None and the rest.
IDENTITIES = {None: -1, 0: 0, 1: 1, "reorderable": -2}
_MOST_OPERANDS = 64
_OWN_OPTIONS = ("identity", "target", "writable_args")


def check_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Give those that are for the compiler."""
    if options.get("target", "cpu") not in ("cpu", "parallel", "cuda"):
        raise ValueError(f"Unsupported target: {options['target']}; use cpu, parallel or cuda")
    if options.get("identity") not in tuple(IDENTITIES):
        identity = options["identity"]
        raise ValueError(f"Invalid identity value {identity!r}; use None, 0, 1 or 'reorderable'")
    others = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    compiler_options(others)
    return others


def _positions(writable_args: Any, names: Sequence[str], nin: int) -> set[int]:
    found = set()
    for given in writable_args:
        position = names.index(given) if given in names else given
        if not isinstance(position, int) or not 0 <= position < nin:
            raise RuntimeError(
                f"Specified writable arg {given} is not among the inputs {list(names[:nin])}"
            )
        found.add(position)
    return found


class Vectorized(Portable):
    """Without a layout, the function takes items and returns one."""

    __name__: str
    __qualname__: str

    def __init__(self, py_func: Any, layout: str | None = None, **options: Any) -> None:
        function: FunctionType = getattr(py_func, "py_func", py_func)
        check_function(function, "a ufunc is made from")
        functools.update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options
        self._compiler_options = check_options(options)
        self._maps_items = layout is None
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        self._layout = Layout(((),) * len(names), ((),)) if layout is None else read_layout(layout)
        self.signature = None if layout is None else str(self._layout)
        self.nin, self.nout = map(len, self._layout)
        self.nargs = self.nin + self.nout
        if not names or self.nargs > _MOST_OPERANDS:
            raise TypeError(f"{self.__name__}() must name from 1 to {_MOST_OPERANDS - 1} inputs")
        if layout is not None and self.nargs != len(names):
            raise TypeError(
                f"the layout {layout!r} has {self.nargs} operands, "
                f"but {self.__name__}() takes {len(names)}"
            )
        if layout is None and options.get("writable_args"):
            raise TypeError("writable_args is an option of guvectorize alone")
        self._writable = _positions(options.get("writable_args", ()), names, self.nin)
        self._written = (*sorted(self._writable), *range(self.nin, self.nargs))
        self.reorderable = options.get("identity") is not None
        self.identity = (
            None if options.get("identity") == "reorderable" else options.get("identity")
        )
        self._loops: list[Loop] = []
        self._declared: list[Loop] = []
        self._frozen = self._is_typing = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.__name__!r}>"

    @property
    def types(self) -> list[str]:
        """The dtypes of each loop, as NumPy writes them."""
        return list(map(str, self._loops))

    @property
    def ntypes(self) -> int:
        return len(self._loops)

    def add(self, sig: Any) -> None:
        """Give the ufunc a loop for a signature. It is typed now, and compiled when it first runs."""
        with compiling:
            if self._frozen:
                raise RuntimeError(f"compilation disabled for {self!r}")
            self._declared.append(self._add(*read_signature(sig)))

    def disable_compile(self) -> None:
        """Make no more loops, and convert operands to suit the ones that exist."""
        if not self._loops:
            raise RuntimeError(f"{self.__name__}() has not been compiled for any types")
        self._frozen = True

    def build_ufunc(self) -> "Vectorized":
        return self

    def _compile_for_argtys(self, argtys: Any, return_type: Any = None) -> None:
        """Packages call this of Numba's ufuncs, and set `_frozen` afterwards."""
        self.add(types.Signature(return_type, argtys))

    # Loops

    def _check_params(self, params: Params) -> None:
        cores = self._layout.inputs if self._maps_items else self._layout.cores
        if len(params) != len(cores):
            raise TypeError(
                f"the signature has {len(params)} argument type(s), "
                f"but {self.__name__}() takes {len(cores)}"
            )
        for k, (param, core) in enumerate(zip(params, cores, strict=True)):
            item, rank = (param.item, param.ndim) if param.kind == "array" else (param, None)
            ranks = [len(core)] if core else [None] if self._maps_items else [None, 1]
            if rank not in ranks or not hasattr(types._wrap(item), "__numpy_dtype__"):
                wanted = f"a {len(core)}-d array" if core else "a scalar"
                raise TypeError(
                    f"type and shape signature mismatch for arg #{k + 1} of {self.__name__}(): "
                    f"expected {wanted}, not {param.name}"
                )

    def _new_loop(self, params: Params, result: _core.NativeType | None) -> Loop:
        self._check_params(params)
        options = self._compiler_options
        return Loop(self.py_func, options, self._layout, self._written, params, result)

    def _add(self, params: Params, result: _core.NativeType | None) -> Loop:
        if self._is_typing:
            advice = "put the recursion in an @njit function, and call that"
            raise advised(f"the ufunc {self.__name__}() cannot call itself", advice)
        loop, self._is_typing = self._new_loop(params, result), True
        try:
            if not self._maps_items and loop.result.kind != "none":
                raise TypeError(f"gufunc kernel must have void return type, not {loop.result.name}")
            loop.infer()
        finally:
            self._is_typing = False
        return self._keep(loop)

    def _keep(self, loop: Loop) -> Loop:
        known = next((old for old in self._loops if old.dtypes == loop.dtypes), loop)
        if known is loop and loop.dtypes:
            self._loops.append(loop)
        return known

    def _exact_loop(self, operands: Sequence[Operand]) -> Loop:
        """Give the loop for just these types, whatever has been called before."""
        dtypes = tuple(map(own_dtype, operands))
        if len(dtypes) < self.nargs and not self._maps_items:
            raise TypeError(
                f"Too few arguments for function '{self.__name__}': it has no signatures, "
                "so it needs its outputs to know their types"
            )
        for loop in self._loops:
            if loop.dtypes[: len(dtypes)] == dtypes:
                return loop
        params = []
        for k, (dtype, core) in enumerate(zip(dtypes, self._layout.cores, strict=False)):
            try:
                item = _core.typeof(np.empty(0, dtype)).item
            except TypingError as error:
                raise TypingError(f"operand {k + 1} of {self.__name__}(): {error}") from None
            rank = len(core) or int(k in self._written)
            params.append(_core.array_type(item, rank, "A", False, False) if rank else item)
        with compiling:
            return self._add(tuple(params), None)

    @property
    def _prefers_exact(self) -> bool:
        """Whether a loop that needs no cast goes before an earlier one, which is as in Numba."""
        return not self._maps_items or self.targetoptions.get("target", "cpu") != "cpu"

    def _select(
        self, operands: Sequence[Operand], fixed: Fixed = (), tests: Sequence[Fits] = ()
    ) -> Loop:
        """`operands` are the inputs, then any outputs."""
        inputs, fixed = operands[: self.nin], fixed or (None,) * self.nargs
        if not self._frozen:
            exact = self._exact_loop(as_asked(operands, fixed))
            loop = exact if is_allowed(exact, fixed) else None
        else:
            is_exact = self._prefers_exact and not any(isinstance(x, type) for x in inputs)
            tests = [is_same] * is_exact + list(tests or tests_for(inputs))
            loop = choose(self._loops, inputs, fixed, tests)
        if loop is None:
            given = ", ".join(getattr(x, "__name__", None) or str(x) for x in inputs)
            asked = " and the dtypes that were asked for" if any(fixed) else ""
            raise TypeError(
                f"ufunc {self.__name__!r} not supported for the input types ({given}){asked}: "
                f"they cannot be cast safely to any of its loops, {', '.join(self.types)}"
            )
        return loop

    def _reduction_dtype(self, item: np.dtype[Any], asked: np.dtype[Any] | None) -> np.dtype[Any]:
        """Give the dtype in which items combine: one whose loop gives what it takes."""
        if self.nin != 2 or self.nout != 1 or any(self._layout.cores):
            raise ValueError(f"{self.__name__}() must map two items to one to combine items")
        dtype, tried = item if asked is None else asked, []
        while dtype not in tried:
            tried.append(dtype)
            first, _, dtype = self._select((dtype, dtype)).dtypes
            if first == dtype and (asked is None or asked == dtype):
                return dtype
        raise TypeError(f"{self.__name__}() has no loop that combines items in {tried[0]}")

    # Compiled callers

    @functools.cached_property
    def _ferrule_overload(self) -> Overload:
        from ferrule.prelude.user_ufuncs import typer_of

        return Overload(typer_of(self), {}, False)

    # Pickling

    def _recipe(self) -> tuple[Any, ...]:
        return _remake, (type(self), self.py_func, self.signature, self.targetoptions)

    def _state(self) -> tuple[bool, list[Any]]:
        loops = self._loops if self._frozen else self._declared
        return self._frozen, [loop.signature for loop in loops]

    def _restore(self, state: tuple[bool, list[Any]]) -> None:
        functools.update_wrapper(self, self.py_func, updated=())
        self._frozen, signatures = state
        self._declared = [self._keep(self._new_loop(*read_signature(s))) for s in signatures]

    def _resume(self) -> None:
        for loop in self._declared:
            loop.infer()


def _remake(cls: type, function: FunctionType, layout: str | None, options: Any) -> Any:
    return cls(function, layout, **options)
