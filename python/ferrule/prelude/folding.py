"""Combines the rows in which the shares of a prange loop have reduced an array."""

from typing import Any

from ferrule._intrinsics import fold_rows, reduce
from ferrule.extending import overload
from ferrule.prelude.common import Impl, constant, jitable, like

# By FrFolding. Python's min and max take no arrays.
_OPERATORS = {
    0: lambda x, y: like(x + y, x),
    1: lambda x, y: like(x * y, x),
    4: lambda x, y: like(x & y, x),
    5: lambda x, y: like(x | y, x),
    6: lambda x, y: like(x ^ y, x),
}


@overload(fold_rows, prefer_literal=True)
def _fold_rows(table: Any, folding: Any, identity: Any) -> Impl:
    combine = jitable(_OPERATORS[constant(folding, "folding")])
    return lambda table, folding, identity: reduce(combine, table, identity, (0,))
