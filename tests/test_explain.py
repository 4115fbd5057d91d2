"""`explain`: each statement is checked against the types, the IR or a run."""

import importlib.util
import pathlib
import re
import textwrap

import numpy as np
import pytest
from support import function_from, run_python

from ferrule import njit
from ferrule._reports.explaining import Explanation, Section

F4, F8 = "f4[::1]", "f8[::1]"


@pytest.fixture
def load(tmp_path):
    """Import source from a file. Its line 1 is the file's line 1."""

    def run(source, name="code", **names):
        path = tmp_path / f"{name}.py"
        path.write_text(textwrap.dedent(source).lstrip("\n"))
        spec = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        exec("import math, numpy as np; from ferrule import njit, prange", vars(module))  # noqa: S102
        vars(module).update(names)
        spec.loader.exec_module(module)
        return module

    return run


@pytest.fixture
def explain(load):
    """Give the function with this body, which starts on line 2, and its notes of one kind."""

    def run(kind, body, signature, **options):
        names = ", ".join("abc"[: len(re.findall(r"\b[fic]\d+", signature))])
        body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        f = njit(**options)(load(f"def f({names}):\n{body}\n", SCALE=0.5).f)
        [explanation] = f.explain(f"({signature},)")
        return f, [note for note in explanation.notes if note.kind == kind]

    return run


def brief(notes):
    return [(note.line, note.text) for note in notes]


# Widening


@pytest.mark.parametrize(
    ("expression", "signature", "text", "culprit"),
    [
        ("a * 1e-3", "f4", "`a` is widened because the constant `1e-3` is float64", "1e-3"),
        ("SCALE + a", "f4", "`a` is widened because the constant `SCALE` is float64", "SCALE"),
        ("a * np.pi", "f4", "`a` is widened because the constant `np.pi` is float64", "np.pi"),
        ("a[0] / len(a)", F4, "`a[0]` is widened because `len(a)` is int64", "len(a)"),
        (
            "(a + a) * 2.0 + a",
            F4,
            "`a + a` is widened because the constant `2.0` is float64",
            "2.0",
        ),
        ("np.maximum(a, 0.5)", F4, "`a` is widened because the constant `0.5` is float64", "0.5"),
        ("a * 2.0", "c8", "`a` is widened because the constant `2.0` is float64", "2.0"),
        ("a if a > a * a else 0.0", "f4", "`a` is widened because `0.0` is float64", "0.0"),
    ],
)
def test_widening_names_its_cause_and_the_fix_works(explain, expression, signature, text, culprit):
    f, [note] = explain("float64", f"return {expression}", signature)
    said = note.text.replace(", also returned,", "")  # Python may copy a return.
    assert (note.line, said, note.fix) == (2, text, f"write `np.float32({culprit})`")
    assert re.search("float64|complex128", str(f.nopython_signatures[0].return_type))

    fixed = expression.replace(culprit, f"np.float32({culprit})")
    f, notes = explain("float64", f"return {fixed}", signature)
    assert notes == []
    assert re.search("float32|complex64", str(f.nopython_signatures[0].return_type))


def test_widening_is_traced_to_a_variables_first_value(explain):
    body = "total = 0.0\nfor x in a:\n    total += x\nreturn total"
    _, [note] = explain("float64", body, F4)
    assert note[3:] == (
        4,
        "`x` is widened because `total` is float64",
        "write `np.float32(0.0)` on line 2",
    )


def test_widened_variable_defers_to_the_first_cause(explain):
    body = "total = np.float32(0)\nfor x in a:\n    total += x * 2.0\nreturn total"
    _, notes = explain("float64", body, F4)
    assert [note[3:] for note in notes] == [
        (2, "`total` is widened because `total` is float64 on line 4", None),
        (4, "`x` is widened because the constant `2.0` is float64", "write `np.float32(2.0)`"),
    ]


