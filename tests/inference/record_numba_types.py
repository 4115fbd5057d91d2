"""Print numba_types.txt: the type that Numba gives each operation on each pair of scalar types.

Operations with the same table share it. A row is for one left operand, and "-" is a refusal.
"""

import builtins
import operator

import numba
from numba.core import errors, registry

CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
TYPES = {code: getattr(numba, code) for code in CODES}
IN_PLACE = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "xor"]
BINARY = [*IN_PLACE, *(f"i{name}" for name in IN_PLACE), "and_", "iand", "or_", "ior"]
BINARY += ["eq", "ne", "lt", "le", "gt", "ge", "divmod", "min", "max", "unify"]
BUILT_IN = ["abs", "divmod", "min", "max"]
UNARY = ["neg", "pos", "invert", "not_", "abs"]

context = registry.cpu_target.typing_context
context.refresh()


def code_of(name, *operands):
    if name == "unify":
        result = context.unify_types(*operands)
    else:
        function = getattr(builtins if name in BUILT_IN else operator, name)
        try:
            result = context.resolve_function_type(function, operands, {}).return_type
        except (errors.TypingError, AttributeError, NotImplementedError):
            return "-"
    result = result[0] if name == "divmod" else result
    return next(code for code, typ in TYPES.items() if typ == result)


def row(head, cells):
    return "".join(f"{cell:4}" for cell in (head, *cells)).rstrip()


def table_of(name):
    if name in UNARY:
        return row("x", (code_of(name, x) for x in TYPES.values()))
    return "\n".join(
        row(code, (code_of(name, x, y) for y in TYPES.values())) for code, x in TYPES.items()
    )


names_by_table = {}
for name in BINARY + UNARY:
    names_by_table.setdefault(table_of(name), []).append(name)
print(f"Numba {numba.__version__}")
for table, names in names_by_table.items():
    print(f"\n{' '.join(names)}\n{row('', CODES)}\n{table}")
