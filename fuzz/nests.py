"""Nests of loops that update items in place: sums, products of matrices, solves and pair forces."""

from fuzz.scope import Scope, Variable, indented
from fuzz.statements import Lines

Counters = dict[str, str]  # the extent that each stays below


def _head(s: Scope, counters: Counters, extent: str) -> str:
    ends = [extent] * 5 + [f"1, {extent}", f"{extent} - 1, -1, -1", f"0, {extent}, 2"]
    for outer in (name for name, own in counters.items() if own == extent):
        ends += [outer, f"{outer} + 1", f"{outer} + 1, {extent}", f"{outer}, {extent}"]
    name = s.fresh("i")
    counters[name] = extent
    return f"for {name} in range({s.rng.choice(ends)}):"


def _item(s: Scope, array: Variable, counters: Counters) -> str:
    indices = []
    for dim in array.shape:
        names = [name for name, extent in counters.items() if extent == str(dim)] or ["0"]
        name = s.one_of(names[-1], s.rng.choice(names))
        indices.append(s.one_of(*[name] * 12, "0", "-1", f"{name} - 1"))
    return f"{array.name}[{', '.join(indices)}]"


def _term(s: Scope, arrays: list[Variable], counters: Counters) -> str:
    x, y = (_item(s, s.rng.choice(arrays), counters) for _ in range(2))
    forms = [x, f"{x} * {y}", f"{x} * {y}", f"{x} - {y}"]
    if arrays[0].dtype == "float64":
        forms += [f"float({x}) / math.sqrt(abs({y}) + {s.one_of(0, 1, 1)})"] * 2
    return s.rng.choice(forms)


def _update(s: Scope, target: Variable, arrays: list[Variable], counters: Counters) -> Lines:
    unused = s.rng.choice(list(counters))
    place = _item(s, target, {name: extent for name, extent in counters.items() if name != unused})
    lines = [f"{place} {s.one_of('+=', '+=', '-=', '=')} {_term(s, arrays, counters)}"]
    if s.chance(0.85):
        return lines
    test = s.one_of(f"{_item(s, arrays[0], counters)} > 0", f"{unused} != {next(iter(counters))}")
    return [f"if {test}:", *indented(lines)]


def nest(s: Scope) -> Lines:
    """The first array has every extent."""
    arrays = [v for v in s.variables if v.kind == "array" and v.dtype == s.dtypes[0]]
    counters: Counters = {}
    lines, target = [], s.rng.choice(arrays)
    sources = [v for v in arrays if v != target or s.chance(0.3)] or arrays
    if s.chance(0.5):
        sources, model = arrays, target
        name = s.declare("v", "array", model.dtype, model.shape)
        lines, target = [f"{name} = {model.name}.copy()"], s.variables[-1]
        sources = [*sources, *[target] * s.chance(0.2)]
    extents = [str(s.rng.choice(s.dims)) for _ in range(s.one_of(1, 1, 2))]
    extents.append(str(s.one_of(target.shape[-1], target.shape[-1], s.rng.choice(s.dims))))
    heads = [_head(s, counters, extent) for extent in extents]
    body = [
        line for _ in range(s.one_of(1, 1, 2)) for line in _update(s, target, sources, counters)
    ]
    for head in reversed(heads):
        body = [head, *indented(body)]
    return lines + body
