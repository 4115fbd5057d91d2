"""The compiler's diagnostics as text."""

import linecache
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from types import FrameType
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from ferrule import errors

_MOST_CALLERS = 4
_WHAT_TO_REPORT = (
    "this is a bug in Ferrule; please report it with this message, the function and those that it "
    "calls, the types of the arguments, and the output of `ferrule info`"
)


class Place(NamedTuple):
    """Columns count UTF-8 bytes. `end` is 0 if the columns are unknown."""

    file: str
    function: str
    line: int
    start: int
    end: int
    label: str | None


class Diagnostic(NamedTuple):
    kind: str
    message: str
    help: str | None
    labels: Sequence[Place]
    callers: Sequence[Place]  # innermost first


def _width(text: bytes) -> int:
    characters = text.decode(errors="ignore").expandtabs()
    return sum(1 + (east_asian_width(c) in "WF") for c in characters if not combining(c))


def _carets(line: bytes, start: int, end: int) -> str:
    indent = _width(line[:start])
    return " " * indent + "^" * max(1, _width(line[:end]) - indent)


def _quote(place: Place, margin: int, is_line_shown: bool) -> list[str]:
    text = linecache.getline(place.file, place.line).rstrip()
    number = f"{place.line:>{margin}} | "
    if not text:
        return [number + place.label] if place.label else []
    lines = [] if is_line_shown else [number + text.expandtabs()]
    start, end = (place.start, place.end) if place.end else (len(text) - len(text.lstrip()), None)
    if end or place.label:
        source = text.encode(errors="replace")
        carets = _carets(source, start, end or len(source))
        lines.append(f"{'':>{margin}} | {carets} {place.label or ''}".rstrip())
    return lines


def _excerpt(labels: list[Place]) -> list[str]:
    margin = max((len(str(place.line)) for place in labels), default=1)
    lines: list[str] = []
    file, line = None, None
    for place in labels:
        if place.file != file:
            linecache.checkcache(place.file)
            lines.append(f"{'':>{margin}}--> {place.file}:{place.line}")
        lines += _quote(place, margin, (place.file, place.line) == (file, line))
        file, line = place.file, place.line
    return lines


def _call_chain(callers: list[Place]) -> list[str]:
    lines = [f"called from {place.function}, {place.file}:{place.line}" for place in callers]
    if len(lines) > _MOST_CALLERS:
        lines[_MOST_CALLERS - 2 : -1] = [f"... {len(lines) - _MOST_CALLERS + 1} more calls"]
    return lines


def _places(places: Iterable[Place]) -> list[Place]:
    return [place for place in map(Place._make, places) if place.file]


def render(diagnostic: Diagnostic) -> str:
    kind, message, help, labels, callers = diagnostic
    if kind == "internal":
        message, help = f"internal compiler error in {message}", _WHAT_TO_REPORT
    lines = [message, *_excerpt(_places(labels)), *_call_chain(_places(callers))]
    return "\n".join([*lines, f"help: {help}"] if help else lines)


def as_error(diagnostic: Diagnostic) -> errors.NumbaError:
    classes = {"unsupported": errors.UnsupportedError, "internal": errors.InternalError}
    error = classes.get(diagnostic[0], errors.TypingError)(render(diagnostic))
    vars(error)["_diagnostic"] = tuple(diagnostic)
    return error


def _place_in(frame: FrameType) -> Place:
    code = frame.f_code
    line, last, start, end = next(islice(code.co_positions(), frame.f_lasti // 2, None))
    columns = (start or 0, end or 0) if line == last else (0, 0)
    return Place(code.co_filename, code.co_name, frame.f_lineno, *columns, None)


def blame_caller(error: errors.NumbaError, file: str, caller: FrameType) -> None:
    """Show at the interpreter's call whatever a compiler's error shows in `file`."""
    if "_diagnostic" not in vars(error):
        return
    diagnostic, call = Diagnostic(*vars(error)["_diagnostic"]), _place_in(caller)
    labels, callers = (
        [
            call._replace(label=place.label) if place.file == file else place
            for place in _places(old)
        ]
        for old in (diagnostic.labels, diagnostic.callers)
    )
    error.args = (render(diagnostic._replace(labels=labels, callers=callers)),)


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in map(Diagnostic._make, diagnostics):
        places = _places(diagnostic.labels)
        file, line = (places[0].file, places[0].line) if places else ("<compiled code>", 0)
        # The warnings module shows the place and its line.
        text = render(diagnostic._replace(labels=()))
        warnings.warn_explicit(text, errors.NumbaPerformanceWarning, file, line)


def render_signature_error(
    text: bytes, message: str, help: str | None, start: int, end: int
) -> str:
    line = text.translate(bytes.maketrans(b"\n\r\t", b"   "))
    first = max(0, start - 60)
    line = line[first : first + 100]
    carets = _carets(line, start - first, end - first)
    lines = [f"bad signature: {message}", f"  {line.decode(errors='ignore')}", f"  {carets}"]
    return "\n".join([*lines, f"help: {help}"] if help else lines)
