"""Result types against numba_types.txt, which record_numba_types.py prints."""

import operator
from pathlib import Path

import pytest
from support import function_from

import ferrule
from ferrule.errors import TypingError

SOURCES = {
    "unify": "x if flag else y",
    "divmod": "divmod(x, y)[0]",
    "min": "min(x, y)",
    "max": "max(x, y)",
    "abs": "abs(x)",
}

SIGNED = ["i1", "i2", "i4", "i8"]
# Integers never become floats. Numba gives float64, which loses digits above 2**53.
ACROSS_SIGNS = {pair: "i8" for code in SIGNED for pair in [(code, "u8"), ("u8", code)]}
# Numba gives int64, in which uint64(3) ** 40 is negative; and float32 for a bool to an int32.
POWERS = {("u8", code): "u8" for code in ["b1", *SIGNED]} | {("b1", "i4"): "i8"}
DIFFERENCES = dict.fromkeys(["unify", "min", "max", "divmod"], ACROSS_SIGNS)
DIFFERENCES |= dict.fromkeys(["pow", "ipow"], POWERS)


def read_tables():
    tables = {}
    for section in Path(__file__).with_name("numba_types.txt").read_text().split("\n\n")[1:]:
        names, columns, *rows = map(str.split, section.splitlines())
        cells = {
            (y,) if x == "x" else (x, y): result
            for x, *results in rows
            for y, result in zip(columns, results, strict=True)
        }
        tables |= dict.fromkeys(names, cells)
    return tables


TABLES = read_tables()
CODES = {getattr(ferrule, code): code for (code,) in TABLES["neg"]}


def result_of(f, operands):
    """Give the result's type, without the time that machine code would take."""
    try:
        f._listing("lowered", (*(getattr(ferrule, code) for code in operands), ferrule.b1))
    except TypingError:
        return "-"
    return CODES[f.nopython_signatures[-1].return_type]


def function_for(name):
    names = "x, y" if len(next(iter(TABLES[name]))) == 2 else "x"
    source = f"def f({names}, flag): return {SOURCES.get(name, f'operator.{name}({names})')}"
    return function_from(source, operator=operator)


@pytest.mark.parametrize("name", TABLES)
def test_types_are_numbas(name):
    function, differences = function_for(name), DIFFERENCES.get(name, {})
    assert all(TABLES[name][operands] != ours for operands, ours in differences.items())
    got = {operands: result_of(ferrule.njit(function), operands) for operands in TABLES[name]}
    assert got == TABLES[name] | differences


@pytest.mark.parametrize(
    "expression, code",
    [("x + 1", "u8"), ("x + -1", "i8"), ("x if flag else 0", "u8"), ("x if flag else -1", "i8")],
)
def test_a_literal_that_is_not_negative_keeps_a_uint64(expression, code):
    assert (
        result_of(ferrule.njit(function_from(f"f = lambda x, flag: {expression}")), ["u8"]) == code
    )
