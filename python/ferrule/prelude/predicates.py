"""Elementwise questions about numbers, for arrays and for anything like them."""

from typing import Any

import numpy as np

from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import NUMERIC, REAL, Function, Impl, are_operands, nested_dtype
from ferrule.prelude.sorting import checked_dtype


@register_jitable
def as_operand(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, (tuple, list, range)) else x


def _define(function: Function, kinds: str, answer: Function) -> None:
    @overload(function)
    def typer(x: Any) -> Impl:
        checked_dtype(x, kinds)
        return answer


_define(np.isposinf, REAL, lambda x: as_operand(x) == np.inf)
_define(np.isneginf, REAL, lambda x: as_operand(x) == -np.inf)
_define(np.isreal, NUMERIC, lambda x: as_operand(x).imag == 0)
_define(np.iscomplex, NUMERIC, lambda x: as_operand(x).imag != 0)
_define(np.isrealobj, NUMERIC, lambda x: as_operand(x).dtype.kind != "c")
_define(np.iscomplexobj, NUMERIC, lambda x: as_operand(x).dtype.kind == "c")


@overload(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Impl:
    if are_operands(a, b) or nested_dtype(a) is None or nested_dtype(b) is None:
        return None
    return lambda a, b, rtol=1e-05, atol=1e-08, equal_nan=False: np.isclose(
        as_operand(a), as_operand(b), rtol, atol, equal_nan
    )
