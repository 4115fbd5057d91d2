"""Reductions and scans that pass over NaN."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import elementwise, require, select
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import item_dtype, items_as, keeps
from ferrule.prelude.common import Function, Impl
from ferrule.prelude.reductions import identity_of, reducer


@cache
def _cleaner(ufunc: np.ufunc, dtype: np.dtype) -> Function:
    """Give a function that puts the ufunc's identity in place of each NaN."""
    if dtype.kind in "mM":  # NumPy skips NaT only in nanmin and nanmax.
        return register_jitable(lambda a: a)
    identity = identity_of(ufunc, dtype)
    clean = register_jitable(lambda x: select(x == x, x, identity))
    return register_jitable(lambda a: elementwise(clean, items_as(a, dtype)))


def _define_total(function: Function, plain: Function, ufunc: np.ufunc) -> None:
    @overload(function, prefer_literal=True)
    def typer(
        a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: Any = False
    ) -> Impl:
        cleaned, keep = _cleaner(ufunc, item_dtype(a)), keeps(keepdims)
        return lambda a, axis=None, dtype=None, out=None, keepdims=False: plain(
            cleaned(a), axis, dtype, out, keep
        )


def _define_running(function: Function, plain: Function, ufunc: np.ufunc) -> None:
    @overload(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Impl:
        cleaned = _cleaner(ufunc, item_dtype(a))
        return lambda a, axis=None, dtype=None, out=None: plain(cleaned(a), axis, dtype, out)


def _define_extreme(function: Function, ufunc: np.ufunc) -> None:
    @overload(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Impl:
        extreme = reducer(ufunc, item_dtype(a), keeps(keepdims))
        return lambda a, axis=None, out=None, keepdims=False: extreme(a, axis, out, None, None)


def _define_position(function: Function, plain: Function, ufunc: np.ufunc) -> None:
    @overload(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Impl:
        if item_dtype(a).kind in "mM":
            return None
        cleaned, keep = _cleaner(ufunc, item_dtype(a)), keeps(keepdims)

        def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
            items = np.asarray(a)
            has_number = np.all(np.any(items == items, axis)) | (items.size == 0)
            require(has_number, ValueError, "All-NaN slice encountered")
            return plain(cleaned(items), axis, out, keepdims=keep)

        return position


_define_total(np.nansum, np.sum, np.add)
_define_total(np.nanprod, np.prod, np.multiply)
_define_running(np.nancumsum, np.cumsum, np.add)
_define_running(np.nancumprod, np.cumprod, np.multiply)
_define_extreme(np.nanmax, np.fmax)
_define_extreme(np.nanmin, np.fmin)
_define_position(np.nanargmax, np.argmax, np.maximum)
_define_position(np.nanargmin, np.argmin, np.minimum)
