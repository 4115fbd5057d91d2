"""Arrays made from other values, and copies in another dtype or layout."""

from functools import cache
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import allocate, cast, elementwise, require, view
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.common import (
    NUMERIC,
    Function,
    Impl,
    caster,
    chosen_dtype,
    chosen_layout,
    constant,
    dtype_of,
    is_array,
    nested_dtype,
    nested_rank,
    rank_of,
)

_RAGGED = "setting an array element with a sequence: the array would have an inhomogeneous shape"
_MOST_UNROLLED = 16


def _store(out: Any, index: Any, value: Any) -> None:
    """Store a number, or a sequence of exactly the right shape, in out[index]."""


@cache
def _tuple_storer(count: int) -> Function:
    last = count - 1
    if count == 0:
        return register_jitable(lambda out, items: None)
    store_earlier = _tuple_storer(last)

    def store_items(out: Any, items: Any) -> None:
        store_earlier(out, items)
        _store(out, last, items[last])

    return register_jitable(store_items)


@register_jitable
def _store_each(out: Any, items: Any) -> None:
    for i, item in enumerate(items):
        _store(out, i, item)


@overload(_store)
def _store_by_type(out: Any, index: Any, value: Any) -> Impl:
    dtype = dtype_of(out)
    convert = caster(dtype)
    is_unrolled = isinstance(value, types.BaseTuple) and (
        len(value) <= _MOST_UNROLLED or not isinstance(value, types.UniTuple)
    )
    store_items = _tuple_storer(len(value)) if is_unrolled else _store_each

    def store_number(out: Any, index: Any, value: Any) -> None:
        out[index] = cast(value, dtype)

    def store_array(out: Any, index: Any, value: Any) -> None:
        require(np.shape(out[index]) == value.shape, ValueError, _RAGGED)
        out[index] = elementwise(convert, value)

    def store_sequence(out: Any, index: Any, value: Any) -> None:
        part = out[index]
        require(len(part) == len(value), ValueError, _RAGGED)
        store_items(part, value)

    if is_array(value):
        return store_array
    return store_number if nested_rank(value) == 0 else store_sequence


def _has_layout(a: Any, layout: str) -> bool:
    return a.layout == layout or (a.layout == "C" and a.ndim < 2)


def _converter(a: Any, dtype: np.dtype, layout: str) -> Function:
    """Give a function that makes a new array from a value of type `a`."""
    kinds = {dtype.kind, dtype_of(a).kind} if is_array(a) else set()
    if kinds & set("mM") and kinds & set(NUMERIC):
        return _time_mapper(dtype)
    is_fusable = rank_of(a) == 1 or rank_of(a) > 1 and (a.layout == "F") == (layout == "F")
    return _mapper(dtype) if is_fusable else _builder(dtype, layout)


@cache
def _mapper(dtype: np.dtype) -> Function:
    convert = caster(dtype)
    return register_jitable(lambda a: elementwise(convert, a))


@cache
def _time_mapper(dtype: np.dtype) -> Function:
    from ferrule.prelude.time_values import convert

    convert_item = register_jitable(lambda x: convert(x, dtype))
    return register_jitable(lambda a: np.asarray(elementwise(convert_item, a)))


@cache
def _builder(dtype: np.dtype, layout: str) -> Function:
    def build(a: Any) -> Any:
        out = allocate(np.shape(a), dtype, layout, False)
        _store(out, ..., a)
        return out

    return register_jitable(build)


@register_jitable
def _itself(a: Any) -> Any:
    return a


@register_jitable
def _c_ordered(a: Any) -> Any:
    if a.flags.c_contiguous:
        return view(a, 0, a.shape, None, a.dtype, "C")
    return a.copy()


@register_jitable
def _f_ordered(a: Any) -> Any:
    return _c_ordered(a.T).T


def _adapter(a: Any, dtype: Any, order: Any, copy: Any) -> Impl:
    """Give the function behind np.array. It copies only if asked to, or if it must."""
    if (own := nested_dtype(a)) is None:
        return None
    item, layout = chosen_dtype(dtype, own), chosen_layout(order, a)
    if constant(copy, "copy") or not is_array(a) or item != own:
        return _converter(a, item, layout)
    if constant(order, "order") not in ("C", "F") or _has_layout(a, layout):
        return _itself
    return _c_ordered if layout == "C" else _f_ordered


@overload(np.array, prefer_literal=True)
def _array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: Any = "K", ndmin: Any = 0
) -> Impl:
    if (adapt := _adapter(object, dtype, order, copy)) is None:
        return None
    if constant(copy, "copy") is False and adapt is not _itself:
        raise TypingError("with copy=False, the array must have the dtype and the order already")
    added = max(constant(ndmin, "ndmin") - nested_rank(object), 0)
    if added == 0:
        return lambda object, dtype=None, *, copy=True, order="K", ndmin=0: adapt(object)
    index = (None,) * added + (...,)
    return lambda object, dtype=None, *, copy=True, order="K", ndmin=0: adapt(object)[index]


@overload(np.asanyarray, prefer_literal=True)
@overload(np.asarray, prefer_literal=True)
def _asarray(a: Any, dtype: Any = None, order: Any = None) -> Impl:
    adapt = _adapter(a, dtype, order, copy=False)
    return adapt and (lambda a, dtype=None, order=None: adapt(a))


def _define_dense(function: Function, layout: Any) -> None:
    def dense(a: Any, dtype: Any = None) -> Any:
        out = np.asarray(a, dtype, layout)
        return out if out.ndim > 0 else out.ravel()

    overload(function, prefer_literal=True)(lambda a, dtype=None: dense)


_define_dense(np.ascontiguousarray, "C")
_define_dense(np.asfortranarray, "F")


@overload(np.copy, prefer_literal=True)
def _copy(a: Any, order: Any = "K") -> Impl:
    return lambda a, order="K": np.array(a, order=order)


@overload_method(types.Array, "copy", prefer_literal=True)
def _copy_method(a: Any, order: Any = "C") -> Impl:
    adapt = _converter(a, dtype_of(a), chosen_layout(order, a))
    return lambda a, order="C": adapt(a)


@overload_method(types.Array, "astype", prefer_literal=True)
def _astype(a: Any, dtype: Any, order: Any = "K", *, copy: Any = True) -> Impl:
    adapt = _adapter(a, dtype, order, copy)
    return adapt and (lambda a, dtype, order="K", *, copy=True: adapt(a))


def _define_constructor(dtype: np.dtype) -> None:
    @overload(dtype.type)
    def typer(value: Any) -> Impl:
        return None if nested_dtype(value) is None else lambda value: np.asarray(value, dtype)


for _code in "?bhilBHILfdFD":
    _define_constructor(np.dtype(_code))
