"""Arguments, as text. Arrays are views of a few buffers, so they alias and overlap."""

from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

from fuzz.dtypes import FLOATS, UNSIGNED
from fuzz.scope import Scope, Variable

# Enough items for an array operation to be shared among threads.
THREADED_ITEMS = 70_000


class Parameter(NamedTuple):
    variable: Variable
    layout: str = "C"
    buffer: str = ""  # arrays with the same one may overlap

    def type_text(self) -> str:
        variable = self.variable
        if variable.kind != "array":
            return f"{variable.kind}64"
        dtype = "boolean" if variable.dtype == "bool" else variable.dtype
        return f"Array({dtype}, {len(variable.shape)}, '{self.layout}')"


def _item(s: Scope, dtype: str, is_extreme: bool) -> str:
    if dtype == "bool":
        return str(s.chance(0.5))
    if is_extreme and s.chance(0.2):
        if dtype in FLOATS:
            return s.one_of("np.nan", "np.inf", "-np.inf", "-0.0")
        limits = np.iinfo(dtype)
        return str(s.one_of(limits.min, limits.max, limits.max - 1, limits.max // 2 + 1))
    if dtype in FLOATS:
        return str(s.rng.randint(-20, 24) / (7 if s.rounds else 4))
    return str(s.rng.randint(0 if dtype in UNSIGNED else -5, 9))


def _laid_out(rng: Random, layout: str, shape: list[int]) -> tuple[int, str]:
    """Give how many items to take from the buffer, and what makes the array of them."""
    steps = [rng.choice((1, 1, -1, 2)) if layout == "A" else 1 for _ in shape]
    is_transposed = len(shape) > 1 and (layout == "F" or (layout == "A" and rng.random() < 0.3))
    stored = [extent * abs(step) for extent, step in zip(shape, steps, strict=True)]
    text = f".reshape{tuple(stored[:: -1 if is_transposed else 1])}" if len(shape) > 1 else ""
    text += ".T" * is_transposed
    if set(steps) != {1}:
        text += f"[{', '.join(f'::{step}' for step in steps)}]"
    return prod(stored), text


def _sizes(s: Scope, flavour: str) -> dict[str, int]:
    sizes = {"n": s.rng.randint(2, 5), "m": s.rng.randint(2, 4), "3": 3, "1": 1}
    chosen = s.rng.choice([dim.base for dim in s.dims if dim.base.isidentifier()])
    if flavour == "tiny":
        sizes[chosen] = s.one_of(0, 1, 1)
    elif flavour == "long":
        sizes[chosen] = s.rng.randint(17, 70)
    elif flavour == "batched":
        sizes.update(n=s.rng.randint(9, 35), m=s.rng.randint(3, 5))
    elif flavour == "swept":
        sizes.update(n=s.rng.randint(*s.one_of((25, 80), (170, 420))), m=s.rng.randint(2, 3))
    elif flavour == "threaded":
        shapes = [shape for shape in s.shapes if any(dim.base == chosen for dim in shape)]
        while shapes and THREADED_ITEMS > max(prod(sizes[d.base] for d in x) for x in shapes):
            sizes[chosen] += sizes[chosen] // 4 + 1
    return sizes


def draw_input(s: Scope, parameters: list[Parameter], flavour: str) -> str:
    # An array with one row or column is typed as C, and a signature for F does not take it.
    if flavour in ("tiny", "misfit") and any(each.layout == "F" for each in parameters):
        flavour = "small"
    sizes, args, buffers = _sizes(s, flavour), [], {}
    for position, (variable, layout, buffer) in enumerate(parameters):
        if variable.kind != "array":
            args.append(_item(s, f"{variable.kind}64", flavour == "extreme"))
            continue
        shape = [sizes[dim.base] for dim in variable.shape]
        if flavour == "misfit" and position and s.chance(0.6):
            shape[s.rng.randrange(len(shape))] = s.one_of(1, 1, 6)
        count, text = _laid_out(s.rng, layout, shape)
        dtype, used = buffers.get(buffer, (variable.dtype, 0))
        start = s.one_of(0, 0, 1, 2, used)
        buffers[buffer] = dtype, max(used, start + count + 1)
        args.append(f"memory[{list(buffers).index(buffer)}][{start}:{start + count}]{text}")
    memory = []
    for dtype, count in buffers.values():
        items = ", ".join(_item(s, dtype, flavour == "extreme") for _ in range(min(count, 13)))
        memory.append(f"buffer('{dtype}', {count}, [{items}])")
    return f"memory = [{', '.join(memory)}]\nargs = [{', '.join(args)}]"
