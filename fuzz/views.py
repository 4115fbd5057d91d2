"""Indices, and views that give an array a wanted shape."""

from fuzz import scalars
from fuzz.scope import ONE, Dim, Scope, Shape, Variable

_SLICES = {
    "": (":", ":", ":", ":", "::-1"),
    "less": ("1:", ":-1", "1:", ":-1", ":0:-1", "-2::-1"),
    "half": ("::2", "::-2", ":{}"),
}


def index(s: Scope, dim: Dim) -> str:
    """Give a position along `dim`. It may be out of range only where that is checked."""
    counters = [v.name for v in s.find("int") if v.shape in ((dim,), (Dim(dim.base, "less"),))]
    forms = ("{}", "{}", "{}", "{} - 1", "-1 - {}")
    return s.pick(
        (8 * (bool(counters) and dim.cut != "half"), lambda: s.one_of(*forms).format(counters[0])),
        (1, lambda: s.one_of("0", "-1")),
        (1, lambda: f"{scalars.integer(s, 0)} % {dim}" + s.one_of("", "", f" - {dim}")),
        (0.5 * (s.checks_bounds and s.may_raise), lambda: scalars.integer(s, 0)),
    )


def _match_axes(s: Scope, source: Shape, shape: Shape) -> list[int | None] | None:
    """Give the source's axis for each of `shape`, or None for a new one."""
    free, axes = s.rng.sample(range(len(source)), len(source)), []
    for dim in shape:
        axis = next((i for i in free if dim != ONE and source[i] in (dim, Dim(dim.base))), None)
        if axis is not None:
            free.remove(axis)
        elif dim != ONE:
            return None
        axes.append(axis)
    if shape and len(free) == len(source):
        axes[0] = free[0]
    return axes


def _slice(s: Scope, source: Dim, dim: Dim) -> str:
    if dim == ONE:
        return s.one_of(":1", "-1:")
    return s.one_of(*_SLICES["" if source == dim else dim.cut]).format(dim)


def _subscript(items: list[str]) -> str:
    while items and items[-1] == ":":
        items.pop()
    return f"[{', '.join(items)}]" if items else ""


def view(s: Scope, array: Variable, shape: Shape) -> str | None:
    """Give a view of that shape, or an item if the shape is empty."""
    axes = _match_axes(s, array.shape, shape)
    if axes is None:
        return None
    items = [
        _slice(s, dim, shape[axes.index(axis)]) if axis in axes else index(s, dim)
        for axis, dim in enumerate(array.shape)
    ]
    text = s.use(array) + _subscript(items)
    kept = [axis for axis in axes if axis is not None]
    if kept != sorted(kept):
        order = tuple(sorted(kept).index(axis) for axis in kept)
        text += ".T" if kept == sorted(kept, reverse=True) else f".transpose{order}"
    return text + _subscript(["None" if axis is None else ":" for axis in axes])


def shape_within(s: Scope, array: Variable) -> Shape:
    """Give a shape that some view of the array has."""
    dims = [dim for dim in array.shape if s.chance(0.8)] or [array.shape[0]]
    if s.chance(0.2):
        s.rng.shuffle(dims)
    cuts = ("", "", "", "less", "less", "half")
    return tuple(dim if dim.cut or dim == ONE else Dim(dim.base, s.one_of(*cuts)) for dim in dims)


def any_slice(s: Scope) -> str:
    start, stop = (scalars.integer(s, 0) if s.chance(0.7) else "" for _ in range(2))
    return f"{start}:{stop}" + s.one_of("", "", ":2", ":-1", ":-3")


def without_leading_ones(shape: Shape) -> Shape:
    return without_leading_ones(shape[1:]) if shape[:1] == (ONE,) else shape


def broadcastable(s: Scope, shape: Shape) -> Shape:
    if s.chance(0.6):
        return shape
    return without_leading_ones(tuple(s.one_of(dim, ONE) for dim in shape))


def broadcast_pair(s: Scope, shape: Shape, must_split: bool = False) -> tuple[Shape, Shape]:
    """Give two shapes that broadcast to `shape`. The first has its rank."""
    long = [axis for axis, dim in enumerate(shape) if dim != ONE]
    if len(long) < 2 or not (must_split or s.chance(0.15)):
        return shape, broadcastable(s, shape)
    at = s.rng.choice(long)
    only = tuple(dim if axis == at else ONE for axis, dim in enumerate(shape))
    return (*shape[:at], ONE, *shape[at + 1 :]), without_leading_ones(only)
