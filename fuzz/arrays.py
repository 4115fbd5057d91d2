"""Expressions with a given shape and dtype, both in NumPy and compiled. No shape means a scalar."""

from fuzz import scalars, views
from fuzz.dtypes import FLOATS, INTEGERS, pairs_giving, promoted, sum_of
from fuzz.scope import ONE, Scope, Shape, shape_text

MAX_RANK = 3


def value(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    s.shapes.add(shape)
    if depth <= 0:
        return s.note(_leaf(s, shape, dtype), (shape, dtype))
    depth -= 1
    allocates = bool(shape) and s.may_allocate
    text = s.pick(
        (1, lambda: _leaf(s, shape, dtype)),
        (8, lambda: _binary(s, shape, dtype, depth)),
        (1.5, lambda: _unary(s, shape, dtype, depth)),
        (1, lambda: _choice(s, shape, dtype, depth)),
        (0.7, lambda: _converted(s, shape, dtype, depth)),
        (2.5 * (allocates or not shape), lambda: _reduction(s, shape, dtype, depth)),
        (1.5 * (s.may_allocate and not shape), lambda: _ragged_reduction(s, dtype, depth)),
        (0.7 * allocates, lambda: _scan(s, shape, dtype, depth)),
        (0.8 * allocates, lambda: _gather(s, shape, dtype, depth)),
        (1.2 * allocates, lambda: _rearranged(s, shape, dtype, depth)),
    )
    return s.note(text, (shape, dtype))


def cast(text: str, shape: Shape, source: str, dtype: str) -> str:
    if source == dtype:
        return text
    if source in FLOATS and dtype in INTEGERS and dtype != "int64":
        text = cast(text, shape, source, "int64")  # which wraps, where a float is undefined
    return f"{text}.astype(np.{_name(dtype)})" if shape else f"np.{_name(dtype)}({text})"


def _name(dtype: str) -> str:
    return "bool_" if dtype == "bool" else dtype


def zeros(shape: Shape, dtype: str) -> str:
    return f"np.zeros({shape_text(shape)}, np.{_name(dtype)})"


def _stored(s: Scope, shape: Shape, dtype: str) -> str | None:
    found = s.find("array")
    for array in sorted(found, key=lambda array: array.dtype != dtype):
        text = views.view(s, array, shape)
        if text and dtype == "bool" != array.dtype:
            return f"({text} {s.one_of(*scalars.COMPARISONS)} np.{array.dtype}(1))"
        if text:
            return cast(text, shape, array.dtype, dtype)
    return None


def _number(s: Scope, dtype: str) -> str:
    if dtype == "bool":
        return f"np.bool_({scalars.condition(s, 0)})"
    if dtype in FLOATS:
        return f"np.{dtype}({scalars.real(s, 0)})"
    return cast(f"np.int64({scalars.integer(s, 0)})", (), "int64", dtype)


def _made(s: Scope, shape: Shape, dtype: str) -> str:
    long = [dim for dim in shape if dim != ONE]
    if len(long) > 1:
        left, right = (_leaf(s, part, dtype) for part in views.broadcast_pair(s, shape, True))
        return f"({left} {'^' if dtype == 'bool' else '+'} {right})"
    if not long or s.chance(0.3):
        return f"np.full({shape_text(shape)}, {_number(s, dtype)})"
    axes = ", ".join("None" if dim == ONE else ":" for dim in shape)
    return cast(f"np.arange({long[0]})" + f"[{axes}]" * (len(shape) > 1), shape, "int64", dtype)


def _leaf(s: Scope, shape: Shape, dtype: str) -> str:
    if not shape:
        return s.pick((3, lambda: _stored(s, shape, dtype)), (1, lambda: _number(s, dtype)))
    return _stored(s, shape, dtype) or _made(s, shape, dtype)


def _small(s: Scope, dtype: str, number: int) -> str:
    """A bare constant would widen a narrow type."""
    is_bare = s.is_weak or dtype in ("int64", "float64")
    return str(number) if is_bare else f"np.{dtype}({number})"


def _narrowed(s: Scope, text: str, shape: Shape, dtype: str) -> str:
    """Scalar integers are widened to 64 bits, and a cast wraps as NumPy's operation did."""
    is_widened = not shape and dtype in INTEGERS and dtype != "int64" and not s.is_weak
    return f"np.{dtype}{text}" if is_widened else text


def _operands(s: Scope, shape: Shape, dtypes: tuple[str, str], depth: int) -> list[str]:
    shapes = views.broadcast_pair(s, shape)
    depths = s.rng.sample([depth, s.rng.randint(0, depth)], 2)
    texts = [value(s, *each) for each in zip(shapes, dtypes, depths, strict=True)]
    return texts[:: s.one_of(1, -1)]


def _predicate(s: Scope, shape: Shape, depth: int) -> str:
    if depth and s.chance(0.3):
        return "({1} {0} {2})".format(s.one_of(*"&|^"), *_operands(s, shape, ("bool",) * 2, depth))
    left, right = s.dtype(), s.dtype()
    dtypes = (left, right if promoted(left, right, s.is_weak) else left)
    operator = s.one_of(*scalars.COMPARISONS)
    return "({1} {0} {2})".format(operator, *_operands(s, shape, dtypes, depth))


def _binary(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    if dtype == "bool":
        return _predicate(s, shape, depth)
    dtypes = s.rng.choice(pairs_giving(dtype, tuple(s.dtypes), s.is_weak))
    is_float = dtype in FLOATS
    plain = "+-*" if is_float else "++--**&|^"
    dividing = ("//", "%", *"//" * (is_float and s.rounds))
    shifting = () if is_float else ("<<", ">>")

    def infix(operator: str) -> str:
        return "({1} {0} {2})".format(operator, *_operands(s, shape, dtypes, depth))

    def with_constant() -> str:
        operator = s.one_of(*plain, *dividing, *shifting)
        return (
            f"({value(s, shape, dtype, depth)} {operator} {_small(s, dtype, s.rng.randint(1, 5))})"
        )

    def extreme() -> str:
        name = s.one_of("minimum", "maximum")
        return "(np.{}({}, {}))".format(name, *_operands(s, shape, dtypes, depth))

    text = s.pick(
        (6, lambda: infix(s.one_of(*plain))),
        (2, with_constant),
        (1, extreme),
        # Dividing a NumPy scalar by zero raises only in compiled code.
        (0.7 * bool(shape), lambda: infix(s.one_of(*dividing))),
    )
    return _narrowed(s, text, shape, dtype)


def _unary(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    if dtype == "bool":
        forms = ["(~{})", "np.logical_not({})"]
    elif dtype in FLOATS:
        forms = ["(-{})", "np.abs({})", "np.floor({})", "np.rint({})", "np.square({})"]
        forms += ["np.sqrt({})"] * 2 * s.rounds
    else:
        forms = ["(-{})", "(~{})", "(np.abs({}))", "(np.sign({}))"]
    return _narrowed(s, s.rng.choice(forms).format(value(s, shape, dtype, depth)), shape, dtype)


def _choice(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    if shape and (s.is_offloaded or not s.may_allocate or s.chance(0.75)):
        mask = value(s, views.broadcastable(s, shape), "bool", depth)
        return "np.where({}, {}, {})".format(mask, *_operands(s, shape, (dtype, dtype), depth))
    left, right = value(s, shape, dtype, depth), value(s, shape, dtype, 0)
    return f"({left} if {scalars.condition(s, 0)} else {right})"


def _converted(s: Scope, shape: Shape, dtype: str, depth: int) -> str | None:
    source = s.dtype()
    return None if source == dtype else cast(value(s, shape, source, depth), shape, source, dtype)


def _summand(s: Scope, dtype: str) -> str | None:
    if dtype != sum_of(dtype) or (dtype in FLOATS and s.rounds):
        return None
    return s.one_of(*[d for d in (*s.dtypes, "bool") if sum_of(d) == dtype] or [dtype])


def _reducer(s: Scope, dtype: str, is_whole: bool) -> tuple[str, str]:
    """Give the name of a reduction that results in `dtype`, and the dtype to apply it to."""
    summand = _summand(s, dtype)
    return s.pick(
        (5 * bool(summand), lambda: ("sum", summand)),
        (0.5 * (bool(summand) and dtype in INTEGERS), lambda: ("prod", summand)),
        (2, lambda: (s.one_of("min", "max"), dtype)),
        (6 * (dtype == "bool"), lambda: (s.one_of("any", "all"), dtype)),
        (1.5 * (dtype == "int64"), lambda: (s.one_of("argmin", "argmax"), s.dtype())),
        (2 * (dtype == "float64" and s.rounds and not is_whole), lambda: ("mean", "int32")),
    )


def _reduction(s: Scope, shape: Shape, dtype: str, depth: int) -> str | None:
    name, source = _reducer(s, dtype, not shape)
    if not shape:
        found = s.find("array")
        whole = views.shape_within(s, found[0]) if found else (s.dim(),)
        return f"{value(s, whole, source, depth)}.{name}()"
    keeps = ONE in shape
    if len(shape) == MAX_RANK and not keeps:
        return None
    axis = shape.index(ONE) if keeps else s.rng.randint(0, len(shape))
    unused = [dim for dim in s.dims if dim.base not in {each.base for each in shape}]
    whole = (*shape[:axis], s.one_of(*unused or [s.dim()]), *shape[axis + keeps :])
    keywords = f"axis={s.one_of(axis, axis, axis - len(whole))}" + ", keepdims=True" * keeps
    return f"{value(s, whole, source, depth)}.{name}({keywords})"


def ragged(s: Scope, dtype: str, depth: int) -> str:
    """Give a vector whose length depends on the data."""
    found = s.find("array")
    shape = views.shape_within(s, found[0]) if found else (s.dim(),)

    def vector() -> str:
        return value(s, shape[:1], dtype, depth)

    return s.pick(
        (4, lambda: f"{value(s, shape, dtype, depth)}[{value(s, shape, 'bool', depth)}]"),
        (2, lambda: f"{vector()}[{views.any_slice(s)}]"),
        (0.5, lambda: f"{value(s, shape, dtype, depth)}.flatten()"),
        (0.5, lambda: f"np.concatenate(({vector()}, {value(s, (s.dim(),), dtype, 0)}))"),
        (dtype == "int64", lambda: f"np.nonzero({value(s, shape, 'bool', depth)})[-1]"),
    )


def _ragged_reduction(s: Scope, dtype: str, depth: int) -> str | None:
    name, source = _reducer(s, dtype, True)
    if not s.may_raise and name not in ("sum", "prod", "any", "all"):
        return None
    return f"{ragged(s, source, depth)}.{name}()"


def _scan(s: Scope, shape: Shape, dtype: str, depth: int) -> str | None:
    source = _summand(s, dtype)
    return source and f"{value(s, shape, source, depth)}.cumsum(axis={s.rng.randrange(len(shape))})"


def positions(s: Scope, shape: Shape, extent: object, depth: int) -> str:
    text = value(s, shape, "int64", depth)
    if s.checks_bounds and s.may_raise and s.chance(0.3):
        return text
    return f"{text} % {extent}" + s.one_of("", "", f" - {extent}")


def _gather(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    axis, dim = s.rng.randrange(len(shape)), s.dim()
    source = value(s, (*shape[:axis], dim, *shape[axis + 1 :]), dtype, depth)
    return f"{source}[{':, ' * axis}{positions(s, (shape[axis],), dim, depth)}]"


def _rearranged(s: Scope, shape: Shape, dtype: str, depth: int) -> str:
    def same() -> str:
        return value(s, shape, dtype, depth)

    def product() -> str:
        inner = s.dim()
        left = value(s, (shape[0], inner), dtype, depth)
        return f"({left} @ {value(s, (inner, *shape[1:]), dtype, 0)})"

    whole = (shape[0]._replace(cut=""), *shape[1:])
    return s.pick(
        (2 * (len(shape) > 1), lambda: f"{value(s, shape[::-1], dtype, depth)}.T"),
        (3 * (shape[0].cut == "less"), lambda: f"{value(s, whole, dtype, depth)}[1:]"),
        (1, lambda: f"{same()}[::-1]"),
        (1, lambda: f"{same()}.copy()"),
        (0.5, lambda: f"np.full({shape_text(shape)}, {value(s, (), dtype, depth)})"),
        (0.3 * (not s.is_offloaded), lambda: f"np.sort({same()})"),
        (0.5 * (dtype in INTEGERS and len(shape) < MAX_RANK), product),
    )
