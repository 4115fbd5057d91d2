"""`with objmode(...)`: a block of a compiled function that the interpreter runs.

The block runs as a copy of the whole function's code, in which all that comes before it does
nothing. Its `__exit__` then takes the variables and leaves.
"""

import dis
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from types import CellType, CodeType, FunctionType
from typing import Any

from ferrule import types
from ferrule._compiler.options import _local_type
from ferrule._intrinsics import call_python
from ferrule.errors import TypingError
from ferrule.extending import overload, register_jitable

_NEVER_GO_ON = ("JUMP_FORWARD", "JUMP_BACKWARD", "RETURN_VALUE", "RETURN_CONST", "RAISE", "RERAISE")
_SET_UP = ("MAKE_CELL", "COPY_FREE_VARS", "EXTENDED_ARG")
_RESUME_CACHES = 1 if sys.version_info >= (3, 15) else 0
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_GENERATOR


class _Block:
    """The instructions of a `with` statement's body, which is entered at `entry`."""

    def __init__(self, code: CodeType, entry: int) -> None:
        bytecode = dis.Bytecode(code)
        listed = list(bytecode)
        self.code = code
        self.at = {inst.offset: inst for inst in listed}
        self.following = dict(zip(self.at, listed[1:], strict=False))
        self.entries = bytecode.exception_entries  # type: ignore[attr-defined]
        self.own = min((e for e in self.entries if e.start > entry), key=lambda e: e.start)

    def _handler(self, inst: dis.Instruction) -> Any:
        covering = (e for e in self.entries if e.start <= inst.offset < e.end)
        return next((e for e in covering if e.depth >= self.own.depth), None)

    def is_exit(self, inst: dis.Instruction) -> bool:
        return inst.opname == "CALL" and self._handler(inst) is None

    def _successors(self, inst: dis.Instruction) -> Iterator[dis.Instruction]:
        if self.is_exit(inst):
            return
        if not inst.opname.startswith(_NEVER_GO_ON):
            yield self.following[inst.offset]
        if inst.opcode in dis.hasjrel:
            yield self.at[inst.argval]
        if (handler := self._handler(inst)) and handler.target != self.own.target:
            yield self.at[handler.target]

    def walk(self, until_stored: str | None = None) -> list[dis.Instruction]:
        seen, waiting = {}, [self.at[self.own.start]]
        while waiting:
            inst = waiting.pop()
            if inst.offset not in seen:
                seen[inst.offset] = inst
                if ("STORE", until_stored) not in _accesses(inst):
                    waiting += self._successors(inst)
        return list(seen.values())

    def reads(self, name: str, is_output: bool) -> bool:
        """Can the value that the variable had before the block be seen?"""
        return any(
            next((how for how, whom in _accesses(inst) if whom == name), None) == "LOAD"
            or (is_output and self.is_exit(inst))
            for inst in self.walk(name)
        )

    def _destination(self, inst: dis.Instruction) -> tuple[Any, ...]:
        while inst.opname.startswith(("NOP", "EXTENDED_ARG", "JUMP_FORWARD", "JUMP_BACKWARD")):
            inst = self.at[inst.argval] if "JUMP" in inst.opname else self.following[inst.offset]
        # Python may copy what follows, and choose other forms of its loads in each copy.
        action = _accesses(inst) or (inst.opname, inst.argval)
        return action, inst.positions and inst.positions.lineno

    def only_ends(self, after: int) -> bool:
        """Does every way out lead to what follows the statement?"""
        ending = self._destination(self.at[after])
        for inst in self.walk():
            if inst.opname == "YIELD_VALUE":
                return False
            popped = self.following[inst.offset] if self.is_exit(inst) else None
            if popped and self._destination(self.following[popped.offset]) != ending:
                return False
        return True

    def as_code(self, names: Sequence[str]) -> CodeType:
        """Give code that starts here and takes these, its local variables, as its parameters."""
        code, number = self.code, len(self.code.co_consts)
        units = [(inst.opname, inst.arg or 0) for inst in self.at.values()]
        prologue = [unit for unit in units[: units.index(("RESUME", 0))] if unit[0] in _SET_UP]
        prologue += [("RESUME", 0), *[("CACHE", 0)] * _RESUME_CACHES]
        prologue += [("EXTENDED_ARG", number >> 8), ("LOAD_CONST", number)]
        prologue += [("COPY", 1)] * self.own.depth
        prologue += [("NOP", 0)] * (self.own.start // 2 - len(prologue))
        head = b"".join(bytes((dis.opmap[name], arg & 255)) for name, arg in prologue)
        table = re.findall(rb"[\x80-\xff][\x00-\x7f]*", code.co_exceptiontable)
        inner = (
            raw for raw, e in zip(table, self.entries, strict=True) if e.depth >= self.own.depth
        )
        return code.replace(
            co_code=head + code.co_code[self.own.start :],
            co_consts=(*code.co_consts, _leave),
            co_exceptiontable=b"".join(inner),
            co_varnames=tuple(names),
            co_nlocals=len(names),
            co_argcount=len(names),
            co_posonlyargcount=0,
            co_kwonlyargcount=0,
            co_flags=code.co_flags & ~_CALLING_FLAGS,
        )


def _accesses(inst: dis.Instruction) -> list[tuple[str, str]]:
    """Give ("LOAD" or "STORE", name) for each use of a variable, in order."""
    kinds = re.findall(r"(LOAD|STORE|DELETE)_(?:FAST(?!_AND_CLEAR)|DEREF|CLOSURE)", inst.opname)
    names = inst.argval if isinstance(inst.argval, tuple) else (inst.argval,)
    return [("LOAD" if k == "LOAD" else "STORE", n) for k, n in zip(kinds, names, strict=False)]


class _Finished(BaseException):
    """Carries the variables out of the block."""


def _leave(*raised: object) -> None:
    if raised[-2] is None:
        raise _Finished(dict(sys._getframe(1).f_locals))


def _result_type(declared: Any, inputs: Any) -> Any:
    """Give the type object of the tuple of the block's outputs."""


def _declared_type(declaration: Any) -> types.Type:
    if isinstance(declaration, types.StringLiteral):
        return types._wrap(_local_type(declaration.literal_value))
    if isinstance(declaration, types.TypeRef | types.DTypeSpec):
        return types._wrap(declaration._native.item)
    raise TypingError("objmode takes each output's type as a constant string or a type object")


@overload(_result_type, prefer_literal=True)
def _typed_result(declared: Any, inputs: Any) -> Any:
    if any(isinstance(value, types.List) for value in inputs):
        raise TypingError("objmode would get only a copy of a list; use a typed.List or an array")
    result = types.Tuple(map(_declared_type, declared))
    return lambda declared, inputs: result


def outline(
    function: FunctionType,
    code: CodeType,
    entry: int,
    after: int,
    outputs: tuple[str, ...],
    variables: tuple[CellType | bool, ...],
) -> str | tuple[Any, ...]:
    """Give a reason to refuse the block, or what to call and its inputs, outputs and other stores.

    Those are tuples of positions among the code's variables. For each of these, `variables` has its
    cell if it is the closure's, or else whether compiled code has set it.
    """
    block = _Block(code, entry)
    local = list(dict.fromkeys(code.co_varnames + code.co_cellvars))
    names = [*local, *code.co_freevars]
    stored = {name for inst in block.walk() for how, name in _accesses(inst) if how == "STORE"}
    if not block.only_ends(after):
        return "an objmode block cannot be left by 'return', 'break', 'continue' or 'yield'"
    if missing := [name for name in outputs if name not in stored]:
        return f"the objmode block does not set its output '{missing[0]}'"
    inputs = [
        i for i, n in enumerate(names) if variables[i] is True and block.reads(n, n in outputs)
    ]
    body = block.as_code(local)

    def interpret(*values: object) -> tuple[object, ...]:
        given = dict(zip(inputs, values, strict=True))
        free = enumerate(variables[len(local) :], len(local))
        cells = tuple(c if isinstance(c, CellType) else CellType(given.get(i)) for i, c in free)
        run = FunctionType(body, function.__globals__, closure=cells)
        try:
            run(*map(given.get, range(len(local))))
        except _Finished as finished:
            return tuple(finished.args[0][name] for name in outputs)
        raise AssertionError("the block has no other way out")

    @register_jitable(prefer_literal=True)
    def call(declared: Any, *values: Any) -> Any:
        return call_python(interpret, _result_type(declared, values), *values)

    lost = [
        i for i, n in enumerate(names) if n in stored.difference(outputs) and variables[i] is True
    ]
    return call, tuple(inputs), tuple(map(names.index, outputs)), tuple(lost)
