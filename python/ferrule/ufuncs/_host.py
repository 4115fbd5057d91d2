"""Ufuncs that NumPy runs. It asks the methods here for their types and their loops."""

import dis
from _thread import _local
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import numpy as np

from ferrule import _core
from ferrule._compiler.template import compiling
from ferrule.ufuncs._base import IDENTITIES, Vectorized
from ferrule.ufuncs._choice import Fixed, Operand, is_safe, operand_of
from ferrule.ufuncs._loops import Loop
from ferrule.ufuncs._overrides import NOT_OVERRIDDEN, PLAIN, overridden

_NUMBERS = {type(dtype): dtype for dtype in map(np.dtype, "?bhilqBHILQefdgFDG")}


class _NeedsOperands(TypeError):
    """NumPy shows only the class of a dtype, which lacks a time's unit and a record's fields."""

    def __init__(self) -> None:
        super().__init__("for these dtypes, call the decorated function instead of its `ufunc`")


class _Call(_local):
    loop: Loop | None = None  # chosen from the operands, for the call that is about to be made


_call = _Call()


def chosen_dtypes() -> tuple[np.dtype[Any], ...]:
    loop, _call.loop = _call.loop, None
    if loop is None:
        raise _NeedsOperands
    return loop.dtypes


def _operand_of_class(cls: Any) -> Operand:
    if cls in _NUMBERS:
        return _NUMBERS[cls]
    if cls.type in (int, float, complex):
        return cls.type
    raise _NeedsOperands


