"""Indexing with arrays, lists and masks, alone or among the parts of a basic index.

An index comes down to a view, some axes of it that are side by side, and for each of those a
selector: an integer, or an array of them. The selectors broadcast to a shape that takes the place
of their axes. A store checks everything first, and copies whatever shares memory with its target.
"""

import operator
from functools import cache
from operator import getitem
from typing import Any

import numpy as np

from ferrule import _core, types
from ferrule._intrinsics import (
    allocate,
    blend,
    cast,
    each,
    elementwise,
    indices,
    is_alone,
    require,
    select,
    view,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable
from ferrule.prelude.common import (
    INT64,
    INTEGRAL,
    NUMERIC,
    UINT64,
    Function,
    Impl,
    dtype_of,
    implements,
    is_array,
    is_scalar,
    item_types,
    nested_dtype,
    nested_rank,
)
from ferrule.prelude.masks import load_selected, store_selected
from ferrule.prelude.strided import (
    detached,
    flattened,
    joint_shape,
    offset_of,
    permuted,
    spread,
    visit_all,
    walk,
)

_OUT_OF_BOUNDS = "index {} is out of bounds for axis {} with size {}"
_MISMATCH = "boolean index did not match indexed array: its shape is {} instead of {}"


@register_jitable
def _wrapped(position: Any, extent: int) -> int:
    return cast(position, INT64) + select(position < 0, extent, 0)


@register_jitable
def checked_position(position: Any, extent: int, axis: int) -> int:
    wrapped = _wrapped(position, extent)
    is_inside = cast(wrapped, UINT64) < cast(extent, UINT64)
    require(is_inside, IndexError, _OUT_OF_BOUNDS, position, axis, extent)
    return wrapped


@register_jitable(prefer_literal=True)
def _fitting(mask: Any, shape: Any, axis: int) -> Any:
    wanted = shape[axis : axis + mask.ndim]
    require(mask.shape == wanted, IndexError, _MISMATCH, mask.shape, wanted)
    return mask


def _selectors_of(shape: Any, item: Any, axis: int, named: int) -> Any:
    """Give the selectors for an item of an index, from `axis` on; the user's array has `named`."""


@overload(_selectors_of, prefer_literal=True)
def _selectors_by_type(shape: Any, item: Any, axis: Any, named: Any) -> Impl:
    if not _is_mask(item):
        if nested_rank(item):
            return lambda shape, item, axis, named: (np.asarray(item),)
        return lambda shape, item, axis, named: (checked_position(int(item), shape[axis], named),)
    if nested_rank(item) == 0:
        return lambda shape, item, axis, named: (indices(bool(item)),)
    return lambda shape, item, axis, named: _fitting(np.asarray(item), shape, axis).nonzero()


def _is_basic(item: Any) -> bool:
    return isinstance(item, types.SliceType | types.NoneType | types.EllipsisType)


def _is_mask(item: Any) -> bool:
    return not _is_basic(item) and nested_dtype(item) == np.bool_


def _axes_taken(item: Any) -> int:
    if _is_basic(item):
        return isinstance(item, types.SliceType)
    dtype = nested_dtype(item)
    if dtype is None or dtype.kind not in INTEGRAL:
        raise TypingError(f"an index must hold integers or booleans, not {item}")
    return nested_rank(item) if dtype.kind == "b" else 1


class _Plan:
    """How an index selects from an array; all of it is known from their types."""

    def __init__(self, rank: int, items: tuple[Any, ...]) -> None:
        unused = rank - sum(map(_axes_taken, items))
        if unused < 0:
            raise TypingError(f"too many indices for a {rank}-d array")
        if items.count(types.ellipsis) > 1:
            raise TypingError("an index can only have a single ellipsis")
        whole, new_axis = len(items), len(items) + 1
        basic: list[int] = []  # For each axis of the view, its place in `index + (:, None)`.
        selected: list[int] = []  # The view's axes that have a selector.
        self.named: tuple[int, ...] = ()  # The same axes, as the user's array numbers them.
        self.advanced: tuple[tuple[int, int, int], ...] = ()
        named = 0
        for place, item in enumerate(items):
            taken = unused if item == types.ellipsis else _axes_taken(item)
            if _is_basic(item):
                basic += [whole] * taken if item == types.ellipsis else [place]
            else:
                self.advanced += ((place, len(basic), named),)
                selected += range(len(basic), len(basic) + max(taken, 1))
                self.named += tuple(range(named, named + max(taken, 1)))
                basic += [whole] * taken or [new_axis]
            named += taken
        self.basic = tuple(basic)
        others = [axis for axis in range(len(basic) + rank - named) if axis not in selected]
        # NumPy puts the new axes first if anything parts the selectors.
        are_together = self.advanced[-1][0] - self.advanced[0][0] < len(self.advanced)
        self.start = selected[0] if are_together else 0
        self.stop = self.start + len(selected)
        self.order = (*others[: self.start], *selected, *others[self.start :])
        ranks = [1 if _is_mask(items[at]) else nested_rank(items[at]) for at, *_ in self.advanced]
        if max(len(self.order), len(others) + max(ranks)) > _core.MAX_RANK:
            raise TypingError(f"an array may have at most {_core.MAX_RANK} dimensions")
        self.is_pointwise = not others

    def splitter(self) -> Function:
        """Give a function from an array and an index to the view, its selectors and their shape."""
        basic, order = self.basic, self.order
        advanced, axes, named = zip(*self.advanced, strict=True)
        is_in_order = order == tuple(sorted(order))

        def split(a: Any, index: Any) -> Any:
            items = index if isinstance(index, tuple) else (index,)
            source = a[each(getitem, (items + (slice(None), None),), basic)]
            chosen = each(getitem, (items,), advanced)
            selectors = flattened(each(_selectors_of, (source.shape,), chosen, axes, named))
            joint = joint_shape(each(np.shape, (), selectors), IndexError)
            return source if is_in_order else permuted(source, order), selectors, joint

        return register_jitable(split)


@register_jitable
def _item_at(given: Any, *positions: Any) -> Any:
    source, named = given
    offset = offset_of(each(checked_position, (), positions, source.shape, named), source.strides)
    return view(source, offset, (), None, source.dtype, "C")[()]


@register_jitable
def _spread_array(shape: Any, x: Any) -> Any:
    return spread(shape, x) if isinstance(x, np.ndarray) else x


@register_jitable
def _detached_array(target: Any, x: Any) -> Any:
    return detached(target, x) if isinstance(x, np.ndarray) else x


@register_jitable
def _at(point: Any, x: Any) -> Any:
    return x[point] if isinstance(x, np.ndarray) else x


@register_jitable
def _check_point(point: Any, selectors: Any, extents: Any, named: Any) -> None:
    each(checked_position, (), each(_at, (point,), selectors), extents, named)


@cache
def _chooser(start: int) -> Function:
    """Give a function from a point of the result's leading axes to the index that it stands for."""
    return register_jitable(
        lambda point, selectors: point[:start] + each(_at, (point[start:],), selectors)
    )


@register_jitable
def _load(point: Any, choose: Any, out: Any, source: Any, selectors: Any) -> None:
    out[point] = source[choose(point, selectors)]


@register_jitable
def gather_into(choose: Any, out: Any, source: Any, selectors: Any, leading: Any) -> None:
    walk(_load, (choose, out, source, selectors), leading)


@register_jitable
def _store(point: Any, choose: Any, target: Any, selectors: Any, values: Any) -> None:
    target[choose(point, selectors)] = _at(point, values)


@register_jitable
def scatter_into(choose: Any, target: Any, selectors: Any, values: Any, leading: Any) -> None:
    walk(_store, (choose, target, selectors, values), leading)


def _gatherer(plan: _Plan) -> Function:
    split, start, stop, named = plan.splitter(), plan.start, plan.stop, plan.named
    choose = _chooser(start)

    def pointwise(a: Any, index: Any) -> Any:
        source, selectors, _ = split(a, index)
        return elementwise(_item_at, (source, named), *selectors)

    def in_parts(a: Any, index: Any) -> Any:
        source, given, joint = split(a, index)
        selectors, leading = each(_spread_array, (joint,), given), source.shape[:start] + joint
        visit_all(_check_point, (selectors, source.shape[start:stop], named), joint)
        out = allocate(leading + source.shape[stop:], a.dtype, "C", False)
        gather_into(choose, out, source, selectors, leading)
        return out

    return pointwise if plan.is_pointwise else in_parts


def _scatterer(plan: _Plan, value: Any) -> Function:
    split, start, stop, named = plan.splitter(), plan.start, plan.stop, plan.named
    is_sequence = is_array(value) or item_types(value) is not None
    choose = _chooser(start)

    def scatter(a: Any, index: Any, value: Any) -> None:
        target, given, joint = split(a, index)
        selectors = each(_spread_array, (joint,), each(_detached_array, (a,), given))
        leading = target.shape[:start] + joint
        if is_sequence:
            values = spread(leading + target.shape[stop:], detached(a, np.asarray(value)))
        else:
            values = value
        visit_all(_check_point, (selectors, target.shape[start:stop], named), joint)
        scatter_into(choose, target, selectors, values, leading)

    return scatter


def _items_of(a: Any, index: Any) -> tuple[Any, ...] | None:
    """Give the items of an index that is not basic."""
    items = tuple(index.types) if isinstance(index, types.BaseTuple) else (index,)
    is_advanced = any(item_types(item) is not None or _is_mask(item) for item in items)
    return items if is_array(a) and is_advanced else None


def _is_whole_mask(a: Any, index: Any) -> bool:
    return is_array(index) and _is_mask(index) and index.ndim == a.ndim


@overload(operator.getitem)
def _getitem(a: Any, index: Any) -> Impl:
    if (items := _items_of(a, index)) is None:
        return None
    if _is_whole_mask(a, index):
        return lambda a, index: load_selected(a, _fitting(index, a.shape, 0))
    return _gatherer(_Plan(a.ndim, items))


@register_jitable
def _blended(is_selected: bool, new: Any, old: Any) -> Any:
    return select(is_selected, cast(new, old.dtype), old)


@implements(blend)
def _blend(a: Any, mask: Any, values: Any) -> None:
    a[...] = elementwise(_blended, _fitting(mask, a.shape, 0), values, a)


@register_jitable
def _store_by_mask(a: Any, index: Any, value: Any) -> None:
    store_selected(a, _fitting(index, a.shape, 0), np.asarray(value, a.dtype))


def _store_number_by_mask(a: Any, index: Any, value: Any) -> None:
    # Blending stores the other items too, which could undo another thread's work.
    if is_alone():
        blend(a, index, value)
    else:
        _store_by_mask(a, index, value)


@overload(operator.setitem)
def _setitem(a: Any, index: Any, value: Any) -> Impl:
    if (items := _items_of(a, index)) is None or (own := nested_dtype(value)) is None:
        return None
    if own.kind == "c" and dtype_of(a).kind not in "bc":
        raise TypingError(f"cannot convert {own} to {a.dtype}")
    if not _is_whole_mask(a, index):
        return _scatterer(_Plan(a.ndim, items), value)
    if nested_rank(value) > 1:
        raise TypingError("a store through a mask of all axes takes a 0-d or 1-d value")
    is_blended = is_scalar(value) and dtype_of(a).kind in NUMERIC
    return _store_number_by_mask if is_blended else _store_by_mask
