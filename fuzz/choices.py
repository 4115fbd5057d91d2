"""Loops whose next step is chosen by their data: filters, totals, heaps and dynamic programmes."""

from fuzz import scalars
from fuzz.scope import Scope, Variable
from fuzz.statements import Lines


def _filter(s: Scope, a: str, source: str) -> Lines:
    i, k = s.fresh("i"), s.declare("k", "int", "", (), False)
    test = f"{source}[{i}] {s.one_of('<', '>=', '==', '!=')} {source}[{s.one_of(0, -1)}]"
    moves = f"{a}[{k}] = {source}[{i}]", f"{a}[{k}], {a}[{i}] = {a}[{i}], {a}[{k}]"
    lines = [
        f"{k} = 0",
        f"for {i} in range(min(len({a}), len({source}))):",
        f"    if {test}:",
        f"        {s.one_of(*moves, f'{a}[-1 - {k}] = {source}[{i}]')}",
        f"        {k} += 1",
    ]
    lines += ["    else:", f"        {source}[{i}] = {a}[{k}]"] * s.chance(0.3)
    if s.chance(0.3):
        lines[1:2] = [f"{i} = 0", f"while {i} < min(len({a}), len({source})):"]
        lines.append(f"    {i} += 1")
    return lines


def _total(s: Scope, a: str, source: str) -> Lines:
    i, total = s.fresh("i"), s.declare("k", "float", "", (), False)
    tests = [f"{name}[{i}] {s.one_of('<', '>=')} {name}[0]" for name in (a, source)]
    start, stop = f"{total} = {s.one_of(-0.0, 0.0, 1.0)}", f"min(len({a}), len({source}))"
    body = [
        f"    if {' and '.join(tests[: s.one_of(1, 2)])}:",
        f"        {total} {s.one_of('+=', '-=', '*=')} float({source}[{i}])",
    ]
    if s.chance(0.6):
        return [start, f"for {i} in range({s.one_of(0, f'2 - {stop} // 2')}, {stop}):", *body]
    row = s.fresh("i")
    rows = [f"for {row} in range({stop}):", f"    for {i} in range({row}, min({row} + 3, {stop})):"]
    return [start, *rows, *(f"    {line}" for line in body)]


def _sift(s: Scope, a: str) -> Lines:
    node, child = s.declare("k", "int", "", (), False), s.fresh("c")
    return [
        f"{node} = 0",
        f"while 2 * {node} + 1 < len({a}):",
        f"    {child} = 2 * {node} + 1",
        f"    if {child} + 1 < len({a}) and {a}[{child}] {s.one_of('<', '>=')} {a}[{child} + 1]:",
        f"        {child} += 1",
        f"    {a}[{node}], {a}[{child}] = {a}[{child}], {a}[{node}]",
        f"    {node} = {child}",
    ]


def _recurrence(s: Scope, a: str) -> Lines:
    start, other = scalars.integer(s, 0), scalars.integer(s, 0)
    i, last = s.fresh("i"), s.declare("k", "int", "", (), False)
    terms = [f"{last} + {s.one_of(1, -2)}", other, f"{i} ^ 5", f"9 * int({a}[{i}] > {a}[0])"]
    s.rng.shuffle(terms)
    return [
        f"{last} = {start}",
        f"for {i} in range(len({a})):",
        f"    {last} = {s.one_of('min', 'max')}({', '.join(terms)})",
    ]


def choosing_loop(s: Scope) -> Lines | None:
    rows: list[Variable] = [v for v in s.find("array", to_write=True) if len(v.shape) == 1]
    if not rows:
        return None
    a = rows[0].name
    source = s.rng.choice([v.name for v in rows if v.dtype == rows[0].dtype])
    return s.pick(
        (2, lambda: s.changed(rows[0], _filter(s, a, source))),
        (1, lambda: s.changed(rows[0], _sift(s, a))),
        (1.5, lambda: _total(s, a, source)),
        (1, lambda: _recurrence(s, a)),
    )
