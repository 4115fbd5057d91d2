"""Uneven nests: a few items are updated before, between and inside loops, any of which may be empty.

The arrays are those of `batches`, with `row` and `table` made by the function.
"""

from dataclasses import dataclass, replace
from random import Random

from fuzz.scope import indented

Lines = list[str]
COUNTERS = ("i", "p", "q")
# Within one family, items are often the same or nearly so. `{0}` is the innermost counter.
_FAMILIES = (
    ("0",),
    ("i",),
    ("i",),
    ("0", "-1"),
    ("i", "i - 1"),
    ("i", "i", "{0}"),
    ("{0}",),
    ("{0}", "{0} - 1"),
    ("j", "j", "{0}"),
    ("i", "i - {0} - 1"),
    ("c[i]", "c[{0}]"),
)
_PLACES = (
    *("row[{}]", "row[{}]", "out[{}]", "out[{}]"),
    *("table[{}, 0]", "table[{}, j % m]", "a[{}, 1]", "table[i, {} % m]"),
)
_RANGES = ("m", "m", "j", "k", "j, k", "{0} % 4", "{0} + 1, m", "m, {0}, -1", "0, k, 2", "2")


@dataclass(frozen=True)
class _Place:
    rng: Random
    place: str
    family: tuple[str, ...]
    depth: int = 0  # of the innermost counter
    is_conditional: bool = False

    def item(self) -> str:
        return self.place.format(f"({self.rng.choice(self.family).format(COUNTERS[self.depth])})")

    def term(self) -> str:
        near, far = COUNTERS[self.depth], self.rng.choice(COUNTERS[: self.depth + 1])
        other = f"b[{near}]"
        return self.rng.choice(
            [
                *(other, other, f"{other} * b[{far}]", f"a[{far}, {near} % m]", "s", self.item()),
                f"y / float({other})",
                f"math.sqrt(abs({other})) / 3",
            ]
        )

    def condition(self) -> str:
        counter = COUNTERS[self.depth]
        return self.rng.choice([f"{self.term()} > 0", "k > 0", f"{counter} > j", f"{counter} != i"])

    def update(self) -> str:
        item = self.item()
        return self.rng.choice(
            [
                *[f"{item} += {self.term()}"] * 5,
                f"{item} = {self.term()}",
                f"{item} = 0.5 * {item} - {self.term()}",
                f"s += {item}",
                f"s = {self.term()}",
            ]
        )

    def statement(self) -> Lines:
        draw = self.rng.random()
        if draw < (0.6, 0.2, 0)[self.depth]:
            steps = self.rng.choice(_RANGES).format(COUNTERS[self.depth])
            inner = replace(self, depth=self.depth + 1, is_conditional=False)
            return [f"for {COUNTERS[inner.depth]} in range({steps}):", *inner.block()]
        if draw > 0.97:
            return [f"if {self.condition()}:", f"    {self.rng.choice(['break', 'continue'])}"]
        if draw > 0.85 and not self.is_conditional:
            return [f"if {self.condition()}:", *replace(self, is_conditional=True).block()]
        return [self.update()]

    def block(self) -> Lines:
        count = self.rng.choice((1, 1, 2) if self.depth else (1, 2, 2, 3))
        return indented([line for _ in range(count) for line in self.statement()])


def body(rng: Random) -> Lines:
    place = _Place(rng, rng.choice(_PLACES), rng.choice(_FAMILIES))
    return [
        "row, table, s = b.copy(), a.copy(), 0.0",
        f"for i in range({rng.choice(['n', 'n', 'k', '1, n', 'n - 1, -1, -1'])}):",
        *place.block(),
        "return (row, table, float(s))",
    ]