@pytest.mark.parametrize(
    ("body", "signature", "text", "fix"),
    [
        (
            "return a + b",
            f"{F4}, {F8}",
            "`a` is widened because `b` is float64",
            "pass `b` as float32",
        ),
        ("return a < b", "f4, f8", "`a` is widened because `b` is float64", "pass `b` as float32"),
        ("b[0] = a", f"f4, {F8}", "`a` is widened to be stored in `b`", "pass `b` as float32"),
        (
            "if b: return a\nreturn 1.5",
            "f4, i8",
            "`a` is widened because `1.5`, also returned, is float64",
            "write `np.float32(1.5)`",
        ),
    ],
)
def test_other_ways_to_widen(explain, body, signature, text, fix):
    _, [note] = explain("float64", body, signature)
    assert (note.text, note.fix) == (text, fix)


@pytest.mark.parametrize("expression", ["np.float64(a[0])", "a.sum()", "a * 2", "np.sqrt(a)"])
def test_no_note_unless_widened_unasked(explain, expression):
    assert explain("float64", f"return {expression}", F4)[1] == []


def test_numpy_promotion_widens_nothing(explain):
    assert explain("float64", "return a * 2.0 + a[0] / 3", F4, promotion="numpy")[1] == []


# Loops

EACH = "for i in range(1, len(a)):\n    "


def vector_widths(f):
    [llvm] = f.inspect_llvm().values()
    return {int(width) for width in re.findall(r"(?:store|fadd[a-z ]*) <(\d+) x ", llvm)}


@pytest.mark.parametrize(
    "body", [EACH + "a[i] += b[i]", "a[:] = a * b + a", "return (a * b).sum()"]
)
def test_width_is_that_of_the_code(explain, body):
    f, [note] = explain("loop", body, f"{F4}, {F4}")
    assert int(re.search(r"vectorised, (\d+) wide", note.text)[1]) == max(vector_widths(f))


@pytest.mark.parametrize(
    ("body", "reason", "remedy"),
    [
        (EACH + "a[i] /= b[i]", "may raise ZeroDivisionError", {"error_model": "numpy"}),
        (f"s = 0.0\n{EACH}s += a[i]\nreturn s", "in the order written", {"fastmath": {"reassoc"}}),
        (f"s = 0.0\n{EACH}s += a[i]; b[i] = s", "a value from the one before", None),
        (EACH + "a[i] = a[i - 1] * b[i]", "the one before|that another one writes", None),
        (EACH + "if a[i] < 0: break\n    b[i] = a[i]", "it can end early", None),
        (EACH + "if a[i] > 0 and b[i] > 0: return i", "it can end early", None),
        (
            "while True:\n    a[0] /= 2\n    if a[0] < 1: break",
            "one before|iterations|same item",
            None,
        ),
        (EACH + "b[i] = 2 * a[np.int64(i * i % 7)] + 1", "irregular", None),
        (EACH + "print(a[i])", r"`print\(a\[i\]\)` calls the runtime", None),
    ],
)
def test_why_a_loop_is_not_vectorised(explain, body, reason, remedy):
    f, [note] = explain("loop", body, f"{F8}, {F8}")
    assert re.search(f"not vectorised: .*({reason})", note.text)
    assert not vector_widths(f)
    assert bool(note.fix) == bool(remedy)
    if remedy:
        [(option, value)] = remedy.items()
        assert f"{option}={value!r}" in note.fix
        assert explain("loop", body, f"{F8}, {F8}", **remedy)[1][0].text.startswith("vectorised")


def test_each_loop_of_a_nest_has_its_line(explain):
    body = """
        for i in range(a.shape[0]):
            for k in range(2):
                b[k] += 1
            j = 0
            while j < a.shape[1]:
                a[i, j] += 1
                j += 1
    """
    _, notes = explain("loop", body, f"f8[:, ::1], {F8}")
    assert [(line, text.split(",")[0]) for line, text in brief(notes)] == [
        (2, "not vectorised: it has an inner loop"),
        (3, "unrolled completely"),
        (6, "vectorised"),
    ]


