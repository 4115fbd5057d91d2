"""Reductions. Each is a ufunc's `reduce`, and fuses with the expression that makes its input."""

from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import add_up, cast, elementwise, reduce, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import (
    axes_of,
    count_along,
    delivered,
    item_dtype,
    items_as,
    keeps,
    working_dtype,
)
from ferrule.prelude.common import (
    BOOL,
    INT64,
    Function,
    Impl,
    absent,
    function_and_method,
    jitable,
    widened,
)

# The ufuncs whose items may be combined in any order, with their identities.
_LOWEST, _HIGHEST, _ANY_NAN = "lowest", "highest", "nan"
_IDENTITIES: dict[np.ufunc, Any] = {
    np.add: 0,
    np.multiply: 1,
    np.maximum: _LOWEST,
    np.minimum: _HIGHEST,
    np.fmax: _ANY_NAN,
    np.fmin: _ANY_NAN,
    np.logical_and: 1,
    np.logical_or: 0,
    np.logical_xor: 0,
    np.bitwise_and: -1,
    np.bitwise_or: 0,
    np.bitwise_xor: 0,
    np.gcd: 0,
    np.hypot: 0,
    np.logaddexp: -np.inf,
    np.logaddexp2: -np.inf,
}


def _limit(dtype: np.dtype, sign: int) -> Any:
    if dtype.kind in "iumM":
        info = np.iinfo(INT64 if dtype.kind in "mM" else dtype)
        return info.max if sign > 0 else info.min + (dtype.kind in "mM")
    if dtype.kind == "c":
        return complex(sign * np.inf, sign * np.inf)
    return sign > 0 if dtype.kind == "b" else sign * np.inf


def identity_of(ufunc: np.ufunc, dtype: np.dtype) -> Any:
    """Give a value that changes no item, or None if the ufunc's items cannot be regrouped."""
    identity = _IDENTITIES.get(ufunc)
    if identity == _ANY_NAN and dtype.kind in "fc":
        identity = np.nan
    elif isinstance(identity, str):
        identity = _limit(dtype, -1 if ufunc in (np.maximum, np.fmax) else 1)
    return None if identity is None else np.array(identity).astype(dtype)[()]


@cache
def operator_of(ufunc: np.ufunc) -> Function:
    return jitable(lambda x, y: ufunc(x, y))


def no_identity(ufunc: np.ufunc) -> str:
    return f"zero-size array to reduction operation {ufunc.__name__} which has no identity"


@cache
def reducer(ufunc: np.ufunc, dtype: np.dtype, keepdims: bool) -> Function:
    """Give a function of (a, axis, out, initial, where) that reduces in this dtype."""
    combine, identity = operator_of(ufunc), identity_of(ufunc, dtype)
    adds = ufunc is np.add and dtype.kind not in "mM"
    needs_items, message = ufunc.identity is None, no_identity(ufunc)
    chosen = jitable(lambda x, is_chosen: select(is_chosen, x, identity))

    def reduction(a: Any, axis: Any, out: Any, initial: Any, where: Any) -> Any:
        every = items_as(a, dtype)
        items = every if where is None else elementwise(chosen, every, where)
        axes = axes_of(items, axis)
        if needs_items and initial is None:
            require(count_along(items, axes) > 0, ValueError, message)
        if adds:
            result = add_up(items, axes, keepdims)
        else:
            result = reduce(combine, items, identity, axes, keepdims)
        if initial is None:
            return delivered(result, out)
        return delivered(elementwise(combine, cast(initial, dtype), result), out)

    return register_jitable(reduction)


def _define_total(function: Function, ufunc: np.ufunc) -> None:
    @function_and_method(function, prefer_literal=True)
    def typer(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = None,
    ) -> Impl:
        total = reducer(ufunc, working_dtype(dtype, out, widened(item_dtype(a))), keeps(keepdims))
        return lambda a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=None: (
            total(a, axis, out, initial, where)
        )


def _define_extreme(functions: tuple[Function, ...], ufunc: np.ufunc) -> None:
    @function_and_method(*functions, prefer_literal=True)
    def typer(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = None,
    ) -> Impl:
        if absent(initial) and not absent(where):
            raise TypingError(f"np.{functions[0].__name__} needs 'initial' to use 'where'")
        extreme = reducer(ufunc, item_dtype(a), keeps(keepdims))
        return lambda a, axis=None, out=None, keepdims=False, initial=None, where=None: extreme(
            a, axis, out, initial, where
        )


def _define_test(function: Function, ufunc: np.ufunc) -> None:
    @function_and_method(function, prefer_literal=True)
    def typer(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = None
    ) -> Impl:
        item_dtype(a)
        test = reducer(ufunc, BOOL, keeps(keepdims))
        return lambda a, axis=None, out=None, keepdims=False, *, where=None: test(
            a, axis, out, None, where
        )


_define_total(np.sum, np.add)
_define_total(np.prod, np.multiply)
_define_extreme((np.max, np.amax), np.maximum)
_define_extreme((np.min, np.amin), np.minimum)
_define_test(np.any, np.logical_or)
_define_test(np.all, np.logical_and)


@overload(np.count_nonzero, prefer_literal=True)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Impl:
    item_dtype(a)
    count = reducer(np.add, INT64, keeps(keepdims))
    return lambda a, axis=None, *, keepdims=False: count(items_as(a, BOOL), axis, None, None, None)


@overload(np.ptp, prefer_literal=True)
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Impl:
    keep = keeps(keepdims)
    return lambda a, axis=None, out=None, keepdims=False: delivered(
        np.subtract(np.max(a, axis, None, keep), np.min(a, axis, None, keep)), out
    )
