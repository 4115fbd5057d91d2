"""Library functions whose shape depends on a count, such as that of operands or of axes."""

from collections.abc import Iterable
from types import FunctionType
from typing import Any

import numpy as np


def listed(items: Iterable[str]) -> str:
    """Give items with a comma after each, so that in parentheses they are always a tuple."""
    return "".join(f"{item}, " for item in items)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def generate(name: str, parameters: str, lines: Iterable[str], /, **names: Any) -> FunctionType:
    """Give a function of the prelude. No text from the user may be in its parameters or lines."""
    scope = {"__name__": "ferrule.prelude", "np": np, **names}
    exec("\n".join([f"def function({parameters}):", *indented(lines)]), scope)  # noqa: S102
    function = scope.pop("function")
    function.__name__ = function.__qualname__ = name
    return function


def generate_with_keywords(
    name: str, parameters: str, keywords: Iterable[str], lines: Iterable[str], /, **names: Any
) -> FunctionType:
    """Like `generate`, with more parameters. In the lines they are `keyword0`, `keyword1`, ..."""
    renamed = {f"keyword{i}": keyword for i, keyword in enumerate(keywords)}
    function = generate(name, f"{parameters}, {listed(renamed)}", lines, **names)
    # The others get names that no keyword can have.
    variables = tuple(renamed.get(old, f".{old}") for old in function.__code__.co_varnames)
    function.__code__ = function.__code__.replace(co_varnames=variables)
    return function
