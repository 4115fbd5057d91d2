"""What `explain` gives: the compiler's notes by source line, as text and as HTML."""

import atexit
import html
import linecache
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ferrule import _core
from ferrule._compiler.diagnostics import Place
from ferrule._compiler.template import Params, Template, compiling, heading

_LONGEST_QUOTE = 48
_KIND_ORDER = ("float64", "fusion", "memory", "loop", "threads")
_LOOP_HEAD = re.compile(rb"\s*(for\b.*?\bin|while)\b\s*")
_PLACEHOLDER = re.compile(r"\{([0-2]?)\}")


class Note(NamedTuple):
    """One decision of the compiler."""

    kind: str
    file: str
    function: str
    line: int
    text: str
    fix: str | None


class Section(NamedTuple):
    """Facts that belong to no line."""

    title: str
    rows: Mapping[str, str]


def _code_at(place: Place, may_shorten: bool) -> str:
    if place.label:
        return place.label
    line = linecache.getline(place.file, place.line).rstrip().encode(errors="replace")
    code = line[place.start : place.end or None].decode(errors="ignore").strip()
    if not code:
        return f"<line {place.line}, column {place.start + 1}>"
    if may_shorten and len(code) > _LONGEST_QUOTE:
        return code[: _LONGEST_QUOTE - 4].rstrip() + " ..."
    return code + " ..." if place.end > len(line) and not code.endswith(":") else code


def _heads_a_loop(place: Place) -> bool:
    line = linecache.getline(place.file, place.line).encode(errors="replace")
    head = _LOOP_HEAD.match(line)
    return head is not None and place.start <= head.end()


def _read_note(kind: str, place: Any, text: str, fix: str | None, quotes: Any) -> Note:
    places = {"": Place(*place)} | {str(i): Place(*quote) for i, quote in enumerate(quotes)}

    def fill_in(template: str, may_shorten: bool) -> str:
        return _PLACEHOLDER.sub(lambda found: _code_at(places[found[1]], may_shorten), template)

    if kind in ("loop", "threads") and _heads_a_loop(places[""]):
        text = text.removeprefix("`{}` ").removeprefix("is ")
    file, function, line = place[:3]
    return Note(kind, file, function, line, fill_in(text, True), fix and fill_in(fix, False))


def _markup(text: str) -> str:
    return re.sub("`([^`]*)`", r"<code>\1</code>", html.escape(text))


class _Printable:
    def __repr__(self) -> str:
        return str(self)


class Explanation(_Printable):
    """The report on one specialisation, for any target.

    `notes` are as the extension gives them. `times` are seconds by phase of compilation.
    """

    def __init__(
        self,
        function: Any,
        params: Params,
        notes: Iterable[Any],
        times: Mapping[str, float] | None = None,
        sections: Iterable[Section] = (),
    ) -> None:
        notes = list(notes)
        for file in {place[0] for _, place, *_ in notes}:
            linecache.checkcache(file)
        home = function.__code__.co_filename, function.__code__.co_name

        def order(note: Note) -> tuple[Any, ...]:
            rank = _KIND_ORDER.index(note.kind) if note.kind in _KIND_ORDER else len(_KIND_ORDER)
            is_callee = (note.file, note.function.rpartition(".")[2]) != home
            return is_callee, note.file, note.function, note.line, rank

        self.title = heading(function, params)
        self.notes = sorted(dict.fromkeys(_read_note(*note) for note in notes), key=order)
        self.times = dict(times or {})
        self._sections = list(sections)
        if self.times:
            rows = {phase: f"{seconds * 1e3:.1f}" for phase, seconds in self.times.items()}
            self._sections.append(
                Section(f"compiled in {sum(self.times.values()) * 1e3:.1f} ms", rows)
            )

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        """Give (role, label, text) for each line of the report below its title."""
        for (file, function), notes in groupby(self.notes, lambda note: (note.file, note.function)):
            yield "heading", "", f"{function}, {file}"
            for line, on_line in groupby(notes, lambda note: note.line):
                yield "source", str(line), linecache.getline(file, line).strip()
                for note in on_line:
                    yield "note", note.kind, note.text
                    if note.fix:
                        yield "note", "", f"fix: {note.fix}"
        if not self.notes:
            yield "heading", "", "no loops, allocations or widened floats"
        for title, rows in self._sections:
            yield "heading", "", f"{title}: " + ", ".join(map(" ".join, rows.items()))

    def __str__(self) -> str:
        forms = {"heading": "  {1}", "source": "{0:>6} | {1}", "note": "           {0:<8} {1}"}
        lines = (forms[role].format(label, text).rstrip() for role, label, text in self._rows())
        return "\n".join([self.title, *lines])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align:left"'
        forms = {
            "heading": cell + ' colspan="2"><i>{1}</i></td>',
            "source": "<td><b>{0}</b></td>" + cell + "><b><code>{1}</code></b></td>",
            "note": "<td>{0}</td>" + cell + ">{1}</td>",
        }
        rows = (
            forms[role].format(
                html.escape(label), (_markup if role == "note" else html.escape)(text)
            )
            for role, label, text in self._rows()
        )
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<p><b><code>{html.escape(self.title)}</code></b></p><table>{body}</table>"


class Report(_Printable, Sequence[Explanation]):
    """An explanation for each specialisation that was asked about."""

    def __init__(self, explanations: Iterable[Explanation]) -> None:
        self._explanations = list(explanations)

    def __len__(self) -> int:
        return len(self._explanations)

    def __getitem__(self, index: Any) -> Any:
        return self._explanations[index]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def _repr_html_(self) -> str:
        return "".join(explanation._repr_html_() for explanation in self)


def explain(function: Any, params: Params, made: _core.Specialization) -> Explanation:
    with compiling:
        notes, times = made.explain()
    return Explanation(function, params, notes, times)


_compiled: dict[_core.Specialization, tuple[Any, Params]] = {}


def explain_at_exit(template: Template, made: _core.Specialization) -> None:
    """Reports wait until the program ends, so that they stay out of its own timings."""
    for params, known in list(template.specializations.items()):
        if known is made:
            queue_report(template.function, params, made)


def queue_report(function: Any, params: Params, made: _core.Specialization) -> None:
    _compiled[made] = function, params


@atexit.register
def _print_compiled() -> None:
    for made, (function, params) in list(_compiled.items()):
        sys.stdout.flush()
        print(f"\n{explain(function, params, made)}", file=sys.stderr)


os.register_at_fork(after_in_child=_compiled.clear)
