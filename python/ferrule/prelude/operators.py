"""Operators on arrays, which are ufuncs under other names."""

import operator
from typing import Any

import numpy as np

from ferrule.extending import overload
from ferrule.prelude.common import Function, Impl, is_array, nested_dtype

_WITH_IN_PLACE_FORMS: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "and_": np.bitwise_and,
    "or_": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_BINARY: dict[Function, np.ufunc] = {
    operator.eq: np.equal,
    operator.ne: np.not_equal,
    operator.lt: np.less,
    operator.le: np.less_equal,
    operator.gt: np.greater,
    operator.ge: np.greater_equal,
    divmod: np.divmod,
    pow: np.power,
}
_UNARY: dict[Function, np.ufunc] = {
    operator.neg: np.negative,
    operator.pos: np.positive,
    operator.invert: np.invert,
    abs: np.absolute,
}


def _are_like_arrays(*operands: Any) -> bool:
    return all(nested_dtype(operand) is not None for operand in operands)


def _define_binary(operation: Function, ufunc: np.ufunc) -> None:
    @overload(operation, prefer_literal=ufunc is np.power)
    def typer(a: Any, b: Any) -> Impl:
        takes = (is_array(a) or is_array(b)) and _are_like_arrays(a, b)
        return (lambda a, b: ufunc(a, b)) if takes else None


def _define_in_place(operation: Function, ufunc: np.ufunc) -> None:
    @overload(operation, prefer_literal=ufunc is np.power)
    def typer(a: Any, b: Any) -> Impl:
        return (lambda a, b: ufunc(a, b, a)) if is_array(a) and _are_like_arrays(b) else None


def _define_unary(operation: Function, ufunc: np.ufunc) -> None:
    @overload(operation)
    def typer(a: Any) -> Impl:
        return (lambda a: ufunc(a)) if is_array(a) else None


for _name, _ufunc in _WITH_IN_PLACE_FORMS.items():
    _define_binary(getattr(operator, _name), _ufunc)
    _define_in_place(getattr(operator, "i" + _name.rstrip("_")), _ufunc)
for _operation, _ufunc in _BINARY.items():
    _define_binary(_operation, _ufunc)
for _operation, _ufunc in _UNARY.items():
    _define_unary(_operation, _ufunc)
