"""Long sweeps: indices that wrap, tests of the counter, searches, extremes and recurrences.

The arrays are those of `batches`. The function makes `rows[m, n]`, and `rare[n]`, of which a few
items stand out.
"""

from dataclasses import dataclass
from random import Random

from fuzz.scope import indented

Lines = list[str]
_WHOLE = ("n", "n", "n - 1, -1, -1", "j, n", "-n // 2, n", "k, n - 9", "n - 10, j, -1")
_INSIDE = ("1, n - 1", "1, n - 1", "n - 2, 0, -1", "2, n - 2")
_EDGES = ("0", "n - 1", "j", "k * 17", "n // 2", "c[p] * 9", "n - k")
_HUGE = ("9223372036854775000", "-9223372036854775000")


@dataclass(frozen=True)
class _Sweep:
    rng: Random

    def one_of(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def index(self) -> str:
        return self.one_of(
            *("i", "i", "i - 1", "i - p", "i - c[p]", "-i", "-1 - i", "k - i", "j"),
            *("(i + 1) % n", "(i - 1) % n", "(i + k) % n", "(j - i) % n", "(i + 40 * k) % n"),
        )

    def item(self, index: str = "") -> str:
        row = self.one_of("p", "p", "p - 1", "(p + 1) % m", "0")
        place = self.one_of("b[{0}]", "out[{0}]", "rare[{0}]", "rows[{1}, {0}]", "rows[{1}, {0}]")
        return place.format(index or self.index(), row)

    def counter_test(self) -> str:
        moving = self.one_of(
            "i", "i", "i + k", "j - i", "(i + k) % n", f"i + {self.one_of(*_HUGE)}"
        )
        sides = [moving, self.one_of(*_EDGES)]
        self.rng.shuffle(sides)
        return f" {self.one_of('<', '<=', '>', '>=', '==', '!=')} ".join(sides)

    def update(self) -> str:
        return self.one_of(
            f"{self.item()} = {self.item()} - {self.item()}",
            f"{self.item()} += {self.item()} * y",
            f"{self.item('i')} = min({self.item('i')}, {self.item('j')} + {self.item()})",
            f"u += c[{self.index()}]",
            f"u += {self.index()}",
        )

    def bent(self) -> Lines:
        lines = [self.update()]
        for _ in range(self.rng.randint(0, 2)):
            otherwise = ["else:", f"    {self.update()}"] * (self.rng.random() < 0.4)
            lines = [f"if {self.counter_test()}:", *indented(lines), *otherwise]
        return [f"for i in range({self.one_of(*_WHOLE)}):", *indented(lines)]

    def measure(self) -> str:
        item = self.one_of("rare[i]", "rare[i]", "rare[i - k]", self.item("i"))
        return self.one_of(
            *(item, item, f"abs({item} - y)", f"{item} * b[i]", f"{item} + i * 0.01"),
            *(f"{item} + c[i]", f"y / float({item} + 9)", f"{item} - s"),
        )

    def event(self) -> Lines:
        test = f"x {self.one_of('>', '>', '>=', '<')} {self.one_of('s', 's', '20.0', 'rare[u]')}"
        test = self.one_of(test, test, f"{test} and {self.counter_test()}", f"{test} or x != x")
        action = self.rng.choice(
            [
                *(["s = x"], ["s, u = x, i"], ["s, u = x, i"], ["u = i"], ["u = i", "break"]),
                *(["s = x", "rare[i - 40] = x + 1"], ["raise ValueError"], ["u += 1", "s = x"]),
            ]
        )
        otherwise = ["elif x < t:", "    t = x"] * (self.rng.random() < 0.25)
        choices = [["s = max(s, x)"], ["s = max(s, x)", "t = min(t, x - s)"]]
        return self.rng.choice([*choices, *[[f"if {test}:", *indented(action), *otherwise]] * 6])

    def searching(self) -> Lines:
        body = [f"x = {self.measure()}", *self.event(), *["t = x + i"] * (self.rng.random() < 0.2)]
        return [f"for i in range({self.one_of(*_WHOLE)}):", *indented(body)]

    def diffusing(self) -> Lines:
        table = self.one_of("rows", "rows", "a.T")

        def near() -> str:
            row = self.one_of("p", "p", "p", "p - 1", "p - 1", "j % m")
            return f"{table}[{row}, {self.one_of('i', 'i + 1', 'i - 1')}]"

        lines = [
            f"{near()} {self.one_of('=', '+=')} x * 0.25" for _ in range(self.rng.randint(1, 3))
        ]
        lines.insert(self.rng.randint(0, 1), f"{table}[p, i {self.one_of('+', '-')} 1] += x * 0.5")
        if self.rng.random() < 0.3:
            lines[-1:] = ["if x > y:", *indented(lines[-1:])]
        body = [f"x = {table}[p, i]", *lines]
        return [f"for i in range({self.one_of(*_INSIDE)}):", *indented(body)]

    def stepping(self) -> Lines:
        term = f"rows[{self.one_of('p - 1', 'p - 1', 'j % m')}, {self.one_of('q', 'i - q')}] * b[q]"
        inner = f"for q in range({self.one_of('m', 'm + 9', 'k')}):"
        body = self.rng.choice(
            [
                [inner, f"    rows[p, i] += {term}"],
                ["x = y", inner, f"    x += {term}", "rows[p, i] = x"],
            ]
        )
        return ["for i in range(n):", *indented(body)]


def body(rng: Random) -> Lines:
    sweep = _Sweep(rng)
    kinds = [*[sweep.bent] * 4, *[sweep.searching] * 4, sweep.diffusing, sweep.stepping]
    return [
        "rows, rare, s, t, u = a.T.copy(), b.copy(), y, y, 0",
        "rare[n - 1 - k * k], rare[j * 61 % n] = 30 + k, 30 + j",
        f"for p in range({sweep.one_of('m', '1, m')}):",
        *indented(rng.choice(kinds)()),
        "return (rows, rare, float(s), float(t), int(u))",
    ]
