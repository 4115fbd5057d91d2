"""The `__array_ufunc__` protocol.

NumPy would hand over its own ufunc, which cannot be pickled and so could not go to Dask's workers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

PLAIN = frozenset(
    {np.ndarray, bool, int, float, complex, list, type(None), *np.sctypeDict.values()}
)
NOT_OVERRIDDEN = object()

_DEFAULT = np.ndarray.__array_ufunc__


class _Listener:
    """As the first operand, it learns how NumPy passes on the arguments of a call."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return inputs[1:], kwargs


def _overriding(operands: Sequence[Any]) -> list[Any]:
    """Give one operand of each class that overrides, with subclasses before their bases."""
    found: list[Any] = []
    for operand in operands:
        cls = type(operand)
        if cls in PLAIN or getattr(cls, "__array_ufunc__", _DEFAULT) is _DEFAULT:
            continue
        if cls.__array_ufunc__ is None:
            raise TypeError(f"operand {cls.__name__!r} does not support ufuncs")
        if cls not in map(type, found):
            bases = (i for i, other in enumerate(found) if isinstance(operand, type(other)))
            found.insert(next(bases, len(found)), operand)
    return found


def overridden(function: Any, method: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Give the answer of an operand that takes over the call, or NOT_OVERRIDDEN."""
    out = kwargs.get("out")
    takers = _overriding((*args, *(out if type(out) is tuple else (out,)), kwargs.get("where")))
    if not takers or not args:
        return NOT_OVERRIDDEN
    others, kwargs = getattr(function.ufunc, method)(_Listener(), *args[1:], **kwargs)
    for taker in takers:
        result = type(taker).__array_ufunc__(taker, function, method, args[0], *others, **kwargs)
        if result is not NotImplemented:
            return result
    names = ", ".join(type(taker).__name__ for taker in takers)
    raise TypeError(f"{names} all returned NotImplemented for {method} of {function!r}")
