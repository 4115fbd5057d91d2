"""The methods of strings that search, cut and join."""

from collections.abc import Callable
from typing import Any

from ferrule import types
from ferrule._intrinsics import call_c, call_python, cast, code_points, require, string_of
from ferrule.extending import overload, overload_method, register_jitable
from ferrule.prelude import text as kinds
from ferrule.prelude.common import INT64, INTEGRAL, Function, Impl, absent, is_scalar
from ferrule.prelude.text import (
    LINE_BREAK,
    SPACE,
    are_strings,
    between,
    position,
    put,
    room,
    run,
)


def _fits(argument: Any, kind: str) -> bool:
    """`kind` is "s" for a string, "i" for an integer or "*" for anything; a capital allows None."""
    if kind == "*" or (kind.isupper() and absent(argument)):
        return True
    return are_strings(argument) if kind in "sS" else is_scalar(argument, INTEGRAL)


def _method(name: str, parameters: str) -> Callable[[Function], Function]:
    """Register a body whose parameters after the string are of these kinds."""

    def register(body: Function) -> Function:
        kind_of = dict(zip(body.__code__.co_varnames[1:], parameters, strict=False))

        @overload_method(types.UnicodeType, name)
        def typer(text: Any, *args: Any, **keywords: Any) -> Impl:
            given = [*zip(args, parameters, strict=False)]
            given += [(value, kind_of.get(key, "*")) for key, value in keywords.items()]
            return body if all(_fits(value, kind) for value, kind in given) else None

        return body

    return register


# Searching


@register_jitable
def _window(text: str, start: Any, end: Any) -> tuple[int, int]:
    """Unlike a slice's, the start may lie past the end, and then nothing matches."""
    first = 0 if start is None else cast(min(start, len(text) + 1), INT64)
    stop = len(text) if end is None else cast(min(end, len(text)), INT64)
    return (
        max(first + len(text), 0) if first < 0 else first,
        max(stop + len(text), 0) if stop < 0 else stop,
    )


def _define_search(find: str, index: str, from_the_end: bool) -> None:
    @_method(find, "sII")
    @register_jitable
    def search(text: str, part: str, start: Any = None, end: Any = None, /) -> int:
        first, stop = _window(text, start, end)
        found = position(between(text, first, stop), part, from_the_end)
        return first + found if found >= 0 and first <= stop else -1

    @_method(index, "sII")
    def insist(text: str, part: str, start: Any = None, end: Any = None, /) -> int:
        found = search(text, part, start, end)
        require(found >= 0, ValueError, "substring not found")
        return found


_define_search("find", "index", False)
_define_search("rfind", "rindex", True)


@_method("count", "sII")
def _count(text: str, part: str, start: Any = None, end: Any = None, /) -> int:
    first, stop = _window(text, start, end)
    count = 0
    while first <= stop and (found := position(between(text, first, stop), part)) >= 0:
        first += found + max(len(part), 1)
        count += 1
    return count


def _define_affix(name: str, remove: str, is_suffix: bool) -> None:
    @_method(name, "*II")
    @register_jitable
    def has(text: str, affixes: Any, start: Any = None, end: Any = None, /) -> bool:
        first, stop = _window(text, start, end)
        for affix in (affixes,) if isinstance(affixes, str) else affixes:
            at = stop - len(affix) if is_suffix else first
            if len(affix) <= stop - first and between(text, at, at + len(affix)) == affix:
                return True
        return False

    @_method(remove, "s")
    def without(text: str, affix: str, /) -> str:
        cut = len(affix) if has(text, affix) else 0
        return between(text, 0, len(text) - cut) if is_suffix else between(text, cut, len(text))


_define_affix("startswith", "removeprefix", False)
_define_affix("endswith", "removesuffix", True)


# Kinds and cases of characters


def _define_test(name: str, kind: int) -> None:
    _method(name, "")(lambda text: len(text) > 0 and run(text, kind) == len(text))


for _kind in ("alnum", "alpha", "decimal", "digit", "numeric", "space"):
    _define_test(f"is{_kind}", getattr(kinds, _kind.upper()))


