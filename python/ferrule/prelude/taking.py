"""Functions that load or store items by position, by mask or by choice."""

from operator import add, getitem
from typing import Any

import numpy as np

from ferrule import types
from ferrule._intrinsics import (
    allocate,
    blend,
    cast,
    each,
    elementwise,
    fold,
    is_alone,
    places,
    require,
    select,
)
from ferrule.errors import TypingError
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude.axes import delivered
from ferrule.prelude.common import (
    BOOL,
    IN_MEMORY,
    INT64,
    Function,
    Impl,
    as_shape,
    chosen_layout,
    constant,
    dtype_of,
    function_and_method,
    implements,
    is_array,
    is_scalar,
    nested_dtype,
    nested_rank,
    refuse,
    weak_result,
)
from ferrule.prelude.selection import checked_position
from ferrule.prelude.strided import (
    along,
    copied,
    detached,
    joint_shape,
    product,
    replaced,
    spread,
    unravelled,
    visit_all,
    walk,
)


@register_jitable
def _as_it_is(position: Any, extent: int) -> Any:
    return position


@register_jitable
def _wrapped(position: Any, extent: int) -> Any:
    return position % max(extent, 1)


@register_jitable
def _clipped(position: Any, extent: int) -> Any:
    return np.maximum(np.minimum(position, extent - 1), 0)


def _fitter(mode: Any) -> Function:
    """Give the function that brings positions into range as `mode` says, or leaves them to fail."""
    name = constant(mode, "mode")
    fitters = {"raise": _as_it_is, "wrap": _wrapped, "clip": _clipped}
    if name not in fitters:
        raise TypingError(f"mode must be 'raise', 'wrap' or 'clip', not {name!r}")
    return fitters[name]


def _integers(positions: Any) -> Any:
    """Give an int64, or an array of them."""


@overload(_integers)
def _integers_by_type(positions: Any) -> Impl:
    if getattr(nested_dtype(positions), "kind", "") not in ("b", "i", "u"):
        raise TypingError(f"positions must be integers, not {positions}")
    if nested_rank(positions):
        return lambda positions: np.asarray(positions, INT64)
    return lambda positions: int(positions)


@register_jitable(prefer_literal=True)
def _taken(a: Any, positions: Any, axis: Any) -> Any:
    if axis is None:
        items = a if a.ndim == 1 else a.ravel()
        return _taken(items, positions, 0)
    if np.ndim(positions) == 0:
        position = checked_position(positions, a.shape[axis], axis)
        return a[position] if a.ndim == 1 else copied(np.moveaxis(a, axis, 0)[position])
    return _gathered(a, positions, axis)


def _gathered(a: Any, index: Any, axis: Any) -> Any:
    """Apply an index array along an axis."""


@overload(_gathered, prefer_literal=True)
def _gathered_by_type(a: Any, index: Any, axis: Any) -> Impl:
    if a.ndim == 1 or isinstance(axis, types.Literal):
        skipped = getattr(axis, "literal_value", 0) % a.ndim
        return lambda a, index, axis: a[(slice(None),) * skipped + (index,)]

    def at_any_axis(a: Any, index: Any, axis: Any) -> Any:
        made = places(index.shape)
        start = axis % a.ndim
        rows = np.moveaxis(a, start, 0)[index]
        return np.asarray(np.moveaxis(rows, made, each(add, (start,), made)), None, "C")

    return at_any_axis


@function_and_method(np.take, prefer_literal=True)
def _take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Impl:
    fit = _fitter(mode)

    def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        x = np.asarray(a)
        extent = x.size if axis is None else x.shape[along(x, axis)[1]]
        return delivered(_taken(x, fit(_integers(indices), extent), axis), out)

    return take


@implements(np.compress, prefer_literal=True)
def _compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    require(np.ndim(condition) == 1, ValueError, "condition must be a 1-d array")
    if np.ndim(a) == 1 and np.size(condition) == len(a):
        return delivered(along(a, axis)[0][np.asarray(condition, BOOL).ravel()], out)
    return np.take(a, np.flatnonzero(condition), axis, out)


implements(np.extract)(lambda condition, arr: np.compress(np.ravel(condition), np.ravel(arr)))


@overload_method(types.Array, "compress", prefer_literal=True)
def _compress_method(a: Any, condition: Any, axis: Any = None, out: Any = None) -> Impl:
    return lambda a, condition, axis=None, out=None: np.compress(condition, a, axis, out)


