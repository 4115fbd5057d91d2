"""Passes over a whole array whose result depends on the order of its items."""

from typing import Any

import numpy as np

from ferrule._intrinsics import allocate, cast, require
from ferrule.prelude.common import Function, Impl, chosen_dtype, function_and_method, widened
from ferrule.prelude.reductions import item_dtype
from ferrule.prelude.views import in_order


def _define_position(function: Function, beats: np.ufunc) -> None:
    message = f"attempt to get {function.__name__} of an empty sequence"

    def position(a: Any, axis: Any = None) -> int:
        items = in_order(a)
        require(items.size > 0, ValueError, message)
        best, at = items[0], 0
        for i, item in enumerate(items):
            if item != item:
                return i
            if beats(item, best):
                best, at = item, i
        return at

    @function_and_method(function)
    def typer(a: Any, axis: Any = None) -> Impl:
        item_dtype(a, axis)
        return position


def _define_running(function: Function, combine: np.ufunc) -> None:
    @function_and_method(function, prefer_literal=True)
    def typer(a: Any, axis: Any = None, dtype: Any = None) -> Impl:
        result = chosen_dtype(dtype, widened(item_dtype(a, axis)))

        def running(a: Any, axis: Any = None, dtype: Any = None) -> Any:
            items = in_order(a)
            out = allocate(items.shape, result, "C", False)
            if items.size > 0:
                out[0] = total = cast(items[0], result)
                for i in range(1, items.size):
                    out[i] = total = combine(total, cast(items[i], result))
            return out

        return running


_define_position(np.argmin, np.less)
_define_position(np.argmax, np.greater)
_define_running(np.cumsum, np.add)
_define_running(np.cumprod, np.multiply)
