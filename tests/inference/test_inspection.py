import io
import re

import numpy as np
import pytest
from support import function_from, run_python

from ferrule import config, float32, float64, int64, njit


def choose(a, b, flag):
    if flag:
        ret = a
    else:
        ret = b
    return (ret + 0) * ret  # Python copies a shorter one into each branch.


def types_of(f, **options):
    text = io.StringIO()
    assert f.inspect_types(text, **options) is None
    return text.getvalue()


def operations_by_line(text):
    _, *parts = re.split(r"# --- LINE (\d+) ---", text)
    return {
        int(number): re.findall(r"#   (.*)", part)
        for number, part in zip(parts[::2], parts[1::2], strict=True)
    }


def test_each_line_shows_its_variables_and_types():
    f = njit(choose)
    f(np.float32(1), 2.0, True)
    text = types_of(f)
    lines, first = operations_by_line(text), choose.__code__.co_firstlineno
    assert text.startswith("choose (float32, float64, bool)\n")
    assert "\n        ret = b\n" in text
    assert lines[first][0] == "a = arg(0, name=a)  :: float32"
    assert "ret = a  :: float32" in lines[first + 2]
    assert "ret.1 = b  :: float64" in lines[first + 4]
    assert lines[first + 5][0] == "ret.2 = phi(ret, ret.1)  :: float64"
    assert lines[first + 5][1].endswith("const(0)  :: Literal[int](0)")


def test_without_source_text_the_operations_remain(capsys):
    f = njit(function_from("def f(a, b):\n    c = a + b\n    a[0] = 1\n    return c.shape"))
    f(np.ones((2, 2), np.float32)[:, 0], np.float32(1))
    f.inspect_types()
    text = capsys.readouterr().out
    lines = operations_by_line(text)
    assert text.startswith("f (array(float32, 1d, A), float32)\n")
    assert lines[2] == ["c = a + b  :: array(float32, 1d, C)"]
    assert re.fullmatch(r"a\[\$\d+\] = \$\d+", lines[3][-1])
    assert lines[4][0].endswith("c.shape  :: UniTuple(int64 x 1)")


def test_pruned_code_has_no_operations():
    f = njit(function_from("def f(x):\n    if x is None:\n        return 1\n    return x"))
    f(2.0)
    lines = operations_by_line(types_of(f))
    assert 3 not in lines
    assert "pruned" in lines[2][-1]


def test_a_signature_chooses_one_specialisation():
    f = njit(lambda x: x)
    assert types_of(f) == "" and f.inspect_llvm() == {}
    f(1), f(1.0)
    assert re.findall(r"<lambda> (.*)", types_of(f)) == ["(int64,)", "(float64,)"]
    assert re.findall(r"<lambda> (.*)", types_of(f, signature=(float64,))) == ["(float64,)"]
    for inspect in (f.inspect_types, f.inspect_llvm, f.inspect_asm):
        with pytest.raises(KeyError, match=r"\(float32,\) is not compiled"):
            inspect(signature=(float32,))
    assert f.signatures == [(int64,), (float64,)]


def test_html_escapes_source_constants_and_types():
    @njit
    def f(x):
        return "<script>&"  # <img src=x>

    f(1)
    pretty = f.inspect_types(pretty=True)
    page = pretty._repr_html_()
    assert "<script>" not in page and "<img" not in page and "<locals>" not in page
    assert "Literal[str](&lt;script&gt;&amp;)" in page and "# &lt;img src=x&gt;" in page
    assert str(pretty) == types_of(f)
    with pytest.raises(ValueError, match="must be None"):
        f.inspect_types(io.StringIO(), pretty=True)


def test_listings_are_by_signature():
    f = njit(lambda x: x * x)
    f(3), f(3.0)
    llvm = f.inspect_llvm()
    assert list(llvm) == list(f.inspect_asm()) == f.signatures
    assert "fmul" in llvm[float64,] and "fmul" not in llvm[int64,]
    assert "fmul" in f.inspect_llvm("(float64,)")
    assert re.search(r"mulsd|fmul", f.inspect_asm(f.signatures[1]))


def test_a_listing_holds_code_that_was_compiled_earlier():
    square = njit(inline="never")(lambda x: x * x)
    first, second = njit(lambda x: square(x) + 1), njit(lambda x: square(x) - 1)
    assert (first(3.0), second(3.0), square(3.0)) == (10, 8, 9)
    for f in (first, second, square):
        assert "fmul" in f.inspect_llvm((float64,))
    assert second(4.0) == 15


def test_dump_ir_prints_the_users_function_without_types(capsys, monkeypatch):
    monkeypatch.setattr(config, "DUMP_IR", 1)
    njit(choose)(np.ones(2), np.ones(2), True)
    text = capsys.readouterr().out
    assert re.findall(r"IR DUMP: (\w+)", text) == ["choose"]
    assert "    ret.2 = phi(ret, ret.1)\n" in text and "::" not in text


def test_debug_typeinfer_prints_each_change(capsys, monkeypatch):
    def total(x):
        s = 0
        for item in x:
            s += item
        return s

    monkeypatch.setattr(config, "DEBUG_TYPEINFER", 1)
    njit(total)(np.ones(2, np.float32))
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if " s.1 " in line] == [
        "total: s.1 :: Literal[int](0)",
        "total: s.1 :: Literal[int](0) -> float64",
    ]


def test_the_environment_turns_both_on():
    program = "import ferrule; ferrule.njit(lambda x: x)(1)"
    text = run_python("-c", program, env={"NUMBA_DUMP_IR": "1", "FERRULE_DEBUG_TYPEINFER": "1"})
    assert "IR DUMP: <lambda>" in text and "<lambda>: x :: int64" in text
