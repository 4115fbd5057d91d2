"""Statements. Each maker gives lines, or None if the scope has nothing for it to work on."""

from functools import partial

from fuzz import arrays, containers, scalars, views
from fuzz.dtypes import FLOATS, INTEGERS, promoted
from fuzz.scope import Scope, Shape, Variable, indented

Lines = list[str]
MAX_NESTING = 2


def statement(s: Scope) -> Lines:
    makers = [
        (weight, partial(make, s))
        for weight, make in s.statements
        if s.nesting < MAX_NESTING or make not in _COMPOUND
    ]
    return s.pick(*makers, (0.01, lambda: ["pass"]))


def block(s: Scope, least: int = 1, most: int = 2) -> Lines:
    """Give statements, and then make what they define and never read count for something."""
    known = len(s.variables)
    lines = [line for _ in range(s.rng.randint(least, most)) for line in statement(s)]
    outer = s.inner(variables=s.variables[:known])
    for variable in s.variables[known:]:
        if variable.name not in s.read:
            lines += _consume(outer, variable)
    return indented(lines)


def _consume(s: Scope, variable: Variable) -> Lines:
    for target in s.find(variable.kind, to_write=True):
        if variable.kind in ("int", "float"):
            return [f"{target.name} += {variable.name}"]
        if variable.kind == "bool":
            return [f"{target.name} ^= {variable.name}"]
        if variable.kind == "array" and target.dtype == variable.dtype:
            place = views.view(s, target, variable.shape)
            if place:
                return s.changed(target, [f"{_assignable(place)} = {variable.name}"])
    return []


# Scalars


def define_scalar(s: Scope) -> Lines:
    kind = s.one_of("int", "int", "int", "float", "bool")
    text = scalars.of_kind(s, kind, 2)
    return [f"{s.declare('x', kind)} = {text}"]


def update_scalar(s: Scope) -> Lines | None:
    found = s.find("int", "float", "bool", to_write=True)
    if not found:
        return None
    name, kind = found[0].name, found[0].kind
    s.last_used = name
    others = [v.name for v in found[1:] if v.kind == kind]
    if others and s.chance(0.15):
        return [f"{name}, {others[0]} = {others[0]}, {scalars.of_kind(s, kind, 1)}"]
    operators = {"int": ("+=", "+=", "-=", "^=", "="), "float": ("+=", "-=", "="), "bool": ("=",)}
    return [f"{name} {s.rng.choice(operators[kind])} {scalars.of_kind(s, kind, 2)}"]


# Arrays


def _assignable(place: str) -> str:
    return place if place.endswith("]") else f"{place}[:]"


def define_array(s: Scope) -> Lines | None:
    found = s.find("array")
    if not found or not s.may_allocate:
        return None
    shape, dtype = views.shape_within(s, found[0]), s.one_of(found[0].dtype, s.dtype())
    text = arrays.value(s, shape, dtype, s.one_of(1, 1, 2))
    return [f"{s.declare('v', 'array', dtype, shape, not s.is_threaded)} = {text}"]


def define_view(s: Scope) -> Lines | None:
    for array in s.find("array"):
        shape = views.shape_within(s, array)
        if text := views.view(s, array, shape):
            return [f"{s.declare('v', 'array', array.dtype, shape, array.is_writable)} = {text}"]
    return None


def rebind_array(s: Scope) -> Lines | None:
    found = [v for v in s.find("array", to_write=True) if v.name.startswith("v")]
    if not found or s.is_threaded:
        return None
    text = arrays.value(s, found[0].shape, found[0].dtype, s.one_of(0, 1))
    return s.changed(found[0], [f"{found[0].name} = {text}"])


def assignment(s: Scope, place: str, shape: Shape, dtype: str, depth: int) -> Lines:
    operators = "|^&" if dtype == "bool" else "+-*" if dtype in FLOATS else "++-*^"
    operator = s.one_of("", s.rng.choice(operators))
    source = s.dtype()
    narrows = bool(shape) and not operator and source in INTEGERS and dtype in INTEGERS
    if not narrows and promoted(source, dtype, s.is_weak) != dtype:
        source = dtype
    return [f"{place} {operator}= {arrays.value(s, shape, source, depth)}"]


def store_item(s: Scope) -> Lines | None:
    for array in s.find("array", to_write=True):
        place = views.view(s, array, ())
        return s.changed(array, assignment(s, place, (), array.dtype, s.one_of(0, 1, 2)))
    return None


def store_view(s: Scope) -> Lines | None:
    for array in s.find("array", to_write=True):
        shape = views.shape_within(s, array)
        place = views.view(s, array, shape)
        if place and array.dtype != "bool" and s.chance(0.1):
            left, right = (arrays.value(s, shape, array.dtype, 0) for _ in range(2))
            name = s.one_of("add", "subtract", "multiply")
            return s.changed(array, [f"np.{name}({left}, {right}, out={place})"])
        if place:
            source, depth = views.broadcastable(s, shape), s.one_of(0, 1, 1, 2)
            return s.changed(array, assignment(s, _assignable(place), source, array.dtype, depth))
    return None


def store_selected(s: Scope) -> Lines | None:
    found = s.find("array", to_write=True)
    if not found or not s.may_allocate:
        return None
    name, dtype, shape = found[0].name, found[0].dtype, found[0].shape

    def masked() -> Lines:
        mask = arrays.value(s, shape, "bool", 1)
        if s.chance(0.25):
            return [f"{name}[{mask}] = {arrays.value(s, shape, dtype, 0)}[{mask}]"]
        return assignment(s, f"{name}[{mask}]", (), dtype, 0)

    def scattered() -> Lines:
        dim = s.dim()
        place = f"{name}[{arrays.positions(s, (dim,), shape[0], 0)}]"
        return assignment(s, place, views.broadcastable(s, (dim, *shape[1:])), dtype, 0)

    def sliced() -> Lines:
        return assignment(s, f"{name}[{views.any_slice(s)}]", (), dtype, 0)

    return s.changed(found[0], s.pick((2, masked), (2, scattered), (1, sliced)))


