"""Expressions that are Python's own numbers in the interpreter, and 64 bits wide when compiled."""

from fuzz import arrays, containers
from fuzz.dtypes import FLOATS, INTEGERS
from fuzz.scope import Scope

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_EDGES = (127, 128, 255, 256, -129, 2**31 - 1, 2**31, -(2**31), 2**32, 2**40 + 1, 2**62)


def of_kind(s: Scope, kind: str, depth: int) -> str:
    return {"int": integer, "float": real, "bool": condition}[kind](s, depth)


def _variable(s: Scope, kind: str) -> str | None:
    """Not the same one twice running, since `x - x` and `x < x` test little."""
    found = [v for v in s.find(kind) if v.name != s.last_used or s.chance(0.1)]
    return s.use(found[0]) if found else None


def _conditional(s: Scope, kind: str, depth: int) -> str:
    return f"({of_kind(s, kind, depth)} if {condition(s, depth)} else {of_kind(s, kind, depth)})"


def _from_numpy(s: Scope, kind: str, depth: int) -> str | None:
    """Compiled `int` and `float` keep a narrow type, so it is widened first."""
    dtypes = [d for d in s.dtypes if d in (FLOATS if kind == "float" else INTEGERS)]
    if not dtypes or not s.find("array"):
        return None
    dtype = s.rng.choice(dtypes)
    return f"{kind}({arrays.cast(arrays.value(s, (), dtype, depth), (), dtype, kind + '64')})"


def _literal(number: float) -> str:
    return f"({number})" if number < 0 else str(number)


def _integer_literal(s: Scope) -> str:
    return _literal(s.rng.choice(_EDGES) if s.chance(0.06) else s.rng.randint(-3, 7))


def _divisor(s: Scope, depth: int) -> str:
    return s.pick(
        (3, lambda: s.one_of("2", "3", "4", "7", "(-2)", "(-5)")),
        (1, lambda: f"({integer(s, depth)} | 1)"),
        (2 * s.may_raise, lambda: integer(s, depth)),
    )


def _integer_operation(s: Scope, depth: int) -> str:
    def x() -> str:
        return integer(s, depth)

    return s.pick(
        (6, lambda: f"({x()} {s.one_of(*'++--**&|^')} {x()})"),
        (3, lambda: f"({x()} {s.one_of('//', '%')} {_divisor(s, depth)})"),
        (1, lambda: f"(({x()} {s.one_of(*'+-')} {x()}) % ({x()} | 1))"),
        (1, lambda: f"({x()} {s.one_of('<<', '>>')} {s.one_of('1', '3', f'({x()} & 7)')})"),
        (1.5, lambda: f"{s.one_of('min', 'max')}({x()}, {x()})"),
        (1, lambda: s.one_of("(-{})", "(~{})", "abs({})", "({} ** 2)").format(x())),
        (1, lambda: _conditional(s, "int", depth)),
        (0.5, lambda: f"int({condition(s, depth)})"),
        (0.5 * s.may_raise, lambda: f"{s.one_of('int', 'round', 'math.floor')}({real(s, depth)})"),
        (2, lambda: _from_numpy(s, "int", depth + 1)),
        (8, lambda: containers.item(s, "int", depth)),
    )


def integer(s: Scope, depth: int) -> str:
    text = s.pick(
        (5, lambda: _variable(s, "int")),
        (2, lambda: _integer_literal(s)),
        (16 * (depth > 0), lambda: _integer_operation(s, depth - 1)),
        (4 * (depth > 0), lambda: _from_numpy(s, "int", 0)),
    )
    return s.note(text, "int")


def _real_operation(s: Scope, depth: int) -> str:
    def x() -> str:
        return real(s, depth)

    def divisor() -> str:
        return x() if s.may_raise and s.chance(0.5) else s.one_of("2.0", "0.75", "(-1.5)")

    return s.pick(
        (6, lambda: f"({x()} {s.one_of(*'+-*')} {of_kind(s, s.one_of('float', 'int'), depth)})"),
        (1, lambda: f"({x()} {s.one_of('//', '%')} {divisor()})"),
        (2 * s.rounds, lambda: f"({x()} / {divisor()})"),
        (s.rounds, lambda: f"math.sqrt(abs({x()}))"),
        (1, lambda: f"{s.one_of('min', 'max')}({x()}, {x()})"),
        (1, lambda: s.one_of("(-{})", "abs({})").format(x())),
        (1, lambda: _conditional(s, "float", depth)),
        (1, lambda: f"float({integer(s, depth)})"),
        (2, lambda: _from_numpy(s, "float", depth + 1)),
        (4, lambda: containers.item(s, "float", depth)),
    )


def real(s: Scope, depth: int) -> str:
    text = s.pick(
        (5, lambda: _variable(s, "float")),
        (2, lambda: _literal(s.rng.randint(-8, 12) / (10 if s.rounds else 4))),
        (16 * (depth > 0), lambda: _real_operation(s, depth - 1)),
        (4 * (depth > 0), lambda: _from_numpy(s, "float", 0)),
    )
    return s.note(text, "float")


def _comparison(s: Scope, kind: str, depth: int) -> str:
    text = _variable(s, kind) if s.chance(0.7) else None
    text = text or of_kind(s, kind, depth)
    for _ in range(1 + s.chance(0.1)):
        text += f" {s.one_of(*COMPARISONS)} {of_kind(s, kind, depth - 1)}"
    return f"({text})"


def condition(s: Scope, depth: int) -> str:
    def x() -> str:
        return condition(s, depth - 1)

    text = s.pick(
        (6, lambda: _comparison(s, "int", depth)),
        (2, lambda: _comparison(s, "float", depth) if s.find("float") else None),
        (1, lambda: _variable(s, "bool")),
        (2 * (depth > 0), lambda: f"({x()} {s.one_of('and', 'or')} {x()})"),
        (0.5 * (depth > 0), lambda: f"(not {x()})"),
        (
            2 * (depth > 0 and bool(s.find("array"))),
            lambda: f"bool({arrays.value(s, (), 'bool', 1)})",
        ),
        (4, lambda: containers.membership(s)),
    )
    return s.note(text, "bool")
