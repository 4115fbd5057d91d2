"""The generalised ufuncs that multiply stacks of vectors."""

from typing import Any

import numpy as np

from ferrule._intrinsics import require
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import NUMERIC, Impl, rank_of
from ferrule.prelude.gufuncs import blank, finished, joint_stack, operand, runner
from ferrule.prelude.searching import common_dtype
from ferrule.prelude.ufunc import deliver

_MISMATCH = "the operands' core dimensions do not match: {} != {}"


def _define(ufunc: np.ufunc, first_rank: int, second_rank: int) -> None:
    @overload(ufunc)
    def typer(x1: Any, x2: Any, out: Any = None) -> Impl:
        dtype = common_dtype(x1, x2, NUMERIC)
        if rank_of(x1) < first_rank or rank_of(x2) < second_rank:
            raise TypingError(f"np.{ufunc.__name__} takes arrays that fit {ufunc.signature}")
        run, first, second = runner(ufunc, dtype, dtype), -first_rank, -second_rank

        def product(x1: Any, x2: Any, out: Any = None) -> Any:
            length, other = x1.shape[-1], x2.shape[second]
            require(length == other, ValueError, _MISMATCH, length, other)
            free = x1.shape[first:-1] + x2.shape[second:][1:]
            result = blank(joint_stack(x1.shape[:first], x2.shape[:second]) + free, dtype)
            run(operand(x1, dtype), operand(x2, dtype), result)
            return deliver(finished(result, dtype), out)

        return product


for _name, _ranks in {"vecdot": (1, 1), "matvec": (2, 1), "vecmat": (1, 2)}.items():
    if hasattr(np, _name):  # The last two came with NumPy 2.2.
        _define(getattr(np, _name), *_ranks)
