"""np.einsum: each operand is seen in the space of all the labels, so product and sum fuse."""

from string import ascii_letters
from typing import Any

import numpy as np

from ferrule._intrinsics import cast, each, elementwise, fold, require
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.axes import delivered, item_dtype
from ferrule.prelude.common import Impl, absent, chosen_dtype, constant, like, nested_rank
from ferrule.prelude.strided import restrided

_UNEVEN = "dimensions in an operand for collapsing an index don't match"

# A letter, or for an axis under "...", its distance from the last such axis.
Label = str | int


def _labels(term: str, nunnamed: int) -> list[Label]:
    before, dots, after = term.partition("...")
    if not set(before + after) <= set(ascii_letters):
        raise TypingError(f"the subscripts {term!r} must be letters, with at most one '...'")
    return [*before, *(reversed(range(nunnamed)) if dots else ()), *after]


def _parse(subscripts: Any, ranks: list[int]) -> tuple[list[list[Label]], list[Label]]:
    """Give the labels of each operand and of the result."""
    if not isinstance(subscripts, str):
        raise TypingError("the subscripts must be a constant string")
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise TypingError(f"the subscripts name {len(terms)} operands, not {len(ranks)}")
    inputs = [_labels(t, rank - len(t) + len("...")) for t, rank in zip(terms, ranks, strict=True)]
    if [len(labels) for labels in inputs] != ranks:
        raise TypingError(f"the subscripts {left!r} do not fit operands of the ranks {ranks}")
    known = {label for labels in inputs for label in labels}
    unnamed = {label for label in known if isinstance(label, int)}
    if not arrow:
        right = "..." + "".join(sorted(c for c in ascii_letters if left.count(c) == 1))
    output = _labels(right, len(unnamed))
    if len(set(output)) < len(output) or not unnamed <= set(output) <= known:
        raise TypingError(f"the result's subscripts {right!r} do not fit {left!r}")
    return inputs, output


def _loop_order(terms: list[list[Label]]) -> list[Label]:
    """Labels that tend to come last go innermost."""
    depths: dict[Label, list[int]] = {}
    for labels in terms:
        for place, label in enumerate(labels):
            depths.setdefault(label, []).append(len(labels) - place)
    return sorted(depths, key=lambda label: -sum(depths[label]) / len(depths[label]))


@register_jitable
def _extent(a: Any, axes: Any) -> int:
    if len(axes) > 1:
        require(a.shape[axes[0]] == _extent(a, axes[1:]), ValueError, _UNEVEN)
    return a.shape[axes[0]] if len(axes) > 0 else 1


@register_jitable
def _stride(a: Any, axes: Any) -> int:
    return a.strides[axes[0]] + _stride(a, axes[1:]) if len(axes) > 0 else 0


@register_jitable
def _aligned(operand: Any, axes_by_label: Any) -> Any:
    a = np.asarray(operand)
    return restrided(a, each(_extent, (a,), axes_by_label), each(_stride, (a,), axes_by_label))


@register_jitable
def _times(product: Any, factor: Any) -> Any:
    return like(product * like(factor, product), product)


@overload(np.einsum, prefer_literal=True)
def _einsum(
    subscripts: Any, *operands: Any, out: Any = None, dtype: Any = None, optimize: Any = False
) -> Impl:
    ranks = [nested_rank(operand) for operand in operands]
    inputs, output = _parse(constant(subscripts, "subscripts"), ranks)
    item = chosen_dtype(dtype, np.result_type(*map(item_dtype, operands)))
    order = _loop_order([*inputs, output])
    kept = [label for label in order if label in output]
    summed = tuple(axis for axis, label in enumerate(order) if label not in output)
    final = tuple(kept.index(label) for label in output)
    placings = tuple(
        tuple(tuple(axis for axis, own in enumerate(labels) if own == label) for label in order)
        for labels in inputs
    )
    is_view = len(operands) == 1 and not summed and absent(dtype)
    needs_transpose = kept != output

    @register_jitable
    def multiply(first: Any, *others: Any) -> Any:
        return fold(_times, cast(first, item), others)

    def einsum(
        subscripts: Any, *operands: Any, out: Any = None, dtype: Any = None, optimize: Any = False
    ) -> Any:
        factors = each(_aligned, (), operands, placings)
        terms = factors[0] if is_view else elementwise(multiply, *factors)
        total = np.sum(terms, summed if len(final) > 0 else None, item) if len(summed) else terms
        return delivered(total.transpose(final) if needs_transpose else total, out)

    return einsum
