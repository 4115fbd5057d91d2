"""The choice of a loop for the types of a call's operands."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ferrule.ufuncs._loops import Loop

# A dtype; or int, float or complex for one of Python's numbers.
Operand: TypeAlias = Any
# For each operand, the class of dtype that the caller asks for, or None.
Fixed: TypeAlias = Sequence[type | None]
Fits: TypeAlias = Callable[[Operand, np.dtype[Any]], bool]

_KINDS_THAT_HOLD = {int: "iufc", float: "fc", complex: "c"}
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 2}


def operand_of(value: Any) -> Operand:
    if type(value) in _KINDS_THAT_HOLD:
        return type(value)
    dtype = getattr(value, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else np.asarray(value).dtype


def own_dtype(operand: Operand) -> np.dtype[Any]:
    """Give the dtype in which a new loop takes the operand."""
    dtype = np.dtype(operand)
    return np.dtype(np.float32) if dtype.char == "e" else dtype.newbyteorder("=")


def is_same(operand: Operand, dtype: np.dtype[Any]) -> bool:
    return np.can_cast(np.dtype(operand), dtype, "equiv")


def is_safe(operand: Operand, dtype: np.dtype[Any]) -> bool:
    return np.can_cast(np.dtype(operand), dtype, "safe")


def is_safe_if_weak(operand: Operand, dtype: np.dtype[Any]) -> bool:
    """Python's numbers count only by their kind."""
    is_held = isinstance(operand, type) and dtype.kind in _KINDS_THAT_HOLD[operand]
    return is_held or is_safe(operand, dtype)


def is_safe_if_mixed(operand: Operand, dtype: np.dtype[Any]) -> bool:
    """In compiled code an integer never widens a float."""
    return (operand.kind in "iu" and dtype.kind in "fc") or is_safe(operand, dtype)


def tests_for(operands: Sequence[Operand]) -> list[Fits]:
    """Give the tests to try in turn. Python's numbers yield to arrays of as high a kind."""

    def highest(are_weak: bool) -> int:
        kinds = [np.dtype(x).kind for x in operands if isinstance(x, type) == are_weak]
        return max((_RANKS.get(kind, 3) for kind in kinds), default=-1)

    return [is_safe_if_weak] if highest(False) >= highest(True) else [is_safe, is_safe_if_weak]


def is_allowed(loop: Loop, fixed: Fixed) -> bool:
    return all(wanted in (None, own) for wanted, own in zip(fixed, loop.classes, strict=True))


def as_asked(operands: Sequence[Operand], fixed: Fixed) -> list[Operand]:
    """Give each operand the dtype that is asked for it, or else the one asked for the result."""
    classes: list[Any] = [cls or fixed[-1] for cls in fixed]
    pairs = zip(operands, classes, strict=False)
    return [x if cls in (None, type(x)) else np.dtype(cls.type) for x, cls in pairs]


def choose(
    loops: Sequence[Loop], operands: Sequence[Operand], fixed: Fixed, tests: Sequence[Fits]
) -> Loop | None:
    """Give the first loop that passes the first test that any does."""
    allowed = [loop for loop in loops if is_allowed(loop, fixed)]
    free = [(k, operand) for k, operand in enumerate(operands) if fixed[k] is None]
    for fits in tests:
        for loop in allowed:
            if all(fits(operand, loop.dtypes[k]) for k, operand in free):
                return loop
    # With `dtype=`, the inputs may be narrowed to it.
    if len(wanted := set(fixed) - {None}) == 1:
        return next((loop for loop in allowed if set(loop.classes) == wanted), None)
    return None
