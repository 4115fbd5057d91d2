"""NumPy's elementwise functions that are not ufuncs."""

from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import cast, elementwise, math, select
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method
from ferrule.prelude.common import (
    FLOAT64,
    INT64,
    INTEGRAL,
    Impl,
    absent,
    are_operands,
    constant,
    dtype_of,
    function_and_method,
    is_array,
    is_scalar,
    jitable,
    like,
    nested_dtype,
    weak_result,
)
from ferrule.prelude.rounding import round_integer
from ferrule.prelude.ufunc import check_output, common, deliver


def _where_of_sequences(condition: Any, x: Any = None, y: Any = None) -> Any:
    return np.where(np.asarray(condition), np.asarray(x), np.asarray(y))


@overload(np.where)
def _where(condition: Any, x: Any = None, y: Any = None) -> Impl:
    if absent(x) and absent(y):
        return lambda condition, x=None, y=None: np.nonzero(condition)
    if absent(x) or absent(y):
        raise TypingError("either both or neither of x and y should be given")
    if not are_operands(condition, x, y):
        takes = all(nested_dtype(operand) is not None for operand in (condition, x, y))
        return _where_of_sequences if takes else None
    dtype = common(x, y)
    if dtype.kind not in INTEGRAL:
        dtype = np.result_type(dtype_of(x), dtype_of(y))
    choose = jitable(lambda c, x, y: select(c != 0, cast(x, dtype), cast(y, dtype)))
    return lambda condition, x=None, y=None: elementwise(choose, condition, x, y)


@jitable
def _clip_item(x: Any, low: Any, high: Any) -> Any:
    # The limits keep their own types, since they may lie outside that of x.
    raised = x
    if low is not None:
        raised = select((x < low) | (low != low), like(low, x), x)
    if high is None:
        return raised
    return select((raised > high) | (high != high), like(high, x), raised)


def _clip_by_ufuncs(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None) -> Any:
    raised = a.copy() if a_min is None else np.maximum(a, a_min)
    return deliver(raised if a_max is None else np.minimum(raised, a_max), out)


@overload(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None) -> Impl:
    limits = [limit for limit in (a_min, a_max) if not absent(limit)]
    if not are_operands(a, *limits):
        return None
    if any(dtype_of(operand).kind not in "biufc" for operand in (a, *limits)):
        return _clip_by_ufuncs
    dtype = weak_result(a if is_array(a) else types.Array(types.unliteral(a), 0, "C"), *limits)
    if dtype.kind == "c":
        raise TypingError("np.clip is not supported for complex numbers")
    if not absent(out):
        check_output("clip", out, dtype, (a, *limits))
    bound = jitable(lambda x, low, high: _clip_item(cast(x, dtype), low, high))

    def clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None) -> Any:
        return deliver(elementwise(bound, a, a_min, a_max), out)

    return clip


@overload_method(types.Array, "clip")
@overload(np.clip)
def _clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Impl:
    if not are_operands(a, *(limit for limit in (min, max) if not absent(limit))):
        return None
    return lambda a, min=None, max=None, out=None: np.clip(a, a_min=min, a_max=max, out=out)


@jitable
def _round_float(x: Any, decimals: int) -> Any:
    # Unlike the built-in, NumPy rounds the scaled value as it finds it.
    scale = like(math("pow", 10.0, abs(cast(decimals, FLOAT64))), x)
    whole = math("rint", select(decimals < 0, x / scale, x * scale))
    return select(decimals < 0, whole * scale, whole / scale)


def _round_complex(z: Any, decimals: int) -> Any:
    return complex(_round_float(z.real, decimals), _round_float(z.imag, decimals))


@function_and_method(np.round, np.around)
def _round(a: Any, decimals: Any = 0, out: Any = None) -> Impl:
    if not are_operands(a) or not (decimals == 0 or is_scalar(decimals, "iu")):
        return None
    dtype = dtype_of(a)
    if dtype.kind == "b":
        raise TypingError("np.round is not defined for bool")
    if not absent(out):
        check_output("round", out, dtype, (a,))
    kernel = {"f": _round_float, "c": jitable(_round_complex)}.get(dtype.kind, round_integer)
    return lambda a, decimals=0, out=None: deliver(
        elementwise(kernel, a, cast(decimals, INT64)), out
    )


def _is_close(x: Any, y: Any, rtol: Any, atol: Any, equal_nan: bool) -> bool:
    within = (abs(x - (y + 0.0)) <= atol + rtol * abs(y)) & np.isfinite(y)
    return within | (x == y) | (bool(equal_nan) & (x != x) & (y != y))


@overload(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Impl:
    if not are_operands(a, b):
        return None
    is_close = jitable(_is_close)
    return lambda a, b, rtol=1e-05, atol=1e-08, equal_nan=False: elementwise(
        is_close, a, b, rtol, atol, equal_nan
    )


@overload(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Impl:
    return lambda a, b, rtol=1e-05, atol=1e-08, equal_nan=False: np.all(
        np.isclose(a, b, rtol, atol, equal_nan)
    )


@jitable
def _finite(x: Any, nan: Any, high: Any, low: Any) -> Any:
    if x.dtype.kind == "c":
        return like(complex(_finite(x.real, nan, high, low), _finite(x.imag, nan, high, low)), x)
    if x.dtype.kind != "f":
        return x
    largest = np.finfo(x.dtype).max
    above, below = largest if high is None else high, -largest if low is None else low
    bounded = select(x > largest, like(above, x), select(x < -largest, like(below, x), x))
    return select(x != x, like(nan, x), bounded)


@overload(np.nan_to_num, prefer_literal=True)
def _nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Impl:
    in_place = is_array(x) and not constant(copy, "copy")
    return lambda x, copy=True, nan=0.0, posinf=None, neginf=None: deliver(
        elementwise(_finite, x, nan, posinf, neginf), x if in_place else None
    )


@overload(np.real)
def _real(val: Any) -> Impl:
    return (lambda val: val.real) if are_operands(val) else None


@overload(np.imag)
def _imag(val: Any) -> Impl:
    return (lambda val: val.imag) if are_operands(val) else None


@overload_method(types.Array, "conj")
@overload_method(types.Array, "conjugate")
def _conjugate(a: Any) -> Impl:
    return (lambda a: np.conjugate(a)) if dtype_of(a).kind == "c" else lambda a: a
