"""Ufuncs and operators on datetime64 and timedelta64. NumPy chooses the units."""

import operator
from functools import cache
from typing import Any

import numpy as np

from ferrule._intrinsics import bitcast, cast, elementwise, math, select
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude import time_values  # noqa: F401
from ferrule.prelude.common import (
    INT64,
    Function,
    Impl,
    absent,
    are_operands,
    dtype_of,
    is_array,
    jitable,
)
from ferrule.prelude.time_units import NAT, ticks
from ferrule.prelude.ufunc import check_output, deliver


@register_jitable
def _is_missing(x: Any) -> bool:
    return x != x if isinstance(x, float) else x == NAT


@register_jitable
def _unless_missing(x: Any, y: Any, result: Any, otherwise: Any = NAT) -> Any:
    return select(_is_missing(x) | _is_missing(y), otherwise, result)


@register_jitable
def _whole(x: Any) -> int:
    if isinstance(x, float):
        return select(math("fabs", x) < 2.0**63, cast(x, INT64), NAT)
    return x


@register_jitable
def _scale_down(x: int, y: Any) -> int:
    if isinstance(y, float):
        return _unless_missing(x, y, _whole(x / y))
    quotient = abs(x) // abs(y)
    return select((x == NAT) | (y == 0), NAT, select((x < 0) == (y < 0), quotient, -quotient))


def _comparison(compare: Function) -> Function:
    if_missing = compare is operator.ne
    return lambda x, y: _unless_missing(x, y, compare(x, y), if_missing)


# Kernels on ticks, by ufunc and by the kinds of the operands and result where those matter.
_KERNELS: dict[Any, Function] = {
    np.add: lambda x, y: _unless_missing(x, y, x + y),
    np.subtract: lambda x, y: _unless_missing(x, y, x - y),
    np.multiply: lambda x, y: _unless_missing(x, y, _whole(x * y)),
    np.divide: _scale_down,
    np.floor_divide: _scale_down,
    (np.divide, "mmf"): lambda x, y: _unless_missing(x, y, x / y, np.nan),
    (np.floor_divide, "mmi"): lambda x, y: _unless_missing(x, y, x // y, 0),
    np.remainder: lambda x, y: _unless_missing(x, y, select(y == 0, NAT, x % y)),
    np.minimum: lambda x, y: min(x, y),
    np.maximum: lambda x, y: _unless_missing(x, y, max(x, y)),
    np.fmin: lambda x, y: min(x - 1, y - 1) + 1,  # NaT wraps round to the largest
    np.fmax: lambda x, y: max(x, y),
    np.negative: lambda x: -x,
    np.positive: lambda x: x,
    np.absolute: lambda x: abs(x),
    np.sign: lambda x: (x > 0) - (x < 0),
    (np.sign, "mf"): lambda x: select(x == NAT, np.nan, (x > 0) - (x < 0)),  # from NumPy 2.5
    np.isnat: lambda x: x == NAT,
    np.isnan: lambda x: x == NAT,
    np.isfinite: lambda x: x != NAT,
    np.isinf: lambda x: False,
}
_COMPARISONS = {
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
}
_KERNELS |= {ufunc: _comparison(compare) for compare, ufunc in _COMPARISONS.items()}
_OPERATORS: dict[Function, Any] = _COMPARISONS | {
    operator.add: np.add,
    operator.sub: np.subtract,
    operator.mul: np.multiply,
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.neg: np.negative,
    operator.pos: np.positive,
    abs: np.absolute,
}


@cache
def _reader(dtype: np.dtype) -> Function:
    if dtype.kind in "mM":
        return register_jitable(lambda x: ticks(cast(x, dtype)))
    return register_jitable(lambda x: cast(x, dtype))


@cache
def _typed(ufunc: np.ufunc, loop: tuple[np.dtype, ...]) -> Function:
    kinds = "".join(dtype.kind for dtype in loop)
    kernel = jitable(_KERNELS.get((ufunc, kinds), _KERNELS[ufunc]))
    first, second, result = _reader(loop[0]), _reader(loop[-2]), loop[-1]
    give = bitcast if result.kind in "mM" else cast
    if ufunc.nin == 1:
        return register_jitable(lambda x: give(kernel(first(x)), result))
    return register_jitable(lambda x, y: give(kernel(first(x), second(y)), result))


def _involves_time(*operands: Any) -> bool:
    return are_operands(*operands) and any(dtype_of(x).kind in "mM" for x in operands)


def _function_for(ufunc: np.ufunc, operands: tuple[Any, ...], out: Any) -> Function | None:
    if not _involves_time(*operands):
        return None
    try:
        loop = ufunc.resolve_dtypes((*map(dtype_of, operands), None))
    except (TypeError, OverflowError):
        names = " and ".join(str(dtype_of(operand)) for operand in operands)
        raise TypingError(f"np.{ufunc.__name__} is not defined for {names}") from None
    if not absent(out):
        check_output(ufunc.__name__, out, loop[-1], operands)
    return _typed(ufunc, loop)


def _define_ufunc(ufunc: np.ufunc) -> None:
    def unary(x: Any, out: Any = None) -> Impl:
        function = _function_for(ufunc, (x,), out)
        return function and (lambda x, out=None: deliver(elementwise(function, x), out))

    def binary(x: Any, y: Any, out: Any = None) -> Impl:
        function = _function_for(ufunc, (x, y), out)
        return function and (lambda x, y, out=None: deliver(elementwise(function, x, y), out))

    overload(ufunc)(unary if ufunc.nin == 1 else binary)


def _define_scalar_operator(operation: Function, ufunc: np.ufunc) -> None:
    @overload(operation)
    def typer(*operands: Any) -> Impl:
        takes = _involves_time(*operands) and not any(map(is_array, operands))
        return (lambda *operands: ufunc(*operands)) if takes else None


for _ufunc in _KERNELS:
    if isinstance(_ufunc, np.ufunc):
        _define_ufunc(_ufunc)
for _operation, _ufunc in _OPERATORS.items():
    _define_scalar_operator(_operation, _ufunc)
