"""New arrays of a given shape."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate
from ferrule.extending import overload, overload_method
from ferrule.prelude.common import (
    ANY_ITEM,
    FLOAT64,
    Function,
    Impl,
    absent,
    as_shape,
    chosen_dtype,
    chosen_layout,
    implements,
    is_scalar,
    jitable,
    nested_dtype,
)
from ferrule.prelude.text import are_strings


def _define_blank(function: Function, function_like: Function, zeroed: bool) -> None:
    @overload(function, prefer_literal=True)
    def typer(shape: Any, dtype: Any = None, order: Any = "C") -> Impl:
        item, layout = chosen_dtype(dtype, FLOAT64), chosen_layout(order)
        return lambda shape, dtype=None, order="C": allocate(as_shape(shape), item, layout, zeroed)

    @overload(function_like, prefer_literal=True)
    def typer_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Impl:
        if (own := nested_dtype(a)) is None:
            return None
        item, layout = chosen_dtype(dtype, own), chosen_layout(order, a)
        if absent(shape):
            return lambda a, dtype=None, order="K", *, shape=None: allocate(
                np.shape(a), item, layout, zeroed
            )
        return lambda a, dtype=None, order="K", *, shape=None: allocate(
            as_shape(shape), item, layout, zeroed
        )


_define_blank(np.empty, np.empty_like, zeroed=False)
_define_blank(np.zeros, np.zeros_like, zeroed=True)


implements(np.ndarray, prefer_literal=True)(
    lambda shape, dtype=None, *, order="C": np.empty(shape, dtype, order)
)


@jitable
def _filled(out: Any, value: Any) -> Any:
    out[...] = value
    return out


@overload(np.full, prefer_literal=True)
def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Impl:
    own = nested_dtype(fill_value)
    if isinstance(fill_value, types.StringLiteral):
        own = np.array(fill_value.literal_value).dtype
    if own is None and (absent(dtype) or not are_strings(fill_value)):
        return None
    item, layout = chosen_dtype(dtype, own), chosen_layout(order)
    return lambda shape, fill_value, dtype=None, order="C": _filled(
        allocate(as_shape(shape), item, layout, False), fill_value
    )


@overload(np.full_like, prefer_literal=True)
def _full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Impl:
    return lambda a, fill_value, dtype=None, order="K", *, shape=None: _filled(
        np.empty_like(a, dtype, order, shape=shape), fill_value
    )


@overload(np.ones, prefer_literal=True)
def _ones(shape: Any, dtype: Any = None, order: Any = "C") -> Impl:
    return lambda shape, dtype=None, order="C": _filled(np.empty(shape, dtype, order), 1)


@overload(np.ones_like, prefer_literal=True)
def _ones_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Impl:
    return lambda a, dtype=None, order="K", *, shape=None: np.full_like(
        a, 1, dtype, order, shape=shape
    )


@overload_method(types.Array, "fill")
def _fill(a: Any, value: Any) -> Impl:
    def fill(a: Any, value: Any) -> None:
        a[...] = value

    return fill if is_scalar(value, ANY_ITEM) or are_strings(value) else None


def _eye_of(N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: Any = "C") -> Any:
    out = np.zeros((N, N if M is None else M), dtype, order)
    rows, columns = out.shape
    for i in range(max(0, -k), min(rows, columns - k)):
        out[i, i + k] = 1
    return out


@overload(np.eye, prefer_literal=True)
def _eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: Any = "C") -> Impl:
    return _eye_of


@overload(np.identity, prefer_literal=True)
def _identity(n: Any, dtype: Any = None) -> Impl:
    return lambda n, dtype=None: np.eye(n, None, 0, dtype)