@register_jitable
def _aligned(arr: Any, indices: Any, axis: Any) -> Any:
    """Give the array and the positions broadcast along every axis but the one that they index."""
    a, at = along(arr, axis)
    positions = _integers(indices)
    if a.ndim != positions.ndim:
        refuse("`indices` and `arr` must have the same number of dimensions")
    shape = joint_shape((replaced(a.shape, at, 1), positions.shape), IndexError)
    return spread(replaced(shape, at, a.shape[at]), a), spread(shape, positions), at


@register_jitable
def _point_along(point: Any, a: Any, positions: Any, axis: int) -> Any:
    return replaced(point, axis, checked_position(positions[point], a.shape[axis], axis))


@register_jitable
def _load_along(point: Any, out: Any, a: Any, positions: Any, axis: int) -> None:
    out[point] = a[_point_along(point, a, positions, axis)]


@register_jitable
def _store_along(point: Any, values: Any, a: Any, positions: Any, axis: int) -> None:
    a[_point_along(point, a, positions, axis)] = values[point]


@implements(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    a, positions, at = _aligned(arr, indices, axis)
    out = allocate(positions.shape, a.dtype, "C", False)
    visit_all(_load_along, (out, a, positions, at), out.shape)
    return out


@implements(np.put_along_axis)
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    a, positions, at = _aligned(arr, detached(arr, indices), axis + 0)
    items = spread(positions.shape, detached(arr, np.asarray(values)))
    walk(_point_along, (a, positions, at), positions.shape)
    walk(_store_along, (items, a, positions, at), positions.shape)


@function_and_method(np.put, prefer_literal=True)
def _put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> Impl:
    fit = _fitter(mode)

    def put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
        positions = detached(a, np.ravel(fit(_integers(ind), a.size)))
        values, cursor = detached(a, np.asarray(v, a.dtype).ravel()), 0
        if len(values) == 0:
            return
        for position in positions:
            checked_position(position, a.size, 0)
        for position in positions:
            a.flat[position] = values[cursor]
            cursor = select(cursor + 1 == len(values), 0, cursor + 1)

    return put if is_array(a) else None


@register_jitable
def _mask_for(a: Any, mask: Any) -> Any:
    require(np.size(mask) == a.size, ValueError, "mask and data must be the same size")
    return np.asarray(mask, BOOL).reshape(a.shape)


@implements(np.putmask)
def _putmask(a: Any, mask: Any, values: Any) -> None:
    chosen = _mask_for(a, mask)
    if np.ndim(values) == 0:
        a[chosen] = values
    elif np.size(values) == a.size:
        np.copyto(a, np.reshape(values, a.shape), where=chosen)
    elif np.size(values) > 0:
        a[chosen] = np.ravel(values)[np.flatnonzero(chosen) % np.size(values)]


@implements(np.place)
def _place(arr: Any, mask: Any, vals: Any) -> None:
    chosen = _mask_for(arr, mask)
    count = np.count_nonzero(chosen)
    require((np.size(vals) > 0) | (count == 0), ValueError, "Cannot insert from an empty array!")
    arr[chosen] = np.resize(vals, count)


@overload(np.copyto, prefer_literal=True)
def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> Impl:
    if not is_array(dst) or (own := nested_dtype(src)) is None:
        return None
    rule, item = constant(casting, "casting"), dtype_of(dst)
    if rule not in ("no", "equiv", "safe", "same_kind", "unsafe"):
        raise TypingError(f"there is no casting rule {rule!r}")
    # Python's integers have no sign.
    is_signless = is_scalar(src, "i") and item.kind == "u"
    if not is_signless and not np.can_cast(own, item, rule):
        raise TypingError(f"cannot cast from {own} to {item} by the rule {rule!r}")

    def whole(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
        dst[...] = src

    def masked(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
        mask = spread(dst.shape, np.asarray(where, BOOL))
        if np.ndim(src) == 0:
            dst[mask] = src
        elif item.kind not in IN_MEMORY and is_alone():
            blend(dst, mask, spread(dst.shape, np.asarray(src)))
        else:
            dst[mask] = spread(dst.shape, np.asarray(src))[mask]

    return whole if where is True else masked


@register_jitable
def _choice(position: int, count: int) -> int:
    require((position >= 0) & (position < count), ValueError, "invalid entry in choice array")
    return position


@register_jitable
def _pick(dtype: Any, position: int, *options: Any) -> Any:
    alike = each(cast, (), options, (dtype,) * len(options))
    return alike[_choice(position, len(options))]


@register_jitable
def _operand(x: Any) -> Any:
    return np.asarray(x) if np.ndim(x) else x


@function_and_method(np.choose, prefer_literal=True)
def _choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Impl:
    fit, item = _fitter(mode), nested_dtype(choices)

    def choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
        positions = fit(_integers(a), len(choices))
        if isinstance(choices, tuple):
            return delivered(elementwise(_pick, item, positions, *each(_operand, (), choices)), out)
        options = np.asarray(choices)
        checked = np.asarray(elementwise(_choice, positions, len(options)))
        shape = joint_shape((checked.shape, options.shape[1:]), ValueError)
        stack = spread(shape + (len(options),), np.moveaxis(options, 0, -1))
        return delivered(np.take_along_axis(stack, spread(shape, checked)[..., None])[..., 0], out)

    return None if item is None else choose


@register_jitable
def _unless(otherwise: Any, condition: Any, choice: Any, dtype: Any) -> Any:
    return elementwise(_either, dtype, _operand(condition), _operand(choice), otherwise)


@register_jitable
def _either(dtype: Any, condition: bool, x: Any, y: Any) -> Any:
    return select(condition, cast(x, dtype), cast(y, dtype))


@overload(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Impl:
    if nested_dtype(condlist) != BOOL:
        raise TypingError("the conditions of np.select must be boolean")
    options = [*choicelist] if isinstance(choicelist, types.BaseTuple) else [choicelist.dtype]
    item = weak_result(*options, default if isinstance(default, types.Type) else types.int64)

    def select_from(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
        count = len(condlist)
        require(count == len(choicelist), ValueError, "there must be one choice for each condition")
        if isinstance(condlist, tuple) and isinstance(choicelist, tuple):
            dtypes = (item,) * count
            return np.asarray(fold(_unless, default, condlist[::-1], choicelist[::-1], dtypes))
        require(count > 0, ValueError, "select with an empty condition list is not possible")
        out = _unless(default, condlist[-1], choicelist[-1], item)
        for i in range(count - 2, -1, -1):
            out = _unless(out, condlist[i], choicelist[i], item)
        return out

    return select_from


@register_jitable
def _coordinate(position: int, shape: Any, axis: int) -> int:
    size = product(shape)
    is_inside = (position >= 0) & (position < size)
    require(
        is_inside, ValueError, "index {} is out of bounds for array with size {}", position, size
    )
    return unravelled(position, shape)[axis]


@register_jitable
def _coordinates_along(positions: Any, shape: Any, axis: int) -> Any:
    return elementwise(_coordinate, positions, shape, axis)


@overload(np.unravel_index, prefer_literal=True)
def _unravel_index(indices: Any, shape: Any, order: Any = "C") -> Impl:
    step = 1 if chosen_layout(order) == "C" else -1

    def unravel_index(indices: Any, shape: Any, order: Any = "C") -> Any:
        extents = as_shape(shape)[::step]
        return each(_coordinates_along, (_integers(indices), extents), places(extents))[::step]

    return unravel_index


@register_jitable
def _next_digit(position: int, coordinate: int, extent: int) -> int:
    is_inside = (coordinate >= 0) & (coordinate < extent)
    require(is_inside, ValueError, "invalid entry in coordinates array")
    return position * extent + coordinate


@register_jitable
def _ravelled(shape: Any, *point: Any) -> int:
    return fold(_next_digit, 0, point, shape)


@overload(np.ravel_multi_index, prefer_literal=True)
def _ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: Any = "C") -> Impl:
    fit, step = _fitter(mode), 1 if chosen_layout(order) == "C" else -1

    def ravel(multi_index: Any, dims: Any, mode: Any = "raise", order: Any = "C") -> Any:
        shape = as_shape(dims)
        require(len(multi_index) == len(shape), ValueError, "expected one index for each dimension")
        columns = each(_integers, (), each(getitem, (multi_index,), places(shape)))
        return elementwise(_ravelled, shape[::step], *each(fit, (), columns, shape)[::step])

    return ravel
