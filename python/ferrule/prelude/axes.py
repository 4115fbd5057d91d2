"""What reductions and scans share: their items, their axes and their `out`."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import elementwise, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    IN_MEMORY,
    Impl,
    absent,
    are_operands,
    are_scalars,
    caster,
    chosen_dtype,
    constant,
    dtype_of,
    is_array,
    nested_dtype,
    rank_of,
)
from ferrule.prelude.strided import checked_axis, distinct_axes

_BAD_OUT = "the output has the shape {} instead of {}"


def item_dtype(a: Any) -> np.dtype:
    dtype = nested_dtype(a)
    if dtype is None or dtype.kind in IN_MEMORY:
        raise TypingError(f"expected an array of numbers, not {a}")
    return dtype


def keeps(keepdims: Any) -> bool:
    return bool(constant(keepdims, "keepdims"))


def items_as(a: Any, dtype: Any) -> Any:
    """Give anything like an array as an array or a scalar of this dtype."""


@overload(items_as)
def _items_as(a: Any, dtype: Any) -> Impl:
    target = chosen_dtype(dtype)
    if not are_operands(a):
        return lambda a, dtype: np.asarray(a, target)
    if dtype_of(a) == target:
        return lambda a, dtype: a
    convert = caster(target)
    return lambda a, dtype: elementwise(convert, a)


def axes_of(items: Any, axis: Any) -> Any:
    """Give None for all axes, or a tuple of distinct ones that are not negative."""


@overload(axes_of)
def _axes_of(items: Any, axis: Any) -> Impl:
    rank = rank_of(items)
    if absent(axis):
        return lambda items, axis: None
    listed = axis.types if isinstance(axis, types.BaseTuple) else (axis,)
    if not are_scalars("iu", *listed):
        raise TypingError(f"an axis must be None, an integer or a tuple of integers, not {axis}")
    if isinstance(axis, types.BaseTuple):
        if len(listed) > rank:
            raise TypingError(f"a {rank}-d array does not have {len(listed)} axes")
        return lambda items, axis: distinct_axes(axis, rank)
    if rank == 0:
        return _no_axes
    return lambda items, axis: (checked_axis(axis, rank),)


def _no_axes(items: Any, axis: Any) -> None:
    checked_axis(axis, 1)


@register_jitable
def count_along(items: Any, axes: Any) -> int:
    """Give how many items go into each result."""
    if axes is None:
        return items.size if isinstance(items, np.ndarray) else 1
    return 1 if len(axes) == 0 else items.shape[axes[0]] * count_along(items, axes[1:])


def delivered(result: Any, out: Any) -> Any:
    """Give the result, in `out` if there is one. Unlike a ufunc's, it is not broadcast."""


@overload(delivered)
def _delivered(result: Any, out: Any) -> Impl:
    if absent(out):
        return lambda result, out: result
    if not is_array(out) or out.ndim != rank_of(result):
        raise TypingError(f"the output must be a {rank_of(result)}-d array, not {out}")
    dtype = dtype_of(out)

    def store(result: Any, out: Any) -> Any:
        require(out.shape == np.shape(result), ValueError, _BAD_OUT, out.shape, np.shape(result))
        out[...] = items_as(result, dtype)
        return out

    return store


def working_dtype(dtype: Any, out: Any, default: np.dtype) -> np.dtype:
    """Without a `dtype`, an output that is wider than the items widens the arithmetic too."""
    return chosen_dtype(dtype, np.result_type(default, dtype_of(out)) if is_array(out) else default)
