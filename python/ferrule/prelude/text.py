"""What the functions of strings are built from. A slice of a string shares its memory."""

from typing import Any

from ferrule import types
from ferrule._intrinsics import allocate, call_c, cast, code_points, string_of
from ferrule.extending import register_jitable
from ferrule.prelude.common import INT64, UINT32

# As `routines/text.c` has them.
ALNUM, ALPHA, DECIMAL, DIGIT, NUMERIC, SPACE, LINE_BREAK = range(7)


def are_strings(*arguments: Any) -> bool:
    return all(isinstance(text, types.UnicodeType | types.StringLiteral) for text in arguments)


@register_jitable
def room(length: int) -> Any:
    return allocate((length,), UINT32, "C", False)


@register_jitable
def put(points: Any, at: int, text: str) -> int:
    """Copy the text in, and give where it ends."""
    call_c("fr_text_copy", None, points, at, code_points(text), len(text))
    return at + len(text)


@register_jitable
def between(text: str, start: int, stop: int) -> str:
    return string_of(code_points(text)[start:stop])


@register_jitable
def order(a: str, b: str) -> int:
    return call_c("fr_text_compare", INT64, code_points(a), len(a), code_points(b), len(b))


@register_jitable
def position(text: str, part: str, from_the_end: bool = False) -> int:
    points, wanted = code_points(text), code_points(part)
    backwards = cast(from_the_end, INT64)
    return call_c("fr_text_find", INT64, points, len(text), wanted, len(part), backwards)


@register_jitable
def run(text: str, kind: int, are_of_it: bool = True, from_the_end: bool = False) -> int:
    """Count the characters at one end that are, or are not, of a kind."""
    wanted, backwards = cast(are_of_it, INT64), cast(from_the_end, INT64)
    return call_c("fr_text_run", INT64, code_points(text), len(text), kind, wanted, backwards)
