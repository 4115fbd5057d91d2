"""np.power and np.float_power."""

from functools import cache
from typing import Any

import numpy as np

from ferrule.extending import overload
from ferrule.prelude.common import FLOAT64, NUMERIC, Function, Impl, are_operands, dtype_of
from ferrule.prelude.powers import KERNELS, multiplications
from ferrule.prelude.ufunc import beyond_bool, define, implement, same


@cache
def _of_base(multiply: Function) -> Function:
    return lambda x, _: multiply(x)


@overload(np.power, prefer_literal=True)
def _power(x: Any, y: Any, out: Any = None) -> Impl:
    if not are_operands(x, y):
        return None
    dtype = beyond_bool(x, y)
    multiply = multiplications(y, dtype)
    kernels = {NUMERIC: _of_base(multiply)} if multiply else KERNELS
    return implement("power", kernels, beyond_bool, same, (x, y), out)


define("float_power", KERNELS, lambda x, y: np.result_type(dtype_of(x), dtype_of(y), FLOAT64))
