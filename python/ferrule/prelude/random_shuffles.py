"""Shuffling in place, for every source of random numbers."""

from typing import Any

from ferrule._intrinsics import call_c
from ferrule.errors import TypingError
from ferrule.extending import overload
from ferrule.prelude.common import INT64, Impl, is_list, rank_of
from ferrule.prelude.strided import checked_axis, removed


def shuffle_along(source: Any, x: Any, axis: Any) -> None:
    """`source` is a bitgen_t, or 0 for the random module."""


def _shuffle_list(source: Any, x: Any, axis: Any) -> None:
    checked_axis(axis, 1)
    for i in range(len(x) - 1, 0, -1):
        j = call_c("fr_random_partner", INT64, source, i)
        x[i], x[j] = x[j], x[i]


def _shuffle_array(source: Any, x: Any, axis: Any) -> None:
    at = checked_axis(axis, x.ndim)
    layout = (x.shape[at], *removed(x.shape, at), x.strides[at], *removed(x.strides, at))
    call_c("fr_random_shuffle", None, source, x, layout, x.ndim, x.itemsize)


@overload(shuffle_along)
def _shuffle_along(source: Any, x: Any, axis: Any) -> Impl:
    if is_list(x):
        return _shuffle_list
    if rank_of(x) == 0 or not x.mutable:
        raise TypingError(f"only a list or a writable array with an axis can be shuffled, not {x}")
    return _shuffle_array
