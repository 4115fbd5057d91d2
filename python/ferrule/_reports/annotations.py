"""A function's source, with each line's typed operations beside it."""

import html
import inspect
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import NamedTuple

from ferrule import _core
from ferrule._compiler.template import Params, heading

_RULE_WIDTH = 80
_TYPE_MARK = "  :: "


class _Line(NamedTuple):
    number: int
    source: str | None
    operations: list[str]


def _source_of(function: FunctionType) -> dict[int, str]:
    try:
        lines, first = inspect.getsourcelines(function.__code__)
    except (OSError, SyntaxError):
        return {}
    return {number: line.rstrip() for number, line in enumerate(lines, first)}


def _lines_of(source: dict[int, str], made: _core.Specialization) -> list[_Line]:
    operations: dict[int, list[str]] = {number: [] for number in source}
    for number, text in made.annotations(True):
        operations.setdefault(number, []).append(text)
    return [_Line(number, source.get(number), operations[number]) for number in sorted(operations)]


def _line_as_text(line: _Line) -> Iterator[str]:
    source = line.source or ""
    indent = source[: len(source) - len(source.lstrip())]
    yield f"{indent}# --- LINE {line.number} ---"
    for operation in line.operations:
        yield f"{indent}# {'' if operation.startswith('label ') else '  '}{operation}"
    yield from ("", source, "") if source else ("",)


def _operation_as_html(operation: str) -> str:
    text, mark, type_name = operation.partition(_TYPE_MARK)
    return f'{html.escape(text)}{mark}<b style="color:#1a7fc1">{html.escape(type_name)}</b>'


def _line_as_html(line: _Line) -> str:
    source = f"<code>{line.number:>4}  {html.escape(line.source or '')}</code>"
    if not line.operations:
        return f'<div style="white-space:pre;padding-left:1em">{source}</div>'
    operations = "\n".join(map(_operation_as_html, line.operations))
    return (
        f'<details open><summary style="white-space:pre;background:#8882">{source}</summary>'
        f'<pre style="margin:0 0 0 6em">{operations}</pre></details>'
    )


class Annotations:
    """Prints as text, and shows as HTML in a notebook."""

    def __init__(
        self, function: FunctionType, typed: Iterable[tuple[Params, _core.Specialization]]
    ) -> None:
        source = _source_of(function)
        self._file = function.__code__.co_filename
        self._sections = [
            (heading(function, params), _lines_of(source, made)) for params, made in typed
        ]

    def __repr__(self) -> str:
        text = []
        for title, lines in self._sections:
            text += [title, "-" * _RULE_WIDTH, f"# File: {self._file}"]
            text += [row for line in lines for row in _line_as_text(line)]
            text.append("=" * _RULE_WIDTH)
        return "".join(f"{row}\n" for row in text)

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<h4><code>{html.escape(title)}</code></h4>\n" + "\n".join(map(_line_as_html, lines))
            for title, lines in self._sections
        )
