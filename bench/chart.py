"""Draws docs/performance.svg from the tables in docs/performance.md: `python -m bench.chart`."""

import math
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
GROUPS = {"loops": "Explicit loops", "arrays": "Array style", "parallel": "parallel=True"}
MEAN = "geometric mean"

# These stand out from a white page and from a dark one.
_INK, _COMPILE, _RUN, _BEHIND = "#747c85", "#3b82d6", "#1a9a6c", "#dd5a3a"
_WIDTH, _NAMES, _TOP, _ROW, _FIGURE = 820, 130, 64, 17, 52


class Row(NamedTuple):
    name: str
    compile: float
    run: float


def read_rows(page: str, group: str) -> list[Row]:
    """Give a group's programs and then its mean."""
    table = re.search(
        rf"^{group} +Numba +Ferrule +ratio.*\n((?:.+\n)+?{MEAN}.*)", page, re.MULTILINE
    )
    if table is None:
        raise ValueError(f"{PAGE.name} has no table of the group {group!r}")
    return [
        Row(line.partition("  ")[0], *map(float, re.findall(r" ([\d.]+)x", line)[:2]))
        for line in table[1].splitlines()
    ]


class Panel(NamedTuple):
    """A logarithmic axis with 1x at `origin`, and the ratios that it spans."""

    title: str
    colour: str
    origin: float
    decade: float
    least: float
    most: float

    def x(self, ratio: float) -> float:
        return self.origin + self.decade * math.log10(ratio)


def _panels(rows: list[Row]) -> list[Panel]:
    """Both have one scale, so their bars can be compared."""
    columns = [row.compile for row in rows], [row.run for row in rows]
    spans = [(min(0.9, *column), max(1.1, *column)) for column in columns]
    decades = sum(math.log10(most / least) for least, most in spans)
    decade = (_WIDTH - _NAMES - 2 * _FIGURE - 40) / decades
    panels, left = [], float(_NAMES)
    for title, colour, (least, most) in zip(
        ("Compiles sooner", "Runs faster"), (_COMPILE, _RUN), spans, strict=True
    ):
        panels.append(Panel(title, colour, left - decade * math.log10(least), decade, least, most))
        left = panels[-1].x(most) + _FIGURE + 30
    return panels


def _text(x: float, y: float, words: str, anchor: str = "start", is_bold: bool = False) -> str:
    weight = ' font-weight="bold"' if is_bold else ""
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def _axis(panel: Panel, bottom: int) -> Iterator[str]:
    yield _text(panel.origin, _TOP - 26, panel.title, is_bold=True)
    for tick in (step * 10.0**power for power in range(-2, 5) for step in (1, 3)):
        if panel.least <= tick <= panel.most:
            x, opacity = panel.x(tick), 1 if tick == 1 else 0.2
            yield f'<path d="M{x:.1f} {_TOP - 4}V{bottom}" stroke="{_INK}" opacity="{opacity}"/>'
            yield _text(x, _TOP - 9, f"{tick:g}x", "middle")


def _bar(panel: Panel, y: int, row: Row, ratio: float) -> Iterator[str]:
    left, right = sorted((panel.origin, panel.x(ratio)))
    colour = panel.colour if ratio >= 1 else _BEHIND
    yield f'<rect x="{left:.1f}" y="{y - 10}" width="{right - left:.1f}" height="11" fill="{colour}"/>'
    figure = f"{ratio:.{2 if ratio < 10 else 0}f}x"
    yield _text(right + 5, y, figure, is_bold=row.name == MEAN)


def draw(page: str) -> str:
    groups = {title: read_rows(page, group) for group, title in GROUPS.items()}
    panels = _panels([row for rows in groups.values() for row in rows])
    title = "Ferrule against Numba: Numba's time over Ferrule's, on a log scale"
    marks, y = [_text(4, 16, title, is_bold=True)], _TOP - 8
    for heading, rows in groups.items():
        y += _ROW + 6
        marks.append(_text(4, y, heading, is_bold=True))
        for row in rows:
            y += _ROW
            marks.append(_text(_NAMES - 10, y, row.name, "end", row.name == MEAN))
            for panel, ratio in zip(panels, (row.compile, row.run), strict=True):
                marks += _bar(panel, y, row, ratio)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + 12}" '
        f'viewBox="0 0 {_WIDTH} {y + 12}" font-family="sans-serif" font-size="12" fill="{_INK}">'
    )
    axes = [mark for panel in panels for mark in _axis(panel, y + 6)]
    return "\n".join([head, f"<title>{escape(title)}</title>", *axes, *marks, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(PAGE.read_text()))
