"""Makes a failing program smaller by steps that keep it well typed and free of races."""

import ast
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from fuzz.program import Program, Verdict

_CONSTANTS = {"int": ("0", "1"), "float": ("1.0",), "bool": ("True", "False")}

# A node or a list, the field or slice of it, and what to put there.
Edit = tuple[Any, str | slice, Any]


def _labelled(program: Program) -> ast.Module:
    sorts = {ast.dump(ast.parse(text).body[0].value): sort for text, sort in program.sorts.items()}
    tree = ast.parse(program.source)
    for node in ast.walk(tree):
        node.sort = sorts.get(ast.dump(node)) if isinstance(node, ast.expr) else None
    return tree


def _is_protocol(node: ast.stmt) -> bool:
    """Whether threads need it to stay out of each other's way."""
    text = ast.unparse(node)
    if isinstance(node, ast.For):
        return False
    return "cells" in text or "syncthreads" in text or "cuda.grid" in text


def _statement_edits(body: list[ast.stmt]) -> Iterator[Edit]:
    for at, node in reversed(list(enumerate(body))):
        if _is_protocol(node) or getattr(node, "name", "") == "f":
            continue
        if len(body) > 1 or not isinstance(node, ast.Pass):
            yield body, slice(at, at + 1), [] if len(body) > 1 else [ast.Pass()]
        if isinstance(node, (ast.If, ast.For, ast.While, ast.Try)):
            for inner in filter(None, (node.body, node.orelse)):
                yield body, slice(at, at + 1), inner
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
            for i in range(len(node.value.elts)):
                yield node.value.elts, slice(i, i + 1), []


def _stand_ins(node: ast.AST) -> Iterator[ast.AST]:
    sort = getattr(node, "sort", None)
    if sort is None or isinstance(node, (ast.Name, ast.Constant)):
        return
    for text in _CONSTANTS.get(sort, ()):
        yield ast.parse(text).body[0].value
    parts = [part for part in ast.walk(node) if getattr(part, "sort", None) == sort]
    yield from parts[:0:-1]


def _edits(tree: ast.Module) -> Iterator[Edit]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and _is_protocol(node):
            continue
        for name in ("body", "orelse", "finalbody"):
            if isinstance(getattr(node, name, None), list):
                yield from _statement_edits(getattr(node, name))
    for node in ast.walk(tree):
        if _is_place_of_a_store(node):
            continue
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                for at, item in enumerate(child):
                    yield from ((child, slice(at, at + 1), [new]) for new in _stand_ins(item))
            else:
                yield from ((node, name, new) for new in _stand_ins(child))


def _is_place_of_a_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and ast.unparse(node.value) in ("out", "cells")


def _apply(edit: Edit) -> Edit:
    """Give the edit that undoes it."""
    holder, place, new = edit
    if isinstance(place, str):
        old = getattr(holder, place)
        setattr(holder, place, new)
        return holder, place, old
    old, holder[place] = holder[place], new
    return holder, slice(place.start, place.start + len(new)), old


def _compiles(source: str) -> bool:
    try:
        compile(source, "<shrunk>", "exec")
    except SyntaxError:
        return False
    return True


def _smallest_source(program: Program, fails: Callable[[Program], bool]) -> Program:
    tree, tried = _labelled(program), {program.source}
    while True:
        for edit in _edits(tree):
            undo = _apply(edit)
            source = ast.unparse(tree)
            if source not in tried and _compiles(source) and fails(replace(program, source=source)):
                break
            tried.add(source)
            _apply(undo)
        else:
            return replace(program, source=ast.unparse(tree))


def shrink(
    program: Program, verdict: Verdict, judge: Callable[[Program], Verdict], seconds: float
) -> tuple[Program, Verdict]:
    """Give a program with one way and one input that fails likewise, and its verdict."""
    deadline, verdicts = time.monotonic() + seconds, [verdict]

    def fails(candidate: Program) -> bool:
        if time.monotonic() > deadline:
            return False
        found = judge(candidate)
        is_alike = found.status == verdict.status and (
            found.status != "refused"
            or found.detail.split("\n")[0] == verdict.detail.split("\n")[0]
        )
        if is_alike:
            verdicts.append(found)
        return is_alike

    for name in ("ways", "inputs"):
        singles = (replace(program, **{name: (each,)}) for each in getattr(program, name))
        program = next(filter(fails, singles), program)
    return _smallest_source(program, fails), verdicts[-1]


def as_test(program: Program, name: str) -> str:
    def quoted(text: str) -> str:
        return '"""\n' + textwrap.indent(text.replace("\n\n", "\n"), "    ") + '\n    """'

    options = "".join(f", {key}={value!r}" for key, value in program.options.items())
    lines = ["from fuzz.check import assert_agrees", "", "", f"def test_{name}():"]
    lines += [f"    source = {quoted(program.source)}", f'    signature = "{program.signature}"']
    for given in program.inputs:
        lines.append(f"    given = {quoted(given)}")
        lines += [
            f'    assert_agrees(source, signature, given, "{w}"{options})' for w in program.ways
        ]
    return "\n".join(lines)