def test_loops_that_are_gone(explain):
    body = "s = 0\nfor i in range(len(a)): s += i\nfor i in range(len(a)): a[i] = 0\nreturn s"
    _, notes = explain("loop", body, F8)
    assert brief(notes) == [(3, "optimised away"), (4, "fills memory with memset")]


def test_strides_qualify_the_verdict(explain):
    assert "unless strided" in explain("loop", "return a * a", "f8[:]")[1][0].text
    _, [note] = explain("loop", "return a + a.T", "f8[:, ::1]")
    assert note.text.endswith("not vectorised: its arrays are not all contiguous along one axis")


def test_a_sort_is_not_called_vectorised_for_its_copy(explain):
    _, notes = explain("loop", "return np.sort(a)", "f8[:]")
    assert brief(notes) == [(2, "`np.sort(a)` does its work in a precompiled routine")]


# Threads


@pytest.mark.filterwarnings("ignore:this prange")
def test_threads(explain):
    body = """
        for i in prange(len(a)):
            for j in prange(len(a)):
                a[i] += j
        x = 0.0
        for i in prange(len(a)):
            x = x * 0.5 + a[i]
        for i in range(len(a)):
            a[i] += x
        return a * a
    """
    _, notes = explain("threads", body, F8, parallel=True)
    assert [(line, text[:44]) for line, text in brief(notes)] == [
        (2, "threaded"),
        (3, "not threaded, because it is inside work that"),
        (6, "not threaded, because 'x' is carried out of "),
        (8, "not threaded: only prange and array expressi"),
        (10, "`a * a` is threaded"),
    ]
    f, notes = explain("threads", body, F8)
    assert all("lacks `parallel=True`" in note.text for note in notes)
    assert [note.line for note in notes] == [1, 2, 3, 6]
    assert "fr_rt_parallel" not in f._listing("scalar")


# Fusion and memory


def test_fused_operations_allocate_once(explain):
    body = "t = a * b\nreturn np.sqrt(t + a)"
    f, notes = explain("fusion", body, f"{F8}, {F8}")
    assert brief(notes) == [(3, "3 operations, from line 2 on, are fused into `np.sqrt(t + a)`")]
    [allocation] = [note for note in f.explain()[0].notes if note.kind == "memory"]
    assert allocation.text == "`np.sqrt(t + a)` allocates an array"
    assert f._listing("fused").count("allocate") == 1


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("a[0] = 1\nreturn t + b", "an effect that it must precede"),
        ("return t + t[0]", "also indexed"),
        ("return t.sum(), t + b", "computed again for each of its readers"),
    ],
)
def test_why_something_is_not_fused(explain, rest, reason):
    f, [note] = explain("fusion", f"t = np.sin(a)\n{rest}", f"{F8}, {F8}")
    assert note.line == 2
    assert re.match(rf"`np.sin\(a\)` is not fused.*{reason}", note.text)
    assert len(re.findall(r" (fill|also) ", f._listing("fused"))) == 2


def test_allocations_say_whether_they_repeat(explain):
    body = """
        rows = [np.zeros(len(a))]
        for i in range(len(a)):
            rows.append(a * i)
        a[1:] = a[:-1] * a[1:]
        return rows
    """
    _, notes = explain("memory", body, F8)
    assert brief(notes) == [
        (2, "`np.zeros(len(a))` allocates an array"),
        (2, "`[np.zeros(len(a))]` allocates a list"),
        (4, "`a * i` allocates an array, inside the loop on line 3"),
        (5, "`a[1:]` allocates a temporary if a source may overlap it"),
    ]


# Callees


@pytest.mark.parametrize("inline", ["always", "never"])
def test_callees_appear_under_their_own_file(load, inline):
    other = load(f"@njit(inline={inline!r})\ndef g(a):\n    return a * 2.0\n", "other")
    source = """
        @njit
        def f(a):
            return [g(a) for _ in range(len(a))]
    """
    for name in ("first", "second"):  # The second calls code that the first has made.
        f = load(source, name, g=other.g).f
        f(np.ones(2, np.float32))
        notes = [note for note in f.explain()[0].notes if note.file == other.__file__]
        assert {(note.function, note.line) for note in notes if note.kind != "threads"} == {
            ("g", 3)
        }
        assert {"float64", "memory", "loop"} <= {note.kind for note in notes}
        assert any("inside" in note.text for note in notes if note.kind == "memory")