def _define_case(name: str, is_upper: int) -> None:
    in_general = getattr(str, name)

    @_method(f"is{name}", "")
    def is_in_case(text: str) -> bool:
        return call_c("fr_text_is_in_case", INT64, code_points(text), len(text), is_upper) != 0

    @_method(name, "")
    def in_case(text: str) -> str:
        points = room(len(text))
        if call_c("fr_text_set_ascii_case", INT64, points, code_points(text), len(text), is_upper):
            return string_of(points)
        return call_python(in_general, types.unicode_type, text)


_define_case("lower", 0)
_define_case("upper", 1)


# Cutting


@register_jitable
def _margin(text: str, chars: Any, from_the_end: bool) -> int:
    if chars is None:
        return run(text, SPACE, True, from_the_end)
    count = 0
    while count < len(text) and text[-1 - count if from_the_end else count] in chars:
        count += 1
    return count


@_method("lstrip", "S")
def _lstrip(text: str, chars: Any = None, /) -> str:
    return between(text, _margin(text, chars, False), len(text))


@_method("rstrip", "S")
def _rstrip(text: str, chars: Any = None, /) -> str:
    return between(text, 0, len(text) - _margin(text, chars, True))


@_method("strip", "S")
def _strip(text: str, chars: Any = None, /) -> str:
    return text.lstrip(chars).rstrip(chars)


def _define_splitting(split: str, partition: str, from_the_end: bool) -> None:
    @register_jitable
    def cut(text: str, start: int, stop: int) -> tuple[str, str]:
        """Give the piece on the near side of a gap, and the rest."""
        before, after = between(text, 0, start), between(text, stop, len(text))
        return (after, before) if from_the_end else (before, after)

    @register_jitable
    def trimmed(text: str) -> str:
        return text.rstrip() if from_the_end else text.lstrip()

    @_method(split, "Si")
    def pieces(text: str, sep: Any = None, maxsplit: int = -1) -> list[str]:
        found = [text for _ in range(0)]
        if sep is None:
            rest = trimmed(text)
            while rest and len(found) != maxsplit:
                length = run(rest, SPACE, False, from_the_end)
                gap = len(rest) - length if from_the_end else length
                piece, rest = cut(rest, gap, gap)
                found.append(piece)
                rest = trimmed(rest)
        else:
            require(len(sep) > 0, ValueError, "empty separator")
            rest = text
            while len(found) != maxsplit and (gap := position(rest, sep, from_the_end)) >= 0:
                piece, rest = cut(rest, gap, gap + len(sep))
                found.append(piece)
        if rest or sep is not None:
            found.append(rest)
        if from_the_end:
            found.reverse()
        return found

    @_method(partition, "s")
    def thirds(text: str, sep: str, /) -> tuple[str, str, str]:
        require(len(sep) > 0, ValueError, "empty separator")
        start = position(text, sep, from_the_end)
        stop = start + len(sep)
        if start < 0:
            start = stop = 0 if from_the_end else len(text)
        return between(text, 0, start), between(text, start, stop), between(text, stop, len(text))


_define_splitting("split", "partition", False)
_define_splitting("rsplit", "rpartition", True)


@_method("splitlines", "i")
def _splitlines(text: str, keepends: bool = False) -> list[str]:
    lines = []
    while text:
        length = run(text, LINE_BREAK, False)
        stop = length + (2 if between(text, length, length + 2) == "\r\n" else 1)
        lines.append(between(text, 0, stop if keepends else length))
        text = between(text, stop, len(text))
    return lines


# Joining


@_method("join", "*")
def _join(separator: str, iterable: Any, /) -> str:
    texts = [separator for _ in range(0)]
    length = 0
    for text in iterable:
        texts.append(text)
        length += len(text) + len(separator)
    points = room(max(length - len(separator), 0))
    at = 0
    for i, text in enumerate(texts):
        at = put(points, put(points, at, separator) if i else at, text)
    return string_of(points)


@_method("replace", "ssi")
def _replace(text: str, old: str, new: str, count: int = -1, /) -> str:
    if not old:
        return call_python(str.replace, types.unicode_type, text, old, new, count)
    return new.join(text.split(old, count))


@overload(list)
def _list(text: Any) -> Impl:
    return (lambda text: [character for character in text]) if are_strings(text) else None
