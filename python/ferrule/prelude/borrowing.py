"""Columns that a primitive's loops read item by item, so that what computes them is fused in.

Records are copied from memory, so a column of them stands for its own loan.
"""

from typing import Any

from ferrule._intrinsics import are_apart, each, fold, lend, lent_item, loan_reads
from ferrule.extending import overload, register_jitable
from ferrule.prelude.columns import load, safe_from
from ferrule.prelude.common import IN_MEMORY, Impl, dtype_of, is_array
from ferrule.prelude.strided import copied, move

inlined = register_jitable(inline="always")
_INLINED = {"inline": "always"}


def borrowed(column: Any) -> Any: ...
def item_of(at: Any, loan: Any) -> Any: ...
def _reads(target: Any, loan: Any) -> Any: ...


@overload(borrowed, _INLINED)
def _borrowed(column: Any) -> Impl:
    is_in_memory = dtype_of(column).kind in IN_MEMORY
    return (lambda column: column) if is_in_memory else lambda column: lend(column)


@overload(item_of, _INLINED)
def _item_of(at: Any, loan: Any) -> Impl:
    if is_array(loan):
        return lambda at, loan: load(at, loan)
    return lambda at, loan: lent_item(at, loan)


@overload(_reads, _INLINED)
def _loan_reads(target: Any, loan: Any) -> Impl:
    if is_array(loan):
        return lambda target, loan: False
    return lambda target, loan: loan_reads(target, loan)


@inlined
def borrowed_beside(targets: Any, column: Any) -> Any:
    """Borrow a column, or a copy of it if it overlaps a target."""
    return borrowed(safe_from(targets, column))


@inlined
def _is_read(so_far: bool, target: Any, column: Any, loan: Any) -> bool:
    return so_far | (are_apart(target, column) and _reads(target, loan))


@inlined
def is_read(columns: Any, loans: Any, target: Any) -> bool:
    """Say whether an expression that was fused into one of the loans reads the target."""
    return fold(_is_read, False, (target,) * len(loans), columns, loans)


@inlined
def _spare(target: Any, is_needed: bool) -> Any:
    return copied(target) if is_needed else target


@inlined
def stand_ins(targets: Any, columns: Any, loans: Any) -> Any:
    """Give arrays to store into in the targets' place, and which of them are copies."""
    are_read = each(is_read, (columns, loans), targets)
    return each(_spare, (), targets, are_read), are_read


@inlined
def copy_back(target: Any, stand_in: Any, is_copy: bool) -> None:
    if is_copy:
        move(target, stand_in)