def test_prelude_code_appears_at_the_users_line(explain):
    f, _ = explain("loop", "x = np.cumsum(a)\nreturn np.std(x) + np.argmax(x)", F8)
    notes = [note for note in f.explain()[0].notes if note.kind != "threads"]
    assert {(pathlib.Path(note.file).name, note.line) for note in notes} == {
        ("code.py", 2),
        ("code.py", 3),
    }


# The report


def test_times_are_those_of_the_real_compilation(explain):
    f, _ = explain("loop", "return a + 1", F8)
    times = f.explain()[0].times
    assert list(times) == [
        *("front end and typing", "lowering", "passes"),
        *("LLVM's optimiser", "code generation", "linking"),
    ]
    assert all(seconds > 0 for seconds in times.values())
    assert f.explain()[0].times == times


def test_a_report_changes_no_later_code():
    def code():
        return re.sub(r"fr\d+", "", f._listing("assembly"))

    f = njit(lambda a: np.sin(a).sum())
    f.compile(f"({F8},)")
    before = code()
    f.explain()
    assert code() == before


def test_signatures():
    f = njit(lambda x: x + 1)
    with pytest.raises(ValueError, match="or give a signature"):
        f.explain()
    f(1)
    assert [each.title.split()[-1] for each in f.explain("(f8,)")] == ["(float64,)"]
    assert [each.title.split()[-1] for each in f.explain()] == ["(int64,)", "(float64,)"]
    assert "no loops, allocations or widened floats" in repr(f.explain())


def test_code_without_source():
    [note] = njit(function_from("def f(x): return x * 2.0")).explain("(f4,)")[0].notes
    assert note.text == "`x` is widened because the constant `<line 1, column 22>` is float64"


def test_html_is_escaped(load):
    module = load("@njit\ndef f(é, b):\n    return é<b  # <script>{0}</script>\n", "<i>&")
    report = module.f.explain("(f4, f8)")
    page = report._repr_html_()
    assert "é&lt;b  # &lt;script&gt;{0}&lt;/script&gt;" in page
    assert "&lt;i&gt;&amp;.py" in page
    assert "<code>é</code> is widened" in page
    assert "é<b  # <script>{0}</script>" in str(report)


def test_a_target_can_add_sections():
    explanation = Explanation(
        lambda: None, (), (), sections=[Section("on <gpu>", {"registers": "8"})]
    )
    assert str(explanation).endswith("on <gpu>: registers 8")
    assert "on &lt;gpu&gt;: registers 8" in explanation._repr_html_()


def test_run_explains_what_a_script_compiled(tmp_path):
    script = """
        import os, numba, numpy as np
        os.dup2(1, 2)
        used, unused = numba.njit(lambda x: x * 2.0), numba.njit(lambda y: y)
        print(used(np.float32(1)), used(np.float32(2)))
    """
    (tmp_path / "a.py").write_text(textwrap.dedent(script))
    printed = run_python("-m", "ferrule", "run", "--explain", "a.py", cwd=tmp_path)
    assert printed.startswith("2.0 4.0\n\n<lambda> (float32,)")
    assert printed.count("compiled in") == printed.count("the constant `2.0`") == 1


def test_the_manuals_example(tmp_path):
    manual = (pathlib.Path(__file__).parents[1] / "docs" / "explain.md").read_text()
    source, shown = re.findall(r"```(?:python|text)\n(.*?)```", manual, re.DOTALL)[:2]
    (tmp_path / "norms.py").write_text(source)

    def steady(text):
        return re.sub(r"\d+ wide|\S*norms.py|compiled in.*", "", text).strip()

    assert steady(run_python("norms.py", cwd=tmp_path)) == steady(shown)
