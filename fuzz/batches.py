"""Loops whose inner loops only read memory, which is what the compiler runs in batches.

They have a grammar of their own, since few of the others' programs are of this shape. The arrays are
`a[n, m]` and `b[n]` of floats, `c[n]` of integers, and `out[n]`, which may overlap the first two.
"""

from dataclasses import dataclass, replace
from random import Random

from fuzz.scope import indented

Lines = list[str]
MAX_DEPTH = 3
_RANGES = ("m", "m", "m", "1, m", "m - 1, -1, -1", "3", "j % 4")
_WINDOWS = ("i, min(n, i + m)", "max(0, i - 2), i + 1", "i - m, i", "i % 4", "c[i] % 5")


def _quotient(x: str, y: str) -> str:
    """Python's floats raise on a zero, as compiled ones do. NumPy's do not."""
    return f"(float({x}) / float({y}))"


@dataclass(frozen=True)
class _Place:
    rng: Random
    columns: tuple[str, ...] = ()  # counters that stay below m
    rows: tuple[str, ...] = ("i", "i", "i")  # and those that index n items
    depth: int = 0
    in_loop: bool = False

    def one_of(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def row(self) -> str:
        column = self.one_of(*self.columns, "1")
        return self.one_of(*self.rows, f"i - {column}", "n - 1 - i", column, "max(i - 1, 0)")

    def real(self, depth: int) -> str:
        if depth == 0:
            item = f"a[{self.row()}, {self.one_of(*self.columns, *self.columns, '0')}]"
            return self.one_of("s", "s", "t", "y", "0.5", item, item, f"b[{self.row()}]")
        left, right = self.real(depth - 1), self.real(0)
        return self.one_of(
            *(f"({left} {operator} {right})" for operator in "++-**"),
            _quotient(left, self.one_of(right, f"1 + abs({right})", f"1 + abs({right})")),
            f"math.sqrt(abs({left}))",
            f"({left} if {self.condition(0)} else {right})",
            f"({left} + {self.integer(0)})",
        )

    def integer(self, depth: int) -> str:
        if depth == 0:
            return self.one_of("u", "u", "j", "2", f"c[{self.row()}]", *self.rows, *self.columns)
        left, right = self.integer(depth - 1), self.integer(0)
        return self.one_of(
            *(f"({left} {operator} {right})" for operator in "+-^&"),
            *(f"({left} {rest})" for rest in ("// 2", "% 4", "* 3", ">> 1", "% 3")),
            f"{self.one_of('min', 'max')}({left}, {right})",
        )

    def condition(self, depth: int) -> str:
        if depth and self.rng.random() < 0.3:
            return f"({self.condition(0)} {self.one_of('and', 'or')} {self.condition(0)})"
        operator = self.one_of("<", "<=", ">", "!=", "==")
        return self.one_of(
            f"{self.real(0)} {self.one_of('<', '>=')} {self.real(0)}",
            f"{self.integer(depth)} {operator} {self.integer(0)}",
            f"{self.one_of(*self.columns, 'j')} {operator} {self.one_of('1', 'k', 'i')}",
            "flag",
        )

    def update(self) -> Lines:
        return [
            self.one_of(
                f"s += {self.real(1)}",
                f"s = s * 0.5 + {self.real(0)}",
                f"t = {self.real(1)}",
                "s, t = t, s",
                f"u = {self.integer(1)}",
                f"u += {self.integer(0)}",
                f"flag = {self.condition(0)}",
            )
        ]

    def statement(self) -> Lines:
        draw = self.rng.random()
        inner = replace(self, depth=self.depth + 1)
        if draw < 0.17 and self.in_loop:
            jump = self.one_of("break", "break", "continue")
            return [f"if {self.condition(1)}:", *indented(self.update() * (draw < 0.08) + [jump])]
        if draw < 0.4 and self.depth < MAX_DEPTH:
            otherwise = ["else:", *inner.block()] if self.rng.random() < 0.4 else []
            return [f"if {self.condition(1)}:", *inner.block(), *otherwise]
        return self.loop() if draw < 0.5 and self.depth < MAX_DEPTH - 1 else self.update()

    def block(self) -> Lines:
        return indented([line for _ in range(self.rng.randint(1, 2)) for line in self.statement()])

    def loop(self) -> Lines:
        name, draw = f"p{self.depth}", self.rng.random()
        inner = replace(self, depth=self.depth + 1, in_loop=True)
        if draw < 0.5:
            head = [f"for {name} in range({self.one_of(*_RANGES)}):"]
            inner = replace(inner, columns=(*self.columns, name))
        elif draw < 0.75:
            head = [f"for {name} in range({self.one_of(*_WINDOWS)}):"]
            inner = replace(inner, rows=(*self.rows, name, name))
        else:
            test = f"{name} < 4 and {self.condition(0)}"
            head = [f"{name} = 0", f"while {test}:", f"    {name} += 1"]
        lines = [*head, f"    s += {inner.real(0)}", *inner.block()]
        return lines + (["else:", *indented(self.update())] if self.rng.random() < 0.1 else [])


def body(rng: Random) -> Lines:
    place = _Place(rng)
    start = place.one_of("0.0", "0.0", "b[i]", "a[i, 0]", "out[i]", _quotient("y", "b[i]"))
    lines = [f"s, t, u, flag = {start}, y, {place.one_of('0', 'i', 'c[i]')}, False"]
    lines += place.statement() * (rng.random() < 0.3) + place.loop()
    lines += place.statement() * (rng.random() < 0.4)
    result = place.one_of(
        "s", "s", "s + t", _quotient("s", "t"), "s + u", "s + flag", "math.sqrt(abs(s))"
    )
    store = f"{place.one_of('out[i] =', 'out[i] +=', 'out[i - 1] =', 'made[i] =')} {result}"
    lines += rng.choice([[store], [store], ["if flag:", f"    {store}"], [f"total += {result}"]])
    steps = place.one_of("n", "n", "2, n", "n - 1, -1, -1", "0, n, 2")
    loop = [f"for i in range({steps}):", *indented(lines)]
    return ["made, total = np.zeros(n), 0.0", *loop, "return (made, float(total))"]
