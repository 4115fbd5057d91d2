"""Programs of one shape at any size, as source text. Each defines f(a, x) for a float array."""

from collections.abc import Callable, Iterable
from typing import Any


def _function(body: Iterable[str], result: str = "x", name: str = "f") -> str:
    lines = "\n".join([*body, f"return {result}"]).replace("\n", "\n    ")
    return f"@njit\ndef {name}(a, x):\n    {lines}\n"


def scalars(size: int) -> str:
    return _function(f"x = x * 0.5 + a[{i % 8}] / {i + 1}" for i in range(size))


def arrays(size: int) -> str:
    statements = ("b = a * x + {}", "a[1:] = b[:-1] * 0.001", "x = b.sum() / {}.5", "a += x * 1e-9")
    return _function(statements[i % 4].format(i) for i in range(size))


def branches(size: int) -> str:
    return _function(f"if x > a[{i % 8}]:\n    x = x / a[{i % 7}]" for i in range(size // 2))


def loops(size: int) -> str:
    return _function(f"for i in range(len(a)):\n    x += a[i] * {i}" for i in range(size // 2))


def variables(size: int) -> str:
    """Each is live across the whole function, and a loop changes it."""
    names = [f"v{i}" for i in range(size // 3)]
    made = [f"{name} = a[{i % 8}] + {i}" for i, name in enumerate(names)]
    changed = [f"    {name} += a[i]" for name in names]
    return _function([*made, "for i in range(len(a)):", *changed, *(f"x += {n}" for n in names)])


def handlers(size: int) -> str:
    block = "try:\n    x = {} / (x - a[1])\nexcept ZeroDivisionError:\n    x = 1.0"
    return _function(block.format(i + 1) for i in range(size // 4))


def lists(size: int) -> str:
    statements = ("b = [x, {}.0]", "c.append(b[1])", "b.append(c[0])", "x += b.pop() + len(c)")
    return _function(["c = []", *(statements[i % 4].format(i) for i in range(size))])


def owners(size: int) -> str:
    """All the arrays are alive at once, and the oldest is the first to go."""
    made = [f"b{i} = a + {i}" for i in range(size // 2)]
    return _function([*made, *(f"x += b{i}[0] / x" for i in range(size // 2))])


def exits(size: int) -> str:
    return _function(f"if x == {-i}:\n    return a[{i % 8}]" for i in range(size // 2))


def calls(size: int) -> str:
    """A chain with a function for every ten statements of the other shapes."""
    count = size // 10
    links = [
        _function([f"x = x * 0.5 + a[{i % 8}]"], f"g{i - 1}(a, x) + 1" if i else "x", f"g{i}")
        for i in range(count - 1)
    ]
    return "".join([*links, _function([], f"g{count - 2}(a, x)")])


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape
    for shape in (
        scalars,
        arrays,
        branches,
        loops,
        variables,
        handlers,
        lists,
        owners,
        exits,
        calls,
    )
}


def define(source: str, njit: Callable[[Any], Any]) -> Any:
    namespace: dict[str, Any] = {"njit": njit}
    exec(source, namespace)  # noqa: S102
    return namespace["f"]