def _has_branches(code: CodeType) -> bool:
    """In `x / n if n else nan`, a NaN result does not show that the division was wanted."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    is_conditional = ("_IF_" in dis.opname[opcode] for opcode in code.co_code[::2])
    return any(is_conditional) or any(map(_has_branches, inner))


def _class_of(spelling: Any) -> type | None:
    is_class = spelling is None or isinstance(spelling, type) and issubclass(spelling, np.dtype)
    return spelling if is_class else type(np.dtype(spelling))


class HostUfunc(Vectorized):
    """It stands for `ufunc`, and adds what NumPy's class cannot have: pickling, and new loops."""

    def __init__(self, py_func: Any, layout: str | None = None, **options: Any) -> None:
        super().__init__(py_func, layout, **options)
        self._registered: set[tuple[type, ...]] = set()
        self.ufunc: Any = _core.new_ufunc(
            self,
            self.__name__,
            str(self.__doc__ or ""),
            self.nin,
            self.nout,
            IDENTITIES[options.get("identity")],
            self.signature,
            sum(1 << position for position in self._writable),
            options.get("target") == "parallel",
            _has_branches(self.py_func.__code__),
        )
        self.signature = self.ufunc.signature

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return np.ufunc

    def __dir__(self) -> list[str]:
        return sorted({*dir(type(self)), *vars(self)})

    def _recipe(self) -> tuple[Any, ...]:
        make, (cls, function, _, options) = super()._recipe()
        return make, (cls, function, None if self._maps_items else str(self._layout), options)

    # What NumPy asks

    def _register(self, loop: Loop) -> bool:
        """Say whether NumPy lacked it."""
        with compiling:
            is_new = loop.classes not in self._registered
            if is_new:
                _core.add_ufunc_loop(self.ufunc, loop.classes)
                self._registered.add(loop.classes)
        return is_new

    def _keep(self, loop: Loop) -> Loop:
        # NumPy takes an exact match without asking, so it may know only of those that would win.
        wins = self._prefers_exact or not any(
            all(map(is_safe, loop.dtypes[: self.nin], old.dtypes)) for old in self._loops
        )
        kept = super()._keep(loop)
        if wins:
            self._register(kept)
        return kept

    def _promote(self, given: Fixed, fixed: Fixed) -> tuple[type, ...]:
        loop = _call.loop
        if loop not in self._loops:
            # In a reduction the first operand is the result so far.
            inputs = [cls or given[1] for cls in given[: self.nin]]
            # NumPy remembers the answer by `given` alone, where a fixed input looks like any other.
            asked = fixed if any(fixed[self.nin :]) else ()
            loop = self._select(list(map(_operand_of_class, inputs)), asked)
        if self._register(loop) and loop.classes == given:
            raise _NeedsOperands  # NumPy looks again only if a class has changed.
        return loop.classes

    def _compiler_for(self, dtypes: tuple[np.dtype[Any], ...]) -> Callable[[str], Any]:
        return next(loop for loop in self._loops if loop.dtypes == dtypes).compile

    # Calls

    def _run_with(self, loop: Loop, method: str, args: Sequence[Any], kwargs: Any) -> Any:
        self._register(loop)
        _call.loop = loop
        try:
            return getattr(self.ufunc, method)(*args, **kwargs)
        finally:
            _call.loop = None

    def _fixed_by(self, kwargs: dict[str, Any]) -> Fixed:
        signature = kwargs.get("signature", kwargs.get("sig"))
        if signature is None:
            return [None] * self.nin + [_class_of(kwargs.get("dtype"))] * self.nout
        letters = signature.replace("->", "") if isinstance(signature, str) else signature
        if not isinstance(letters, (str, tuple)) or len(letters) != self.nargs or "dtype" in kwargs:
            raise TypeError(f"a signature has {self.nargs} dtypes or Nones, and excludes 'dtype'")
        return list(map(_class_of, letters))

    def _run(self, method: str, inputs: Sequence[Any], args: Sequence[Any], kwargs: Any) -> Any:
        try:
            return getattr(self.ufunc, method)(*args, **kwargs)
        except _NeedsOperands:
            pass
        loop = self._select(list(map(operand_of, inputs)), self._fixed_by(kwargs))
        return self._run_with(loop, method, args, kwargs)

    def _dispatch(self, method: str, args: Sequence[Any], kwargs: Any) -> Any:
        result = overridden(self, method, args, kwargs)
        if result is not NOT_OVERRIDDEN:
            return result
        if method != "at" and not self._is_left_to_numpy(kwargs):
            return self._call_one_loop(method, args, kwargs)
        inputs = (args[0], *args[2:]) if method == "at" else args[: self.nin]
        return self._run(method, inputs, args, kwargs)

    def _is_left_to_numpy(self, kwargs: dict[str, Any]) -> bool:
        """NumPy's choice of a loop ignores the outputs, and would remember a partial signature."""
        has_signature = "signature" in kwargs or "sig" in kwargs
        return (self._frozen or self._maps_items) and not has_signature

    def _call_one_loop(self, method: str, args: Sequence[Any], kwargs: Any) -> Any:
        out = kwargs.get("out", ())
        operands = [
            x for x in (*args, *(out if isinstance(out, tuple) else (out,))) if x is not None
        ]
        if not self.nin <= len(operands) <= self.nargs:
            return getattr(self.ufunc, method)(*args, **kwargs)  # for its message
        operands = operands[: self.nin] if self._maps_items else operands
        loop = self._select(list(map(operand_of, operands)), self._fixed_by(kwargs))
        kwargs = {name: value for name, value in kwargs.items() if name not in ("dtype", "sig")}
        return self._run_with(loop, method, args, kwargs | {"signature": loop.classes})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        if PLAIN.issuperset(map(type, values)) and self._is_left_to_numpy(kwargs):
            try:
                return self.ufunc(*args, **kwargs)
            except _NeedsOperands:
                pass
        return self._dispatch("__call__", args, kwargs)

    def _combine(self, method: str, array: Any, *args: Any, dtype: Any, **kwargs: Any) -> Any:
        given = kwargs if dtype is None else kwargs | {"dtype": dtype}
        result = overridden(self, method, (array, *args), given)
        if result is not NOT_OVERRIDDEN:
            return result
        array = np.asanyarray(array)
        if any(self._layout.cores) or self._frozen and type(array.dtype) in _NUMBERS:
            return self._run(method, (array, array), (array, *args), given)
        # Left to itself, NumPy would take any loop that earlier calls have made.
        asked = None if dtype is None else np.dtype(getattr(dtype, "type", dtype))
        chosen = self._reduction_dtype(array.dtype, asked)
        array = array if method == "reduce" else array.astype(chosen, copy=False)
        loop = self._select((chosen, chosen))
        return self._run_with(loop, method, (array, *args), kwargs | {"dtype": type(chosen)})

    def reduce(
        self,
        array: Any,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        *rest: Any,
        **kwargs: Any,
    ) -> Any:
        """Combine the items along an axis, as `np.ufunc.reduce` does."""
        if len(rest) > 2:
            raise TypeError(f"reduce() takes at most 7 arguments, not {5 + len(rest)}")
        kwargs |= zip(("initial", "where"), rest, strict=False)
        return self._combine(
            "reduce", array, dtype=dtype, axis=axis, out=out, keepdims=keepdims, **kwargs
        )

    def accumulate(self, array: Any, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        """Give the reduction of each prefix along an axis."""
        return self._combine("accumulate", array, dtype=dtype, axis=axis, out=out)

    def reduceat(
        self, array: Any, indices: Any, axis: int = 0, dtype: Any = None, out: Any = None
    ) -> Any:
        """Give the reduction of each stretch that starts at one of the indices."""
        return self._combine("reduceat", array, indices, dtype=dtype, axis=axis, out=out)

    def outer(self, a: Any, b: Any, /, **kwargs: Any) -> Any:
        """Apply the function to each pair of an item of `a` and an item of `b`."""
        return self._dispatch("outer", (a, b), kwargs)

    def at(self, a: Any, indices: Any, b: Any = None, /) -> None:
        """Apply the function in place, once for each index."""
        return self._dispatch("at", (a, indices) if b is None else (a, indices, b), {})

    def resolve_dtypes(self, dtypes: Any, **options: Any) -> tuple[np.dtype[Any], ...]:
        """Give the dtypes that a call would use."""
        return self.ufunc.resolve_dtypes(dtypes, **options)


class DUFunc(HostUfunc):
    """A ufunc made from a function of scalars."""


class GUFunc(HostUfunc):
    """A generalised ufunc, made from a function that fills its output arrays."""

    @property
    def is_dynamic(self) -> bool:
        """Whether it makes a loop for each new list of dtypes."""
        return not self._frozen
