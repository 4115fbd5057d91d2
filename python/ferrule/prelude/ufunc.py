"""Turns a table of scalar kernels into a ufunc: type choice, broadcasting and `out`."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ferrule._intrinsics import cast, elementwise, require, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    FLOAT32,
    INT8,
    INTEGRAL,
    NUMERIC,
    UINT64,
    Function,
    Impl,
    absent,
    are_operands,
    caster,
    chosen_dtype,
    dtype_of,
    inexact,
    is_array,
    is_scalar,
    jitable,
    nested_dtype,
    rank_of,
)

# Scalar functions, by the dtype kinds that each takes.
Kernels: TypeAlias = dict[str, Function]
# From the operands' types to the dtype that they are cast to, or to one for each.
Loop: TypeAlias = Callable[..., Any]
# From the first operand's dtype in the loop to the result's.
Result: TypeAlias = Callable[[np.dtype], np.dtype]


def common(*operands: Any) -> np.dtype:
    """Promote as NumPy does, except that an integer never widens a float."""
    dtypes = [dtype_of(operand) for operand in operands]
    floats = [dtype for dtype in dtypes if dtype.kind not in INTEGRAL]
    if not floats and UINT64 in dtypes and not any(map(_is_signed_array, operands)):
        return UINT64
    return np.result_type(*(floats or dtypes))


def _is_signed_array(operand: Any) -> bool:
    return is_array(operand) and dtype_of(operand).kind == "i"


def beyond_bool(*operands: Any) -> np.dtype:
    dtype = common(*operands)
    return INT8 if dtype.kind == "b" else dtype


def floating(*operands: Any) -> np.dtype:
    """Give the narrowest float that holds the operands."""
    dtype = common(*operands)
    return np.result_type(dtype, FLOAT32) if dtype.kind in INTEGRAL else dtype


def dividing(*operands: Any) -> np.dtype:
    return inexact(common(*operands))


def unchanged(*operands: Any) -> tuple[np.dtype, ...]:
    return tuple(map(dtype_of, operands))


def same(dtype: np.dtype) -> np.dtype:
    return dtype


@cache
def _typed(kernel: Function, result: np.dtype, first: np.dtype, second: Any = None) -> Function:
    apply = jitable(kernel)
    if second is None:
        return register_jitable(lambda x: cast(apply(cast(x, first)), result))
    return register_jitable(lambda x, y: cast(apply(cast(x, first), cast(y, second)), result))


@register_jitable
def _require_unsigned(operand: Any) -> None:
    if not isinstance(operand, np.ndarray):
        require(operand >= 0, OverflowError, "integer {} is out of bounds for uint64", operand)


@register_jitable
def deliver(result: Any, out: Any) -> Any:
    if out is None:
        return result
    out[...] = result
    return out


def check_output(name: str, out: Any, result: np.dtype, operands: tuple[Any, ...]) -> None:
    if not is_array(out):
        raise TypingError(f"the output of np.{name} must be an array, not {out}")
    rank = max(map(rank_of, operands))
    if rank > out.ndim:
        raise TypingError(f"a {rank}-d result of np.{name} does not fit a {out.ndim}-d output")
    target = dtype_of(out)
    # NumPy gives Python's integers no sign, so `pixels += 1` is allowed.
    is_signed_by_scalar = result.kind == "i" and not any(map(_is_signed_array, operands))
    if not np.can_cast(result, target, "same_kind") and not (
        is_signed_by_scalar and target.kind == "u"
    ):
        raise TypingError(f"cannot cast the result of np.{name} from {result} to {target}")


def implement(
    name: str, kernels: Kernels, loop: Loop, result: Result, operands: tuple[Any, ...], out: Any
) -> Impl:
    """Give the implementation of one call of a ufunc."""
    if not are_operands(*operands) or any(dtype_of(x).kind not in NUMERIC for x in operands):
        return None
    chosen = loop(*operands)
    dtypes = chosen if isinstance(chosen, tuple) else (chosen,) * len(operands)
    kernel = next((kernels[kinds] for kinds in kernels if dtypes[0].kind in kinds), None)
    if kernel is None:
        names = " and ".join(str(dtype_of(operand)) for operand in operands)
        raise TypingError(f"np.{name} is not defined for {names}")
    if not absent(out):
        check_output(name, out, result(dtypes[0]), operands)
    function = _typed(kernel, result(dtypes[0]), *dtypes)
    drops_sign = any(is_scalar(x, "i") and dtype == UINT64 for x, dtype in zip(operands, dtypes))

    def unary(x: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Any:
        return deliver(elementwise(function, x), out)

    def binary(x: Any, y: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Any:
        if drops_sign:
            _require_unsigned(x)
            _require_unsigned(y)
        return deliver(elementwise(function, x, y), out)

    return unary if len(operands) == 1 else binary


def _as_operand(x: Any) -> Any:
    """Give a list, a tuple or a range as an array."""


@overload(_as_operand)
def _as_operand_by_type(x: Any) -> Impl:
    return (lambda x: x) if are_operands(x) else lambda x: np.asarray(x)


def _with_options(
    ufunc: np.ufunc, operands: tuple[Any, ...], out: Any, dtype: Any, where: Any
) -> Impl:
    """Reduce a call with sequences, `dtype` or `where` to a plain one."""
    dtypes: list[Any] = [nested_dtype(x) for x in operands]
    if any(own is None for own in dtypes):
        return None
    if not absent(where) and not is_array(out):
        raise TypingError(f"np.{ufunc.__name__} needs an array in 'out' to use 'where'")
    prepare = _as_operand
    result = None if absent(dtype) else chosen_dtype(dtype)
    # A predicate's dtype is that of its result alone.
    if result is not None and not all(loop.endswith("?") or "O" in loop for loop in ufunc.types):
        for operand, own in zip(operands, dtypes):
            is_weak = is_scalar(operand, INTEGRAL) and result.kind == "u"
            if not is_weak and not np.can_cast(own, result, "same_kind"):
                raise TypingError(f"cannot cast an input of np.{ufunc.__name__} to {result}")
        convert = caster(result)
        prepare = jitable(lambda x: elementwise(convert, _as_operand(x)))
    elif result is not None and result.kind != "b":
        raise TypingError(f"np.{ufunc.__name__} gives bool, not {result}")

    def unary(x: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Any:
        if where is None:
            return ufunc(prepare(x), out)
        return deliver(elementwise(_updated, where, ufunc(prepare(x)), out), out)

    def binary(x: Any, y: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Any:
        if where is None:
            return ufunc(prepare(x), prepare(y), out)
        return deliver(elementwise(_updated, where, ufunc(prepare(x), prepare(y)), out), out)

    return unary if len(operands) == 1 else binary


@register_jitable
def _updated(is_chosen: Any, new: Any, old: Any) -> Any:
    return select(is_chosen, cast(new, old.dtype), old)


def define(name: str, kernels: Kernels, loop: Loop = common, result: Result = same) -> None:
    function = getattr(np, name)

    def choose(operands: tuple[Any, ...], out: Any, dtype: Any, where: Any) -> Impl:
        if are_operands(*operands) and absent(dtype) and absent(where):
            return implement(name, kernels, loop, result, operands, out)
        return _with_options(function, operands, out, dtype, where)

    def unary(x: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Impl:
        return choose((x,), out, dtype, where)

    def binary(x: Any, y: Any, out: Any = None, *, dtype: Any = None, where: Any = None) -> Impl:
        return choose((x, y), out, dtype, where)

    overload(function)(unary if function.nin == 1 else binary)