def delayed_read(s: Scope) -> Lines | None:
    """Make a temporary, disturb what it came from, and only then read it. Fusion must notice."""
    lines = define_array(s)
    if lines is None:
        return None
    temporary = s.variables.pop()
    lines += s.pick(
        (3, partial(store_item, s)), (3, partial(store_view, s)), (2, partial(statement, s))
    )
    alone = s.inner(variables=[temporary, *s.find("int", "float")])
    shape = s.one_of(temporary.shape, temporary.shape, temporary.shape[1:])
    text = arrays.value(alone, shape, temporary.dtype, 1)
    if not shape:
        return [*lines, f"{s.declare('r', 'result')} = {text}.item()"]
    return [*lines, f"{s.declare('v', 'array', temporary.dtype, shape)} = {text}"]


# Control flow


def branch(s: Scope) -> Lines:
    lines = [f"if {scalars.condition(s, 1)}:", *block(s.inner())]
    if s.chance(0.15):
        lines += [f"elif {scalars.condition(s, 0)}:", *block(s.inner(), 1, 1)]
    return lines + (["else:", *block(s.inner(), 1, 1)] if s.chance(0.4) else [])


def _counted_head(s: Scope) -> tuple[str, Scope]:
    name, dim = s.fresh("i"), s.dim()
    steps = s.one_of(
        f"{dim}", f"{dim}", f"{dim}", f"1, {dim}", f"{dim} - 1, -1, -1", f"0, {dim}, 2"
    )
    return f"for {name} in range({steps}):", s.inner(Variable(name, "int", "", (dim,), False))


def _free_head(s: Scope) -> tuple[str, Scope]:
    name, start = s.fresh("i"), scalars.integer(s, 0)
    step = s.one_of(1, 1, 2, 3, -1, -2)
    stop = s.one_of(f"{start} + {step * s.rng.randint(1, 4)}", f"{scalars.integer(s, 0)} % 7")
    counter = Variable(name, "int", is_writable=False)
    return f"for {name} in range({start}, {stop}, {step}):", s.inner(counter)


def _rows_head(s: Scope) -> tuple[str, Scope] | None:
    for array in s.find("array"):
        if len(array.shape) > 1:
            row = array._replace(name=s.fresh("row"), shape=array.shape[1:])
            return f"for {row.name} in {s.use(array)}:", s.inner(row)
    return None


def _loop_body(inner: Scope) -> Lines:
    inner.in_loop = True
    return block(inner)


def for_loop(s: Scope) -> Lines:
    head, inner = s.pick(
        (5, lambda: _counted_head(s)),
        (2, lambda: _free_head(s)),
        (0.7, lambda: _rows_head(s)),
        (5, lambda: containers.loop_head(s)),
    )
    lines = [head, *_loop_body(inner)]
    return lines + (["else:", *block(s.inner(), 1, 1)] if s.chance(0.08) else [])


def short_loop(s: Scope) -> Lines:
    counter = Variable(s.fresh("i"), "int", is_writable=False)
    return [f"for {counter.name} in range({s.one_of(2, 3)}):", *_loop_body(s.inner(counter))]


def while_loop(s: Scope) -> Lines:
    start = scalars.integer(s, 0)
    name = s.declare("w", "int", "", (), False)
    test, step = s.one_of(
        (f"< {s.dim()}", "+= 1"), ("<= 6", "+= 2"), ("> -2", "-= 1"), ("> 0", "//= 2")
    )
    also = f" and {scalars.condition(s, 1)}" if s.chance(0.4) else ""
    head = [f"{name} = {start}", f"while {name} {test}{also}:", f"    {name} {step}"]
    return head + _loop_body(s.inner())


def jump(s: Scope) -> Lines | None:
    if not s.in_loop:
        return None
    return [f"if {scalars.condition(s, 1)}:", f"    {s.one_of('break', 'continue')}"]


# Exceptions


def throw(s: Scope) -> Lines | None:
    if not s.may_raise:
        return None
    test = scalars.condition(s, 1)
    if s.chance(0.2):
        return [f"assert {test}"]
    error = s.one_of("ValueError", "RuntimeError", "ArithmeticError", "KeyError")
    return [f"if {test}:", f"    raise {error}('stop', {scalars.integer(s, 0)})"]


def catch(s: Scope) -> Lines | None:
    if not s.may_raise:
        return None
    body = [*block(s.inner()), *indented(throw(s) if s.chance(0.6) else [])]
    lines = ["try:", *body, *(block(s.inner(), 1, 1) if s.chance(0.5) else [])]
    # An IndexError that nothing checks for must reach the screen.
    lookup = "LookupError" if s.checks_bounds else "KeyError"
    classes = s.rng.sample(["ValueError", "RuntimeError", "ArithmeticError", lookup], 4)
    for caught in (classes[:3], classes[3:])[: s.one_of(1, 1, 2)]:
        lines += [f"except ({', '.join(caught)}):", *block(s.inner(), 1, 1)]
        lines += ["    raise"] * s.chance(0.1)
    if s.chance(0.15):
        lines += ["else:", *block(s.inner(), 1, 1)]
    counters = s.find("int", to_write=True)
    if counters and s.chance(0.25):
        lines += ["finally:", f"    {counters[0].name} ^= 5"]
    return lines


_COMPOUND = (branch, for_loop, short_loop, while_loop, catch)
