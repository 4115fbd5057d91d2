"""What the generator knows at one place in a program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Dim(NamedTuple):
    """A symbolic extent: `base`, or one "less", or its larger "half"."""

    base: str
    cut: str = ""

    def __str__(self) -> str:
        return {"": "{}", "less": "({} - 1)", "half": "(({} + 1) // 2)"}[self.cut].format(self.base)


ONE = Dim("1")
Shape = tuple[Dim, ...]


class Variable(NamedTuple):
    name: str
    kind: str  # "int", "float", "bool", "array", "list", "dict", "set" or "arrays"
    dtype: str = ""  # of an array; for a list or a dict, the kind of its values
    shape: Shape = ()  # of an array; for a loop's counter, the extent that it stays below
    is_writable: bool = True


@dataclass
class Scope:
    rng: Random
    dtypes: list[str]
    dims: list[Dim]
    variables: list[Variable] = field(default_factory=list)
    statements: Sequence[tuple[float, Callable[..., Any]]] = ()

    is_weak: bool = False  # promotion="numpy"
    checks_bounds: bool = False
    rounds: bool = False  # floats may be inexact, and so are not summed
    may_raise: bool = True
    may_allocate: bool = True
    is_offloaded: bool = False
    is_threaded: bool = False  # other iterations may read what this one did not make
    in_loop: bool = False
    nesting: int = 0
    last_used: str = ""

    # Shared by all scopes of a program.
    names: list[str] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    shapes: set[Shape] = field(default_factory=set)
    sorts: dict[str, str] = field(default_factory=dict)
    callees: list[str] = field(default_factory=list)

    def inner(self, *variables: Variable, **changes: Any) -> "Scope":
        changes = {
            "variables": [*self.variables, *variables],
            "nesting": self.nesting + 1,
            **changes,
        }
        return replace(self, **changes)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, *choices: T) -> T:
        return self.rng.choice(choices)

    def pick(self, *choices: tuple[float, Callable[[], T | None]]) -> T:
        """Try the makers in a weighted random order, until one has something to give."""
        left = [choice for choice in choices if choice[0]]
        while True:
            [at] = self.rng.choices(range(len(left)), [weight for weight, _ in left])
            made = left.pop(at)[1]()
            if made is not None:
                return made

    def fresh(self, stem: str) -> str:
        self.names.append(f"{stem}{len(self.names)}")
        return self.names[-1]

    def declare(self, stem: str, *description: Any) -> str:
        self.variables.append(Variable(self.fresh(stem), *description))
        return self.names[-1]

    def find(self, *kinds: str, to_write: bool = False) -> list[Variable]:
        """Give such variables in a random order: unread ones mostly first, but last for writing."""
        found = [v for v in self.variables if v.kind in kinds and (v.is_writable or not to_write)]
        bias = -0.6 if to_write else 0.6
        return sorted(found, key=lambda v: self.rng.random() + bias * (v.name in self.read))

    def use(self, variable: Variable) -> str:
        self.read.add(variable.name)
        self.last_used = variable.name
        return variable.name

    def changed(self, variable: Variable, lines: list[str]) -> list[str]:
        """Note that nothing has read what these lines leave in the variable."""
        self.read.discard(variable.name)
        return lines

    def note(self, text: str, sort: object) -> str:
        self.sorts[text] = str(sort)
        return text

    def dim(self) -> Dim:
        return Dim(self.rng.choice(self.dims).base, self.one_of("", "", "", "", "less", "half"))

    def dtype(self) -> str:
        return self.rng.choice(self.dtypes)


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def shape_text(shape: Shape) -> str:
    return str(shape[0]) if len(shape) == 1 else f"({', '.join(map(str, shape))})"
