"""Finds the inputs on which the language promises the interpreter's result, bit for bit.

A program is run with its operations watched, before it is compiled. Each test here stands for a
difference that the manual states. Nothing here sees a compiled result.
"""

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any

import numpy as np

from fuzz.threads import TOTAL

MAX_ITERATIONS = 600
_INTEGER_TYPES = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint32, np.uint64)


class Outside(BaseException):
    """The input has no single right answer, or costs too much. No generated handler catches it."""


def _require(holds: Any, reason: str) -> None:
    if not holds:
        raise Outside(reason)


def _is_float(x: Any) -> bool:
    return np.asarray(x).dtype.kind == "f"


def _require_exact_sums(terms: Any, count: int = 1) -> None:
    """Every order of adding gives one result if no partial sum is rounded."""
    terms = np.asarray(terms)
    digits = 24 if terms.dtype == np.float32 else 53
    sizes = np.abs(terms[np.isfinite(terms)].astype(np.float64))
    bound = float(sizes.sum()) * count
    _require(bound < 2.0**100, "a sum could overflow")
    units = np.ldexp(sizes, digits - np.frexp(bound)[1])
    _require((units == np.floor(units)).all(), "a sum is rounded")


def _require_no_tied_zeros(x: Any) -> None:
    signs = np.signbit(x[x == 0])
    _require(signs.all() or not signs.any(), "0.0 ties with -0.0")


def _require_convertible(x: Any) -> None:
    _require((np.abs(x) < 2.0**62).all(), "a float has no integer")


def _check_call(function: Any, args: tuple[Any, ...]) -> None:
    name, receiver = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    if isinstance(receiver, np.ndarray):
        if not _is_float(receiver):
            return
        if name in ("sum", "cumsum"):
            _require_exact_sums(receiver)
        elif name in ("min", "max"):
            _require_no_tied_zeros(receiver)
        elif name == "astype" and args[0] in _INTEGER_TYPES:
            _require_convertible(receiver)
    elif name in ("minimum", "maximum") and any(map(_is_float, args)):
        x, y = args
        ties = (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y))
        _require(not ties.any(), "0.0 ties with -0.0")
    elif function is np.sort and _is_float(args[0]):
        _require_no_tied_zeros(args[0])
    elif function in _INTEGER_TYPES and isinstance(args[0], (float, np.floating)):
        _require_convertible(args[0])


def _is_wide(x: Any) -> bool:
    return type(x) is int and not -(2**63) <= x < 2**63


def has_wide_constant(code: CodeType) -> bool:
    """The interpreter folds such a constant, and it is refused even where no input reaches it."""
    return any(
        has_wide_constant(x) if isinstance(x, CodeType) else _is_wide(x) for x in code.co_consts
    )


def _value(x: Any) -> Any:
    _require(not _is_wide(x), "an integer needs more than 64 bits")
    return x


def _call(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    _check_call(function, args)
    return _value(function(*args, **keywords))


def _term(x: Any) -> Any:
    """A term of a sum that threads reorder. All are multiples of one unit, and far from overflow."""
    if _is_float(x):
        _require(np.all(~np.isfinite(x) | ((np.abs(x) < 2**24) & (x * 4096 % 1 == 0))), "rounded")
    return x


def _copied(x: Any) -> Any:
    return x.copy() if isinstance(x, np.ndarray) else x


class _Indexed:
    def __init__(self, container: Any) -> None:
        self._container = container

    def _checked(self, index: Any) -> Any:
        if isinstance(index, np.ndarray) and index.dtype == bool and index.size == 0:
            _require(index.shape == self._container.shape[: index.ndim], "an empty mask misfits")
        return index

    def __getitem__(self, index: Any) -> Any:
        return self._container[self._checked(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        """Where these copies change the outcome, NumPy's depends on its order of copying."""
        if isinstance(self._container, np.ndarray):
            index, value = _copied(self._checked(index)), _copied(value)
        self._container[index] = value


def watchers() -> dict[str, Any]:
    """Give the globals that watched code needs, for one run."""
    fuel = iter(range(MAX_ITERATIONS))

    def step() -> None:
        _require(next(fuel, None) is not None, "too many iterations")

    return {"_value": _value, "_call": _call, "_term": _term, "_Indexed": _Indexed, "_step": step}


def _through(watcher: str, *args: ast.expr, keywords: Any = ()) -> ast.Call:
    place = {"lineno": 1, "col_offset": 0}
    return ast.Call(ast.Name(watcher, ast.Load(), **place), list(args), list(keywords), **place)


def _statement(call: ast.Call) -> ast.stmt:
    return ast.Expr(call, lineno=1, col_offset=0)


class _Watch(ast.NodeTransformer):
    def visit_Name(self, node: ast.AST) -> Any:
        return node

    visit_Constant = visit_Name

    def visit_BinOp(self, node: ast.AST) -> Any:
        return _through("_value", self.generic_visit(node))

    visit_UnaryOp = visit_BinOp

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        return _through("_call", node.func, *node.args, keywords=node.keywords)

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del):
            node.value = _through("_Indexed", node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node
        if node.target.id.startswith(TOTAL):
            node.value = _through("_term", node.value)
        result = ast.Name(node.target.id, ast.Load(), lineno=1, col_offset=0)
        return [node, _statement(_through("_value", result))]

    def visit_For(self, node: ast.For | ast.While) -> Any:
        self.generic_visit(node)
        node.body.insert(0, _statement(_through("_step")))
        return node

    visit_While = visit_For


def watched(source: str) -> CodeType:
    return compile(_Watch().visit(ast.parse(source)), "<watched>", "exec")
