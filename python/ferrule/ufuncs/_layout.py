"""The core dimensions of a ufunc's operands, written as "(m,n),(n)->(m)"."""

from typing import NamedTuple

# Each is a name, or the digits of a fixed size.
Core = tuple[str, ...]


class Layout(NamedTuple):
    inputs: tuple[Core, ...]
    outputs: tuple[Core, ...]

    @property
    def cores(self) -> tuple[Core, ...]:
        return self.inputs + self.outputs

    @property
    def fixed_sizes(self) -> dict[str, int]:
        return {name: int(name) for core in self.cores for name in core if name.isdigit()}

    def __str__(self) -> str:
        sides = (",".join(f"({','.join(core)})" for core in side) for side in self if side)
        return "->".join(sides)


def _read_side(side: str, text: str) -> tuple[Core, ...]:
    cores = tuple(tuple(core.split(",")) if core else () for core in side[1:-1].split("),("))
    names = [name for core in cores for name in core]
    are_names = all(name.isascii() and (name.isidentifier() or name.isdigit()) for name in names)
    if not (side.startswith("(") and side.endswith(")") and are_names):
        raise ValueError(f"{text!r} is not a layout such as '(m,n),(n)->(m)'")
    return cores


def read_layout(text: object) -> Layout:
    if not isinstance(text, str):
        raise TypeError(f"a layout is a string such as '(m,n),(n)->(m)', not {text!r}")
    inputs, _, outputs = "".join(text.split()).partition("->")
    layout = Layout(_read_side(inputs, text), _read_side(outputs, text) if outputs else ())
    known = {name for core in layout.inputs for name in core}
    unknown = {name for core in layout.outputs for name in core if not name.isdigit()} - known
    if unknown:
        raise NameError(f"undefined output symbols: {','.join(sorted(unknown))}")
    return layout
